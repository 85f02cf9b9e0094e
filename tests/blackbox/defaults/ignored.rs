//! Ignored files: what undo does for them, and rules that cannot be read.

use crate::support::*;

const UNDO: [&str; 2] = ["undo", "--yes"];

fn receipt(lab: &Lab, script: impl IntoIterator<Item = Reply>) -> (Vec<String>, Value) {
    let receipt = lab.auto_with(&["--json", "Do it."], script).ok().ending()["receipt"].take();
    let line = |file: &Value| format!("{} {}", file["change"], file["path"]).replace('"', "");
    let files = receipt["files"].as_array().unwrap().iter().map(line).collect();
    (files, receipt["not_covered"].clone())
}

#[test]
fn what_a_command_does_to_an_ignored_file_is_named_and_undone() {
    let lab = Lab::new();
    lab.file(".gitignore", "data\n*.db\nlocal.*").file("a", "x").file("local.toml", "mine");
    lab.file("dev.db", "rows").file("data/deep/set", "x").file("app/data/db", "x");
    let before = lab.snapshot();
    let (files, not_covered) = receipt(&lab, [shell("rm -r app data dev.db; echo > local.toml")]);
    let deleted = ["deleted app/data/db", "deleted data/deep/set", "deleted dev.db"];
    assert_eq!(files, [&deleted[..], &["modified local.toml"]].concat());
    assert_eq!(not_covered, json!([]));

    let after = lab.snapshot();
    assert_has(&lab.deepreef(&UNDO).ok().stdout, "create      dev.db (inferred");
    assert_eq!(lab.snapshot(), before);
    lab.deepreef(&["undo", "--yes", "--redo"]).ok();
    assert_eq!(lab.snapshot(), after);
}

#[test]
fn the_copy_of_an_ignored_file_is_shown_nowhere() {
    let lab = Lab::new();
    // With no jail, nothing keeps a command from the secret file.
    lab.config("jail.tier = 'none'").file(".gitignore", ".env\nlocal.toml");
    lab.file(".env", "hush one").file("local.toml", "hush two");
    let script = [shell("rm .env; echo > local.toml; touch a")];
    let run = lab.auto_with(&["--json", "Do it."], script).ok();
    let mut shown = vec![run.requests.last().unwrap().raw.clone(), run.stdout, run.stderr];
    for format in ["--json", "--html", "--markdown"] {
        shown.push(lab.deepreef(&["session", "export", format]).ok().stdout);
        assert_has(shown.last().unwrap(), "local.toml");
    }
    shown.push(lab.deepreef(&UNDO).ok().stdout);
    assert_lacks(&shown.concat(), "hush");
    assert_eq!([".env", "local.toml"].map(|path| lab.text(path)), ["hush one", "hush two"]);
}

#[test]
fn what_undo_has_no_copy_of_is_named_in_the_receipt() {
    let lab = Lab::new();
    lab.file(".gitignore", "*.db\nnode_modules\nenv\n__pycache__\ntarget\nset/*")
        .file("a", "x")
        .file("big.db", vec![0; 17 << 20]);
    lab.file("node_modules/p/f", "x").file("env/pyvenv.cfg", "").file("__pycache__/f", "x");
    lab.file("set/index", "x").file("set/images/0", "");
    for number in 1..10_002 {
        std::fs::File::create(lab.work.join(format!("set/images/{number}"))).unwrap();
    }
    let script = [shell("mkdir target"), shell("rm -r a big.db node_modules env __py* target set")];
    let run = lab.auto_with(&["Do it."], script).ok();
    assert_has(&run.stderr, "no undo    big.db, env, node_modules, set/images\n");
    let report = lab.deepreef(&["session", "export", "--markdown"]).ok().stdout;
    assert_eq!(report.matches("deleted, no undo").count(), 4, "{report}");

    assert_has(&lab.deepreef(&UNDO).ok().stdout, "not covered big.db\n  not covered env\n");
    assert!(lab.has("a") && lab.has("set/index"));
}

