//! The one engine configuration, and linking a component to the host.

use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine, PoolingAllocationConfig};

use crate::bindings::Plugin;
use crate::instance::{INSTANCES, MEMORIES, State, TABLE_ELEMENTS};
use crate::{Manifest, PluginError, interfaces};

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
        interfaces::check_import(import, manifest)?;
    }
    linker.instantiate_pre(component).map_err(|error| PluginError::Unlinkable(format!("{error:#}")))
}
