//! The top layer of config: flags, and then what the user changes while the program runs.

use std::collections::BTreeMap;

use deepreef_capability::{matches_anything, real_tree};
use deepreef_config::{Config, Loaded, ModelName, WeakTier};
use deepreef_engine::Stored;
use deepreef_protocol::{
    Check, Declaration, Gist, Harness, Language, Mode, Role, Theme, Thinking, Trust, Way,
};

use crate::args::Terms;
use crate::failure::{Exit, Failure, Result};
use crate::place::Place;
use crate::proposal::has_unapplied_changes;

#[derive(Clone, Default)]
pub struct Choices {
    pub worker: Option<ModelName>,
    /// `Some(None)` does without one, whatever the config says.
    pub supervisor: Option<Option<ModelName>>,
    pub thinking: BTreeMap<Role, Thinking>,
    pub harness: BTreeMap<Role, Harness>,
    pub way: Option<Way>,
    pub mode: Option<Mode>,
    pub accept: Option<WeakTier>,
    pub theme: Option<Theme>,
    pub language: Option<Language>,
    /// The client's own MCP servers.
    pub servers: Vec<Declaration>,
    checks: Vec<String>,
    protect: Vec<String>,
}

impl From<&Terms> for Choices {
    fn from(args: &Terms) -> Self {
        Self {
            worker: args.model.clone(),
            supervisor: args.supervisor.clone().map(Some),
            way: args.workflow,
            mode: args.mode,
            accept: args.accept_jail,
            checks: args.check.clone(),
            protect: args.protect.clone(),
            ..Self::default()
        }
    }
}

impl Choices {
    /// The mode and the config in force for `session`. The config always names a way.
    pub fn settle(&self, place: &Place, session: Option<&Stored>) -> Result<(Mode, Loaded)> {
        let must_lock = self.must_lock(place, session)?;
        let choices = self.or_those_of(session);
        let mut loaded =
            Loaded::new(&place.home, place.trusted_workspace().filter(|_| !must_lock))?;
        let mode = if must_lock {
            Mode::Locked
        } else {
            choices.mode.unwrap_or(loaded.config.permissions.mode)
        };
        if let Some(workspace) = place.trusted_workspace().filter(|_| mode == Mode::Locked) {
            // Locked mode obeys nothing of the project's, but must not allow more than the others.
            loaded = Loaded::new(&place.home, None)?;
            loaded.restrict(&place.home, workspace)?;
        }
        if mode != Mode::Locked {
            loaded.declare(self.servers.clone());
        }
        choices.apply(&mut loaded.config)?;
        Ok((mode, loaded))
    }

    /// A mistyped `--protect` would guard nothing, and the run could still end as verified.
    pub fn check_protected(&self, place: &Place, session: Option<&Stored>) -> Result {
        if !self.protect.is_empty() && self.protect.iter().all(|glob| glob.starts_with('!')) {
            return Err(Failure::usage("--protect has only exceptions, so it protects nothing"));
        }
        for glob in self.protect.iter().filter(|glob| !glob.starts_with('!')) {
            // An earlier run may have deleted the very files that are to be put back.
            let goal = session.map(Stored::goal).transpose()?.flatten();
            if goal.is_some_and(|goal| goal.protects(glob)) {
                continue;
            }
            let tree = real_tree(&place.workspace, place.home.path()).map_err(Failure::failed)?;
            if !matches_anything(&tree, glob).map_err(Failure::usage)? {
                return Err(Failure::usage(format!(
                    "--protect {glob} matches nothing here. To keep a file from being added, \
                     name it under workflow.protect in the config"
                )));
            }
        }
        Ok(())
    }

    /// A session keeps the models and the way that were chosen for it, and any mode but `auto`.
    pub fn or_those_of(&self, session: Option<&Stored>) -> Self {
        let parse = |name: &Option<String>| name.as_ref()?.parse().ok();
        Self {
            worker: self.worker.clone().or_else(|| parse(&session?.info.worker)),
            supervisor: self
                .supervisor
                .clone()
                .or_else(|| parse(&session?.info.supervisor).map(Some)),
            mode: self.mode.or_else(|| session?.info.mode),
            // Taking or dropping a Supervisor is a new choice of way, unless the old one fits it.
            way: self.way.or_else(|| {
                session?.info.way.filter(|way| {
                    self.supervisor.as_ref().is_none_or(|it| it.is_some() == (*way != Way::Alone))
                })
            }),
            ..self.clone()
        }
    }

    fn must_lock(&self, place: &Place, session: Option<&Stored>) -> Result<bool> {
        let is_trusted = place.trust == Trust::Trusted;
        let has_private_work =
            || session.map_or(Ok(false), |session| has_unapplied_changes(place, session));
        match self.mode {
            Some(Mode::Locked) => Ok(true),
            Some(mode) if !is_trusted => Err(Failure::usage(format!(
                "the mode {mode} needs a trusted folder. {}",
                place.distrust()
            ))),
            Some(_) if has_private_work()? => Err(Failure::of(Exit::Usage, Gist::Unapplied)),
            Some(_) => Ok(false),
            None => Ok(!is_trusted || has_private_work()?),
        }
    }

    fn apply(self, config: &mut Config) -> Result {
        let agents = &mut config.agents;
        let names_supervisor = matches!(self.supervisor, Some(Some(_)));
        agents.worker.model = self.worker.or(agents.worker.model.take());
        agents.supervisor.model = self.supervisor.unwrap_or(agents.supervisor.model.take());
        for (role, agent) in
            [(Role::Worker, &mut agents.worker), (Role::Supervisor, &mut agents.supervisor)]
        {
            agent.thinking = self.thinking.get(&role).copied().unwrap_or(agent.thinking);
            agent.harness = self.harness.get(&role).copied().or(agent.harness);
        }

        let configured = config.workflow.way.filter(|way| *way != Way::Alone || !names_supervisor);
        config.workflow.way = Some(match (self.way, agents.supervisor.model.is_some()) {
            (way, true) => way.or(configured).unwrap_or(Way::Loop),
            (None | Some(Way::Alone), false) => Way::Alone,
            (Some(_), false) => return Err(needs_supervisor()),
        });
        config.workflow.checks.splice(0..0, self.checks);
        if config.workflow.checks.iter().any(|check| Check::is_blank(check)) {
            return Err(Failure::usage(
                "a check has no command, so it would pass whatever the files hold",
            ));
        }
        config.workflow.protect.extend(self.protect);
        config.jail.accept = self.accept.or(config.jail.accept);
        config.ui.theme = self.theme.unwrap_or(config.ui.theme);
        config.ui.language = self.language.unwrap_or(config.ui.language);
        Ok(())
    }
}

pub fn needs_supervisor() -> Failure {
    Failure::of(Exit::Usage, Gist::NeedsSupervisor)
}
