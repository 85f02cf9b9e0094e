//! Skills, rules, slash commands and agent profiles.

pub use crate::bindings::content::exports::deepreef::plugin::content::{
    Catalog, Profile, Reply, Summary,
};
use crate::{FailureKind, Result};

/// Implement what the plugin has, and name the type under `content:` in [`plugin!`](crate::plugin).
pub trait Content {
    /// What is known when the plugin is compiled. Only `/assets` can be read.
    fn describe() -> Result<Catalog> {
        Ok(Catalog::default())
    }

    /// What is found when a session starts, if the manifest's `[wake]` holds.
    fn discover() -> Result<Catalog> {
        Ok(Catalog::default())
    }

    /// A skill's instructions, or one of its other files.
    fn load_skill(name: &str, _file: Option<&str>) -> Result<String> {
        Err(FailureKind::NotFound.because(format!("This plugin has no skill named {name}.")))
    }

    /// One of the commands that [`Self::describe`] gave.
    fn run_command(name: &str, _arguments: &str) -> Result<Reply> {
        Err(FailureKind::NotFound.because(format!("This plugin has no command /{name}.")))
    }
}

impl Catalog {
    /// A catalog of commands alone, each a name and a description.
    pub fn of_commands(commands: &[(&str, &str)]) -> Self {
        let summary = |&(name, description): &(&str, &str)| Summary {
            name: name.into(),
            description: description.into(),
        };
        Self { commands: commands.iter().map(summary).collect(), ..Self::default() }
    }
}

impl Default for Catalog {
    fn default() -> Self {
        let (skills, rules, commands, profiles, declarations, problems) = Default::default();
        Self { skills, rules, commands, profiles, declarations, problems }
    }
}
