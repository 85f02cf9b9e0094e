//! The system calls that reach past path rules and namespaces.

use std::collections::BTreeMap;
use std::io;

use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use crate::Tier;

/// Other processes' memory, the kernel's key store, and ways into the kernel that work never needs.
#[rustfmt::skip]
const REFUSED: &[libc::c_long] = &[
    libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key,
    libc::SYS_bpf, libc::SYS_perf_event_open, libc::SYS_userfaultfd, libc::SYS_open_by_handle_at,
    libc::SYS_syslog,
];

/// Without a namespace, these reach the host's shared memory and queues.
#[rustfmt::skip]
const HOST_IPC: &[libc::c_long] = &[
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_semget, libc::SYS_semop,
    libc::SYS_semtimedop, libc::SYS_semctl, libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv,
    libc::SYS_msgctl, libc::SYS_mq_open, libc::SYS_mq_unlink,
];

/// An argument's position, and how it must compare to a value.
type Test = (u8, SeccompCmpOp, u64);

/// A call, and the tests that together refuse it. With none, it is always refused.
type Refusal = (libc::c_long, Vec<Test>);

/// What holds for every command. Compiling a filter is slow, so the spawner does it once.
pub(super) fn restrict_session(tier: Tier) -> io::Result<()> {
    let new_user = libc::CLONE_NEWUSER as u64;
    let mut refusals: Vec<Refusal> = REFUSED.iter().map(|call| (*call, Vec::new())).collect();
    refusals.extend([
        (libc::SYS_unshare, vec![(0, MaskedEq(new_user), new_user)]),
        (libc::SYS_clone, vec![(0, MaskedEq(new_user), new_user)]),
        (libc::SYS_ioctl, vec![(1, Eq, libc::TIOCSTI as _)]),
        (libc::SYS_ioctl, vec![(1, Eq, libc::TIOCLINUX as _)]),
        // Some families, such as the one to a hypervisor, ignore network namespaces.
        other_families(&[libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]),
    ]);
    if tier == Tier::Landlock {
        refusals.extend(HOST_IPC.iter().map(|call| (*call, Vec::new())));
        // Lowering another process's limits can kill it.
        refusals.push((libc::SYS_prlimit64, vec![(0, Ne, 0)]));
    }
    apply(refusals, libc::EPERM)?;
    seccompiler::apply_filter(&pretend_missing()).map_err(io::Error::other)
}

/// Refuses the kinds of socket that nothing else keeps from the host.
pub(super) fn restrict_sockets(internet: bool, unix: bool) -> io::Result<()> {
    if internet && unix {
        return Ok(());
    }
    let mut families = Vec::new();
    families.extend([libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK].iter().filter(|_| internet));
    families.extend(unix.then_some(libc::AF_UNIX));
    let mut refusals = vec![other_families(&families)];
    if !unix {
        // One of a datagram pair can still send to any address. Raw means datagram here.
        let pair = |kind| (libc::SYS_socketpair, vec![(1, MaskedEq(0xf), kind as u64)]);
        refusals.extend([libc::SOCK_DGRAM, libc::SOCK_RAW].map(pair));
    }
    apply(refusals, libc::EAFNOSUPPORT)
}

fn other_families(allowed: &[libc::c_int]) -> Refusal {
    (libc::SYS_socket, allowed.iter().map(|family| (0, Ne, *family as u64)).collect())
}

fn apply(refusals: Vec<Refusal>, errno: libc::c_int) -> io::Result<()> {
    let program = compile(refusals, errno).map_err(io::Error::other)?;
    seccompiler::apply_filter(&program).map_err(io::Error::other)
}

fn compile(refusals: Vec<Refusal>, errno: libc::c_int) -> Result<BpfProgram, BackendError> {
    let mut calls = BTreeMap::<i64, Vec<SeccompRule>>::new();
    for (call, tests) in refusals {
        let rules = calls.entry(call).or_default();
        if !tests.is_empty() {
            let conditions = tests.into_iter().map(|(position, comparison, value)| {
                SeccompCondition::new(position, SeccompCmpArgLen::Dword, comparison, value)
            });
            rules.push(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?);
        }
    }
    let (refuse, machine) =
        (SeccompAction::Errno(errno as u32), std::env::consts::ARCH.try_into()?);
    SeccompFilter::new(calls, SeccompAction::Allow, refuse, machine)?.try_into()
}

/// A filter cannot see the arguments of `clone3` or the work of io_uring, and x32 gives every call
/// a second number. Programs fall back when told that a call does not exist. This one is written
/// by hand because seccompiler cannot match a range of calls.
fn pretend_missing() -> [sock_filter; 6] {
    const X32: u32 = 0x4000_0000;
    let step = |code: u32, k: u32, jt: u8| sock_filter { code: code as u16, jt, jf: 0, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE, X32, 3),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_clone3 as u32, 2),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_io_uring_setup as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ]
}
