use deepreef_sdk::serde_json::json;
use deepreef_sdk::testing::Host;

use super::*;

fn repository() -> Host {
    let host = Host::new();
    git(&["init"]).unwrap();
    for (text, subject) in [("one\n", "First"), ("one\n--two\n", "Second")] {
        host.file("a.txt", text);
        git(&["add", "."]).unwrap();
        git(&["-c", "user.name=t", "-c", "user.email=t@t.invalid", "commit", "-m", subject])
            .unwrap();
    }
    host
}

#[test]
fn finds_the_commit_that_added_some_text() {
    let found = repository().call::<git_log>(json!({ "text": "--two" })).unwrap();
    assert!(found.contains("t: Second") && !found.contains("First"), "{found}");
}

#[test]
fn no_argument_becomes_an_option() {
    let (host, option) = (repository(), "--output=written");
    let refused = host.call::<git_show>(json!({ "revision": option })).unwrap_err();
    assert_eq!(refused.kind, FailureKind::InvalidArguments);
    for key in ["path", "text"] {
        assert_eq!(host.call::<git_log>(json!({ key: option })).unwrap(), "No commit matches.");
    }
    let blame = json!({ "path": option, "first_line": 1, "last_line": 1 });
    assert!(host.call::<git_blame>(blame).unwrap_err().message.contains("no such path"));
    assert_eq!(host.text("written"), None);
}
