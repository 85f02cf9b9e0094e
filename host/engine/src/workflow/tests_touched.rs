//! Notices when the work changed the things that judge it.

use std::collections::HashSet;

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
/// A file, and the program whose whole behaviour it decides.
const RECIPES: &[(&str, &str)] = &[("Makefile", "make"), ("justfile", "just")];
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
];
const ASSERTIONS: &[&str] = &["assert!", "assert_eq!", "assert_ne!", "#[test]"];
/// How a line starts that opens a new test or helper.
const OPENINGS: &[&str] = &[
    "def ",
    "async ",
    "class ",
    "fn ",
    "#[",
    "func ",
    "function ",
    "it(",
    "test(",
    "describe(",
    "@",
    "public ",
    "mod ",
];
/// How a line starts that can only add to what an existing test demands.
const HARMLESS: &[&str] =
    &["assert", "self.assert", "expect(", "import ", "from ", "use ", "#", "//"];

/// `None` if the file has nothing to do with tests; otherwise whether they were weakened.
pub fn weakened(file: &ChangedFile, diff: &str, checks: &[&str]) -> Option<bool> {
    let name = file.path.rsplit('/').next().unwrap_or_default();
    let lines: Vec<_> = diff.lines().skip_while(|line| !line.starts_with("@@")).collect();
    let marked = |mark| {
        lines
            .iter()
            .filter_map(move |line| line.strip_prefix(mark))
            .filter(|line| !line.trim().is_empty())
    };
    let added: HashSet<_> = marked('+').map(str::trim_end).collect();
    // A line that only moved is still there, and an import is no test.
    let lost = || {
        marked('-').filter(|line| {
            !added.contains(line.trim_end()) && !starts(line, &["from ", "import ", "use "])
        })
    };
    let has = |line: &str, marks: &[&str]| marks.iter().any(|mark| line.contains(mark));
    let is_run_by_a_check = |program: &str| {
        checks.iter().any(|check| check.split_whitespace().any(|word| word == program))
    };
    let existed = file.change != ChangeKind::Added;

    if TEST_CONFIG.iter().any(|config| name.starts_with(config)) {
        Some(true)
    } else if checks.iter().any(|check| runs_script(check, &file.path))
        || RECIPES.iter().any(|(recipe, program)| name == *recipe && is_run_by_a_check(program))
    {
        Some(existed)
    } else if is_test(&file.path, name) {
        let switched_off = added.iter().any(|line| has(line, SWITCHES));
        Some(existed && (switched_off || lost().next().is_some() || intrudes(&lines)))
    } else if BUILD_CONFIG.iter().any(|config| name.starts_with(config)) {
        Some(lost().any(|line| line.contains("test")))
    } else {
        // Rust keeps tests beside the code.
        let ignored = added.iter().any(|line| line.contains("#[ignore"));
        (name.ends_with(".rs") && (ignored || lost().any(|line| has(line, ASSERTIONS))))
            .then_some(true)
    }
}

fn starts(line: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| line.trim_start().starts_with(beginning))
}

/// Whether lines were put into an existing test that could change what it does, as a `return` can.
fn intrudes(diff: &[&str]) -> bool {
    diff.split(|line| !line.starts_with('+')).any(|block| {
        let mut before_any_opening =
            block.iter().map(|line| &line[1..]).take_while(|line| !starts(line, OPENINGS));
        before_any_opening.any(|line| !line.trim().is_empty() && !starts(line, HARMLESS))
    })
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
            ("test_a.py", Modified, " def test():\n+    return", Some(true)),
            ("test_a.py", Modified, " def test():\n+    assert more()", Some(false)),
            ("Makefile", Modified, "-\tpython3 t/run.py\n+\ttrue", Some(true)),
            ("conftest.py", Added, "+collect_ignore = ['a']", Some(true)),
            ("check.sh", Modified, "+true", Some(true)),
            ("package.json", Modified, "-\"test\": \"jest\"\n+\"test\": \"true\"", Some(true)),
            ("Cargo.toml", Modified, "+serde = \"1\"", Some(false)),
            ("src/lib.rs", Modified, "-    assert_eq!(f(), 2);", Some(true)),
        ] {
            let file = ChangedFile { path: path.into(), change };
            let diff = format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{lines}\n");
            assert_eq!(
                weakened(&file, &diff, &["sh check.sh", "make check", "python src/app.py"]),
                expected,
                "{path}: {lines}"
            );
        }
    }
}
