//! Locked mode, on an overlay and on a plain copy.

use crate::support::*;

const LOCKED: [&str; 2] = ["run", "Do it."];
const TIERS: [(&str, &str); 2] = [("namespaces", ""), ("landlock", "jail.tier = 'landlock'")];

fn on_each_copy(test: impl Fn(&Lab)) {
    for (tier, config) in TIERS {
        let lab = Lab::new();
        lab.config(config)
            .file("a", "one\n")
            .file("gone", "x")
            .file(".gitignore", "*.log\n")
            .commit_all()
            .file(".env", "A=hush");
        if lab.has_tier(tier) {
            test(&lab);
        }
    }
}

#[test]
fn tools_and_commands_share_a_copy_that_lasts_and_is_applied_on_request() {
    on_each_copy(|lab| {
        let before = lab.snapshot();
        let script = [
            edit("a", "one", "two"),
            shell("cat a; echo made > b; chmod +x b; rm gone; echo x > junk.log"),
            read("b"),
            call("search_files", json!({ "pattern": "made|two" })),
        ];
        let run = lab.play(&LOCKED, script).ok();
        assert_eq!(run.results()[1..], ["two\n[exit status 0]", "made\n", "a:1:two\nb:1:made"]);
        assert_has(&run.stderr, "not applied yet");
        assert_eq!(
            lab.play(&["run", "--continue", "More."], [read("a")]).ok().results()[4],
            "two\n"
        );

        let preview = lab.deepreef(&["apply"]).exits(3).stdout;
        assert!(preview.contains("-one\n+two") && !preview.contains("junk.log"), "{preview}");
        assert_eq!(lab.snapshot(), before);

        lab.deepreef(&["apply", "--yes"]).ok();
        assert_eq!(lab.git(&["status", "--short", "--ignored"]), " M a\n D gone\n?? .env\n?? b\n");
        assert_eq!(lab.mode("b") & 0o100, 0o100);
        assert_has(
            &lab.deepreef(&["apply", &lab.session(), "--yes"]).ok().stdout,
            "nothing to apply",
        );
        lab.deepreef(&["undo", "--yes"]).ok();
        assert_eq!(lab.snapshot(), before);
    });
}

#[test]
fn apply_refuses_everything_on_a_conflict() {
    on_each_copy(|lab| {
        lab.play(&LOCKED, [edit("a", "one", "two"), write("b", "x")]).ok();
        lab.file("a", "the user's\n");
        assert_has(&lab.deepreef(&["apply", "--yes"]).exits(1).stderr, "edited since: a");
        assert!(lab.text("a") == "the user's\n" && !lab.has("b"));
    });
}

#[test]
fn there_are_no_secrets_no_network_and_no_way_out() {
    on_each_copy(|lab| {
        let (other, before) = (Server::start(), lab.snapshot());
        let connect = format!("echo > /dev/tcp/127.0.0.1/{}", other.port);
        let with = |flag: &str| call("run_command", json!({ "command": connect, flag: true }));
        let real = format!("cat .env {0}/.env; echo x > {0}/a; {connect}", lab.work.display());
        let results = lab
            .play(&LOCKED, [read(".env"), shell(&real), with("network"), with("unconfined")])
            .ok()
            .results();
        assert_lacks(&results.concat(), "hush");
        assert!(
            results[2..]
                .iter()
                .all(|result| result.starts_with("Error") && !result.contains("nobody to ask")),
            "{results:?}"
        );
        assert_eq!((other.visits(), lab.snapshot()), (0, before));
    });
}

#[test]
fn with_no_jail_tools_work_and_no_command_runs() {
    let lab = Lab::new();
    let results = lab
        .config("jail.tier = 'none'")
        .play(&LOCKED, [write("a", "x"), read("a"), shell("touch ../escaped")])
        .ok()
        .results();
    assert!(
        results[1] == "x"
            && results[2].starts_with("Error")
            && !lab.has("a")
            && !lab.has("../escaped")
    );
}

#[test]
fn unapplied_work_is_never_dropped_by_the_way() {
    on_each_copy(|lab| {
        lab.play(&LOCKED, [write("b", "x")]).ok();
        let id = lab.session();
        assert_has(&lab.auto_with(&["--continue", "More."], []).exits(2).stderr, "deepreef apply");
        assert_eq!(
            lab.deepreef(&["run", "--trust", "--json", "--continue", "More."]).ok().events()[0]["mode"],
            "locked"
        );
        assert_has(&lab.deepreef(&["session", "delete", &id]).exits(3).stderr, "--force");
        lab.deepreef(&["session", "delete", &id, "--force"]).ok();
        assert!(!lab.state.join("sessions").join(id).exists());
    });
}

