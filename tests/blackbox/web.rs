//! Fetching and searching, and the host's rules for where a request may go.
//! Every address here is a server that the test itself runs on loopback.

use crate::support::site::{Site, page, redirect, response_of};
use crate::support::*;

const ASK: [&str; 3] = ["run", "--trust", "Do it."];
const NAMED: &str = "permissions.allow = ['host(127.0.0.1)']";
const SECRET: &str = "brave-0123456789abcdef";
const PRIVATE: &str = "is a private or link-local address";

fn fetch(url: &str) -> Reply {
    call("web_fetch", json!({ "url": url }))
}

fn search(query: &str) -> Reply {
    call("web_search", json!({ "query": query }))
}

fn body(result: &str) -> &str {
    result.split_once("]\n").unwrap_or_else(|| panic!("{result}")).1
}

#[test]
fn each_type_becomes_text_or_is_named() {
    let html = "<style>p{}</style><script>spy()</script><h1>Title</h1>\
        <p>See <a href='/b'>this</a> &amp; <img alt='a chart' src='data:image/png;base64,AAAA'>";
    let site = Site::start(vec![
        ("/html", page("text/html", html)),
        ("/json", page("application/ld+json", "{ \"a\":\t\"<b>\" }")),
        ("/latin", page("text/plain; Charset=\"ISO-8859-1\"", b"caf\xe9")),
        ("/bom", page("text/plain", "\u{feff}café")),
        ("/pdf", page("application/pdf", "%PDF")),
        ("/untyped", response_of(200, "", [0, 1, 2])),
        ("/deep", page("text/html", "<div>".repeat(250) + "deep")),
        ("/deeper", page("text/html", "<div>".repeat(2000))),
        ("/short", response_of(200, "Content-Length: 99\r\n", "half")),
    ]);
    let paths = "/html /json /latin /bom /deep /pdf /untyped /deeper /short /gone".split(' ');
    let results = Lab::new().config(NAMED).auto(paths.map(|path| fetch(&site.url(path))));
    assert_eq!(
        Vec::from_iter(results[..5].iter().map(|result| body(result))),
        [
            "# Title\n\nSee [this](/b) \\& (image: a chart)",
            "{ \"a\":\t\"<b>\" }",
            "café",
            "café",
            "deep"
        ]
    );
    assert_has(&results[5], "application/pdf, which is not text");
    assert_has(&results[6], "binary data");
    assert_has(&results[7], "The HTML cannot be read");
    assert_has(&results[8], "broke off");
    assert_has(&results[9], "answered 404.\nNo such page");
}

#[test]
fn pages_join_up_and_an_endless_body_is_cut() {
    let text = "é".repeat(15_000);
    let site = Site::start(vec![("/", page("text/plain", format!("a{text}")))]);
    let from = |offset| call("web_fetch", json!({ "url": site.url("/"), "offset": offset }));
    let script = [from(0), from(19_999), from(40_000), fetch(&site.url("/endless"))];
    let results = Lab::new().config(NAMED).auto(script);
    let first = body(&results[0]).strip_suffix("\n[Continue with offset=19999 of 30001.]").unwrap();
    assert_eq!(format!("{first}{}", body(&results[1])), format!("a{text}"));
    assert_has(&results[2], "past the end");
    assert_has(&results[3], "Only the first 5 MiB");
    assert!(results[3].len() < 21_000);
}

#[test]
fn the_user_is_asked_for_each_host_and_a_yes_does_not_open_loopback() {
    let (lab, site) = (Lab::new(), Site::hello());
    let script = || [fetch(&site.url("/")), fetch(&site.url("/again")), fetch(&site.by_name("/"))];
    let mut terminal = Terminal::open(&lab, &ASK, script());
    assert_has(&terminal.answer("a"), "reach 127.0.0.1");
    assert_has(&terminal.answer("n"), "reach localhost");
    let asked = terminal.finish(&lab).ok().results();
    assert_has(&asked[2], "The user refused");

    // The lasting yes takes a new session past the question, and as far as the address rule.
    let later = lab.auto(script());
    for result in [&asked[0], &asked[1], &later[0], &later[1]] {
        assert_has(result, PRIVATE);
    }
    assert_has(&later[2], "nobody to ask");
    assert!(site.heads().is_empty());
}

#[test]
fn loopback_needs_a_rule_that_names_it() {
    let (lab, site) = (Lab::new(), Site::hello());
    let script = || [fetch(&site.url("/")), fetch(&site.by_name("/"))];
    for rules in ["'host(*)'", "'web_fetch'", "'host(127.*)', 'host(local*)'"] {
        for result in lab.config(&format!("permissions.allow = [{rules}]")).auto(script()) {
            assert_has(&result, PRIVATE);
        }
    }
    assert!(site.heads().is_empty());
    let results = lab.config("permissions.allow = ['host(*)', 'host(localhost)']").auto(script());
    assert_has(&results[0], PRIVATE);
    assert_eq!(body(&results[1]), "hello");
}

