//! The file tools: bytes outside the edited span never change, nor anything else about the file.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::*;

#[test]
fn an_edit_changes_only_its_span() {
    let rows: [(&[u8], &str, &str, &[u8]); 7] = [
        (b"x=1\r\ny=2\r\n", "x=1\n", "x=1\nz=3\n", b"x=1\r\nz=3\r\ny=2\r\n"),
        (b"\xEF\xBB\xBFk=\xC3\xA9\n", "k=", "j=", b"\xEF\xBB\xBFj=\xC3\xA9\n"),
        (b"all:\n\techo a\n", "    echo a", "    echo b", b"all:\n\techo b\n"),
        (b"u\nv", "u", "w", b"w\nv"),
        (b"u\nv\n\n", "u", "w", b"w\nv\n\n"),
        (b"n=1\n# Z\xFCrich\n", "n=1", "n=2", b"n=2\n# Z\xFCrich\n"),
        (b"\xFF\xFEo\0k\0", "ok", "no", b"\xFF\xFEn\0o\0"),
    ];
    let lab = Lab::new();
    lab.auto(rows.iter().enumerate().map(|(row, (before, old, new, _))| {
        lab.file(&format!("f{row}"), before);
        edit(&format!("f{row}"), old, new)
    }));
    for (row, (.., expected)) in rows.iter().enumerate() {
        assert_eq!(lab.bytes(&format!("f{row}")), *expected, "row {row}");
    }
}

#[test]
fn the_model_never_sees_a_bom_and_an_overwrite_keeps_exactly_one() {
    let lab = Lab::new();
    lab.file("utf8", b"\xEF\xBB\xBFk=\xC3\xA9\n").file("utf16", b"\xFF\xFEo\0k\0");
    let results =
        lab.auto([read("utf8"), read("utf16"), edit("utf8", "k", "j"), write("utf8", "new\n")]);
    assert_eq!((results[0].trim_end(), results[1].as_str()), ("k=é", "ok"));
    assert_eq!(lab.bytes("utf8"), b"\xEF\xBB\xBFnew\n");
}

#[test]
fn a_five_megabyte_line_is_shown_through_a_window() {
    let lab = Lab::new();
    lab.file("min.js", format!("{0}needle{0}", "x".repeat(2_500_000)));
    let results = lab.auto([
        call("search_files", json!({ "pattern": "needle" })),
        read("min.js"),
        call("read_file", json!({ "path": "min.js", "offset": 1, "column": 2_500_001 })),
    ]);
    assert_has(&results[0], "xneedlex");
    assert_has(&results[0], "column 2500001");
    assert_has(&results[1], "column");
    assert_has(&results[2], "needlex");
    assert!(results.iter().all(|result| result.len() < 40_000));
}

#[test]
fn reads_are_paged() {
    let lab = Lab::new();
    lab.file("long", (1..=5000).map(|line| format!("line {line}\n")).collect::<String>());
    let results = lab.auto([
        read("long"),
        call("read_file", json!({ "path": "long", "offset": 4999, "limit": 1 })),
    ]);
    assert_has(&results[0], "offset");
    assert_lacks(&results[0], "line 4999");
    assert!(
        results[1].starts_with("line 4999\n") && !results[1].contains("line 5000\n"),
        "{}",
        results[1]
    );
}

#[test]
fn modes_survive_an_edit_an_overwrite_and_an_undo() {
    let lab = Lab::new();
    for (path, mode) in [("tool", 0o755), ("private", 0o600)] {
        lab.file(path, "one\n").chmod(path, mode);
    }
    lab.auto([edit("tool", "one", "two"), read("private"), write("private", "two\n")]);
    assert_eq!(
        (lab.mode("tool"), lab.mode("private"), lab.text("private")),
        (0o755, 0o600, "two\n".into())
    );
    lab.deepreef(&["undo", "--yes"]).ok();
    assert_eq!(
        (lab.mode("tool"), lab.mode("private"), lab.text("private")),
        (0o755, 0o600, "one\n".into())
    );
}

