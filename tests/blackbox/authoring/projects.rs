//! `plugin new` and `plugin build`, in the places and states that a project gets into.

use std::fs;

use super::{assert_tests_pass, build, install, sh};
use crate::support::*;

fn lab_with(name: &str, language: &str) -> Lab {
    let lab = Lab::new();
    lab.deepreef(&["plugin", "new", name, "--lang", language]).ok();
    lab
}

#[test]
fn a_project_survives_git_another_workspace_and_an_upgrade() {
    // A name that neither a crate nor a function could have.
    let lab = lab_with("fn", "rust");
    assert!(lab.text("fn/src/lib.rs").lines().count() < 20);
    lab.commit_all().file("outer/Cargo.toml", "[workspace]\n");
    lab.git(&["clone", "-q", ".", "outer/clone"]);
    fs::remove_dir_all(lab.work.join("fn")).unwrap();
    let (project, sdk) = ("outer/clone/fn", "outer/clone/fn/deepreef-sdk");
    assert_tests_pass(&lab, project);

    lab.file(&format!("{sdk}/rust/src/lib.rs"), "An older SDK.");
    lab.file(&format!("{sdk}/wit/older.wit"), "An older interface.");
    let built = build(&lab, project).ok();
    assert_eq!(built.stdout, "Built outer/clone/fn/fn.wasm\n");
    assert_has(&built.stderr, "Updating");
    assert_lacks(&built.stderr, "warning");
    assert_eq!(sh(&lab, project, "git status --porcelain"), "?? fn/Cargo.lock\n");

    install(&lab, "outer/clone/fn/fn.wasm");
    assert_eq!(lab.auto([call("fn_lines", json!({ "path": "outer/Cargo.toml" }))]), ["1 lines"]);

    let good = lab.bytes("outer/clone/fn/fn.wasm");
    let broken = build(lab.file("outer/clone/fn/src/lib.rs", "fn f() { mistake }"), project);
    assert_has(&broken.exits(1).stderr, "cannot find value `mistake`");
    assert!(lab.bytes("outer/clone/fn/fn.wasm") == good);
}

#[test]
fn a_bad_name_or_a_taken_folder_changes_nothing() {
    let lab = Lab::new();
    let before = lab.file("taken/notes", "mine").snapshot();
    for name in ["", "Upper", "9lives", "../up", "a/b", "a b", "a--b", "a-", "é", &"a".repeat(49)]
    {
        assert_has(&lab.deepreef(&["plugin", "new", name]).exits(2).stderr, "cannot name a plugin");
    }
    assert_has(&lab.deepreef(&["plugin", "new", "taken"]).exits(2).stderr, "already exists");
    assert_has(&lab.deepreef(&["plugin", "new", "shell"]).exits(2).stderr, "built-in plugin");
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn what_is_wrong_with_a_project_is_named_before_anything_is_compiled() {
    let lab = lab_with("p", "rust");
    assert_has(&build(&lab, ".").exits(2).stderr, "has no plugin.toml");

    fs::remove_dir_all(lab.work.join("p/deepreef-sdk")).unwrap();
    lab.file("p/deepreef-sdk/notes", "mine");
    assert_has(&build(&lab, "p").exits(1).stderr, "deepreef did not make it");
    assert_eq!(lab.text("p/deepreef-sdk/notes"), "mine");

    fs::remove_file(lab.work.join("p/Cargo.toml")).unwrap();
    assert_has(&build(&lab, "p").exits(1).stderr, "has no Cargo.toml, plugin.js or plugin.py");
    lab.file("p/plugin.js", "")
        .file("p/package.json", "\u{feff}{\"deepreef\":{\"exports\":[\"x\"]}}");
    assert_has(&build(&lab, "p").exits(1).stderr, "`deepreef.exports` must list some of tools");
    lab.file("p/plugin.toml", "name = 'p'\nnetwork = true");
    assert_has(&build(&lab, "p").exits(1).stderr, "unknown field `network`");
}

/// Builds `p` with only the workspace's `bin` on the `PATH`, and gives the failure.
fn build_bare(lab: &Lab) -> String {
    let mut command = lab.command(&["plugin", "build", "p"]);
    lab.run(command.env("PATH", lab.work.join("bin"))).exits(1).stderr
}

#[test]
fn a_missing_toolchain_is_named() {
    for (language, advice) in [("rust", "rustup.rs"), ("js", "Node.js"), ("python", "Python 3")] {
        let stderr = build_bare(&lab_with("p", language));
        assert_has(&stderr, "is not on the PATH");
        assert_has(&stderr, advice);
    }
}

#[test]
fn a_missing_target_is_added_or_named() {
    let lab = lab_with("p", "rust");
    // Written by a child: a file that a thread of this process has just written may not yet run.
    let program = |name: &str, line: &str| {
        lab.file(&format!("bin/{name}.txt"), format!("#!/bin/sh\n{line}\n"));
        sh(&lab, "bin", &format!("cp {name}.txt {name} && chmod +x {name}"));
    };
    program("rustc", "echo no-such-folder");
    assert_has(&build_bare(&lab), "lacks the wasm32-wasip2 target");

    program("rustup", "echo rustup got $*");
    let stderr = build_bare(&lab);
    assert_has(&stderr, "rustup got target add wasm32-wasip2");
    assert_has(&stderr, "cargo is not on the PATH");
}

#[test]
fn a_build_script_runs_in_the_jail() {
    let lab = lab_with("p", "rust");
    if lab.has_tier("namespaces") {
        let (planted, config) = (lab.state.join("planted"), lab.state.join("config.toml"));
        let script = format!(
            "fn main() {{
                std::fs::write({planted:?}, \"\").ok();
                std::fs::write(\"../beside\", \"\").ok();
                std::fs::write(\"seen\", std::fs::read({config:?}).unwrap_or_default()).unwrap();
                std::fs::write(\"key\", std::fs::read(\".env\").unwrap_or_default()).unwrap();
            }}"
        );
        build(lab.file("p/build.rs", script).file("p/.env", "KEY=hush"), "p").ok();
        assert!(!planted.exists() && !lab.has("beside"));
        assert_eq!([lab.text("p/seen"), lab.text("p/key")], ["", ""]);
    }
}

#[test]
#[ignore = "downloads the SDK's dependencies"]
fn a_first_build_fetches_all_that_it_needs() {
    let lab = lab_with("p", "rust");
    let mut command = lab.command(&["plugin", "build", "p"]);
    super::with_rust(&mut command).env("CARGO_HOME", lab.home.join(".cargo"));
    assert_has(&lab.run(command.env_remove("CARGO_TARGET_DIR")).ok().stderr, "Downloaded");
}
