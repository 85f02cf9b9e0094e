//! The files that a task may not change, and digests by which a change shows, whoever made it.

use std::collections::BTreeMap;
use std::path::Path;

use deepreef_tree::Tree;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::name;

/// Running the tests fills these, also beside protected files.
const CACHES: [&str; 4] = ["__pycache__", ".pytest_cache", ".hypothesis", "node_modules"];

pub fn matcher(workspace: &Path, globs: &[String]) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new("");
    for glob in globs {
        let absolute = workspace
            .to_str()
            .and_then(|root| glob.strip_prefix(root))
            .filter(|rest| rest.starts_with('/'));
        let anchored =
            absolute.or_else(|| glob.strip_prefix('.').filter(|rest| rest.starts_with('/')));
        builder.add_line(None, anchored.unwrap_or(glob))?;
    }
    builder.build()
}

/// Whether a file or folder matches `glob`. The walk ends at the first that does.
pub fn matches_anything(tree: &Tree, glob: &str) -> Result<bool, ignore::Error> {
    let matcher = matcher(tree.path(), &[glob.to_owned()])?;
    let matches = |entry: ignore::DirEntry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        entry.depth() > 0 && matcher.matched(tree.relative(entry.path()), is_folder).is_ignore()
    };
    // The ignored folders are the large ones, so they come last.
    let walk = |ignored| tree.walk(Path::new(""), ignored).build().flatten();
    Ok([false, true].into_iter().flat_map(walk).any(matches))
}

/// Ignore files are not honoured: a line added to one must not hide a change.
pub fn digests(tree: &Tree, globs: &Gitignore) -> BTreeMap<String, String> {
    let own = tree.clone();
    let mut walk = tree.walk(Path::new(""), true);
    walk.filter_entry(move |entry| {
        let is_cache = CACHES.iter().any(|cache| entry.file_name() == *cache);
        !is_cache && !own.is_left_out(own.relative(entry.path()))
    });

    let files =
        walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let digest = |entry: ignore::DirEntry| {
        let path = tree.relative(entry.path());
        globs.matched_path_or_any_parents(path, false).is_ignore().then(|| {
            let mut hasher = blake3::Hasher::new();
            // Of a link, both where it leads and what is there.
            if let Ok(real) = tree.resolve(path) {
                hasher.update(name(&real).as_bytes());
                let mode = tree.stat(&real).ok().flatten().map_or(0, |stat| stat.mode);
                hasher.update(&mode.to_le_bytes());
                tree.open_file(&real).ok().and_then(|(file, _)| hasher.update_reader(file).ok());
            }
            (name(path).into_owned(), hasher.finalize().to_hex()[..32].to_owned())
        })
    };
    files.filter_map(digest).collect()
}
