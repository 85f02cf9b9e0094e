//! A Makefile's `test` or `check` target.

use deepreef_sdk::test_runner::Suite;

use crate::project::{self, Project, suite};

/// A recipe may compile for a long time without a word.
const SILENCE_LIMIT: u32 = 120;

pub fn find(project: &Project) -> Vec<Suite> {
    let name = ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| project.has(name));
    let makefile = name.map(project::read).unwrap_or_default();
    let rule = pattern!(r"^([\w -]+)::?(?:[^:=]|$)");
    let rules = makefile.lines().filter_map(|line| rule.group(line));
    let targets: Vec<_> = rules.flat_map(str::split_whitespace).collect();
    let target = ["test", "tests", "check"].into_iter().find(|target| targets.contains(target));
    Vec::from_iter(target.map(|target| suite(format!("make {target}"), SILENCE_LIMIT)))
}
