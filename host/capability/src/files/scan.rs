//! Feeds a plugin the text of many files, fast.
//!
//! The walk and the reads run natively on every core, and each thread hands its own scanner large
//! batches, so crossing into WebAssembly costs little beside the matching itself.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use deepreef_protocol::ToolError;
use deepreef_tree::{Stat, Visitor};
use encoding_rs_io::DecodeReaderBytesBuilder;
use parking_lot::Mutex;

use super::index::{Sketches, Unsketched};
use super::sketch::Sought;
use super::walk::Filter;
use super::{Selection, name};
use crate::Call;
use crate::error::Result;

const BATCH_BYTES: usize = 128 << 10;
/// A longer line is handed over in parts.
const LINE_BYTES: usize = 64 << 20;
const MAX_KEPT_BYTES: usize = 16 << 20;

/// Whole lines of one file within a batch.
pub struct Piece {
    pub start: u32,
    pub end: u32,
    pub first_line: u64,
}

pub struct Finding {
    pub piece: usize,
    pub count: u32,
    pub text: String,
}

pub trait Scanner: Send {
    fn scan(&mut self, text: &[u8], pieces: &[Piece]) -> Result<Vec<Finding>>;
}

pub struct Hit {
    pub path: String,
    pub count: u32,
    pub text: String,
}

#[derive(Default)]
pub struct ScanReport {
    pub hits: Vec<Hit>,
    pub total_count: u64,
    pub total_files: u64,
    pub unreadable: u64,
}

/// What the threads have found. Only the first findings in path order are kept, whichever came first.
#[derive(Default)]
struct Tally {
    report: ScanReport,
    kept: BTreeMap<(PathBuf, u64), Hit>,
    kept_bytes: usize,
    failure: Option<ToolError>,
    unsketched: Unsketched,
}

impl Tally {
    fn keep(&mut self, place: (PathBuf, u64), hit: Hit, limit: usize) {
        let size = |hit: &Hit| hit.path.len() + hit.text.len();
        self.kept_bytes += size(&hit);
        self.kept_bytes -= self.kept.insert(place, hit).as_ref().map_or(0, size);
        while let Some(last) =
            self.kept.last_entry().filter(|last| self.kept_bytes - size(last.get()) >= limit)
        {
            self.kept_bytes -= size(&last.remove());
        }
    }
}

impl Call {
    /// May pass over a file that lacks a phrase of each of the `alternatives`.
    pub async fn scan<S: Scanner>(
        &self,
        selection: &Selection,
        alternatives: &[Vec<Vec<u8>>],
        keep_bytes: usize,
        scanner: impl Fn() -> S,
    ) -> Result<ScanReport> {
        let (filter, tally) = (self.select(selection).await?, Mutex::default());
        let depth = selection.depth.unwrap_or(usize::MAX);
        let (sought, sketches) = (Sought::new(alternatives), self.world.index.sketches());
        self.world.tree.crawl(&filter.base, selection.ignored, depth, || Lane {
            call: self,
            filter: &filter,
            tally: &tally,
            sought: sought.as_ref(),
            sketches: &sketches,
            unsketched: Unsketched::default(),
            keep_bytes: keep_bytes.min(MAX_KEPT_BYTES),
            scanner: scanner(),
            buffer: Vec::new(),
            filled: 0,
            pieces: Vec::new(),
            paths: Vec::new(),
            last_found: PathBuf::new(),
            must_stop: false,
        });

        self.check_abort()?;
        let Tally { report, kept, failure, unsketched, .. } = tally.into_inner();
        self.world.index.learn(&self.world.tree, unsketched);
        failure.map_or_else(|| Ok(ScanReport { hits: kept.into_values().collect(), ..report }), Err)
    }
}

/// One thread's share of a scan.
struct Lane<'a, S: Scanner> {
    call: &'a Call,
    filter: &'a Filter,
    tally: &'a Mutex<Tally>,
    sought: Option<&'a Sought>,
    sketches: &'a Sketches,
    unsketched: Unsketched,
    keep_bytes: usize,
    scanner: S,
    /// Files are read straight into the batch, which is `buffer[..filled]`.
    buffer: Vec<u8>,
    filled: usize,
    pieces: Vec<Piece>,
    /// Of each piece.
    paths: Vec<PathBuf>,
    last_found: PathBuf,
    must_stop: bool,
}

