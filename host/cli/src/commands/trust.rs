//! `deepreef trust`.

use std::path::PathBuf;

use deepreef_config::{Grants, TrustStore};
use deepreef_protocol::Trust;

use crate::args::TrustCommand;
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::terminal::say;

pub fn run(place: &Place, command: Option<TrustCommand>) -> Result {
    let store = TrustStore::new(&place.home);
    let grants = |folder: &PathBuf| Grants::in_folder(&place.home.project(folder));
    // A folder that is gone can still be removed.
    let real = |folder: Option<PathBuf>| {
        let path = place.workspace.join(folder.unwrap_or_default());
        path.canonicalize().unwrap_or(path)
    };
    match command.unwrap_or(TrustCommand::Add { folder: None }) {
        TrustCommand::Add { folder } => {
            let folder = real(folder);
            if !folder.is_dir() {
                return Err(Failure::usage(format!("{} is not a folder", folder.display())));
            }
            store.add(&folder)?;
            say(format_args!("Trusted {}.", folder.display()));
        }
        TrustCommand::List => {
            for folder in store.folders()? {
                let changed = store.check(&folder)? == Trust::Changed;
                say(format_args!(
                    "{}{}",
                    folder.display(),
                    if changed { " (changed since: not trusted now)" } else { "" }
                ));
                grants(&folder)
                    .rules()?
                    .iter()
                    .for_each(|rule| say(format_args!("  always allowed: {rule}")));
            }
        }
        TrustCommand::Remove { folder } => {
            let folder = real(folder);
            let had_grants = !grants(&folder).rules()?.is_empty();
            if had_grants {
                grants(&folder).clear()?;
            }
            if !store.remove(&folder)? && !had_grants {
                return Err(Failure::usage(format!(
                    "{} is not in `deepreef trust list`",
                    folder.display()
                )));
            }
            say(format_args!("No longer trusting {}.", folder.display()));
        }
    }
    Ok(())
}
