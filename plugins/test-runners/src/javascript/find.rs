//! The ways to run a JavaScript or TypeScript project's tests.

use deepreef_sdk::test_runner::Suite;

use super::is_test_file;
use super::package::Package;
use crate::command::{Command, quote};
use crate::project::{self, Project, suite};

/// For a runner that prints each test as it ends, and compiles nothing.
const SHORT_SILENCE_LIMIT: u32 = 10;
/// For one that prints a whole file at a time.
const LONG_SILENCE_LIMIT: u32 = 30;
/// For a script that may build first.
const BUILD_SILENCE_LIMIT: u32 = 60;
/// How many test files are read, and at most named in a command.
const SAMPLE_SIZE: usize = 20;

pub fn find(project: &Project) -> Vec<Suite> {
    let mut suites = script_suites(project);
    suites.extend(node_command(project).map(|command| suite(command, SHORT_SILENCE_LIMIT)));
    suites
}

fn script_suites(project: &Project) -> Vec<Suite> {
    let package = Package::read();
    let Some(script) = package.script("test") else { return Vec::new() };
    let silence_limit = if package.script("pretest").is_some() || script.contains("&&") {
        BUILD_SILENCE_LIMIT
    } else if pattern!(r"^(?:node|mocha)\b").is_match(script) {
        SHORT_SILENCE_LIMIT
    } else {
        LONG_SILENCE_LIMIT
    };
    let mut commands = if script.split(' ').any(is_watch_option) {
        Vec::from_iter(without_watching(script))
    } else {
        // npm comes with Node, so it is there when the project's own manager is not.
        vec![package.test_command(project).to_owned(), "npm test".to_owned()]
    };
    commands.dedup();
    let watches_by_default = pattern!(r"\b(?:vitest|react-scripts|craco)\b").is_match(script);
    let variables =
        if watches_by_default && !script.contains("vitest run") { "CI=true " } else { "" };
    commands.iter().map(|command| suite(format!("{variables}{command}"), silence_limit)).collect()
}

fn is_watch_option(word: &str) -> bool {
    matches!(word, "--watch" | "--watchAll" | "--watch=true" | "--watchAll=true" | "watch")
}

/// The script's own command without its watch option, which no variable overrides.
fn without_watching(script: &str) -> Option<String> {
    let mut command = Command::parse(script)?;
    command.words.retain(|word| !is_watch_option(word));
    if command.words.first()? != "node" {
        command.words.splice(..0, ["npx", "--no-install"].map(String::from));
    }
    command.to_shell_line()
}

/// `node --test`, if there are test files that need no other runner.
fn node_command(project: &Project) -> Option<String> {
    let tests: Vec<_> = project.files().filter(|path| is_test_file(path)).collect();
    let sample = tests.iter().copied().take(SAMPLE_SIZE);
    let runnable: Vec<_> = sample.filter(|path| runs_in_node(&project::read(path))).collect();
    if runnable.is_empty() {
        return None;
    }
    let found_by_node = pattern!(r"(?:^|/)(?:test/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?js$");
    if runnable.iter().all(|path| found_by_node.is_match(path)) {
        return Some("node --test".into());
    }
    let paths: Vec<_> = runnable.into_iter().filter_map(quote).collect();
    Some(format!("node --test {}", paths.join(" ")))
}

fn runs_in_node(source: &str) -> bool {
    let uses_runner = || pattern!(r"(?m)^\s*(?:describe|it|test)\(").is_match(source);
    let checks = ["assert", "throw ", "process.exit"].iter().any(|word| source.contains(word));
    let defines_runner = || pattern!(r"(?:function|const) (?:it|test)\b").is_match(source);
    source.contains("node:test") || (checks && (!uses_runner() || defines_runner()))
}
