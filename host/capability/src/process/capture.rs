//! Collects a command's output in flat memory: its head, its tail, and a capped file for the rest.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use tempfile::{NamedTempFile, TempPath};

const HEAD_BYTES: usize = 4 << 10;
const TAIL_BYTES: usize = 12 << 10;
const GLIMPSE_BYTES: usize = 1 << 10;
const SPILL_BYTES: usize = 16 << 20;
const SPILLS_KEPT: usize = 8;
const CHUNK_BYTES: usize = 64 << 10;
/// Together as much as a pipe can hold, so one drain gets all that was written before it began.
const CHUNKS_PER_DRAIN: usize = 16;

#[derive(Debug, Default, PartialEq)]
pub struct Output {
    pub head: String,
    pub omitted: u64,
    pub tail: String,
    pub spill: Option<String>,
}

/// The session's latest spill files. An older one is deleted as it drops out.
pub type Spills = Mutex<VecDeque<TempPath>>;

pub struct Capture(Arc<Shared>);

struct Shared {
    pipe: PipeReader,
    unreported: Mutex<Unreported>,
}

struct Unreported {
    /// The head, and then the latest bytes.
    bytes: Vec<u8>,
    omitted: u64,
    is_fresh: bool,
    last_output: Instant,
    spill: Option<Spill>,
    folder: PathBuf,
    spills: Arc<Spills>,
}

struct Spill {
    file: std::fs::File,
    path: String,
    room: usize,
}

impl Capture {
    /// The pipe is drained until its last writer is gone, so a process left behind never blocks on it.
    pub fn start(pipe: PipeReader, folder: &Path, spills: Arc<Spills>) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&pipe, true)?;
        let unreported = Unreported {
            bytes: Vec::new(),
            omitted: 0,
            is_fresh: false,
            last_output: Instant::now(),
            spill: None,
            folder: folder.into(),
            spills,
        };
        let shared = Arc::new(Shared { pipe, unreported: Mutex::new(unreported) });
        let pump = Arc::clone(&shared);
        thread::Builder::new().name("output".into()).spawn(move || {
            loop {
                poll(&mut [PollFd::new(&pump.pipe, PollFlags::IN)], None).ok();
                if !pump.unreported.lock().drain(&pump.pipe) {
                    break;
                }
            }
        })?;
        Ok(Self(shared))
    }

    /// The last lines, if there are new ones. They stay unreported.
    pub fn glimpse(&self) -> Option<String> {
        let mut unreported = self.0.unreported.lock();
        let is_fresh = std::mem::take(&mut unreported.is_fresh);
        let bytes = &unreported.bytes[unreported.bytes.len().saturating_sub(GLIMPSE_BYTES)..];
        is_fresh.then(|| {
            String::from_utf8_lossy(&bytes[..whole_characters(bytes)])
                .trim_start_matches('\u{FFFD}')
                .to_owned()
        })
    }

    pub fn silence(&self) -> Duration {
        self.0.unreported.lock().last_output.elapsed()
    }

    /// The whole output, if it was long enough to spill and short enough to be kept.
    pub fn spilled(&self) -> Option<String> {
        let unreported = self.0.unreported.lock();
        let spill = unreported.spill.as_ref().filter(|spill| spill.room > 0)?;
        let mut bytes = vec![0; SPILL_BYTES - spill.room];
        spill.file.read_exact_at(&mut bytes, 0).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The output since the last call. Unless `is_last`, half a character waits for its other half.
    pub fn take(&self, is_last: bool) -> Output {
        let mut unreported = self.0.unreported.lock();
        unreported.drain(&self.0.pipe);
        unreported.take(is_last)
    }
}

impl Unreported {
    /// Whether the pipe is still open.
    fn drain(&mut self, mut pipe: &PipeReader) -> bool {
        let mut chunk = [0; CHUNK_BYTES];
        for _ in 0..CHUNKS_PER_DRAIN {
            match pipe.read(&mut chunk) {
                Ok(0) => return false,
                Ok(length) => self.push(&chunk[..length]),
                Err(error) => {
                    return matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                    );
                }
            }
        }
        true
    }

    fn push(&mut self, chunk: &[u8]) {
        self.bytes.extend_from_slice(chunk);
        (self.is_fresh, self.last_output) = (true, Instant::now());
        let excess = self.bytes.len().saturating_sub(HEAD_BYTES + TAIL_BYTES);
        match &mut self.spill {
            Some(spill) => spill.write(chunk),
            None if excess > 0 && self.omitted == 0 => self.spill = self.open_spill().ok(),
            None => {}
        }
        if excess > 0 {
            self.bytes.drain(HEAD_BYTES..HEAD_BYTES + excess);
            self.omitted += excess as u64;
        }
    }

    /// Commands can write to the folder too, so the name is random and the file must be new.
    fn open_spill(&self) -> io::Result<Spill> {
        let (file, path) = NamedTempFile::with_prefix_in("output-", &self.folder)?.into_parts();
        let mut spill = Spill { file, path: path.display().to_string(), room: SPILL_BYTES };
        spill.write(&self.bytes);
        let mut spills = self.spills.lock();
        spills.push_front(path);
        spills.truncate(SPILLS_KEPT);
        Ok(spill)
    }

    fn take(&mut self, is_last: bool) -> Output {
        let end = if is_last { self.bytes.len() } else { whole_characters(&self.bytes) };
        let bytes: Vec<_> = self.bytes.drain(..end).collect();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if self.omitted == 0 {
            return Output { head: text(&bytes), ..Output::default() };
        }
        let (head, tail) = bytes.split_at(HEAD_BYTES);
        let head = &head[..whole_characters(head)];
        let tail = &tail[tail.iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count()..];
        Output {
            omitted: std::mem::take(&mut self.omitted)
                + (bytes.len() - head.len() - tail.len()) as u64,
            head: text(head),
            tail: text(tail),
            spill: self.spill.as_ref().map(|spill| spill.path.clone()),
        }
    }
}

impl Spill {
    fn write(&mut self, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(self.room)];
        // On a full disk the head and tail still reach the model.
        self.room = if self.file.write_all(bytes).is_ok() { self.room - bytes.len() } else { 0 };
    }
}

/// The length of `bytes` without a character that has only begun at its end.
fn whole_characters(bytes: &[u8]) -> usize {
    let unfinished = bytes.utf8_chunks().last().map(|chunk| chunk.invalid());
    let is_unfinished =
        |end: &&[u8]| str::from_utf8(end).is_err_and(|error| error.error_len().is_none());
    bytes.len() - unfinished.filter(is_unfinished).map_or(0, <[u8]>::len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_and_no_report_splits_a_character() {
        let folder = tempfile::tempdir().unwrap();
        let (reader, mut writer) = io::pipe().unwrap();
        let capture = Capture::start(reader, folder.path(), Arc::default()).unwrap();

        writer.write_all(b"a\xE8\xAA").unwrap();
        assert_eq!(capture.take(false).head, "a");
        writer.write_all(&[b"\x9E", "語".repeat(50_000).as_bytes(), b"!"].concat()).unwrap();
        let output = capture.take(true);

        assert!(output.head.chars().chain(output.tail.chars()).all(|c| c == '語' || c == '!'));
        assert_eq!(output.head.len() + output.omitted as usize + output.tail.len(), 150_004);
        assert_eq!(std::fs::read_to_string(output.spill.unwrap()).unwrap().len(), 150_004);
    }
}
