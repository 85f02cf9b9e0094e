//! One run of the command. Its streams are served together, so neither side can block the other.

use std::time::{Duration, Instant};

use deepreef_sdk::process::{self, Channel, Child, Interest, Readiness, Status};
use deepreef_sdk::{FailureKind, Result, declared};

const CHUNK_BYTES: usize = 64 << 10;
const OUTPUT_MIB: usize = 1;
/// How long to listen after the exit. What it left running may keep its streams open for ever.
const QUIET_MS: u32 = 100;

pub struct Ending {
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(input: &[u8], seconds: u32) -> Result<Ending> {
    let child = declared::start()?;
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let timed_out = || FailureKind::TimedOut.because(format!("It was stopped after {seconds} s."));
    let (mut unsent, mut stdout, mut stderr) = (input, Stream::default(), Stream::default());
    loop {
        let status = child.status();
        unsent = send(&child, unsent);
        stdout.receive(&child, Channel::Stdout)?;
        stderr.receive(&child, Channel::Stderr)?;

        let is_running = matches!(status, Status::Running);
        let interests: Vec<_> = [
            (Readiness::Stdout, !stdout.has_ended),
            (Readiness::Stderr, !stderr.has_ended),
            (Readiness::Stdin, is_running && !unsent.is_empty()),
            (Readiness::Exit, is_running),
        ]
        .into_iter()
        .filter_map(|(readiness, is_due)| is_due.then_some(Interest { child: &child, readiness }))
        .collect();
        let left = deadline.checked_duration_since(Instant::now()).ok_or_else(timed_out)?;
        let left = u32::try_from(left.as_millis()).unwrap_or(u32::MAX);
        match process::poll(&interests, if is_running { left } else { QUIET_MS }) {
            Some(_) => {}
            None if is_running => return Err(timed_out()),
            None => return Ok(Ending { status, stdout: stdout.text(), stderr: stderr.text() }),
        }
    }
}

/// Returns what is left to send. A command need not read its input, so a closed pipe is no fault.
fn send<'a>(child: &Child, unsent: &'a [u8]) -> &'a [u8] {
    let sent = child.write(&unsent[..unsent.len().min(CHUNK_BYTES)]);
    let rest = sent.map_or(&[][..], |sent| &unsent[sent as usize..]);
    if rest.is_empty() {
        child.close_stdin();
    }
    rest
}

#[derive(Default)]
struct Stream {
    bytes: Vec<u8>,
    has_ended: bool,
}

impl Stream {
    fn receive(&mut self, child: &Child, channel: Channel) -> Result<()> {
        match child.read(channel, CHUNK_BYTES as u32)? {
            Some(bytes) => self.bytes.extend(bytes),
            None => self.has_ended = true,
        }
        if self.bytes.len() > OUTPUT_MIB << 20 {
            return Err(FailureKind::TooLarge
                .because(format!("It printed more than the limit of {OUTPUT_MIB} MiB.")));
        }
        Ok(())
    }

    /// A byte-order mark must not turn a JSON refusal into plain text.
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).trim_start_matches('\u{feff}').trim().to_owned()
    }
}
