use std::fs;

use deepreef_checkpoint::{History, Recorder};

use crate::scratch::{Scratch, joined, write};

fn stored(scratch: &Scratch) -> u64 {
    fs::metadata(scratch.state().join("objects")).unwrap().len()
}

#[test]
fn a_run_that_does_nothing_stores_nothing() {
    let scratch = Scratch::new("touch a");
    let history = scratch.run("");
    history.state().unwrap();
    assert!(history.plan_undo().unwrap().is_none());
    assert!(!scratch.state().exists());
}

#[test]
fn equal_contents_are_stored_once_and_a_later_session_sees_edits_made_between() {
    let scratch = Scratch::new("seq 20000 > a; cp a b; echo 1 > c");
    scratch.command(&scratch.run(""), "cp a d");
    assert!(stored(&scratch) < 120_000);
    scratch.sh("cp -p c ../c; echo 2 > c; touch -r ../c c");
    let before = scratch.picture();
    scratch.command(&scratch.run(""), "rm a c");
    assert!(stored(&scratch) < 120_000);
    scratch.undo();
    assert_eq!(scratch.picture(), before);
}

#[test]
fn the_oldest_runs_make_way_at_the_cap() {
    let scratch = Scratch::new("echo kept > still");
    let history = History::open(&scratch.tree, &scratch.state(), 100_000);
    let other = scratch.run("");
    scratch.command(&other, "true");
    let text = |run: usize| format!("{run:10000}");
    for run in 0..30 {
        history.begin_run(&crate::scratch::task("")).unwrap();
        write(&history, &scratch.tree, &[("a", &text(run))]);
        assert!(stored(&scratch) <= 100_000);
    }
    scratch.command(&other, "rm still");
    scratch.undo();
    assert_eq!(scratch.read("still"), "kept\n");

    let mut run = 29;
    while let Some(plan) = history.plan_undo().unwrap() {
        history.commit(&plan).unwrap();
        run -= 1;
        assert_eq!(scratch.read("a"), text(run));
    }
    assert!((20..27).contains(&run), "{run}");
}

#[test]
fn a_file_that_did_not_fit_is_named_and_not_lost() {
    let scratch = Scratch::new("seq 20000 > large; echo 1 > small");
    let history = History::open(&scratch.tree, &scratch.state(), 10_000);
    scratch.command(&history, "mv large moved; rm small");
    let preview = history.plan_undo().unwrap().unwrap().preview;
    assert_eq!(joined(&preview.paths()), "small");
    assert_eq!(joined(&preview.not_covered), "large moved");
}

#[test]
fn two_agents_share_a_folder() {
    let scratch = Scratch::new("touch a b");
    let start = scratch.picture();
    std::thread::scope(|scope| {
        for name in ["a", "b"] {
            let scratch = &scratch;
            scope.spawn(move || {
                let history = scratch.run(name);
                for step in 0..20 {
                    write(&history, &scratch.tree, &[(name, &format!("{name}{step}"))]);
                }
            });
        }
    });
    let end = scratch.picture();
    scratch.undo();
    scratch.undo();
    assert_eq!(scratch.picture(), start);
    scratch.redo();
    scratch.redo();
    assert_eq!(scratch.picture(), end);
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let scratch = Scratch::new("true");
    write(&scratch.run(""), &scratch.tree, &[("a", "1")]);
    let path = scratch.state().join("objects");
    let mut bytes = fs::read(&path).unwrap();
    bytes[0] = 9;
    fs::write(&path, &bytes).unwrap();
    assert!(scratch.history().plan_undo().unwrap_err().to_string().contains("format version 9"));
    assert_eq!(fs::read(&path).unwrap(), bytes);
}

#[test]
#[cfg(target_os = "linux")]
fn a_change_that_a_full_disk_kept_from_being_recorded_fails_the_run() {
    let scratch = Scratch::new("mkdir ../history; ln -s /dev/full ../history/objects");
    let history = scratch.run("");
    history.before_command().unwrap();
    scratch.sh("echo x > a");
    assert!(history.after_command().is_err());
    assert!(history.end_run().unwrap_err().to_string().contains("No space left"));
}