#[test]
fn checks_run_on_the_copy() {
    on_each_copy(|lab| {
        let run = lab
            .play(&["run", "--json", "--check", "grep two a", "Do it."], [edit("a", "one", "two")])
            .ok();
        assert_eq!(
            (&run.ending()["outcome"], lab.text("a").as_str()),
            (&json!("verified"), "one\n")
        );
    });
}

#[test]
fn a_denied_path_is_neither_read_by_commands_nor_deleted_by_apply() {
    for (tier, config) in TIERS {
        let lab = Lab::new();
        lab.config(&format!("{config}\npermissions.deny = ['read(vault/)', 'read(*.db)']"));
        if lab.file("vault/a", "hush").file("app/b.db", "hush").has_tier(tier) {
            let run = lab.play(&LOCKED, [shell("cat vault/a app/b.db; rm -r app; touch new")]).ok();
            assert_lacks(&run.results()[0], "hush");
            lab.deepreef(&["apply", "--yes"]).ok();
            assert!(lab.has("vault/a") && lab.has("app/b.db") && lab.has("new"));
        }
    }
}

#[test]
fn the_closing_remark_names_what_apply_will_leave_out() {
    on_each_copy(|lab| {
        let run = lab.play(&LOCKED, [write("b", "x"), write("needed.log", "x")]).ok();
        assert_has(&run.stderr, "may need it: needed.log.");
    });
}

#[test]
fn a_virtualenvs_scripts_run_and_a_download_says_what_to_do() {
    on_each_copy(|lab| {
        let script = format!("#!{}/.venv/bin/python\n", lab.work.display());
        lab.file(".venv/.gitignore", "*")
            .file(".venv/pyvenv.cfg", "")
            .file(".venv/bin/tool", script);
        lab.file(".venv/bin/python", "#!/bin/sh\necho ran $2");
        [".venv/bin/tool", ".venv/bin/python"].iter().for_each(|path| lab.chmod(path, 0o755));
        let script = [shell(".venv/bin/tool well"), shell("echo using offline mode; false")];
        let results = lab.play(&LOCKED, script).ok().results();
        assert_has(&results[0], "ran well");
        assert_has(&results[1], "cargo fetch");
    });
}

#[test]
fn a_folder_too_large_to_copy_is_refused() {
    let lab = Lab::new();
    std::fs::File::create(lab.work.join("sparse")).unwrap().set_len(3 << 30).unwrap();
    assert_has(&lab.config("jail.tier = 'none'").deepreef(&LOCKED).stderr, "more than 2 GiB");
}

#[test]
fn a_tracked_file_is_applied_though_a_rule_ignores_it() {
    on_each_copy(|lab| {
        lab.file("x.log", "old").git(&["add", "--force", "x.log"]);
        lab.play(&LOCKED, [shell("printf new > x.log")]).ok();
        lab.deepreef(&["apply", "--yes"]).ok();
        assert_eq!(lab.text("x.log"), "new");
    });
}

#[test]
fn apply_takes_the_last_session_and_only_names_an_older_one() {
    let lab = Lab::new();
    lab.play(&["run", "Turned down."], [write("junk", "x")]).ok();
    lab.play(&["run", "Wanted."], [write("good", "x")]).ok();
    assert_has(&lab.deepreef(&["apply", "--yes"]).ok().stdout, "Wanted.");
    assert_has(&lab.deepreef(&["apply", "--yes"]).ok().stdout, "An older one, \"Turned down.\"");
    lab.play(&["run", "Only a question."], []).ok();
    assert_has(&lab.deepreef(&["apply", "--yes"]).ok().stdout, "nothing to apply");
    assert!(lab.has("good") && !lab.has("junk"));
}

#[test]
fn the_next_run_starts_from_the_user_s_version_of_an_applied_file() {
    on_each_copy(|lab| {
        let script = [write("f", "one\n"), write("gone", "x"), write(".npmrc", "fund=false\n")];
        lab.play(&["run", "Go."], script).ok();
        lab.deepreef(&["apply", "--yes"]).ok();
        lab.file("f", "one\ntwo\n").file(".npmrc", "//host/:_authToken=abcdef123456\n");
        std::fs::remove_file(lab.work.join("gone")).unwrap();

        let script = [shell("cat f .npmrc gone"), edit("f", "two", "three")];
        let shown = lab.play(&["run", "--continue", "More."], script).ok().results().concat();
        assert_has(&shown, "one\ntwo");
        assert_lacks(&shown, "abcdef123456");
        lab.deepreef(&["apply", "--yes"]).ok();
        assert_eq!((lab.text("f"), lab.has("gone")), ("one\nthree\n".to_owned(), false));
        assert_has(&lab.text(".npmrc"), "abcdef123456");

        for own in ["one\nthree\nDEBUG\n", "one\nthree\n"] {
            lab.file("f", own).play(&["run", "--continue", "Look."], []).ok();
        }
        assert_has(&lab.deepreef(&["apply", "--yes"]).ok().stdout, "nothing to apply");
    });
}
