use deepreef_sdk::serde_json::json;
use deepreef_sdk::testing::Host;

use super::*;

#[test]
fn counts_lines() {
    let host = Host::new();
    host.file("notes.txt", "one\ntwo\n");
    let result = host.call::<TOOL_NAME>(json!({ "path": "notes.txt" }));
    assert_eq!(result.unwrap(), "2 lines");
}
