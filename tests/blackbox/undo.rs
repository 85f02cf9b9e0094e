use crate::support::*;

const UNDO: [&str; 2] = ["undo", "--yes"];

#[test]
fn edits_and_commands_are_undone_run_by_run_and_redone() {
    for is_repository in [true, false] {
        let lab = Lab::new();
        lab.file("a", "one\n").file("dir/b", "two\n");
        if is_repository {
            lab.commit_all();
        }
        let original = lab.snapshot();
        lab.auto([edit("a", "one", "1"), shell("rm -r dir; mkdir new; echo x > new/c")]);
        let first = lab.snapshot();
        lab.auto([shell("echo more >> a")]);
        lab.auto([read("a")]);

        let preview = lab.deepreef(&["undo"]).exits(3).stdout;
        assert!(
            preview.contains("-more")
                && preview.contains("a (inferred")
                && preview.contains("Never covered"),
            "{preview}"
        );
        for (arguments, expected) in [
            (&UNDO[..], &first),
            (&UNDO, &original),
            (&["undo", "--yes", "--redo"], &first),
            (&UNDO, &original),
        ] {
            lab.deepreef(arguments).ok();
            assert_eq!(&lab.snapshot(), expected);
        }
        assert_has(&lab.deepreef(&UNDO).exits(1).stderr, "nothing to undo");
    }
}

#[test]
fn it_asks_on_a_terminal_and_then_tells_the_model() {
    let lab = Lab::new();
    lab.auto([write("a", "x")]);
    let mut terminal = Terminal::open(&lab, &["undo"], []);
    terminal.wait_for("[y/N]");
    terminal.press("y\n");
    terminal.finish(&lab).ok();
    assert!(!lab.has("a"));
    assert_has(
        lab.auto_with(&["--continue", "More."], []).ok().requests[0].last(),
        "The user undid",
    );
}

#[test]
fn it_refuses_everything_where_the_user_has_since_changed_a_file() {
    let lab = Lab::new();
    lab.auto([write("a", "x"), write("b", "x")]);
    lab.file("a", "the user's");
    assert_has(&lab.deepreef(&UNDO).exits(1).stderr, "edited since: a");
    assert!(lab.has("b"));
}

#[test]
fn what_the_user_saved_between_commands_is_never_reverted() {
    let lab = Lab::new();
    let notes = lab.file("notes", "old").work.join("notes");
    lab.auto([shell("touch a"), after(move || put(&notes, "saved meanwhile"), shell("touch b"))]);
    assert_lacks(&lab.deepreef(&UNDO).ok().stdout, "notes");
    assert!(lab.text("notes") == "saved meanwhile" && !lab.has("a") && !lab.has("b"));
}

#[test]
fn what_the_cap_leaves_out_is_named() {
    for (config, is_covered) in [("", true), ("undo.max_size_mb = 1", false)] {
        let lab = Lab::new();
        lab.config(config).file("big", vec![b'x'; 2 << 20]).auto([shell("rm big; touch small")]);
        assert_eq!(lab.deepreef(&UNDO).ok().stdout.contains("not covered big"), !is_covered);
        assert_eq!(lab.has("big"), is_covered);
    }
}

#[test]
fn what_a_background_job_changed_is_listed_and_left() {
    let line = "until [ -e go.log ]; do sleep .02; done; rm a";
    let job = background(line);
    for job in [job, shell(&format!("({line}) >/dev/null 2>&1 &"))] {
        let lab = Lab::new();
        lab.file("a", "x").file(".gitignore", "*.log").auto([write("earlier", "x")]);
        let work = lab.work.clone();
        let let_it_go = move || {
            put(&work.join("go.log"), "");
            eventually("the job", || !work.join("a").exists());
        };
        let run = lab.auto_with(&["--json", "Do it."], [job, after(let_it_go, say("Done."))]).ok();
        assert_eq!(run.ending()["receipt"]["files"], json!([{ "path": "a", "change": "deleted" }]));

        let undo = lab.deepreef(&UNDO).exits(1);
        assert_has(&undo.stdout, "not covered a");
        assert_lacks(&undo.stdout, "Undone");
        lab.deepreef(&UNDO).ok();
        assert!(!lab.has("a") && !lab.has("earlier"));
    }
}

#[test]
fn a_command_cut_short_by_a_kill_is_undone_but_not_what_was_saved_afterwards() {
    let lab = Lab::new();
    lab.file("a", "old").file("b", "old").file("notes", "old").file(".gitignore", "b");
    let line = "rm a; echo x > b; touch new; sleep 1; touch ready; sleep 30";
    lab.server.script("worker", [shell(line)]);
    let mut agent = lab.command(&["run", "--trust", "--mode", "auto", "Do it."]).spawn().unwrap();
    eventually("the command", || lab.has("ready"));
    agent.kill().unwrap();
    agent.wait().unwrap();
    lab.file("notes", "mine").file("later", "mine");

    assert_has(&lab.deepreef(&UNDO).ok().stdout, "a (inferred");
    let texts = ["a", "b", "notes", "later"].map(|path| lab.text(path));
    assert!(texts == ["old", "old", "mine", "mine"] && !lab.has("new"), "{texts:?}");
}

#[test]
fn a_tracked_file_is_never_ignored() {
    let lab = Lab::new();
    lab.file("build/make.sh", "old").file("x.tmp", "old").commit_all();
    lab.file(".gitignore", "build\n*.tmp").file("build/out", "old").file("y.tmp", "old");
    let search = call("search_files", json!({ "pattern": "old" }));
    let results = lab.auto([search, shell("echo new | tee build/* *.tmp")]);
    assert_eq!(results[0], "build/make.sh:1:old\nx.tmp:1:old");
    lab.deepreef(&UNDO).ok();
    let texts = ["build/make.sh", "x.tmp", "build/out", "y.tmp"].map(|path| lab.text(path));
    assert_eq!(texts, ["old", "old", "new\n", "old"]);
}
