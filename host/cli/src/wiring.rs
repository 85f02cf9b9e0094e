//! Puts a session together from the flags, the config and the parts.

use std::sync::Arc;
use std::time::Duration;

use deepreef_capability::{Bench, Setup, World};
use deepreef_config::{Agent, Config, Loaded, ModelName, WeakTier};
use deepreef_engine::{Limits, Models, OpenSession, Parts, Session, SessionInfo, Settings, Stored};
use deepreef_jail::{Layout, Tier};
use deepreef_permission::{Confinement, Policy};
use deepreef_protocol::Trust;
use deepreef_protocol::{Check, CheckSource, Event, Mode, Way};
use deepreef_runtime::{Plugin, PluginToolbox, Shelf};
use tokio::sync::mpsc::UnboundedSender;

use crate::args::RunArgs;
use crate::commands::undo::{discard_copy, has_unapplied_changes};
use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::providers::Providers;
use crate::terminal;

pub struct Wired {
    pub session: Session,
    /// From the flags and the config together.
    pub checks: Vec<Check>,
    pub protect: Vec<String>,
}

pub async fn wire(
    place: &Place,
    args: &RunArgs,
    title: &str,
    has_images: bool,
    events: UnboundedSender<Event>,
) -> Result<Wired> {
    let earlier = (args.continue_last || args.resume.is_some())
        .then(|| place.own_session(args.resume.as_deref()));
    let earlier = earlier.transpose()?.map(Stored::open).transpose()?;
    let (mode, Loaded { config, project_checks, .. }) =
        mode_and_config(place, args, earlier.as_ref())?;

    let remembered = |name: fn(&SessionInfo) -> &Option<String>| {
        name(&earlier.as_ref()?.stored.info).as_ref()?.parse().ok()
    };
    let worker = args.model.clone().or_else(|| remembered(|info| &info.worker));
    let supervisor = args.supervisor.clone().or_else(|| remembered(|info| &info.supervisor));
    let way = way(args, &config, supervisor.is_some())?;
    let models = connect(
        &Providers { home: &place.home, config: &config },
        worker.as_ref(),
        supervisor.as_ref(),
        way,
    )
    .await?;
    if let Some(blind) = [Some(&models.worker), models.supervisor.as_ref()]
        .into_iter()
        .flatten()
        .find(|model| has_images && !model.profile().takes_images)
    {
        return Err(Failure::usage(format!("{} does not take images", blind.profile().name)));
    }
    let instructions = deepreef_config::instructions(
        &place.home,
        place.trusted_workspace().filter(|_| mode != Mode::Locked),
    )?;
    let plugins = plugins(place)?;

    let info = SessionInfo {
        workspace: place.workspace.to_string_lossy().into_owned(),
        title: earlier
            .as_ref()
            .map_or_else(|| terminal::one_line(title, 80), |open| open.stored.info.title.clone()),
        worker: worker.map(String::from),
        supervisor: supervisor.map(String::from),
    };
    let open = match earlier {
        Some(mut open) => open.update(info).map(|()| open)?,
        None => place.store().create(info)?,
    };
    if mode != Mode::Locked {
        // It has nothing left to apply, and would be stale by the time it was next used.
        discard_copy(&open)?;
    }
    let world = world(place, &config, mode, args.accept_jail, &open.stored)?;
    let settings = Settings {
        workspace: open.stored.info.workspace.clone(),
        mode,
        way,
        instructions,
        pinned_tools: config.tools.pin.clone(),
        limits: Limits {
            rounds: config.workflow.rounds.get(),
            retries: config.workflow.retries,
            continuations: config.workflow.continuations,
        },
    };
    let toolbox = Arc::new(toolbox(plugins, &world, &config)?);
    let parts = Parts { models, toolbox, workbench: Arc::new(Bench::new(world)), settings };

    let users = args
        .check
        .iter()
        .chain(&config.workflow.checks)
        .map(|command| (command, CheckSource::User));
    let checks = users.chain(project_checks.iter().map(|command| (command, CheckSource::Project)));
    Ok(Wired {
        session: Session::new(open, parts, events)?,
        checks: checks
            .map(|(command, source)| Check { command: command.clone(), source })
            .collect(),
        protect: [&args.protect[..], &config.workflow.protect].concat(),
    })
}

fn mode_and_config(
    place: &Place,
    args: &RunArgs,
    earlier: Option<&OpenSession>,
) -> Result<(Mode, Loaded)> {
    let has_private_work =
        earlier.map(|open| has_unapplied_changes(place, &open.stored)).transpose()? == Some(true);
    let must_lock = match args.mode {
        Some(Mode::Locked) => true,
        Some(mode) if place.trust != Trust::Trusted => {
            return Err(Failure::usage(format!(
                "--mode {mode} needs a trusted folder. {}",
                place.distrust()
            )));
        }
        Some(_) if has_private_work => {
            return Err(Failure::usage(
                "this session has changes in its private copy: run `deepreef apply` first, or go on in --mode locked",
            ));
        }
        None if place.trust != Trust::Trusted => {
            terminal::note(format_args!(
                "Working locked, on a private copy. {}.",
                place.distrust()
            ));
            true
        }
        _ => has_private_work,
    };
    let loaded = place.config_with(place.trusted_workspace().filter(|_| !must_lock))?;
    let mode =
        if must_lock { Mode::Locked } else { args.mode.unwrap_or(loaded.config.permissions.mode) };
    // A config that asks for locked mode must not bring the project's config in with it.
    Ok((mode, if mode == Mode::Locked && !must_lock { place.config_with(None)? } else { loaded }))
}

