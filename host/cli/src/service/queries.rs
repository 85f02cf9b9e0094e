//! Answers that change nothing. Slow ones are worked out on the side, and sent when they are ready.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use deepreef_capability::{Bench, real_tree};
use deepreef_config::{Grants, Home};
use deepreef_engine::Stored;
use deepreef_permission::Rule;
use deepreef_protocol::{
    Gist, Mode, Permissions, PluginSummary, Query, Revision, SessionSummary, Update, Workbench,
};
use deepreef_provider::list_models;
use deepreef_runtime::Plugin;
use deepreef_tree::Tree;
use nucleo_matcher::Matcher;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};

use super::Service;
use crate::commands::{config, plugin};
use crate::failure::{Exit, Failure, Result};
use crate::proposal::Proposal;
use crate::providers::Providers;
use crate::roster::Roster;

const SESSIONS_LISTED: usize = 100;
const FILES_INDEXED: usize = 200_000;
const FILES_OFFERED: usize = 30;

/// The workspace's paths, walked once for all the keystrokes between two jobs.
#[derive(Default)]
pub struct FileIndex(Arc<OnceLock<Vec<String>>>);

impl FileIndex {
    pub fn forget(&mut self) {
        *self = Self::default();
    }
}

impl Service {
    pub(super) fn answer(&mut self, query: Query) -> Result {
        let (home, config) = (self.place.home.clone(), self.loaded.config.clone());
        let update = match query {
            Query::Providers => {
                return self.later(async move {
                    Ok(Update::Providers(
                        Providers { home: &home, config: &config }.choices().await?,
                    ))
                });
            }
            Query::Models { provider } => {
                return self.later(async move {
                    let endpoint =
                        Providers { home: &home, config: &config }.reach(&provider).await?;
                    let models = list_models(&endpoint).await.map_err(Failure::failed)?;
                    Ok(Update::Models {
                        provider,
                        models: models.into_iter().map(|model| model.id).collect(),
                    })
                });
            }
            Query::Files(typed) => {
                let tree =
                    real_tree(&self.place.workspace, home.path()).map_err(Failure::failed)?;
                let index = Arc::clone(&self.files.0);
                let search = move || Update::Files {
                    paths: best_paths(index.get_or_init(|| paths(&tree)), &typed),
                    typed,
                };
                return self.later(async {
                    tokio::task::spawn_blocking(search).await.map_err(Failure::failed)
                });
            }
            Query::Sessions => listed(self.place.sessions()?),
            Query::AllSessions => listed(self.place.store().into_recent()?.flatten()),
            Query::Prompts => Update::Prompts(self.prompts().all()?),
            Query::Diff => Update::Diff(self.diff()?),
            Query::Context => match &self.session {
                Some(session) => Update::Context(session.context_use()?),
                None => return Err(Failure::of(Exit::Usage, Gist::NoContextYet)),
            },
            Query::Permissions => Update::Permissions(self.permissions()?),
            Query::Plugins => {
                let roster = Roster::new(&self.place);
                let plugins = roster.enabled(&self.loaded.config, |note| self.notify(note))?;
                Update::Plugins(plugins.iter().map(|it| summary(&home, it)).collect())
            }
            Query::Config => Update::Config {
                path: home.config().display().to_string(),
                text: config::printed(&self.loaded)?.to_string(),
            },
        };
        self.send(update);
        Ok(())
    }

    fn later(&self, answer: impl Future<Output = Result<Update>> + Send + 'static) -> Result {
        let updates = self.updates.clone();
        tokio::spawn(async move { updates.send(answer.await.unwrap_or_else(Update::from)).ok() });
        Ok(())
    }

    fn diff(&self) -> Result<String> {
        if self.mode == Mode::Locked && self.open.is_some() {
            let proposal = Proposal::new(&self.place, Revision::Apply, self.stored())?;
            return Ok(proposal.map(|proposal| proposal.diff()).unwrap_or_default());
        }
        let diffs = self.rig.iter().flat_map(|rig| Bench::new(Arc::clone(&rig.world)).diffs());
        Ok(diffs.map(|file| file.diff).collect())
    }

    fn permissions(&self) -> Result<Permissions> {
        let words = |rules: &[Rule]| rules.iter().map(Rule::to_string).collect();
        let granted = |folder: &Path| Grants::in_folder(folder).rules().map(|rules| words(&rules));
        let rules = &self.loaded.config.permissions;
        Ok(Permissions {
            allow: words(&rules.allow),
            ask: words(&rules.ask),
            deny: words(&rules.deny),
            for_session: self
                .stored()
                .map(|stored| granted(&stored.folder))
                .transpose()?
                .unwrap_or_default(),
            always: granted(&self.place.project_state())?,
        })
    }
}

fn listed(sessions: impl Iterator<Item = Stored>) -> Update {
    let summary = |session: Stored| SessionSummary {
        updated: jiff::Timestamp::try_from(session.updated).unwrap_or_default().as_millisecond(),
        id: session.id,
        workspace: session.info.workspace,
        title: session.info.title,
    };
    Update::Sessions(sessions.take(SESSIONS_LISTED).map(summary).collect())
}

fn summary(home: &Home, plugin: &Plugin) -> PluginSummary {
    let manifest = &plugin.descriptor.manifest;
    let rights = plugin::rights::of(home, &plugin.descriptor).unwrap_or_default();
    PluginSummary {
        name: manifest.name.clone(),
        version: manifest.version.clone(),
        tools: plugin.descriptor.tools.iter().map(|tool| tool.name.clone()).collect(),
        rights: rights.into_iter().map(|right| right.words).collect(),
    }
}

/// Shallow ones first, so that they win a tie.
fn paths(tree: &Tree) -> Vec<String> {
    let entries = tree.walk(Path::new(""), false).build().flatten().skip(1).take(FILES_INDEXED);
    let mut paths: Vec<_> = entries
        .map(|entry| {
            let slash = if entry.file_type().is_some_and(|kind| kind.is_dir()) { "/" } else { "" };
            (entry.depth(), format!("{}{slash}", tree.relative(entry.path()).display()))
        })
        .collect();
    paths.sort_unstable();
    paths.into_iter().map(|(_, path)| path).collect()
}

fn best_paths(paths: &[String], typed: &str) -> Vec<String> {
    let mut matcher = Matcher::new(nucleo_matcher::Config::DEFAULT.match_paths());
    let matches = Pattern::parse(typed, CaseMatching::Smart, Normalization::Smart)
        .match_list(paths, &mut matcher);
    matches.into_iter().take(FILES_OFFERED).map(|(path, _)| path.clone()).collect()
}
