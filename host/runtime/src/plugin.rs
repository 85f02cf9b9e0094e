//! A compiled plugin, built in or installed. From here on the two are treated alike.

use std::sync::{Arc, OnceLock};

use deepreef_permission::Grant;
use wasmtime::component::{Component, InstancePre, Linker};

use crate::instance::{Mount, State};
use crate::manifest::section;
use crate::shelf::Files;
use crate::{Descriptor, Manifest, PluginError, Record, Shelf, Terms, assets, linker};

pub struct Plugin {
    /// With no more in it than the user has granted.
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
    Installed {
        files: Files,
        terms: Terms,
        /// Where the user has narrowed it. Its imports are linked by this, and refused when used.
        asked: Option<Box<Manifest>>,
    },
}

impl Plugin {
    /// # Safety
    ///
    /// `code` is run as native code. It must be the output of [`compile`](crate::compile), unchanged.
    pub unsafe fn embedded(
        descriptor: &[u8],
        code: &'static [u8],
        assets: &'static [u8],
    ) -> Result<Self, serde_json::Error> {
        Ok(Self::new(serde_json::from_slice(descriptor)?, Code::Embedded { code, assets }))
    }

    pub fn installed(shelf: &Shelf, record: Record) -> Self {
        let files = shelf.files(&record);
        let Record { terms, mut descriptor } = record;
        let asked = (!terms.narrowing.0.is_empty()).then(|| descriptor.manifest.clone().into());
        terms.narrowing.apply(&mut descriptor);
        Self::new(descriptor, Code::Installed { files, terms, asked })
    }

    fn new(descriptor: Descriptor, code: Code) -> Self {
        let grant = Arc::new(descriptor.manifest.grant());
        Self { grant, descriptor, code, linked: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.descriptor.manifest.name
    }

    /// `None` for one that is built in.
    pub fn terms(&self) -> Option<&Terms> {
        match &self.code {
            Code::Embedded { .. } => None,
            Code::Installed { terms, .. } => Some(terms),
        }
    }

    pub(crate) fn files(&self) -> Option<&Files> {
        match &self.code {
            Code::Embedded { .. } => None,
            Code::Installed { files, .. } => Some(files),
        }
    }

    pub(crate) fn data_name(&self) -> &str {
        self.terms().map_or(self.name(), |terms| &terms.data)
    }

    pub(crate) fn link(&self, linker: &Linker<State>) -> Result<InstancePre<State>, PluginError> {
        let (component, asked) = match &self.code {
            Code::Embedded { code, .. } => {
                // SAFETY: the caller of `embedded` vouched for these bytes.
                (unsafe { Component::deserialize(linker.engine(), code) }?, None)
            }
            Code::Installed { files, asked, .. } => {
                (files.component(linker.engine())?, asked.as_deref())
            }
        };
        linker::link(linker, &component, asked.unwrap_or(&self.descriptor.manifest))
    }

    /// The section with the files that it carries.
    pub(crate) fn assets(&self) -> Result<Vec<u8>, PluginError> {
        Ok(match &self.code {
            Code::Embedded { assets, .. } => assets.to_vec(),
            Code::Installed { files, .. } => {
                section(&files.wasm()?, assets::SECTION)?.unwrap_or_default().to_vec()
            }
        })
    }
}
