//! A virtualenv's scripts name their interpreter by its absolute path, which commands in a plain
//! copy may not use. The copies find it beside themselves instead.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use deepreef_tree::Tree;

const MAX_SCRIPT: u64 = 1 << 20;

/// What to copy in place of `path`, if it is such a script.
pub fn relocated(real: &Tree, path: &Path) -> Option<Vec<u8>> {
    let bin = path.parent().filter(|folder| folder.ends_with("bin"))?;
    real.stat(&bin.with_file_name("pyvenv.cfg")).ok()??;
    let script = real.read(path, MAX_SCRIPT).ok()?;
    let (first, rest) = script.split_at(script.iter().position(|byte| *byte == b'\n')?);
    let interpreter = Path::new(OsStr::from_bytes(first.strip_prefix(b"#!")?));
    let name = interpreter.strip_prefix(real.path().join(bin)).ok()?.to_str()?;
    // To the shell this is a command, and to Python a string.
    let header = format!("#!/bin/sh\n'''exec' \"${{0%/*}}/{name}\" \"$0\" \"$@\"\n' '''");
    let is_python = name.starts_with("python") && !name.contains(' ');
    is_python.then(|| [header.as_bytes(), rest].concat())
}
