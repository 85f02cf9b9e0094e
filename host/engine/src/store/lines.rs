//! Files of JSON lines, where a damaged line costs only itself.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

const BLOCK: u64 = 256 << 10;

pub fn open_for_append(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

/// Ends a line that a crash cut short, so that the next one starts clean.
pub fn end_torn_line(mut file: &File) -> io::Result<()> {
    let mut last = [b'\n'];
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, offset)?;
    }
    if last == [b'\n'] { Ok(()) } else { file.write_all(b"\n") }
}

/// Appends with a single write.
pub fn append(mut file: &File, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    file.write_all(&line)
}

pub fn parse_each<T: DeserializeOwned>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// Gives `visit` each line that is not blank, holding only one at a time. A missing file has none.
pub fn for_each(path: &Path, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        file => file?,
    };
    let (mut reader, mut line) = (BufReader::with_capacity(BLOCK as usize, file), Vec::new());
    while reader.read_until(b'\n', &mut line)? > 0 {
        if !line.trim_ascii().is_empty() {
            visit(&line);
        }
        line.clear();
    }
    Ok(())
}

/// Gives `visit` the lines from last to first until it returns a value, reading no more than that takes.
pub fn find_backwards<T>(
    file: &File,
    mut visit: impl FnMut(&[u8]) -> Option<T>,
) -> io::Result<Option<T>> {
    let (mut end, mut size) = (file.metadata()?.len(), BLOCK);
    let mut block = Vec::new();
    while end > 0 {
        let start = end.saturating_sub(size);
        block.resize((end - start) as usize, 0);
        file.read_exact_at(&mut block, start)?;

        let mut unread = block.len();
        let line_starts = memchr::memrchr_iter(b'\n', &block).map(|newline| newline + 1);
        for line_start in line_starts.chain((start == 0).then_some(0)) {
            let line = &block[line_start..unread];
            unread = line_start.saturating_sub(1);
            if !line.is_empty()
                && let Some(found) = visit(line)
            {
                return Ok(Some(found));
            }
        }
        if unread == block.len() {
            size *= 2;
        }
        end = start + unread as u64;
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_longer_than_a_block_come_back_whole_and_in_reverse() {
        let lines = ["a".repeat(700_000), "b".into(), "c".repeat(262_143), "d".repeat(300_000)];
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(lines.join("\n").as_bytes()).unwrap();

        let mut seen = Vec::new();
        find_backwards::<()>(&file, |line| {
            seen.insert(0, String::from_utf8(line.to_vec()).unwrap());
            None
        })
        .unwrap();
        assert!(seen == lines);
    }
}
