//! `deepreef memory serve`: the memory tools as an MCP server on stdin and stdout.

use std::io;

use deepreef_protocol::{CancellationToken, Toolbox};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::commands::workshop::Workshop;
use crate::failure::{Failure, Result};
use crate::terminal;

const PREFIX: &str = "memory_";
const MESSAGE_MIB: u64 = 1;
const PROTOCOL_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

pub async fn serve(workshop: &Workshop) -> Result {
    let mut input = BufReader::new(tokio::io::stdin());
    while let Some(line) = next_line(&mut input).await? {
        let (id, answer) = match serde_json::from_slice::<Value>(&line) {
            Err(_) if line.trim_ascii().is_empty() => continue,
            Ok(message) if message["id"].is_null() || message["method"].is_null() => continue,
            Ok(request) => (
                request["id"].clone(),
                answer(
                    workshop,
                    request["method"].as_str().unwrap_or_default(),
                    &request["params"],
                )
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

async fn next_line(input: &mut BufReader<tokio::io::Stdin>) -> Result<Option<Vec<u8>>> {
    let (mut line, mut limited) = (Vec::new(), input.take(MESSAGE_MIB << 20));
    limited.read_until(b'\n', &mut line).await.map_err(Failure::failed)?;
    if limited.limit() == 0 {
        return Err(Failure::failed(format!("a message passed the limit of {MESSAGE_MIB} MiB")));
    }
    Ok((!line.is_empty()).then_some(line))
}

async fn answer(
    workshop: &Workshop,
    method: &str,
    parameters: &Value,
) -> Result<Value, (i32, String)> {
    let mut tools =
        workshop.rig.toolbox.tools().iter().filter(|tool| tool.name.starts_with(PREFIX));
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
            let arguments = parameters.get("arguments").map_or("{}".to_owned(), Value::to_string);
            let outcome =
                workshop.call(tool.name.clone(), arguments, CancellationToken::new()).await;
            json!({ "content": [{ "type": "text", "text": outcome.text }], "isError": outcome.error.is_some() })
        }
        _ => return Err((-32601, format!("there is no method {method}"))),
    })
}
