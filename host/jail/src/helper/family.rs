//! Forking, waiting for children, and ending every descendant.

use std::collections::HashMap;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, getpgid, getpid, kill_process, kill_process_group,
    test_kill_process_group, wait,
};

use super::platform;

/// How long a process has to act on TERM.
const GRACE: Duration = Duration::from_millis(500);
/// Only a child's end is announced, so deeper descendants are looked for this often.
const RECHECK: Duration = Duration::from_millis(2);

static BELL: AtomicI32 = AtomicI32::new(-1);

/// Runs `child` in a new process. The caller must have no other thread.
pub(super) fn fork(child: impl FnOnce() -> io::Result<()>) -> io::Result<Pid> {
    // SAFETY: with one thread, no lock is held by a thread that the child would lack.
    let pid = unsafe { libc::fork() };
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    Pid::from_raw(pid).map(Ok).unwrap_or_else(|| {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child));
        // SAFETY: ends the child without running destructors that belong to the parent.
        unsafe { libc::_exit(i32::from(!matches!(outcome, Ok(Ok(()))))) }
    })
}

/// Makes this process the parent of any descendant whose own parent ends.
pub(super) fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(getpid()))?;
    Ok(())
}

/// Lets a process sleep until either a socket or one of its children needs it.
pub(super) struct Watch {
    rung: UnixStream,
    _bell: UnixStream,
}

impl Watch {
    pub fn new() -> io::Result<Self> {
        extern "C" fn ring(_: libc::c_int) {
            // SAFETY: `write` may be called in a handler, and a stale descriptor only makes it fail.
            unsafe { libc::write(BELL.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
        }
        let (rung, bell) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        BELL.store(bell.as_raw_fd(), Ordering::Relaxed);
        // SAFETY: the handler only loads an atomic and writes to a socket.
        unsafe { libc::signal(libc::SIGCHLD, ring as *const () as libc::sighandler_t) };
        Ok(Self { rung, _bell: bell })
    }

    /// Sleeps until something happens, and tells whether `socket` is readable.
    pub fn sleep(&self, socket: Option<BorrowedFd<'_>>) -> io::Result<bool> {
        let mut fds = vec![PollFd::new(&self.rung, PollFlags::IN)];
        fds.extend(socket.map(|socket| PollFd::from_borrowed_fd(socket, PollFlags::IN)));
        // Without adoption, nothing announces the end of a process group.
        let limit = (!cfg!(target_os = "linux")).then_some(Timespec { tv_sec: 1, tv_nsec: 0 });
        match poll(&mut fds, limit.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        if !fds[0].revents().is_empty() {
            let _ = (&self.rung).read(&mut [0; 64]);
        }
        Ok(fds.get(1).is_some_and(|socket| !socket.revents().is_empty()))
    }
}

/// Collects the children that have ended or stopped, and tells whether any child is left.
pub(super) fn reap(mut changed: impl FnMut(Pid, WaitStatus)) -> bool {
    loop {
        match wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
            Ok(Some((pid, status))) => changed(pid, status),
            Ok(None) => return true,
            Err(Errno::INTR) => {}
            Err(_) => return false,
        }
    }
}

/// Whether a process group has members that adoption would not have revealed.
pub(super) fn group_lingers(group: Pid) -> bool {
    !cfg!(target_os = "linux") && test_kill_process_group(group).is_ok()
}

/// Ends all descendants, with TERM and then KILL. `remain` reaps and tells whether any are left.
pub(super) fn end(group: Option<Pid>, mut remain: impl FnMut() -> bool) {
    if !remain() {
        return;
    }
    // A stopped process acts on TERM only once it runs again.
    signal_descendants(&[Signal::TERM, Signal::CONT], group, |_| false);
    let deadline = Instant::now() + GRACE;
    while remain() {
        if Instant::now() >= deadline {
            signal_descendants(&[Signal::KILL], group, |_| false);
        }
        std::thread::sleep(RECHECK);
    }
}

/// [`end`] for a caller with no interest in how they ended.
pub(super) fn end_all() {
    end(None, || reap(|_, _| {}));
}

/// Kills the descendants that are not under a `spared` child, and tells whether there were any.
pub(super) fn kill_strays(spared: impl Fn(Pid) -> bool) -> bool {
    let found = signal_descendants(&[Signal::KILL], None, spared);
    if found {
        std::thread::sleep(RECHECK);
    }
    found
}

fn signal_descendants(
    signals: &[Signal],
    group: Option<Pid>,
    spared: impl Fn(Pid) -> bool,
) -> bool {
    let mut children = HashMap::<Pid, Vec<Pid>>::new();
    for (pid, parent) in platform::parents().into_iter().filter(|(pid, _)| !spared(*pid)) {
        children.entry(parent).or_default().push(pid);
    }
    let mut pending = children.remove(&getpid()).unwrap_or_default();
    let found = !pending.is_empty();
    // The number of a group that has emptied may be somebody else's by now.
    let mut group_lives = group.is_some_and(group_lingers);
    while let Some(pid) = pending.pop() {
        pending.extend(children.remove(&pid).unwrap_or_default());
        group_lives |= signals == [Signal::KILL] && getpgid(Some(pid)).ok() == group;
        for &signal in signals {
            let _ = kill_process(pid, signal);
        }
    }
    // A group is killed at one stroke, which also catches what was forked during the search.
    if let Some(group) = group.filter(|_| group_lives) {
        for &signal in signals {
            let _ = kill_process_group(group, signal);
        }
    }
    found
}
