//! What happened between two runs on the copy: a kill, or the user's edits to applied files.

use std::path::Path;

use deepreef_tree::{Content, Kind};

use super::PrivateCopy;
use super::bases::Base;
use super::run::Run;
use crate::Result;
use crate::edits::{Author, Edit};
use crate::preview::Planner;
use crate::snapshot::Present;

/// No task has this number, so what is logged under it is no task's doing.
const USER: u32 = 0;

impl PrivateCopy {
    /// Credits the run with what a killed one left unlogged, since nobody else writes to the copy.
    pub(super) fn take_in_unlogged(&self) -> Result<()> {
        self.locked(|state| {
            state.look()?;
            let (logged, tracker) = (state.run.last_states()?, &*state.tracker);
            let unlogged = tracker.bases.paths.iter().filter_map(|(path, bases)| {
                let before = logged.get(path).copied().or(bases.first().map(|base| base.real))?;
                let after = tracker.latest.get(path).copied().filter(|after| *after != before)?;
                Some(Edit {
                    path: path.clone(),
                    before,
                    after,
                    all_names: false,
                    is_ignored: false,
                })
            });
            state.run.add(&unlogged.collect::<Vec<_>>(), Author::Command)
        })
    }

    /// Where the user has edited a file since it was applied, gives the copy their version. Further
    /// work on the old one could never be applied.
    pub(super) fn take_in_edits(&self, may_read: &dyn Fn(&Path, &Content) -> bool) -> Result<()> {
        let (tree, real) = (self.tree()?, &self.view.real);
        self.locked(|state| {
            state.tracker.bases.catch_up()?;
            let was_applied =
                |bases: &Vec<Base>| bases.len() > 1 || bases.iter().any(|it| it.is_users);
            if !state.tracker.bases.paths.values().any(was_applied) {
                return Ok(());
            }
            state.look()?;
            let (mut planner, tracker) = (Planner::new(&tree), &*state.tracker);
            for (path, bases) in tracker.bases.paths.iter().filter(|(_, bases)| was_applied(bases))
            {
                let (theirs, ours) = (Present::at(real, path)?, Present::at(&tree, path)?);
                let is_edited = !bases.iter().any(|base| theirs.is(base.real));
                let is_applied = bases.last().is_some_and(|base| ours.is(base.real));
                let is_folder = |it: &Present| it.stat.is_some_and(|it| it.kind == Kind::Folder);
                if is_edited
                    && is_applied
                    && !is_folder(&theirs)
                    && !is_folder(&ours)
                    && let Ok(content) = real.content(path)
                    && content.as_ref().is_none_or(|content| may_read(path, content))
                {
                    planner.set(path, &ours, content, false);
                }
            }
            let (_, transaction) = planner.finish()?;
            self.journal(&tree)?.commit(&transaction)?;
            let edits: Vec<Edit> = transaction.steps().iter().map(Into::into).collect();
            Run::new(&self.folder, USER).add(&edits, Author::Tool)?;
            state.tracker.look(state.store)?;
            let bases = edits
                .iter()
                .map(|edit| Base { is_users: true, ..Base::new(&edit.path, edit.after) });
            state.tracker.bases.add(bases.collect())
        })
    }
}
