//! From a path as someone wrote it to the real path that permission is decided on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use crate::{At, Error, Result, Tree};

/// As in Linux.
const MAX_LINKS: usize = 40;
const MAX_LENGTH: usize = 4096;

impl Tree {
    /// The real path that `path` leads to. It need not exist.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        self.follow(path.as_ref(), true)
    }

    /// As [`Self::resolve`], but a link in the last place stands for itself.
    pub fn resolve_name(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        self.follow(path.as_ref(), false)
    }

    fn follow(&self, path: &Path, follow_last: bool) -> Result<PathBuf> {
        if path.as_os_str().len() > MAX_LENGTH {
            return Err(Errno::NAMETOOLONG).at(path);
        }
        let mut reached = self.path().to_owned();
        let mut ahead: Vec<OsString> = path.iter().rev().map(Into::into).collect();
        let (mut links, mut given) = (0, ahead.len());
        while let Some(name) = ahead.pop() {
            // A link's target is exact. Only the names of `path` itself were ever text.
            let is_given = ahead.len() < given;
            given = given.min(ahead.len());
            if name == ".." {
                reached.pop();
            } else if name != "." {
                reached.push(if is_given { self.name_shown_as(&reached, name)? } else { name });
                if reached == self.location() {
                    // Commands that run in a copy print the copy's path.
                    reached = self.path().to_owned();
                } else if (follow_last || !ahead.is_empty())
                    && let Some(target) = self.link_at(&reached)
                {
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(Errno::LOOP).at(path);
                    }
                    reached.pop();
                    ahead.extend(target.iter().rev().map(Into::into));
                }
            }
        }
        let inside = reached.strip_prefix(self.path());
        inside.map(Into::into).map_err(|_| Error::Outside(path.into()))
    }

    /// Listings show U+FFFD for the bytes of a name that are not UTF-8. This is the way back.
    fn name_shown_as(&self, folder: &Path, shown: OsString) -> Result<OsString> {
        let text = shown.to_str().filter(|text| text.contains(char::REPLACEMENT_CHARACTER));
        let (Some(text), Ok(folder)) = (text, folder.strip_prefix(self.path())) else {
            return Ok(shown);
        };
        let entries = self.folder(folder).and_then(|folder| folder.entries());
        let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut alike = names.filter(|name| name.to_string_lossy() == text);
        match (alike.next(), alike.next()) {
            (Some(_), Some(_)) => Err(Error::Ambiguous(folder.join(text))),
            (only, _) => Ok(only.unwrap_or_else(|| text.into())),
        }
    }

    /// A link that cannot be read counts as none, which is safe because opening it is refused.
    fn link_at(&self, absolute: &Path) -> Option<PathBuf> {
        match absolute.strip_prefix(self.path()) {
            Ok(inside) => self.read_link(inside).ok(),
            Err(_) => absolute.read_link().ok(),
        }
    }
}
