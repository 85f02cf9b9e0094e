//! One instance's state and limits.

use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use deepreef_capability::Call;
use deepreef_protocol::{BoxFuture, CancellationToken, Declaration, SessionAccess};
use rustix::io::Errno;
use wasmtime::component::{Instance, InstancePre, ResourceTable};
use wasmtime::{PoolConcurrencyLimitError, ResourceLimiter, Store, UpdateDeadline};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

use crate::Plugin;
use crate::host::Host;
use crate::unit::Visit;

/// Enough for a panic's message.
const STDERR_BYTES: usize = 4 << 10;
/// Each may hold a file descriptor of the host's.
const RESOURCES: usize = 256;
pub const TABLE_ELEMENTS: usize = 1 << 20;
/// Of core modules, in one component.
pub const INSTANCES: usize = 100;
pub const MEMORIES: usize = 16;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For one call, apart from waiting on the user or a child.
    pub time: Duration,
    /// In bytes, for one instance.
    pub memory: usize,
}

/// The world as one call may use it.
pub struct Reach {
    pub call: Call,
    pub visit: Visit,
    pub plugin: Arc<Plugin>,
    pub declaration: Option<Arc<Declaration>>,
    pub host: Weak<Host>,
}

impl Reach {
    pub fn host(&self) -> wasmtime::Result<Arc<Host>> {
        self.host.upgrade().ok_or_else(|| wasmtime::format_err!("the session has ended"))
    }

    /// Most of `session` has no way to say no, so a plugin that is not granted it is stopped.
    pub fn require_session(&self) -> wasmtime::Result<()> {
        wasmtime::ensure!(self.plugin.descriptor.manifest.session, "it is not granted `session`");
        Ok(())
    }

    pub fn session(&self) -> wasmtime::Result<&dyn SessionAccess> {
        self.require_session()?;
        self.visit
            .session
            .as_deref()
            .ok_or_else(|| wasmtime::format_err!("it used `session` where no agent is calling"))
    }
}

/// A folder behind WASI.
pub struct Mount {
    pub host: PathBuf,
    pub guest: &'static str,
    pub is_writable: bool,
}

/// All that it takes to make instances for one call.
#[derive(Clone)]
pub struct Recipe {
    pub pre: InstancePre<State>,
    pub plugin: Arc<str>,
    pub memory: usize,
    pub mounts: Arc<[Mount]>,
    /// Stops every instance of the call, at once if it waits and at the next epoch if it computes.
    pub abort: CancellationToken,
}

/// A call of one exported function. `export!` makes these.
pub trait Export<T>:
    for<'a> FnOnce(&'a mut Store<State>, Instance) -> BoxFuture<'a, wasmtime::Result<T>>
    + Send
    + 'static
{
}

impl<T, F> Export<T> for F where
    F: for<'a> FnOnce(&'a mut Store<State>, Instance) -> BoxFuture<'a, wasmtime::Result<T>>
        + Send
        + 'static
{
}

/// Gives a closure the signature of an [`Export`], which cannot be inferred from the trait.
pub fn as_export<T, F>(export: F) -> F
where
    F: for<'a> FnOnce(&'a mut Store<State>, Instance) -> BoxFuture<'a, wasmtime::Result<T>>,
{
    export
}

pub struct State {
    pub recipe: Recipe,
    pub table: ResourceTable,
    reach: Option<Arc<Reach>>,
    wasi: WasiCtx,
    stderr: MemoryOutputPipe,
    memory_left: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("it went over its memory limit of {} MiB", .0 >> 20)]
pub struct OutOfMemory(usize);

impl Recipe {
    /// Until it is entered with a reach, its instance can use its mounts and nothing else.
    pub fn store(&self) -> Store<State> {
        let stderr = MemoryOutputPipe::new(STDERR_BYTES);
        let mut wasi = WasiCtx::builder();
        wasi.stderr(stderr.clone()).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        for Mount { host, guest, is_writable } in &*self.mounts {
            let perms = if *is_writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
            // The call has a thread to itself. A folder that is not there is one that the guest does not find.
            wasi.allow_blocking_current_thread(true).preopened_dir(host, guest, perms).ok();
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(RESOURCES);

        let state = State {
            recipe: self.clone(),
            table,
            reach: None,
            wasi: wasi.build(),
            stderr,
            memory_left: self.memory,
        };
        let mut store = Store::new(self.pre.engine(), state);
        store.limiter(|state| state);
        store.set_hostcall_fuel(self.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            let aborted = store.data().recipe.abort.is_cancelled();
            Ok(if aborted { UpdateDeadline::Interrupt } else { UpdateDeadline::Continue(1) })
        });
        store
    }

    /// Hands a store, perhaps one from an earlier call, to this call.
    pub fn enter(&self, store: &mut Store<State>, reach: Option<Arc<Reach>>) {
        (store.data_mut().recipe, store.data_mut().reach) = (self.clone(), reach);
        store.set_epoch_deadline(1);
    }
}

impl State {
    pub fn reach(&self) -> wasmtime::Result<Arc<Reach>> {
        self.reach.clone().ok_or_else(|| wasmtime::format_err!("it used an import outside a call"))
    }

    /// Says why an instance died, in its own words where it left any.
    pub fn post_mortem(&self, error: &wasmtime::Error) -> String {
        let stderr = self.stderr.contents();
        let last_words = String::from_utf8_lossy(&stderr);
        let last_words =
            last_words.lines().filter(|line| !line.is_empty() && !line.starts_with("note: "));
        [cause(error)]
            .into_iter()
            .chain(last_words.map(str::to_owned))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// wasmtime's words, unless they would leave a user guessing.
fn cause(error: &wasmtime::Error) -> String {
    if error.is::<PoolConcurrencyLimitError>() {
        "there is no room for another instance. Each declared server keeps one, so declare fewer."
            .to_owned()
    } else if error.downcast_ref::<Errno>() == Some(&Errno::NOMEM) {
        "there is no address space for another instance. Each reserves 4 GiB, so raise `ulimit -v`."
            .to_owned()
    } else {
        error.root_cause().to_string()
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

/// The limit is on all of an instance's memories and tables together: a component may have many.
impl ResourceLimiter for State {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let left = self.memory_left.checked_sub(desired - current);
        self.memory_left = left.ok_or(OutOfMemory(self.recipe.memory))?;
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let slot = size_of::<usize>();
        Ok(desired <= TABLE_ELEMENTS
            && self.memory_growing(current * slot, desired * slot, None)?)
    }

    fn instances(&self) -> usize {
        INSTANCES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }
}
