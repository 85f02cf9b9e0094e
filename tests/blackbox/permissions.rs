//! Modes, rules and approvals through the real gate. The decisions are tested in `host/permission`.

use std::fs;

use crate::support::*;

const ASK: [&str; 3] = ["run", "--trust", "Do it."];

#[test]
fn with_nobody_to_ask_the_answer_is_no() {
    let lab = Lab::new();
    lab.file("f", "one");
    let results = lab
        .play(&ASK, [read("f"), edit("f", "one", "two"), shell("touch g"), shell("cat f")])
        .ok()
        .results();
    assert!(results[1].contains("nobody to ask") && results[2].contains("nobody to ask"));
    assert_eq!([&results[0], &results[3], &lab.text("f")], ["one", "one\n[exit status 0]", "one"]);
    assert!(!lab.has("g"));
}

#[test]
fn an_approval_shows_the_hosts_diff_and_a_refusal_carries_its_reason() {
    let lab = Lab::new();
    lab.file("f", "one\n");
    let mut terminal =
        Terminal::open(&lab, &ASK, [edit("f", "one", "two"), edit("f", "two", "\x1b[1Athree")]);
    assert_has(&terminal.answer("y"), "│ -one\r\n│ +two");
    assert_has(&terminal.answer("keep it short"), r"│ +\u001b[1Athree");
    assert_has(&terminal.finish(&lab).ok().results()[1], "refused this: keep it short");
    assert_eq!(lab.text("f"), "two\n");
}

#[test]
fn keys_pressed_before_the_prompt_do_not_answer_it() {
    let lab = Lab::new();
    let typed = lab.root.join("typed");
    let seen = typed.clone();
    let mut terminal = Terminal::open(
        &lab,
        &ASK,
        [after(move || eventually("the keys", || seen.exists()), write("f", "x"))],
    );
    terminal.press("y\n");
    terminal.wait_for("y\r\n");
    put(&typed, "");
    terminal.answer("n");
    terminal.finish(&lab).ok();
    assert!(!lab.has("f"));
}

#[test]
fn a_yes_lasts_for_its_scope_and_is_stored_outside_the_workspace() {
    // Whether a later run of the same session, and then a new session, need no approval.
    for (key, action, lasts) in [
        ("r", "write", [false, false]),
        ("s", "write", [true, false]),
        ("s", "run", [true, false]),
        ("a", "run", [true, true]),
    ] {
        let lab = Lab::new();
        let make = |path: &str| {
            if action == "write" { write(path, "x") } else { shell(&format!("touch {path}")) }
        };
        let mut terminal = Terminal::open(&lab, &ASK, [make("a"), make("b")]);
        terminal.answer(key);
        terminal.finish(&lab).ok();
        lab.play(&["run", "--trust", "--continue", "More."], [make("c")]).ok();
        lab.play(&ASK, [make("d")]).ok();

        assert_eq!(
            [lab.has("b"), lab.has("c"), lab.has("d")],
            [true, lasts[0], lasts[1]],
            "{key} {action}"
        );
        assert!(
            fs::read_dir(&lab.work).unwrap().all(|entry| entry.unwrap().file_name().len() == 1)
        );
        if key == "a" {
            lab.deepreef(&["trust", "remove"]).ok();
            assert_has(&lab.play(&ASK, [make("e")]).ok().results()[0], "nobody to ask");
        }
    }
}

#[test]
fn allow_rules_cover_a_pipeline_and_ask_rules_hold_in_auto() {
    let lab = Lab::new();
    lab.file("Makefile", "test:\n\t@echo built | tee out\n");
    lab.config("permissions = { allow = ['run_command(make test)', 'run_command(tail)'], ask = ['write(*.lock)'] }");
    assert_has(&lab.play(&ASK, [shell("make test 2>&1 | tail -5")]).ok().results()[0], "built");
    assert_has(&lab.auto([write("a.lock", "x")])[0], "nobody to ask");
}

#[test]
fn a_deny_holds_in_any_spelling_and_against_any_allow() {
    let lab = Lab::new();
    lab.config("permissions = { deny = ['run_command(git push)', 'write_file'], allow = ['run_command(git)'] }");
    for line in [
        "true && git push",
        "A=1 git push",
        "/usr/bin/git push",
        "echo $(git -C . push)",
        "sh -c 'git push'",
        "git 'push",
    ] {
        let run = lab.auto_with(&["--json", "Do it."], [shell(line), write("f", "x")]).ok();
        assert!(run.events_of("effect").is_empty(), "{line}");
        assert!(!run.requests[0].tools().contains(&"write_file"));
    }
}

