//! A plugin in use: by itself, or for one entry that config declares. Every guest call starts here.

use std::sync::Arc;
use std::time::Duration;

use deepreef_capability::{Aftermath, Authority};
use deepreef_permission::Grant;
use deepreef_protocol::{
    Caller, CancellationToken, Declaration, DeclaredKind, SessionAccess, ToolError, ToolErrorKind,
};
use tokio::sync::{Mutex, OwnedMutexGuard};
use wasmtime::component::Instance;
use wasmtime::{Engine, Store};

use crate::bindings::deepreef::plugin::types::Failure;
use crate::bindings::export;
use crate::host::Host;
use crate::instance::{Export, Reach, Recipe, State};
use crate::watchdog::Watchdog;
use crate::{Plugin, extism};

/// How long a call waits for a resident instance that is starting, or busy with another.
const TURN: Duration = Duration::from_secs(60);
/// How long a cancelled resident instance has to tell its server.
const GRACE: Duration = Duration::from_millis(500);

type Resident = Option<(Store<State>, Instance)>;
type Visited<T> = (Result<T, ToolError>, Aftermath);
/// `None` if the guest was aborted while waiting, and the outer `Err` if it crashed.
type Ending<T> = Option<Result<Result<T, ToolError>, String>>;

pub struct Unit {
    pub plugin: Arc<Plugin>,
    pub declaration: Option<Arc<Declaration>>,
    resident: Option<Arc<Mutex<Resident>>>,
}

/// Who a call is for, and with what rights.
#[derive(Clone)]
pub struct Visit {
    /// What rules know it by: a tool's name, or else the plugin's.
    pub tool: Option<String>,
    pub read_only: bool,
    pub read_before_edit: bool,
    /// What it returns will instruct the model, so it may not come from a folder that is not trusted.
    pub loads_content: bool,
    pub caller: Arc<dyn Caller>,
    pub session: Option<Arc<dyn SessionAccess>>,
    pub cancel: CancellationToken,
}

impl Visit {
    pub fn new(caller: Arc<dyn Caller>, cancel: CancellationToken) -> Self {
        Self {
            tool: None,
            read_only: false,
            read_before_edit: false,
            loads_content: false,
            caller,
            session: None,
            cancel,
        }
    }
}

impl Unit {
    pub fn new(plugin: Arc<Plugin>, declaration: Option<Arc<Declaration>>) -> Self {
        Self {
            resident: plugin.descriptor.manifest.resident.then(Arc::default),
            plugin,
            declaration,
        }
    }

    pub fn name(&self) -> &str {
        self.declaration.as_ref().map_or(self.plugin.name(), |declaration| &declaration.name)
    }

    pub fn authority(&self, host: &Host, visit: &Visit) -> Authority {
        let grant = match visit.loads_content && !host.setup.loads_project {
            true => Arc::new(Grant::default()),
            false => Arc::clone(&self.plugin.grant),
        };
        Authority {
            plugin: self.plugin.name().into(),
            tool: visit.tool.clone().unwrap_or_else(|| self.plugin.name().to_owned()),
            grant,
            read_only: visit.read_only,
            read_before_edit: visit.read_before_edit,
        }
    }

