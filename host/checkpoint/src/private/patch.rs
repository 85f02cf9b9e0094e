//! The difference between the copy and the real folder, and carrying it over.

use deepreef_tree::{Content, Ignores, Kind, Scope, Secrets, Transaction};

use super::PrivateCopy;
use super::bases::Base;
use crate::preview::Planner;
use crate::snapshot::{Present, Snapshot};
use crate::{History, Preview, Recorder, Result};

#[derive(Debug)]
pub struct Patch {
    /// `not_covered` names secrets, oversize files and the ignored files that tools wrote.
    pub preview: Preview,
    transaction: Transaction,
    /// What the real files will be afterwards.
    bases: Vec<Base>,
}

impl PrivateCopy {
    /// The changes that are not in the real folder yet, after [`History::recover`]. Needs no mount.
    pub fn patch(&self, secrets: &Secrets) -> Result<Patch> {
        let real = &self.view.real;
        self.locked(|state| {
            state.look()?;
            let tracker = &*state.tracker;
            let (mut planner, mut bases) = (Planner::new(real), Vec::new());
            for (path, earlier) in tracker.bases.paths.iter().rev() {
                let Some(&latest) = tracker.latest.get(path) else { continue };
                let present = Present::at(real, path)?;
                // An earlier base is there again if an apply has been undone.
                let is_at_base = earlier.iter().any(|base| present.is(base.real));
                let is_applied = earlier.last().is_some_and(|base| base.real == latest);
                if is_applied && (present.is(latest) || !is_at_base) {
                    continue;
                }

                let found = self.view.find(path)?;
                let content = found.map(|(tree, stat)| tree.content_of(path, &stat)).transpose();
                let is_secret = |content: &Option<Content>| {
                    present.stat.is_some_and(|stat| secrets.is_secret(path, &stat))
                        || (content.iter().filter(|content| !content.form.is_folder()))
                            .any(|content| secrets.would_be_secret(path, &content.bytes))
                };
                let is_folder = found.is_some_and(|(_, stat)| stat.kind == Kind::Folder);
                let is_patchable = tracker.watcher.scope().includes(path, is_folder);
                let Some(content) = content.ok().filter(|it| is_patchable && !is_secret(it)) else {
                    planner.preview.not_covered.extend((!is_folder).then(|| path.clone()));
                    continue;
                };

                let wanted = Snapshot::of(content.as_ref());
                if earlier.last().is_none_or(|base| base.real != wanted) {
                    bases.push(Base::new(path, wanted));
                } else if !is_at_base {
                    continue;
                }
                if present.is(wanted) {
                    continue;
                } else if is_at_base {
                    planner.set(path, &present, content, false);
                } else {
                    planner.preview.conflicts.push(path.clone());
                }
            }
            Ignores::check_all_read(real)?;
            let (preview, transaction) = planner.finish()?;
            Ok(Patch { preview, transaction, bases })
        })
    }

    /// Does all that the patch's preview shows, or nothing, as a run of `session` in `history`.
    pub fn apply(&self, patch: &Patch, history: &History, session: &str) -> Result<()> {
        patch.preview.refuse_conflicts()?;
        let label = "apply the private copy's changes".to_owned();
        history.begin_run(&crate::Task { session: session.to_owned(), number: 0, label })?;
        history.write(&patch.transaction)?;
        // After a kill here, the next patch finds that the real files are already as wanted.
        self.locked(|state| {
            state.tracker.bases.catch_up()?;
            state.tracker.bases.add(patch.bases.clone())
        })
    }
}
