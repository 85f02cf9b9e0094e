//! Lists the files of `sdk/` and `wit/` for the binary to carry, as crates that need no workspace.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A place in this repository, and its place in a project's copy.
const CARRIED: [(&str, &str); 5] = [
    ("LICENSE-MIT", "LICENSE-MIT"),
    ("wit", "wit"),
    ("sdk/Cargo.toml", "rust/Cargo.toml"),
    ("sdk/macros", "rust/macros"),
    ("sdk/src", "rust/src"),
];

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    println!("cargo::rerun-if-changed={}", root.join("Cargo.toml").display());
    let manifest: Table = fs::read_to_string(root.join("Cargo.toml"))?.parse()?;

    let mut list = String::new();
    for (source, destination) in CARRIED {
        let source = root.join(source);
        println!("cargo::rerun-if-changed={}", source.display());
        let mut walk = ignore::WalkBuilder::new(&source);
        for entry in walk.standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).build() {
            let path = entry?.into_path();
            if path.is_file() {
                let mut text = fs::read_to_string(&path)?;
                if path.ends_with("Cargo.toml") {
                    text = standalone(text.parse()?, &manifest["workspace"]).to_string();
                }
                let name = Path::new(destination).join(path.strip_prefix(&source)?);
                writeln!(list, "({:?}, {text:?}),", name.components().as_path())?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("carried.rs"), format!("&[{list}]"))?)
}

/// The manifest with all that it inherits written out.
fn standalone(mut manifest: Table, workspace: &Value) -> Table {
    manifest.remove("lints");
    for (key, table) in manifest.iter_mut() {
        inherit(table, &workspace[if key == "package" { "package" } else { "dependencies" }]);
    }
    manifest
}

fn inherit(table: &mut Value, shared: &Value) {
    for (key, value) in table.as_table_mut().into_iter().flatten() {
        if value.get("workspace").is_none() {
            inherit(value, shared);
            continue;
        }
        *value = shared[key.as_str()].clone();
        if let Some(Value::String(path)) = value.get_mut("path") {
            *path = path.trim_start_matches("sdk/").to_owned();
        }
    }
}
