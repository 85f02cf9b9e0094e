//! A workspace as a directory handle. Reads start at the handle and refuse links, so swapping a
//! folder for a link after a path was checked leads nowhere.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use ignore::WalkBuilder;
use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use crate::tracked::Indexes;
use crate::{At, Content, Error, Form, Ignores, Kind, Result, Stat, Version};

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Tree {
    dir: Arc<Dir>,
    path: Arc<Path>,
    location: Arc<Path>,
    excluded: Arc<[PathBuf]>,
    pub(crate) indexes: Arc<Indexes>,
    /// Why an ignore file could not be obeyed, until someone has been told.
    pub(crate) unread_rules: Arc<Mutex<Option<Error>>>,
}

impl Tree {
    /// The largest file that is read into memory whole.
    pub const MAX_CONTENT: u64 = 256 << 20;

    /// Opens the workspace at `path`. Walks leave out each absolute path in `excluded` that lies
    /// inside it.
    pub fn open(path: &Path, excluded: &[PathBuf]) -> Result<Self> {
        let path: Arc<Path> = path.canonicalize().at(path)?.into();
        let dir = Dir::open_ambient_dir(&path, ambient_authority()).at(&path)?;
        let (dir, location, (indexes, unread_rules)) =
            (dir.into(), path.clone(), Default::default());
        let mut tree = Self { dir, location, path, excluded: [].into(), indexes, unread_rules };
        tree.excluded = excluded.iter().filter_map(|path| tree.resolve(path).ok()).collect();
        Ok(tree)
    }

    /// The same workspace as it appears in a mounted overlay, given the overlay's root. Linux only.
    pub fn through(&self, root: OwnedFd) -> Self {
        let location = PathBuf::from(format!("/proc/self/fd/{}", root.as_raw_fd())).into();
        Self { dir: Dir::from(root).into(), location, ..self.clone() }
    }

    /// The same workspace as it appears in the copy at `folder`.
    pub fn copied_to(&self, folder: &Path) -> Result<Self> {
        let Self { dir, location, .. } = Self::open(folder, &[])?;
        Ok(Self { dir, location, ..self.clone() })
    }

    /// What the user and the model call the workspace. Absolute, with no links.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where this process finds the files.
    pub fn location(&self) -> &Path {
        &self.location
    }

    /// The handle follows a folder that is moved, and outlives one that is deleted. Its path does not.
    pub fn check_in_place(&self) -> Result<()> {
        let held = Stat::from(self.dir.dir_metadata().at(&self.path)?);
        match self.location.metadata().map(Stat::from).at(&self.path) {
            Ok(found) if held.is_same_file(&found) => Ok(()),
            Ok(_) | Err(Error::NotFound(_)) => Err(Error::Gone(self.path.to_path_buf())),
            Err(error) => Err(error),
        }
    }

    /// Whether `path` is one of the excluded paths, or inside one.
    pub fn is_excluded(&self, path: &Path) -> bool {
        self.excluded.iter().any(|excluded| path.starts_with(excluded))
    }

