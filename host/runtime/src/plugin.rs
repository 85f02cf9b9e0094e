//! A compiled plugin, built in or installed. From here on the two are treated alike.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use deepreef_permission::Grant;
use wasmtime::component::{Component, InstancePre, Linker};

use crate::compile::FORMAT;
use crate::instance::{Mount, State};
use crate::{Descriptor, PluginError, linker, shelf};

/// The engine answers to these itself.
const RESERVED_TOOLS: [&str; 3] = ["use_tool", "submit_plan", "submit_decision"];

pub struct Plugin {
    pub descriptor: Descriptor,
    pub(crate) grant: Arc<Grant>,
    code: Code,
    pub(crate) linked: OnceLock<Result<Linked, String>>,
}

pub(crate) type Linked = (InstancePre<State>, Arc<[Mount]>);

enum Code {
    Embedded {
        code: &'static [u8],
        assets: &'static [u8],
    },
    /// The plugin's folder on the shelf.
    Installed(PathBuf),
}

impl Plugin {
    /// # Safety
    ///
    /// `code` is run as native code. It must be the output of [`compile`](crate::compile), unchanged.
    pub unsafe fn embedded(
        descriptor: &[u8],
        code: &'static [u8],
        assets: &'static [u8],
    ) -> Result<Self, PluginError> {
        Self::new(descriptor, Code::Embedded { code, assets })
    }

    pub(crate) fn installed(descriptor: &[u8], folder: PathBuf) -> Result<Self, PluginError> {
        Self::new(descriptor, Code::Installed(folder))
    }

    fn new(descriptor: &[u8], code: Code) -> Result<Self, PluginError> {
        let descriptor: Descriptor = serde_json::from_slice(descriptor)
            .map_err(|error| PluginError::BadRecord(error.to_string()))?;
        if descriptor.format > FORMAT {
            return Err(PluginError::BadRecord(format!("format {} is too new", descriptor.format)));
        }
        Ok(Self {
            grant: Arc::new(descriptor.manifest.grant()),
            descriptor,
            code,
            linked: OnceLock::new(),
        })
    }

    pub fn name(&self) -> &str {
        &self.descriptor.manifest.name
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.code, Code::Embedded { .. })
    }

    pub(crate) fn link(&self, linker: &Linker<State>) -> Result<InstancePre<State>, PluginError> {
        let component = match &self.code {
            Code::Embedded { code, .. } => {
                // SAFETY: the caller of `embedded` vouched for these bytes.
                unsafe { Component::deserialize(linker.engine(), code) }?
            }
            Code::Installed(folder) => shelf::component(linker.engine(), folder)?,
        };
        linker::link(linker, &component, &self.descriptor.manifest)
    }

    /// The section with the files that it carries.
    pub(crate) fn assets(&self) -> Result<Vec<u8>, PluginError> {
        match &self.code {
            Code::Embedded { assets, .. } => Ok(assets.to_vec()),
            Code::Installed(folder) => shelf::assets_of(folder),
        }
    }
}

impl Descriptor {
    /// No plugin may take over another's name or tools.
    pub fn check_against(&self, others: &[Plugin]) -> Result<(), PluginError> {
        let taken = |what, name: &str, owner: &str| {
            Err(PluginError::Taken { what, name: name.into(), owner: owner.into() })
        };
        if let Some(other) = others.iter().find(|other| other.name() == self.manifest.name) {
            return taken("name", other.name(), other.name());
        }
        for (index, tool) in self.tools.iter().enumerate() {
            let is_same = |other: &deepreef_protocol::ToolSpec| other.name == tool.name;
            if RESERVED_TOOLS.contains(&tool.name.as_str())
                || self.tools[..index].iter().any(is_same)
            {
                return Err(PluginError::BadTool {
                    tool: tool.name.clone(),
                    problem: "has a name that is already in use",
                });
            }
            if let Some(owner) =
                others.iter().find(|other| other.descriptor.tools.iter().any(is_same))
            {
                return taken("tool", &tool.name, owner.name());
            }
        }
        Ok(())
    }
}
