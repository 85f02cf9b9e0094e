//! Rust: `cargo test`, and the errors of rustc.

mod libtest;
mod rustc;

use deepreef_sdk::test_runner::{Report, Selection, Suite};

use crate::command::Command;
use crate::name::{SEPARATOR, unnumbered};
use crate::project::{self, Project, suite};
use crate::report;

/// Cargo is silent while it compiles one crate.
const SILENCE_LIMIT: u32 = 120;

pub fn find(project: &Project) -> Vec<Suite> {
    if !project.has("Cargo.toml") {
        return Vec::new();
    }
    let manifest = project::read("Cargo.toml");
    let has = |start: &str| manifest.lines().any(|line| line.starts_with(start));
    // Without the option, Cargo tests only the root package or the default members.
    let needs_workspace = has("members") && (has("[package]") || has("default-members"));
    let option = if needs_workspace { " --workspace" } else { "" };
    vec![suite(format!("cargo test{option} --no-fail-fast"), SILENCE_LIMIT)]
}

pub fn read(lines: &[&str]) -> Option<Report> {
    libtest::read(lines).or_else(|| {
        let errors = rustc::errors(lines);
        (!errors.is_empty()).then(|| report::of(0, errors))
    })
}

/// Only by name: a test's name does not tell which files it is about.
pub fn narrow(command: &Command, selection: &Selection) -> Option<Command> {
    let Selection::Tests(names) = selection else { return None };
    let simple = pattern!(
        r"^cargo test(?: (?:-q|--(?:quiet|workspace|all|all-targets|all-features|no-default-features|no-fail-fast|lib|bins|tests|release|offline|locked|frozen)|(?:-p|--package|--features|--test|--manifest-path)[ =]\S+))*$"
    );
    if !simple.is_match(&command.words.join(" ")) {
        return None;
    }
    // Neither a doctest nor a build error has such a path.
    let test_path = |name| {
        let test = unnumbered(name).rsplit(SEPARATOR).next()?;
        pattern!(r"^[\w#]+(?:::[\w#]+)*$").is_match(test).then_some(test)
    };
    let tests: Vec<_> = names.iter().map(|name| test_path(name)).collect::<Option<_>>()?;
    Some(command.clone().with(["--", "--exact"]).with(tests))
}
