//! The owner and extended attributes, which a file would lose when another is renamed over it.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};

use rustix::fs::{XattrFlags, fgetxattr, fgetxattr_query, flistxattr, flistxattr_query, fsetxattr};
use rustix::io::Errno;
use rustix::process::{getegid, geteuid, getgroups};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attributes {
    user: u32,
    group: u32,
    extended: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Attributes {
    pub fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let names = match sized(flistxattr_query(file), |buffer| flistxattr(file, buffer)) {
            Err(Errno::NOTSUP) => Vec::new(),
            names => names?,
        };
        let value = |name| sized(fgetxattr_query(file, name), |it| fgetxattr(file, name, it));
        let extended = (names.split(|byte| *byte == 0).filter(|name| !name.is_empty()))
            .map(|name| Ok((name.to_vec(), value(name)?)))
            .collect::<io::Result<_>>()?;
        Ok(Self { user: metadata.uid(), group: metadata.gid(), extended })
    }

    /// Whether this process may give a new file the same owner and group.
    pub fn can_be_given(&self) -> bool {
        let is_member = || {
            self.group == getegid().as_raw()
                || getgroups().is_ok_and(|all| all.iter().any(|one| one.as_raw() == self.group))
        };
        geteuid().is_root() || (self.user == geteuid().as_raw() && is_member())
    }

    pub fn give(&self, file: &File) -> io::Result<()> {
        let metadata = file.metadata()?;
        if (metadata.uid(), metadata.gid()) != (self.user, self.group) && self.can_be_given() {
            fchown(file, Some(self.user), Some(self.group))?;
        }
        for (name, value) in &self.extended {
            match fsetxattr(file, name.as_slice(), value, XattrFlags::empty()) {
                // These are the system's to assign.
                Err(_) if name.starts_with(b"security.") || name.starts_with(b"com.apple.") => {}
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

fn sized(
    size: Result<usize, Errno>,
    get: impl Fn(&mut [u8]) -> Result<usize, Errno>,
) -> Result<Vec<u8>, Errno> {
    let mut buffer = vec![0; size?];
    if !buffer.is_empty() {
        let length = get(&mut buffer)?;
        buffer.truncate(length);
    }
    Ok(buffer)
}
