use std::fs;
use std::os::unix::fs::MetadataExt;

use deepreef_tree::{Change, Content, Digest, Error, Form, Transaction, unified_diff};
use rustix::fs::XattrFlags;

use crate::scratch::Scratch;

fn create(path: &str, text: &str) -> Change {
    Change::Create { path: path.into(), contents: text.into() }
}

fn replace(path: &str, old: &str, new: &str) -> Change {
    Change::Replace { path: path.into(), expected: digest(old), contents: new.into() }
}

fn delete(path: &str, old: &str) -> Change {
    Change::Delete { path: path.into(), expected: digest(old) }
}

fn digest(text: &str) -> Digest {
    Digest::of(text.as_bytes())
}

#[test]
fn every_kind_of_change_is_made_together() {
    let scratch = Scratch::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    scratch.chmod("c", 0o751);
    scratch.link("link", "a");
    let (source, destination) = ("c".into(), "b/c".into());
    let moved = Change::Move { source, expected: digest("3"), destination, contents: None };
    let changes = [replace("a", "1", "x"), delete("b", "2"), delete("link", "1"), moved];
    scratch.commit([&changes[..], &[create("d/e/f", "4")]].concat()).unwrap();
    assert_eq!(scratch.walk("", true), ["a", "b", "b/c", "d", "d/e", "d/e/f"]);
    assert_eq!(["a", "b/c", "d/e/f"].map(|path| scratch.read(path)), ["x", "3", "4"]);
    assert_eq!(fs::metadata(scratch.at("b/c")).unwrap().mode() & 0o777, 0o751);
}

#[test]
fn a_replaced_file_keeps_its_mode_owner_and_attributes() {
    let scratch = Scratch::new(&[("a", "1")]);
    let path = scratch.at("a");
    // Only root can do the first, and only some file systems the second.
    std::os::unix::fs::chown(&path, Some(12), Some(34)).ok();
    rustix::fs::setxattr(&path, "user.note", b"kept", XattrFlags::empty()).ok();
    scratch.chmod("a", 0o4750);
    let describe = || {
        let (metadata, mut note) = (fs::metadata(&path).unwrap(), [0; 4]);
        rustix::fs::getxattr(&path, "user.note", &mut note).ok();
        (metadata.mode(), metadata.uid(), metadata.gid(), note)
    };
    let before = describe();
    scratch.commit(vec![replace("a", "1", "2")]).unwrap();
    assert_eq!((scratch.read("a"), describe()), ("2".into(), before));
}

#[test]
fn hard_links_change_together_and_outside_ones_are_noticed() {
    let scratch = Scratch::new(&[("a", "long"), (".gitignore", "b")]);
    scratch.sh("ln a b");
    assert!(!scratch.tree.has_outside_links("a".as_ref()).unwrap());
    scratch.commit(vec![replace("a", "long", "2")]).unwrap();
    assert_eq!(scratch.read("b"), "2");
    scratch.sh("ln a ../store");
    assert!(scratch.tree.has_outside_links("a".as_ref()).unwrap());
}

#[test]
fn bad_changes_are_refused_by_cause() {
    let scratch = Scratch::new(&[("a", "1"), ("locked", "1"), ("folder/x", "")]);
    scratch.chmod("locked", 0o444);
    let refusal = |change| scratch.commit(vec![create("new/file", ""), change]).unwrap_err();
    assert!(matches!(refusal(create("a", "")), Error::Exists(_)));
    assert!(matches!(refusal(replace("a", "0", "")), Error::Changed(_)));
    assert!(matches!(refusal(replace("locked", "1", "")), Error::ReadOnly(_)));
    assert!(matches!(refusal(delete("gone", "")), Error::NotFound(_)));
    assert!(matches!(refusal(delete("folder", "")), Error::NotAFile(_)));
    assert!(matches!(refusal(create("a/b", "")), Error::Io { .. }));
    assert_eq!(scratch.walk("", true), ["a", "folder", "folder/x", "locked"]);
}

