//! Each folder of `examples/`: built, tested, installed and called.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::{fs, thread};

use super::{assert_tests_pass, build, install};
use crate::support::*;

fn lab_with(example: &str) -> Lab {
    let lab = Lab::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(example);
    for file in ["Cargo.toml", "plugin.toml", "src/lib.rs", "src/tests.rs"] {
        lab.file(&format!("../project/{file}"), fs::read(source.join(file)).unwrap());
    }
    assert_lacks(&build(&lab, "../project").ok().stderr, "warning");
    assert_tests_pass(&lab, "../project");
    install(&lab, &format!("../project/{example}.wasm"));
    lab
}

#[test]
fn git_history_reads_history_and_takes_no_options() {
    let lab = lab_with("git-history");
    lab.file("a.txt", "one\n").commit_all().file("a.txt", "one\ntwo\n");
    lab.git(&["commit", "-qam", "second"]);
    let before = lab.snapshot();

    let script = [
        call("git_log", json!({ "path": "a.txt" })),
        call("git_show", json!({ "revision": "HEAD" })),
        call("git_blame", json!({ "path": "a.txt", "first_line": 2, "last_line": 2 })),
        call("git_show", json!({ "revision": "--output=written" })),
        call("git_log", json!({ "path": "--output=written" })),
    ];
    let results =
        lab.play(&["run", "--trust", "--mode", "read-only", "Look."], script).ok().results();
    let expected = ["test: first", "+two", "2) two", "cannot start with `-`", "No commit matches."];
    assert_eq!(results.len(), expected.len());
    results.iter().zip(expected).for_each(|(result, expected)| assert_has(result, expected));
    assert_eq!(lab.snapshot(), before);
}

/// Gives these replies in turn. Returns its URL, and the head of each request.
fn api(replies: [Value; 2]) -> (String, Receiver<String>) {
    let (listener, (sender, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (reply, mut stream) in replies.iter().zip(listener.incoming().flatten()) {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            sender.send(Vec::from_iter(lines.take_while(|it| !it.is_empty())).join("\n")).unwrap();
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{reply}").unwrap();
        }
    });
    (url, heads)
}

#[test]
fn github_issues_sends_a_token_that_it_never_holds() {
    let (lab, token) = (lab_with("github-issues"), "token-0123456789abcdef");
    let (url, heads) = api([
        json!({ "number": 7, "title": "It sinks", "state": "open", "user": { "login": "a" }, "body": "Why?" }),
        json!([{ "user": null, "body": "A hole." }]),
    ]);
    lab.config(&format!(
        "settings.github-issues.api_url = '{url}'
        secrets.github = {{ env = 'TOKEN', origin = '{url}' }}"
    ));
    lab.server
        .script("worker", [call("github_issue", json!({ "repository": "a/b", "number": 7 }))]);
    let run = lab.run(lab.command(&[&AUTO[..], &["Read it."]].concat()).env("TOKEN", token)).ok();

    let issue = "#7 It sinks (open)\n\na wrote:\nWhy?\n\nA deleted user wrote:\nA hole.";
    assert_eq!(run.results(), [issue]);
    for path in ["/repos/a/b/issues/7 ", "/repos/a/b/issues/7/comments"] {
        let head = heads.try_recv().unwrap();
        assert_has(&head, path);
        assert_has(&head, &format!("authorization: Bearer {token}"));
    }
    run.requests.iter().for_each(|request| assert_lacks(&request.raw, token));
}

#[test]
fn no_placeholders_stops_a_lazy_write() {
    let lab = lab_with("no-placeholders");
    let results = lab.auto([write("a.js", "// ... existing code ...\n"), write("b.js", "f();\n")]);
    assert_has(&results[0], "Write the code out in full.");
    assert!(!lab.has("a.js") && lab.has("b.js"));
}
