//! Changing files: one permission decision, one checkpoint and one transaction for the whole set.

use std::path::Path;

use deepreef_permission::{Effect, WrittenPath};
use deepreef_protocol::{Action, Subject, ToolErrorKind};
use deepreef_tree::{Change, Digest, Step, Transaction};

use super::name;
use crate::Call;
use crate::error::{Result, failed, from_checkpoint, from_tree};

const DIFFED_BYTES: usize = 2 << 20;
const DIFF_BYTES: usize = 32 << 10;

/// A change as a plugin states it, on paths that are not yet resolved.
pub enum Edit {
    Create { path: String, contents: Vec<u8> },
    Replace { path: String, expected: Digest, contents: Vec<u8> },
    Delete { path: String, expected: Digest },
    Move { source: String, expected: Digest, destination: String, contents: Option<Vec<u8>> },
}

impl Call {
    pub async fn apply(&self, edits: Vec<Edit>) -> Result<()> {
        let world = &self.world;
        let changes = edits.into_iter().map(|edit| self.change(edit)).collect::<Result<_>>()?;
        let transaction = Transaction::prepare(&world.tree, changes).map_err(from_tree)?;
        let is_folder =
            |step: &&Step| step.after.as_ref().is_some_and(|after| after.form.is_folder());
        let steps: Vec<_> = transaction.steps().iter().filter(|step| !is_folder(step)).collect();
        if steps.is_empty() {
            return Ok(());
        }

        let paths: Vec<_> = steps.iter().map(|step| name(&step.path).into_owned()).collect();
        let written = steps.iter().zip(&paths).map(|(step, path)| self.vet(step, path));
        let written = written.collect::<Result<Vec<_>>>()?;
        let subject = || Subject::Write { paths: paths.clone(), diff: transaction.diff() };
        let permit = self.permit(Effect::Write { paths: &written }, subject).await?;

        self.check_abort()?;
        self.close_idle_window()?;
        world.recorder.write(&transaction).map_err(from_checkpoint)?;
        steps.iter().for_each(|step| self.advance_seen(step));
        // The log ends up in reports. A move shows a secret under its other name too, so all is left out.
        let has_secret = written.iter().any(|path| path.is_secret);
        let diff = if has_secret { String::new() } else { brief_diff(&transaction) };
        self.record(&permit, Action::Wrote { paths, diff });
        Ok(())
    }

    fn change(&self, edit: Edit) -> Result<Change> {
        Ok(match edit {
            Edit::Create { path, contents } => {
                Change::Create { path: self.resolve_file(&path)?, contents }
            }
            Edit::Replace { path, expected, contents } => {
                Change::Replace { path: self.resolve_file(&path)?, expected, contents }
            }
            Edit::Delete { path, expected } => {
                Change::Delete { path: self.resolve_name(&path)?, expected }
            }
            Edit::Move { source, expected, destination, contents } => {
                let (source, destination) =
                    (self.resolve_name(&source)?, self.resolve_file(&destination)?);
                Change::Move { source, expected, destination, contents }
            }
        })
    }

    /// Gathers what the policy needs to know of one path, after the refusals that no policy can lift.
    fn vet<'a>(&self, step: &Step, path: &'a str) -> Result<WrittenPath<'a>> {
        let world = &self.world;
        if world.is_protected(&step.path) {
            return Err(ToolErrorKind::Denied.because(format!(
                "{path} is protected: this task must be done without changing it."
            )));
        }
        if world.startup_files.iter().any(|file| step.path.starts_with(file)) {
            return Err(ToolErrorKind::Denied.because(format!(
                "Cannot write {path}: tools never change what the user's shell or git starts with."
            )));
        }
        let is_file = step.before.as_ref().is_some_and(|before| before.form.is_file());
        if self.authority.read_before_edit && is_file && !world.seen.lock().contains_key(&step.path)
        {
            return Err(ToolErrorKind::Conflict
                .because(format!("Read {path} before you change it. Nothing was written.")));
        }
        let linked_outside = step.changes_other_names()
            && world.tree.has_outside_links(&step.path).map_err(from_tree)?;
        Ok(WrittenPath { path, is_secret: self.is_secret(&step.path, step)?, linked_outside })
    }

    fn is_secret(&self, path: &Path, step: &Step) -> Result<bool> {
        let secrets = &self.world.secrets;
        let is_now = self
            .world
            .tree
            .stat(path)
            .map_err(failed)?
            .is_some_and(|stat| secrets.is_secret(path, &stat));
        Ok(is_now
            || step.after.as_ref().is_some_and(|after| secrets.would_be_secret(path, &after.bytes)))
    }

    /// The agent's own edit never makes a file stale, and never passes for having read it.
    fn advance_seen(&self, step: &Step) {
        let mut seen = self.world.seen.lock();
        let before = step.version_before().map(|before| before.digest);
        match step.version_after() {
            Some(after) if before.is_none() || seen.get(&step.path) == before.as_ref() => {
                seen.insert(step.path.clone(), after.digest);
            }
            Some(_) => {}
            None => drop(seen.remove(&step.path)),
        }
    }
}

/// For clients to show. A large change is not worth the time, nor the room in the log.
fn brief_diff(transaction: &Transaction) -> String {
    let contents =
        transaction.steps().iter().flat_map(|step| step.before.iter().chain(&step.after));
    if contents.map(|content| content.bytes.len()).sum::<usize>() > DIFFED_BYTES {
        return String::new();
    }
    let diff = transaction.diff();
    match diff.get(..diff.floor_char_boundary(DIFF_BYTES)).and_then(|head| head.rfind('\n')) {
        Some(end) if diff.len() > DIFF_BYTES => format!("{}\n…\n", &diff[..end]),
        _ => diff,
    }
}
