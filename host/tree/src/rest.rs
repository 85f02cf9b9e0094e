//! Whether a file is at rest: sure to show its next change in its [`Stat`].
//!
//! A write through a memory map stamps the file only when it touches a clean page, so a file with
//! a dirty page can change unseen. Linux tells which files have one from 6.5 on.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::{Stat, Tree};

/// A write stamps the file as it begins, so one must have had time to end.
const CALM: Duration = Duration::from_secs(2);

impl Tree {
    /// Opens a file if it is at rest. What is then read of it holds for as long as the `Stat` does.
    pub fn open_at_rest(&self, path: &Path) -> Option<(File, Stat)> {
        let calm_since = SystemTime::now().checked_sub(CALM)?;
        let (file, stat) = self.open_file(path).ok()?;
        (stat.is_settled_at(calm_since) && dirty_pages(&file)? == 0).then_some((file, stat))
    }

    /// Whether this system can tell that a file here is at rest.
    pub fn knows_rest(&self) -> bool {
        self.folder(Path::new("")).ok().and_then(dirty_pages).is_some()
    }
}

#[cfg(target_os = "linux")]
fn dirty_pages(file: impl AsFd) -> Option<u64> {
    use std::os::fd::AsRawFd;

    /// ext4, XFS and Btrfs. tmpfs does not stamp a mapped write, and an overlay hides dirty pages.
    const FILE_SYSTEMS: [u32; 3] = [0xEF53, 0x5846_5342, 0x9123_683E];
    const CACHESTAT: libc::c_long = 451;

    if !FILE_SYSTEMS.contains(&(rustix::fs::fstatfs(&file).ok()?.f_type as u32)) {
        return None;
    }
    let (descriptor, whole_file, mut counts) = (file.as_fd().as_raw_fd(), [0_u64; 2], [0_u64; 5]);
    // SAFETY: the arrays are laid out as `cachestat_range` and `cachestat`, and outlive the call.
    let status = unsafe {
        libc::syscall(CACHESTAT, descriptor, whole_file.as_ptr(), counts.as_mut_ptr(), 0)
    };
    let [_cached, dirty, ..] = counts;
    (status == 0).then_some(dirty)
}

#[cfg(not(target_os = "linux"))]
fn dirty_pages(_: impl AsFd) -> Option<u64> {
    None
}
