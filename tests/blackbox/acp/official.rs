//! The protocol's official TypeScript client, with every message held against the official schema.

use std::process::Command;

use super::*;

#[test]
#[ignore = "needs npm, and downloads the protocol's SDK"]
fn the_official_client_runs_cancels_lists_and_loads_a_session() {
    let lab = Lab::new();
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--prefix"]).arg(&lab.root);
    assert!(npm.args(["@agentclientprotocol/sdk@2", "ajv@8"]).status().unwrap().success());
    put(&lab.root.join("client.mjs"), include_str!("client.mjs"));
    supervised_mending(&lab);
    let question = call("ask_user", json!({ "question": "Which colour?" }));
    lab.server
        .script("other", [question, Reply::Hang(vec![json!({ "reasoning_content": "Hmm." })])]);
    lab.config("models.'lab/worker'.price = { input = 1, output = 1 }");

    let mut node = Command::new("node");
    node.arg(lab.root.join("client.mjs"))
        .arg(env!("CARGO_BIN_EXE_deepreef"))
        .current_dir(&lab.work);
    node.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    let output = node.env("HOME", &lab.home).env("LAB_KEY", KEY).output().unwrap();
    assert_eq!(
        (String::from_utf8_lossy(&output.stderr), output.status.code()),
        ("".into(), Some(0))
    );
    assert_has(&lab.text("sum.py"), "a - b");
    assert_eq!(lab.server.requests().last().unwrap().last(), "The user answered: Green");
}
