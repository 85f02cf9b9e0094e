//! The plugins, for a subcommand that needs them and no model or session.

use std::sync::Arc;

use deepreef_config::Loaded;
use deepreef_protocol::{
    Answer, Approval, BoxFuture, Caller, CancellationToken, CommandReply, Effect, Invocation, Mode,
    ToolOutcome, Toolbox,
};
use tempfile::TempDir;

use crate::failure::{Failure, Result};
use crate::headless::approve;
use crate::place::Place;
use crate::roster::{Roll, Roster};
use crate::service::rig::Rig;
use crate::terminal::{self, note};

pub struct Workshop {
    pub rig: Rig,
    /// Stands in for a session's folder.
    _scratch: TempDir,
}

impl Workshop {
    pub async fn open(place: &Place) -> Result<Self> {
        let loaded = place.config()?;
        let roll = Roster::new(place).read(&loaded.config, note)?;
        Self::with(place, &loaded, roll, Mode::ReadOnly).await
    }

    pub async fn with(place: &Place, loaded: &Loaded, roll: Roll, mode: Mode) -> Result<Self> {
        let scratch = tempfile::tempdir_in(place.home.path()).map_err(Failure::failed)?;
        let rig = Rig::new(place, loaded, roll, mode, "none", scratch.path(), note).await?;
        Ok(Self { rig, _scratch: scratch })
    }

    /// `arguments` is a JSON object.
    pub fn call(
        &self,
        tool: String,
        arguments: String,
        cancel: CancellationToken,
    ) -> BoxFuture<'_, ToolOutcome> {
        self.rig.toolbox.call(Invocation {
            tool,
            arguments,
            read_before_edit: false,
            cancel,
            caller: Arc::new(AtTerminal),
            session: None,
        })
    }

    /// What a slash command has to say.
    pub async fn command(&self, name: &str, arguments: &str) -> Result<String> {
        let reply = self
            .rig
            .toolbox
            .run_command(name, arguments, Arc::new(AtTerminal), CancellationToken::new())
            .await?;
        let (CommandReply::Text(text) | CommandReply::Prompt(text)) = reply;
        Ok(text)
    }
}

struct AtTerminal;

impl Caller for AtTerminal {
    fn ask(&self, approval: Approval) -> BoxFuture<'_, Answer> {
        Box::pin(async move {
            if terminal::is_attended() { approve(&approval) } else { Answer::Nobody }
        })
    }

    fn record(&self, effect: Effect) {
        tracing::debug!(?effect);
    }

    fn show_output(&self, _: String) {}

    fn warn(&self, text: String) {
        note(text);
    }
}
