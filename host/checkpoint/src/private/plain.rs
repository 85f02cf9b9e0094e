//! Makes a plain copy of a workspace, for systems that cannot mount an overlay.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::Path;

use deepreef_tree::{At, Error, Ignores, Kind, Result, Secrets, Stat, Tree, in_parallel};

use super::bases::Base;
use super::venv;
use crate::log::private_file;
use crate::snapshot::Snapshot;

/// A larger folder would take long to copy, and as much room again for each session.
const MAX_BYTES: u64 = 2 << 30;

/// Makes a copy whose changes nobody follows.
pub fn copy_workspace(
    tree: &Tree,
    target: &Path,
    secrets: &Secrets,
    is_denied: impl Fn(&Path, bool) -> bool + Send + Sync + 'static,
) -> crate::Result<()> {
    copy(tree, target, secrets, is_denied).map(drop)
}

/// Copies all but secrets, excluded and denied paths, and what cannot be read. `.git` and ignored
/// files come too, so that commands work. Gives the base of each path that is not ignored.
pub(super) fn copy(
    real: &Tree,
    target: &Path,
    secrets: &Secrets,
    is_denied: impl Fn(&Path, bool) -> bool + Send + Sync + 'static,
) -> crate::Result<Vec<Base>> {
    secrets.list();
    let (tree, own) = (real.clone(), target.canonicalize().at(target)?);
    let mut walk = real.walk(Path::new(""), true);
    walk.filter_entry(move |entry| {
        let path = tree.relative(entry.path());
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        entry.path() != own && !tree.is_excluded(path) && !is_denied(path, is_folder)
    });

    let (mut entries, mut bytes) = (Vec::new(), 0);
    for entry in walk.build().skip(1).flatten() {
        let path = real.relative(entry.path()).to_owned();
        let Ok(stat) = entry.metadata().map(Stat::from) else { continue };
        if stat.kind != Kind::Other && !secrets.is_secret(&path, &stat) {
            bytes += stat.size;
            entries.push((path, stat));
        }
        if bytes > MAX_BYTES {
            return Err(crate::Error::TooLargeToCopy(MAX_BYTES));
        }
    }
    for (path, stat) in entries.iter().filter(|(_, stat)| stat.kind == Kind::Folder) {
        DirBuilder::new().mode(stat.mode | 0o700).create(target.join(path)).at(path)?;
    }

    let ignores = Ignores::new(real);
    let bases = in_parallel(&entries, |(path, stat)| {
        let is_followed =
            !real.is_left_out(path) && !ignores.is_ignored(path, stat.kind == Kind::Folder);
        let destination = target.join(path);
        let snapshot = copy_entry(real, path, stat, &destination, is_followed).transpose()?;
        let copied = destination.symlink_metadata().ok().map(Stat::from);
        let base = snapshot.map(|real| Base { copied, ..Base::new(path, real) });
        (is_followed || base.is_err()).then_some(base)
    });
    Ok(bases.into_iter().flatten().collect::<Result<_>>()?)
}

/// `None` if the real one has gone or may not be read.
fn copy_entry(
    real: &Tree,
    path: &Path,
    stat: &Stat,
    destination: &Path,
    is_followed: bool,
) -> Result<Option<Snapshot>> {
    let (snapshot, content) =
        if is_followed { Snapshot::take(real, path, stat) } else { (Snapshot::unread(stat), None) };
    if stat.kind == Kind::Link {
        let Ok(target) = fs::read_link(real.location().join(path)) else { return Ok(None) };
        symlink(target, destination).at(destination)?;
    } else if stat.kind == Kind::File {
        let mut source = match real.open_file(path) {
            Ok((file, _)) => file,
            Err(Error::Io { path, cause }) if cause.kind() != io::ErrorKind::PermissionDenied => {
                return Err(Error::Io { path, cause });
            }
            Err(_) => return Ok(None),
        };
        let script = if is_followed { None } else { venv::relocated(real, path) };
        let mut write = || {
            let mut file = private_file().create_new(true).open(destination)?;
            match content.as_ref().map(|content| &content.bytes).or(script.as_ref()) {
                Some(bytes) => file.write_all(bytes)?,
                // On Linux this is `copy_file_range`, which shares blocks where it can.
                None => drop(io::copy(&mut source, &mut file)?),
            }
            file.set_permissions(Permissions::from_mode(stat.mode))?;
            // Build tools go by the mtime.
            file.set_modified(source.metadata()?.modified()?)
        };
        write().at(destination)?;
    }
    Ok(Some(snapshot))
}
