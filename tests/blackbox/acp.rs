//! `deepreef acp`, as an editor meets it.

mod asking;
mod commands;
pub mod editor;
mod honesty;
mod official;
mod parity;
mod servers;
mod sessions;
mod turns;
mod wire;

use editor::*;

use crate::support::*;

const CHECK: &str = "grep -q 'a + b' sum.py";

/// A fault for the Worker to mend, and a Supervisor that plans and approves that.
fn supervised_mending(lab: &Lab) {
    lab.file("sum.py", "def add(a, b):\n    return a - b\n");
    lab.server.script("boss", [plan(&[CHECK]), approve(CHECK)]);
    let script =
        [read("sum.py"), edit("sum.py", "a - b", "a + b"), shell("echo ran | tee log.txt")];
    lab.server.script("worker", script.into_iter().chain([say("Mended.")]));
}

/// A reply that has begun, and never ends.
fn hang() -> Reply {
    Reply::Hang(vec![json!({ "content": "Thinking it over" })])
}
