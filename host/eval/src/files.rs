//! A task's files in memory, read from somebody else's folder and written where a model has been.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use deepreef_config::PROJECT_FOLDER;

use crate::EvalError;

const MAX_MIB: u64 = 64;
/// Either can name programs to run, and the agent is told to trust its folder.
const LEFT_OUT: [&str; 2] = [PROJECT_FOLDER, ".git"];

#[derive(Clone)]
pub(crate) struct File {
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

/// By relative path.
pub(crate) type Files = BTreeMap<PathBuf, File>;

impl File {
    pub fn text(&self) -> String {
        encoding_rs::UTF_8.decode(&self.bytes).0.replace("\r\n", "\n")
    }
}

pub(crate) fn read(root: &Path) -> Result<Files, EvalError> {
    let (mut files, mut size, mut pending) = (Files::new(), 0, vec![PathBuf::new()]);
    while let Some(relative) = pending.pop() {
        let path = root.join(&relative);
        let unreadable = |error| EvalError::unusable(&path, error);
        let metadata = path.symlink_metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            for entry in fs::read_dir(&path).map_err(unreadable)? {
                let name = entry.map_err(unreadable)?.file_name();
                if !LEFT_OUT.iter().any(|left_out| name.eq_ignore_ascii_case(left_out)) {
                    pending.push(relative.join(name));
                }
            }
            continue;
        }
        // A link could hand any of the user's files to the model.
        if !metadata.is_file() {
            return Err(EvalError::unusable(&path, "a task may hold only plain files and folders"));
        }
        size += metadata.len();
        if size > MAX_MIB << 20 {
            return Err(EvalError::unusable(root, format!("a task may hold {MAX_MIB} MiB")));
        }
        let is_executable = metadata.permissions().mode() & 0o100 != 0;
        files.insert(relative, File { bytes: fs::read(&path).map_err(unreadable)?, is_executable });
    }
    Ok(files)
}

/// What lies in `folder`, by paths relative to it.
pub(crate) fn under(files: &Files, folder: impl AsRef<Path>) -> Files {
    let inside = |(path, file): (&PathBuf, &File)| {
        let path = path.strip_prefix(&folder).ok()?;
        path.file_name().is_some().then(|| (path.to_owned(), file.clone()))
    };
    files.iter().filter_map(inside).collect()
}

/// Replaces whatever is in the way, and follows no link.
pub(crate) fn place(files: &Files, root: &Dir) -> io::Result<()> {
    for (path, file) in files {
        let mut folder = root.try_clone()?;
        for name in path.parent().into_iter().flatten() {
            if !folder.symlink_metadata(name).is_ok_and(|found| found.is_dir()) {
                remove(&folder, name.as_ref())?;
                folder.create_dir(name)?;
            }
            folder = folder.open_dir(name)?;
        }
        remove(root, path)?;
        let mode = if file.is_executable { 0o755 } else { 0o644 };
        root.open_with(path, OpenOptions::new().write(true).create_new(true).mode(mode))?
            .write_all(&file.bytes)?;
    }
    Ok(())
}

fn remove(folder: &Dir, path: &Path) -> io::Result<()> {
    match folder.symlink_metadata(path) {
        Ok(found) if found.is_dir() => folder.remove_dir_all(path),
        Ok(_) => folder.remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