#[test]
fn an_ignored_file_that_is_new_or_in_use_is_left_and_stops_no_undo() {
    let lab = Lab::new();
    lab.file(".gitignore", "*.tmp\n*.db*\ndata").file("a", "old").file("data/f", "old");
    lab.file("dev.tmp", "old").file("open.db", "old").file("open.db-wal", "old");
    lab.auto([shell("echo new | tee a dev.tmp open.db new.tmp; rm -r data")]);
    assert_eq!(receipt(&lab, [shell("touch only.tmp")]).0, [""; 0]);
    lab.file("dev.tmp", "later").file("data", "a file now");

    let preview = lab.deepreef(&UNDO).ok().stdout;
    for path in ["data/f", "dev.tmp", "open.db"] {
        assert_has(&preview, &format!("not covered {path}\n"));
    }
    let texts = ["a", "dev.tmp", "open.db", "new.tmp"].map(|path| lab.text(path));
    assert_eq!(texts, ["old", "later", "new\n", "new\n"]);
}

#[test]
fn a_database_or_a_secret_that_is_still_there_is_restored_only_once_moved_away() {
    let lab = Lab::new();
    let database = |rows: &str| format!("SQLite format 3\0{rows}");
    lab.config("jail.tier = 'none'").file(".gitignore", "*.db*\n.env").file("a", "x");
    lab.file("x.db", database("one")).file("x.db-wal", "stale").file(".env", "old");
    lab.auto([shell("rm a x.db-wal; echo two >> x.db; echo new > .env")]);

    std::fs::rename(lab.work.join(".env"), lab.root.join("aside")).unwrap();
    let preview = lab.deepreef(&UNDO).ok().stdout;
    assert_has(&preview, "not covered x.db\n  not covered x.db-wal\n");
    assert_eq!([lab.text("x.db"), lab.text(".env")], [database("onetwo\n"), "old".to_owned()]);

    lab.auto([shell("rm a; echo new > .env")]);
    assert_has(&lab.deepreef(&UNDO).ok().stdout, "move this one away");
    assert_eq!(lab.text(".env"), "new\n");
}

#[test]
fn a_journal_goes_back_with_its_database_and_a_log_only_if_it_was_deleted() {
    let lab = Lab::new();
    lab.file(".gitignore", "*-wal\n*.log")
        .file("x.db", "SQLite format 3\0")
        .file("x.db-wal", "rows");
    lab.file("gone.log", "old").file("growing.log", "old");
    lab.auto([shell("cat x.db-wal >> x.db; rm x.db-wal gone.log; echo er >> growing.log")]);
    lab.deepreef(&UNDO).ok();
    let texts = ["x.db", "x.db-wal", "gone.log", "growing.log"].map(|path| lab.text(path));
    assert_eq!(texts, ["SQLite format 3\0", "rows", "old", "older\n"]);
}

#[test]
fn an_ignored_file_is_no_evidence_of_work() {
    let lab = Lab::new();
    lab.file(".gitignore", "flag").file("flag", "");
    let flags = ["--json", "--check", "test -s flag", "Do it."];
    assert_eq!(lab.auto_with(&flags, [shell("echo > flag")]).ok().ending()["outcome"], "unchecked");
}

#[test]
fn an_ignore_file_that_is_too_large_to_obey_is_refused() {
    let rules = "#".repeat((4 << 20) + 1);
    let run = Lab::new().file(".gitignore", &rules).auto_flags(&["Do it."]).exits(1);
    assert_has(&run.stderr, ".gitignore is larger than 4 MiB");
    assert!(run.requests.is_empty());

    for file in ["sub/.ignore", ".git/info/exclude"] {
        let lab = Lab::new();
        lab.file("sub/f", "hush").commit_all().file(file, &rules).file("sub/private", "hushed up");
        let search = call("search_files", json!({ "pattern": "hush" }));
        let run = lab.auto_with(&["--json", "Do it."], [search]).exits(1);
        assert_has(run.ending()["reason"].as_str().unwrap(), "is larger than 4 MiB");
        assert_lacks(&run.stdout, "hushed up");
    }
}

#[test]
fn so_is_one_that_cannot_be_read_unless_it_is_ignored_itself() {
    let lab = Lab::new();
    lab.file("sub/.gitignore", "private").chmod("sub/.gitignore", 0);
    if std::fs::read(lab.work.join("sub/.gitignore")).is_ok() {
        return eprintln!("skipped: root reads every file");
    }
    let run = lab.auto_with(&["Do it."], [shell("touch a")]).exits(1);
    assert_has(&run.stderr, "an ignore file cannot be obeyed: sub/.gitignore: Permission denied");
    lab.file(".gitignore", "sub").auto([shell("touch b")]);
}
