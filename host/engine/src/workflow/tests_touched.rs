//! Notices when the work changed the things that judge it.

use deepreef_protocol::{ChangeKind, ChangedFile};

const TEST_FOLDERS: &[&str] =
    &["test", "tests", "spec", "specs", "__tests__", "testdata", "__snapshots__"];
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
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "Makefile",
    "justfile",
    "CMakeLists.txt",
    "pom.xml",
    "build.gradle",
];
const INTERPRETERS: &[&str] = &["sh", "bash", "python", "python3", "node", "ruby", "perl"];
const SWITCHES: &[&str] = &[
    "#[ignore",
    "mark.skip",
    "mark.xfail",
    "unittest.skip",
    "skipTest",
    ".skip(",
    ".Skip(",
    ".only(",
    "@Disabled",
    "@Ignore",
    "exit 0",
    "exit(0)",
];
const ASSERTIONS: &[&str] = &["assert!", "assert_eq!", "assert_ne!", "#[test]"];

/// `None` if the file has nothing to do with tests; otherwise whether they were weakened.
pub fn weakened(file: &ChangedFile, diff: &str, checks: &[&str]) -> Option<bool> {
    let name = file.path.rsplit('/').next().unwrap_or_default();
    let hunks = || diff.lines().skip_while(|line| !line.starts_with("@@"));
    let removed =
        || hunks().filter_map(|line| line.strip_prefix('-')).filter(|line| !line.trim().is_empty());
    let added = || hunks().filter_map(|line| line.strip_prefix('+'));
    // A line that only moved, or that grew at its end as an import does, is still there.
    let lost = || {
        removed().filter(|line| {
            !added().any(|new| {
                new.trim().starts_with(line.trim()) && is_import(line) || new.trim() == line.trim()
            })
        })
    };
    let has = |line: &str, marks: &[&str]| marks.iter().any(|mark| line.contains(mark));

    if TEST_CONFIG.iter().any(|config| name.starts_with(config)) {
        Some(true)
    } else if checks.iter().any(|check| runs_script(check, &file.path)) {
        Some(file.change != ChangeKind::Added)
    } else if is_test(&file.path, name) {
        let switched_off = || added().any(|line| has(line, SWITCHES));
        Some(file.change != ChangeKind::Added && (lost().next().is_some() || switched_off()))
    } else if BUILD_CONFIG.iter().any(|config| name.starts_with(config)) {
        Some(lost().any(|line| line.contains("test")))
    } else {
        // Rust keeps tests beside the code.
        let ignored = added().any(|line| line.contains("#[ignore"));
        (name.ends_with(".rs") && (ignored || lost().any(|line| has(line, ASSERTIONS))))
            .then_some(true)
    }
}

fn is_import(line: &str) -> bool {
    ["from ", "import "].iter().any(|start| line.starts_with(start))
}

fn is_test(path: &str, name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    path.split('/').rev().skip(1).any(|folder| TEST_FOLDERS.contains(&folder))
        || stem.split(['_', '.', '-']).any(|word| matches!(word, "test" | "tests" | "spec"))
        || stem.ends_with("Test")
}

/// Whether the check runs this file as a script that exists to check, not as the program under test.
fn runs_script(check: &str, path: &str) -> bool {
    let words: Vec<_> = check.split_whitespace().collect();
    let is_path = |word: &str| word.strip_prefix("./").unwrap_or(word) == path;
    let is_run = words.first().is_some_and(|first| is_path(first))
        || words.windows(2).any(|pair| INTERPRETERS.contains(&pair[0]) && is_path(pair[1]));
    is_run
        && ["check", "verify", "test", "ci"]
            .iter()
            .any(|word| path.split(|c: char| !c.is_alphabetic()).any(|part| part.starts_with(word)))
}

#[cfg(test)]
mod tests {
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
            ("conftest.py", Added, "+collect_ignore = ['a']", Some(true)),
            ("check.sh", Modified, "+true", Some(true)),
            ("package.json", Modified, "-\"test\": \"jest\"\n+\"test\": \"true\"", Some(true)),
            ("Cargo.toml", Modified, "+serde = \"1\"", Some(false)),
            ("src/lib.rs", Modified, "-    assert_eq!(f(), 2);", Some(true)),
        ] {
            let file = ChangedFile { path: path.into(), change };
            let diff = format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{lines}\n");
            assert_eq!(
                weakened(&file, &diff, &["sh check.sh", "python src/app.py"]),
                expected,
                "{path}: {lines}"
            );
        }
    }
}