impl<S: Scanner> Visitor for Lane<'_, S> {
    fn wants(&self, path: &Path, stat: impl FnOnce() -> Option<Stat>) -> bool {
        // Permission comes first, so that not even the time taken tells of a hidden file's text.
        let is_needless = |sought| {
            stat().is_some_and(|stat| {
                self.may_read(path, &stat) && self.sketches.rule_out(&stat, sought)
            })
        };
        let sought = self.sought.filter(|_| !self.sketches.is_empty());
        self.filter.admits(path) && !sought.is_some_and(is_needless)
    }

    fn visit(&mut self, path: &Path, file: deepreef_tree::Result<(File, Stat)>) -> ControlFlow<()> {
        if !file.is_ok_and(|(file, stat)| self.add_file(path, file, &stat).is_ok()) {
            self.tally.lock().report.unreadable += 1;
        }
        if self.must_stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn finish(mut self) {
        if !self.must_stop {
            self.flush();
        }
        self.tally.lock().unsketched.append(&mut self.unsketched);
    }
}

/// A file's text as UTF-8, with no byte-order mark.
pub(super) fn text_of(file: File, stat: &Stat, scratch: &mut [u8]) -> io::Result<impl Read> {
    // So a small file takes one read: none to look for a byte-order mark, and none to find the end.
    let bytes = BufReader::new(file.take(stat.size));
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build_with_buffer(bytes, scratch)
}

impl<S: Scanner> Lane<'_, S> {
    fn may_read(&self, path: &Path, stat: &Stat) -> bool {
        self.call.may_read(&name(path), self.call.world.secrets.is_secret(path, stat))
    }

    fn add_file(&mut self, path: &Path, file: File, stat: &Stat) -> io::Result<()> {
        if !self.may_read(path, stat) {
            return Ok(());
        }
        if self.sought.is_some() && self.sketches.of(stat).is_none() {
            self.unsketched.add(path.to_owned(), stat);
        }
        self.add_text(path, text_of(file, stat, &mut [0; 1 << 10])?)
    }

    fn add_text(&mut self, path: &Path, mut text: impl Read) -> io::Result<()> {
        let (mut end, mut first_line) = (self.filled, 1);
        loop {
            if self.buffer.len() < end + BATCH_BYTES {
                self.buffer.resize(end + BATCH_BYTES, 0);
            }
            let fresh = end..end + text.read(&mut self.buffer[end..end + BATCH_BYTES])?;
            if memchr::memchr(0, &self.buffer[fresh.clone()]).is_some() {
                // Binary, from here on at least.
                return Ok(());
            }
            end = fresh.end;
            if fresh.is_empty() {
                self.add_piece(path, end, first_line);
                return Ok(());
            }
            if end < BATCH_BYTES {
                continue;
            }

            let after_line =
                memchr::memrchr(b'\n', &self.buffer[fresh.clone()]).map(|at| fresh.start + at + 1);
            if let Some(cut) = after_line.or((end >= LINE_BYTES).then_some(end)) {
                let lines =
                    memchr::memchr_iter(b'\n', &self.buffer[self.filled..cut]).count() as u64;
                self.add_piece(path, cut, first_line);
                self.flush();
                self.buffer.copy_within(cut..end, 0);
                (end, first_line) = (end - cut, first_line + lines);
                if self.must_stop {
                    return Ok(());
                }
            }
        }
    }

    fn add_piece(&mut self, path: &Path, end: usize, first_line: u64) {
        if end > self.filled {
            self.pieces.push(Piece { start: self.filled as u32, end: end as u32, first_line });
            self.paths.push(path.to_owned());
            self.filled = end;
        }
    }

    fn flush(&mut self) {
        if self.pieces.is_empty() {
            return;
        }
        let findings = self.scanner.scan(&self.buffer[..self.filled], &self.pieces);
        let mut tally = self.tally.lock();
        for Finding { piece, count, text } in findings.unwrap_or_else(|error| {
            tally.failure = Some(error);
            Vec::new()
        }) {
            let (Some(path), Some(piece)) = (self.paths.get(piece), self.pieces.get(piece)) else {
                continue;
            };
            tally.report.total_count += u64::from(count);
            if self.last_found != *path {
                tally.report.total_files += 1;
                self.last_found.clone_from(path);
            }
            let hit = Hit { path: name(path).into_owned(), count, text };
            tally.keep((path.clone(), piece.first_line), hit, self.keep_bytes);
        }
        self.must_stop = tally.failure.is_some() || self.call.abort.is_cancelled();
        self.filled = 0;
        self.pieces.clear();
        self.paths.clear();
    }
}
