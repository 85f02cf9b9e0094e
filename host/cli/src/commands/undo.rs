//! `deepreef undo` and `deepreef apply`: show, ask, then change the real folder all at once.

use deepreef_capability::private_folder;
use deepreef_protocol::Revision;

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::proposal::{Proposal, has_unapplied_changes};
use crate::terminal::{confirm, say};

pub fn undo(place: &Place, yes: bool, redo: bool) -> Result {
    let (revision, question) =
        if redo { (Revision::Redo, "Redo it?") } else { (Revision::Undo, "Undo it?") };
    Proposal::new(place, revision, None)?
        .map_or(Ok(()), |proposal| carry_out(proposal, question, yes))
}

pub fn apply(place: &Place, id: Option<&str>, yes: bool) -> Result {
    let mut locked = place.sessions()?.filter(|session| private_folder(&session.folder).exists());
    let session = if id.is_some() { Some(place.own_session(id)?) } else { locked.next() };
    // Its lock keeps a running agent from changing the copy between the preview and the write.
    let session =
        session.ok_or_else(|| Failure::usage("this folder has no locked session"))?.open()?;
    let stored = &session.stored;
    if let Some(proposal) = Proposal::new(place, Revision::Apply, Some(stored))? {
        say(format_args!("Apply {:?}, of session {}:", stored.info.title, stored.id));
        return carry_out(proposal, "Apply these changes?", yes);
    }
    say(format_args!("Session {} has nothing to apply.", stored.id));
    // It may have been turned down, so it is only named.
    let is_pending = |session: &_| has_unapplied_changes(place, session).unwrap_or(false);
    if let Some(older) = locked.take_while(|_| id.is_none()).find(is_pending) {
        say(format_args!(
            "An older one, {:?}, has: `deepreef apply {}`.",
            older.info.title, older.id
        ));
    }
    Ok(())
}

fn carry_out(proposal: Proposal, question: &str, yes: bool) -> Result {
    say(proposal.to_string().trim_end());
    proposal.refuse_conflicts()?;
    confirm(question, yes)?;
    say(proposal.commit()?);
    Ok(())
}
