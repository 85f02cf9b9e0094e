//! A throwaway copy of the workspace, on which a check can run with some files changed.
//!
//! It is a layer over the workspace where the jail can mount one, and otherwise a plain copy in the
//! jail's temp folder. It lasts from one check to the next, so that a build stays warm. Commands
//! write to it, so the host reaches it only through a handle that no link leads out of.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use deepreef_checkpoint::copy_workspace;
use deepreef_tree::{Content, Form};

use crate::World;
use crate::error::{Result, failed, from_checkpoint, from_tree};

/// What each path is to hold. `None` stands for a file that is not there.
pub(crate) type Contents = BTreeMap<PathBuf, Option<Content>>;

/// Where a command finds the workspace's files.
#[derive(Clone, Default, PartialEq)]
pub enum Site {
    #[default]
    Workspace,
    /// At the workspace's own path, under the jail's scratch layer.
    ScratchLayer,
    ScratchCopy(PathBuf),
}

/// One scratch copy. Dropping it deletes it.
pub(crate) struct Scratch {
    pub site: Site,
    folder: Dir,
    /// Where the host finds `folder`.
    path: PathBuf,
    /// What the host last put at each path, and the mtime that it gave it.
    written: BTreeMap<PathBuf, (Option<Content>, SystemTime)>,
}

impl Scratch {
    pub fn new(world: &World) -> Result<Self> {
        let jail = world.jail()?;
        let open = |path: &Path| Dir::open_ambient_dir(path, ambient_authority()).map_err(failed);
        if let Some(layer) = jail.scratch_layer() {
            let folder = open(&layer)?;
            return Ok(Self {
                site: Site::ScratchLayer,
                folder,
                path: layer,
                written: BTreeMap::new(),
            });
        }
        // Filled where no command can plant a link, and only then moved to where commands see it.
        let copy = tempfile::tempdir_in(jail.scratch_dir()).map_err(failed)?;
        copy_workspace(&world.tree, copy.path(), &world.secrets, world.fences.unreadable())
            .map_err(from_checkpoint)?;
        let folder = open(copy.path())?;
        let visible = jail.temp_dir().join("scratch");
        deepreef_jail::remove_folder(&visible);
        std::fs::rename(copy.path(), &visible).map_err(failed)?;
        Ok(Self {
            site: Site::ScratchCopy(visible.clone()),
            folder,
            path: visible,
            written: BTreeMap::new(),
        })
    }

    /// Makes it the workspace with `contents`, and takes back what an earlier call changed.
    pub fn show(&mut self, world: &World, mut contents: Contents) -> Result<()> {
        for path in self.written.keys() {
            if !contents.contains_key(path) {
                contents.insert(path.clone(), world.tree.content(path).map_err(from_tree)?);
            }
        }
        for (path, content) in contents {
            let last_modified = match self.written.get(&path) {
                Some((held, _)) if *held == content => continue,
                Some((_, modified)) => Some(*modified),
                None => {
                    world.tree.location().join(&path).metadata().and_then(|it| it.modified()).ok()
                }
            };
            // Python takes a file of the same size and the same second for the one that it compiled.
            let later = last_modified.map(|time| time + Duration::from_secs(1));
            let modified = SystemTime::now().max(later.unwrap_or(SystemTime::UNIX_EPOCH));
            self.write(&path, content.as_ref(), modified).map_err(|error| {
                failed(format!("cannot put {} in the scratch copy: {error}", path.display()))
            })?;
            self.written.insert(path, (content, modified));
        }
        Ok(())
    }

    fn write(
        &self,
        path: &Path,
        content: Option<&Content>,
        modified: SystemTime,
    ) -> io::Result<()> {
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let parent = parent.unwrap_or(Path::new("."));
        self.folder.create_dir_all(parent)?;
        let folder = self.folder.open_dir(parent)?;
        let name = path.file_name().ok_or(io::ErrorKind::InvalidInput)?;
        match folder.remove_file(name) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        match content {
            Some(Content { form: Form::File { mode }, bytes }) => {
                let mut options = OpenOptions::new();
                options.write(true).create_new(true).mode(*mode);
                let mut file = folder.open_with(name, &options)?.into_std();
                file.write_all(bytes)?;
                file.set_modified(modified)
            }
            Some(Content { form: Form::Link, bytes }) => {
                Ok(rustix::fs::symlinkat(&bytes[..], &folder, name)?)
            }
            #[cfg(target_os = "linux")]
            None if self.site == Site::ScratchLayer => {
                let (whiteout, mode) = (rustix::fs::FileType::CharacterDevice, 0.into());
                Ok(rustix::fs::mknodat(&folder, name, whiteout, mode, 0)?)
            }
            Some(Content { form: Form::Folder { .. }, .. }) | None => Ok(()),
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        deepreef_jail::remove_folder(&self.path);
    }
}
