use deepreef_sdk::serde_json::json;
use deepreef_sdk::testing::Host;

use super::*;

fn is_refused(tool: &str, arguments: Value) -> bool {
    let call = ToolCall { tool: tool.into(), arguments: arguments.to_string() };
    Host::new().hook::<Guard>(Event::BeforeTool(call)).unwrap() != Verdict::Proceed
}

#[test]
fn a_new_placeholder_is_refused() {
    assert!(is_refused("write_file", json!({ "content": "a();\n  // ... Existing code ...\n" })));
    assert!(is_refused("edit_file", json!({ "old_text": "b()", "new_text": "# … rest of it" })));
    assert!(is_refused("apply_patch", json!({ "patch": "@@\n-b();\n+/* ... unchanged */" })));
}

#[test]
fn other_text_passes() {
    let old = "// ... rest of the list";
    assert!(!is_refused("write_file", json!({ "content": "// Waits...\nf(...unchanged);" })));
    assert!(!is_refused("edit_file", json!({ "old_text": old, "new_text": format!("{old}\nb") })));
    assert!(!is_refused("apply_patch", json!({ "patch": format!("@@\n-{old}\n+b();") })));
    assert!(!is_refused("write_file", json!("nonsense")));
}