    /// What is at `path`, if anything. A link is described, not followed.
    pub fn stat(&self, path: &Path) -> Result<Option<Stat>> {
        let metadata = match path.file_name() {
            Some(name) => self.parent(path).and_then(|parent| parent.symlink_metadata(name)),
            None => self.folder(path).and_then(|folder| folder.dir_metadata()),
        };
        match metadata {
            Ok(metadata) => Ok(Some(metadata.into())),
            Err(error) => match Errno::from_io_error(&error) {
                Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::NAMETOOLONG) => Ok(None),
                _ => Err(error).at(path),
            },
        }
    }

    /// Opens a regular file for reading. Never waits on a FIFO or device.
    pub fn open_file(&self, path: &Path) -> Result<(File, Stat)> {
        self.open_regular(path, OFlags::RDONLY)
    }

    /// The contents of a regular file of at most `limit` bytes.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>> {
        let (file, stat) = self.open_file(path)?;
        let mut bytes = Vec::new();
        if stat.size <= limit {
            bytes.reserve_exact(stat.size as usize + 1);
            file.take(limit.saturating_add(1)).read_to_end(&mut bytes).at(path)?;
        }
        if stat.size.max(bytes.len() as u64) > limit {
            return Err(Error::TooLarge { path: path.into(), limit });
        }
        Ok(bytes)
    }

    /// The file, link or folder at `path`, if there is one.
    pub fn content(&self, path: &Path) -> Result<Option<Content>> {
        self.stat(path)?.map(|stat| self.content_of(path, &stat)).transpose()
    }

    /// As [`Self::content`], for a caller that has just looked at `path`.
    pub fn content_of(&self, path: &Path, stat: &Stat) -> Result<Content> {
        let form = stat.form().ok_or_else(|| Error::NotAFile(path.into()))?;
        let bytes = match form {
            Form::File { .. } => self.read(path, Self::MAX_CONTENT)?,
            Form::Link => self.read_link(path).at(path)?.into_os_string().into_vec(),
            Form::Folder { .. } => Vec::new(),
        };
        Ok(Content { form, bytes })
    }

    /// The version of [`Self::content_of`], without holding the file in memory.
    pub fn version_of(&self, path: &Path, stat: &Stat) -> Result<Version> {
        let Some(form @ Form::File { .. }) = stat.form().filter(|_| stat.size <= Self::MAX_CONTENT)
        else {
            return Ok(self.content_of(path, stat)?.version());
        };
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(self.open_file(path)?.0.take(Self::MAX_CONTENT + 1)).at(path)?;
        Ok(Version { form, digest: hasher.finalize().into() })
    }

    /// The value of an extended attribute of a folder, if it is set and is one byte long.
    pub fn folder_flag(&self, folder: &Path, name: &str) -> Option<u8> {
        let mut value = [0];
        let length = rustix::fs::fgetxattr(self.folder(folder).ok()?, name, &mut value).ok()?;
        (length == 1).then_some(value[0])
    }

    /// A walk from `start` that follows no links and leaves out `.git`, the excluded paths and,
    /// unless `ignored` is set, what ignore files exclude. Those apply below `start`, so an ignored
    /// folder can be walked by naming it. Setting another `filter_entry` would drop all of this.
    pub fn walk(&self, start: &Path, ignored: bool) -> WalkBuilder {
        let tree = self.clone();
        let ignores = (!ignored).then(|| Ignores::below(self, start));
        let mut builder = WalkBuilder::new(self.location.join(start));
        builder.standard_filters(false).filter_entry(move |entry| {
            let path = tree.relative(entry.path());
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            !tree.is_left_out(path)
                && ignores.as_ref().is_none_or(|ignores| !ignores.matches(path, is_folder))
        });
        builder
    }

    /// The real path of something that a walk found.
    pub fn relative<'a>(&self, walked: &'a Path) -> &'a Path {
        walked.strip_prefix(&self.location).unwrap_or(walked)
    }

    /// Whether a walk passes over `path` whatever the ignore files say.
    pub fn is_left_out(&self, path: &Path) -> bool {
        path.iter().any(|name| name == ".git") || self.is_excluded(path)
    }

    /// Whether the file at `path` has a name that a walk of the workspace does not reach.
    pub fn has_outside_links(&self, path: &Path) -> Result<bool> {
        let Some(stat) = self.stat(path)?.filter(|stat| stat.kind == Kind::File && stat.links > 1)
        else {
            return Ok(false);
        };
        Ok((self.names_of(&stat).len() as u64) < stat.links)
    }

    /// Walks the workspace for the names of a file.
    pub(crate) fn names_of(&self, file: &Stat) -> Vec<PathBuf> {
        (self.walk(Path::new(""), true).build().flatten())
            .filter(|entry| entry.ino() == Some(file.inode))
            .filter(|entry| entry.metadata().is_ok_and(|it| file.is_same_file(&it.into())))
            .map(|entry| self.relative(entry.path()).into())
            .take(file.links as usize)
            .collect()
    }

    pub(crate) fn open_regular(&self, path: &Path, access: OFlags) -> Result<(File, Stat)> {
        regular(path, self.open_beneath(path, access | READ_FLAGS))
    }

    pub(crate) fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        self.parent(path)?.read_link_contents(name_of(path))
    }

    pub(crate) fn folder(&self, path: &Path) -> io::Result<Dir> {
        Ok(self.open_beneath(path, OFlags::RDONLY | OFlags::DIRECTORY)?.into())
    }

    pub(crate) fn parent(&self, path: &Path) -> io::Result<Dir> {
        self.folder(parent_of(path))
    }

    fn open_beneath(&self, path: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(Errno::INVAL);
        }
        let common = OFlags::CLOEXEC | OFlags::NOFOLLOW;
        #[cfg(target_os = "linux")]
        if path.file_name().is_some() {
            use rustix::fs::{ResolveFlags, openat2};
            let resolve = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
            match openat2(&self.dir, path, flags | common, Mode::empty(), resolve) {
                // An old kernel or a container's system call filter.
                Err(Errno::NOSYS | Errno::PERM) => {}
                opened => return opened,
            }
        }
        let mut folder = rustix::io::fcntl_dupfd_cloexec(&self.dir, 0)?;
        for name in parent_of(path) {
            folder = rustix::fs::openat(folder, name, OFlags::DIRECTORY | common, Mode::empty())?;
        }
        rustix::fs::openat(folder, name_of(path), flags | common, Mode::empty())
    }
}

pub(crate) fn parent_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub(crate) fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or(OsStr::new("."))
}

/// With these, opening a FIFO or a terminal neither waits nor takes it over.
pub(crate) const READ_FLAGS: OFlags = OFlags::NONBLOCK.union(OFlags::NOCTTY);

pub(crate) fn regular(path: &Path, opened: Result<OwnedFd, Errno>) -> Result<(File, Stat)> {
    let file = match opened {
        Err(Errno::LOOP | Errno::NXIO) => return Err(Error::NotAFile(path.into())),
        opened => File::from(opened.at(path)?),
    };
    let stat = Stat::from(file.metadata().at(path)?);
    if stat.kind == Kind::File { Ok((file, stat)) } else { Err(Error::NotAFile(path.into())) }
}
