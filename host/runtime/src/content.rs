//! The skills, rules, commands and profiles of all plugins together.

use std::sync::Arc;

use deepreef_protocol::{
    AgentProfile, CLIENT_COMMANDS, Catalog, CommandReply, CommandSummary, SkillSummary, ToolError,
    ToolErrorKind, first_word,
};

use crate::bindings::export;
use crate::bindings::exports::deepreef::plugin::content::{self as wit, Reply};
use crate::hooks::Unattended;
use crate::host::Host;
use crate::manifest::{NAME_RULE, is_name};
use crate::unit::{Unit, Visit};
use crate::{Descriptor, Plugin};

/// The Agent Skills format's own limit.
const DESCRIPTION_CHARS: usize = 1024;
/// What a pack's text calls the folder with its files, which is known only once it is installed.
pub const PACK_ROOT: &str = "${CLAUDE_PLUGIN_ROOT}";
/// Between a plugin's name and that of a command which it could not have for itself.
const QUALIFIER: char = ':';

/// Drops the commands that could not be typed, or would pass for another plugin's.
pub fn vet_commands(catalog: &mut wit::Catalog) {
    let unusable = catalog.commands.extract_if(.., |command| !is_name(&command.name));
    catalog.problems.extend(
        unusable.map(|it| format!("A command is left out: its name {:?} {NAME_RULE}.", it.name)),
    );
}

impl Descriptor {
    /// Renames to `PLUGIN:NAME` each command that a client or another plugin has, and says which.
    pub fn yield_commands(&mut self, others: &[Plugin]) -> Vec<String> {
        let is_taken = |name: &str| {
            CLIENT_COMMANDS.contains(&name)
                || others.iter().any(|other| other.descriptor.has_command(name))
        };
        let mut remarks = Vec::new();
        for command in self.catalog.commands.iter_mut().filter(|command| is_taken(&command.name)) {
            let qualified = format!("{}{QUALIFIER}{}", self.manifest.name, command.name);
            remarks.push(format!("/{} is taken, so this one is /{qualified}.", command.name));
            command.name = qualified;
        }
        remarks
    }

    fn has_command(&self, name: &str) -> bool {
        self.catalog.commands.iter().any(|command| command.name == name)
    }
}

impl From<wit::Catalog> for Catalog {
    fn from(catalog: wit::Catalog) -> Self {
        let line = |text: String| {
            text.split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .chars()
                .take(DESCRIPTION_CHARS)
                .collect()
        };
        let profile = |wit::Profile { name, description, prompt, read_only }| AgentProfile {
            name: line(name),
            description: line(description),
            prompt,
            read_only,
        };
        Self {
            skills: catalog
                .skills
                .into_iter()
                .map(|skill| SkillSummary {
                    name: line(skill.name),
                    description: line(skill.description),
                })
                .collect(),
            rules: catalog.rules,
            commands: catalog
                .commands
                .into_iter()
                .map(|command| CommandSummary {
                    name: line(command.name),
                    description: line(command.description),
                })
                .collect(),
            profiles: catalog.profiles.into_iter().map(profile).collect(),
        }
    }
}

impl Host {
    /// What the plugins described when they were compiled, and what they find now. Of two skills
    /// with one name, the first counts.
    pub async fn gather(self: &Arc<Self>, notify: impl Fn(String)) -> Catalog {
        let (mut all, mut skills) = (Catalog::default(), Vec::<(SkillSummary, usize)>::new());
        for (index, unit) in
            self.units.iter().enumerate().filter(|(_, unit)| unit.declaration.is_none())
        {
            let descriptor = &unit.plugin.descriptor;
            let mut found = Catalog::default();
            if descriptor.manifest.discovers && self.wakes(&unit.plugin) {
                let visit = Visit { read_only: true, loads_content: true, ..Unattended::visit() };
                match unit.call(self, visit, export!(content.call_discover())).await {
                    Ok(catalog) => {
                        catalog.problems.iter().cloned().for_each(&notify);
                        found = catalog.into();
                    }
                    Err(error) => notify(format!("{}: {error}", unit.name())),
                }
            }
            let root = self.setup.folders.assets(descriptor).unwrap_or_default();
            let rooted = |text: &str| text.replace(PACK_ROOT, &root.to_string_lossy());
            for catalog in [found, descriptor.catalog.clone()] {
                for skill in catalog.skills {
                    if skills.iter().all(|(known, _)| known.name != skill.name) {
                        let description = rooted(&skill.description);
                        skills.push((SkillSummary { description, ..skill }, index));
                    }
                }
                all.rules.extend(catalog.rules.iter().map(|rule| rooted(rule)));
                for profile in catalog.profiles {
                    if all.profiles.iter().all(|known| known.name != profile.name) {
                        let description = rooted(&profile.description);
                        let prompt = rooted(&profile.prompt);
                        all.profiles.push(AgentProfile { description, prompt, ..profile });
                    }
                }
            }
        }
        let skills = self.skills.get_or_init(|| skills).iter().map(|(skill, _)| skill);
        all.skills = skills.filter(|skill| is_for_model(skill)).cloned().collect();
        all
    }

