//! Where a plugin comes from, and getting it from there.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use deepreef_config::Digest;
use deepreef_extism::Abi;
use deepreef_registry::{Contents, Reference, Url};
use deepreef_runtime::{Compiled, Folders, MAX_WASM_BYTES, Manifest, read_wasm};

use crate::args::FetchArgs;
use crate::failure::{Failure, Result};
use crate::terminal::say;

const OCI: &str = "oci://";

pub enum Source {
    /// A `.wasm` file, or a project that has built one.
    Path(PathBuf),
    Url(Url),
    Oci(Reference),
}

/// A plugin that has been fetched and compiled, and has had no access to anything.
pub struct Offer {
    pub source: Source,
    pub digest: Digest,
    pub wasm: Vec<u8>,
    pub compiled: Compiled,
}

impl Source {
    /// A relative path starts in `folder`.
    pub fn within(folder: &Path, text: &str) -> Result<Self> {
        let bad = |why: &dyn fmt::Display| Failure::usage(format!("cannot use {text}: {why}"));
        match text.split_once("://") {
            None => Self::at(&folder.join(text)),
            Some(("https" | "http", _)) => text.parse().map(Self::Url).map_err(|why| bad(&why)),
            Some(("oci", rest)) => rest.parse().map(Self::Oci).map_err(|why| bad(&why)),
            Some(_) => Err(bad(&"a source is a path, or starts with https:// or oci://")),
        }
    }

    pub fn at(path: &Path) -> Result<Self> {
        let real = path.canonicalize().map(Self::Path);
        real.map_err(|error| Failure::usage(format!("cannot use {}: {error}", path.display())))
    }

    /// What stays the same from one version to the next.
    pub fn origin(source: &str) -> &str {
        let name = source.rfind('/').filter(|_| source.starts_with(OCI));
        let version = name.and_then(|name| Some(name + source[name..].find([':', '@'])?));
        &source[..version.unwrap_or(source.len())]
    }

    /// As [`Self::origin`], with a URL's query, which may be all that names the file. It is not for showing.
    pub fn identity(&self) -> String {
        match self {
            Self::Url(url) => url.to_string(),
            _ => Self::origin(&self.to_string()).to_owned(),
        }
    }

    async fn bytes(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        Ok(match self {
            Self::Path(path) if path.is_dir() => read_wasm(&deepreef_author::artifact(path)?)?,
            Self::Path(path) => read_wasm(path)?,
            Self::Url(url) => deepreef_registry::download(url, MAX_WASM_BYTES).await?,
            Self::Oci(reference) => deepreef_registry::pull(reference, MAX_WASM_BYTES).await?,
        })
    }

    /// `earlier` is the manifest that an Extism module was given last time.
    pub async fn fetch(
        self,
        args: &FetchArgs,
        earlier: Option<&Manifest>,
        folders: &Folders,
    ) -> Result<Offer> {
        if matches!(self, Self::Url(_)) && args.digest.is_none() {
            return Err(Failure::usage("a URL needs --digest sha256:…, from the plugin's author"));
        }
        let refused = |why: &dyn fmt::Display| Failure::failed(format!("cannot use {self}: {why}"));
        let wasm = self.bytes().await.map_err(|why| refused(&why))?;
        let digest = Digest::of(&wasm);
        if let Some(expected) = args.digest.as_ref().filter(|expected| **expected != digest) {
            return Err(refused(&format_args!("its digest is {digest}, and not {expected}")));
        }
        let compiled = match (Abi::of(&wasm), &args.manifest) {
            (None, None) => deepreef_runtime::compile(&wasm, None).await,
            (None, Some(_)) => return Err(Failure::usage("--manifest is for Extism modules")),
            (Some(abi), file) => {
                let manifest = match (file, earlier) {
                    (Some(file), _) => read_manifest(file)?,
                    (None, Some(earlier)) => earlier.clone(),
                    (None, None) => self.bare_manifest(),
                };
                deepreef_runtime::compile_extism(&wasm, abi, manifest, folders).await
            }
        };
        let compiled = compiled.map_err(|why| refused(&why))?;
        Ok(Offer { source: self, digest, wasm, compiled })
    }

    /// Named after the file, and asking for nothing.
    fn bare_manifest(&self) -> Manifest {
        let source = self.to_string();
        let stem = Path::new(Self::origin(&source)).file_stem().unwrap_or_default();
        let letter = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
        let name = stem.to_string_lossy().chars().take(64).map(letter).collect();
        Manifest { name, ..Manifest::default() }
    }
}

/// It is shown and stored, so a URL is left without what may be a credential.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Url(url) => write!(f, "{}{}", url.origin().ascii_serialization(), url.path()),
            Self::Oci(reference) => write!(f, "{OCI}{reference}"),
        }
    }
}

fn read_manifest(file: &Path) -> Result<Manifest> {
    let bad = |why: &dyn fmt::Display| Failure::usage(format!("{}: {why}", file.display()));
    Manifest::from_toml(&fs::read(file).map_err(|why| bad(&why))?).map_err(|why| bad(&why))
}

pub async fn push(path: &Path, destination: &str) -> Result {
    let Ok(Source::Oci(reference)) = Source::within(path, destination) else {
        return Err(Failure::usage("the destination is written oci://REGISTRY/NAME:TAG"));
    };
    let failed = |why: &dyn fmt::Display| {
        Failure::failed(format!("cannot push {} to {reference}: {why}", path.display()))
    };
    let wasm = Source::at(path)?.bytes().await.map_err(|why| failed(&why))?;
    let interfaces = Manifest::of(&wasm).and_then(|_| deepreef_runtime::interfaces(&wasm));
    let ((imports, exports), digest) = (interfaces.map_err(|why| failed(&why))?, Digest::of(&wasm));
    let pushed = deepreef_registry::push(&reference, wasm, Contents { imports, exports }).await;
    pushed.map_err(|why| failed(&why))?;
    say("Pushed. To install it:");
    say(format_args!("  deepreef plugin install {OCI}{reference} --digest {digest}"));
    Ok(())
}
