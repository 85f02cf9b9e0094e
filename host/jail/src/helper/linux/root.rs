//! The file system that commands see: built once from nothing, then narrowed for each command.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{StatVfsMountFlags, XattrFlags, fremovexattr, fsetxattr, fstatvfs};
use rustix::mount::{MountPropagationFlags, UnmountFlags, mount_change, unmount};
use rustix::process::{fchdir, pivot_root};
use rustix::thread::UnshareFlags;

use super::mounts::{self, MASKS, Trees};
use crate::error::Doing;
use crate::rules::{Access, Rules};
use crate::wire::{CargoLayers, Failure, Setup, Source};
use crate::{cargo, temp};

const LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

/// Where the session's scratch folder is mounted. The folder above it has mode 0, so only the
/// helper, which still has its capabilities, can reach it.
const SCRATCH: &str = "/.masks/helper/scratch";

pub(super) struct Root {
    /// The session's rules, with the jail's own file systems.
    rules: Rules,
    /// The project's layers over the user's cargo downloads, and the lock that makes them ours.
    cargo: Option<(Vec<PathBuf>, File)>,
}

impl Root {
    pub fn enter(setup: &Setup) -> Result<Self, Failure> {
        mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
            .doing("make mounts private")?;
        let mut rules = setup.rules.clone();
        let mut trees = own_file_systems(setup, &mut rules)?;
        let view = match &setup.view {
            Some(Source::Overlay { upper, work }) => Some(
                overlay(&setup.workspace, upper, work, &[])
                    .map_err(|error| Failure::Overlay(error.to_string()))?,
            ),
            Some(Source::Folder(copy)) => Some(bind(copy)?),
            None => None,
        };
        trees.extend(view.map(|view| (setup.workspace.to_path_buf(), view)));
        // Without the layers, the agent gives cargo a private home.
        let cargo = setup.cargo.as_ref().and_then(|cargo| layer_cargo(cargo).ok());
        let cargo = cargo.map(|(mut layers, lock)| {
            let paths: Vec<_> = layers.keys().cloned().collect();
            paths.iter().for_each(|path| rules.set(path, Access::Write));
            trees.append(&mut layers);
            (paths, lock)
        });
        mounts::clone_visible(&rules, &mut trees)?;
        build(setup, &rules, &trees)?;
        Ok(Self { rules, cargo })
    }

    pub fn cargo_layered(&self) -> bool {
        self.cargo.is_some()
    }

    /// Gives the calling thread its own mounts, with `command` laid over the session's rules.
    /// Returns the rules then in force.
    ///
    /// Nothing is kept from one command to the next: saving a file by renaming over it, as editors
    /// do, removes the mount that hid it.
    pub fn narrow(
        &self,
        setup: &Setup,
        mut command: Rules,
        on_scratch_layer: bool,
    ) -> io::Result<Rules> {
        if command.get(&setup.workspace) != Some(Access::Write) {
            for layer in self.cargo.iter().flat_map(|(paths, _)| paths) {
                command.set(layer, Access::Read);
            }
        }
        let all = self.rules.with(&command);
        let mut changed = command.clone();
        for (path, _) in command.iter() {
            all.below(path).for_each(|(path, access)| changed.set(path, access));
        }

        super::unshare(UnshareFlags::NEWNS).doing("make a mount namespace")?;
        if on_scratch_layer {
            // First, so that what the rules hide or protect is covered in the layered view too.
            mount_scratch_layer(&setup.workspace)?;
        }
        let mut trees = Trees::new();
        mounts::clone_visible(&changed, &mut trees)?;
        all.pinned().into_iter().try_for_each(mounts::pin)?;
        for cover in mounts::arrange(&changed, &trees, &setup.workspace)? {
            mounts::make_read_only(cover, false)?;
        }
        Ok(all)
    }

    /// Hides the host's Unix sockets in folders that commands can see, for kernels whose Landlock
    /// cannot refuse them. The calling thread must still be on the host's network.
    pub fn hide_host_sockets(&self, setup: &Setup, command: &mut Rules) -> io::Result<()> {
        let visible = setup.rules.with(command);
        for line in fs::read("/proc/thread-self/net/unix")?.split(|byte| *byte == b'\n') {
            let Some(start) = line.iter().position(|byte| *byte == b'/') else { continue };
            let path = Path::new(OsStr::from_bytes(&line[start..]));
            if let Ok(path) = path.canonicalize()
                && visible.access(&path) != Access::Hide
                && !path.starts_with(&*setup.temp)
                && path.metadata().is_ok_and(|found| found.file_type().is_socket())
            {
                command.hide(&path);
            }
        }
        Ok(())
    }
}

pub(super) fn merged_view(setup: &Setup) -> io::Result<Option<OwnedFd>> {
    let overlaid = matches!(setup.view, Some(Source::Overlay { .. }));
    overlaid.then(|| File::open(&*setup.workspace).map(Into::into)).transpose()
}

