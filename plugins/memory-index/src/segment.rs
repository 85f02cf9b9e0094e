//! One file of entries with their inverted index. It is never changed, only replaced.
//!
//! | Part | Holds |
//! |---|---|
//! | Header | [`MAGIC`], then five `u32`: the version, and the fields of [`Header`] |
//! | Offsets | A `u32` for where each blob starts, and one for the end |
//! | Blobs | In postcard: each record, oldest first; each bucket of terms; the list of ids |
//!
//! So any blob, and with it any term's postings, is two reads away.

use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use deepreef_memory_kit::files::{self, at};
use deepreef_memory_kit::{format_id, hash, words};
use deepreef_sdk::memory::{Entry, Scope};
use deepreef_sdk::{Failure, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAGIC: [u8; 4] = *b"DRMS";
const VERSION: u32 = 1;
const HEADER_BYTES: u32 = 24;
/// Far more than a sound segment's offsets ever ask for.
const MAX_READ: usize = 128 << 20;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub id: u64,
    pub created: u64,
    pub source: String,
    pub text: String,
}

impl Record {
    /// Roughly what it costs to store and to index.
    pub fn weight(&self) -> usize {
        32 + self.source.len() + self.text.len()
    }

    pub fn into_entry(self, scope: Scope) -> Entry {
        let Self { id, created, source, text } = self;
        Entry { id: format_id(id), scope, text, source, created }
    }
}

/// A term's use in one record.
#[derive(Serialize, Deserialize)]
pub struct Posting {
    pub record: u32,
    pub count: u16,
    /// The record's number of words, here so that scoring reads nothing else.
    pub length: u16,
}

/// Terms by their hash.
type Bucket = Vec<(u64, Vec<Posting>)>;

pub struct Header {
    records: u32,
    buckets: u32,
    pub words: u32,
    pub weight: u32,
}

pub struct Segment {
    pub path: PathBuf,
    pub header: Header,
    file: File,
}

impl Segment {
    /// Writes the file, in place of any other of that name.
    pub fn create(path: PathBuf, mut records: Vec<Record>) -> Result<Self> {
        records.sort_by_key(|record| record.created);
        files::write(&path, &encode(&records).map_err(at(&path))?)?;
        Self::open(path)
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).map_err(at(&path))?;
        match numbers(&read(&file, &path, 0..HEADER_BYTES)?)[..] {
            [magic, ..] if magic.to_le_bytes() != MAGIC => Err(damaged(&path)),
            [_, VERSION, _, 0, ..] => Err(damaged(&path)),
            [_, VERSION, records, buckets, words, weight] => {
                Ok(Self { path, header: Header { records, buckets, words, weight }, file })
            }
            _ => Err(at(&path)("it was written by a newer deepreef")),
        }
    }

    pub fn len(&self) -> u32 {
        self.header.records
    }

    pub fn records(&self, range: Range<u32>) -> Result<Vec<Record>> {
        self.blobs(range)
    }

    pub fn record(&self, index: u32) -> Result<Record> {
        self.blob(index)
    }

    /// In the order of the records.
    pub fn ids(&self) -> Result<Vec<u64>> {
        self.blob(self.header.records + self.header.buckets)
    }

    pub fn postings(&self, term: u64) -> Result<Vec<Posting>> {
        let bucket: Bucket = self.blob(self.len() + bucket_of(term, self.header.buckets))?;
        let postings = bucket.into_iter().find(|(found, _)| *found == term).unwrap_or_default().1;
        let is_sound = postings.iter().all(|posting| posting.record < self.len());
        is_sound.then_some(postings).ok_or_else(|| damaged(&self.path))
    }

    fn blob<T: DeserializeOwned>(&self, index: u32) -> Result<T> {
        self.blobs(index..index + 1)?.pop().ok_or_else(|| damaged(&self.path))
    }

    fn blobs<T: DeserializeOwned>(&self, range: Range<u32>) -> Result<Vec<T>> {
        let slots = HEADER_BYTES + 4 * range.start..HEADER_BYTES + 4 * (range.end + 1);
        let offsets = numbers(&read(&self.file, &self.path, slots)?);
        let bytes = read(&self.file, &self.path, offsets[0]..offsets[range.len()])?;
        let mut rest = bytes.as_slice();
        let next = |_| {
            let blob;
            (blob, rest) = postcard::take_from_bytes(rest).map_err(|_| damaged(&self.path))?;
            Ok(blob)
        };
        range.map(next).collect()
    }
}

fn encode(records: &[Record]) -> postcard::Result<Vec<u8>> {
    let (terms, words) = invert(records);
    let mut buckets: Vec<_> = (0..=terms.len()).map(|_| Bucket::new()).collect();
    let header = Header {
        records: records.len() as u32,
        buckets: buckets.len() as u32,
        words,
        weight: records.iter().map(Record::weight).sum::<usize>() as u32,
    };
    for (term, postings) in terms {
        buckets[bucket_of(term, header.buckets) as usize].push((term, postings));
    }
    let ids: Vec<_> = records.iter().map(|record| record.id).collect();
    let blobs = (records.iter().map(postcard::to_stdvec))
        .chain(buckets.iter().map(postcard::to_stdvec))
        .chain([postcard::to_stdvec(&ids)])
        .collect::<postcard::Result<Vec<_>>>()?;

    let mut numbers = vec![VERSION, header.records, header.buckets, header.words, header.weight];
    let mut offset = HEADER_BYTES + 4 * (blobs.len() as u32 + 1);
    numbers.push(offset);
    for blob in &blobs {
        offset += blob.len() as u32;
        numbers.push(offset);
    }
    let mut bytes = Vec::with_capacity(offset as usize);
    bytes.extend(MAGIC.into_iter().chain(numbers.into_iter().flat_map(u32::to_le_bytes)));
    blobs.iter().for_each(|blob| bytes.extend_from_slice(blob));
    Ok(bytes)
}

/// Each term's postings, and the number of words in all.
fn invert(records: &[Record]) -> (HashMap<u64, Vec<Posting>>, u32) {
    let (mut index, mut total) = (HashMap::<_, Vec<_>>::new(), 0);
    // Stemming is most of the work, and most words come up again.
    let mut known = HashMap::new();
    for (record, Record { text, .. }) in (0..).zip(records) {
        let term =
            |word| *known.entry(word).or_insert_with_key(|word: &String| hash(&words::stem(word)));
        let mut terms: Vec<u64> = words::split(text).into_iter().map(term).collect();
        terms.sort_unstable();
        let length = terms.len().try_into().unwrap_or(u16::MAX);
        total += u32::from(length);
        for same in terms.chunk_by(|a, b| a == b) {
            let count = same.len().try_into().unwrap_or(u16::MAX);
            index.entry(same[0]).or_default().push(Posting { record, count, length });
        }
    }
    (index, total)
}

fn bucket_of(term: u64, buckets: u32) -> u32 {
    (term % u64::from(buckets)) as u32
}

fn read(mut file: &File, path: &Path, range: Range<u32>) -> Result<Vec<u8>> {
    if range.len() > MAX_READ {
        return Err(damaged(path));
    }
    let mut bytes = vec![0; range.len()];
    file.seek(SeekFrom::Start(range.start.into())).map_err(at(path))?;
    match file.read_exact(&mut bytes) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(damaged(path)),
        result => result.map(|()| bytes).map_err(at(path)),
    }
}

fn numbers(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn damaged(path: &Path) -> Failure {
    at(path)("it is damaged; move it out of the backend's data folder to go on without it")
}
