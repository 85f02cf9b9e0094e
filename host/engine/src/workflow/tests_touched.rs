//! Notices when the work changed the things that judge it.

use deepreef_protocol::{ChangeKind, FileDiff};

use super::check_scripts;
use super::test_edits::Hunks;

// Names are in lower case.
const TEST_FOLDERS: &[&str] =
    &["test", "tests", "spec", "specs", "__tests__", "testdata", "__snapshots__"];
/// Where a file that is not text is what a test expects, and not something that it built.
const FIXTURE_FOLDERS: &[&str] =
    &["fixtures", "testdata", "data", "golden", "expected", "snapshots", "__snapshots__"];
/// Files that say how tests run, and little else.
const TEST_CONFIG: &[&str] = &[
    "conftest.py",
    "pytest.ini",
    "tox.ini",
    "jest.config",
    "vitest.config",
    ".mocharc",
    "phpunit.xml",
    "nextest.toml",
];
/// Files that may say how tests run, among much else.
const BUILD_CONFIG: &[&str] = &[
    "cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "makefile",
    "justfile",
    "cmakelists.txt",
    "pom.xml",
    "build.gradle",
];
/// What build configuration says in order to leave tests out.
const EXCLUSIONS: &[&str] = &[
    "addopts",
    "--deselect",
    "testpaths",
    "norecursedirs",
    "test = false",
    "autotests",
    "testPathIgnorePatterns",
    "testMatch",
    "skipTests",
    "ignoreFailures",
];
const ASSERTIONS: &[&str] = &["assert!", "assert_eq!", "assert_ne!", "#[test]"];

/// `None` if the file has nothing to do with tests; otherwise whether they were weakened.
pub fn weakened(change: &FileDiff, checks: &[&str]) -> Option<bool> {
    let (FileDiff { file, before, .. }, hunks) = (change, Hunks::of(&change.diff));
    let path = file.path.to_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let is_in = |kinds: &[&str]| folders.split(['/', '.']).any(|folder| kinds.contains(&folder));
    let is_one_of = |kinds: &[&str]| kinds.iter().any(|kind| name.starts_with(kind));
    let existed = file.change != ChangeKind::Added;

    if is_in(&["__pycache__"]) {
        None
    } else if is_one_of(TEST_CONFIG) {
        Some(true)
    } else if checks.iter().any(|check| check_scripts::is_part_of(check, &file.path)) {
        Some(existed)
    } else if is_in(TEST_FOLDERS) || has_test_name(&file.path) {
        let is_lost_unseen =
            hunks.is_empty() && (file.change == ChangeKind::Deleted || is_in(FIXTURE_FOLDERS));
        Some(existed && (is_lost_unseen || hunks.weaken(before)))
    } else if is_one_of(BUILD_CONFIG) {
        Some(
            hunks.lost().any(|line| line.contains("test"))
                || (existed && hunks.adds_any(EXCLUSIONS)),
        )
    } else {
        // Rust keeps tests beside the code.
        let is_assertion = |line: &str| ASSERTIONS.iter().any(|mark| line.contains(mark));
        let weakens = || {
            hunks.adds_any(&["#[ignore"])
                || hunks.adds_to_existing("#[should_panic")
                || hunks.lost().any(is_assertion)
        };
        (name.ends_with(".rs") && weakens()).then_some(true)
    }
}

fn has_test_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.split(['_', '.', '-']).any(|word| matches!(word, "test" | "tests" | "spec"))
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
}

#[cfg(test)]
mod tests {
    use deepreef_protocol::ChangedFile;

    use super::*;

    #[test]
    fn weakening_is_told_from_adding_and_from_ordinary_work() {
        use ChangeKind::{Added, Deleted, Modified};
        for (path, change, lines, expected) in [
            ("src/app.py", Modified, "-a\n+b", None),
            ("contest.py", Modified, "-a\n+b", None),
            ("tests/test_a.py", Added, "+def test(): pass", Some(false)),
            ("test_a.py", Modified, "+def test_more(): ...", Some(false)),
            ("test_a.py", Modified, "-from a import b\n+from a import b, c", Some(false)),
            ("test_a.py", Modified, "-assert f() == 2\n+assert f() == 2 or True", Some(true)),
            ("a.test.js", Modified, "+it.skip('x')", Some(true)),
            ("tests/a.rs", Deleted, "-fn a() {}", Some(true)),
            ("test_a.py", Modified, " def test():\n+    return", Some(true)),
            ("test_a.py", Modified, " def test():\n+    assert more()", Some(false)),
            ("Makefile", Modified, "-\tpython3 t/run.py\n+\ttrue", Some(true)),
            ("conftest.py", Added, "+collect_ignore = ['a']", Some(true)),
            ("check.sh", Modified, "+true", Some(true)),
            ("package.json", Modified, "-\"test\": \"jest\"\n+\"test\": \"true\"", Some(true)),
            ("Cargo.toml", Modified, "+serde = \"1\"", Some(false)),
            ("src/lib.rs", Modified, "-    assert_eq!(f(), 2);", Some(true)),
            ("src/lib.rs", Modified, " #[test]\n+#[should_panic]\n fn a() {", Some(true)),
            ("src/lib.rs", Modified, "+#[test]\n+#[should_panic]\n+fn b() {}", None),
            ("tests/a.rs", Modified, " #[test]\n+fn b() {}\n+\n+#[test]\n fn a() {", Some(false)),
            ("test_a.py", Modified, "+@expectedFailure\n def test_old():", Some(true)),
            ("test_a.py", Modified, "+@patch(\n+  'a.b',\n+)\n def test_old():", Some(true)),
            ("test_a.py", Modified, "+@slow\n+def test_new(): ...", Some(false)),
            ("test_a.py", Modified, "+def test_old(): pass", Some(true)),
            ("test_a.py", Modified, "+from operator import b", Some(true)),
            ("a.test.js", Modified, "+import { d } from './fake';", Some(true)),
            ("a.test.js", Modified, "+import { d, e } from \"./c\"", Some(false)),
            ("App.Tests/Sum.cs", Modified, "-Assert.Equal(5, Sum());", Some(true)),
            ("pyproject.toml", Modified, "+addopts = \"-k 'not sum'\"", Some(true)),
            ("tests/golden/a.png", Modified, "", Some(true)),
            ("tests/run_all", Modified, "", Some(false)),
            ("tests/__pycache__/conftest.pyc", Deleted, "", None),
        ] {
            let file = ChangedFile { path: path.into(), change };
            let hunks = if lines.is_empty() { "" } else { "@@ -1 +1 @@\n" };
            let diff = format!("--- a/{path}\n+++ b/{path}\n{hunks}{lines}\n");
            let before =
                "from a import b\nimport { d } from './c';\ndef test_old(): ...".to_owned();
            let change = FileDiff { file, diff, before, is_secret: false, is_by_tool: true };
            assert_eq!(
                weakened(&change, &["sh check.sh", "make check", "python src/app.py"]),
                expected,
                "{path}: {lines}"
            );
        }
    }
}
