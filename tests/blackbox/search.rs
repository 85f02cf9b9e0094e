#[cfg(target_os = "linux")]
mod repeated;

use crate::support::*;

fn search(pattern: &str) -> Reply {
    call("search_files", json!({ "pattern": pattern }))
}

#[test]
fn matches_come_in_path_order_and_honour_ignore_files() {
    let lab = Lab::new();
    lab.file(".gitignore", "target/\n*.log\n")
        .file("target/out", "hit 0")
        .file("a.log", "hit 0")
        .file("binary", "hit 0\0");
    lab.file("b/z.rs", "miss\nhit 3\n")
        .file("a.rs", "hit 1\r\nhit 2\r\n")
        .file(".github/ci", "hit 4")
        .file("wide", b"\xFF\xFEh\0i\0t\0 \x005\0");
    lab.commit_all();
    let results = lab.auto([
        search(r"^hit \d$"),
        call("search_files", json!({ "pattern": "hit", "glob": "*.rs", "path": "b" })),
        call("search_files", json!({ "pattern": "hit", "path": "target" })),
    ]);
    assert_eq!(
        results[0],
        ".github/ci:1:hit 4\na.rs:1:hit 1\na.rs:2:hit 2\nb/z.rs:2:hit 3\nwide:1:hit 5"
    );
    assert_eq!(results[1], "b/z.rs:2:hit 3");
    assert_eq!(results[2], "target/out:1:hit 0");
}

#[test]
fn line_numbers_hold_across_batches() {
    let lab = Lab::new();
    let line = |number: usize| {
        format!(
            "{} {number}\n",
            if number.is_multiple_of(7919) { "needle" } else { "some hay in the stack" }
        )
    };
    lab.file("big", (1..=60_000).map(line).collect::<String>());
    let expected: Vec<_> = (1..=7).map(|n| format!("big:{0}:needle {0}", n * 7919)).collect();
    assert_eq!(lab.auto([search("needle")])[0], expected.join("\n"));
}

#[test]
fn a_pattern_that_can_begin_in_several_ways_is_found_at_every_offset() {
    let lab = Lab::new();
    let words = ["Task", "tASK", "taſK", "job", "tas", "jab"];
    for offset in 0..30 {
        for (index, word) in words.iter().enumerate() {
            lab.file(
                &format!("{offset}-{index}"),
                format!("{}{word}{}", "-".repeat(offset), "-".repeat(offset % 3 * 20)),
            );
        }
    }
    let results = lab.auto([search("(?i)task"), search("Task|job|tASK"), search(r"\b(job|jab)\b")]);
    assert_eq!(results.iter().map(|found| found.lines().count()).collect::<Vec<_>>(), [90, 90, 60]);
}

#[test]
fn output_is_bounded_stable_and_says_what_was_cut() {
    let lab = Lab::new();
    for file in 0..300 {
        lab.file(
            &format!("d{}/f{file:03}", file / 30),
            "match\n".repeat(10) + &"hay\n".repeat(500),
        );
    }
    let results = lab.auto([search("match"), search("matc[h]")]);
    assert_eq!(results[0], results[1]);
    assert!(results[0].starts_with("d0/f000:1:match\n"));
    assert_has(
        &results[0],
        "d0/f019:10:match\n[Showing the first 200 of 3000 matching lines in 300 files.",
    );
}

#[test]
fn a_bad_pattern_or_glob_is_named() {
    let lab = Lab::new();
    lab.file("a", "f(");
    let results =
        lab.auto([search("f("), call("search_files", json!({ "pattern": "f", "glob": "[" }))]);
    assert_has(&results[0], "not a usable regex");
    assert_has(&results[1], "Bad glob");
}
