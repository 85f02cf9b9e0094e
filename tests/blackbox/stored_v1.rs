//! A state folder that the first release wrote still works. Its README says what it holds.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use deepreef_config::Home;

use crate::support::*;
use crate::tui::driver::Tui;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/state-v1");
const RECORDED_WORKSPACE: &str = "/home/user/project";
const RECORDED_ORIGIN: &str = "http://127.0.0.1:18080";

const COMPACTED: &str = "20270104-184133-691f15";
const OVERLAY: &str = "20270104-184144-6d7c50";
const PLAIN_COPY: &str = "20270104-184145-4f3af9";
const GOAL: &str = "20270104-184145-2902f0";
const UNDONE: &str = "20270104-184145-9190b7";

/// A lab with the recorded state folder and workspace, moved to its own paths and server.
fn recorded() -> Lab {
    let lab = Lab::new();
    copy_folder(&Path::new(FIXTURE).join("state"), &lab.state);
    copy_folder(&Path::new(FIXTURE).join("project"), &lab.work);
    fs::set_permissions(lab.state.join("keys.json"), Permissions::from_mode(0o600)).unwrap();

    let workspace = lab.work.to_str().unwrap();
    replace(&lab, "trust.json", RECORDED_WORKSPACE, workspace);
    for id in [COMPACTED, OVERLAY, PLAIN_COPY, GOAL, UNDONE] {
        replace(&lab, &format!("sessions/{id}/session.json"), RECORDED_WORKSPACE, workspace);
    }
    for file in ["config.toml", "keys.json"] {
        replace(&lab, file, RECORDED_ORIGIN, lab.server.url().trim_end_matches("/v1"));
    }

    // Today's code names the old folder too, so a change of the hash fails here.
    let home = Home::at(&lab.state).unwrap();
    let (old, new) = (home.project(RECORDED_WORKSPACE.as_ref()), home.project(&lab.work));
    fs::rename(&old, &new).unwrap();
    for backend in ["memory-index", "memory-markdown"] {
        let data = lab.state.join("data").join(backend);
        fs::rename(data.join(memory_folder(&old)), data.join(memory_folder(&new))).unwrap();
    }
    lab
}

/// Memory names a project by the first 8 bytes of the same hash, read as a little-endian number.
fn memory_folder(project_state: &Path) -> String {
    let hash = project_state.file_name().unwrap().to_str().unwrap();
    format!("project-{:016x}", u64::from_str_radix(&hash[..16], 16).unwrap().swap_bytes())
}

fn copy_folder(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            put(&target, fs::read(entry.path()).unwrap());
            fs::set_permissions(target, Permissions::from_mode(0o644)).unwrap();
        }
    }
}

#[track_caller]
fn replace(lab: &Lab, state_file: &str, old: &str, new: &str) {
    let path = lab.state.join(state_file);
    let text = fs::read_to_string(&path).unwrap();
    assert_has(&text, old);
    put(&path, text.replace(old, new));
}

#[test]
fn every_session_is_listed_shown_and_exported() {
    let lab = recorded();
    let listed = lab.deepreef(&["session", "list"]).ok().stdout;
    for (id, title, detail) in [
        (COMPACTED, "Read the manual", "Both are made."),
        (OVERLAY, "Fix the greeting", "The greeting is fixed."),
        (PLAIN_COPY, "Change the colour", "It is blue."),
        (GOAL, "Make the sum right", "plan.txt"),
        (UNDONE, "Release 1.1", "Released again."),
    ] {
        assert_has(listed.lines().find(|line| line.starts_with(id)).unwrap(), title);
        assert_has(&lab.deepreef(&["session", "show", id]).ok().stdout, detail);
        for format in ["--html", "--markdown", "--json"] {
            assert_has(&lab.deepreef(&["session", "export", id, format]).ok().stdout, detail);
        }
        // A line that cannot be read is passed over in silence, so only a count shows its loss.
        let log = fs::read_to_string(format!("{FIXTURE}/state/sessions/{id}/events.jsonl"));
        let shown = lab.deepreef(&["session", "show", id, "--json"]).ok();
        assert_eq!(shown.events().len(), log.unwrap().lines().count(), "{id}");
    }
}

#[test]
fn a_resumed_session_sends_its_summary_and_its_reasoning() {
    let run = recorded().deepreef(&["run", "--resume", COMPACTED, "Go on."]).ok();
    let request = &run.requests[0];
    assert_has(&request.text(), "Summary: the manual has sixty rules.");
    assert_lacks(&request.text(), "only the manual has");
    let messages = request.messages().iter();
    let reasoning: Vec<_> = messages.filter_map(|it| it["reasoning_content"].as_str()).collect();
    assert_eq!(reasoning, ["A stamp marks the build.", "Nothing is left to do."]);
}

