//! Making plugins as their authors do: through the binary, outside this checkout.

mod developing;
mod examples;
mod frozen;
mod languages;
mod projects;
mod tutorial;

use std::env;
use std::path::Path;
use std::process::Command;

use crate::support::*;

/// Gives a command this test's Rust, and the deepreef under test. No crate is downloaded: the SDK's
/// are this workspace's too. All projects share a target folder, so those are compiled once.
fn with_rust(command: &mut Command) -> &mut Command {
    let folder = |program| Path::new(program).parent().unwrap().to_owned();
    let ours = [env!("CARGO_BIN_EXE_deepreef"), env!("CARGO")].map(folder);
    let path = env::var_os("PATH").unwrap_or_default();
    let usual_home = || env::home_dir().unwrap().join(".cargo").into();
    command
        .env("PATH", env::join_paths(ours.into_iter().chain(env::split_paths(&path))).unwrap())
        .env("CARGO_HOME", env::var_os("CARGO_HOME").unwrap_or_else(usual_home))
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("authoring"))
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_NET_OFFLINE", "true")
}

fn build(lab: &Lab, folder: &str) -> Run {
    lab.run(with_rust(&mut lab.command(&["plugin", "build", folder])))
}

fn install(lab: &Lab, wasm: &str) {
    lab.deepreef(&["plugin", "install", "--yes", wasm]).ok();
}

/// Runs a shell line in a folder of the workspace, and gives all that it printed. It must succeed.
#[track_caller]
fn sh(lab: &Lab, folder: &str, line: &str) -> String {
    let mut sh = Command::new("sh");
    sh.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(lab.work.join(folder));
    let output = with_rust(sh.env_clear().env("HOME", &lab.home)).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "$ {line}\n{printed}");
    printed
}

/// The project's own tests, under plain cargo.
#[track_caller]
fn assert_tests_pass(lab: &Lab, folder: &str) {
    let printed = sh(lab, folder, "cargo test");
    assert_has(&printed, "... ok");
    assert_lacks(&printed, "warning");
}
