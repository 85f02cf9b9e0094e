//! What the user is told when the ground shifts under a run.

use std::fs;
use std::path::Path;

use super::neighbours::neighbour;
use crate::support::*;

#[test]
fn a_workspace_that_goes_away_ends_the_run_and_the_session_goes_on_elsewhere() {
    let delete: fn(&Path) = |work| fs::remove_dir_all(work).unwrap();
    let replace: fn(&Path) = |work| {
        fs::rename(work, work.with_file_name("moved")).unwrap();
        fs::create_dir(work).unwrap();
    };
    for (remove, start) in [(delete, &AUTO[..]), (replace, &AUTO), (delete, &["run"])] {
        for last in [write("b", "x"), say("Done.")] {
            let lab = Lab::new();
            let work = lab.work.clone();
            let script = [write("a", "x"), after(move || remove(&work), last)];
            let run = lab.play(&[start, &["Do it."]].concat(), script).exits(1);
            assert_has(&run.stderr, "work has been deleted, moved or replaced");
            assert!(!lab.has("b") && !lab.root.join("moved/b").exists());

            fs::create_dir_all(&lab.work).unwrap();
            let resumed = lab.deepreef(&[start, &["--resume", &lab.session(), "More."]].concat());
            assert!(resumed.ok().requests[0].extends(&run.requests[1]));
        }
    }
}

#[test]
fn an_agent_says_once_that_another_is_changing_the_folder() {
    let lab = Lab::new();
    let second = neighbour(&lab, [write("b", "x")]);
    let script = [write("a", "x"), after(second, write("c", "x")), write("d", "x")];
    let warnings = |run: Run| run.ok().stderr.matches("Another deepreef is changing").count();
    assert_eq!(warnings(lab.auto_with(&["First."], script)), 1);
    assert_eq!(warnings(lab.auto_with(&["Alone."], [write("e", "x")])), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_does_not_fit_in_its_file_is_a_failure() {
    let lab = Lab::new();
    lab.deepreef(&["memory", "save", "Ship on Tuesdays"]).ok();
    for arguments in [&["memory", "export"][..], &["run", "Hello."], &["run", "--json", "Hello."]] {
        let run = lab.run(lab.command(arguments).stdout(fs::File::create("/dev/full").unwrap()));
        assert_has(&run.exits(1).stderr, "cannot write the output: No space left on device");
    }
}
