//! A scope's embeddings. They can always be fetched again, so a file that does not fit is replaced.
//!
//! After [`MAGIC`], the model's hash and the number of dimensions come rows of an id and one byte
//! for each dimension. Rows are appended, a torn last one is ignored, and an erased one is zeros.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use deepreef_memory_kit::files::{self, at, unless_missing};
use deepreef_sdk::Result;
use deepreef_sdk::context::DataLock;

const NAME: &str = "vectors";
/// The last four bytes are the version.
const MAGIC: [u8; 8] = *b"DRMV\x01\0\0\0";
const HEADER_BYTES: u64 = 20;
const ID_BYTES: usize = 8;

/// Vectors can be compared only within one of these.
#[derive(Clone, Copy, PartialEq)]
pub struct Space {
    pub model: u64,
    pub dimensions: u32,
}

/// A direction, with each dimension rounded to a signed byte.
pub struct Vector(Vec<u8>);

impl Vector {
    pub fn new(exact: &[f32]) -> Self {
        let largest = exact.iter().fold(0.0, |largest, value| value.abs().max(largest));
        Self(exact.iter().map(|value| (value / largest * 127.0).round() as i8 as u8).collect())
    }

    /// The cosine, times a factor that is the same for every `row`.
    pub fn similarity(&self, row: &[u8]) -> f32 {
        let dot = |a: &[u8], b: &[u8]| -> i32 {
            a.iter().zip(b).map(|(&a, &b)| i32::from(a as i8) * i32::from(b as i8)).sum()
        };
        dot(&self.0, row) as f32 / (dot(row, row).max(1) as f32).sqrt()
    }
}

struct Table {
    path: PathBuf,
    file: File,
    space: Space,
    rows: u64,
}

impl Table {
    /// `None` if there is no file, or it is not in this format.
    fn open(folder: &Path, to_write: bool) -> Result<Option<Self>> {
        let path = folder.join(NAME);
        let file = unless_missing(File::options().read(true).write(to_write).open(&path));
        let Some(mut file) = file.map_err(at(&path))? else { return Ok(None) };
        let size = file.metadata().map_err(at(&path))?.len();
        if size < HEADER_BYTES {
            return Ok(None);
        }
        let (mut magic, mut model, mut dimensions) = ([0; 8], [0; 8], [0; 4]);
        for field in [&mut magic[..], &mut model, &mut dimensions] {
            file.read_exact(field).map_err(at(&path))?;
        }
        let space =
            Space { model: u64::from_le_bytes(model), dimensions: u32::from_le_bytes(dimensions) };
        let rows = (size - HEADER_BYTES) / (ID_BYTES as u64 + u64::from(space.dimensions));
        Ok((magic == MAGIC).then_some(Self { path, file, space, rows }))
    }

    fn row_bytes(&self) -> usize {
        ID_BYTES + self.space.dimensions as usize
    }

    fn scan(&self, mut visit: impl FnMut(u64, &[u8])) -> Result<()> {
        let mut reader = BufReader::with_capacity(64 << 10, &self.file);
        let (mut id, mut vector) = ([0; ID_BYTES], vec![0; self.space.dimensions as usize]);
        for _ in 0..self.rows {
            reader.read_exact(&mut id).map_err(at(&self.path))?;
            reader.read_exact(&mut vector).map_err(at(&self.path))?;
            visit(u64::from_le_bytes(id), &vector);
        }
        Ok(())
    }

    fn write(&mut self, row: u64, bytes: &[u8]) -> Result<()> {
        let start = SeekFrom::Start(HEADER_BYTES + row * self.row_bytes() as u64);
        let mut write = || -> io::Result<()> {
            self.file.seek(start)?;
            self.file.write_all(bytes)?;
            self.file.sync_all()
        };
        write().map_err(at(&self.path))
    }
}

/// Visits each id and vector, if they are in that space.
pub fn scan(folder: &Path, space: Space, visit: impl FnMut(u64, &[u8])) -> Result<()> {
    let table = Table::open(folder, false)?.filter(|table| table.space == space);
    table.map_or(Ok(()), |table| table.scan(visit))
}

pub fn append(folder: &Path, space: Space, rows: &[(u64, Vector)], _: &DataLock) -> Result<()> {
    let row = |(id, vector): &(u64, Vector)| [&id.to_le_bytes(), vector.0.as_slice()].concat();
    let bytes: Vec<_> = rows.iter().flat_map(row).collect();
    match Table::open(folder, true)?.filter(|table| table.space == space) {
        Some(mut table) => table.write(table.rows, &bytes),
        None => {
            let (model, dimensions) = (space.model.to_le_bytes(), space.dimensions.to_le_bytes());
            files::write(&folder.join(NAME), &[&MAGIC[..], &model, &dimensions, &bytes].concat())
        }
    }
}

pub fn erase(folder: &Path, id: u64, lock: &DataLock) -> Result<()> {
    let Some(mut table) = Table::open(folder, true)? else { return erase_all(folder, lock) };
    let mut ids = Vec::new();
    table.scan(|id, _| ids.push(id))?;
    // The torn row may be this entry's.
    let whole = HEADER_BYTES + table.rows * table.row_bytes() as u64;
    table.file.set_len(whole).map_err(at(&table.path))?;
    let zeros = vec![0; table.row_bytes()];
    (0..)
        .zip(ids)
        .filter(|(_, found)| *found == id)
        .try_for_each(|(row, _)| table.write(row, &zeros))
}

pub fn erase_all(folder: &Path, _: &DataLock) -> Result<()> {
    files::remove(&folder.join(NAME)).map(drop)
}