#[test]
fn links_stay_links_and_all_names_of_a_file_change() {
    let lab = Lab::new();
    lab.file("real/cfg", "a=1\n").file("first", "b=1\n");
    symlink("real/cfg", lab.work.join("cfg")).unwrap();
    fs::hard_link(lab.work.join("first"), lab.work.join("second")).unwrap();
    lab.auto([edit("cfg", "1", "2"), edit("first", "1", "2")]);
    assert!(lab.work.join("cfg").is_symlink());
    assert_eq!((lab.text("real/cfg"), lab.text("second")), ("a=2\n".into(), "b=2\n".into()));
}

#[test]
fn a_hard_link_from_outside_the_workspace_needs_approval() {
    let lab = Lab::new();
    put(&lab.root.join("store"), "a=1\n");
    fs::hard_link(lab.root.join("store"), lab.work.join("dep")).unwrap();
    assert_has(&lab.auto([edit("dep", "1", "2")])[0], "nobody to ask");
    assert_eq!(lab.text("dep"), "a=1\n");
}

#[test]
fn no_path_leaves_the_workspace_and_an_absolute_one_inside_is_fine() {
    let lab = Lab::new();
    let outside = lab.root.join("outside");
    put(&outside, "private");
    symlink(&outside, lab.work.join("link")).unwrap();
    symlink("..", lab.work.join("up")).unwrap();
    lab.file("inside", "public");

    for path in ["../outside", outside.to_str().unwrap(), "link", "up/outside"] {
        for result in lab
            .auto([read(path), edit(path, "private", "x"), write(&format!("{path}2/../../x"), "x")])
            .iter()
            .take(2)
        {
            assert_has(result, "outside the workspace");
        }
    }
    let results = lab.auto([
        write("up/new", "x"),
        call("search_files", json!({ "pattern": "private" })),
        read(lab.work.join("inside").to_str().unwrap()),
    ]);
    assert_has(&results[1], "No matches");
    assert_eq!(results[2], "public");
    assert_eq!(fs::read_to_string(outside).unwrap(), "private");
    assert_eq!(fs::read_dir(&lab.root).unwrap().count(), 3);
}

#[test]
fn a_near_miss_of_a_name_gets_the_real_one_and_no_write() {
    let lab = Lab::new();
    lab.file("my docs/第2章.md", "text\n");
    let wrong = "my docs/第 2 章.md";
    for result in lab.auto([read(wrong), edit(wrong, "text", "x"), write(wrong, "x")]) {
        assert_has(&result, "my docs/第2章.md");
    }
    assert!(!lab.has(wrong));
}

#[test]
fn an_edit_that_matches_nowhere_or_twice_changes_nothing() {
    let lab = Lab::new();
    let text = "let total = 1;\nreturn total;\nlet total = 1;\n";
    lab.file("f", text);
    let results = lab.auto([edit("f", "return totals;", "x"), edit("f", "let total = 1;", "x")]);
    assert_has(&results[0], "return total;");
    assert!(
        results[1].contains('1') && results[1].contains('3') && results[1].starts_with("Error"),
        "{}",
        results[1]
    );
    assert_eq!(lab.text("f"), text);

    lab.auto([call(
        "edit_file",
        json!({ "path": "f", "old_text": "total", "new_text": "sum", "replace_all": true }),
    )]);
    assert_eq!(lab.text("f"), text.replace("total", "sum"));
}

#[test]
fn nothing_is_overwritten_blind_and_the_agents_own_edit_is_not_stale() {
    let lab = Lab::new();
    lab.file("unread", "keep\n").file("shared", "one\n").file("own", "one\n");
    let shared = lab.work.join("shared");
    let results = lab.auto([
        write("unread", "lost\n"),
        read("shared"),
        after(move || put(&shared, "one\nthe user's line\n"), edit("shared", "one", "two")),
        write("shared", "lost\n"),
        read("own"),
        edit("own", "one", "two"),
        write("own", "three\n"),
    ]);
    assert!(results[0].starts_with("Error") && results[3].starts_with("Error"), "{results:?}");
    assert_eq!(
        [lab.text("unread"), lab.text("shared"), lab.text("own")],
        ["keep\n", "two\nthe user's line\n", "three\n"]
    );
}

#[test]
fn a_file_that_changes_during_approval_is_not_overwritten() {
    let lab = Lab::new();
    lab.file("f", "one\n");
    let mut terminal =
        Terminal::open(&lab, &["run", "--trust", "Do it."], [edit("f", "one", "two")]);
    terminal.wait_for("why not: ");
    lab.file("f", "the user's\n");
    terminal.press("y\n");
    assert_has(&terminal.finish(&lab).ok().results()[0], "has changed");
    assert_eq!(lab.text("f"), "the user's\n");
}

