//! What a `plugin.toml` grants. Its other keys are for `deepreef plugin build` to check.

use std::path::Path;

use serde::Deserialize;

use crate::hooks::Event;
use crate::process::{Command, Program};
use crate::{FailureKind, Result};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub serves: Option<String>,
    hooks: Vec<String>,
    pub session: bool,
    pub memory: bool,
    pub data: bool,
    pub settings: Vec<String>,
    workspace: Workspace,
    process: Process,
    pub http: Http,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Workspace {
    read: Vec<String>,
    write: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Process {
    programs: Vec<String>,
    network: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Http {
    hosts: Vec<String>,
    pub secrets: Vec<String>,
    pub origin_settings: Vec<String>,
}

/// `line` is what would grant it.
pub fn require(is_granted: bool, what: &str, line: &str) -> Result<()> {
    if is_granted {
        return Ok(());
    }
    let message = format!("This plugin may not {what}. Its plugin.toml would need {line}.");
    Err(FailureKind::Denied.because(message))
}

impl Manifest {
    pub fn check_read(&self, path: &Path) -> Result<()> {
        check_path(&self.workspace.read, "read", path)
    }

    pub fn check_write(&self, path: &Path) -> Result<()> {
        check_path(&self.workspace.write, "write", path)
    }

    pub fn check_command(&self, command: &Command) -> Result<()> {
        let Process { programs, network } = &self.process;
        let runs = |program| programs.iter().any(|granted| granted == "*" || granted == program);
        let (what, program) = match &command.program {
            Program::Shell(_) => ("shell lines", "*"),
            Program::Argv(argv) => {
                let empty = || FailureKind::Denied.because("The command is empty.");
                let program = argv.first().ok_or_else(empty)?.as_str();
                (program, program)
            }
        };
        let line = format!("`programs = [{program:?}]` under [process]");
        require(runs(program), &format!("run {what}"), &line)?;

        let all = Path::new(".");
        let is_total =
            runs("*") && *network && self.check_read(all).and(self.check_write(all)).is_ok();
        let lines = r#"`read = ["."]`, `write = ["."]`, `programs = ["*"]` and `network = true`"#;
        require(is_total || !command.unconfined, "leave the jail", lines)?;
        require(*network || !command.network, "use the network", "`network = true` under [process]")
    }

    pub fn check_host(&self, host: &str) -> Result<()> {
        let host = host.trim_matches(['[', ']']).trim_end_matches('.');
        let is_granted = self.http.hosts.iter().any(|pattern| matches(pattern, host));
        require(is_granted, &format!("reach {host}"), &format!("`hosts = [{host:?}]` under [http]"))
    }

    pub fn check_hook(&self, event: &Event) -> Result<()> {
        let moment = match event {
            Event::SessionStart => "session-start",
            Event::SessionEnd => "session-end",
            Event::Prompt(_) => "prompt",
            Event::BeforeTool(_) => "before-tool",
            Event::AfterTool(_) => "after-tool",
            Event::Stop(_) => "stop",
            Event::RunFinished(_) => "run-finished",
        };
        let is_listed = self.hooks.iter().any(|listed| listed == moment);
        require(is_listed, &format!("hear of {moment}"), &format!("`hooks = [{moment:?}]`"))
    }
}

fn check_path(granted: &[String], verb: &str, path: &Path) -> Result<()> {
    let covers =
        |prefix: &String| prefix == "." || path.starts_with(prefix.trim_start_matches("./"));
    let line = format!("`{verb} = [{path:?}]` under [workspace]");
    require(granted.iter().any(covers), &format!("{verb} {}", path.display()), &line)
}

/// `*` stands for any run of characters.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|name| {
        (0..=name.len()).filter_map(|skipped| name.get(skipped..)).any(|end| matches(rest, end))
    })
}
