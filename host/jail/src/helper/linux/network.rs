//! The session's own loopback, and the ports that the user opened through it.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};
use std::thread;

use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::{Signal, set_parent_process_death_signal};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space};

use crate::error::Doing;
use crate::helper::family;
use crate::wire::{Failure, Setup};

/// A network namespace with nothing in it but a loopback interface.
pub(super) struct Loopback(File);

impl Loopback {
    /// The calling thread stays on the host's network, which it could never return to.
    pub fn create(setup: &Setup) -> Result<Self, Failure> {
        let inside = || {
            super::unshare(UnshareFlags::NEWNET).doing("make a network namespace")?;
            bring_up().doing("start the loopback")?;
            let loopback = Self(File::open("/proc/thread-self/ns/net")?);
            Ok::<_, Failure>((loopback, listen(&setup.host_ports)?))
        };
        let made = thread::scope(|scope| scope.spawn(inside).join());
        let (loopback, outward) = made.map_err(|_| io::Error::other("a thread panicked"))??;
        let inward = listen(&setup.published_ports)?;
        if !(outward.is_empty() && inward.is_empty()) {
            family::fork(|| loopback.forward(outward, inward))?;
        }
        Ok(loopback)
    }

    /// Moves the calling thread, and the threads and processes that it starts.
    pub fn enter(&self) -> io::Result<()> {
        move_into_link_name_space(self.0.as_fd(), Some(LinkNameSpaceType::Network))
            .doing("enter the session's network")
    }

    /// A listener stays on the network where it was made, and a thread connects on its own.
    fn forward(&self, outward: Vec<TcpListener>, inward: Vec<TcpListener>) -> io::Result<()> {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        thread::scope(|scope| {
            for listener in &outward {
                scope.spawn(|| relay(listener));
            }
            self.enter()?;
            for listener in &inward {
                scope.spawn(|| relay(listener));
            }
            Ok(())
        })
    }
}

fn bring_up() -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeros is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    // SAFETY: this request reads one `ifreq`, which outlives the call.
    let result = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn listen(ports: &[u16]) -> Result<Vec<TcpListener>, Failure> {
    let bind = |&port| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| Failure::Port(format!("{port}: {error}")))
    };
    ports.iter().map(bind).collect()
}

/// Joins each connection to the same port on the calling thread's network.
fn relay(listener: &TcpListener) -> io::Result<()> {
    let port = listener.local_addr()?.port();
    for client in listener.incoming() {
        let Ok(client) = client else { continue };
        thread::spawn(move || {
            let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))
                .or_else(|_| TcpStream::connect((Ipv6Addr::LOCALHOST, port)));
            if let Ok(server) = server {
                thread::scope(|scope| {
                    scope.spawn(|| pump(&client, &server));
                    pump(&server, &client);
                });
            }
        });
    }
    Ok(())
}

fn pump(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = to.set_nodelay(true);
    let _ = io::copy(&mut from, &mut to);
    let _ = to.shutdown(Shutdown::Write);
}
