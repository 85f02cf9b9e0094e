//! Confinement on Linux, in three steps: before the spawner exists, in the spawner for the whole
//! session, and in the thread that starts one command.

mod landlock;
mod mounts;
mod network;
mod root;
mod seccomp;

use std::fs;
use std::io;
use std::os::fd::OwnedFd;

use rustix::process::{DumpableBehavior, Pid, getegid, geteuid, set_dumpable_behavior};
use rustix::thread::{self, CapabilitySet, CapabilitySets, UnshareFlags};

use crate::Tier;
use crate::error::Doing;
use crate::gaps::LANDLOCK_SCOPES;
use crate::wire::{Failure, Policy, Ready, Setup};
use network::Loopback;
use root::Root;

/// The first Landlock version that lets a file move between folders, which real work needs.
const OLDEST_LANDLOCK: u8 = 2;
/// The first Landlock version that governs Unix sockets with a path.
const LANDLOCK_SOCKETS: u8 = 9;

#[derive(Default)]
pub(super) struct Confinement {
    landlock: u8,
    loopback: Option<Loopback>,
    root: Option<Root>,
}

impl Confinement {
    pub fn prepare(setup: &Setup) -> Result<Self, Failure> {
        if setup.tier == Tier::None {
            return Ok(Self::default());
        }
        let landlock = landlock::version().min(setup.newest_landlock);
        if landlock < OLDEST_LANDLOCK {
            return Err(Failure::Setup(
                "it needs Linux 5.19 or later with Landlock enabled".into(),
            ));
        }
        let mut loopback = None;
        if setup.tier == Tier::Namespaces {
            enter_user_namespace().doing("make a user namespace")?;
            loopback = Some(Loopback::create(setup)?);
            unshare(UnshareFlags::NEWPID).doing("make a process namespace")?;
        }
        Ok(Self { landlock, loopback, root: None })
    }

    /// Also returns the merged view, if the view is an overlay.
    pub fn enter_session(&mut self, setup: &Setup) -> Result<(Ready, Option<OwnedFd>), Failure> {
        let mut ready = Ready { landlock: self.landlock, cargo_layered: false };
        let mut view = None;
        match setup.tier {
            Tier::Namespaces => {
                unshare(UnshareFlags::NEWNS | UnshareFlags::NEWIPC)
                    .doing("make a mount namespace")?;
                let root = Root::enter(setup)?;
                ready.cargo_layered = root.cargo_layered();
                view = root::merged_view(setup)?;
                self.root = Some(root);
            }
            Tier::Landlock if self.landlock >= LANDLOCK_SCOPES => landlock::scope_session()?,
            Tier::Landlock => {}
            Tier::None | Tier::Seatbelt => return Ok((ready, None)),
        }
        // This needs a capability, and a process without it has none to lose.
        for capability in CapabilitySet::all().iter() {
            let _ = thread::remove_capability_from_bounding_set(capability);
        }
        set_dumpable_behavior(DumpableBehavior::NotDumpable).doing("close the helper's memory")?;
        seccomp::restrict_session(setup.tier)?;
        Ok((ready, view))
    }

    /// Confines the calling thread.
    pub fn enter_command(&self, setup: &Setup, policy: &Policy) -> io::Result<()> {
        if setup.tier == Tier::None {
            return Ok(());
        }
        let unix = if let (Some(root), Some(loopback)) = (&self.root, &self.loopback) {
            let mut rules = policy.rules.clone();
            if self.landlock < LANDLOCK_SOCKETS {
                root.hide_host_sockets(setup, &mut rules)?;
            }
            if !policy.network {
                loopback.enter()?;
            }
            let rules = root.narrow(setup, rules, policy.on_scratch_layer)?;
            landlock::back_up_mounts(self.landlock, setup, &rules, policy.network)?;
            // Abstract sockets belong to the network namespace, which is the host's with `network`.
            !policy.network || self.landlock >= LANDLOCK_SCOPES
        } else {
            landlock::enforce(self.landlock, setup, &setup.rules.with(&policy.rules))?;
            self.landlock >= LANDLOCK_SOCKETS && setup.view.is_none()
        };
        seccomp::restrict_sockets(policy.network || self.loopback.is_some(), unix)?;
        let none = CapabilitySet::empty();
        let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
        thread::set_capabilities(None, sets).doing("drop capabilities")
    }
}

/// Keeps the user's own ids, so that files look the same inside as outside.
fn enter_user_namespace() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(UnshareFlags::NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the descriptor table is unsafe, and no caller asks for that.
    Ok(unsafe { thread::unshare_unsafe(namespaces) }?)
}

/// Closes what the agent itself inherited, which would otherwise reach every command.
pub(super) fn close_inherited_files() {
    // SAFETY: this runs first in the process, so nothing in it owns these descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
}

/// Every process with its parent.
pub(super) fn parents() -> Vec<(Pid, Pid)> {
    let read = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The name before the last parenthesis is the process's own choice of bytes.
        let fields = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
        Some((pid, Pid::from_raw(fields.split_whitespace().nth(1)?.parse().ok()?)?))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}
