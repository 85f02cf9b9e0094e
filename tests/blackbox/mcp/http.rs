//! Streamable HTTP, against the same server on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;

use super::*;

/// The server ends when this is dropped.
struct Remote {
    child: Child,
    url: String,
}

impl Remote {
    fn start(lab: &Lab, flags: &[&str], keys: &str) -> Self {
        let mut command = Command::new("python3");
        command.args(["-c", SERVER, "http"]).args(flags).current_dir(&lab.root);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = format!("http://127.0.0.1:{port}/mcp");
        lab.config(&format!("permissions.allow = ['s__*']\n[mcp.s]\nurl = '{url}'\n{keys}"));
        Self { child, url }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.child.wait().unwrap();
    }
}

#[test]
fn a_forgotten_session_is_begun_again_and_the_call_retried_once() {
    for flags in [&[][..], &["json"]] {
        let lab = Lab::new();
        let _remote = Remote::start(&lab, flags, "");
        let results = each(&lab, ["s__forget", "s__seen", "s__fail", "s__huge"].map(tool));
        assert_eq!(results[1].matches("initialize").count(), 2, "{}", results[1]);
        assert_eq!(results[1].matches("add").count(), 1);
        assert_has(&results[2], "keeps forgetting the session");
        assert_has(&results[3], "more than 8 MiB");
    }
}

#[test]
fn a_stream_that_breaks_is_resumed_or_reported_and_never_sent_again() {
    let lab = Lab::new();
    let _remote = Remote::start(&lab, &[], "");
    let results = each(&lab, ["s__ask", "s__cut", "s__drop", "s__seen"].map(tool));
    assert_has(&results[0], r#""id": 3, "result": {}"#);
    assert_eq!(results[1], "ran cut");
    assert_has(&results[2], "may have taken effect");
    assert_eq!((results[3].matches("cut").count(), results[3].matches("drop").count()), (1, 1));
}

#[test]
fn the_server_hears_that_the_user_cancelled() {
    let lab = Lab::new();
    let _remote = Remote::start(&lab, &["note-cancel"], "");
    lab.server.script("worker", [call("s__hang", json!({ "mark": "hanging" }))]);
    let agent = lab.command(&[&AUTO[..], &["Do it."]].concat()).spawn().unwrap();
    eventually("the call", || lab.has("../hanging"));
    signal(&agent, Signal::INT);
    lab.finish(agent).exits(130);
    eventually("the notification", || lab.has("../cancelled"));
}

#[test]
fn a_change_is_heard_on_the_servers_own_stream_even_after_that_was_closed() {
    let lab = Lab::new();
    let _remote = Remote::start(&lab, &["listen"], "");
    let results = lab.auto([add(), tool("s__seen"), tool("s__grow"), tool("s__media"), add()]);
    assert_eq!(results[1].matches("listening").count(), 2);
    assert!(results[4].starts_with("23"), "{results:?}");
}

#[test]
fn the_session_is_deleted_at_exit_with_or_without_a_run() {
    let lab = Lab::new();
    let _remote = Remote::start(&lab, &[], "");
    lab.auto([add()]);
    assert!(lab.has("../deleted-1"));
    lab.auto_flags(&["/mcp"]).ok();
    assert!(lab.has("../deleted-2"));
}

#[test]
fn a_header_reaches_the_server_and_not_the_model() {
    let lab = Lab::new();
    let _remote = Remote::start(&lab, &["guarded"], "headers.Authorization = 'Bearer ${TOKEN}'");
    let with = |token| {
        lab.server.script("worker", [add()]);
        let mut command = lab.command(&[&AUTO[..], &["Do it."]].concat());
        lab.run(command.env("TOKEN", token)).ok().results().remove(0)
    };
    assert_eq!(with("open-sesame"), "5");
    let refusal = with("open-barley");
    assert_has(&refusal, "HTTP 401");
    assert_has(&refusal, "not Bearer [redacted]");
    assert_has(&lab.auto([add()])[0], "TOKEN, which is not set");
}

#[test]
fn a_projects_url_gets_no_request_before_a_yes() {
    let lab = Lab::new();
    let (remote, other) = (Remote::start(&lab, &[], ""), Server::start());
    let servers =
        json!({ "s": { "type": "http", "url": remote.url }, "t": { "url": other.url() } });
    lab.config("permissions.allow = ['server(s)', 's__add']");
    lab.file(".mcp.json", json!({ "mcpServers": servers }).to_string());
    let results = lab.auto([add(), tool("t")]);
    assert_eq!((results[0].as_str(), other.visits()), ("5", 0));
    assert_has(&results[1], "needs the user's approval");
}

#[test]
fn a_remote_servers_tools_ask_in_auto_mode_too() {
    let lab = Lab::new();
    let remote = Remote::start(&lab, &[], "");
    let with = |rules: &str| lab.config(&format!("{rules}\nmcp.s.url = '{}'", remote.url));
    let results = with("").auto([tool("s"), add()]);
    assert_has(&results[0], "s__add");
    assert_has(&results[1], "nobody to ask. Its server uses the network. The rule `s__add`");

    let mut terminal = Terminal::open(&lab, &[&AUTO[..], &["Do it."]].concat(), [add()]);
    assert_has(&terminal.answer("a"), r#"s__add {"a":2,"b":3}"#);
    assert_eq!(terminal.finish(&lab).ok().results(), ["5"]);
    let results = lab.auto([add(), tool("s__seen")]);
    assert_eq!(results[0], "5");
    assert_has(&results[1], "nobody to ask");
    assert_has(&with("permissions.deny = ['network']").auto([add()])[0], "The rule `network`");
}
