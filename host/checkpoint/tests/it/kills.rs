use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use deepreef_checkpoint::{History, Recorder};
use deepreef_tree::Tree;

use crate::scratch::{Scratch, write};

const FOLDER: &str = "DEEPREEF_TEST_VICTIM";

/// Changes the same files over and over, and makes one more each time, until it is killed.
fn be_the_victim(outside: PathBuf) {
    let tree = Tree::open(&outside.join("work"), &[]).unwrap();
    let history = History::open(&tree, &outside.join("history"), 64 << 20);
    for step in 1..5000 {
        let (text, new) = (step.to_string(), format!("new/{step}/file"));
        write(&history, &tree, &["a", "d/b", "linked", &new].map(|path| (path, text.as_str())));
        eprintln!("wrote");
    }
}

#[test]
fn a_kill_at_any_moment_leaves_whole_transactions_that_can_be_undone() {
    if let Some(outside) = std::env::var_os(FOLDER) {
        return be_the_victim(outside.into());
    }
    let scratch = Scratch::new("mkdir d; printf 0 | tee a d/b linked; ln linked other");
    let start = scratch.picture();
    for round in 0..40 {
        let mut victim = Command::new(std::env::current_exe().unwrap())
            .args(["--nocapture", "kills::a_kill_at_any_moment"])
            .env(FOLDER, scratch.outside.path())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(victim.stderr.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "wrote");
        std::thread::sleep(Duration::from_micros(round * 230));
        victim.kill().unwrap();
        victim.wait().unwrap();

        drop(scratch.run("recovers"));
        let step = scratch.read("a");
        assert_eq!(["d/b", "linked", "other"].map(|path| scratch.read(path)), [step.as_str(); 3]);
        assert_eq!(scratch.picture().len(), start.len() + 1 + 2 * step.parse::<usize>().unwrap());
        scratch.undo();
        assert_eq!(scratch.picture(), start);
    }
}

#[test]
fn a_command_that_never_ended_is_owned_up_to() {
    let scratch = Scratch::new("true");
    let history = scratch.run("");
    history.before_command().unwrap();
    drop(history);
    scratch.sh("touch a");
    let plan = scratch.history().plan_undo().unwrap().unwrap();
    assert!(plan.to_string().contains("had not ended") && plan.preview.is_empty());
}
