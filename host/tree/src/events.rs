//! The kernel's hints about where to look for changes. Without them, the watcher looks everywhere.

#[cfg(target_os = "linux")]
pub(crate) use linux::Events;
#[cfg(not(target_os = "linux"))]
pub(crate) use other::Events;

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashMap;
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};
    use std::sync::atomic::{AtomicBool, Ordering};

    use parking_lot::Mutex;
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    /// NFS, SMB, CIFS, SMB2, FUSE, 9P and Ceph, where others write without this kernel knowing.
    const SHARED_FILE_SYSTEMS: [u32; 7] =
        [0x6969, 0x517B, 0xFF53_4D42, 0xFE53_4D42, 0x6573_5546, 0x0102_1997, 0x00C3_6400];

    pub struct Events {
        root: PathBuf,
        /// Absent only while dropping.
        queue: Option<OwnedFd>,
        folders: Mutex<HashMap<i32, PathBuf>>,
        is_exhausted: AtomicBool,
    }

    impl Events {
        pub fn new(root: &Path) -> Option<Self> {
            if SHARED_FILE_SYSTEMS.contains(&(rustix::fs::statfs(root).ok()?.f_type as u32)) {
                return None;
            }
            let queue = Some(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?);
            let (folders, is_exhausted) = Default::default();
            Some(Self { root: root.into(), queue, folders, is_exhausted })
        }

        /// To be called before the folder is read, so that nothing falls in between.
        pub fn watch(&self, folder: &Path) {
            let Some(queue) = self.queue.as_ref().filter(|_| !self.is_exhausted()) else { return };
            // A write through a memory map shows only when the file is closed.
            let contents = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
            let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
            let how = WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
            match inotify::add_watch(queue, self.root.join(folder), contents | names | how) {
                Ok(watch) => {
                    let mut folders = self.folders.lock();
                    folders.insert(watch, folder.into());
                }
                Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => {}
                Err(_) => self.is_exhausted.store(true, Ordering::Relaxed),
            }
        }

        /// Whether some folder could not be watched.
        pub fn is_exhausted(&self) -> bool {
            self.is_exhausted.load(Ordering::Relaxed)
        }

        /// The paths named since the last call, or `None` if some were lost.
        pub fn drain(&mut self, is_wanted: impl Fn(&Path) -> bool) -> Option<Vec<PathBuf>> {
            let queue = self.queue.as_ref()?;
            let folders = self.folders.get_mut();
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut reader = inotify::Reader::new(queue, &mut buffer);
            let mut paths = Vec::new();
            let mut is_complete = true;
            loop {
                let event = match reader.next() {
                    Err(Errno::AGAIN) => return is_complete.then_some(paths),
                    event => event.ok()?,
                };
                if event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) {
                    is_complete = false;
                } else if event.events().contains(ReadFlags::IGNORED) {
                    folders.remove(&event.wd());
                } else if let Some((folder, name)) = folders.get(&event.wd()).zip(event.file_name())
                {
                    if is_wanted(folder) {
                        paths.push(folder.join(OsStr::from_bytes(name.to_bytes())));
                    } else {
                        inotify::remove_watch(queue, event.wd()).ok();
                        folders.remove(&event.wd());
                    }
                }
            }
        }
    }

    impl Drop for Events {
        fn drop(&mut self) {
            // Closing waits for the kernel to retire every watch, which takes milliseconds.
            let queue = self.queue.take();
            std::thread::Builder::new().spawn(|| drop(queue)).ok();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    use std::path::{Path, PathBuf};

    pub enum Events {}

    impl Events {
        pub fn new(_: &Path) -> Option<Self> {
            None
        }

        pub fn watch(&self, _: &Path) {
            match *self {}
        }

        pub fn is_exhausted(&self) -> bool {
            match *self {}
        }

        pub fn drain(&mut self, _: impl Fn(&Path) -> bool) -> Option<Vec<PathBuf>> {
            match *self {}
        }
    }
}
