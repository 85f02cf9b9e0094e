//! What a component may import and export. The host refuses by these lists, and `plugin build`
//! makes a script's world from them.

use wasmparser::{Parser, Payload};

use crate::manifest::malformed;
use crate::{Manifest, PluginError};

pub const EXPORTS: [&str; 7] =
    ["tools", "scanner", "content", "hooks", "memory", "parser", "test-runner"];
pub const OFFERED: &str = "deepreef:plugin@0.1 (imports log, context, workspace, process, http, \
    declared, session and memory; exports tools, scanner, content, hooks, memory, parser and \
    test-runner) and WASI 0.2 (cli, clocks, filesystem, io and random)";
/// Sockets link, since language runtimes import them unasked, but refuse every use.
const WASI: [&str; 6] = ["cli", "clocks", "filesystem", "io", "random", "sockets"];

impl Manifest {
    /// The interfaces of ours that a component with this manifest may import.
    pub fn imports(&self) -> impl Iterator<Item = &'static str> {
        self.backing().into_iter().filter_map(|(name, is_backed, _)| is_backed.then_some(name))
    }

    /// Each interface, whether the manifest backs it, and the line that would.
    fn backing(&self) -> [(&'static str, bool, &'static str); 8] {
        let serves = self.serves.is_some();
        [
            ("log", true, ""),
            ("context", true, ""),
            ("workspace", self.workspace.is_some(), "`[workspace]`"),
            // A plugin that serves uses the resources of these two, and its empty grant holds the rest.
            ("process", self.process.is_some() || serves, "`[process]`"),
            ("http", self.http.is_some() || serves, "`[http]`"),
            ("declared", serves, "`serves`"),
            ("session", self.session, "`session = true`"),
            ("memory", self.memory, "`memory = true`"),
        ]
    }
}

pub fn check_import(import: &str, manifest: &Manifest) -> Result<(), PluginError> {
    let name = our_name(import);
    // WASI links, but has no environment and only the mounts behind it.
    if is_wasi(import) || matches!(name, Some("types" | "memory-types")) {
        return Ok(());
    }
    match manifest.backing().into_iter().find(|(known, ..)| Some(*known) == name) {
        Some((_, true, _)) => Ok(()),
        Some((_, false, line)) => Err(PluginError::Undeclared { import: import.to_owned(), line }),
        None => Err(PluginError::UnknownInterface { verb: "imports", name: import.to_owned() }),
    }
}

/// What a component imports and what it exports, by their full names.
pub fn interfaces(wasm: &[u8]) -> Result<(Vec<String>, Vec<String>), PluginError> {
    let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload.map_err(malformed)? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                imports.extend(section.into_iter().flatten().map(|it| it.name.name.to_owned()));
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                exports.extend(section.into_iter().flatten().map(|it| it.name.name.to_owned()));
            }
            _ => {}
        }
    }
    Ok((imports, exports))
}

/// The interfaces of ours that a component exports, having checked that they are what its manifest needs.
pub fn exports(wasm: &[u8], manifest: &Manifest) -> Result<Vec<String>, PluginError> {
    let mut exports = Vec::new();
    for export in interfaces(wasm)?.1 {
        match our_name(&export) {
            Some(name) if EXPORTS.contains(&name) => exports.push(name.to_owned()),
            _ if export.starts_with("deepreef:") => {
                return Err(PluginError::UnknownInterface { verb: "exports", name: export });
            }
            _ => {}
        }
    }
    let needs = [
        (!manifest.hooks.is_empty(), "hooks", "hooks"),
        (!manifest.parses.is_empty(), "parses", "parser"),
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
