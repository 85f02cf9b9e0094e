//! Defaults, then the user's file, then what a trusted project may add. Flags go on top, in the CLI.

use std::path::{Path, PathBuf};

use deepreef_protocol::Mode;
use toml::de::{DeTable, DeValue};

use crate::stored::{self, FORMAT};
use crate::{Agent, Config, ConfigError, Home};

/// All that a project may set. None of it names an endpoint, a key or a grant.
const PROJECT_KEYS: &[&str] = &[
    "format",
    "agents",
    "workflow",
    "tools",
    "permissions.mode",
    "permissions.ask",
    "permissions.deny",
];

#[derive(Debug, Default)]
pub struct Loaded {
    pub config: Config,
    /// Apart from the user's own checks, because a project cannot approve what it asks for.
    pub project_checks: Vec<String>,
    /// What the project tried to set and may not.
    pub ignored: Vec<String>,
}

struct Layer {
    path: PathBuf,
    text: String,
    config: Config,
}

impl Loaded {
    pub fn new(home: &Home, trusted_workspace: Option<&Path>) -> Result<Self, ConfigError> {
        let user = Layer::read(home.config())?;
        let mut loaded =
            Self { config: user.map(|layer| layer.config).unwrap_or_default(), ..Self::default() };
        // In the home folder the two are one file.
        let project =
            trusted_workspace.map(Home::project_config).filter(|path| *path != home.config());
        if let Some(layer) = project.map(Layer::read).transpose()?.flatten() {
            loaded.add_project(layer);
        }
        Ok(loaded)
    }

    fn add_project(&mut self, layer: Layer) {
        let keys = layer.keys();
        let sets = |key: &str| keys.iter().any(|(set, _)| set == key);
        let mut ignore = |key: &str, why: &str| {
            let line = keys.iter().find(|(set, _)| set == key).map_or(1, |(_, line)| *line);
            self.ignored.push(format!("{}:{line}: {key} is ignored: {why}", layer.path.display()));
        };
        for (key, _) in &keys {
            let is_under = |allowed: &&str| {
                key.strip_prefix(allowed)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            if !PROJECT_KEYS.iter().any(is_under) {
                ignore(key, "only your own config may set it");
            }
        }

        let (ours, theirs) = (&mut self.config, layer.config.clone());
        let (agents, known) = (&mut ours.agents, &ours.providers);
        let models =
            [&agents.worker, &agents.supervisor, &agents.stronger].map(|agent| agent.model.clone());
        let is_chosen = |id: &str| {
            known.contains_key(id) || models.iter().flatten().any(|model| model.provider == id)
        };
        let roles: [(_, _, Agent); 3] = [
            ("worker", &mut agents.worker, theirs.agents.worker),
            ("supervisor", &mut agents.supervisor, theirs.agents.supervisor),
            ("stronger", &mut agents.stronger, theirs.agents.stronger),
        ];
        for (role, agent, wanted) in roles {
            match wanted.model {
                Some(model) if is_chosen(&model.provider) => agent.model = Some(model),
                Some(_) => ignore(
                    &format!("agents.{role}.model"),
                    "your own config does not name that provider",
                ),
                None => {}
            }
            agent.harness = wanted.harness.or(agent.harness);
            replace_if(
                sets(&format!("agents.{role}.thinking")),
                &mut agent.thinking,
                wanted.thinking,
            );
        }

        let is_tighter = strictness(theirs.permissions.mode) >= strictness(ours.permissions.mode);
        if sets("permissions.mode") && !is_tighter {
            ignore("permissions.mode", "a project may only tighten the mode");
        }
        replace_if(
            sets("permissions.mode") && is_tighter,
            &mut ours.permissions.mode,
            theirs.permissions.mode,
        );
        ours.permissions.ask.extend(theirs.permissions.ask);
        ours.permissions.deny.extend(theirs.permissions.deny);
        ours.tools.pin.extend(theirs.tools.pin);

        let (workflow, wanted) = (&mut ours.workflow, theirs.workflow);
        workflow.way = wanted.way.or(workflow.way);
        replace_if(sets("workflow.rounds"), &mut workflow.rounds, wanted.rounds);
        replace_if(sets("workflow.retries"), &mut workflow.retries, wanted.retries);
        replace_if(
            sets("workflow.continuations"),
            &mut workflow.continuations,
            wanted.continuations,
        );
        workflow.protect.extend(wanted.protect);
        self.project_checks = wanted.checks;
    }
}

fn replace_if<T>(condition: bool, slot: &mut T, value: T) {
    if condition {
        *slot = value;
    }
}

fn strictness(mode: Mode) -> u8 {
    match mode {
        Mode::Auto => 0,
        Mode::Ask => 1,
        Mode::ReadOnly => 2,
        Mode::Locked => 3,
    }
}

impl Layer {
    fn read(path: PathBuf) -> Result<Option<Self>, ConfigError> {
        let Some(text) = stored::read_text(&path)? else { return Ok(None) };
        let parsed = toml::from_str::<Config>(&text);
        let format = match &parsed {
            Ok(config) => config.format,
            // A later format may well have keys that this one lacks.
            Err(_) => text
                .parse::<toml::Table>()
                .ok()
                .and_then(|table| table.get("format")?.clone().try_into().ok()),
        };
        match (parsed, format) {
            (_, Some(found)) if found > FORMAT => Err(stored::newer(&path, found)),
            (Ok(config), _) => Ok(Some(Self { path, text, config })),
            (Err(error), _) => {
                let line = line_at(&text, error.span().map_or(0, |span| span.start));
                Err(ConfigError::Invalid { path, line, message: error.message().trim().to_owned() })
            }
        }
    }

    /// The dotted name and the line of each value in the file.
    fn keys(&self) -> Vec<(String, usize)> {
        let Ok(root) = DeTable::parse(&self.text) else { return Vec::new() };
        let (mut keys, mut tables) = (Vec::new(), vec![(String::new(), root.get_ref())]);
        while let Some((prefix, table)) = tables.pop() {
            for (key, value) in table {
                let name = format!("{prefix}{}", key.get_ref());
                match value.get_ref() {
                    DeValue::Table(inner) => tables.push((name + ".", inner)),
                    _ => keys.push((name, line_at(&self.text, key.span().start))),
                }
            }
        }
        keys.sort_by_key(|(_, line)| *line);
        keys
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}
