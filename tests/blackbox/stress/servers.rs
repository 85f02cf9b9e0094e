//! A model server that stalls, resets or never ends.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Stdio;
use std::thread;

use crate::support::*;

/// Several times what any of these takes in an unoptimised build.
const MOST_MEMORY_KIB: u64 = 256 << 10;

/// The numbered piece of an endless body. `None` resets the connection.
type Body = fn(usize) -> Option<String>;

fn delta(delta: Value) -> Option<String> {
    Some(format!("data: {}\n\n", json!({ "choices": [{ "delta": delta }] })))
}

fn words(number: usize) -> String {
    (0..400).map(|word| format!("{number}x{word} ")).collect()
}

fn arguments(number: usize, piece: String) -> Option<String> {
    let piece = if number == 0 { r#"{"path":"b","content":""#.to_owned() } else { piece };
    let function = json!({ "name": "write_file", "arguments": piece });
    delta(json!({ "tool_calls": [{ "index": 0, "function": function }] }))
}

fn serve(body: Body) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        // The rest of the request stays unread, which makes closing a reset.
        BufReader::with_capacity(1, &stream).read_line(&mut String::new()).unwrap();
        let head = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n".to_owned();
        let mut pieces = std::iter::once(head).chain((0..).map_while(body));
        pieces.try_for_each(|piece| stream.write_all(piece.as_bytes()))
    });
    url
}

/// It ends with `cause` in bounded memory, and costs the session only that reply.
fn assert_survived(body: Body, idle_timeout: u32, cause: &str) {
    let lab = Lab::new();
    let earlier = lab.auto_with(&["Do it."], [write("a", "x")]).ok();
    let url = serve(body);
    lab.config(&format!("providers.lab = {{ base_url = '{url}', idle_timeout = {idle_timeout} }}"));
    let arguments = [&AUTO[..], &["--continue", "--max-steps", "1", "More."]].concat();
    let mut agent = lab.command(&arguments).stdout(Stdio::null()).spawn().unwrap();
    eventually("the end", || {
        let status = fs::read_to_string(format!("/proc/{}/status", agent.id())).unwrap_or_default();
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        assert!(peak.is_none_or(|kib| kib.parse::<u64>().unwrap() < MOST_MEMORY_KIB), "{peak:?}");
        agent.try_wait().unwrap().is_some()
    });
    let run = lab.finish(agent);
    assert_has(&run.stderr, cause);
    assert!(run.status != 0 && !lab.has("b"));

    let resumed = &lab.config("").auto_with(&["--continue"], []).ok().requests[0];
    assert!(resumed.extends(&earlier.requests[1]) && resumed.raw.len() < 10_000);
}

#[test]
fn a_stall_and_endless_keep_alives() {
    let bodies: [Body; 3] = [
        |_| loop {
            thread::park();
        },
        |_| Some(": ping\n\n".into()),
        |_| delta(json!({})),
    ];
    for body in bodies {
        assert_survived(body, 1, "the server sent nothing for 1s. Keep-alives do not count.");
    }
}

#[test]
fn a_reset_in_the_middle_of_a_call() {
    assert_survived(|at| arguments(at, words(at)).filter(|_| at < 3), 60, "Connection reset");
}

#[test]
fn endless_text_reasoning_and_arguments() {
    let bodies: [Body; 3] = [
        |at| delta(json!({ "content": words(at) })),
        |at| delta(json!({ "reasoning_content": words(at) })),
        // Each piece looks like the end of one call and the start of the next.
        |at| arguments(at, format!("{{{}}}", "x".repeat(200))),
    ];
    for body in bodies {
        assert_survived(body, 60, "the reply passed 8 MiB without ending");
    }
}

#[test]
fn one_endless_line_or_event() {
    let bodies: [Body; 2] = [
        |at| Some(words(at)),
        |at| {
            Some(format!(
                "data: {}{{\"a\":\"{}\"}}\n",
                if at == 0 { "[" } else { "," },
                "x".repeat(400)
            ))
        },
    ];
    for body in bodies {
        assert_survived(body, 600, "a frame of over 16 MiB");
    }
}