/// `/proc`, `/tmp` and the like, none of which is the host's.
fn own_file_systems(setup: &Setup, rules: &mut Rules) -> io::Result<Trees> {
    let system_temp = setup.temp.join("system");
    fs::create_dir(&system_temp)?;
    let own = [
        // Read-only, since root needs no capability to write much of /proc/sys.
        ("/proc", Access::Read, mounts::create(c"proc", &[])?),
        ("/dev/pts", Access::Write, mounts::create(c"devpts", &[("ptmxmode", "666")])?),
        ("/dev/shm", Access::Write, mounts::create(c"tmpfs", &[])?),
        ("/tmp", Access::Write, bind(&system_temp)?),
    ];
    let mut trees = Trees::new();
    for (path, access, tree) in own {
        let path = Path::new(path);
        if rules.access(path) != Access::Hide && path != "/proc" {
            continue;
        }
        // The way to anything mounted further down must not be a folder that commands can change.
        let ways: Vec<_> = rules
            .below(path)
            .filter(|(_, access)| *access != Access::Hide)
            .filter_map(|(below, _)| below.ancestors().find(|way| way.parent() == Some(path)))
            .filter(|way| rules.get(way).is_none())
            .map(Path::to_owned)
            .collect();
        ways.into_iter().for_each(|way| rules.set(way, Access::Hide));
        rules.set(path, access);
        trees.insert(path.to_owned(), tree);
    }
    Ok(trees)
}

/// Replaces the root with an empty one and fills that.
fn build(setup: &Setup, rules: &Rules, trees: &Trees) -> io::Result<()> {
    let scratch = bind(&setup.temp.join(temp::SCRATCH))?;
    let root = mounts::empty_folder()?;
    mounts::attach(&root, File::open(&*setup.temp)?).doing("mount the new root")?;
    fchdir(&root)?;
    // This stacks the old root on the new one, from where it is then taken off.
    pivot_root(".", ".").doing("change the root")?;
    unmount(".", UnmountFlags::DETACH).doing("leave the old root")?;

    let masks = Path::new(MASKS);
    fs::create_dir_all(masks)?;
    DirBuilder::new().mode(0o000).create(masks.join("folder"))?;
    File::options().write(true).create_new(true).mode(0o000).open(masks.join("file"))?;
    DirBuilder::new().mode(0o000).recursive(true).create(SCRATCH)?;
    mounts::attach(scratch, File::open(SCRATCH)?).doing("mount the scratch folder")?;
    let covers = mounts::arrange(rules, trees, &setup.workspace)?;

    let standard = LINKS.iter().map(|(link, target)| (Path::new(link), Path::new(target)));
    for (link, target) in
        setup.links.iter().map(|(link, target)| (&**link, &**target)).chain(standard)
    {
        // A link inside a mounted folder is there already.
        if link.symlink_metadata().is_err() {
            link.parent().map_or(Ok(()), fs::create_dir_all)?;
            symlink(target, link).doing(format_args!("link {}", link.display()))?;
        }
    }
    covers.iter().chain([&root]).try_for_each(|cover| mounts::make_read_only(cover, false))
}

fn mount_scratch_layer(workspace: &Path) -> io::Result<()> {
    let [upper, work] = [temp::UPPER, temp::WORK].map(|name| Path::new(SCRATCH).join(name));
    let layered = overlay(workspace, &upper, &work, &[("volatile", "")])?;
    mounts::attach(layered, File::open(workspace)?).doing("mount the scratch layer")
}

fn bind(folder: &Path) -> io::Result<OwnedFd> {
    mounts::clone_tree(folder)?.ok_or(io::ErrorKind::NotFound).doing(folder.display())
}

/// `userxattr` also turns redirects and metadata-only copies off, so `upper` holds whole files.
fn overlay(lower: &Path, upper: &Path, work: &Path, more: &[(&str, &str)]) -> io::Result<OwnedFd> {
    let folders = [File::open(lower)?, File::open(upper)?, File::open(work)?];
    // Without these attributes the mount succeeds, and removing a folder fails later.
    let probe = "user.deepreef";
    fsetxattr(&folders[2], probe, b"1", XattrFlags::empty())
        .and_then(|()| fremovexattr(&folders[2], probe))
        .doing("set an extended attribute")?;
    // Naming descriptors spares the escaping of commas and colons.
    let [lower, upper, work] =
        folders.each_ref().map(|fd| format!("/proc/self/fd/{}", fd.as_raw_fd()));
    let options =
        [("lowerdir", &*lower), ("upperdir", &upper), ("workdir", &work), ("userxattr", "")];
    let tree = mounts::create(c"overlay", &[&options, more].concat())?;
    if fstatvfs(&tree)?.f_flag.contains(StatVfsMountFlags::RDONLY) {
        return Err(io::ErrorKind::ReadOnlyFilesystem.into());
    }
    Ok(tree)
}

fn layer_cargo(cargo: &CargoLayers) -> io::Result<(Trees, File)> {
    temp::create_private(&cargo.layers)?;
    // Two overlays must not share an upper folder.
    let lock = File::open(&*cargo.layers)?;
    lock.try_lock()?;
    let mut trees = Trees::new();
    for name in cargo::DOWNLOADS {
        let (lower, upper) = (cargo.home.join(name), cargo.layers.join(name));
        temp::create_private(&upper)?;
        let tree = if lower.exists() {
            // `volatile` spares a sync of the whole disk at the end, and needs a fresh work folder.
            let work = upper.with_extension("work");
            temp::remove(&work);
            temp::create_private(&work)?;
            overlay(&lower, &upper, &work, &[("volatile", "")])?
        } else {
            bind(&upper)?
        };
        trees.insert(lower.canonicalize().unwrap_or(lower), tree);
    }
    for name in cargo::LOCKS {
        let file = cargo.layers.join(name);
        File::create(&file)?;
        trees.insert(cargo.home.join(name), bind(&file)?);
    }
    Ok((trees, lock))
}
