//! Changing what the next job runs with, and telling the client how things stand.

use deepreef_config::{Agent, Declared, Grants, TrustStore, WeakTier, save_setting};
use deepreef_engine::Stored;
use deepreef_jail::{Jail, Tier};
use deepreef_protocol::{
    AgentStatus, Change, ClientServer, Gist, GoalChange, JailStatus, Mode, Operation, Role, Secret,
    Status, Trust, Update, Way,
};
use serde::Serialize;
use tokio::sync::mpsc::UnboundedReceiver;

use super::Service;
use super::choices::Choices;
use super::wiring::Connections;
use crate::commands::{login, session};
use crate::failure::{Failure, Result};
use crate::jail::{accepted_tier, layout};
use crate::logging;
use crate::providers::Providers;

impl Service {
    pub(super) fn stored(&self) -> Option<&Stored> {
        self.open.as_ref().map(|open| &open.stored)
    }

    pub(super) fn send_status(&self) {
        let config = &self.loaded.config;
        let agent = |agent: &Agent| {
            let profile = self.connections.get(agent).map(|model| model.profile());
            Some(AgentStatus {
                model: profile
                    .map(|profile| profile.name.clone())
                    .or(agent.model.clone().map(String::from))?,
                thinking: agent.thinking,
                harness: profile.map(|profile| profile.harness).or(agent.harness),
                context_window: profile.and_then(|profile| profile.context_window),
            })
        };
        let describe = |(tier, gaps): (Tier, _)| JailStatus {
            tier: tier.to_string(),
            gaps,
            is_accepted: tier >= accepted_tier(config),
        };
        let jail = self.jail.clone().map(|tried| tried.map(describe));
        self.send(Update::Status(Box::new(Status {
            workspace: self.place.workspace.to_string_lossy().into_owned(),
            trust: self.place.trust,
            session: self.stored().map(|stored| &stored.id).or(self.reserved.as_ref()).cloned(),
            is_busy: self.is_busy,
            mode: self.mode,
            way: config.workflow.way.unwrap_or(Way::Alone),
            worker: agent(&config.agents.worker),
            supervisor: config
                .agents
                .supervisor
                .model
                .as_ref()
                .and_then(|_| agent(&config.agents.supervisor)),
            jail,
            goal: self.stored().and_then(|stored| Some(stored.goal().ok()??.goal)),
            commands: self.commands.clone(),
            theme: config.ui.theme,
            language: config.ui.language,
        })));
    }

    pub(super) fn send_history(&self) -> Result {
        if let Some(stored) = self.stored() {
            self.send(Update::History(stored.events()?));
        }
        Ok(())
    }

    /// Learns the tier before the first command does, so that the user can be asked about it once.
    pub(super) fn try_jail(&mut self) {
        let layout = layout(&self.place.home, &self.place.workspace, &self.loaded.config);
        self.trial = Some(tokio::task::spawn_blocking(|| {
            let jail = Jail::start(layout).map_err(|error| error.to_string())?;
            Ok((jail.tier(), jail.gaps()))
        }));
    }

    /// Meanwhile it passes on what the jail's trial finds, which nothing waits for.
    pub(super) async fn next_operation(
        &mut self,
        operations: &mut UnboundedReceiver<Operation>,
    ) -> Option<Operation> {
        if let Some(trial) = &mut self.trial {
            let tried = tokio::select! {
                biased;
                tried = trial => tried.unwrap_or_else(|error| Err(error.to_string())),
                operation = operations.recv() => return operation,
            };
            (self.trial, self.jail) = (None, Some(tried));
            self.send_status();
        }
        operations.recv().await
    }

    pub(super) fn configure(&mut self, change: Change, save: bool) -> Result {
        let mut choices = self.choices.clone();
        let agent_key = |role: Role, key: &str| format!("agents.{role}.{key}");
        let (key, value) = match change {
            Change::Model(role, name) => {
                let parsed = name.as_deref().map(str::parse).transpose().map_err(Failure::usage)?;
                if let Some(deepreef_config::ModelName { provider, .. }) = &parsed {
                    Providers { home: &self.place.home, config: &self.loaded.config }
                        .locate(provider)?;
                }
                match (role, parsed) {
                    (Role::Supervisor, parsed) => {
                        (choices.supervisor, choices.way) = (Some(parsed), None)
                    }
                    (_, parsed) => choices.worker = parsed,
                }
                (agent_key(role, "model"), name)
            }
            Change::Thinking(role, thinking) => {
                choices.thinking.insert(role, thinking);
                (agent_key(role, "thinking"), word(thinking))
            }
            Change::Harness(role, harness) => {
                choices.harness.insert(role, harness);
                (agent_key(role, "harness"), word(harness))
            }
            Change::Way(way) => ("workflow.way".to_owned(), word(choices.way.insert(way))),
            Change::Mode(mode) => ("permissions.mode".to_owned(), word(choices.mode.insert(mode))),
            Change::Theme(theme) => ("ui.theme".to_owned(), word(choices.theme.insert(theme))),
            Change::Language(language) => {
                ("ui.language".to_owned(), word(choices.language.insert(language)))
            }
            Change::AcceptJail => {
                let tier = match self.jail.iter().flatten().map(|(tier, _)| tier).next() {
                    Some(Tier::Landlock) => WeakTier::Landlock,
                    Some(Tier::Seatbelt) => WeakTier::Seatbelt,
                    Some(Tier::None) => WeakTier::None,
                    Some(Tier::Namespaces) | None => return Ok(()),
                };
                ("jail.accept".to_owned(), word(choices.accept.insert(tier)))
            }
            Change::ForgetGrants => return self.forget_grants(),
        };
        self.adopt(choices)?;
        if save {
            save_setting(&self.place.home, &key, value.as_deref())?;
        }
        Ok(())
    }

