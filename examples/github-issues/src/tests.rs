use deepreef_sdk::serde_json::json;
use deepreef_sdk::testing::Host;

use super::*;

const ISSUES: &str = "https://api.github.com/repos/a/b/issues";

#[test]
fn lists_issues_with_the_token() {
    let host = Host::new();
    let issues = json!([{ "number": 7, "title": "It sinks", "state": "open" }]);
    host.secret("github", "https://api.github.com").respond(ISSUES, 200, issues.to_string());
    assert_eq!(host.call::<github_issues>(json!({ "repository": "a/b" })).unwrap(), "#7 It sinks");
    assert_eq!(host.requests()[0].secret.as_ref().unwrap().header, "authorization");
}

#[test]
fn a_refusal_says_what_to_check() {
    let host = Host::new();
    let failure =
        host.respond(ISSUES, 401, "").call::<github_issues>(json!({ "repository": "a/b" }));
    assert!(failure.unwrap_err().message.contains("[secrets.github]"));
}

#[test]
fn a_repository_is_no_way_into_the_rest_of_the_api() {
    let host = Host::new();
    for repository in ["../user", "a/b/keys", "a/b?x=", "a/%2e%2e", "a"] {
        let failure = host.call::<github_issues>(json!({ "repository": repository })).unwrap_err();
        assert_eq!(failure.kind, FailureKind::InvalidArguments);
    }
    assert!(host.requests().is_empty());
}
