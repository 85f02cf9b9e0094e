//! Defaults, then the user's file, then what a trusted project may add. Flags go on top, in the CLI.

use std::path::{Path, PathBuf};

use deepreef_protocol::{Declaration, DeclaredKind, Mode};
use toml::de::{DeTable, DeValue};

use crate::stored::{self, FORMAT};
use crate::subfolder::{rebased, seen_from};
use crate::trust::repository_root;
use crate::{Agent, Config, ConfigError, Declared, Home, mcp_json};

/// All that a project may set. None of it names an endpoint, a key or a grant.
const PROJECT_KEYS: &[&str] = &[
    "format",
    "agents",
    "workflow",
    "tools",
    "mcp",
    "lsp",
    "hooks",
    "plugins.wanted",
    "permissions.mode",
    "permissions.ask",
    "permissions.deny",
];

/// What word processors and web pages put for quotes and spaces, unseen.
const LOOKALIKES: [char; 5] = ['“', '”', '‘', '’', '\u{a0}'];

#[derive(Debug, Default)]
pub struct Loaded {
    pub config: Config,
    /// Apart from the user's own checks, because a project cannot approve what it asks for.
    pub project_checks: Vec<String>,
    /// The user's, and then the project's that have other names.
    pub declarations: Vec<Declaration>,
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
        let mut loaded = Self::default();
        if let Some(user) = Layer::read(home.config())? {
            (loaded.declarations, loaded.config) = (user.declarations(false)?, user.config);
            if !std::mem::take(&mut loaded.config.plugins.wanted).is_empty() {
                let place = Self::locate(home, "plugins.wanted");
                loaded
                    .ignored
                    .push(format!("{place}: plugins.wanted is ignored: it is for projects"));
            }
        }
        if let Some(workspace) = trusted_workspace {
            loaded.restrict(home, workspace)?;
            if let Some(layer) = Layer::of_project(home, workspace)? {
                loaded.declare(layer.declarations(true)?);
                loaded.add_project(layer);
            }
            // Other agents read this file too, so a fault in it stops nothing.
            let path = workspace.join(".mcp.json");
            let text = stored::read_text(&path).unwrap_or_else(|error| {
                loaded.ignored.push(format!("{error}. It is ignored."));
                None
            });
            match text.map(|text| mcp_json::of_project(&text)) {
                Some(Ok(servers)) => {
                    loaded.declare(servers.declarations);
                    loaded.config.permissions.deny.extend(servers.deny);
                    let placed = |note| format!("{}: {note}", path.display());
                    loaded.ignored.extend(servers.ignored.into_iter().map(placed));
                }
                Some(Err((line, message))) => loaded
                    .ignored
                    .push(format!("{}:{line}: it is ignored: {message}", path.display())),
                None => {}
            }
        }
        Ok(loaded)
    }

    /// The file and line where the user's config sets `key`, or something under it.
    pub fn locate(home: &Home, key: &str) -> String {
        let layer = Layer::read(home.config()).ok().flatten();
        format!("{}:{}", home.config().display(), layer.map_or(1, |layer| layer.line_of(key)))
    }

    /// Adds those whose names are free.
    pub fn declare(&mut self, declarations: Vec<Declaration>) {
        for new in declarations {
            if self
                .declarations
                .iter()
                .all(|known| (known.kind, &known.name) != (new.kind, &new.name))
            {
                self.declarations.push(new);
            }
        }
    }

    /// Takes from a trusted project, and from the repository that it is in, only what tightens policy.
    pub fn restrict(&mut self, home: &Home, workspace: &Path) -> Result<(), ConfigError> {
        let root = repository_root(workspace).filter(|root| *root != workspace);
        for folder in root.into_iter().chain([workspace]) {
            let Some(layer) = Layer::of_project(home, folder)? else { continue };
            let below = workspace.strip_prefix(folder).unwrap_or(workspace).to_string_lossy();
            let (ours, theirs) = (&mut self.config.permissions, &layer.config.permissions);
            ours.ask.extend(theirs.ask.iter().flat_map(|rule| seen_from(&below, rule)));
            ours.deny.extend(theirs.deny.iter().flat_map(|rule| seen_from(&below, rule)));
            for glob in &layer.config.workflow.protect {
                self.config.workflow.protect.push(glob.clone());
                self.config.workflow.protect.extend(rebased(&below, glob));
            }
            let guards = layer.config.hooks.len() + layer.config.workflow.checks.len();
            if folder != workspace && guards > 0 {
                let path = layer.path.display();
                self.ignored
                    .push(format!("{path}: its checks and hooks run only from that project's top"));
            }
            if layer.keys().iter().any(|(key, _)| key == "permissions.mode")
                && strictness(theirs.mode) > strictness(ours.mode)
            {
                ours.mode = theirs.mode;
            }
        }
        Ok(())
    }

    fn add_project(&mut self, layer: Layer) {
        let keys = layer.keys();
        let sets = |key: &str| keys.iter().any(|(set, _)| set == key);
        let mut ignore = |key: &str, why: &str| {
            let line = keys.iter().find(|(set, _)| set == key).map_or(1, |(_, line)| *line);
            self.ignored.push(format!("{}:{line}: {key} is ignored: {why}", layer.path.display()));
        };
        for (key, _) in &keys {
            if !PROJECT_KEYS.iter().any(|allowed| is_under(key, allowed)) {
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

        if sets("permissions.mode")
            && strictness(theirs.permissions.mode) < strictness(ours.permissions.mode)
        {
            ignore("permissions.mode", "a project may only tighten the mode");
        }
        ours.tools.pin.extend(theirs.tools.pin);
        ours.plugins.wanted = theirs.plugins.wanted;

        let (workflow, wanted) = (&mut ours.workflow, theirs.workflow);
        workflow.way = wanted.way.or(workflow.way);
        replace_if(sets("workflow.find_tests"), &mut workflow.find_tests, wanted.find_tests);
        replace_if(sets("workflow.rounds"), &mut workflow.rounds, wanted.rounds);
        replace_if(sets("workflow.retries"), &mut workflow.retries, wanted.retries);
        replace_if(
            sets("workflow.continuations"),
            &mut workflow.continuations,
            wanted.continuations,
        );
        self.project_checks = wanted.checks;
    }
}

fn is_under(key: &str, table: &str) -> bool {
    key.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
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
    fn of_project(home: &Home, folder: &Path) -> Result<Option<Self>, ConfigError> {
        // In the home folder it is the user's own file.
        let path = Some(Home::project_config(folder)).filter(|path| *path != home.config());
        Ok(path.map(Self::read).transpose()?.flatten())
    }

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
                let mut message = error.message().trim().to_owned();
                if text.lines().nth(line - 1).is_some_and(|line| line.contains(LOOKALIKES)) {
                    message += "; the line has a curly quote or a no-break space";
                }
                Err(ConfigError::Invalid { path, line, message })
            }
        }
    }

    fn declarations(&self, is_from_project: bool) -> Result<Vec<Declaration>, ConfigError> {
        let tables = [
            (DeclaredKind::Mcp, &self.config.mcp),
            (DeclaredKind::Lsp, &self.config.lsp),
            (DeclaredKind::Hooks, &self.config.hooks),
        ];
        let entries = tables
            .into_iter()
            .flat_map(|(kind, table)| table.iter().map(move |(name, entry)| (kind, name, entry)));
        let declare = |(kind, name, entry): (DeclaredKind, &String, &Declared)| {
            entry.clone().declare(kind, name, is_from_project).map_err(|message| {
                let line = self.line_of(&format!("{kind}.{name}"));
                ConfigError::Invalid { path: self.path.clone(), line, message }
            })
        };
        entries.map(declare).collect()
    }

    fn line_of(&self, key: &str) -> usize {
        self.keys().iter().find(|(set, _)| is_under(set, key)).map_or(1, |(_, line)| *line)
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
