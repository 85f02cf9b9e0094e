//! What each crate must not know.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use crate::support::*;

/// Each workspace crate's folder, and its direct dependencies apart from those of its tests.
fn crates() -> BTreeMap<String, (String, BTreeSet<String>)> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let describe = |package: &Value| {
        let folder =
            text(&package["manifest_path"]).replace(&text(&metadata["workspace_root"]), "");
        let dependencies = package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|dependency| dependency["kind"] != "dev");
        (
            text(&package["name"]),
            (folder, dependencies.map(|dependency| text(&dependency["name"])).collect()),
        )
    };
    metadata["packages"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn dependencies_point_one_way() {
    let crates = crates();
    let ours = |name: &str| -> Vec<_> {
        crates[name].1.iter().filter(|used| crates.contains_key(*used)).collect()
    };
    let users = |library: &str| -> Vec<_> {
        let uses = |name: &&String| crates[*name].1.iter().any(|used| used.starts_with(library));
        crates.keys().filter(uses).collect()
    };

    assert_eq!(users("wasmtime"), ["deepreef-extism", "deepreef-runtime"]);
    assert_eq!(users("reqwest"), ["deepreef-capability", "deepreef-provider", "deepreef-registry"]);
    assert!(ours("deepreef-protocol").is_empty());
    for name in ["engine", "provider", "permission", "tui", "acp", "report"] {
        assert_eq!(ours(&format!("deepreef-{name}")), ["deepreef-protocol"], "{name}");
    }
    assert!(
        !users("ratatui")
            .iter()
            .any(|name| ["deepreef-engine", "deepreef-protocol"].contains(&name.as_str()))
    );
    assert_eq!(users("deepreef-engine"), ["deepreef"]);
    assert_eq!(ours("deepreef-sdk"), ["deepreef-sdk-macros"]);
    for (name, _) in crates.iter().filter(|(_, (folder, _))| folder.contains("/plugins/")) {
        let is_guest = |name: &String| !crates[name].0.starts_with("/host/");
        assert!(ours(name).into_iter().all(is_guest), "{name} depends on the host");
        assert!(
            crates.iter().all(|(user, (_, used))| is_guest(user) || !used.contains(name)),
            "{name} is linked natively"
        );
    }
}
