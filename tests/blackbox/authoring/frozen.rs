//! Plugins that were built on version 0.1.0 of the WIT still run. wit/README.md has the rule.

use std::path::Path;
use std::process::Command;

use super::install;
use crate::support::*;

fn install_guests(lab: &Lab) {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("plugins");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "-q", "--locked", "--profile=plugin", "--target=wasm32-wasip2"]);
    // With the SDK's features, wit-bindgen is the one that the built-in plugins were built with.
    cargo.args(["sdk", "test-frozen", "test-frozen-backend"].map(|it| format!("-pdeepreef-{it}")));
    cargo.arg("--target-dir").arg(&target);
    assert!(
        cargo
            .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
            .status()
            .unwrap()
            .success()
    );
    for name in ["frozen", "frozen_backend"] {
        let wasm = target.join(format!("wasm32-wasip2/plugin/deepreef_test_{name}.wasm"));
        install(lab, wasm.to_str().unwrap());
    }
}

#[test]
fn every_import_and_export_works_as_it_did() {
    let lab = Lab::new();
    install_guests(&lab);
    lab.server.page("/v1", json!("ice"));
    lab.config(&format!(
        "settings.frozen.url = '{}'
        memory.backend = 'frozen-backend'
        permissions.allow = ['old_memory']
        hooks.old = {{ on = ['prompt'], command = 'exit 7' }}",
        lab.server.url()
    ));
    let reports = [
        ("old_context", "true false true [false, false, false] [true, false]"),
        ("old_workspace", r#""ic" [7, 7] true "old/a" 2"#),
        ("old_process", r#""ice\n" false 3 Some(0) Some(Ok("ice")) Status::Exited(0)"#),
        ("old_http", r#"200 true Some("application/json") Some(Ok("\"ice\""))"#),
        ("old_memory", r#"["ice"] Some("id") "query" "Some(Scope::Project) 2 3" true "frozen""#),
        ("old_session", r#"false false false 0 true "skill skating None" true "Found.""#),
    ];
    let calls = reports.map(|(tool, _)| call(tool, json!({})));
    let script = calls.into_iter().chain([say("Found."), call("old_question", json!({}))]);
    let run = lab.auto_with(&["/thaw slowly"], script).exits(3);

    assert_eq!(run.results(), reports.map(|(tool, report)| format!("{report}\n\nafter {tool}")));
    assert_has(&run.requests[0].text(), "command thaw slowly");
    assert_has(&run.requests[0].text(), "entry old Status::Exited(7) true false");
    assert_has(&(run.stdout + &run.stderr), "Go on?");
}
