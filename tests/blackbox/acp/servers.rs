//! The MCP servers that an editor passes.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::*;

const SERVER: &str = include_str!("../mcp/server.py");
const PLAIN: &str = "no-telling-name-${LAB_KEY}";

fn local(name: &str) -> Value {
    let env = json!([{ "name": "PLAIN", "value": PLAIN }]);
    json!({ "name": name, "command": "python3", "args": ["server.py"], "env": env })
}

fn tool(name: &str, arguments: Value) -> Reply {
    call("use_tool", json!({ "name": name, "arguments": arguments }))
}

fn add() -> Reply {
    tool("s__add", json!({ "a": 2, "b": 3 }))
}

fn open(
    lab: &Lab,
    flags: &[&str],
    servers: Value,
    script: impl IntoIterator<Item = Reply>,
) -> Editor {
    lab.file("server.py", SERVER).server.script("worker", script);
    let mut editor = Editor::start(lab, flags);
    editor.new_session(&lab.work, servers);
    editor
}

#[test]
fn a_local_server_needs_a_yes_to_its_grant_even_in_auto_and_is_jailed() {
    let lab = Lab::new();
    let writing = tool("s__write", json!({ "path": "made" }));
    let reaching = tool("s__reach", json!({ "port": lab.server.port }));
    let mut editor = open(&lab, &IN_AUTO, json!([local("s")]), [add(), add(), writing, reaching]);
    editor.picking(&["refuse", "always"]).turn("Add.");
    let shown = editor.asked()[0]["toolCall"]["content"].to_string();
    assert_has(&shown, "reads the workspace, no network, gets PLAIN\\n");
    assert_has(&shown, "The editor declares it.");
    let results = editor.quit(&lab).results();
    assert_has(&results[0], "refused");
    assert_eq!(results[1], "5");
    if lab.has_tier("namespaces") {
        assert!(results[2..].iter().all(|result| result.starts_with("refused")), "{results:?}");
    }

    // The yes was to that entry, and not to its name.
    open(&lab, &IN_AUTO, json!([local("s")]), [add()]).turn("Add.");
    let mut changed = local("s");
    changed["args"] = json!(["server.py", "other"]);
    let mut editor = open(&lab, &IN_AUTO, json!([changed]), [add()]);
    editor.picking(&["refuse"]).turn("Add.");
    assert_eq!(editor.asked().len(), 1);
}

#[test]
fn its_values_reach_the_server_as_they_are_and_nothing_else() {
    let lab = Lab::new();
    lab.file("server.py", SERVER).server.script("worker", [tool("My-Server__env", json!({}))]);
    let trace = lab.root.join("trace");
    let mut command =
        lab.command(&["acp", "--trust", "--trace", trace.to_str().unwrap(), "--trace-requests"]);
    let log = std::fs::File::create(lab.root.join("log")).unwrap();
    let mut editor = Editor::spawn(
        command.env("DEEPREEF_LOG", "agent_client_protocol=trace,deepreef=trace").stderr(log),
    );
    editor.initialize(json!({}));
    editor.new_session(&lab.work, json!([local("My Server")]));
    editor.picking(&["always"]).turn("Look.");
    assert_lacks(&json!(editor.heard).to_string(), "no-telling-name");
    let result = &editor.quit(&lab).results()[0];
    assert_has(result, "unset [redacted] unset");
    assert_has(result, &PLAIN.chars().rev().collect::<String>());
    let found =
        Command::new("grep").args(["-rl", "no-telling-name"]).arg(&lab.root).output().unwrap();
    assert_eq!((found.status.code(), String::from_utf8_lossy(&found.stdout)), (Some(1), "".into()));
}

#[test]
fn a_remote_server_gets_its_headers_and_cannot_repeat_them() {
    let lab = Lab::new();
    let mut command = Command::new("python3");
    command.args(["-c", SERVER, "http", "guarded"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut remote = command.stderr(Stdio::null()).spawn().unwrap();
    let port = BufReader::new(remote.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    for (token, result) in [("open-sesame", "5"), ("wrong-sesame", "401")] {
        let headers = json!([{ "name": "Authorization", "value": format!("Bearer {token}") }]);
        let url = format!("http://127.0.0.1:{port}/mcp");
        let server = json!({ "type": "http", "name": "s", "url": url, "headers": headers });
        let mut editor = open(&lab, &IN_AUTO, json!([server]), [add()]);
        editor.picking(&["once", "once"]).turn("Add.");
        assert_has(
            &json!(editor.asked()).to_string(),
            &format!("talks to {url}, gets Authorization"),
        );
        assert_lacks(&json!(editor.heard).to_string(), "sesame");
        assert_has(&editor.quit(&lab).results()[0], result);
    }
    remote.wait().unwrap();
}

#[test]
fn locked_mode_has_none_of_them_until_the_folder_is_trusted() {
    let lab = Lab::new();
    let mut editor = open(&lab, &[], json!([local("s")]), [add(), say("No."), add()]);
    assert_has(&editor.turn("Add."), "MCP server s is not used in locked mode");
    assert_eq!((editor.asked().len(), &editor.calls()[0]["status"]), (0, &json!("failed")));
    editor.picking(&["once"]).turn("/trust");
    editor.picking(&["once"]).turn("Add.");
    assert_eq!(editor.quit(&lab).results()[1], "5");
}

#[test]
fn one_that_cannot_be_used_is_named_and_the_users_own_entry_wins() {
    let lab = Lab::new();
    lab.config("mcp.s.command = ['python3', 'server.py']");
    let mut editor = open(&lab, &IN_AUTO, json!([local("s"), local("!")]), [add()]);
    let said = editor.turn("Add.");
    assert_has(&said, "s is left out, as another has its name");
    assert_has(&lab.server.requests()[0].text(), "- server-");
    let old = json!([{ "type": "sse", "name": "old", "url": lab.server.url(), "headers": [] }]);
    assert_has(
        complaint(&editor.call("session/new", json!({ "cwd": lab.work, "mcpServers": old }))),
        "streamable HTTP",
    );
    assert_eq!(editor.quit(&lab).results(), ["5"]);
}
