//! The MCP client, against a server that misbehaves on request.

mod consent;
mod http;
mod lasting;
mod stdio;

use crate::support::*;

const SERVER: &str = include_str!("mcp/server.py");

/// The user's config declares the server as `s`, with these flags and further keys.
fn serving(flags: &[&str], keys: &str) -> Lab {
    let lab = Lab::new();
    lab.file("server.py", SERVER).config(&entry("s", flags, keys));
    lab
}

fn entry(name: &str, flags: &[&str], keys: &str) -> String {
    format!("[mcp.{name}]\ncommand = {:?}\n{keys}\n", [&["python3", "server.py"], flags].concat())
}

fn tool(name: &str) -> Reply {
    call("use_tool", json!({ "name": name, "arguments": {} }))
}

fn add() -> Reply {
    call("s__add", json!({ "a": 2, "b": 3 }))
}

/// Each call is followed by one that succeeds, so that a run is not ended for its failures.
fn each(lab: &Lab, calls: impl IntoIterator<Item = Reply>) -> Vec<String> {
    let sum = |n| call("s__add", json!({ "a": n, "b": 0 }));
    let results = lab.auto(calls.into_iter().zip(0..).flat_map(|(call, n)| [call, sum(n)]));
    for (n, pair) in results.chunks(2).enumerate() {
        assert_eq!(pair[1], n.to_string(), "after {}", pair[0]);
    }
    results.into_iter().step_by(2).collect()
}
