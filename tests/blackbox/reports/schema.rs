use std::process::Command;

use super::*;

const PUBLISHED: &str = include_str!("../../../docs/events.schema.json");

#[test]
fn the_published_schema_is_current_and_every_type_is_documented() {
    let printed = Lab::new().deepreef(&["session", "schema"]).ok().stdout;
    assert!(printed == PUBLISHED, "run: deepreef session schema > docs/events.schema.json");
    let schema: Value = serde_json::from_str(PUBLISHED).unwrap();
    for kind in schema["oneOf"].as_array().unwrap() {
        let name = kind["properties"]["type"]["const"].as_str().unwrap();
        assert_has(include_str!("../../../docs/sessions.md"), &format!("`{name}`"));
    }
}

const VALIDATE: &str = "
import json, sys, jsonschema
schema = json.load(open('schema.json'))
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)
for event in map(json.loads, open('events.jsonl')):
    validator.validate(event)
    for wrong in ({'type': 'other'}, {'seq': 'one'}, {'agent': 'nobody'}, {'status': 'fine'}):
        assert not (wrong.keys() <= event.keys() and validator.is_valid(event | wrong)), wrong
";

#[test]
#[ignore = "needs Python's jsonschema"]
fn real_runs_fit_the_schema() {
    let lab = Lab::new();
    let mut events = supervised(&lab, "Mended.").stdout;
    events += &interrupted(&Lab::new(), &[], Signal::INT).stdout;
    lab.config("providers.lab.max_retries = 1");
    let script = [
        Reply::Status(503, "Retry-After: 0\r\n", json!({})),
        write("asked", "x"),
        raw_call("read_file", "{"),
        call("ask_user", json!({ "question": "Which?" })),
    ];
    events += &lab.play(&["run", "--trust", "--json", "Go."], script).exits(3).stdout;
    events += &lab.auto_with(&["--json", "Go."], [error(401, "no entry")]).exits(1).stdout;
    for kind in ["planned", "files_changed", "approval_answered", "request_failed", "retrying"] {
        assert_has(&events, &format!("\"type\":\"{kind}\""));
    }

    lab.file("schema.json", PUBLISHED).file("events.jsonl", events);
    let python =
        Command::new("python3").args(["-c", VALIDATE]).current_dir(&lab.work).output().unwrap();
    assert!(python.status.success(), "{}", String::from_utf8_lossy(&python.stderr));
}
