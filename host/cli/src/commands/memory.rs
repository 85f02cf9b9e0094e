//! `deepreef memory`: the `/memory` command outside a session, and its tools as an MCP server.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::sync::Arc;

use deepreef_protocol::{CancellationToken, Invocation, Toolbox};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::workshop::{AtTerminal, Workshop};
use crate::args::MemoryCommand;
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::task::read_up_to;
use crate::terminal::{self, say};

const PREFIX: &str = "memory_";
const IMPORT_MIB: u64 = 128;
const MESSAGE_MIB: u64 = 1;
const PROTOCOL_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub async fn run(place: &Place, command: MemoryCommand) -> Result {
    let workshop = Workshop::open(place).await?;
    // Making text safe for a terminal would change it.
    let is_verbatim = matches!(command, MemoryCommand::Export) && !io::stdout().is_terminal();
    let arguments = match command {
        MemoryCommand::Save { user, text } => {
            format!("save {}{}", if user { "--user " } else { "" }, text.join(" "))
        }
        MemoryCommand::Recall { id } => format!("recall {id}"),
        MemoryCommand::Search { query } => format!("search {}", query.join(" ")),
        MemoryCommand::Timeline => "timeline".to_owned(),
        MemoryCommand::Forget { id } => format!("forget {id}"),
        MemoryCommand::Status => "status".to_owned(),
        MemoryCommand::Export => "export".to_owned(),
        MemoryCommand::Import { file } => {
            let bytes =
                File::open(&file).and_then(|it| read_up_to(it, IMPORT_MIB)).map_err(|error| {
                    Failure::usage(format!("cannot read {}: {error}", file.display()))
                })?;
            let (lines, _, false) = encoding_rs::UTF_8.decode(&bytes) else {
                return Err(Failure::usage(format!("{} is not UTF-8 text", file.display())));
            };
            format!("import\n{lines}")
        }
        MemoryCommand::Serve => return serve(&*workshop.rig.toolbox).await,
    };
    match workshop.command("memory", &arguments).await? {
        text if text.is_empty() => {}
        text if is_verbatim => terminal::write(io::stdout(), &(text + "\n")),
        text => say(text),
    }
    Ok(())
}

async fn next_line(input: &mut BufReader<tokio::io::Stdin>) -> Result<Option<Vec<u8>>> {
    let (mut line, mut limited) = (Vec::new(), input.take(MESSAGE_MIB << 20));
    limited.read_until(b'\n', &mut line).await.map_err(Failure::failed)?;
    if limited.limit() == 0 {
        return Err(Failure::failed(format!("a message passed the limit of {MESSAGE_MIB} MiB")));
    }
    Ok((!line.is_empty()).then_some(line))
}

async fn serve(toolbox: &dyn Toolbox) -> Result {
    let mut input = BufReader::new(tokio::io::stdin());
    while let Some(line) = next_line(&mut input).await? {
        let (id, answer) = match serde_json::from_slice::<Value>(&line) {
            Err(_) if line.trim_ascii().is_empty() => continue,
            Ok(message) if message["id"].is_null() || message["method"].is_null() => continue,
            Ok(request) => (
                request["id"].clone(),
                answer(toolbox, request["method"].as_str().unwrap_or_default(), &request["params"])
                    .await,
            ),
            Err(error) => (Value::Null, Err((-32700, error.to_string()))),
        };
        let response = match answer {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err((code, message)) => {
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
            }
        };
        terminal::write(io::stdout(), &format!("{response}\n"));
    }
    Ok(())
}

async fn answer(
    toolbox: &dyn Toolbox,
    method: &str,
    parameters: &Value,
) -> Result<Value, (i32, String)> {
    let mut tools = toolbox.tools().iter().filter(|tool| tool.name.starts_with(PREFIX));
    Ok(match method {
        "initialize" => {
            let version = PROTOCOL_VERSIONS
                .into_iter()
                .find(|version| parameters["protocolVersion"] == *version);
            let server = json!({ "name": "deepreef-memory", "version": env!("CARGO_PKG_VERSION") });
            json!({ "protocolVersion": version.unwrap_or(PROTOCOL_VERSIONS[0]), "capabilities": { "tools": {} }, "serverInfo": server })
        }
        "ping" => json!({}),
        "tools/list" => {
            let tools = tools.map(|tool| json!({ "name": tool.name, "description": tool.description, "inputSchema": tool.parameters }));
            json!({ "tools": tools.collect::<Vec<_>>() })
        }
        "tools/call" => {
            let tool = tools
                .find(|tool| parameters["name"] == tool.name)
                .ok_or_else(|| (-32602, format!("there is no tool {}", parameters["name"])))?;
            let outcome = toolbox.call(Invocation {
                tool: tool.name.clone(),
                arguments: parameters
                    .get("arguments")
                    .map_or_else(|| "{}".to_owned(), Value::to_string),
                read_before_edit: false,
                cancel: CancellationToken::new(),
                caller: Arc::new(AtTerminal),
                session: None,
            });
            let outcome = outcome.await;
            json!({ "content": [{ "type": "text", "text": outcome.text }], "isError": outcome.error.is_some() })
        }
        _ => return Err((-32601, format!("there is no method {method}"))),
    })
}