#[test]
fn every_redirect_is_checked_again() {
    let (lab, other) = (Lab::new(), Site::hello());
    let site = Site::start(vec![("/loop", redirect("/loop"))]);
    let via = |url: &str| fetch(&site.url(&format!("/to/{url}")));
    for (rules, refusal) in [
        ("allow = ['host(127.0.0.1)']", "nobody to ask"),
        ("allow = ['host(127.0.0.1)', 'host(*)']", PRIVATE),
        ("allow = ['host(127.0.0.1)', 'host(localhost)'], deny = ['host(local*)']", "host(local*)"),
    ] {
        lab.config(&format!("permissions = {{ {rules} }}"));
        assert_has(&lab.auto([via(&other.by_name("/"))])[0], refusal);
    }
    assert!(other.heads().is_empty());

    let file = format!("file://{}", lab.work.display());
    let results = lab.auto([via(&other.url("/")), via(&file), fetch(&site.url("/loop"))]);
    assert_eq!(results[0], format!("[From {}, and not from the user.]\nhello", other.url("/")));
    assert_has(&results[1], "Only http and https");
    assert_has(&results[2], "redirects more than 10 times");
}

#[test]
fn a_deny_and_locked_mode_hold_against_every_allowance() {
    let (lab, site) = (Lab::new(), Site::hello());
    let settings =
        format!("settings.web = {{ search = 'searxng', search_url = '{}' }}", site.url(""));
    let script = || [fetch(&site.url("/")), search("a")];
    lab.config(&format!("{NAMED}\npermissions.deny = ['host(127.0.0.1)']\n{settings}"));
    for result in lab.auto(script()) {
        assert_has(&result, "host(127.0.0.1)");
    }
    lab.config(&format!("{NAMED}\n{settings}"));
    for result in lab.play(&["run", "Do it."], script()).ok().results() {
        assert_has(&result, "There is no network in locked mode");
    }
    assert!(site.heads().is_empty());
}

#[test]
fn search_says_how_to_set_it_up_and_then_uses_searxng() {
    let found = json!({ "results": [{ "title": "Vec<T>", "url": "u", "content": "A\n list" }] });
    let site = Site::start(vec![("/search", page("application/json", found.to_string()))]);
    let lab = Lab::new();
    let command = || lab.deepreef(&["run", "--trust", "/web"]).ok().stdout;
    assert_has(&lab.auto([search("a")])[0], "[settings.web]");
    assert_has(&command(), "web_search: No search service is set up");

    lab.config(&format!("[settings.web]\nsearch = 'searxng'\nsearch_url = '{}'", site.url("/")));
    assert_eq!(lab.auto([search("a&b é")]), ["Vec<T>\nu\nA list"]);
    assert_has(&site.heads()[0], "GET /search?format=json&q=a%26b%20%C3%A9 ");
    assert_has(&command(), &format!("SearXNG at {}", site.url("")));
}

#[test]
fn a_secret_goes_to_its_origin_alone_and_does_not_survive_leaving_it() {
    let result = json!({ "title": "It&#x27;s", "url": "u", "description": "C" });
    let found = page("application/json", json!({ "web": { "results": [result] } }).to_string());
    let other = Site::start(vec![("/res/v1/web/search", response_of(422, "", ""))]);
    let brave = Site::start(vec![("/res/v1/web/search", found)]);
    let lab = Lab::new();
    let run = |search_url: String, reply| {
        lab.config(&format!(
            "{NAMED}
            settings.web = {{ search = 'brave', search_url = '{search_url}' }}
            secrets.brave = {{ env = 'BRAVE_KEY', header = 'x-subscription-token', origin = '{}' }}",
            brave.url("")
        ));
        lab.server.script("worker", [reply]);
        let run = lab.run(lab.command(&ASK).env("BRAVE_KEY", SECRET)).ok();
        assert_lacks(&run.requests.last().unwrap().raw, SECRET);
        run.results().remove(0)
    };
    let via = |first: &Site, url: String| first.url(&format!("/to/{url}"));

    assert_eq!(run(brave.url(""), search("a")), "It's\nu\nC");
    run(brave.url(""), fetch(&brave.url("/")));
    assert_has(&run(other.url(""), search("a")), "[secrets.brave]");
    run(via(&other, brave.url("")), search("a"));
    run(via(&brave, via(&other, brave.url(""))), search("a"));

    let has_key = |head: &String| head.contains(&format!("x-subscription-token: {SECRET}"));
    let keyed = |site: &Site| Vec::from_iter(site.heads().iter().map(has_key));
    assert_eq!(keyed(&brave), [true, false, false, true, false]);
    assert_eq!(keyed(&other), [false; 3]);
}

#[test]
fn a_proxy_is_no_way_to_a_private_address() {
    let (lab, site, proxy) = (Lab::new(), Site::hello(), Site::hello());
    let run = |rule: &str| {
        lab.config(&format!("permissions.allow = ['{rule}']"));
        lab.server.script("worker", [fetch(&site.by_name("/"))]);
        let mut command = lab.command(&ASK);
        command.env("ALL_PROXY", proxy.url("")).env("NO_PROXY", "127.0.0.1");
        lab.run(&mut command).ok().results().remove(0)
    };
    assert_has(&run("host(*)"), PRIVATE);
    assert_eq!(body(&run("host(localhost)")), "hello");
    assert_eq!((site.heads().len(), proxy.heads().len()), (1, 0));
}

#[test]
fn a_rule_with_a_port_opens_no_other_local_server() {
    let (lab, site, other) = (Lab::new(), Site::hello(), Site::hello());
    lab.config(&format!("permissions.allow = ['host(*)', 'host(127.0.0.1:{})']", site.port));
    let results = lab.auto([fetch(&site.url("/")), fetch(&other.url("/"))]);
    assert_eq!(body(&results[0]), "hello");
    assert_has(&results[1], PRIVATE);
}
