//! Telling the model of the errors that its edit has just made, and not of those that were there.

use std::time::{Duration, Instant};

use deepreef_sdk::hooks::ToolResult;
use deepreef_sdk::{FailureKind, Result, workspace};
use serde_json::{Value, json};

use crate::client::Client;
use crate::diagnostics::Problem;
use crate::places::bounded;
use crate::{source, uri};

const TIME: Duration = Duration::from_secs(5);
const MAX_ERRORS: usize = 10;
const MAX_BASELINES: usize = 64;

/// What a file was like before the next edit.
#[derive(Clone)]
pub enum Baseline {
    /// As the model read it. Its errors are asked for only if it is edited.
    Text(String),
    Problems(Vec<Problem>),
}

/// The protocol's `FileChangeType`.
#[derive(Clone, Copy)]
enum FileChange {
    Created = 1,
    Changed,
    Deleted,
}

impl FileChange {
    fn of(self, path: &str) -> Value {
        json!({ "uri": uri::from_path(path), "type": self as u8 })
    }
}

/// The one set last is last.
#[derive(Default)]
pub struct Baselines(Vec<(String, Baseline)>);

impl Baselines {
    pub fn set(&mut self, path: &str, baseline: Baseline) {
        self.forget(path);
        self.0.push((path.to_owned(), baseline));
        self.0.drain(..self.0.len().saturating_sub(MAX_BASELINES));
    }

    fn get(&self, path: &str) -> Option<&Baseline> {
        self.0.iter().find(|(known, _)| known == path).map(|(_, baseline)| baseline)
    }

    fn forget(&mut self, path: &str) {
        self.0.retain(|(known, _)| known != path);
    }
}

/// What to add to a tool's result.
pub fn after_tool(client: &mut Client, result: &ToolResult) -> Result<Option<String>> {
    if result.call.tool == "read_file" && !result.is_error {
        remember_text(client, &result.call.arguments);
    }
    let written = Vec::from_iter(result.written.iter().filter(|path| client.is_for(path)));
    if written.is_empty() || client.has_given_up() {
        return Ok(None);
    }
    if result.call.tool == "run_command" {
        note_changes(client, &written);
        return Ok(None);
    }
    let (name, deadline) = (client.entry.name.clone(), Instant::now() + TIME.min(client.timeout()));
    let (mut errors, mut unchecked) = (Vec::new(), Vec::new());
    let checked = announce(client, &written, deadline).and_then(|files| {
        files.iter().try_for_each(|(path, text)| {
            match text {
                Ok(text) => errors.extend(new_errors(client, path, text, deadline)?),
                Err(failure) if failure.kind == FailureKind::NotFound => {}
                Err(failure) => {
                    unchecked.push(format!("Not checked by {name}: {}", failure.message))
                }
            }
            Ok(())
        })
    });
    let mut news = Vec::from_iter(
        bounded(errors, MAX_ERRORS).map(|errors| format!("New errors, says {name}:\n{errors}")),
    );
    news.extend(bounded(unchecked, MAX_ERRORS));
    match checked {
        Ok(()) => {}
        // Silence would pass for a clean result.
        Err(failure) if failure.kind == FailureKind::TimedOut => {
            news.push(format!(
                "{name} has not finished checking this. {name}__diagnostics waits longer."
            ));
        }
        Err(failure) if news.is_empty() => return Err(failure),
        Err(_) => {}
    }
    Ok(Some(news.join("\n")).filter(|news| !news.is_empty()))
}

fn remember_text(client: &mut Client, arguments: &str) -> Option<()> {
    let arguments: Value = serde_json::from_str(arguments).ok()?;
    let path = arguments["path"].as_str().filter(|path| client.is_for(path))?;
    let path = client.real_path(path).ok().filter(|path| client.baselines.get(path).is_none())?;
    client.baselines.set(&path, Baseline::Text(source::load(&path).ok()?));
    Some(())
}

/// A command may change thousands of files, so they are not checked, and no server is started.
fn note_changes(client: &mut Client, paths: &[&String]) {
    let Some(server) = client.running() else { return };
    // Whether a file is new is not known, and a server looks further for one that is.
    let change = |path: &&String| match workspace::stat(path) {
        Ok(_) => vec![FileChange::Created.of(path), FileChange::Changed.of(path)],
        Err(_) => vec![FileChange::Deleted.of(path)],
    };
    server.files_changed(paths.iter().flat_map(change).collect());
}

/// Tells the server which files were written, and gives each with its text, if that can be had.
fn announce<'a>(
    client: &mut Client,
    written: &[&'a String],
    deadline: Instant,
) -> Result<Vec<(&'a str, Result<String>)>> {
    let (mut changes, mut files) = (Vec::new(), Vec::new());
    for path in written {
        let text = source::load(path);
        let change = match (&text, client.baselines.get(path)) {
            (Err(failure), _) if failure.kind == FailureKind::NotFound => {
                client.baselines.forget(path);
                FileChange::Deleted
            }
            (_, Some(_)) => FileChange::Changed,
            (_, None) => FileChange::Created,
        };
        changes.push(change.of(path));
        files.push((path.as_str(), text));
    }
    client.server(deadline)?.files_changed(changes);
    Ok(files)
}

fn new_errors(
    client: &mut Client,
    path: &str,
    text: &str,
    deadline: Instant,
) -> Result<Vec<String>> {
    let baseline = client.baselines.get(path).cloned();
    let server = client.server(deadline)?;
    let now = server.problems(path, text, deadline)?;
    let mut before = match baseline {
        // Most edits leave no error, and then the old text need not be checked at all.
        Some(Baseline::Text(old)) if now.iter().any(Problem::is_error) => {
            let before = server.problems(path, &old, deadline);
            server.show(path, text.to_owned());
            before?
        }
        Some(Baseline::Problems(before)) => before,
        _ => Vec::new(),
    };
    let is_new = |error: &&Problem| {
        let old = before.iter().position(|old| old.is_same_as(error));
        old.map(|index| before.swap_remove(index)).is_none()
    };
    let new = now.iter().filter(|problem| problem.is_error()).filter(is_new);
    let new = new.map(|error| error.describe(path)).collect();
    client.baselines.set(path, Baseline::Problems(now));
    Ok(new)
}
