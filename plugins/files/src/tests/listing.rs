use deepreef_sdk::workspace::{Entry, EntryKind, Listing};

use crate::{listing, names};

#[test]
fn twins_differ_only_in_spaces_or_unicode_form() {
    for (one, other) in
        [("第2章.md", "第 2 章.md"), ("caf\u{e9}", "cafe\u{301}"), ("9 AM", "9\u{202f}AM")]
    {
        assert!(names::are_twins(one, other), "{one}");
    }
    for (one, other) in [("a", "a"), ("第2章.md", "第3章.md"), ("é", "è"), ("a", "A")] {
        assert!(!names::are_twins(one, other), "{one}");
    }
}

#[test]
fn the_closest_names_come_first() {
    let real = ["Config.toml", "config.yaml", "main.rs", "第1章.md", "第2章.md"];
    let closest = |name| Vec::from_iter(names::closest(name, &real, |it| it).into_iter().copied());
    assert_eq!(closest("第 2 章.md"), ["第2章.md", "第1章.md"]);
    assert_eq!(closest("config.yml"), ["config.yaml", "Config.toml"]);
    assert_eq!(closest("mian.rs"), ["main.rs"]);
    assert!(closest("lib.rs").is_empty());
    assert_eq!(names::literal_glob("[id] *.ts"), r"\[id\]\ \*.ts");
}

#[test]
fn a_listing_marks_folders_and_says_what_it_left_out() {
    let entry = |path: &str, kind| Entry { path: path.to_owned(), kind, size: 0 };
    let entries = vec![entry("a", EntryKind::Directory), entry("b", EntryKind::File)];
    let text = listing::entries(&Listing { entries, omitted: 7 }).unwrap();
    assert_eq!(text, "a/\nb\n[7 more. Narrow the path or the glob.]");
    assert_eq!(listing::entries(&Listing { entries: vec![], omitted: 0 }), None);
}

#[test]
fn an_overview_counts_types_and_two_levels_of_folders() {
    let files = [".gitignore", "README.md", "src/a/b/c.rs", "src/lib.rs"];
    assert_eq!(
        listing::overview(files.into_iter(), false),
        "Files that are not ignored: 4, 2 .rs, 1 .md\n.gitignore\nREADME.md\nsrc/ (2)\nsrc/a/ (1)"
    );
}
