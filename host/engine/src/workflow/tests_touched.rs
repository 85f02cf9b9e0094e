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

    if is_in(&["__pycache__", "site-packages", "node_modules", "venv"])
        || name.starts_with("test-results.")
    {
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
            hunks.decorates_with(&["#[ignore", "#[should_panic"], before)
                || hunks.lost().any(is_assertion)
        };
        (name.ends_with(".rs") && weakens()).then_some(true)
    }
}

/// Whether the file at `path` is, by its name, a test or a part of one of the `checks`.
pub fn judges_work(path: &str, checks: &[&str]) -> bool {
    let lower = path.to_lowercase();
    let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
    folders.split('/').any(|folder| TEST_FOLDERS.contains(&folder))
        || has_test_name(path)
        || TEST_CONFIG.iter().chain(BUILD_CONFIG).any(|kind| name.starts_with(kind))
        || checks.iter().any(|check| check_scripts::is_part_of(check, path))
}

fn has_test_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.split(['_', '.', '-']).any(|word| matches!(word, "test" | "tests" | "spec"))
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
}

#[cfg(test)]
mod tests;
