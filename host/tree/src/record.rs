//! The framing of everything stored in binary: a format version, a length, a checksum and a
//! postcard body. A record that a kill cut short reads as no record.

use std::io;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{At, Error, Result};

/// A version (4 bytes), the body's length (8) and the start of its digest (8), little-endian.
pub const HEADER: usize = 20;

/// Frames `value` for the file at `path`. Versions start at 1.
pub fn encode(path: &Path, version: u32, value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes =
        postcard::to_extend(value, vec![0; HEADER]).map_err(io::Error::other).at(path)?;
    let (header, body) = bytes.split_at_mut(HEADER);
    header[..4].copy_from_slice(&version.to_le_bytes());
    header[4..12].copy_from_slice(&(body.len() as u64).to_le_bytes());
    header[12..].copy_from_slice(&checksum(body));
    Ok(bytes)
}

/// Takes one record off the front of `bytes`, if a whole one is there.
pub fn decode<T: DeserializeOwned>(
    path: &Path,
    version: u32,
    bytes: &mut &[u8],
) -> Result<Option<T>> {
    let Some((found, body, rest)) = split(bytes) else { return Ok(None) };
    if found != version {
        return Err(Error::UnknownFormat { path: path.into(), found });
    }
    let value = postcard::from_bytes(body).map_err(io::Error::other).at(path)?;
    *bytes = rest;
    Ok(Some(value))
}

/// The size of the whole record that starts with `header`.
pub fn size(header: &[u8; HEADER]) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|index| header[4 + index])).saturating_add(HEADER as u64)
}

fn split(bytes: &[u8]) -> Option<(u32, &[u8], &[u8])> {
    let (version, bytes) = bytes.split_first_chunk()?;
    let (length, bytes) = bytes.split_first_chunk()?;
    let (sum, bytes) = bytes.split_first_chunk()?;
    let (body, rest) = bytes.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    (*sum == checksum(body)).then_some((u32::from_le_bytes(*version), body, rest))
}

fn checksum(body: &[u8]) -> [u8; 8] {
    let digest = blake3::hash(body);
    std::array::from_fn(|index| digest.as_bytes()[index])
}

/// For `#[serde(with)]`: serde itself refuses a path that is not UTF-8.
pub mod path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(Into::into)
    }
}
