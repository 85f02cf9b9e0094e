//! `deepreef plugin dev`. It only installs: agents notice that by themselves.

use std::path::Path;
use std::time::Duration;

use super::install::Installer;
use super::source::Source;
use crate::args::FetchArgs;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::note;

const LOOK_EVERY: Duration = Duration::from_millis(200);

pub async fn run(mut installer: Installer<'_>, folder: &Path) -> Result {
    let last_change = || deepreef_author::last_change(folder);
    let mut built = last_change().map_err(Failure::usage)?;
    loop {
        let round = async {
            deepreef_author::build(folder, installer.place.home.path()).map_err(Failure::failed)?;
            installer.install(Source::at(folder)?, &FetchArgs::default()).await
        };
        match round.await {
            // An agent may be editing the project, so --yes is for what the user could have read.
            Ok(()) => installer.grant.yes = false,
            Err(failure) if failure.exit == Exit::Usage => return Err(failure),
            Err(failure) => note(format_args!("deepreef: {}", failure.message)),
        }
        note("Watching. A running agent has the new version from your next message. Ctrl+C stops.");
        // An editor may replace a file while the folder is being listed.
        built = loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if let Some(changed) = last_change().ok().filter(|changed| *changed != built) {
                break changed;
            }
        };
    }
}
