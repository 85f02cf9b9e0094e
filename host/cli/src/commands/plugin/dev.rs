//! `deepreef plugin dev`. It only installs: agents notice that by themselves.

use std::path::Path;
use std::time::{Duration, SystemTime};

use deepreef_author::last_change;

use super::install::Installer;
use super::source::Source;
use crate::args::FetchArgs;
use crate::commands::author;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::note;

const LOOK_EVERY: Duration = Duration::from_millis(200);

pub async fn run(mut installer: Installer<'_>, folder: &Path) -> Result {
    let mut builder = author::builder(installer.place, folder)?;
    let mut built = last_change(folder)?;
    loop {
        let round = async {
            deepreef_author::build(&builder).await.map_err(Failure::failed)?;
            installer.install(Source::at(folder)?, &FetchArgs::default()).await
        };
        match round.await {
            Ok(()) => note("A running agent has it from your next message."),
            Err(failure) if failure.exit == Exit::Usage => return Err(failure),
            Err(failure) => note(format_args!("deepreef: {}", failure.message)),
        }
        // From here on an agent may be the one who saves, and the user has agreed to nothing of that.
        (installer.grant.yes, builder.may_download) = (false, false);
        note("Watching. Ctrl+C stops.");
        built = next_change(folder, built).await?;
    }
}

async fn next_change(folder: &Path, since: SystemTime) -> Result<SystemTime> {
    let mut misses = 0;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        match last_change(folder) {
            Ok(changed) if changed != since => return Ok(changed),
            Ok(_) => misses = 0,
            // An editor may be replacing the manifest.
            Err(_) if misses < 10 => misses += 1,
            Err(error) => return Err(error.into()),
        }
    }
}
