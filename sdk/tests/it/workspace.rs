use std::os::unix::fs::symlink;

use deepreef_sdk::FailureKind::{Conflict, Denied, InvalidArguments, NotFound};
use deepreef_sdk::testing::Host;
use deepreef_sdk::workspace::{self, Change, Creation, Deletion, Move, Replacement, Selection};
use deepreef_sdk::{Found, Result, Scanner};

use crate::assert_fails;

const ALL: &str = "workspace = { read = ['.'], write = ['.'] }";

fn digest(path: &str) -> Vec<u8> {
    workspace::open(path).unwrap().digest().unwrap()
}

fn everything() -> Selection {
    Selection { path: ".".into(), glob: None, depth: None, ignored: false }
}

#[test]
fn the_manifest_holds_for_the_real_path() {
    let host = Host::with_manifest("workspace = { read = ['docs'], write = ['docs/out'] }");
    host.file("docs/a.md", "public").file("docs2/a.md", "").file("private", "hush");
    symlink("../private", host.path().join("docs/link")).unwrap();
    symlink("../../../gone", host.path().join("docs/dangling")).unwrap();

    for path in
        ["docs/a.md", "./docs/../docs/a.md", host.path().join("docs/a.md").to_str().unwrap()]
    {
        assert_eq!(workspace::read_to_string(path).unwrap(), "public");
    }
    for path in ["private", "docs/../private", "docs/link", "docs2/a.md", "absent"] {
        assert_fails(workspace::stat(path), Denied, "would need `read = [");
    }
    for path in ["..", "../data", "/", "docs/dangling"] {
        assert_fails(workspace::stat(path), Denied, "outside the workspace");
    }
    assert_fails(workspace::stat("docs/absent"), NotFound, "docs/absent");
    assert_fails(workspace::write("docs/b.md", ""), Denied, r#"`write = ["docs/b.md"]`"#);
    for text in ["first", "second"] {
        workspace::write("docs/out/deep/b.md", text).unwrap();
        assert_eq!(host.text("docs/out/deep/b.md").unwrap(), text);
    }
}

#[test]
fn text_has_no_byte_order_mark_and_other_bytes_are_refused() {
    let host = Host::with_manifest(ALL);
    host.file("marked", "\u{feff}text").file("binary", b"\xff\xfe");
    assert_eq!(workspace::read_to_string("marked").unwrap(), "text");
    assert_fails(workspace::read_to_string("binary"), InvalidArguments, "not UTF-8");
}

#[test]
fn changes_are_made_all_or_none() {
    let host = Host::with_manifest(ALL);
    host.file("a", "1").file("b", "2").file("in/c", "3");
    workspace::mark_seen("a", &digest("a")).unwrap();
    let create = |path: &str| Change::Create(Creation { path: path.into(), contents: vec![] });
    let delete = |expected| Change::Delete(Deletion { path: "b".into(), expected });

    assert_fails(workspace::apply(&[create("new"), create("a")]), Conflict, "a already exists");
    assert_fails(workspace::apply(&[create("new"), delete(digest("a"))]), Conflict, "b is not");
    assert_eq!(host.text("new"), None);

    let (source, destination) = ("in/c".to_owned(), "out/c".to_owned());
    let changes = [
        Change::Replace(Replacement { path: "a".into(), expected: digest("a"), contents: vec![] }),
        delete(digest("b")),
        Change::Move(Move { expected: digest(&source), source, destination, contents: None }),
    ];
    workspace::apply(&changes).unwrap();
    let texts = ["a", "b", "in/c", "out/c"].map(|path| host.text(path));
    assert_eq!(texts, [Some(String::new()), None, None, Some("3".into())]);
    assert_eq!(workspace::last_seen("a").unwrap(), Some(digest("a")));
}

#[test]
fn a_walk_follows_its_selection_and_the_ignore_files() {
    let host = Host::with_manifest(ALL);
    host.file(".gitignore", "*.log").file(".git/HEAD", "").file("a.rs", "");
    host.file("src/b.rs", "").file("src/c.log", "");
    let paths = |selection, limit| {
        let listing = workspace::walk(&selection, limit).unwrap();
        let paths: Vec<_> = listing.entries.into_iter().map(|entry| entry.path).collect();
        format!("{} +{}", paths.join(" "), listing.omitted)
    };
    let src = || Selection { path: "src".into(), ..everything() };
    assert_eq!(paths(everything(), 9), ".gitignore a.rs src src/b.rs +0");
    assert_eq!(paths(Selection { depth: Some(1), ..everything() }, 2), ".gitignore a.rs +1");
    assert_eq!(
        paths(Selection { glob: Some("*.rs".into()), ..everything() }, 9),
        "a.rs src/b.rs +0"
    );
    assert_eq!(paths(src(), 9), "src/b.rs +0");
    assert_eq!(paths(Selection { ignored: true, ..src() }, 9), "src/b.rs src/c.log +0");
    assert_eq!(
        workspace::file_paths(&everything(), 9).unwrap(),
        [".gitignore", "a.rs", "src/b.rs"]
    );
}

struct Word(String);

impl Scanner for Word {
    fn new(query: &str) -> Result<Self> {
        Ok(Self(query.to_owned()))
    }

    fn scan(&mut self, lines: &[u8], _: u64) -> Result<Option<Found>> {
        let count = String::from_utf8_lossy(lines).matches(&self.0).count() as u32;
        Ok((count > 0).then(|| Found { count, text: self.0.clone() }))
    }
}

#[test]
fn a_scan_counts_all_and_keeps_the_first() {
    let host = Host::with_manifest(ALL);
    host.file("a", "x x").file("b", "y").file("c", "x").file("d", "x\0").scanner::<Word>();
    let report = workspace::scan(&everything(), "x", 1).unwrap();
    assert_eq!((report.total_count, report.total_files), (3, 2));
    assert_eq!(Vec::from_iter(report.hits.iter().map(|hit| &hit.path)), ["a"]);
}

#[test]
fn a_scan_for_phrases_reads_no_file_without_them() {
    let host = Host::with_manifest(ALL);
    host.file("a", "x One two").file("b", "x one").file("c", "x three").scanner::<Word>();
    let alternatives = [vec![b"one".to_vec(), b"two".to_vec()], vec![b"three".to_vec()]];
    let report = workspace::scan_for(&everything(), &alternatives, "x", 9).unwrap();
    assert_eq!(Vec::from_iter(report.hits.iter().map(|hit| &hit.path)), ["a", "c"]);
}
