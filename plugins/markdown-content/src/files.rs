//! Where content is read from: a folder behind WASI, or whatever else implements [`Files`].

use std::fs::{self, File};
use std::io::{self, Read};

use deepreef_sdk::workspace::EntryKind;
use deepreef_sdk::{Failure, FailureKind, Result, context};

/// With a list of files beside it, it still fits in one tool result.
const TEXT_KIB: u32 = 112;

pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

pub trait Files {
    /// In name order. Empty if `folder` is a file.
    fn entries(&self, folder: &str) -> Result<Vec<Entry>>;

    fn first_bytes(&self, file: &str, count: u32) -> Result<Vec<u8>>;

    /// What people and commands call `path`.
    fn shown(&self, path: &str) -> String;

    fn text(&self, file: &str) -> Result<String> {
        let bytes = self.first_bytes(file, (TEXT_KIB << 10) + 1)?;
        if bytes.len() > (TEXT_KIB << 10) as usize {
            return Err(FailureKind::TooLarge
                .because(format!("it is larger than the limit of {TEXT_KIB} KiB")));
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, is_lossy) if is_lossy || text.contains('\0') => {
                Err(FailureKind::Failed.because("it is not text in UTF-8"))
            }
            (text, ..) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        }
    }
}

/// A problem, as the user is told of it.
pub fn left_out(what: &str, why: &str) -> String {
    format!("{what} is left out: {}.", why.trim_end_matches('.'))
}

/// `/skills` and `/assets`.
pub struct Mounted;

impl Files for Mounted {
    fn entries(&self, folder: &str) -> Result<Vec<Entry>> {
        let entry = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let kind = match entry.file_type()? {
                kind if kind.is_file() => EntryKind::File,
                kind if kind.is_dir() => EntryKind::Directory,
                kind if kind.is_symlink() => EntryKind::Link,
                _ => EntryKind::Other,
            };
            Ok(Entry { name: entry.file_name().to_string_lossy().into_owned(), kind })
        };
        let mut entries: Vec<_> = match fs::read_dir(folder).and_then(|it| it.map(entry).collect())
        {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Vec::new(),
            entries => entries.map_err(failure)?,
        };
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn first_bytes(&self, file: &str, count: u32) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(file)
            .and_then(|file| file.take(count.into()).read_to_end(&mut bytes))
            .map_err(failure)?;
        Ok(bytes)
    }

    fn shown(&self, path: &str) -> String {
        context::real_path(path).unwrap_or_else(|| path.to_owned())
    }
}

fn failure(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::NotFound => FailureKind::NotFound.because("it does not exist"),
        io::ErrorKind::PermissionDenied => FailureKind::Denied
            .because("it may not be read, or is a link that leads out of the folder"),
        _ => FailureKind::Failed.because(error.to_string()),
    }
}
