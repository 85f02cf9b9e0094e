//! A tool for both versions of the Extism ABI, which misbehaves on request.

#![cfg(target_family = "wasm")]

use std::hint::black_box;
use std::time::Duration;
use std::{env, fs, thread};

use extism_pdk::{Error, FnResult, HttpRequest, Json, config, host_fn, http, info, plugin_fn};
use serde_json::{Value, json};

#[host_fn]
extern "ExtismHost" {
    fn create_elicitation(request: &str) -> String;
    fn create_message(request: &str) -> String;
    fn get_access_token(request: &str) -> String;
    fn get_keyring_secret(request: &str) -> String;
    fn list_roots() -> String;
    fn notify_logging_message(notice: &str);
    fn notify_progress(notice: &str);
    fn notify_prompt_list_changed();
    fn notify_resource_list_changed();
    fn notify_resource_updated(notice: &str);
    fn notify_tool_list_changed();
    fn notify_url_elicitation_completed(notice: &str);
}

#[plugin_fn]
pub fn describe() -> FnResult<Json<Value>> {
    Ok(tools())
}

#[plugin_fn]
pub fn call(Json(input): Json<Value>) -> FnResult<Json<Value>> {
    Ok(answer("v1", &input["params"])?)
}

#[plugin_fn]
pub fn list_tools(Json(input): Json<Value>) -> FnResult<Json<Value>> {
    assert!(input["context"]["id"].is_string() && input["context"]["_meta"].is_object());
    Ok(tools())
}

#[plugin_fn]
pub fn call_tool(Json(input): Json<Value>) -> FnResult<Json<Value>> {
    assert!(input["context"]["id"].is_string());
    Ok(answer("v2", &input["request"])?)
}

fn tools() -> Json<Value> {
    let properties = json!({ "how": { "type": "string" }, "on": { "type": "string" } });
    let schema = json!({ "type": "object", "properties": properties });
    Json(json!({ "tools": [{ "name": "act", "inputSchema": schema }] }))
}

fn answer(version: &str, call: &Value) -> Result<Json<Value>, Error> {
    let [how, on] = ["how", "on"].map(|key| call["arguments"][key].as_str().unwrap_or_default());
    info!("about to {how}");
    let text = if how == "version" { version.to_owned() } else { act(how, on)? };
    Ok(Json(json!({ "content": [{ "type": "text", "text": text }], "isError": how == "fail" })))
}

fn act(how: &str, on: &str) -> Result<String, Error> {
    Ok(match how {
        "fetch" => {
            let key = config::get("key")?.unwrap_or_default();
            let request =
                HttpRequest::new(on).with_header("authorization", format!("Bearer {key}"));
            let response = http::request::<()>(&request, None)?;
            let kind = response.header("content-type").unwrap_or_default();
            format!("{} {kind} {}", response.status_code(), String::from_utf8(response.body())?)
        }
        "snoop" => {
            let folders = [".", "/", "/data", on].into_iter().flat_map(fs::read_dir).count();
            format!("{folders} folders, {} variables", env::vars().count())
        }
        "swap" => {
            let earlier = fs::read_to_string("/data/note").unwrap_or_default();
            fs::write("/data/note", on).map(|()| earlier)?
        }
        // SAFETY: the kit marks every import unsafe. These take and give only text.
        "ask" | "sample" | "keyring" => unsafe { use_host(how)? },
        "spin" => loop {
            black_box(());
        },
        "sleep" => loop {
            thread::sleep(Duration::from_secs(3600));
        },
        "hog" => loop {
            black_box(Vec::<u8>::with_capacity(8 << 20).leak());
        },
        "trap" => panic!("on purpose"),
        "flood" => "flood ".repeat(1 << 16),
        _ => on.to_owned(),
    })
}

unsafe fn use_host(how: &str) -> Result<String, Error> {
    // SAFETY: as for the caller.
    unsafe {
        notify_logging_message("{}")?;
        notify_progress("{}")?;
        notify_prompt_list_changed()?;
        notify_resource_list_changed()?;
        notify_resource_updated("{}")?;
        notify_tool_list_changed()?;
        notify_url_elicitation_completed("{}")?;
        match how {
            "sample" => create_message("{}"),
            "keyring" => get_keyring_secret("{}"),
            _ => Ok([create_elicitation("{}")?, get_access_token("{}")?, list_roots()?].join(" ")),
        }
    }
}