#[test]
fn a_denied_path_is_denied_to_every_tool_and_to_commands() {
    let lab = Lab::new();
    lab.file("vault/a", "hush").file("gen/b", "fixed");
    lab.config("permissions.deny = ['read_file(vault)', 'edit_file(gen/**)']");
    let reads = lab.auto([
        read("vault/a"),
        call("search_files", json!({ "pattern": "hus." })),
        read("gen/b"),
        write("gen/b", "x"),
    ]);
    assert_lacks(&reads.concat(), "hush");
    if lab.has_tier("namespaces") {
        assert_lacks(&lab.auto([shell("cat vault/a; echo x > gen/b")])[0], "hush");
    }
    assert_eq!(lab.text("gen/b"), "fixed");
}

#[test]
fn read_only_mode_refuses_edits_and_its_jail_refuses_writes() {
    let lab = Lab::new();
    lab.config("permissions.mode = 'read-only'");
    let results = lab.play(&ASK, [write("a", "x"), shell("echo x > note.txt")]).ok().results();
    assert!(!lab.has("a") && !lab.has("note.txt"));
    if lab.has_tier("namespaces") {
        assert_has(&results[1], "Read-only file system");
    }
}

#[test]
fn tools_never_write_to_git_or_the_projects_config() {
    let lab = Lab::new();
    let results = lab.auto([
        write(".git/hooks/pre-commit", "x"),
        write(".deepreef/config.toml", "x"),
        write("sub/.GIT/config", "x"),
    ]);
    assert!(results.iter().all(|result| result.starts_with("Error")) && lab.snapshot().is_empty());
}

#[test]
fn a_secret_is_refused_under_any_name_unless_a_rule_names_it() {
    let lab = Lab::new();
    lab.file("tracked/.env", "A=public")
        .commit_all()
        .file(".env", "A=hush")
        .file(".env.example", "A=sample");
    std::os::unix::fs::symlink(".env", lab.work.join("soft")).unwrap();
    fs::hard_link(lab.work.join(".env"), lab.work.join("hard")).unwrap();

    let search = call("search_files", json!({ "pattern": "A=" }));
    let results = lab.auto([
        read(".env"),
        read("soft"),
        read("hard"),
        search,
        edit(".env", "A", "B"),
        read(".env.example"),
    ]);
    assert_lacks(&results.concat(), "hush");
    assert_eq!(results[3], ".env.example:1:A=sample\ntracked/.env:1:A=public");
    assert_eq!(lab.config("permissions.allow = ['read(.env)']").auto([read(".env")]), ["A=hush"]);
}

#[test]
fn the_state_folder_is_hidden_even_when_the_workspace_is_the_home_folder() {
    let lab = Lab::new();
    let script = [
        read(".deepreef/config.toml"),
        call("search_files", json!({ "pattern": "LAB_KE." })),
        call("list_directory", json!({ "glob": "*.toml" })),
    ];
    let results = lab.auto_with(&["-C", "../home", "Do it."], script).ok().results().concat();
    assert!(!results.contains("LAB_KEY") && !results.contains("\n.deepreef/config"), "{results}");
}

#[test]
fn in_the_home_folder_file_tools_are_held_as_commands_are() {
    let lab = Lab::new();
    for path in [".ssh/github", ".config/gh/hosts.yml", ".bash_history"] {
        put(&lab.home.join(path), "hush");
    }
    put(&lab.home.join("dotfiles/bashrc"), "mine");
    std::os::unix::fs::symlink("dotfiles/bashrc", lab.home.join(".bashrc")).unwrap();
    let script = [
        call("search_files", json!({ "pattern": "hus." })),
        read(".ssh/github"),
        read(".bash_history"),
        write(".ssh/authorized_keys", "x"),
        edit(".bashrc", "mine", "x"),
        write(".zshrc", "x"),
        read(".bashrc"),
    ];
    let results = lab.auto_with(&["-C", "../home", "Do it."], script).ok().results();
    assert_lacks(&results.concat(), "hush");
    assert!(results[1..6].iter().all(|result| result.starts_with("Error")), "{results:?}");
    assert_eq!(results[6], "mine");
}
