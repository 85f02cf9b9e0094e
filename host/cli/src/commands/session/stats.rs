//! `deepreef session stats`.

use deepreef_engine::Stored;
use deepreef_report::{SessionTally, Stats};

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::terminal::{note, say};

pub fn run(place: &Place, all: bool, json: bool) -> Result {
    let mut stats = Stats::default();
    let mut count = |session: Stored| -> Result {
        if all || place.owns(&session) {
            let mut tally = SessionTally::default();
            super::read(&session, SessionTally::wants, |event| tally.add(event))?;
            stats.add(&session.id, tally);
        }
        Ok(())
    };
    for session in place.store().into_recent()? {
        if let Err(failure) = session.map_err(Failure::from).and_then(&mut count) {
            note(format_args!("Left out a session: {}", failure.message));
        }
    }
    if json {
        say(stats.json())
    } else {
        say(stats)
    }
    Ok(())
}
