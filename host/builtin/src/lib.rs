//! The built-in plugins. The build script compiles them, so not even a first start has to.

use deepreef_runtime::Plugin;

/// The component that `deepreef plugin pack` puts a folder's files into.
pub static PACK_READER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/pack.wasm"));

/// Each one's descriptor, native code and carried files.
static EMBEDDED: &[[&[u8]; 3]] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));

pub fn plugins() -> Result<Vec<Plugin>, serde_json::Error> {
    // SAFETY: the build script embeds exactly what `deepreef_runtime::compile` gave it.
    EMBEDDED
        .iter()
        .map(|[descriptor, code, assets]| unsafe { Plugin::embedded(descriptor, code, assets) })
        .collect()
}
