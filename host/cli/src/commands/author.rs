//! `deepreef plugin new` and `deepreef plugin build`.

use deepreef_author::AuthorError;

use crate::args::AuthorCommand;
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::terminal::say;

pub fn run(place: &Place, command: AuthorCommand) -> Result {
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
            let project = place.workspace.join(folder.unwrap_or_default());
            let wasm = deepreef_author::build(project.components().as_path(), place.home.path())?;
            let shown = wasm.strip_prefix(&place.workspace).unwrap_or(&wasm);
            say(format_args!("Built {}", shown.display()));
        }
    }
    Ok(())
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