    /// Takes on new choices, unless they do not go together.
    fn adopt(&mut self, choices: Choices) -> Result {
        let (mode, loaded) = choices.settle(&self.place, self.stored())?;
        if (mode == Mode::Locked) != (self.mode == Mode::Locked) {
            if self.is_busy {
                return Err(Failure::usage("locked mode cannot be entered or left during a run"));
            }
            self.drop_rig();
            loaded.ignored.iter().for_each(|note| self.notify(note));
        }
        if let Some(rig) = &self.rig {
            rig.world.set_terms(mode, accepted_tier(&loaded.config));
        }
        (self.choices, self.mode, self.loaded) = (choices, mode, loaded);
        Ok(())
    }

    /// Ends the jail with all that runs in it, and unmounts any private copy.
    pub(super) fn drop_rig(&mut self) {
        (self.session, self.retired) = (None, self.rig.take());
    }

    fn forget_grants(&mut self) -> Result {
        let folders =
            [Some(self.place.project_state()), self.stored().map(|stored| stored.folder.clone())];
        folders.iter().flatten().try_for_each(|folder| Grants::in_folder(folder).clear())?;
        self.rig.iter().for_each(|rig| rig.world.forget_grants());
        Ok(())
    }

    pub(super) fn trust(&mut self) -> Result {
        TrustStore::new(&self.place.home).add(&self.place.workspace)?;
        self.place.trust = Trust::Trusted;
        let mut choices = self.choices.clone();
        choices.mode = None;
        self.adopt(choices)
    }

    pub(super) fn declare(&mut self, servers: &[ClientServer]) -> Result {
        servers.iter().flat_map(|server| server.secrets.values()).for_each(logging::keep_secret);
        let mut choices = self.choices.clone();
        choices.servers.clear();
        for server in servers {
            match Declared::by_client(server) {
                Ok(declaration) => choices.servers.push(declaration),
                Err(why) => {
                    self.notify(format!("The MCP server {:?} is left out: {why}.", server.name))
                }
            }
        }
        self.adopt(choices)?;
        if self.rig.is_some() {
            self.drop_rig();
        }
        let why = match self.mode {
            Mode::Locked => "is not used in locked mode",
            _ => "is left out, as another has its name",
        };
        for server in &self.choices.servers {
            if !self.loaded.declarations.contains(server) {
                self.notify(format!("The editor's MCP server {} {why}.", server.name));
            }
        }
        Ok(())
    }

    pub(super) fn login(&mut self, provider: &str, key: &Secret) -> Result {
        let origin = login::store(&self.place, provider, key.expose())?;
        self.notify(Gist::KeyStored { origin });
        self.connections = Connections::default();
        Ok(())
    }

    pub(super) fn change_goal(&self, change: GoalChange) -> Result {
        session::change_goal(
            self.open.as_ref().ok_or_else(|| Failure::usage("there is no goal"))?,
            change,
        )
    }

    pub(super) fn open_session(&mut self, id: Option<&str>) -> Result {
        let stored = id.map(|id| self.place.own_session(Some(id))).transpose()?;
        let (mode, loaded) = self.choices.settle(&self.place, stored.as_ref())?;
        if stored.as_ref().map(|stored| &stored.id) != self.stored().map(|stored| &stored.id) {
            let open = stored.map(Stored::open).transpose()?;
            self.drop_rig();
            (self.open, self.mode, self.loaded, self.proposal) = (open, mode, loaded, None);
        }
        self.send_history()
    }
}

/// A value as the config spells it.
fn word(value: impl Serialize) -> Option<String> {
    Some(serde_json::to_value(value).ok()?.as_str()?.to_owned())
}
