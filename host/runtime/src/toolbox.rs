//! The engine's view of the plugins. Whatever a plugin does wrong costs the one call.

use std::sync::{Arc, OnceLock};

use deepreef_capability::{Authority, World};
use deepreef_protocol::{
    BoxFuture, Invocation, ToolError, ToolErrorKind, ToolOutcome, ToolSpec, Toolbox,
};
use wasmtime::component::{InstancePre, Linker};

use crate::instance::{Reach, Recipe, State};
use crate::watchdog::Watchdog;
use crate::{Limits, Plugin, linker};

const OUTPUT_BYTES: usize = 128 << 10;

pub struct PluginToolbox {
    tools: Vec<ToolSpec>,
    loader: Arc<Loader>,
    world: Arc<World>,
    limits: Limits,
}

struct Loader {
    plugins: Vec<Plugin>,
    linker: OnceLock<Result<Linker<State>, String>>,
}

impl Loader {
    fn link(&self, index: usize) -> Result<InstancePre<State>, String> {
        let make = || {
            linker::engine(None)
                .and_then(|engine| linker::linker(&engine))
                .map_err(|error| format!("{error:#}"))
        };
        self.plugins[index].link(self.linker.get_or_init(make).as_ref()?)
    }
}

impl PluginToolbox {
    pub fn new(plugins: Vec<Plugin>, world: Arc<World>, limits: Limits) -> Self {
        let tools = plugins.iter().flat_map(|plugin| &plugin.descriptor.tools);
        let tools = tools.filter(|tool| !world.denies_tool(&tool.name)).cloned().collect();
        Self { tools, loader: Arc::new(Loader { plugins, linker: OnceLock::new() }), world, limits }
    }

    /// Loads a plugin now and not on its first call, to learn whether it can be.
    pub fn require(&self, name: &str) -> Result<(), String> {
        let index = self.loader.plugins.iter().position(|plugin| plugin.name() == name);
        self.loader.link(index.ok_or("it is not installed, or cannot be loaded")?).map(drop)
    }

    async fn link(&self, index: usize) -> Result<InstancePre<State>, String> {
        if self.loader.plugins[index].is_linked() {
            return self.loader.link(index);
        }
        let loader = Arc::clone(&self.loader);
        tokio::task::spawn_blocking(move || loader.link(index))
            .await
            .map_err(|error| error.to_string())?
    }

    async fn run(&self, invocation: Invocation) -> Result<ToolOutcome, ToolError> {
        let Invocation { tool, arguments, read_before_edit, cancel, caller, session } = invocation;
        let found = self.loader.plugins.iter().enumerate().find_map(|(index, plugin)| {
            Some((index, plugin, plugin.descriptor.tools.iter().find(|spec| spec.name == tool)?))
        });
        let (index, plugin, spec) = found.ok_or_else(|| {
            ToolErrorKind::UnknownTool.because(format!("There is no tool {tool}."))
        })?;
        let name: Arc<str> = plugin.name().into();
        let crashed = |why: String| {
            ToolErrorKind::Crashed.because(format!("The plugin {name} failed: {why}"))
        };

        let abort = cancel.child_token();
        let pre = self.link(index).await.map_err(crashed)?;
        let recipe = Recipe {
            pre,
            plugin: Arc::clone(&name),
            memory: self.limits.memory,
            abort: abort.clone(),
        };
        let authority = Authority {
            plugin: Arc::clone(&name),
            tool: tool.clone(),
            grant: Arc::clone(&plugin.grant),
            read_only: spec.read_only,
            read_before_edit,
        };
        let reach =
            Arc::new(Reach { call: self.world.call(authority, caller, abort.clone()), session });

        let engine = recipe.pre.engine().clone();
        let watchdog = Watchdog { engine: &engine, abort: &abort, limit: self.limits.time };
        let work = call_guest(recipe, Arc::clone(&reach), tool, arguments);
        let (returned, aftermath) = watchdog
            .run(|| reach.call.is_waiting(), work)
            .await
            .map_err(|error| crashed(error.to_string()))?;

        let result = match returned {
            Some(Ok(result)) if result.is_ok() || !abort.is_cancelled() => result,
            Some(Err(why)) if !abort.is_cancelled() => Err(crashed(why)),
            _ if cancel.is_cancelled() => Err(ToolErrorKind::Cancelled.because("Cancelled.")),
            _ => Err(ToolErrorKind::TimedOut.because(format!(
                "The plugin {name} was stopped at its time limit of {} s.",
                self.limits.time.as_secs()
            ))),
        };
        let mut outcome = ToolOutcome {
            files_state: aftermath.files_state,
            waited: aftermath.waited,
            command_failed: aftermath.command_failed,
            ..result.into()
        };
        if outcome.text.len() > OUTPUT_BYTES {
            let cut = outcome.text.len() - OUTPUT_BYTES;
            outcome.text = format!(
                "{}\n[… {cut} more bytes were cut]",
                &outcome.text[..outcome.text.floor_char_boundary(OUTPUT_BYTES)]
            );
        }
        Ok(outcome)
    }
}

/// `None` if it was aborted while waiting, and `Err` if it trapped.
type Returned = Option<Result<Result<String, ToolError>, String>>;

async fn call_guest(
    recipe: Recipe,
    reach: Arc<Reach>,
    tool: String,
    arguments: String,
) -> (Returned, deepreef_capability::Aftermath) {
    let mut store = recipe.store(Some(Arc::clone(&reach)));
    let call =
        async { recipe.tools(&mut store).await?.call_call(&mut store, &tool, &arguments).await };
    let returned = recipe.abort.run_until_cancelled(call).await;
    let returned = returned.map(|result| match result {
        Ok(result) => Ok(result.map_err(ToolError::from)),
        Err(error) => Err(store.data().post_mortem(&error)),
    });
    drop(store);
    (returned, reach.call.finish().await)
}

impl Toolbox for PluginToolbox {
    fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    fn call(&self, invocation: Invocation) -> BoxFuture<'_, ToolOutcome> {
        Box::pin(async { self.run(invocation).await.unwrap_or_else(|error| Err(error).into()) })
    }
}
