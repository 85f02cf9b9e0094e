//! The crate through its public API.

mod commands;
mod files;
mod lines;
mod properties;
mod rules;

use deepreef_permission::{
    Confinement, Decision, Effect, Grant, Policy, Program, Request, Rule, WrittenPath,
};
use deepreef_protocol::Mode;

fn rules(texts: &[&str]) -> Vec<Rule> {
    texts.iter().map(|text| text.parse().unwrap_or_else(|error| panic!("{error}"))).collect()
}

fn policy(mode: Mode, allow: &[&str], deny: &[&str]) -> Policy {
    Policy { allow: rules(allow), deny: rules(deny), ..Policy::new(mode, Confinement::Full) }
}

fn total_grant() -> Grant {
    let all = vec![".".to_owned()];
    Grant {
        read: all.clone(),
        write: all,
        programs: vec!["*".to_owned()],
        network: true,
        hosts: vec!["*".to_owned()],
    }
}

fn decide(policy: &Policy, tool: &str, effect: Effect) -> Decision {
    policy.decide(&Request { tool, grant: &total_grant(), read_only: false, effect })
}

fn shell(line: &str) -> Effect<'_> {
    Effect::Command { program: Program::Shell(line), network: false, unconfined: false }
}

fn run(policy: &Policy, line: &str) -> Decision {
    decide(policy, "run_command", shell(line))
}

fn plain(path: &str) -> WrittenPath<'_> {
    WrittenPath { path, is_secret: false, linked_outside: false }
}

fn verdict(decision: &Decision) -> &'static str {
    match decision {
        Decision::Allow { .. } => "allow",
        Decision::Ask { remember, .. } if remember.is_empty() => "ask once",
        Decision::Ask { .. } => "ask",
        Decision::Deny { .. } => "deny",
    }
}

/// The verdict in each of ask, auto, read-only and locked.
fn by_mode(decide: impl Fn(Mode) -> Decision) -> [&'static str; 4] {
    Mode::ALL.map(|mode| verdict(&decide(mode)))
}
