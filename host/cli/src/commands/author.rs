//! `deepreef plugin new` and `deepreef plugin build`.

use std::path::Path;

use deepreef_author::{AuthorError, Builder};
use deepreef_jail::Tier;

use crate::args::AuthorCommand;
use crate::failure::{Failure, Result};
use crate::jail::{accepted_tier, layout};
use crate::place::Place;
use crate::terminal::{confirm, is_attended, say};

pub async fn run(place: &Place, command: AuthorCommand) -> Result {
    match command {
        AuthorCommand::New { name, lang } => {
            let built_in = deepreef_builtin::plugins().map_err(Failure::failed)?;
            if built_in.iter().any(|plugin| plugin.name() == name) {
                return Err(Failure::usage(format!("{name} is the name of a built-in plugin")));
            }
            deepreef_author::create(&place.workspace, &name, lang)?;
            say(format_args!("Made the project {name}. Next:"));
            say(format_args!("  deepreef plugin build {name}\n  deepreef plugin install {name}"));
        }
        AuthorCommand::Build { folder } => {
            let wasm =
                deepreef_author::build(&builder(place, &folder.unwrap_or_default())?).await?;
            let shown = wasm.strip_prefix(&place.workspace).unwrap_or(&wasm);
            say(format_args!("Built {}", shown.display()));
        }
    }
    Ok(())
}

pub fn builder(place: &Place, folder: &Path) -> Result<Builder> {
    let (config, project) = (place.config()?.config, place.workspace.join(folder));
    let project = project.canonicalize().map_err(|_| AuthorError::NotAProject(project))?;
    let builder = Builder::new(layout(&place.home, &project, &config))?;
    // Landlock holds a build to the project too, though not away from its `.git`.
    if builder.tier() < accepted_tier(&config).min(Tier::Seatbelt) {
        let question =
            "This machine has no jail, so the project's code would run as you. Build it?";
        if !is_attended() {
            return Err(Failure::needs_user(
                "this machine has no jail to build in: see `deepreef doctor`",
            ));
        }
        confirm(question, false)?;
    }
    Ok(builder)
}

impl From<AuthorError> for Failure {
    fn from(error: AuthorError) -> Self {
        use AuthorError::{BadName, Exists, NotAProject};
        if matches!(error, BadName(_) | Exists(_) | NotAProject(_)) {
            Self::usage(error)
        } else {
            Self::failed(error)
        }
    }
}
