//! What a plugin asks for. It travels in a custom section, so it is read without running anything.

use std::path::{Component, Path};

use deepreef_permission::Grant;
use deepreef_protocol::{Declaration, DeclaredKind, HookPoint};
use serde::{Deserialize, Serialize};
use wasmparser::{Parser, Payload};

use crate::PluginError;

pub const SECTION: &str = "deepreef-manifest";
const MAX_KIB: usize = 64;

/// docs/plugin-reference.md describes each key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub resident: bool,
    pub serves: Option<DeclaredKind>,
    pub hooks: Vec<HookPoint>,
    pub advisory: bool,
    pub discovers: bool,
    /// The file endings that its parser is for, without the dot.
    pub parses: Vec<String>,
    pub session: bool,
    pub memory: bool,
    pub data: bool,
    pub skills: bool,
    /// The keys that its `[settings.NAME]` table may have.
    pub settings: Vec<String>,
    pub workspace: Option<WorkspaceNeeds>,
    pub process: Option<ProcessNeeds>,
    pub http: Option<HttpNeeds>,
    pub wake: Option<Wake>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpNeeds {
    pub hosts: Vec<String>,
    pub secrets: Vec<String>,
    /// Settings that hold a URL, whose origin the user has thereby named.
    pub origin_settings: Vec<String>,
}

/// Unless one of these holds, the plugin is not called before the first request.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wake {
    pub paths: Vec<String>,
    pub skills: bool,
    pub memories: bool,
    /// At the end of a run, it is called only if a check passed or the user had more to say.
    pub lessons: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceNeeds {
    pub read: Vec<String>,
    pub write: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProcessNeeds {
    pub programs: Vec<String>,
    pub network: bool,
}

impl Manifest {
    pub fn of(wasm: &[u8]) -> Result<Self, PluginError> {
        if !Parser::is_component(wasm) {
            let why = if Parser::is_core_wasm(wasm) {
                "it is a core module; build for wasm32-wasip2"
            } else {
                "its header is wrong"
            };
            return Err(PluginError::NotAComponent(why.to_owned()));
        }
        Self::from_toml(section(wasm, SECTION)?.ok_or(PluginError::NoManifest)?)
    }

    pub fn from_toml(bytes: &[u8]) -> Result<Self, PluginError> {
        Self::parse(bytes).map_err(PluginError::BadManifest)
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_KIB << 10 {
            return Err(format!("it is larger than the limit of {MAX_KIB} KiB"));
        }
        let manifest: Self =
            toml::from_slice(bytes).map_err(|error| error.to_string().trim().to_owned())?;
        let mut names = [&manifest.name].into_iter().chain(&manifest.settings);
        if let Some(name) = names.find(|name| !is_name(name)) {
            return Err(format!("the name {name:?} {NAME_RULE}"));
        }
        // It is shown beside what the plugin asks for, and must not pass for any of that.
        if manifest.version.len() > 64 || !manifest.version.bytes().all(|it| it.is_ascii_graphic())
        {
            return Err(format!("the version {:?} is not one short word", manifest.version));
        }
        let mut paths =
            manifest.workspace.iter().flat_map(|needs| needs.read.iter().chain(&needs.write));
        match paths.find(|path| !Self::is_inside(path)) {
            Some(path) => Err(format!("the path {path:?} is not inside the workspace")),
            None => Ok(manifest.clone()),
        }
    }

    /// Whether a grant can name this path.
    pub fn is_inside(path: &str) -> bool {
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        !path.is_empty() && Path::new(path).components().all(is_plain)
    }

    /// A guard must not go to a plugin that would never be told of its moments.
    pub fn can_serve(&self, entry: &Declaration) -> bool {
        self.serves == Some(entry.kind) && entry.on.iter().all(|at| self.hooks.contains(at))
    }

    pub fn grant(&self) -> Grant {
        let WorkspaceNeeds { read, write } = self.workspace.clone().unwrap_or_default();
        let ProcessNeeds { programs, network } = self.process.clone().unwrap_or_default();
        let hosts = self.http.iter().flat_map(|needs| needs.hosts.clone()).collect();
        Grant { read, write, programs, network, hosts }
    }
}

/// The last custom section of that name, so that one appended to a component takes the place of its own.
pub fn section<'a>(wasm: &'a [u8], name: &str) -> Result<Option<&'a [u8]>, PluginError> {
    let mut found = None;
    for payload in Parser::new(0).parse_all(wasm) {
        match payload.map_err(malformed)? {
            Payload::CustomSection(section) if section.name() == name => {
                found = Some(section.data())
            }
            _ => {}
        }
    }
    Ok(found)
}

pub fn malformed(error: wasmparser::BinaryReaderError) -> PluginError {
    PluginError::NotAComponent(format!("it is cut short or damaged: {error}"))
}

pub const NAME_RULE: &str = "is not 1 to 64 letters, digits, `_` and `-`";

/// What every provider takes as a tool's name, and every file system as a file's.
pub fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_manifest_is_refused_with_its_cause() {
        for (rest, cause) in [
            ("name = '../x'", "is not 1 to 64"),
            ("name = 'x'\nnetwork = true", "unknown field `network`"),
            ("name = 'x'\n[workspace]\nread = ['../other']", "not inside the workspace"),
            ("name = 'x'\n[workspace]\nwrite = ['/etc']", "not inside the workspace"),
        ] {
            let error = Manifest::parse(format!("version = '1'\n{rest}").as_bytes()).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_manifest_saved_on_windows_is_the_same_manifest() {
        let clean = Manifest::parse(b"name = 'x'\nversion = '1'\n");
        assert!(clean.is_ok());
        assert_eq!(Manifest::parse(b"\xEF\xBB\xBFname = 'x'\r\nversion = '1'\r\n"), clean);
    }
}