#[test]
fn the_goal_goes_on_to_verified_under_its_check_and_protection() {
    let lab = recorded();
    assert_has(&lab.deepreef(&["session", "goal", "--id", GOAL]).ok().stdout, "500000");
    let script = [edit("tests/sum.sh", "= 5", "= -1"), edit("sum.sh", " - ", " + ")];
    let run = lab.play(&["run", "--json", "--mode", "auto", "--resume", GOAL], script).ok();
    assert_has(&run.requests[0].text(), "Make the sum right");
    assert_has(&run.results()[1], "protected");
    let ending = run.ending();
    assert_eq!(ending["outcome"], "verified");
    assert_has(&ending["receipt"].to_string(), "sh tests/sum.sh");
    assert_has(&ending["receipt"].to_string(), "plan.txt");
}

#[test]
fn work_in_an_overlay_is_applied() {
    let lab = recorded();
    lab.deepreef(&["apply", OVERLAY, "--yes"]).ok();
    assert_eq!([lab.text("greeting.txt"), lab.text("docs/intro.txt")], ["Hello\n", "Welcome.\n"]);
}

#[test]
fn work_in_a_plain_copy_is_continued_and_applied() {
    let lab = recorded();
    let resume = ["run", "--resume", PLAIN_COPY, "Go on."];
    lab.play(&resume, [edit("colour.txt", "blue", "dark blue")]).ok();
    assert_eq!(lab.text("colour.txt"), "red\n");
    lab.deepreef(&["apply", PLAIN_COPY, "--yes"]).ok();
    assert_eq!(lab.text("colour.txt"), "dark blue\n");
    assert!(!lab.has("draft.txt"));
    assert_eq!(lab.text("version.txt"), "1.1\n", "a later change to the real folder stays");
}

#[test]
fn locked_work_does_not_replace_a_file_that_has_changed_since() {
    let lab = recorded();
    for (id, file) in [(OVERLAY, "greeting.txt"), (PLAIN_COPY, "colour.txt")] {
        let run = lab.file(file, "Mine.\n").deepreef(&["apply", id, "--yes"]).exits(1);
        assert_has(&run.stderr, file);
        assert_eq!(lab.text(file), "Mine.\n");
    }
}

#[test]
fn runs_are_redone_and_undone() {
    let lab = recorded();
    lab.deepreef(&["undo", "--redo", "--yes"]).ok();
    assert_eq!(lab.text("version.txt"), "1.2\n");
    for version in ["1.1\n", "1.0\n"] {
        lab.deepreef(&["undo", "--yes"]).ok();
        assert_eq!(lab.text("version.txt"), version);
    }
    assert_eq!(lab.text("old.txt"), "Old notes.\n");
}

#[test]
fn a_session_is_told_what_was_undone() {
    let run = recorded().deepreef(&["run", "--resume", UNDONE, "Go on."]).ok();
    let text = run.requests[0].text();
    assert_has(text.split_once("Released again.").unwrap().1, "version.txt");
}

#[test]
fn granted_commands_run_unasked_for_as_long_as_they_were_granted() {
    for (flags, has_session_grant) in [(&["--resume", COMPACTED][..], true), (&[], false)] {
        let lab = recorded();
        let script = [shell("touch always.stamp"), shell("mkdir -p cache")];
        lab.play(&[&["run", "--mode", "ask", "Go."], flags].concat(), script);
        assert!(lab.has("always.stamp"));
        assert_eq!(lab.has("cache"), has_session_grant);
    }
}

#[test]
fn the_folder_is_trusted_until_its_hook_changes() {
    let lab = recorded();
    lab.play(&["run", "--mode", "auto", "Go."], [write("new.txt", "x")]).ok();
    assert!(lab.has("new.txt"));
    lab.file(".deepreef/config.toml", lab.text(".deepreef/config.toml").replace("true", "false"));
    assert_has(&lab.deepreef(&["run", "--mode", "auto", "Go."]).exits(2).stderr, "trust");
}

#[test]
fn the_stored_key_is_sent_and_the_config_is_obeyed() {
    let run =
        recorded().play(&["run", "--json", "--mode", "auto", "Go."], [shell("git push")]).ok();
    assert_has(&run.requests[0].headers, "Bearer not-a-real-key-0123456789");
    assert_has(&run.results()[0], "run_command(git push)");
    assert!(run.events_of("usage_recorded")[0]["usage"]["cost"].is_number());
}

#[test]
fn each_memory_backend_finds_its_notes() {
    let lab = recorded();
    let search = |word| lab.deepreef(&["memory", "search", word]).ok().stdout;
    assert_has(&search("deployment"), "Deployments go out on Tuesdays");
    assert_has(&search("commit"), "Write commit subjects in the imperative");

    replace(&lab, "config.toml", "[jail]", "[memory]\nbackend = 'memory-markdown'\n[jail]");
    assert_has(&search("migration"), "Migrations are never edited by hand");
    assert_has(&search("colour"), "Spell colour the British way");
}

#[test]
fn typed_prompts_are_recalled() {
    let lab = recorded();
    let tui = Tui::start(lab.command(&[]), 120);
    tui.wait_for(" · jail ");
    eventually("the oldest prompt", || tui.press("\x1b[A").text().contains("› Read the manual\n"));
}
