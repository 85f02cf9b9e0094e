//! An undo, a redo or an apply, worked out for any client to show before it is made.

use std::fmt;
use std::path::Path;

use deepreef_capability::{history, private_folder, real_tree, secrets};
use deepreef_checkpoint::{Direction, Error, History, Patch, Plan, Preview, PrivateCopy};
use deepreef_engine::{OpenSession, Stored};
use deepreef_protocol::{Gist, Remark, Revision};
use deepreef_tree::Tree;

use crate::failure::{Exit, Failure, Result};
use crate::place::Place;
use crate::service::rig::undo_bytes;

/// A change to the real folder that has been worked out and not made. It prints as its preview.
pub struct Proposal {
    history: History,
    kind: Kind,
}

enum Kind {
    Revert(Plan),
    Apply { copy: Box<PrivateCopy>, patch: Patch, session: String },
}

impl Proposal {
    /// `None` when `session` has nothing to apply.
    pub fn new(
        place: &Place,
        revision: Revision,
        session: Option<&Stored>,
    ) -> Result<Option<Self>> {
        let tree = real_tree(&place.workspace, place.home.path()).map_err(Failure::failed)?;
        // A typo in the config must not stand between the user and their files.
        let cap = place.config_with(None).map_or(u64::MAX, |loaded| undo_bytes(&loaded.config));
        let history = history(&tree, &place.project_state(), cap);
        let revert = |plan: Result<Option<Plan>, Error>| {
            let nothing = || Failure::of(Exit::Failed, Gist::NothingTo(revision));
            plan.map_err(Failure::failed)?.map(Kind::Revert).ok_or_else(nothing)
        };
        let kind = match (revision, session) {
            (Revision::Undo, _) => Some(revert(history.plan_undo())?),
            (Revision::Redo, _) => Some(revert(history.plan_redo())?),
            (Revision::Apply, None) => None,
            (Revision::Apply, Some(session)) => patch(place, &tree, session)?
                .filter(|(_, patch)| !patch.preview.is_empty())
                .map(|(copy, patch)| Kind::Apply {
                    copy: Box::new(copy),
                    patch,
                    session: session.id.clone(),
                }),
        };
        Ok(kind.map(|kind| Self { history, kind }))
    }

    fn preview(&self) -> &Preview {
        match &self.kind {
            Kind::Revert(plan) => &plan.preview,
            Kind::Apply { patch, .. } => &patch.preview,
        }
    }

    pub fn diff(&self) -> String {
        self.preview().entries.iter().map(|entry| entry.diff.as_str()).collect()
    }

    /// What the diff does not say.
    pub fn notes(&self) -> Vec<Remark> {
        let (preview, name) = (self.preview(), |path: &Path| path.display().to_string());
        let inferred = preview.entries.iter().filter(|entry| entry.is_inferred && !entry.is_folder);
        let mut notes: Vec<_> =
            inferred.map(|entry| Gist::Inferred { path: name(&entry.path) }).collect();
        notes.extend(preview.not_covered.iter().map(|path| Gist::NotCovered { path: name(path) }));
        if let Kind::Revert(plan) = &self.kind {
            notes.insert(0, Gist::OfTask { label: plan.label.clone() });
            notes.extend(plan.caveats());
        }
        notes.into_iter().map(Remark::from).collect()
    }

    pub fn refuse_conflicts(&self) -> Result {
        match &self.preview().conflicts[..] {
            [] => Ok(()),
            conflicts => Err(Failure::failed(Error::Conflicts(conflicts.to_vec()))),
        }
    }

    /// Returns what to tell the user.
    pub fn commit(self) -> Result<Remark> {
        let (result, done) = match &self.kind {
            Kind::Revert(plan) if plan.direction == Direction::Redo => {
                (self.history.commit(plan), Gist::Revised(Revision::Redo))
            }
            Kind::Revert(plan) => (self.history.commit(plan), Gist::Revised(Revision::Undo)),
            Kind::Apply { patch, .. } if !is_pending(&patch.preview) => {
                (Ok(()), Gist::NothingTo(Revision::Apply))
            }
            Kind::Apply { copy, patch, session } => {
                (copy.apply(patch, &self.history, session), Gist::Revised(Revision::Apply))
            }
        };
        result.map(|()| done.into()).map_err(Failure::failed)
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Revert(plan) => write!(
                f,
                "{:?} {:?}, of session {}:\n{plan}",
                plan.direction, plan.label, plan.session
            ),
            Kind::Apply { patch, .. } => patch.preview.fmt(f),
        }
    }
}

/// Deletes the session's private copy, applied or not.
pub fn discard_copy(session: &OpenSession) -> Result {
    PrivateCopy::discard(&private_folder(&session.stored.folder)).map_err(Failure::failed)
}

pub fn has_unapplied_changes(place: &Place, session: &Stored) -> Result<bool> {
    if !private_folder(&session.folder).exists() {
        return Ok(false);
    }
    match real_tree(Path::new(&session.info.workspace), place.home.path()) {
        Ok(tree) => {
            Ok(patch(place, &tree, session)?.is_some_and(|(_, patch)| is_pending(&patch.preview)))
        }
        // With its folder gone, the copy may be all that is left of the work.
        Err(_) => Ok(true),
    }
}

fn patch(place: &Place, real: &Tree, session: &Stored) -> Result<Option<(PrivateCopy, Patch)>> {
    let copy =
        PrivateCopy::open(real, &private_folder(&session.folder)).map_err(Failure::failed)?;
    let Some(copy) = copy else { return Ok(None) };
    // What a killed apply left half done must not pass for applied.
    history(real, &place.home.project(real.path()), u64::MAX).recover().map_err(Failure::failed)?;
    let secrets = secrets(real, &session.folder).map_err(Failure::failed)?;
    let patch = copy.patch(&secrets).map_err(Failure::failed)?;
    Ok(Some((copy, patch)))
}

fn is_pending(preview: &Preview) -> bool {
    !(preview.entries.is_empty() && preview.conflicts.is_empty())
}
