//! Images that a message names: as `@path`, or by a path from the root or home, as a dropped file is.

use std::fs;
use std::path::{Path, PathBuf};

use deepreef_protocol::Image;

use crate::words::{Words, fill};

const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

/// A name that no file has is just text. The error is for the user.
pub fn named_in(text: &str, workspace: &Path, words: &Words) -> Result<Vec<Image>, String> {
    let mut paths: Vec<_> = split(text).iter().filter_map(|word| path(word, workspace)).collect();
    paths.dedup();
    let attach = |path: &PathBuf| {
        read(path, words).map_err(|why| fill(words.image_unusable, &[&path.display(), &why]))
    };
    paths.iter().filter(|path| path.is_file()).map(attach).collect()
}

fn read(path: &Path, words: &Words) -> Result<Image, String> {
    if path.metadata().is_ok_and(|file| file.len() > Image::MAX_BYTES) {
        return Err(fill(words.image_too_large, &[&(Image::MAX_BYTES >> 20)]));
    }
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    Image::new(&bytes).ok_or_else(|| words.image_unknown.to_owned())
}

fn path(word: &str, workspace: &Path) -> Option<PathBuf> {
    let word = word.trim_end_matches(['.', ',', '?', '!', ':', ';', ')', '。', '，', '？']);
    let extension = word.rsplit_once('.')?.1.to_ascii_lowercase();
    let is_path = ["/", "./", "~/"].iter().any(|start| word.starts_with(start));
    let name = word.strip_prefix('@').or(is_path.then_some(word));
    let name = name.filter(|_| EXTENSIONS.contains(&extension.as_str()))?;
    match name.strip_prefix("~/") {
        Some(name) => Some(std::env::home_dir()?.join(name)),
        None => Some(workspace.join(name)),
    }
}

/// Words as a shell would take them, except that a quote within a word is only an apostrophe.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match c {
            _ if quote == Some(c) => quote = None,
            '\'' | '"' if quote.is_none() && matches!(word.as_str(), "" | "@") => quote = Some(c),
            '\\' if quote.is_none() => word.extend(characters.next()),
            _ if c.is_whitespace() && quote.is_none() => words.push(std::mem::take(&mut word)),
            _ => word.push(c),
        }
    }
    words.push(word);
    words
}
