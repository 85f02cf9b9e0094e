//! Plugins that were built on version 0.1.0 of the WIT still run. wit/README.md has the rule.

use super::install;
use crate::plugins::build;
use crate::support::*;

#[test]
fn every_import_and_export_works_as_it_did() {
    let lab = Lab::new();
    for name in ["frozen", "frozen-backend"] {
        let file = format!("../{name}.wasm");
        install(lab.file(&file, build(name, "wasm32-wasip2")), &file);
    }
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
