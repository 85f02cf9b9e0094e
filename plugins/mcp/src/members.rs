//! What the model can call: the list, the server's tools, and two members of the client's own.

use deepreef_sdk::{Failure, FailureKind, Result};
use serde_json::{Value, json};

use crate::arguments::{Arguments, conform, required};
use crate::content::{self, items, text};
use crate::listing::Listing;
use crate::names::{self, GET_PROMPT, READ_RESOURCE, SEPARATOR};
use crate::offer::{self, PROMPTS};
use crate::server::Server;

type Run = fn(&mut Server, &Value, Value) -> Result<String>;

pub fn call(server: &mut Server, member: &str, arguments: Arguments) -> Result<String> {
    let string = json!({ "type": "string" });
    let own = |description: &str, properties: Value, required: &[&str]| {
        let schema = json!({ "type": "object", "properties": properties, "required": required });
        json!({ "description": description, "inputSchema": schema })
    };
    let (tool, run): (Value, Run) = match member {
        "" => {
            let properties = json!({ "search": string, "page": { "type": "integer" } });
            (own("List what the server offers.", properties, &[]), list)
        }
        READ_RESOURCE => (own("Read a resource.", json!({ "uri": string }), &["uri"]), read),
        GET_PROMPT => {
            let properties = json!({ "name": string, "arguments": { "type": "object" } });
            (own("Get a prompt's text.", properties, &["name"]), get)
        }
        _ => (find(server, member)?, call_tool),
    };

    let name = match member {
        "" => server.name.clone(),
        _ => format!("{}{SEPARATOR}{member}", server.name),
    };
    if arguments.is_empty() && required(&tool["inputSchema"]).next().is_some() {
        return Ok(usage(&name, &tool));
    }
    let checked = conform(arguments, &tool["inputSchema"]).map_err(|why| {
        FailureKind::InvalidArguments.because(format!("Not run. Bad arguments: {why}."))
    });
    checked.and_then(|arguments| run(server, &tool, arguments.into())).map_err(|mut failure| {
        if failure.kind == FailureKind::InvalidArguments {
            failure.message += &format!("\n{}", usage(&name, &tool));
        }
        failure
    })
}

pub fn usage(name: &str, tool: &Value) -> String {
    let (description, schema) = (text(tool, "description"), &tool["inputSchema"]);
    let needs_none = required(schema).next().is_none();
    let hint = if needs_none { "\nTo run it with none, give `arguments` as {}." } else { "" };
    format!("{name}: {description}\nArguments (JSON Schema): {schema}{hint}")
}

/// Only by the name that the model was given, since that is the one which the user's rules judged.
fn find(server: &mut Server, member: &str) -> Result<Value> {
    let name = server.name.clone();
    let among = |tools: &[Value]| {
        let index = names::members(&name, tools).iter().position(|known| known == member)?;
        tools.get(index).cloned()
    };
    if let Some(tool) = server.connect()?.tools.as_deref().and_then(among) {
        return Ok(tool);
    }
    among(&offer::refresh_tools(server)?).ok_or_else(|| {
        FailureKind::NotFound
            .because(format!("{name} has no tool {member}. Call {name} to list its tools."))
    })
}

fn list(server: &mut Server, _: &Value, arguments: Value) -> Result<String> {
    let page = arguments["page"].as_f64().map_or(1, |page| page as usize).max(1);
    Ok(Listing::fetch(server)?.page(text(&arguments, "search"), page))
}

fn call_tool(server: &mut Server, tool: &Value, arguments: Value) -> Result<String> {
    let params = json!({ "name": tool["name"], "arguments": arguments });
    let result = server.request("tools/call", &params)?;
    let message = content::of_call(&result);
    if result["isError"] != true {
        return Ok(message);
    }
    // Servers report bad arguments as any other failure of the tool, in the words of their SDK.
    let is_misuse = message.contains("validation error") || message.contains("-32602");
    let kind = if is_misuse { FailureKind::InvalidArguments } else { FailureKind::Failed };
    Err(Failure { kind, message })
}

fn read(server: &mut Server, _: &Value, arguments: Value) -> Result<String> {
    let result = server.request("resources/read", &json!({ "uri": arguments["uri"] }))?;
    Ok(content::of_resource(&result))
}

fn get(server: &mut Server, _: &Value, arguments: Value) -> Result<String> {
    let given = arguments["arguments"].as_object().cloned().unwrap_or_default();
    prompt(server, text(&arguments, "name"), given)
}

pub fn prompt(server: &mut Server, name: &str, arguments: Arguments) -> Result<String> {
    let prompts = PROMPTS.fetch(server)?;
    let prompt = prompts.iter().find(|prompt| prompt["name"] == name).ok_or_else(|| {
        FailureKind::NotFound.because(format!("{} has no prompt {name}.", server.name))
    })?;
    let arguments = conform(arguments, &prompt_schema(prompt))
        .map_err(|why| FailureKind::InvalidArguments.because(format!("For {name}, {why}.")))?;
    let result = server.request("prompts/get", &json!({ "name": name, "arguments": arguments }))?;
    Ok(content::of_prompt(&result))
}

/// A prompt's arguments, in the form that a tool's have.
pub fn prompt_schema(prompt: &Value) -> Value {
    let (mut properties, mut needed) = (Arguments::new(), Vec::new());
    for argument in items(&prompt["arguments"]) {
        let name = text(argument, "name");
        properties.insert(name.to_owned(), json!({ "type": "string" }));
        needed.extend((argument["required"] == true).then_some(name));
    }
    json!({ "properties": properties, "required": needed, "additionalProperties": false })
}
