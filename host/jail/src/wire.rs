//! What the agent and its helper say to each other. Both are the same executable, so the format
//! is never stored and needs no version.

use std::borrow::Borrow;
use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::rules::Rules;
use crate::{JailError, Tier};

/// The argument that makes the executable a helper.
pub(crate) const HELPER_FLAG: &str = "--jail-helper";

/// A command comes with its three streams, its report socket and its lifeline.
pub(crate) const COMMAND_FDS: usize = 5;

/// A path that can be sent even when it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WirePath(pub PathBuf);

/// The first message to a helper.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setup {
    pub tier: Tier,
    pub newest_landlock: u8,
    /// Where commands start.
    pub workspace: WirePath,
    /// The folder whose names commands may list even where some of its files are hidden.
    pub listable: WirePath,
    /// The session's folder, which the helper removes at the end if it `owns_temp`.
    pub temp: WirePath,
    pub owns_temp: bool,
    /// The most that any command of the session may reach.
    pub rules: Rules,
    /// Symbolic links, with their targets, that lead to the paths in `rules`.
    pub links: Vec<(WirePath, WirePath)>,
    pub view: Option<Source>,
    pub cargo: Option<CargoLayers>,
    pub host_ports: Vec<u16>,
    pub published_ports: Vec<u16>,
}

/// What is mounted in the workspace's place.
#[derive(Serialize, Deserialize)]
pub(crate) enum Source {
    Overlay { upper: WirePath, work: WirePath },
    Folder(WirePath),
}

/// The user's cargo home, and where to keep what the project adds to it.
#[derive(Serialize, Deserialize)]
pub(crate) struct CargoLayers {
    pub home: WirePath,
    pub layers: WirePath,
}

/// The answer to [`Setup`]. The descriptor of an overlay's merged view follows it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Ready {
    pub landlock: u8,
    pub cargo_layered: bool,
}

/// A command, sent on its report socket. The answer is whether it started, and then the four
/// bytes of its wait status.
#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub environment: Vec<(OsString, OsString)>,
    pub policy: Policy,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Policy {
    /// Laid over the session's rules.
    pub rules: Rules,
    pub placeholders: Vec<Placeholder>,
    pub network: bool,
    pub on_scratch_layer: bool,
}

/// What to put at a read-only path while it does not exist, since a mount needs a place.
#[derive(Serialize, Deserialize)]
pub(crate) struct Placeholder {
    pub path: WirePath,
    /// A file's text, or `None` for a folder.
    pub text: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Failure {
    Setup(String),
    Overlay(String),
    Port(String),
    NotFound(String),
    Launch(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Setup(error.to_string())
    }
}

impl From<Failure> for JailError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Setup(cause) => Self::Setup(cause),
            Failure::Overlay(cause) => Self::NoOverlay(cause),
            Failure::Port(cause) => Self::Port(cause),
            Failure::NotFound(program) => Self::NotFound(program),
            Failure::Launch(cause) => Self::Launch(cause),
        }
    }
}

pub(crate) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    socket.write_all(&[&body.len().to_ne_bytes(), body.as_slice()].concat())
}

pub(crate) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length)?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}

/// Sends descriptors on a single byte, so that threads can share the socket without a lock.
pub(crate) fn send_fds(socket: &UnixStream, fds: &[BorrowedFd<'_>]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(COMMAND_FDS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(fds));
    retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty()))?;
    Ok(())
}

/// Receives what [`send_fds`] sent, or `None` once the other side has closed.
pub(crate) fn receive_fds(socket: &UnixStream) -> io::Result<Option<Vec<OwnedFd>>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(COMMAND_FDS))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())
    })?;
    let mut fds = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            fds.extend(rights);
        }
    }
    for fd in &fds {
        fcntl_setfd(fd, FdFlags::CLOEXEC)?;
    }
    Ok((received.bytes > 0).then_some(fds))
}

impl From<&Path> for WirePath {
    fn from(path: &Path) -> Self {
        Self(path.to_owned())
    }
}

impl Deref for WirePath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl Borrow<Path> for WirePath {
    fn borrow(&self) -> &Path {
        self
    }
}

impl Serialize for WirePath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_os_str().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for WirePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        OsString::deserialize(deserializer).map(|path| Self(path.into()))
    }
}
