//! Path rules as mounts.
//!
//! Everything goes through descriptors opened without following links, because a running command
//! can change the workspace while the next one is being set up.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags, fstat, openat2};
use rustix::io::Errno;
use rustix::mount::{
    FsMountFlags, FsOpenFlags, MountAttrFlags, MoveMountFlags, OpenTreeFlags, fsconfig_create,
    fsconfig_set_flag, fsconfig_set_string, fsmount, fsopen, move_mount, open_tree,
};

use crate::error::Doing;
use crate::rules::{Access, Rules};

/// A folder in the jail's root with a `file` and a `folder` that nobody can open.
pub(super) const MASKS: &str = "/.masks";

/// Mounts that are not attached yet, by the path they are meant for.
pub(super) type Trees = BTreeMap<PathBuf, OwnedFd>;

/// Opens the very entry that `path` names, or `None` if it is not there.
pub(super) fn locate(path: &Path) -> io::Result<Option<OwnedFd>> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    match openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(fd) => Ok(Some(fd)),
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::ACCESS) => Ok(None),
        Err(error) => Err(error).doing(format_args!("open {}", path.display())),
    }
}

pub(super) fn file_type(fd: impl AsFd) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(fstat(fd)?.st_mode))
}

/// A second view of the tree at `path`, if there is one.
pub(super) fn clone_tree(path: &Path) -> io::Result<Option<OwnedFd>> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_EMPTY_PATH
        | OpenTreeFlags::AT_RECURSIVE;
    let tree = locate(path)?.map(|source| open_tree(source, c"", flags));
    tree.transpose().doing(format_args!("bind {}", path.display()))
}

/// A new file system. An option with an empty value is a flag.
pub(super) fn create(kind: &CStr, options: &[(&str, &str)]) -> io::Result<OwnedFd> {
    let made = || {
        let context = fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
        for &(name, value) in options {
            match value {
                "" => fsconfig_set_flag(&context, name)?,
                _ => fsconfig_set_string(&context, name, value)?,
            }
        }
        fsconfig_create(&context)?;
        fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, MountAttrFlags::MOUNT_ATTR_NOSUID)
    };
    made().doing(format_args!("mount {}", kind.to_string_lossy()))
}

pub(super) fn empty_folder() -> io::Result<OwnedFd> {
    create(c"tmpfs", &[("mode", "755")])
}

pub(super) fn attach(tree: impl AsFd, target: impl AsFd) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(move_mount(tree, c"", target, c"", flags)?)
}

pub(super) fn make_read_only(tree: impl AsFd, recursive: bool) -> io::Result<()> {
    // `struct mount_attr`: what to set, what to clear, propagation, and a user namespace.
    let attributes = [u64::from(MountAttrFlags::MOUNT_ATTR_RDONLY.bits()), 0, 0, 0];
    let flags = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    let (fd, size) = (tree.as_fd().as_raw_fd(), size_of_val(&attributes));
    // SAFETY: the path and the attributes outlive the call, and `size` is their true size.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, fd, c"".as_ptr(), flags, &raw const attributes, size)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Adds to `trees` a view of each visible path that has none yet.
pub(super) fn clone_visible(rules: &Rules, trees: &mut Trees) -> io::Result<()> {
    for (path, access) in rules.iter().filter(|(_, access)| *access != Access::Hide) {
        let given = trees.remove(path);
        let Some(tree) = given.map_or_else(|| clone_tree(path), |tree| Ok(Some(tree)))? else {
            continue;
        };
        // A device can be written on a read-only mount, but its owner cannot change its mode.
        if access == Access::Read || file_type(&tree)? == FileType::CharacterDevice {
            make_read_only(&tree, true).doing(format_args!("protect {}", path.display()))?;
        }
        trees.insert(path.to_owned(), tree);
    }
    Ok(())
}

/// Mounts `trees` and covers what `rules` hide. Returns the covers that lead to further mounts or
/// to the folder where commands `start`, for the caller to make read-only when it is done.
pub(super) fn arrange(rules: &Rules, trees: &Trees, start: &Path) -> io::Result<Vec<OwnedFd>> {
    let mut covers = Vec::new();
    for (path, access) in rules.iter() {
        let placed = if let Some(tree) = trees.get(path) {
            place(tree, path)
        } else if access != Access::Hide {
            continue;
        } else if start.starts_with(path)
            || rules.below(path).any(|(_, access)| access != Access::Hide)
        {
            empty_folder().and_then(|cover| place(&cover, path).map(|()| covers.push(cover)))
        } else {
            mask(path)
        };
        placed.doing(format_args!("mount {}", path.display()))?;
    }
    Ok(covers)
}

/// Keeps `folder` from being renamed or removed, as is true of anything that has a mount on it,
/// even one that a later mount covers. Being covered, it is no boundary to moving files.
pub(super) fn pin(folder: &Path) -> io::Result<()> {
    clone_tree(folder)?.map_or(Ok(()), |tree| place(&tree, folder))
}

fn place(tree: &OwnedFd, path: &Path) -> io::Result<()> {
    if let Some(target) = locate(path)? {
        return attach(tree, target);
    }
    // The path lies in one of the jail's own empty folders.
    if file_type(tree)? == FileType::Directory {
        fs::create_dir_all(path)?;
    } else {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::File::create_new(path)?;
    }
    attach(tree, locate(path)?.ok_or(io::ErrorKind::NotFound)?)
}

fn mask(path: &Path) -> io::Result<()> {
    let Some(target) = locate(path)? else { return Ok(()) };
    let kind = if file_type(&target)? == FileType::Directory { "folder" } else { "file" };
    let mask = clone_tree(&Path::new(MASKS).join(kind))?.ok_or(io::ErrorKind::NotFound)?;
    make_read_only(&mask, false)?;
    attach(mask, target)
}
