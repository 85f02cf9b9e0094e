//! `deepreef undo` and `deepreef apply`: show, ask, then change the real folder all at once.

use std::path::Path;

use deepreef_capability::{history, private_folder, real_tree, secrets};
use deepreef_checkpoint::{Error, History, Patch, Preview, PrivateCopy};
use deepreef_engine::{OpenSession, Stored};
use deepreef_tree::Tree;

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::terminal::{confirm, one_line, say};
use crate::wiring::undo_bytes;

fn open(place: &Place) -> Result<(Tree, History)> {
    let tree = real_tree(&place.workspace, place.home.path()).map_err(Failure::failed)?;
    let history =
        history(&tree, &place.project_state(), undo_bytes(&place.config_with(None)?.config));
    Ok((tree, history))
}

pub fn undo(place: &Place, yes: bool, redo: bool) -> Result {
    let (_, history) = open(place)?;
    let (verb, plan) =
        if redo { ("Redo", history.plan_redo()) } else { ("Undo", history.plan_undo()) };
    let plan = plan.map_err(Failure::failed)?;
    let plan = plan.ok_or_else(|| {
        Failure::failed(format!("there is nothing to {} in this folder", verb.to_lowercase()))
    })?;

    say(format_args!("{verb} {:?}, of session {}:", one_line(&plan.label, 80), plan.session));
    say(plan.to_string().trim_end());
    agree(&plan.preview, &format!("{verb} it?"), yes)?;
    history.commit(&plan).map_err(Failure::failed)?;
    say(if redo { "Redone." } else { "Undone. `deepreef undo --redo` brings it back." });
    Ok(())
}

pub fn apply(place: &Place, id: Option<&str>, yes: bool) -> Result {
    let session = match id {
        Some(_) => Some(place.own_session(id)?),
        None => place.sessions()?.find(|session| private_folder(&session.folder).exists()),
    };
    // Its lock keeps a running agent from changing the copy between the preview and the write.
    let session =
        session.ok_or_else(|| Failure::usage("this folder has no locked session"))?.open()?;
    let (tree, history) = open(place)?;
    let id = &session.stored.id;
    let (copy, patch) = patch(&tree, &session.stored)?
        .ok_or_else(|| Failure::usage(format!("session {id} is not a locked one")))?;

    if !patch.preview.is_empty() {
        say(patch.preview.to_string().trim_end());
    }
    if !is_pending(&patch.preview) {
        say(format_args!("Session {id} has nothing to apply."));
        return Ok(());
    }
    agree(&patch.preview, "Apply these changes?", yes)?;
    copy.apply(&patch, &history, id).map_err(Failure::failed)?;
    say("Applied. `deepreef undo` takes it back.");
    Ok(())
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
        Ok(tree) => Ok(patch(&tree, session)?.is_some_and(|(_, patch)| is_pending(&patch.preview))),
        // With its folder gone, the copy may be all that is left of the work.
        Err(_) => Ok(true),
    }
}

fn patch(real: &Tree, session: &Stored) -> Result<Option<(PrivateCopy, Patch)>> {
    let copy =
        PrivateCopy::open(real, &private_folder(&session.folder)).map_err(Failure::failed)?;
    let Some(copy) = copy else { return Ok(None) };
    let secrets = secrets(real, &session.folder).map_err(Failure::failed)?;
    let patch = copy.patch(&secrets).map_err(Failure::failed)?;
    Ok(Some((copy, patch)))
}

fn is_pending(preview: &Preview) -> bool {
    !(preview.entries.is_empty() && preview.conflicts.is_empty())
}

fn agree(preview: &Preview, question: &str, yes: bool) -> Result {
    if !preview.conflicts.is_empty() {
        return Err(Failure::failed(Error::Conflicts(preview.conflicts.clone())));
    }
    confirm(question, yes)
}
