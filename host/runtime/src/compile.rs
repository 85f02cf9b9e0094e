//! Turns a `.wasm` file into native code and a description. This never happens at start-up.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use deepreef_protocol::{CancellationToken, Catalog, FAMILY_SEPARATOR, ToolSpec};
use serde::{Deserialize, Serialize};
use wasmtime::component::Component;

use crate::bindings::export;
use crate::bindings::exports::deepreef::plugin::tools::Tool;
use crate::content::vet_commands;
use crate::error::at;
use crate::instance::{Export, Mount, Recipe};
use crate::manifest::{self, NAME_RULE, is_name};
use crate::watchdog::Watchdog;
use crate::{Manifest, PluginError, assets, interfaces, linker};

pub const DESCRIBE_TIME: Duration = Duration::from_secs(10);
pub const DESCRIBE_MEMORY: usize = 512 << 20;
const DESCRIPTION_BYTES: usize = 32 << 10;
/// Every start reads it.
const DESCRIPTOR_MIB: usize = 2;

/// All that start-up needs to know of a plugin.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Descriptor {
    pub manifest: Manifest,
    pub tools: Vec<ToolSpec>,
    /// It exports `tools`, though for a plugin that serves they are not known yet.
    pub has_tools: bool,
    #[serde(default)]
    pub has_test_runner: bool,
    pub catalog: Catalog,
    /// In the form of `.mcp.json`.
    pub declarations: Option<String>,
    /// Identifies the files that it carries.
    pub assets: Option<String>,
    /// It is an Extism module, and not a component.
    pub extism: Option<deepreef_extism::Abi>,
    /// The kinds of right that the user has cut down. They bind its declarations too.
    #[serde(skip)]
    pub narrowed: Vec<crate::RightKind>,
}

pub struct Compiled {
    pub descriptor: Descriptor,
    pub code: Vec<u8>,
    /// Empty if it carries no files.
    pub assets: Vec<u8>,
    /// For the user: what it left out of its catalog, and why.
    pub problems: Vec<String>,
}

/// Compiles for the baseline CPU of `target`, which must be of this machine's kind, or else for this CPU.
pub async fn compile(wasm: &[u8], target: Option<&str>) -> Result<Compiled, PluginError> {
    let manifest = Manifest::of(wasm)?;
    let engine = linker::engine(target)?;
    let component = Component::from_binary(&engine, wasm)?;
    let pre = linker::link(&linker::linker(&engine)?, &component, &manifest)?;
    let exports = interfaces::exports(wasm, &manifest)?;
    let exports = |name: &str| exports.iter().any(|export| export == name);

    let assets = manifest::section(wasm, assets::SECTION)?;
    let scratch = tempfile::tempdir().map_err(at(&std::env::temp_dir()))?;
    let mount = Mount { host: scratch.path().join("assets"), guest: "/assets", is_writable: false };
    assets.map_or(Ok(()), |assets| assets::unpack(assets, &mount.host))?;
    let (plugin, abort) = (manifest.name.as_str().into(), CancellationToken::new());
    let recipe = Recipe { pre, plugin, memory: DESCRIBE_MEMORY, mounts: [mount].into(), abort };

    let has_tools = exports("tools");
    let tools = if has_tools {
        describe(&recipe, export!(tools.call_describe())).await?
    } else {
        Vec::new()
    };
    let content = if exports("content") {
        Some(describe(&recipe, export!(content.call_describe())).await?)
    } else {
        None
    };
    let mut content =
        content.transpose().map_err(|failure| PluginError::BadContent(failure.message))?;
    content.iter_mut().for_each(vet_commands);

    let problems = content.as_ref().map(|content| content.problems.clone()).unwrap_or_default();
    let descriptor = Descriptor {
        manifest,
        tools: tools.into_iter().map(vet).collect::<Result<_, _>>()?,
        has_tools,
        has_test_runner: exports("test-runner"),
        declarations: content.as_mut().and_then(|content| content.declarations.take()),
        catalog: content.map(Catalog::from).unwrap_or_default(),
        assets: assets.map(|assets| blake3::hash(assets).to_hex()[..16].to_owned()),
        extism: None,
        narrowed: Vec::new(),
    };
    let assets = assets.unwrap_or_default().to_vec();
    Compiled { descriptor, code: component.serialize()?, assets, problems }.checked()
}

impl Compiled {
    pub(crate) fn checked(self) -> Result<Self, PluginError> {
        match serde_json::to_vec(&self.descriptor) {
            Ok(json) if json.len() <= DESCRIPTOR_MIB << 20 => Ok(self),
            _ => Err(PluginError::TooWordy(DESCRIPTOR_MIB)),
        }
    }
}

/// Changes whenever code that was compiled for `target` must be compiled again.
pub fn compiler_id(target: &str) -> Result<u64, PluginError> {
    Ok(BuildHasherDefault::<DefaultHasher>::new()
        .hash_one(linker::engine(Some(target))?.precompile_compatibility_hash()))
}

async fn describe<T: Send + 'static>(
    recipe: &Recipe,
    export: impl Export<T>,
) -> wasmtime::Result<T> {
    let mut store = recipe.store();
    let pre = recipe.pre.clone();
    let call = recipe.abort.clone().run_until_cancelled_owned(async move {
        let instance = pre.instantiate_async(&mut store).await?;
        export(&mut store, instance).await
    });
    let watchdog =
        Watchdog { engine: Some(recipe.pre.engine()), abort: &recipe.abort, limit: DESCRIBE_TIME };
    watchdog
        .run(|| false, call)
        .await?
        .ok_or_else(|| wasmtime::format_err!("it did not describe itself in time"))?
}

pub fn vet(
    Tool { name, description, parameters, read_only }: Tool,
) -> Result<ToolSpec, PluginError> {
    let bad = |problem| PluginError::BadTool { tool: name.clone(), problem };
    if !is_name(&name) || name.contains(FAMILY_SEPARATOR) {
        return Err(bad(NAME_RULE));
    }
    if description.len() + parameters.len() > DESCRIPTION_BYTES {
        return Err(bad("has more than 32 KiB of description and schema"));
    }
    match serde_json::from_str::<serde_json::Value>(&parameters) {
        Ok(parameters) if parameters["type"] == "object" => {
            Ok(ToolSpec { name, description, parameters, read_only, is_family: false })
        }
        _ => Err(bad("has parameters that are not the JSON Schema of an object")),
    }
}
