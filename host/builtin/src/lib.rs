//! The built-in plugins. The build script compiles them, so not even a first start has to.

use deepreef_runtime::{Plugin, PluginError};

/// Each one's descriptor and native code.
static EMBEDDED: &[(&[u8], &[u8])] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));

pub fn plugins() -> Result<Vec<Plugin>, PluginError> {
    // SAFETY: the build script embeds exactly what `deepreef_runtime::compile` gave it.
    EMBEDDED
        .iter()
        .map(|(descriptor, code)| unsafe { Plugin::embedded(descriptor, code) })
        .collect()
}
