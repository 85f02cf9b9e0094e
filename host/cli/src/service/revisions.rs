//! Undo, redo and apply for a client: a preview, and then a confirmation.

use deepreef_protocol::{Gist, Revision, Update};

use super::Service;
use crate::failure::{Exit, Failure, Result};
pub(super) use crate::proposal::Proposal;

impl Service {
    pub(super) fn propose(&mut self, revision: Revision) -> Result {
        self.proposal = None;
        let proposal = Proposal::new(&self.place, revision, self.stored())?;
        let proposal =
            proposal.ok_or_else(|| Failure::of(Exit::Usage, Gist::NothingTo(revision)))?;
        proposal.refuse_conflicts()?;
        let (text, diff, notes) = (proposal.to_string(), proposal.diff(), proposal.notes());
        self.send(Update::Preview { revision, text, diff, notes });
        self.proposal = Some(proposal);
        Ok(())
    }

    pub(super) async fn confirm(&mut self) -> Result {
        let proposal =
            self.proposal.take().ok_or_else(|| Failure::usage("there is no preview to confirm"))?;
        if self.mode == deepreef_protocol::Mode::Locked {
            // The folder under an overlay must not change while it is mounted.
            self.drop_rig();
            self.close_retired().await;
        }
        let done = proposal.commit()?;
        self.files.forget();
        self.notify(done);
        Ok(())
    }
}
