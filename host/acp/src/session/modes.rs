//! The four modes, as an editor lists them.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{SessionMode, SessionModeState};
use deepreef_protocol::Mode;

use crate::errors::invalid;

pub fn state(current: Mode) -> SessionModeState {
    let describe = |mode: Mode| {
        let (name, description) = match mode {
            Mode::Ask => ("Ask", "Asks before edits, and before commands that can change things"),
            Mode::Auto => ("Auto", "Edits and jailed commands run unasked"),
            Mode::ReadOnly => ("Read-only", "Changes nothing"),
            Mode::Locked => ("Locked", "Works on a private copy with no network, until /apply"),
        };
        SessionMode::new(mode.name(), name).description(description.to_owned())
    };
    SessionModeState::new(current.name(), Mode::ALL.map(describe).into())
}

pub fn named(name: &str) -> Result<Mode> {
    Mode::ALL.into_iter().find(|mode| mode.name() == name).ok_or_else(|| {
        invalid(format!("the mode {name:?} is none of {}", Mode::ALL.map(Mode::name).join(", ")))
    })
}
