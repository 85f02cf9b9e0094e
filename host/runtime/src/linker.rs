//! The one engine configuration, and what a component may import.

use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine, PoolingAllocationConfig};

use crate::bindings::Plugin;
use crate::instance::{INSTANCES, MEMORIES, State, TABLE_ELEMENTS};
use crate::{Manifest, PluginError};

pub const OFFERED: &str = "deepreef:plugin@0.1 (imports log, context, workspace, process, http, \
    declared, session and memory; exports tools, scanner, content, hooks and memory) and WASI 0.2 \
    (cli, clocks, filesystem, io and random)";
/// Sockets link, since language runtimes import them unasked, but refuse every use.
const WASI: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

/// How much of a slot is wiped by writing to it, which is quicker than giving it back to the kernel.
const KEPT_BYTES: usize = 64 << 10;

/// x86-64-v2, from 2009. With less, WebAssembly SIMD turns into function calls.
const X86_BASELINE: [&str; 5] = ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"];

/// Code compiled with a `target` runs on any CPU of that kind, not only on one like this.
pub fn engine(target: Option<&str>) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .wasm_backtrace_max_frames(None)
        .native_unwind_info(false)
        .debug_symbols(false)
        .generate_address_map(false);
    if let Some(target) = target {
        config.target(target)?;
        for feature in X86_BASELINE.iter().filter(|_| target.starts_with("x86_64")) {
            // SAFETY: wasmtime checks these against the CPU when the code is loaded.
            unsafe { config.cranelift_flag_enable(feature) };
        }
    }
    // Where the address space is limited there is no room for a pool, and each call maps its own memory.
    Engine::new(config.clone().allocation_strategy(pool())).or_else(|_| Engine::new(&config))
}

/// Slots that calls reuse, each wiped in between. Only their number is a limit: the others are as
/// wide as `instance.rs` allows.
fn pool() -> PoolingAllocationConfig {
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as u32;
    let slots = 128 + 16 * cores;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_stacks(slots)
        .total_memories(slots)
        .total_tables(4 * slots)
        .total_core_instances(slots * INSTANCES as u32)
        .max_memories_per_module(MEMORIES as u32)
        .max_tables_per_module(MEMORIES as u32)
        .table_elements(TABLE_ELEMENTS)
        .max_core_instance_size(16 << 20)
        .max_component_instance_size(16 << 20)
        .linear_memory_keep_resident(KEPT_BYTES)
        .async_stack_keep_resident(KEPT_BYTES)
        .table_keep_resident(KEPT_BYTES);
    pool
}

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}

/// Links a component, having checked that its manifest backs every import.
pub fn link(
    linker: &Linker<State>,
    component: &Component,
    manifest: &Manifest,
) -> Result<InstancePre<State>, PluginError> {
    for (import, _) in component.component_type().imports(linker.engine()) {
        let missing_line = match our_name(import) {
            Some("types" | "memory-types" | "log" | "context") => None,
            Some("declared") => manifest.serves.is_none().then_some("`serves`"),
            Some("memory") => (!manifest.memory).then_some("`memory = true`"),
            // A plugin that serves uses the resources of these two, and its empty grant holds the rest.
            Some("process" | "http") if manifest.serves.is_some() => None,
            Some("http") => manifest.http.is_none().then_some("`[http]`"),
            Some("workspace") => manifest.workspace.is_none().then_some("`[workspace]`"),
            Some("process") => manifest.process.is_none().then_some("`[process]`"),
            Some("session") => (!manifest.session).then_some("`session = true`"),
            // It links, but has no environment and only the mounts behind it.
            None if is_wasi(import) => None,
            _ => {
                return Err(PluginError::UnknownInterface {
                    verb: "imports",
                    name: import.to_owned(),
                });
            }
        };
        if let Some(line) = missing_line {
            return Err(PluginError::Undeclared { import: import.to_owned(), line });
        }
    }
    linker.instantiate_pre(component).map_err(|error| PluginError::Unlinkable(format!("{error:#}")))
}

/// The interfaces of ours that a component exports, having checked that they are what its manifest needs.
pub fn exports(component: &Component, manifest: &Manifest) -> Result<Vec<String>, PluginError> {
    let mut exports = Vec::new();
    for (export, _) in component.component_type().exports(component.engine()) {
        match our_name(export) {
            Some(name @ ("tools" | "scanner" | "content" | "hooks" | "memory")) => {
                exports.push(name.to_owned());
            }
            _ if export.starts_with("deepreef:") => {
                return Err(PluginError::UnknownInterface { verb: "exports", name: export.into() });
            }
            _ => {}
        }
    }
    let needs = [
        (!manifest.hooks.is_empty(), "hooks", "hooks"),
        (manifest.discovers, "discovers", "content"),
    ];
    match needs
        .into_iter()
        .find(|(needs, _, export)| *needs && exports.iter().all(|it| it != export))
    {
        Some((_, key, export)) => Err(PluginError::NotExported { key, export }),
        None if exports.is_empty() => Err(PluginError::Useless),
        None => Ok(exports),
    }
}

/// `tools` for `deepreef:plugin/tools@0.1.0`. `None` for another package or version.
fn our_name(interface: &str) -> Option<&str> {
    let (name, version) = interface.strip_prefix("deepreef:plugin/")?.split_once('@')?;
    version.starts_with("0.1.").then_some(name)
}

fn is_wasi(interface: &str) -> bool {
    let package = interface.strip_prefix("wasi:").and_then(|rest| rest.split_once('/'));
    package.is_some_and(|(package, rest)| WASI.contains(&package) && rest.contains("@0.2."))
}
