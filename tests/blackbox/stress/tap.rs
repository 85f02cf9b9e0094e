//! Stops the binary before each system call that changes a file, and lets a test say what follows.
//!
//! It is seccomp's user notification, so the binary needs no hook and runs at nearly full speed.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It may need room on the disk.
    Grow,
    Change,
    Sync,
}

/// Which arguments name the file.
#[derive(Clone, Copy)]
enum Names {
    Descriptor,
    FolderAndName(usize),
    #[cfg(target_arch = "x86_64")]
    Path,
}

const WATCHED: &[(libc::c_long, Kind, Names)] = &[
    (libc::SYS_write, Kind::Grow, Names::Descriptor),
    (libc::SYS_writev, Kind::Grow, Names::Descriptor),
    (libc::SYS_pwrite64, Kind::Grow, Names::Descriptor),
    (libc::SYS_pwritev, Kind::Grow, Names::Descriptor),
    (libc::SYS_mkdirat, Kind::Grow, Names::FolderAndName(0)),
    (libc::SYS_symlinkat, Kind::Grow, Names::FolderAndName(1)),
    (libc::SYS_ftruncate, Kind::Change, Names::Descriptor),
    (libc::SYS_fchmod, Kind::Change, Names::Descriptor),
    (libc::SYS_renameat, Kind::Change, Names::FolderAndName(2)),
    (libc::SYS_renameat2, Kind::Change, Names::FolderAndName(2)),
    (libc::SYS_unlinkat, Kind::Change, Names::FolderAndName(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Kind::Change, Names::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Kind::Change, Names::Path),
    (libc::SYS_fsync, Kind::Sync, Names::Descriptor),
    (libc::SYS_fdatasync, Kind::Sync, Names::Descriptor),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Proceed,
    Kill,
    /// Half of the bytes are written, as when a kill arrives between two pages.
    TearAndKill,
    NoSpace,
}

pub struct Call {
    pub kind: Kind,
    pub path: PathBuf,
    notice: libc::seccomp_notif,
}

impl Call {
    pub fn is_on_the_log(&self) -> bool {
        self.path.ends_with("events.jsonl")
    }

    /// Whether it is known where its bytes would go.
    pub fn can_tear(&self) -> bool {
        self.is(libc::SYS_pwrite64) || (self.is(libc::SYS_write) && self.is_on_the_log())
    }

    fn is(&self, number: libc::c_long) -> bool {
        libc::c_long::from(self.notice.data.nr) == number
    }

    /// `None` for a pipe, a socket and the like.
    fn of(notice: libc::seccomp_notif) -> Option<Self> {
        let mut call = Self { kind: Kind::Sync, path: PathBuf::new(), notice };
        let &(_, kind, names) = WATCHED.iter().find(|(number, ..)| call.is(*number))?;
        let descriptor = |at: usize| {
            fs::read_link(format!("/proc/{}/fd/{}", notice.pid, notice.data.args[at] as i32))
        };
        let name = |at: usize| {
            let bytes = call.memory(notice.data.args[at], 4096)?;
            Some(PathBuf::from(OsStr::from_bytes(
                CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes(),
            )))
        };
        call.path = match names {
            Names::Descriptor => descriptor(0).ok()?,
            Names::FolderAndName(at) => descriptor(at).unwrap_or_default().join(name(at + 1)?),
            #[cfg(target_arch = "x86_64")]
            Names::Path => name(0)?,
        };
        let is_file = call.path.is_absolute() && !call.path.starts_with("/proc");
        is_file.then_some(Self { kind, ..call })
    }

    fn memory(&self, address: u64, most: u64) -> Option<Vec<u8>> {
        let memory = File::open(format!("/proc/{}/mem", self.notice.pid)).ok()?;
        let mut bytes = vec![0; most as usize];
        let length = memory.read_at(&mut bytes, address).ok()?;
        bytes.truncate(length);
        Some(bytes)
    }

    fn tear(&self) {
        let [descriptor, address, length, offset, ..] = self.notice.data.args;
        let half = self.memory(address, length / 2).unwrap();
        let path = format!("/proc/{}/fd/{descriptor}", self.notice.pid);
        if self.is_on_the_log() {
            File::options().append(true).open(path).unwrap().write_all(&half).unwrap();
        } else {
            File::options().write(true).open(path).unwrap().write_all_at(&half, offset).unwrap();
        }
    }
}

pub fn is_available() -> bool {
    let has = thread::spawn(|| listen().is_some()).join().unwrap();
    if !has {
        eprintln!("skipped: this machine has no seccomp notifications");
    }
    has
}

pub fn run(lab: &Lab, arguments: &[&str], mut decide: impl FnMut(&Call) -> Fate) -> Run {
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        // A filter binds only the thread that installs it, and what that thread starts.
        let parent = scope.spawn(move || {
            let listener = listen().unwrap();
            let child = lab.command(arguments).spawn().unwrap();
            sender.send((listener, Pid::from_child(&child))).unwrap();
            lab.finish(child)
        });
        let (listener, agent) = receiver.recv().unwrap();
        let mut is_killed = false;
        while !parent.is_finished() {
            let Some(notice) = next(&listener) else { continue };
            let call = Call::of(notice).filter(|_| !is_killed);
            let fate = call.as_ref().map_or(Fate::Proceed, &mut decide);
            call.filter(|_| fate == Fate::TearAndKill).inspect(Call::tear);
            if matches!(fate, Fate::Kill | Fate::TearAndKill) {
                kill_process(agent, Signal::KILL).unwrap();
                is_killed = true;
            }
            answer(&listener, notice.id, fate == Fate::Proceed);
        }
        parent.join().unwrap()
    })
}

fn listen() -> Option<OwnedFd> {
    let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (number, ..) in WATCHED {
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, *number as u32, 1));
        steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0));
    }
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true).ok()?;
    let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
    // SAFETY: the program and its steps outlive the call, which copies them.
    let descriptor = unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    (descriptor >= 0).then(|| unsafe { OwnedFd::from_raw_fd(descriptor as i32) })
}

fn next(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    let mut waiting = [PollFd::new(listener, PollFlags::IN)];
    poll(&mut waiting, Some(&Timespec { tv_sec: 0, tv_nsec: 2_000_000 })).ok()?;
    waiting[0].revents().contains(PollFlags::IN).then_some(())?;
    // SAFETY: it is plain integers, which the kernel wants zeroed and then fills.
    unsafe {
        let mut notice: libc::seccomp_notif = std::mem::zeroed();
        let status =
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice);
        (status == 0).then_some(notice)
    }
}

fn answer(listener: &OwnedFd, id: u64, proceeds: bool) {
    let (error, flags) = if proceeds {
        (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32)
    } else {
        (-libc::ENOSPC, 0)
    };
    let answer = libc::seccomp_notif_resp { id, val: 0, error, flags };
    // SAFETY: the kernel only reads the answer. It refuses one for a caller that has been killed.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
}