    pub async fn call<T: Send + 'static>(
        &self,
        host: &Arc<Host>,
        visit: Visit,
        export: impl Export<Result<T, Failure>>,
    ) -> Result<T, ToolError> {
        self.conclude(host, self.call_component(host, visit, export).await).0
    }

    pub async fn call_tool(
        &self,
        host: &Arc<Host>,
        visit: Visit,
        name: String,
        arguments: String,
    ) -> Visited<String> {
        let visited = match self.plugin.descriptor.extism {
            None => {
                self.call_component(host, visit, export!(tools.call_call(&name, &arguments))).await
            }
            Some(abi) => {
                let (abort, own_host) = (visit.cancel.child_token(), Arc::clone(host));
                let work = |reach: Arc<Reach>| {
                    abort.clone().run_until_cancelled_owned(async move {
                        let called =
                            extism::call(&own_host, &reach, abi, (&name, &arguments)).await;
                        called.map_err(|error| error.to_string())
                    })
                };
                self.supervise(host, visit, None, &abort, work).await
            }
        };
        self.conclude(host, visited)
    }

    fn conclude<T>(&self, host: &Host, visited: Result<Visited<T>, ToolError>) -> Visited<T> {
        let (result, aftermath) =
            visited.unwrap_or_else(|error| (Err(error), Aftermath::default()));
        (result.map_err(|error| error.kind.because(self.redact(host, error.message))), aftermath)
    }

    /// Whatever a declared server says passes through here before anyone reads it.
    pub fn redact(&self, host: &Host, text: String) -> String {
        match &self.declaration {
            Some(declaration) => host.world.redact(declaration, &text),
            None => text,
        }
    }

    /// Whatever goes wrong costs this one call. A resident instance that fails is made anew for the next.
    async fn call_component<T: Send + 'static>(
        &self,
        host: &Arc<Host>,
        visit: Visit,
        export: impl Export<Result<T, Failure>>,
    ) -> Result<Visited<T>, ToolError> {
        let (name, cancel) = (self.name(), &visit.cancel);
        // Before any other wait, so that calls have their turns in the order that they were made.
        let turn = match &self.resident {
            None => None,
            Some(resident) => {
                let waited = cancel
                    .run_until_cancelled(tokio::time::timeout(
                        TURN,
                        Arc::clone(resident).lock_owned(),
                    ))
                    .await;
                let busy = |_| {
                    ToolErrorKind::TimedOut
                        .because(format!("{name} is still starting, or busy. Try again later."))
                };
                Some(waited.ok_or_else(cancelled)?.map_err(busy)?)
            }
        };
        let (pre, mounts) = host.link(&self.plugin).await.map_err(|why| self.crashed(why))?;
        let abort = if turn.is_some() { CancellationToken::new() } else { cancel.child_token() };
        let recipe = Recipe {
            pre,
            plugin: self.plugin.name().into(),
            memory: host.setup.limits.memory,
            mounts,
            abort: abort.clone(),
        };
        let engine = recipe.pre.engine().clone();
        self.supervise(host, visit, Some(&engine), &abort, |reach| run(recipe, reach, turn, export))
            .await
    }

    /// Gives `work` its reach, and holds it to the time limit. It must end soon after `abort` fires.
    async fn supervise<T: Send + 'static, Work>(
        &self,
        host: &Arc<Host>,
        visit: Visit,
        engine: Option<&Engine>,
        abort: &CancellationToken,
        work: impl FnOnce(Arc<Reach>) -> Work,
    ) -> Result<Visited<T>, ToolError>
    where
        Work: Future<Output = Ending<T>> + Send + 'static,
    {
        let (name, limits, cancel) = (self.name(), host.setup.limits, visit.cancel.clone());
        let reach = Arc::new(Reach {
            call: host.world.call(
                self.authority(host, &visit),
                Arc::clone(&visit.caller),
                cancel.child_token(),
            ),
            host: Arc::downgrade(host),
            plugin: Arc::clone(&self.plugin),
            declaration: self.declaration.clone(),
            visit,
        });

        let (work, finishing) = (work(Arc::clone(&reach)), Arc::clone(&reach));
        let is_servers_tool = reach.visit.tool.is_some()
            && self.declaration.as_ref().is_some_and(|it| it.write && it.kind == DeclaredKind::Mcp);
        let work = async move {
            if is_servers_tool {
                finishing.call.answer_for_server();
            }
            (work.await, finishing.call.finish().await)
        };
        let watchdog = Watchdog { engine, abort, limit: limits.time };
        let watched = watchdog.run(|| reach.call.is_waiting(), work);
        let stop_in_time = async {
            tokio::select! {
                () = async { cancel.cancelled().await; tokio::time::sleep(GRACE).await } => abort.cancel(),
                () = abort.cancelled() => reach.call.abort(),
            }
            std::future::pending().await
        };
        let finished =
            tokio::select! { finished = watched => finished, never = stop_in_time => never };
        let (returned, aftermath) = finished.map_err(|error| self.crashed(error.to_string()))?;

        let was_stopped = abort.is_cancelled() || cancel.is_cancelled();
        let result = match returned {
            Some(Ok(Ok(value))) => Ok(value),
            Some(Ok(Err(failure))) if !was_stopped => Err(failure),
            Some(Err(why)) if !was_stopped => Err(self.crashed(why)),
            _ if cancel.is_cancelled() => Err(cancelled()),
            _ => Err(ToolErrorKind::TimedOut.because(format!(
                "The plugin {name} was stopped at its time limit of {} s.",
                limits.time.as_secs()
            ))),
        };
        Ok((result, aftermath))
    }

    fn crashed(&self, why: String) -> ToolError {
        ToolErrorKind::Crashed.because(format!("The plugin {} failed: {why}", self.plugin.name()))
    }
}

fn cancelled() -> ToolError {
    ToolErrorKind::Cancelled.because("Cancelled.")
}

async fn run<T>(
    recipe: Recipe,
    reach: Arc<Reach>,
    mut turn: Option<OwnedMutexGuard<Resident>>,
    export: impl Export<Result<T, Failure>>,
) -> Ending<T> {
    let (mut store, mut instance) = match turn.as_mut().and_then(|resident| resident.take()) {
        Some((store, instance)) => (store, Some(instance)),
        None => (recipe.store(), None),
    };
    recipe.enter(&mut store, Some(reach));
    let call = async {
        let instance = match instance {
            Some(instance) => instance,
            None => *instance.insert(recipe.pre.instantiate_async(&mut store).await?),
        };
        export(&mut store, instance).await
    };
    let returned = recipe.abort.run_until_cancelled(call).await;
    let returned = returned.map(|result| result.map_err(|error| store.data().post_mortem(&error)));

    recipe.enter(&mut store, None);
    match (&mut turn, instance, &returned) {
        (Some(resident), Some(instance), Some(Ok(_))) => **resident = Some((store, instance)),
        _ => drop(store),
    }
    returned.map(|ended| ended.map(|answer| answer.map_err(ToolError::from)))
}
