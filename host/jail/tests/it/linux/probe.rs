//! This executable as a small program for tests to run, for what a shell cannot try.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::path::Path;

use deepreef_jail::{Jail, Spec, Stdio};

use super::KINDS;
use super::scene::{layout_in, sh};

pub fn probe(arguments: &str) -> Spec {
    sh(&format!("exec '{}' --probe {arguments}", std::env::current_exe().unwrap().display()))
}

pub fn run_if_asked() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    if let ["--probe", arguments @ ..] = arguments.as_slice() {
        let outcome = run(arguments).inspect_err(|error| eprintln!("{error}"));
        std::process::exit(i32::from(outcome.is_err()));
    }
}

fn run(arguments: &[&str]) -> io::Result<()> {
    match *arguments {
        ["serve", port] => {
            let listener = TcpListener::bind(format!("127.0.0.1:{port}"))?;
            println!("{}", listener.local_addr()?.port());
            listener.incoming().try_for_each(|client| client?.write_all(b"hello"))
        }
        ["fetch", port] => {
            let mut text = String::new();
            TcpStream::connect(format!("127.0.0.1:{port}"))?.read_to_string(&mut text)?;
            print!("{text}");
            Ok(())
        }
        ["unix", path] => UnixStream::connect(path).map(drop),
        ["own-unix", path] => {
            UnixListener::bind(path).and_then(|_up| UnixStream::connect(path)).map(drop)
        }
        ["abstract", name] => {
            UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?).map(drop)
        }
        ["datagram", path] => UnixDatagram::pair()?.0.send_to(b"x", path).map(drop),
        ["rename", from, to] => std::fs::rename(from, to),
        ["call", name] => call(name),
        ["agent", kind, root, line] => agent(kind, Path::new(root), line),
        _ => panic!("unknown probe {arguments:?}"),
    }
}

/// Each call has arguments that would make it fail harmlessly, with another error, if it ran.
fn call(name: &str) -> io::Result<()> {
    let (number, first, second): (_, libc::c_long, libc::c_long) = match name {
        "ptrace" => (libc::SYS_ptrace, libc::PTRACE_CONT as _, 0),
        "keyctl" => (libc::SYS_keyctl, -1, 0),
        "io_uring" => (libc::SYS_io_uring_setup, 0, 0),
        "tiocsti" => (libc::SYS_ioctl, -1, libc::TIOCSTI as _),
        "unshare" => (libc::SYS_unshare, (libc::CLONE_NEWUSER | 1).into(), 0),
        "fsopen" => (libc::SYS_fsopen, 0, 0),
        _ => panic!("unknown call {name}"),
    };
    // SAFETY: every pointer among the arguments is null, so the kernel touches no memory of ours.
    let result = unsafe { libc::syscall(number, first, second, 0usize, 0usize) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Stands in for an agent that a test can kill. The command shares its output.
fn agent(kind: &str, root: &Path, line: &str) -> io::Result<()> {
    let kind = KINDS.into_iter().find(|known| known.name == kind).unwrap();
    let jail = Jail::start(layout_in(root, kind)).unwrap();
    let output = || rustix::io::fcntl_dupfd_cloexec(io::stdout(), 0);
    jail.spawn(&sh(line), Stdio { stdin: output()?, stdout: output()?, stderr: output()? })
        .unwrap();
    io::stdin().read(&mut [0]).map(drop)
}
