//! `deepreef check`.

use deepreef_config::FolderTestsFile;
use deepreef_protocol::{Gist, TestChoice};

use crate::failure::Result;
use crate::place::Place;
use crate::terminal::say;

pub fn run(place: &Place, choice: Option<TestChoice>) -> Result {
    say(choose(place, choice)?);
    Ok(())
}

/// Stores `choice`, if there is one, and says what then holds for the folder.
pub fn choose(place: &Place, choice: Option<TestChoice>) -> Result<Gist> {
    let file = FolderTestsFile::in_folder(&place.project_state());
    if let Some(choice) = choice {
        // What was learnt is forgotten too, so that `auto` starts afresh.
        file.update(|tests| {
            *tests = deepreef_protocol::FolderTests { choice, ..Default::default() }
        })?;
    }
    let tests = file.read()?;
    Ok(match tests.choice {
        TestChoice::Off => Gist::TestsOff,
        TestChoice::Command(command) => Gist::TestsChosen { command },
        TestChoice::Auto => Gist::TestsFound { command: tests.found },
    })
}
