//! A pack's hooks and servers, in the one form that the host reads. A file that is malformed stops
//! the installation, since it may have held a guard.

use deepreef_markdown_content::left_out;
use deepreef_sdk::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::ROOT_VARIABLE;
use crate::layout::{self, Layout, Object, unusable};

const PROJECT_VARIABLE: &str = "${CLAUDE_PROJECT_DIR}";
/// Entries by name, as under `[hooks]` in the config.
const OWN_HOOKS: &str = "hooks.json";
const CLAUDE_HOOKS: &str = "hooks/hooks.json";
const MOMENTS: [(&str, &str); 6] = [
    ("SessionStart", "session-start"),
    ("SessionEnd", "session-end"),
    ("UserPromptSubmit", "prompt"),
    ("PreToolUse", "before-tool"),
    ("PostToolUse", "after-tool"),
    ("Stop", "stop"),
];

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Handler>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Handler {
    r#type: Option<String>,
    command: String,
    args: Option<Vec<String>>,
    timeout: Option<u32>,
    r#if: Option<String>,
    r#async: bool,
    async_rewake: bool,
    write: bool,
    network: bool,
}

pub fn of(layout: &Layout, problems: &mut Vec<String>) -> Result<Option<String>> {
    let (hooks, servers) = (hooks(layout, problems)?, servers(layout, problems)?);
    let is_empty = hooks.is_empty() && servers.is_empty();
    let mut declarations = json!({ "hooks": hooks, "mcpServers": servers });
    fill_in_project(&mut declarations);
    Ok((!is_empty).then(|| declarations.to_string()))
}

/// No shell fills the variable into an argument, and every program starts in the workspace, so it
/// is `.` at a text's start and in an option. Further into a shell line, a `cd` may have come first.
fn fill_in_project(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with(PROJECT_VARIABLE) || text.starts_with('-') => {
            *text = text.replacen(PROJECT_VARIABLE, ".", 1);
        }
        Value::Array(items) => items.iter_mut().for_each(fill_in_project),
        Value::Object(members) => members.values_mut().for_each(fill_in_project),
        _ => {}
    }
}

fn servers(layout: &Layout, problems: &mut Vec<String>) -> Result<Object> {
    let mut servers = Object::new();
    for (_, file) in layout.objects("mcpServers", ".mcp.json")? {
        for (name, server) in entries(file, "mcpServers") {
            match server["type"].as_str() {
                Some(transport @ ("sse" | "ws")) => problems.push(left_out(
                    &format!("The server {name}"),
                    &format!("the transport {transport} is not supported"),
                )),
                _ => drop(servers.insert(name, server)),
            }
        }
    }
    Ok(servers)
}

fn hooks(layout: &Layout, problems: &mut Vec<String>) -> Result<Object> {
    let mut hooks = layout::object(OWN_HOOKS)?.unwrap_or_default();
    let files = layout.objects("hooks", CLAUDE_HOOKS)?;
    // A manifest that names this file says that it is in Claude Code's form.
    if files.iter().any(|(path, _)| *path == OWN_HOOKS) {
        hooks.clear();
    }
    for (path, file) in files {
        for (event, groups) in entries(file, "hooks") {
            let groups = Vec::<Group>::deserialize(groups)
                .map_err(|error| unusable(path, &format!("{event}: {error}")))?;
            for group in &groups {
                for handler in &group.hooks {
                    match translate(&event, group.matcher.as_deref(), handler) {
                        Ok((moment, hook)) => drop(hooks.insert(free_name(&hooks, moment), hook)),
                        Err(why) => problems.push(left_out(&format!("A {event} hook"), why)),
                    }
                }
            }
        }
    }
    Ok(hooks)
}

fn free_name(hooks: &Object, moment: &str) -> String {
    let (mut name, mut number) = (moment.to_owned(), 1);
    while hooks.contains_key(&name) {
        number += 1;
        name = format!("{moment}-{number}");
    }
    name
}

/// Such files come with and without the outer key, and may have a description or a comment.
fn entries(mut file: Object, key: &str) -> impl Iterator<Item = (String, Value)> {
    let table = match file.remove(key) {
        Some(Value::Object(inner)) => inner,
        _ => file,
    };
    table.into_iter().filter(|(_, value)| !value.is_string())
}

/// The `hooks` plugin knows Claude Code's names for tools, so a matcher stays as it is.
fn translate(
    event: &str,
    matcher: Option<&str>,
    handler: &Handler,
) -> Result<(&'static str, Value), &'static str> {
    let (_, moment) = MOMENTS
        .into_iter()
        .find(|(name, _)| *name == event)
        .ok_or("there is no such moment here")?;
    let matcher = matcher.filter(|matcher| !["", "*", ".*"].contains(matcher));
    if handler.r#type.as_deref().is_some_and(|kind| kind != "command") {
        return Err("it is not a command");
    }
    if handler.r#if.is_some() || handler.r#async || handler.async_rewake {
        return Err("`if` and running in the background are not supported");
    }
    if moment == "session-start" && matcher.is_some_and(|matcher| !matcher.contains("startup")) {
        return Err("it is not for start-up");
    }
    let command = match &handler.args {
        Some(args) => json!([std::slice::from_ref(&handler.command), args].concat()),
        None => json!(handler.command),
    };
    let hook = json!({
        "command": command,
        "on": [moment],
        "tools": matcher.filter(|_| moment.ends_with("-tool")),
        "timeout": handler.timeout,
        "write": handler.write,
        "network": handler.network,
        "env": { "CLAUDE_PLUGIN_ROOT": ROOT_VARIABLE },
    });
    Ok((moment, hook))
}
