//! Building with cargo. The SDK's macro embeds the manifest.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::error::{Result, at, invalid};
use crate::jailed::Access;
use crate::program::{announce, run};
use crate::{Builder, Language, carried};

pub const MANIFEST: &str = "Cargo.toml";
const TARGET: &str = "wasm32-wasip2";
const GET_RUST: &str = "install Rust from https://rustup.rs";
const GET_TARGET: &str =
    "this Rust lacks the wasm32-wasip2 target, so add that with whatever installed Rust";

pub async fn compile(builder: &Builder) -> Result<Vec<u8>> {
    let project = &builder.project;
    // Each runs in the project, whose folder may choose the toolchain.
    let command = |program: &str, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.current_dir(project).args(arguments);
        command
    };
    let manifest = project.join(MANIFEST);
    // A project may take the SDK from elsewhere.
    let copy = format!("{}/rust", carried::FOLDER);
    if fs::read_to_string(&manifest).map_err(at(&manifest))?.contains(&copy) {
        carried::refresh(project, Language::Rust)?;
    }

    let query = ["--print", "target-libdir", "--target", TARGET];
    let library = builder.run(&command("rustc", &query), Access::Offline, GET_RUST).await?;
    if !Path::new(library.trim()).exists() {
        announce(format_args!("Adding the {TARGET} target with rustup"));
        run(&mut command("rustup", &["target", "add", TARGET]), GET_TARGET)?;
    }

    // Macros and build scripts are built for this machine.
    let fetch = command("cargo", &["fetch", "--target", TARGET, "--target", "host-tuple"]);
    if builder.may_download && builder.run(&fetch, Access::Probe, GET_RUST).await.is_err() {
        builder.run(&fetch, Access::Network, GET_RUST).await?;
    }

    let build =
        ["build", "--release", "--target", TARGET, "--message-format=json-render-diagnostics"];
    let messages = builder.run(&command("cargo", &build), Access::Offline, GET_RUST).await?;
    let wasm = messages.lines().rev().find_map(built_wasm).ok_or_else(|| {
        invalid(&manifest, "it builds no .wasm; it needs `crate-type = [\"cdylib\"]` under [lib]")
    })?;
    deepreef_runtime::read_wasm(Path::new(&wasm)).map_err(|why| invalid(Path::new(&wasm), why))
}

/// Only cargo knows where its target folder is.
fn built_wasm(message: &str) -> Option<String> {
    let message: Value = serde_json::from_str(message).ok()?;
    let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
    files.find(|file| file.ends_with(".wasm")).map(str::to_owned)
}
