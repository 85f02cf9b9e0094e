//! Lists the files of `tasks/` for the binary to embed, apart from the reference solutions.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

/// The solutions, and what running a task's tests in place leaves behind.
const LEFT_OUT: [&str; 3] = ["solution", "__pycache__", "target"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=tasks");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("tasks");
    let (mut files, mut folders) = (Vec::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_file() {
                files.push(path);
            } else if !LEFT_OUT.iter().any(|name| path.ends_with(name)) {
                folders.push(path);
            }
        }
    }
    files.sort();

    let mut list = String::new();
    for path in files {
        writeln!(list, "({:?}, include_bytes!({path:?})),", path.strip_prefix(&root)?)?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("tasks.rs"), format!("&[{list}]"))?)
}