#[test]
fn a_file_saved_during_approval_is_not_overwritten() {
    let scratch = Scratch::new(&[("a", "1")]);
    let changes = vec![create("new/file", ""), replace("a", "1", "2")];
    let transaction = Transaction::prepare(&scratch.tree, changes).unwrap();
    scratch.write("a", "mine");
    assert!(matches!(scratch.journal().commit(&transaction), Err(Error::Changed(_))));
    assert_eq!((scratch.walk("", true), scratch.read("a")), (vec!["a".into()], "mine".into()));
}

#[test]
fn a_failure_half_way_puts_everything_back() {
    let scratch = Scratch::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    scratch.sh("ln c d");
    // The name is found to be too long only once its folder has been made.
    let last = create(&format!("z/{}", "n".repeat(300)), "");
    let changes = vec![replace("a", "1", "x"), delete("b", "2"), replace("c", "3", "xx"), last];
    assert!(matches!(scratch.commit(changes), Err(Error::Io { .. })));
    assert_eq!(scratch.walk("", true), ["a", "b", "c", "d"]);
    assert_eq!(["a", "b", "c", "d"].map(|path| scratch.read(path)), ["1", "2", "3", "3"]);
}

#[test]
fn diffs_show_text_and_modes_and_only_name_binary_files() {
    let file = |mode, bytes: &[u8]| Content { form: Form::File { mode }, bytes: bytes.into() };
    let diff = |old, new| unified_diff("f".as_ref(), Some(&old), Some(&new));
    assert_eq!(
        diff(file(0o644, b"a\n"), file(0o755, b"b\n")),
        "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"
    );
    assert_eq!(
        diff(file(0o644, b"\0a"), file(0o644, b"\0b")),
        "diff --git a/f b/f\nBinary files a/f and b/f differ\n"
    );
    assert!(diff(file(0o644, b"\xFF\xFEa\0"), file(0o644, b"\xFF\xFEb\0")).contains("\n+b\n"));
}

#[test]
fn a_diff_far_inside_a_long_file_has_its_true_line_numbers() {
    let old = String::from_iter((1..=20_000).map(|line| format!("é{line}\n")));
    let diff = |from: &str, to: &str| {
        let file = |text: &str| Content { form: Form::File { mode: 0o644 }, bytes: text.into() };
        let new = old.replacen(from, to, 1);
        let diff = unified_diff("f".as_ref(), Some(&file(&old)), Some(&file(&new)));
        diff.split_once("+++ b/f\n").unwrap().1.replace('é', "")
    };
    assert_eq!(
        diff("é9000\n", "a\nb\n"),
        "@@ -8997,7 +8997,8 @@\n 8997\n 8998\n 8999\n-9000\n+a\n+b\n 9001\n 9002\n 9003\n"
    );
    assert_eq!(diff("é1\n", ""), "@@ -1,4 +1,3 @@\n-1\n 2\n 3\n 4\n");
    assert_eq!(diff("é20000\n", ""), "@@ -19997,4 +19997,3 @@\n 19997\n 19998\n 19999\n-20000\n");
    assert!(diff(&old, "").starts_with("@@ -1,20000 +0,0 @@\n-1\n"));
}

#[test]
fn a_large_file_that_changes_by_a_byte_before_the_commit_is_left_alone() {
    let old = "x".repeat(1 << 20);
    let scratch = Scratch::new(&[("f", &old)]);
    let expected = Digest::of(old.as_bytes());
    let change = Change::Replace { path: "f".into(), expected, contents: "new".into() };
    let transaction = Transaction::prepare(&scratch.tree, vec![change]).unwrap();
    let theirs = format!("{}y", &old[1..]);
    scratch.write("f", &theirs);
    assert!(matches!(scratch.journal().commit(&transaction), Err(Error::Changed(_))));
    assert!(scratch.read("f") == theirs);
}
