//! Replay, export, statistics and the schema, on the logs of real runs.

mod browser;
mod export;
mod replay;
mod schema;
mod stats;

use rustix::process::Signal;

use crate::support::*;

const PRICES: &str = "models.'lab/worker'.price = { input = 1, cached = 0.1, output = 2 }
    models.'lab/boss'.price = { input = 10, output = 20 }
    permissions = { allow = ['run_command(touch)'], deny = ['run_command(rm)'] }";
const CHECK: &str = "cat sum; grep -q plus sum";

/// A verified run with a plan, an edit, a command's change, a refusal and a subagent.
fn supervised(lab: &Lab, answer: &str) -> Run {
    lab.config(PRICES).file("sum", "minus\n").file("notes", "merely read\n");
    lab.server.script("boss", [plan(&[CHECK]), approve(CHECK)]);
    let script = [
        together([read("sum"), read("notes")]),
        call("explore", json!({ "task": "Look." })),
        say("Saw it."),
        edit("sum", "minus", "plus"),
        shell("echo by a command > made; exit 3"),
        shell("rm notes"),
        say(answer),
    ];
    lab.auto_with(&["--json", "--supervisor", "lab/boss", "Mend the sum."], script).ok()
}

/// A run that gets `kind` in a command, after a write.
fn interrupted(lab: &Lab, flags: &[&str], kind: Signal) -> Run {
    let marker = format!("started{}", kind.as_raw());
    let script =
        [write(&format!("{marker}.txt"), "half\n"), shell(&format!("touch {marker}; sleep 90"))];
    lab.server.script("worker", script);
    let agent = lab.command(&[&AUTO, flags, &["--json", "Wait."]].concat()).spawn().unwrap();
    eventually("the command", || lab.has(&marker));
    // The command can get ahead of its own record.
    let is_record = |line: &str| line.contains(r#""action":"started""#) && line.contains(&marker);
    let log = lab.session_file("events.jsonl");
    eventually("its record", || std::fs::read_to_string(&log).unwrap().lines().any(is_record));
    signal(&agent, kind);
    lab.finish(agent)
}

#[track_caller]
fn export(lab: &Lab, format: &str) -> String {
    lab.deepreef(&["session", "export", format]).ok().stdout
}
