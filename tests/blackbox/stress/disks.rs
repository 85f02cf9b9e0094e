//! Real file systems that are full or read-only, odd names, and what reaches the disk.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use super::tap::{self, Fate, Kind};
use crate::support::*;

/// Runs a script with mounts of its own, in which `$0` is the binary. `None` if the machine cannot.
fn with_own_mounts(lab: &Lab, script: &str) -> Option<Run> {
    let agent = lab.command(&[]);
    let unshared = |script: &str| {
        let mut command = Command::new("unshare");
        command.args(["-rm", "sh", "-c", script]).arg(agent.get_program());
        command.env_clear().envs(agent.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(&lab.root).output()
    };
    if !unshared("mount -t tmpfs none work").is_ok_and(|output| output.status.success()) {
        eprintln!("skipped: this machine gives no mount namespace");
        return None;
    }
    let output = unshared(script).unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Some(Run {
        status: output.status.code().unwrap(),
        stdout,
        stderr,
        requests: lab.server.take_requests(),
    })
}

#[test]
fn on_a_full_workspace_a_patch_changes_nothing_and_says_why() {
    let (lab, large) = (Lab::new(), "x".repeat(100_000));
    let patch = format!(
        "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Add File: d/b\n+{large}\n*** End Patch"
    );
    let patch = call("apply_patch", json!({ "patch": patch }));
    lab.server.script("worker", [patch, edit("a", "old", &large)]);
    let script = r#"mount -t tmpfs -o size=64k none work; cd work; echo old > a
        "$0" run --trust --mode auto 'Do it.'; ls -A; cat a"#;
    let Some(run) = with_own_mounts(&lab, script) else { return };
    assert_has(&run.results()[0], "d/b: No space left on device");
    assert_has(&run.results()[1], "a: No space left on device");
    assert_eq!(run.stdout, "Done.\na\nold\n");
}

#[test]
fn with_a_full_state_folder_nothing_is_written_that_could_not_be_undone() {
    let lab = Lab::new();
    lab.file("a", format!("old\n{}", "x\n".repeat(100_000)))
        .server
        .script("worker", [edit("a", "old", "new")]);
    let script = r#"mkdir state; mount -t tmpfs -o size=128k none state; cp home/.deepreef/* state
        DEEPREEF_HOME=state "$0" -C work run --trust --mode auto 'Do it.'"#;
    let Some(run) = with_own_mounts(&lab, script) else { return };
    assert_has(&run.stderr, "objects: No space left on device");
    assert!(lab.text("a").starts_with("old\n"));
}

#[test]
fn with_a_read_only_home_nothing_changes_and_sessions_can_be_read() {
    let lab = Lab::new();
    lab.auto([write("a", "x")]);
    for (arguments, status, says) in [
        ("run --trust --mode auto Write.", 1, "Read-only file system"),
        ("run --trust --continue", 1, "Read-only file system"),
        ("undo --yes", 1, "Read-only file system"),
        ("memory save words", 1, "Read-only file system"),
        ("session show", 0, "write_file a"),
    ] {
        let script = format!(r#"mount --bind -o ro home home && "$0" -C work {arguments} 2>&1"#);
        let Some(run) = with_own_mounts(&lab, &script) else { return };
        assert!(run.requests.is_empty() && lab.has("a"));
        assert_has(&run.exits(status).stdout, says);
    }
}

#[test]
fn a_state_folder_that_is_full_from_the_start_is_named_and_left_clean() {
    let lab = Lab::new();
    let script = r#"mkdir state; mount -t tmpfs -o size=64k none state; cp home/.deepreef/* state
        cat /dev/zero > state/fill 2>/dev/null; export DEEPREEF_HOME=state
        "$0" -C work run --trust 'Do it.'; "$0" -C work memory save words; ls state/sessions"#;
    let Some(run) = with_own_mounts(&lab, script) else { return };
    assert_has(&run.stderr, "session.json: No space left on device");
    assert_has(&run.stderr, "as when the disk is full");
    assert_eq!(run.stdout, "");
}

#[test]
fn doctor_names_a_full_state_folder() {
    let script = r#"mkdir state; mount -t tmpfs -o size=64k none state; cp home/.deepreef/* state
        cat /dev/zero > state/fill; DEEPREEF_HOME=state "$0" -C work doctor"#;
    let Some(run) = with_own_mounts(&Lab::new(), script) else { return };
    assert_has(&run.exits(1).stdout, "state: No space left on device");
}

#[test]
fn a_read_only_home_without_a_state_folder_says_what_to_set() {
    let script = r#"mount -t tmpfs -o ro none home; unset DEEPREEF_HOME; "$0" -C work config path"#;
    let Some(run) = with_own_mounts(&Lab::new(), script) else { return };
    assert_has(&run.exits(2).stderr, "Read-only file system (os error 30). DEEPREEF_HOME names");
}

#[test]
fn what_undo_and_resume_need_is_synced_before_the_run_ends() {
    if !tap::is_available() {
        return;
    }
    let lab = Lab::new();
    lab.file("a", "old").server.script("worker", [edit("a", "old", "new")]);
    let (mut written, mut unsynced) = (BTreeSet::new(), BTreeSet::new());
    let run = tap::run(&lab, &[&AUTO[..], &["Do it."]].concat(), |call| {
        if call.kind == Kind::Sync {
            unsynced.remove(&call.path);
        } else {
            written.insert(call.path.clone());
            unsynced.insert(call.path.clone());
        }
        Fate::Proceed
    });
    run.ok();
    for name in ["objects", "done/1", "events.jsonl", "session.json"] {
        assert!(written.iter().any(|path| path.ends_with(name)), "{name}: {written:?}");
        assert!(!unsynced.iter().any(|path| path.ends_with(name)), "{name}");
    }
}

#[test]
fn a_name_that_is_not_utf8_is_reached_as_it_is_listed() {
    let lab = Lab::new();
    let path = |name: &[u8]| lab.work.join(OsStr::from_bytes(name));
    for name in [&b"d\xff/caf\xe9"[..], b"twin\xfe", b"twin\xff"] {
        put(&path(name), "old");
    }
    let before = lab.snapshot();
    let results = lab.auto([
        call("search_files", json!({ "pattern": "old" })),
        edit("d\u{fffd}/caf\u{fffd}", "old", "new"),
        write("d\u{fffd}/more", "x"),
        write("twin\u{fffd}", "x"),
    ]);
    assert_has(&results[0], "d\u{fffd}/caf\u{fffd}:1:old");
    assert_has(&results[3], "several files whose names are not UTF-8");
    assert_eq!(std::fs::read(path(b"d\xff/caf\xe9")).unwrap(), b"new");
    assert!(path(b"d\xff/more").exists() && lab.snapshot().len() == before.len() + 1);
    lab.deepreef(&["undo", "--yes"]).ok();
    assert_eq!(lab.snapshot(), before);
}
