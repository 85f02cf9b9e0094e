use deepreef_sdk::Result;

use super::shown;
use crate::document::Document;
use crate::patch::{self, Action};

fn patched(file: &[u8], hunks: &str) -> Result<Vec<u8>> {
    let files =
        patch::parse(&format!("*** Begin Patch\n*** Update File: a\n{hunks}\n*** End Patch"))?;
    let Action::Update { hunks, .. } = &files[0].action else { panic!("not an update") };
    Ok(patch::apply(&Document::decode(file)?, hunks)?.applied_to(file.into()))
}

fn summaries(patch: &str) -> Vec<String> {
    patch::parse(patch).unwrap().iter().map(|file| file.summary()).collect()
}

#[test]
fn the_envelope_adds_changes_moves_and_deletes() {
    let patch = "*** Begin Patch\n*** Add File: my docs/a\n+one\n\n+two\n\n*** Delete File: b\n\
        *** Update File: c\n*** Move to: d\n*** Update File: e\n-x\n+y\n\
        *** Delete File: f\n*** Add File: f\n+z\n*** Update File: e\n-z\n*** End Patch\n";
    assert_eq!(
        summaries(patch),
        ["Added my docs/a", "Deleted b", "Moved c to d", "Changed e", "Changed f"]
    );
    let files = patch::parse(&patch.replace('\n', "\r\n")).unwrap();
    assert_eq!(files[0].action, Action::Add("one\n\ntwo\n".to_owned()));
    assert_eq!(files[4].action, Action::Overwrite("z\n".to_owned()));
}

#[test]
fn a_unified_diff_does_the_same() {
    let patch = "```diff\n\
        diff --git a/a b/a\nnew file mode 100644\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+one\n\\ No newline at end of file\n\
        diff --git a/b b/b\ndeleted file mode 100644\n--- a/b\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n\
        diff --git a/c b/d\nsimilarity index 100%\nrename from c\nrename to d\n\
        diff --git a/empty b/empty\nnew file mode 100644\n\
        diff --git a/e b/e\n--- a/e\n+++ b/e\n@@ -1,2 +1,2 @@\n--- x\n+++ y\n z\n\
        --- f.orig\t2020-01-01\n+++ f\t2020-01-02\n@@ -1 +1 @@\n-x\n+y\n```";
    assert_eq!(
        summaries(patch),
        ["Added a", "Deleted b", "Moved c to d", "Added empty", "Changed e", "Changed f"]
    );
    assert_eq!(patch::parse(patch).unwrap()[0].action, Action::Add("one".to_owned()));
}

#[test]
fn a_malformed_patch_names_its_fault() {
    for (patch, cause) in [
        ("hello", "names no file"),
        ("*** Begin Patch\n*** Add File: a\n+cut sh", "cut short"),
        ("*** Begin Patch\n*** Add File: a\n+b\n c\n*** End Patch", "must start with `+`"),
        ("*** Begin Patch\n*** Update File: a\nb\n*** End Patch", "`b` does not start"),
        ("*** Begin Patch\n*** Update File: a\n*** End Patch", "no changes for a"),
        ("*** Begin Patch\n*** Edit File: a\n*** End Patch", "not `*** Edit File: a`"),
        ("*** Begin Patch\n*** Add File: a\n*** Add File: a\n*** End Patch", "a twice"),
        ("@@ -1 +1 @@\n-a\n+b", "must follow"),
        ("diff --git a/a b/a\nold mode 100644\nnew mode 100755", "needs a command"),
    ] {
        let message = patch::parse(patch).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn hunks_land_where_they_belong() {
    let cases: [(&[u8], &str, &[u8]); 12] = [
        (b"a\r\n\xFC\r\nb\r\n", "@@\n-a\n+c\n \u{fffd}\n+d\n b", b"c\r\n\xFC\r\nd\r\nb\r\n"),
        (b"all:\n\ta\n", " all:\n-    a\n+    b", b"all:\n\tb\n"),
        (b"fn f()\nx\nfn g()\nx\n", "@@ fn g\n-x\n+y", b"fn f()\nx\nfn g()\ny\n"),
        (b"f\nx\nx\n", "@@ f\n-x\n+y\n@@ f\n-x\n+z", b"f\ny\nz\n"),
        (b"x\nx\nx\n", "@@ -2,9 +2,9 @@\n-x\n+y", b"x\ny\nx\n"),
        (b"x\nx\n", "-x\n+y\n*** End of File", b"x\ny\n"),
        (b"a\nb\n", "@@\n-b\n+d\n@@\n-a\n+c", b"c\nd\n"),
        (b"a\nb\n", "@@ -1,0 +2 @@\n+c", b"a\nc\nb\n"),
        (b"a", "+b", b"a\nb"),
        (b"a", "-a\n+b", b"b"),
        (b"a", "-a\n\\ No newline at end of file\n+a", b"a\n"),
        (b"a\n", "-a\n+a\n\\ No newline at end of file", b"a"),
    ];
    for (file, hunks, expected) in cases {
        assert_eq!(shown(&patched(file, hunks).unwrap()), shown(expected), "{hunks}");
    }
}

#[test]
fn a_hunk_that_fits_nowhere_or_twice_is_refused() {
    for (hunks, cause) in [
        (
            "-value = 2\n+y",
            "Hunk 1 does not match the file. The nearest text, from line 1:\nvalue = 1",
        ),
        ("-x\n+y", "matches 2 places"),
        ("@@ -7 +7 @@\n-x\n+y", "matches 2 places"),
        ("@@ nowhere\n-x\n+y", "no such line"),
        ("@@\n-value = 1\n@@\n-value = 1\n-x", "overlap"),
    ] {
        let message = patched(b"value = 1\nx\nx\n", hunks).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}
