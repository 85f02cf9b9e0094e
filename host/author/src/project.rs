//! What all projects share: the manifest, the built file, and whether it is up to date.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use deepreef_runtime::{MANIFEST_SECTION, Manifest};
use wasm_encoder::{ComponentSection, CustomSection};

use crate::error::{AuthorError, Result, at, invalid};
use crate::{Builder, carried, rust, script};

const MANIFEST: &str = "plugin.toml";
/// What a build or a package manager writes at the top, in case no `.gitignore` says so.
const OUTPUTS: [&str; 4] = ["target", "Cargo.lock", "node_modules", carried::FOLDER];

pub struct Project<'a> {
    pub folder: &'a Path,
    pub manifest: Manifest,
    /// `plugin.toml` as a custom section.
    pub section: Vec<u8>,
}

impl<'a> Project<'a> {
    fn open(folder: &'a Path) -> Result<Self> {
        let path = manifest_path(folder)?;
        let text = fs::read(&path).map_err(at(&path))?;
        // Read as the host will read it, so that a mistake in it costs no compilation.
        let manifest = Manifest::from_toml(&text).map_err(|error| invalid(&path, error))?;
        let mut section = Vec::new();
        CustomSection { name: MANIFEST_SECTION.into(), data: text.into() }
            .append_to_component(&mut section);
        Ok(Self { folder, manifest, section })
    }

    fn output(&self) -> PathBuf {
        self.folder.join(format!("{}.wasm", self.manifest.name))
    }
}

pub(crate) fn manifest_path(folder: &Path) -> Result<PathBuf> {
    let path = Some(folder.join(MANIFEST)).filter(|path| path.is_file());
    path.ok_or_else(|| AuthorError::NotAProject(folder.to_owned()))
}

/// The project's built component, unless it is missing or older than the sources.
pub fn artifact(project: &Path) -> Result<PathBuf> {
    let output = Project::open(project)?.output();
    match modified(&output) {
        Err(_) => Err(AuthorError::NotBuilt(project.to_owned())),
        Ok(built) if built < last_change(project)? => Err(AuthorError::Stale(project.to_owned())),
        Ok(_) => Ok(output),
    }
}

/// Builds the project's component. The compiler prints to standard error.
pub async fn build(builder: &Builder) -> Result<PathBuf> {
    let sources = last_change(&builder.project)?;
    let project = Project::open(&builder.project)?;
    let has = |name| project.folder.join(name).is_file();
    let wasm = if has(rust::MANIFEST) {
        rust::compile(builder).await?
    } else if has(script::JAVASCRIPT) {
        script::javascript(&project, builder).await?
    } else if has(script::PYTHON) {
        script::python(&project, builder).await?
    } else {
        return Err(AuthorError::NoSource(project.folder.to_owned()));
    };

    let output = project.output();
    // The build names the file, and could name one that is not for the project to have.
    Manifest::of(&wasm).map_err(|why| invalid(&output, why))?;
    let publish = || {
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.permissions(Permissions::from_mode(0o666)).tempfile_in(project.folder)?;
        file.write_all(&wasm)?;
        // With its sources' time and not the clock's, an edit made during the build shows.
        file.as_file().set_modified(sources)?;
        file.persist(&output).map_err(io::Error::from)
    };
    publish().map_err(at(&output))?;
    Ok(output)
}

/// When a source was last saved. Hidden files, ignored files and what a build writes are no sources.
pub fn last_change(project: &Path) -> Result<SystemTime> {
    let manifest = manifest_path(project)?;
    let mut walk = ignore::WalkBuilder::new(project);
    walk.parents(false).require_git(false).git_global(false).filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_output =
            entry.depth() == 1 && (OUTPUTS.contains(&&*name) || name.ends_with(".wasm"));
        !is_output && name != "__pycache__"
    });
    // A file that is gone by now was an editor's own.
    let files = walk.build().flatten().filter(|entry| entry.path().is_file());
    let times = files.filter_map(|file| modified(file.path()).ok());
    Ok(times.fold(modified(&manifest).map_err(at(&manifest))?, Ord::max))
}

fn modified(path: &Path) -> io::Result<SystemTime> {
    path.metadata()?.modified()
}
