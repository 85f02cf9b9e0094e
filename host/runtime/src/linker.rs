//! The one engine configuration, and what a component may import.

use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine};

use crate::bindings::Plugin;
use crate::instance::State;
use crate::{Manifest, PluginError};

pub const OFFERED: &str =
    "deepreef:plugin@0.1 (log, context, workspace, process, http, declared, session, memory)";

/// x86-64-v2, from 2009. With less, WebAssembly SIMD turns into function calls.
const X86_BASELINE: [&str; 5] = ["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"];

/// Code compiled with a `target` runs on any CPU of that kind, not only on one like this.
pub fn engine(target: Option<&str>) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .wasm_backtrace_max_frames(None)
        .native_unwind_info(false)
        .generate_address_map(false);
    if let Some(target) = target {
        config.target(target)?;
        for feature in X86_BASELINE.iter().filter(|_| target.starts_with("x86_64")) {
            // SAFETY: wasmtime checks these against the CPU when the code is loaded.
            unsafe { config.cranelift_flag_enable(feature) };
        }
    }
    Engine::new(&config)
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
        let (interface, version) = import.split_once('@').unwrap_or((import, ""));
        let missing_line = match interface
            .strip_prefix("deepreef:plugin/")
            .filter(|_| version.starts_with("0.1."))
        {
            Some("types" | "memory-types" | "log" | "context") => None,
            Some("declared") => manifest.serves.is_none().then_some("`serves`"),
            Some("memory") => (!manifest.memory).then_some("`memory = true`"),
            // A plugin that serves uses the resources of these two, and its empty grant holds the rest.
            Some("process" | "http") if manifest.serves.is_some() => None,
            Some("http") => manifest.http.is_none().then_some("`[http]`"),
            Some("workspace") => manifest.workspace.is_none().then_some("`[workspace]`"),
            Some("process") => manifest.process.is_none().then_some("`[process]`"),
            Some("session") => (!manifest.session).then_some("`session = true`"),
            // It links, but has no sockets, no environment and only the mounts behind it.
            None if interface.starts_with("wasi:") && version.starts_with("0.2.") => None,
            _ => return Err(PluginError::UnknownImport(import.to_owned())),
        };
        if let Some(line) = missing_line {
            return Err(PluginError::Undeclared { import: import.to_owned(), line });
        }
    }
    Ok(linker.instantiate_pre(component)?)
}
