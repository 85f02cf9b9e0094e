//! Puts an engine session together from the config and the parts.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use deepreef_capability::Bench;
use deepreef_config::Agent;
use deepreef_engine::{Limits, Models, OpenSession, Parts, Session, SessionInfo, Settings};
use deepreef_protocol::{Credentials, Gist, Mode, Model, Way, excerpt};
use deepreef_provider::Hosting;
use deepreef_tree::git_config;

use super::Service;
use super::rig::Rig;
use crate::failure::{Exit, Failure, Result};
use crate::proposal::discard_copy;
use crate::providers::Providers;
use crate::roster::Roster;

/// Connected models, by the settings that they were connected with.
#[derive(Default)]
pub struct Connections {
    models: HashMap<Agent, Arc<dyn Model>>,
    /// The local model that was found for a user who named none.
    found_locally: Option<String>,
}

impl Connections {
    pub fn get(&self, agent: &Agent) -> Option<&Arc<dyn Model>> {
        self.models.get(agent)
    }
}

impl Service {
    /// The session for one job. `title` names it if it is new.
    pub(super) async fn wire(
        &mut self,
        way: Way,
        title: &str,
        has_images: bool,
    ) -> Result<Arc<Session>> {
        let models = self.connect(way).await?;
        let readers = [Some(&models.worker), models.supervisor.as_ref()];
        if let Some(blind) =
            readers.into_iter().flatten().find(|model| has_images && !model.profile().takes_images)
        {
            let model = blind.profile().name.clone();
            return Err(Failure::of(Exit::Usage, Gist::TakesNoImages { model }));
        }
        let project = self.place.trusted_workspace().filter(|_| self.mode != Mode::Locked);
        let instructions = deepreef_config::instructions(&self.place.home, project)?;

        let stored = self.ensure_open(title)?.stored.clone();
        let rig = match self.rig.clone() {
            Some(mut rig) => {
                if rig.reload(&self.place, &self.loaded, |note| self.notify(note)).await? {
                    self.commands = self.plugin_commands();
                    self.notify("The plugins have changed, and are reloaded.");
                }
                rig
            }
            None => {
                if let Some(open) = self.open.as_ref().filter(|_| self.mode != Mode::Locked) {
                    // It has nothing left to apply, and would be stale by the time it was next used.
                    discard_copy(open)?;
                }
                let (place, loaded, notify) = (&self.place, &self.loaded, |note| self.notify(note));
                let roll = Roster::new(place).read(&loaded.config, notify)?;
                Rig::new(place, loaded, roll, self.mode, &stored.id, &stored.folder, notify).await?
            }
        };
        let Rig { world, toolbox, .. } = self.rig.insert(rig).clone();
        let config = &self.loaded.config;
        let settings = Settings {
            workspace: stored.info.workspace,
            mode: self.mode,
            way,
            instructions,
            pinned_tools: config.tools.pin.clone(),
            credentials: Credentials::in_git_config(&git_config(&self.place.workspace)),
            limits: Limits {
                rounds: config.workflow.rounds.get(),
                retries: config.workflow.retries,
                continuations: config.workflow.continuations,
            },
        };
        let (parts, updates) = (
            Parts {
                models,
                parsers: toolbox.clone(),
                test_runners: toolbox.clone(),
                toolbox,
                workbench: Arc::new(Bench::new(world)),
                settings,
            },
            self.updates.clone(),
        );
        Ok(Session::new(self.ensure_open(title)?, parts, updates)?)
    }

    fn ensure_open(&mut self, title: &str) -> Result<&OpenSession> {
        let earlier = self.open.as_ref().map(|open| &open.stored);
        let chosen = self.choices.or_those_of(earlier);
        // Kept, so that the session does not move to a hosted model once that server has stopped.
        let is_unnamed = self.loaded.config.agents.worker.model.is_none();
        let found = self.connections.found_locally.clone().filter(|_| is_unnamed);
        let info = SessionInfo {
            workspace: self.place.workspace.to_string_lossy().into_owned(),
            title: earlier.map_or_else(|| excerpt(title, 80), |stored| stored.info.title.clone()),
            mode: chosen.mode.filter(|mode| *mode != Mode::Auto),
            way: chosen.way,
            worker: chosen.worker.map(String::from).or(found),
            supervisor: chosen.supervisor.flatten().map(String::from),
        };
        match &mut self.open {
            Some(open) => Ok(open.update(info).map(|()| &*open)?),
            slot => {
                // An editor keeps its id if this fails.
                let open = self.place.store().create(self.reserved.clone(), info)?;
                self.reserved = None;
                Ok(slot.insert(open))
            }
        }
    }

    async fn connect(&mut self, way: Way) -> Result<Models> {
        let agents = self.loaded.config.agents.clone();
        let mut models = Models {
            worker: self.model_of(&agents.worker).await?,
            supervisor: None,
            stronger: None,
        };
        if way != Way::Alone {
            agents.supervisor.model.as_ref().ok_or_else(super::choices::needs_supervisor)?;
            models.supervisor = Some(self.model_of(&agents.supervisor).await?);
        }
        if way == Way::Loop && agents.stronger.model.is_some() {
            models.stronger = Some(self.model_of(&agents.stronger).await?);
        }
        Ok(models)
    }

    async fn model_of(&mut self, agent: &Agent) -> Result<Arc<dyn Model>> {
        if let Some(model) = self.connections.get(agent) {
            return Ok(Arc::clone(model));
        }
        let providers = Providers { home: &self.place.home, config: &self.loaded.config };
        let (endpoint, name) = match &agent.model {
            Some(name) => (providers.reach(&name.provider).await?, name.model.clone()),
            None => {
                let (endpoint, name) = providers.discover().await?;
                let is_local = endpoint.preset.is_some_and(|it| it.hosting == Hosting::Local);
                self.connections.found_locally =
                    is_local.then(|| format!("{}/{name}", endpoint.id));
                self.notify(format!(
                    "No model is configured, so this run uses {}/{name}.",
                    endpoint.id
                ));
                (endpoint, name)
            }
        };
        let connecting = providers.connect(endpoint, &name, agent);
        let slow = async {
            tokio::time::sleep(Duration::from_secs(2)).await;
            self.notify(Gist::Loading { model: name.to_string() });
            std::future::pending().await
        };
        let model = tokio::select! { model = connecting => model?, never = slow => never };
        self.connections.models.insert(agent.clone(), Arc::clone(&model));
        Ok(model)
    }
}