    pub async fn load_skill(
        self: &Arc<Self>,
        name: String,
        file: Option<String>,
        visit: Visit,
    ) -> Result<String, ToolError> {
        let skills = self.skills.get().map(Vec::as_slice).unwrap_or_default();
        let is_offered = |skill: &&SkillSummary| visit.tool.is_none() || is_for_model(skill);
        let Some((skill, unit)) = skills.iter().find(|(skill, _)| skill.name == name) else {
            let offered = skills.iter().map(|(skill, _)| skill).filter(is_offered);
            let names: Vec<_> = offered.map(|skill| skill.name.as_str()).collect();
            let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            return Err(ToolErrorKind::NotFound
                .because(format!("There is no skill named {name}. There are: {names}.")));
        };
        // The model needs its other files once the user has started it.
        if file.is_none() && !is_offered(&skill) {
            return Err(ToolErrorKind::Denied
                .because(format!("Only the user can start this skill, with /skill {name}.")));
        }
        let visit = Visit { read_only: true, loads_content: true, session: None, ..visit };
        self.units[*unit]
            .call(self, visit, export!(content.call_load_skill(&name, file.as_deref())))
            .await
    }

    pub async fn run_command(
        self: &Arc<Self>,
        name: &str,
        arguments: &str,
        visit: Visit,
    ) -> Result<CommandReply, ToolError> {
        let plugin = self.plugins.iter().find(|plugin| plugin.descriptor.has_command(name));
        let plugin = plugin.ok_or_else(|| {
            ToolErrorKind::NotFound.because(format!("There is no command /{name}."))
        })?;
        let name = name.split_once(QUALIFIER).map_or(name, |(_, own)| own);

        let mut units: Vec<_> =
            self.units.iter().filter(|unit| Arc::ptr_eq(&unit.plugin, plugin)).collect();
        let (first, rest) = first_word(arguments.trim());
        let is_named = |unit: &&Arc<Unit>| {
            unit.declaration.as_ref().is_some_and(|declared| declared.name == first)
        };
        let arguments = if units.iter().any(is_named) {
            units.retain(is_named);
            rest
        } else {
            arguments.trim()
        };

        let mut texts = Vec::new();
        for unit in &units {
            let (name, arguments) = (name.to_owned(), arguments.to_owned());
            match unit
                .call(self, visit.clone(), export!(content.call_run_command(&name, &arguments)))
                .await
            {
                Ok(Reply::Prompt(prompt)) => {
                    return Ok(CommandReply::Prompt(unit.redact(self, prompt)));
                }
                Ok(Reply::Text(text)) => texts.push(unit.redact(self, text)),
                Err(error) if units.len() == 1 => return Err(error),
                Err(error) => texts.push(format!("{}: {error}", unit.name())),
            }
        }
        texts.extend(
            plugin
                .descriptor
                .manifest
                .serves
                .filter(|_| units.is_empty())
                .map(|kind| format!("The config has no [{kind}.NAME] table.")),
        );
        Ok(CommandReply::Text(texts.join("\n")))
    }
}

/// A description says when the model should use a skill. One that has none is the user's to start.
fn is_for_model(skill: &SkillSummary) -> bool {
    !skill.description.is_empty()
}
