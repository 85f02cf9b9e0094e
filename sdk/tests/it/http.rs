use deepreef_sdk::FailureKind::{Denied, Failed, InvalidArguments, TooLarge};
use deepreef_sdk::http::{self, Request};
use deepreef_sdk::serde_json::json;
use deepreef_sdk::testing::Host;

use crate::assert_fails;

fn get(url: &str) -> Request {
    Request::new("GET", url)
}

#[test]
fn responses_are_scripted_for_granted_hosts() {
    let (host, url) = (Host::with_manifest("http.hosts = ['*.a.test']"), "https://api.a.test/x");
    host.respond_with_headers(url, 201, &[("ETag", "1")], "body").respond(url, 200, "longer");

    let response = http::send(&get(url).header("accept", "text/plain")).unwrap();
    assert_eq!((response.status(), response.header("etag")), (201, Some("1".into())));
    assert_eq!(response.bytes(4).unwrap(), b"body");
    assert_fails(http::send(&get(url)).unwrap().bytes(4), TooLarge, "over 4 bytes");
    assert_fails(http::send(&get(url)), Failed, "no response");
    assert_eq!(host.requests()[0].headers, [("accept".into(), "text/plain".into())]);

    for url in ["https://b.test/", "https://api.a.test@b.test/", "https://b.test?.a.test"] {
        assert_fails(http::send(&get(url)), Denied, r#"`hosts = ["b.test"]`"#);
    }
    assert_fails(http::send(&get("file:///a")), InvalidArguments, "http");
    assert_eq!(host.requests().len(), 3);
}

#[test]
fn a_secret_goes_to_its_own_origin_alone() {
    let manifest = "settings = ['url']\nhttp = { secrets = ['key'], origin_settings = ['url'] }";
    let host = Host::with_manifest(manifest);
    host.secret("key", "https://a.test:443").settings(json!({ "url": "http://b.test:81/v1" }));
    for url in ["https://a.test/x", "http://b.test:81/x"] {
        host.respond(url, 200, "");
        http::send(&get(url).bearer("key")).unwrap();
    }
    let has_secret = host.requests().into_iter().map(|request| request.secret.is_some());
    assert_eq!(Vec::from_iter(has_secret), [true, false]);

    assert_fails(http::send(&get("http://a.test/").bearer("key")), Denied, "hosts");
    assert_fails(http::send(&get("https://a.test/").bearer("other")), Denied, r#"["other"]"#);
}
