//! Turns a `.wasm` file into native code and a description. This never happens at start-up.

use std::time::Duration;

use deepreef_protocol::{CancellationToken, ToolSpec};
use serde::{Deserialize, Serialize};
use wasmtime::component::Component;

use crate::bindings::exports::deepreef::plugin::tools::Tool;
use crate::instance::Recipe;
use crate::manifest::{NAME_RULE, is_name};
use crate::watchdog::Watchdog;
use crate::{Manifest, PluginError, linker};

pub const FORMAT: u32 = 1;
const DESCRIBE_TIME: Duration = Duration::from_secs(10);
const DESCRIBE_MEMORY: usize = 512 << 20;
const DESCRIPTION_BYTES: usize = 32 << 10;

/// All that start-up needs to know of a plugin.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Descriptor {
    pub format: u32,
    pub manifest: Manifest,
    pub tools: Vec<ToolSpec>,
}

pub struct Compiled {
    pub descriptor: Descriptor,
    pub code: Vec<u8>,
}

/// Compiles for the baseline CPU of `target`, which must be of this machine's kind, or else for this CPU.
pub async fn compile(wasm: &[u8], target: Option<&str>) -> Result<Compiled, PluginError> {
    let manifest = Manifest::of(wasm)?;
    let engine = linker::engine(target)?;
    let component = Component::from_binary(&engine, wasm)?;
    let pre = linker::link(&linker::linker(&engine)?, &component, &manifest)?;

    let abort = CancellationToken::new();
    let recipe = Recipe {
        pre,
        plugin: manifest.name.as_str().into(),
        memory: DESCRIBE_MEMORY,
        abort: abort.clone(),
    };
    let describe = abort.clone().run_until_cancelled_owned(async move {
        let mut store = recipe.store(None);
        recipe.tools(&mut store).await?.call_describe(&mut store).await
    });
    let watchdog = Watchdog { engine: &engine, abort: &abort, limit: DESCRIBE_TIME };
    let described = watchdog.run(|| false, describe).await.map_err(wasmtime::Error::from)?;
    let tools = described
        .ok_or_else(|| wasmtime::format_err!("it did not describe its tools in time"))??;

    let tools = tools.into_iter().map(vet).collect::<Result<_, _>>()?;
    Ok(Compiled {
        descriptor: Descriptor { format: FORMAT, manifest, tools },
        code: component.serialize()?,
    })
}

fn vet(Tool { name, description, parameters, read_only }: Tool) -> Result<ToolSpec, PluginError> {
    let bad = |problem| PluginError::BadTool { tool: name.clone(), problem };
    if !is_name(&name) {
        return Err(bad(NAME_RULE));
    }
    if description.len() + parameters.len() > DESCRIPTION_BYTES {
        return Err(bad("has more than 32 KiB of description and schema"));
    }
    match serde_json::from_str::<serde_json::Value>(&parameters) {
        Ok(parameters) if parameters["type"] == "object" => {
            Ok(ToolSpec { name, description, parameters, read_only })
        }
        _ => Err(bad("has parameters that are not the JSON Schema of an object")),
    }
}
