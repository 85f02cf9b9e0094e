//! What a module can call. These take the place of Extism's own HTTP, which would go round the gate.

use std::collections::BTreeMap;
use std::sync::Arc;

use extism::{
    CurrentPlugin, EXTISM_ENV_MODULE, EXTISM_USER_MODULE, Error, Function, PTR, UserData, Val,
    ValType,
};
use parking_lot::Mutex;
use serde::Deserialize;
use wasmparser::{FuncType, Parser, Payload, TypeRef};

use crate::runner::{Inbox, send};
use crate::wire::Message;
use crate::{Request, Response};

/// What version 2 offers, with the answer that says no. Where no answer says so, the call fails.
const OFFERED: [(&str, Option<&str>); 12] = [
    ("create_elicitation", Some(r#"{"action":"decline"}"#)),
    ("create_message", None),
    ("get_access_token", Some("null")),
    ("get_keyring_secret", None),
    ("list_roots", Some(r#"{"roots":[]}"#)),
    ("notify_logging_message", Some("")),
    ("notify_progress", Some("")),
    ("notify_prompt_list_changed", Some("")),
    ("notify_resource_list_changed", Some("")),
    ("notify_resource_updated", Some("")),
    ("notify_tool_list_changed", Some("")),
    ("notify_url_elicitation_completed", Some("")),
];

#[derive(Deserialize)]
struct HttpRequest {
    url: String,
    method: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

pub fn functions(wasm: &[u8], inbox: Inbox) -> Result<Vec<Function>, Error> {
    let mut functions = http(inbox);
    for name in ["log_trace", "log_debug", "log_info", "log_warn", "log_error"] {
        functions.push(built_in(name, &[PTR], &[], |plugin, inputs, _| {
            send(&Message::Log(plugin.memory_get_val(&inputs[0])?))
        }));
    }
    functions.push(built_in("get_log_level", &[], &[ValType::I32], |_, _, outputs| {
        // Info, on Extism's scale.
        outputs[0] = Val::I32(2);
        Ok(())
    }));
    for (name, signature) in user_imports(wasm)? {
        functions.push(refusal(name, &signature)?);
    }
    Ok(functions)
}

fn http(inbox: Inbox) -> Vec<Function> {
    let (inbox, last) = (Mutex::new(inbox), Arc::new(Mutex::new(Response::default())));
    let (for_status, for_headers) = (Arc::clone(&last), Arc::clone(&last));
    vec![
        built_in("http_request", &[PTR, PTR], &[PTR], move |plugin, inputs, outputs| {
            let HttpRequest { url, method, headers } =
                serde_json::from_slice(plugin.memory_get_val(&inputs[0])?)?;
            let has_body = inputs[1].i64() != Some(0);
            send(&Message::Http(Request {
                method: method.map_or("GET".to_owned(), |method| method.to_uppercase()),
                url,
                headers: headers.into_iter().collect(),
                body: has_body.then(|| plugin.memory_get_val(&inputs[1])).transpose()?,
            }))?;
            let mut last = last.lock();
            *last = inbox.lock().next()?;
            plugin.memory_set_val(&mut outputs[0], std::mem::take(&mut last.body))
        }),
        built_in("http_status_code", &[], &[ValType::I32], move |_, _, outputs| {
            outputs[0] = Val::I32(for_status.lock().status.into());
            Ok(())
        }),
        built_in("http_headers", &[], &[PTR], move |plugin, _, outputs| {
            let headers = serde_json::to_string(&for_headers.lock().headers)?;
            plugin.memory_set_val(&mut outputs[0], headers)
        }),
    ]
}

fn built_in(
    name: &str,
    parameters: &[ValType],
    results: &[ValType],
    body: impl Fn(&mut CurrentPlugin, &[Val], &mut [Val]) -> Result<(), Error> + Send + Sync + 'static,
) -> Function {
    let body = move |plugin: &mut CurrentPlugin, inputs: &[Val], outputs: &mut [Val], _| {
        body(plugin, inputs, outputs)
    };
    Function::new(name, parameters.to_vec(), results.to_vec(), UserData::new(()), body)
        .with_namespace(EXTISM_ENV_MODULE)
}

/// Kits differ on whether a notification returns anything, so each gets the shape that it imports.
fn refusal(name: &str, signature: &FuncType) -> Result<Function, Error> {
    let Some((name, answer)) = OFFERED.into_iter().find(|(offered, _)| *offered == name) else {
        let offered = OFFERED.map(|(name, _)| name).join(", ");
        return Err(Error::msg(format!("it imports {name}, and this host offers {offered}")));
    };
    let (parameters, results) =
        (vec![PTR; signature.params().len()], vec![PTR; signature.results().len()]);
    let function = built_in(name, &parameters, &results, move |plugin, _, outputs| {
        let answer = answer.ok_or_else(|| Error::msg(format!("deepreef refuses it {name}")))?;
        outputs.iter_mut().try_for_each(|output| plugin.memory_set_val(output, answer))
    });
    Ok(function.with_namespace(EXTISM_USER_MODULE))
}

fn user_imports(wasm: &[u8]) -> Result<Vec<(&str, FuncType)>, Error> {
    let (mut types, mut imports) = (Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::TypeSection(section) => {
                types = section.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let import = import?;
                    if let (EXTISM_USER_MODULE, TypeRef::Func(index)) = (import.module, import.ty) {
                        let signature = types.get(index as usize).cloned();
                        imports.extend(signature.map(|signature| (import.name, signature)));
                    }
                }
            }
            _ => {}
        }
    }
    Ok(imports)
}
