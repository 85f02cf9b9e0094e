//! `run_command`, and `job` for what it leaves running. The host jails the process and keeps its output.

use std::borrow::Cow;

use deepreef_sdk::process::{self, Command, JobReport, Program, Status};
use deepreef_sdk::{FailureKind, Result, tool};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

deepreef_sdk::plugin!(tools: [run_command, job]);

const DEFAULT_TIMEOUT: f64 = 120.0;
const MAX_TIMEOUT: f64 = 3600.0;
/// Long enough for a background job that cannot start to say so.
const BACKGROUND_GLANCE: f64 = 0.2;
const DEFAULT_POLL: f64 = 10.0;

#[derive(Deserialize, JsonSchema)]
struct RunArguments {
    command: CommandLine,
    /// seconds, default 120
    timeout: Option<f64>,
    /// returns a job to poll
    background: Option<bool>,
    network: Option<bool>,
    /// ask to leave the sandbox
    unconfined: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`command` as a shell line, or as an array of strings")]
enum CommandLine {
    Shell(String),
    Argv(Vec<String>),
}

impl JsonSchema for CommandLine {
    fn schema_name() -> Cow<'static, str> {
        "CommandLine".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({ "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" } }] })
    }
}

/// Run a bash line, or an argv, in a sandbox with no network unless asked for.
#[tool]
fn run_command(arguments: RunArguments) -> Result<String> {
    let program = match arguments.command {
        CommandLine::Shell(line) if !line.trim().is_empty() => Program::Shell(line),
        CommandLine::Argv(argv) if !argv.is_empty() => Program::Argv(argv),
        _ => return Err(FailureKind::InvalidArguments.because("The command is empty.")),
    };
    let command = Command {
        program,
        network: arguments.network.unwrap_or(false),
        unconfined: arguments.unconfined.unwrap_or(false),
    };
    let background = arguments.background.unwrap_or(false);
    let id = process::start(&command, background)?;
    if background {
        return Ok(describe(id, &process::wait(id, millis(BACKGROUND_GLANCE))?));
    }

    let timeout = arguments
        .timeout
        .filter(|&seconds| seconds > 0.0)
        .unwrap_or(DEFAULT_TIMEOUT)
        .min(MAX_TIMEOUT);
    let report = process::wait(id, millis(timeout))?;
    if !matches!(report.status, Status::Running) {
        return Ok(describe(id, &report));
    }
    let last_words = printed(&process::stop(id)?);
    let advice = "Give a longer timeout, or run it with background: true.";
    let message = format!("Stopped after {timeout} s. {advice}\n{}{last_words}", printed(&report));
    Err(FailureKind::TimedOut.because(message.trim_end()))
}

#[derive(Deserialize, JsonSchema)]
struct JobArguments {
    id: u32,
    /// default poll
    action: Option<Action>,
    /// seconds that a poll waits for the job to end, default 10
    timeout: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Poll,
    Stop,
}

/// Get a background job's new output, or stop it.
#[tool]
fn job(JobArguments { id, action, timeout }: JobArguments) -> Result<String> {
    let report = match action.unwrap_or(Action::Poll) {
        Action::Poll => {
            process::wait(id, millis(timeout.unwrap_or(DEFAULT_POLL).clamp(0.0, MAX_TIMEOUT)))?
        }
        Action::Stop => process::stop(id)?,
    };
    Ok(describe(id, &report))
}

fn millis(seconds: f64) -> u32 {
    (seconds * 1000.0) as u32
}

fn describe(id: u32, report: &JobReport) -> String {
    let status = match report.status {
        Status::Running => format!(
            r#"[job {id} is running; poll or stop it with the tool job: {{"id":{id},"action":"poll"}}]"#
        ),
        Status::Exited(code) => format!("[exit status {code}]"),
        Status::Signalled(signal) => format!("[ended by signal {signal}]"),
    };
    let note = report.note.as_ref().map(|note| format!("\n[{note}]")).unwrap_or_default();
    format!("{}{status}{note}", printed(report))
}

/// Empty, or ending in a newline.
fn printed(JobReport { output, .. }: &JobReport) -> String {
    let mut text = output.head.clone();
    if output.omitted > 0 {
        let more = output.spill.as_ref().map(|path| format!("; commands can read more in {path}"));
        text += &format!("\n[… {} bytes cut{}]\n", output.omitted, more.unwrap_or_default());
    }
    text += &output.tail;
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}
