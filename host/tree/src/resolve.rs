//! From a path as someone wrote it to the real path that permission is decided on.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use crate::{At, Error, Result, Tree};

/// As in Linux. No command could name a file whose whole path is longer.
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
        if self.path().join(path).as_os_str().len() >= MAX_LENGTH {
            return Err(Errno::NAMETOOLONG).at(path);
        }
        let (mut reached, rest) =
            self.past_plain_folders(path).unwrap_or_else(|| (self.path().to_owned(), path));
        let mut ahead: Vec<OsString> = rest.iter().rev().map(Into::into).collect();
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

    /// The folder and the name of `path`, if one look shows that the folder needs no resolving. A
    /// look at each of its names takes time with the square of the depth.
    fn past_plain_folders<'a>(&self, path: &'a Path) -> Option<(PathBuf, &'a Path)> {
        let tops = [self.location(), self.path(), Path::new(".")];
        let inside = tops.iter().find_map(|top| path.strip_prefix(top).ok()).unwrap_or(path);
        let (folder, name) = (inside.parent()?, inside.file_name()?);
        let text = folder.to_str()?;
        // Opening it refuses `..` and links.
        let is_plain = !text.is_empty()
            && !text.contains(char::REPLACEMENT_CHARACTER)
            && self.folder(folder).err().is_none_or(|error| error.kind() == ErrorKind::NotFound);
        is_plain.then(|| (self.path().iter().chain(folder).collect(), name.as_ref()))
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
