//! Finds and opens the files below a folder, on every core.
//!
//! A search is mostly system calls, so this makes few: each file is opened from its folder's own
//! descriptor, and an idle thread waits on a condition variable and never sleeps.

use std::ffi::OsStr;
use std::fs::File;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use parking_lot::{Condvar, Mutex};
use rustix::fs::{Dir, FileType, Mode, OFlags, openat};

use crate::tree::{READ_FLAGS, name_of, regular};
use crate::{At, Ignores, Kind, Result, Stat, Tree};

/// Few enough to share one folder's files among the threads.
const FILES_PER_JOB: usize = 32;
const MAX_THREADS: usize = 12;

/// One thread's use of the files.
pub trait Visitor: Send {
    /// Gets the name of every entry, of whatever kind, before any is opened.
    fn notice(&mut self, _: &Path, _is_folder: bool) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Whether to open and visit a file. `stat` looks at it, for less than opening it costs.
    fn wants(&self, path: &Path, stat: impl FnOnce() -> Option<Stat>) -> bool;

    /// Also gets the error of a folder that cannot be listed.
    fn visit(&mut self, path: &Path, file: Result<(File, Stat)>) -> ControlFlow<()>;

    /// Follows the last visit, on the same thread.
    fn finish(self);
}

enum Job {
    Folder { path: PathBuf, depth: usize },
    Files(Arc<cap_std::fs::Dir>, Vec<PathBuf>),
}

struct Crawl<'a> {
    tree: &'a Tree,
    ignores: Option<Ignores>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Queue {
    jobs: Vec<Job>,
    /// Jobs taken and not finished. Each may add more.
    active: usize,
    is_stopped: bool,
}

impl Tree {
    /// Visits, in no order, the regular files that [`Self::walk`] would, at most `depth` levels down.
    pub fn crawl<V: Visitor>(
        &self,
        start: &Path,
        ignored: bool,
        depth: usize,
        visitor: impl Fn() -> V,
    ) {
        if !matches!(self.stat(start), Ok(Some(stat)) if stat.kind == Kind::Folder) {
            let mut visitor = visitor();
            // On another thread like any visit, since the caller's may be unable to run a visitor.
            return thread::scope(|scope| {
                scope.spawn(move || {
                    if visitor.notice(start, false).is_continue()
                        && visitor.wants(start, || self.stat(start).ok()?)
                    {
                        _ = visitor.visit(start, self.open_file(start));
                    }
                    visitor.finish();
                });
            });
        }
        let jobs = vec![Job::Folder { path: start.into(), depth }];
        let crawl = &Crawl {
            tree: self,
            ignores: (!ignored).then(|| Ignores::below(self, start)),
            queue: Mutex::new(Queue { jobs, active: 0, is_stopped: false }),
            changed: Condvar::new(),
        };
        thread::scope(|scope| {
            for _ in 0..crate::parallel::cores().min(MAX_THREADS) {
                let visitor = visitor();
                scope.spawn(move || crawl.work(visitor));
            }
        });
    }
}

impl Crawl<'_> {
    fn work(&self, mut visitor: impl Visitor) {
        while let Some(job) = self.take() {
            let mut more = Vec::new();
            let flow = match job {
                Job::Folder { depth: 0, .. } => ControlFlow::Continue(()),
                Job::Folder { path, depth } => {
                    match self.list(&path, depth, &mut more, &mut visitor) {
                        Ok(flow) => flow,
                        Err(error) => visitor.visit(&path, Err(error)),
                    }
                }
                Job::Files(folder, paths) => paths.iter().try_for_each(|path| {
                    let stat = || folder.symlink_metadata(name_of(path)).ok().map(Stat::from);
                    match visitor.wants(path, stat) {
                        true => visitor.visit(path, open(&folder, path)),
                        false => ControlFlow::Continue(()),
                    }
                }),
            };
            let mut queue = self.queue.lock();
            queue.active -= 1;
            queue.is_stopped |= flow.is_break();
            if !more.is_empty() || queue.active == 0 {
                queue.jobs.append(&mut more);
                self.changed.notify_all();
            }
        }
        visitor.finish();
    }

    fn take(&self) -> Option<Job> {
        let must_wait = |queue: &mut Queue| queue.jobs.is_empty() && queue.active > 0;
        let mut queue = self.queue.lock();
        self.changed.wait_while(&mut queue, must_wait);
        let job = queue.jobs.pop().filter(|_| !queue.is_stopped)?;
        queue.active += 1;
        Some(job)
    }

    /// Files go last, so that they are taken first and few folders are open at once.
    fn list(
        &self,
        folder: &Path,
        depth: usize,
        jobs: &mut Vec<Job>,
        visitor: &mut impl Visitor,
    ) -> Result<ControlFlow<()>> {
        let descriptor = self.tree.folder(folder).at(folder)?;
        let entries = Dir::new(descriptor.try_clone().at(folder)?).at(folder)?;
        let entries = entries.collect::<Result<Vec<_>, _>>().at(folder)?;
        // In either case, since the file system may not tell them apart.
        let holds = |name: &str| {
            entries.iter().any(|it| it.file_name().to_bytes().eq_ignore_ascii_case(name.as_bytes()))
        };
        let (mut files, is_ignored) =
            (Vec::new(), self.ignores.as_ref().map(|ignores| ignores.within(folder, &holds)));
        for entry in &entries {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            if name == "." || name == ".." || name == ".git" {
                continue;
            }
            let path = folder.join(name);
            let kind = match entry.file_type() {
                FileType::Directory => Kind::Folder,
                FileType::RegularFile => Kind::File,
                FileType::Unknown => self.tree.stat(&path)?.map_or(Kind::Other, |stat| stat.kind),
                _ => Kind::Other,
            };
            match kind {
                _ if self.tree.is_excluded(&path) => {}
                _ if is_ignored
                    .as_ref()
                    .is_some_and(|is_ignored| is_ignored(&path, kind == Kind::Folder)) => {}
                _ if visitor.notice(&path, kind == Kind::Folder).is_break() => {
                    return Ok(ControlFlow::Break(()));
                }
                Kind::Folder => jobs.push(Job::Folder { path, depth: depth - 1 }),
                Kind::File => files.push(path),
                Kind::Link | Kind::Other => {}
            }
        }
        let descriptor = Arc::new(descriptor);
        while !files.is_empty() {
            let some = files.split_off(files.len().saturating_sub(FILES_PER_JOB));
            jobs.push(Job::Files(Arc::clone(&descriptor), some));
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn open(folder: &cap_std::fs::Dir, path: &Path) -> Result<(File, Stat)> {
    let flags = READ_FLAGS | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    regular(path, openat(folder, name_of(path), flags, Mode::empty()))
}