#[test]
fn a_patch_adds_changes_moves_and_deletes_or_does_nothing() {
    let lab = Lab::new();
    lab.file("a", "one\n").file("b", "two\n").file("c", "three\n").chmod("b", 0o755);
    let patch = |old: &str| {
        let body = format!(
            "*** Add File: new/d\n+four\n*** Delete File: c\n*** Update File: b\n*** Move to: e\n@@\n-two\n+2\n*** Update File: a\n@@\n-{old}\n+1\n"
        );
        call(
            "use_tool",
            json!({ "name": "apply_patch", "arguments": { "patch": format!("*** Begin Patch\n{body}*** End Patch\n") } }),
        )
    };
    let before = lab.snapshot();
    assert!(lab.auto([patch("absent")])[0].starts_with("Error"));
    assert_eq!(lab.snapshot(), before);

    lab.auto([patch("one")]);
    assert_eq!([lab.text("a"), lab.text("e"), lab.text("new/d")], ["1\n", "2\n", "four\n"]);
    assert!(!lab.has("b") && !lab.has("c") && lab.mode("e") == 0o755);
}

#[test]
fn listings_and_the_overview_show_the_project() {
    let lab = Lab::new();
    lab.file("Cargo.toml", "[package]\n")
        .file("src/main.rs", "")
        .file("src/deep/lib.rs", "")
        .file("src/notes.md", "");
    let results = lab.auto([
        call("list_directory", json!({})),
        call("list_directory", json!({ "path": "src", "glob": "*.rs" })),
        call("use_tool", json!({ "name": "workspace_overview" })),
    ]);
    assert!(results[0].contains("src/") && !results[0].contains("main.rs"), "{}", results[0]);
    assert!(
        results[1].contains("deep/lib.rs") && !results[1].contains("notes.md"),
        "{}",
        results[1]
    );
    assert_has(
        &results[2],
        "not ignored: 4, 2 .rs, 1 .md, 1 .toml\nCargo.toml\nsrc/ (3)\nsrc/deep/ (1)",
    );
}

#[test]
fn a_tilde_or_a_trailing_slash_is_not_taken_for_a_name() {
    let lab = Lab::new();
    let results = lab.auto([write("~/n", "x"), write("x/", "x"), write("./~", "meant")]);
    assert_has(&results[0], "`~` is not expanded");
    assert_has(&results[1], "names a folder");
    assert!(lab.text("~") == "meant" && !lab.has("x"));
}

#[test]
fn a_protected_files_mode_is_protected_too() {
    let lab = Lab::new();
    let flags = ["--protect", "test", "--check", "true", "Do it."];
    let run = lab.file("test", "x").auto_with(&flags, [shell("chmod +x test")]);
    assert_has(run.requests.last().unwrap().last(), "rotected");
}

#[test]
fn a_file_hundreds_of_folders_deep_is_written_and_a_deeper_one_refused() {
    let lab = Lab::new();
    let [deep, too_deep] = [300, 2100].map(|depth| "d/".repeat(depth) + "f");
    let results = lab.auto([write(&deep, "one"), edit(&deep, "one", "two"), write(&too_deep, "")]);
    assert_eq!(lab.bytes(&deep), b"two");
    assert_has(&results[2], "too long");
}

#[test]
fn a_large_file_is_patched_between_small_ones_and_comes_back_whole() {
    let lab = Lab::new();
    let filler = "an ordinary line\n".repeat(100_000);
    let large = |middle: &str| format!("{filler}{middle}\n{filler}");
    lab.file("a", "old\n").file("large", large("old")).file("z", "old\n");
    let update = |path| format!("*** Update File: {path}\n@@\n-old\n+newer\n");
    let patch =
        format!("*** Begin Patch\n{}*** End Patch", ["a", "large", "z"].map(update).concat());
    let original = lab.snapshot();
    lab.auto([call("apply_patch", json!({ "patch": patch }))]);
    assert!(lab.bytes("large") == large("newer").as_bytes());
    assert_has(&lab.deepreef(&["undo", "--yes"]).ok().stdout, "@@ -99998,7 +99998,7 @@");
    assert!(lab.snapshot() == original);
}