fn way(args: &RunArgs, config: &Config, supervisor_by_flag: bool) -> Result<Way> {
    let has_supervisor = supervisor_by_flag || config.agents.supervisor.model.is_some();
    let configured = config.workflow.way.filter(|way| *way != Way::Alone || !supervisor_by_flag);
    match args.workflow.or(configured) {
        None if has_supervisor => Ok(Way::Loop),
        None | Some(Way::Alone) => Ok(Way::Alone),
        Some(way) if has_supervisor => Ok(way),
        Some(_) => Err(Failure::usage(
            "that workflow needs a Supervisor: pass --supervisor, or set agents.supervisor.model",
        )),
    }
}

async fn connect(
    providers: &Providers<'_>,
    worker: Option<&ModelName>,
    supervisor: Option<&ModelName>,
    way: Way,
) -> Result<Models> {
    let agents = &providers.config.agents;
    let connect = async |flag: Option<&ModelName>, agent: &Agent, is_used: bool| match flag
        .or(agent.model.as_ref())
    {
        Some(name) if is_used => providers.connect(name, agent).await.map(Some),
        _ => Ok(None),
    };
    Ok(Models {
        worker: match connect(worker, &agents.worker, true).await? {
            Some(model) => model,
            None => providers.discover(&agents.worker).await?,
        },
        supervisor: connect(supervisor, &agents.supervisor, way != Way::Alone).await?,
        stronger: connect(None, &agents.stronger, way == Way::Loop).await?,
    })
}

/// The built-in plugins, then the user's. One that cannot be used is a notice.
pub fn plugins(place: &Place) -> Result<Vec<Plugin>> {
    let mut plugins = deepreef_builtin::plugins().map_err(Failure::failed)?;
    for (name, error) in Shelf::new(place.home.plugins()).load_into(&mut plugins) {
        terminal::note(format_args!("The plugin {name} is not loaded: {error}."));
    }
    Ok(plugins)
}

fn toolbox(plugins: Vec<Plugin>, world: &Arc<World>, config: &Config) -> Result<PluginToolbox> {
    let limits = deepreef_runtime::Limits {
        time: Duration::from_secs(config.plugins.time_limit.get().into()),
        memory: (config.plugins.memory_limit_mb.get() as usize) << 20,
    };
    let toolbox = PluginToolbox::new(plugins, Arc::clone(world), limits);
    for name in &config.plugins.required {
        toolbox
            .require(name)
            .map_err(|why| Failure::usage(format!("the plugin {name} is required, and {why}")))?;
    }
    Ok(toolbox)
}

fn world(
    place: &Place,
    config: &Config,
    mode: Mode,
    accept: Option<WeakTier>,
    session: &Stored,
) -> Result<Arc<World>> {
    let rules = config.permissions.clone();
    let setup = Setup {
        layout: layout(place, config),
        accepted: accept.or(config.jail.accept).map_or(Tier::Namespaces, tier),
        policy: Policy {
            allow: rules.allow,
            ask: rules.ask,
            deny: rules.deny,
            ..Policy::new(mode, Confinement::Full)
        },
        session_id: session.id.clone(),
        session_folder: session.folder.clone(),
        project_folder: place.project_state(),
        undo_bytes: undo_bytes(config),
    };
    World::new(setup).map_err(Failure::failed)
}

pub fn undo_bytes(config: &Config) -> u64 {
    u64::from(config.undo.max_size_mb.get()) << 20
}

pub fn layout(place: &Place, config: &Config) -> Layout {
    let home = std::env::home_dir().unwrap_or_else(|| place.home.path().to_owned());
    let jail = &config.jail;
    let usual = Layout::new(
        place.workspace.clone(),
        place.home.path().into(),
        home.clone(),
        place.project_state().join("cache"),
    );
    Layout {
        read: jail.read.iter().map(|root| root.under(&home)).collect(),
        write: jail.write.iter().map(|root| root.under(&home)).collect(),
        pass_env: jail.env.iter().map(|name| name.0.clone()).collect(),
        host_ports: jail.host_ports.iter().map(|port| port.get()).collect(),
        published_ports: jail.published_ports.iter().map(|port| port.get()).collect(),
        strongest: jail.tier.map_or(usual.strongest, tier),
        ..usual
    }
}

fn tier(weak: WeakTier) -> Tier {
    match weak {
        WeakTier::Landlock => Tier::Landlock,
        WeakTier::Seatbelt => Tier::Seatbelt,
        WeakTier::None => Tier::None,
    }
}
