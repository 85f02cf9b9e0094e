//! No client has logic of its own: one script gives the same events, requests and files through each.

use std::io::{self, Write};
use std::{fs, thread};

use rustix::termios::{Winsize, tcsetwinsize};

use super::*;

const FLAGS: [&str; 5] = ["--trust", "--mode", "auto", "--supervisor", "lab/boss"];
const TASK: &str = "Mend it.";

fn headless(lab: &Lab) -> Vec<Request> {
    lab.deepreef(&[&["run", TASK], &FLAGS[..]].concat()).ok().requests
}

fn terminal(lab: &Lab) -> Vec<Request> {
    let mut command = lab.command(&[&[TASK], &FLAGS[..]].concat());
    let mut keyboard = attach_terminal(&mut command);
    tcsetwinsize(&keyboard, Winsize { ws_row: 30, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 })
        .unwrap();
    let (mut child, mut screen) = (command.spawn().unwrap(), keyboard.try_clone().unwrap());
    thread::spawn(move || io::copy(&mut screen, &mut io::sink()));
    eventually("the work", || lab.has("log.txt"));
    eventually("the run's end", || log(lab).contains("run_finished"));
    // Ctrl+D leaves, once the client too has seen the end.
    eventually("the exit", || {
        keyboard.write_all(b"\x04").is_ok() && child.try_wait().unwrap().is_some()
    });
    lab.finish(child).ok().requests
}

fn editor(lab: &Lab) -> Vec<Request> {
    let mut editor = Editor::start(lab, &FLAGS);
    editor.new_session(&lab.work, json!([]));
    editor.turn(TASK);
    editor.quit(lab).requests
}

fn log(lab: &Lab) -> String {
    fs::read_to_string(lab.session_file("events.jsonl")).unwrap()
}

/// Without what the clock decides. `seq` also counts the live output of commands, which is sampled.
fn timeless(line: &str) -> Value {
    let mut event: Value = serde_json::from_str(line).unwrap();
    for key in ["/time", "/seq", "/duration_ms", "/receipt/duration_ms", "/session"] {
        event.pointer_mut(key).map(Value::take);
    }
    event
}

#[test]
fn one_script_gives_the_same_events_requests_and_files_through_every_client() {
    let [expected, others @ ..] = [headless, terminal, editor].map(|client| {
        let lab = Lab::new();
        supervised_mending(&lab);
        let anywhere = |text: &str| text.replace(lab.root.to_str().unwrap(), "ROOT");
        let requests: Vec<_> = client(&lab).iter().map(|request| anywhere(&request.raw)).collect();
        let events: Vec<_> = anywhere(&log(&lab)).lines().map(timeless).collect();
        let files =
            lab.snapshot().into_iter().map(|(path, file)| (anywhere(path.to_str().unwrap()), file));
        (events, requests, files.collect::<Vec<_>>())
    });
    let (events, requests, files) = &expected;
    assert_eq!(
        (&events.last().unwrap()["outcome"], requests.len(), files.len()),
        (&json!("verified"), 6, 2)
    );
    for (their_events, their_requests, their_files) in &others {
        their_events.iter().zip(events).for_each(|(theirs, ours)| assert_eq!(theirs, ours));
        assert_eq!(
            (their_events.len(), their_requests, their_files),
            (events.len(), requests, files)
        );
    }
}
