//! The five tools. A place is a symbol's text near a line, since models cannot count columns.

use std::time::Instant;

use deepreef_sdk::{FailureKind, Result};
use serde_json::{Value, json};

use crate::client::Client;
use crate::edits::Baseline;
use crate::server::{Server, about};
use crate::{places, source};

const MAX_PROBLEMS: usize = 50;
const TOOLS: [(&str, &str); 5] = [
    ("diagnostics", "(path): the errors and warnings in a file"),
    ("definition", "(path, line, symbol): where a symbol is defined"),
    ("references", "(path, line, symbol): where it is used"),
    ("hover", "(path, line, symbol): its type and documentation"),
    ("symbols", "(path) or (query): what a file defines, or the project's symbols by name"),
];
const HOW: &str =
    "symbol is a name as it is written in the file. line counts from 1, and need only be near.";

pub fn call(client: &mut Client, name: &str, arguments: &str) -> Result<String> {
    let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
    let text = |key: &str| arguments[key].as_str().filter(|text| !text.trim().is_empty());
    let line = arguments["line"].as_u64().or_else(|| text("line")?.trim().parse().ok());
    let deadline = Instant::now() + client.timeout();

    let found = match (name, text("path"), text("symbol"), text("query")) {
        ("diagnostics", Some(path), ..) => return diagnostics(client, path, deadline),
        ("definition" | "references" | "hover", Some(path), Some(symbol), _) => {
            let line = line.unwrap_or(1).saturating_sub(1) as usize;
            return look_up(client, name, path, (symbol, line), deadline);
        }
        ("symbols", .., Some(query)) => {
            let (server, params) = (client.server(deadline)?, json!({ "query": query }));
            require(server, "workspaceSymbol")?;
            server.request("workspace/symbol", &params, deadline)?
        }
        ("symbols", Some(path), ..) => {
            let (path, text) = load(client, path)?;
            let server = client.server(deadline)?;
            server.show(&path, text);
            ask(server, "documentSymbol", &about(&path), deadline)?
        }
        _ => {
            return usage(client, name, arguments.as_object().is_none_or(|given| given.is_empty()));
        }
    };
    Ok(places::symbols(&found).unwrap_or_else(|| "No symbols.".to_owned()))
}

fn usage(client: &Client, name: &str, was_asked_for: bool) -> Result<String> {
    let (family, endings) = (&client.entry.name, client.endings());
    let is_known = TOOLS.iter().any(|(tool, _)| *tool == name);
    let lines = TOOLS.iter().filter(|(tool, _)| !is_known || *tool == name);
    let lines = String::from_iter(lines.map(|(tool, rest)| format!("{family}__{tool}{rest}\n")));
    let how = if lines.contains("line, symbol") { HOW } else { "" };
    let usage = format!("For {endings} files:\n{lines}{how}").trim_end().to_owned();
    match (is_known, was_asked_for) {
        (true, false) => {
            Err(FailureKind::InvalidArguments.because(format!("An argument is missing. {usage}")))
        }
        (false, _) if !name.is_empty() => {
            Err(FailureKind::NotFound.because(format!("{family} has no tool {name}. {usage}")))
        }
        _ => Ok(usage),
    }
}

fn diagnostics(client: &mut Client, path: &str, deadline: Instant) -> Result<String> {
    let (path, text) = load(client, path)?;
    let problems = client.server(deadline)?.problems(&path, &text, deadline)?;
    let lines = problems.iter().map(|problem| problem.describe(&path)).collect();
    client.baselines.set(&path, Baseline::Problems(problems));
    Ok(places::bounded(lines, MAX_PROBLEMS).unwrap_or_else(|| format!("No problems in {path}.")))
}

fn look_up(
    client: &mut Client,
    method: &str,
    path: &str,
    (symbol, line): (&str, usize),
    deadline: Instant,
) -> Result<String> {
    let (path, text) = load(client, path)?;
    let position = source::find(&text, symbol, line).ok_or_else(|| {
        FailureKind::NotFound.because(format!("`{symbol}` is not written anywhere in {path}."))
    })?;
    let moved = (position.line != line).then(|| {
        format!(
            "[Taken from line {}: {:.200}]\n",
            position.line + 1,
            position.line_in(&text).trim()
        )
    });
    let mut params = about(&path);
    params["position"] = json!(position);
    if method == "references" {
        params["context"] = json!({ "includeDeclaration": true });
    }
    let server = client.server(deadline)?;
    server.show(&path, text);
    let result = ask(server, method, &params, deadline)?;
    let found = if method == "hover" { places::hover(&result) } else { places::locations(&result) };
    Ok(moved.unwrap_or_default() + found.as_deref().unwrap_or("The language server found nothing."))
}

fn load(client: &Client, path: &str) -> Result<(String, String)> {
    let path = client.real_path(path)?;
    source::load(&path).map(|text| (path, text))
}

fn ask(server: &mut Server, feature: &str, params: &Value, deadline: Instant) -> Result<Value> {
    require(server, feature)?;
    server.request(&format!("textDocument/{feature}"), params, deadline)
}

fn require(server: &Server, feature: &str) -> Result<()> {
    match server.offers(&format!("/{feature}Provider")) {
        true => Ok(()),
        false => {
            Err(FailureKind::Failed.because(format!("This language server has no {feature}.")))
        }
    }
}
