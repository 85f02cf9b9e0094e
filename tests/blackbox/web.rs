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
    assert_has(&results[7], "nested more than 256 deep");
    assert_has(&results[8], "broke off");
    assert_has(&results[9], "answered 404.\nNo such page");
}

/// Each page, as `web_fetch` gives it.
fn assert_converted(cases: &[(&str, &str)]) {
    let sites = cases.iter().map(|(html, _)| Site::start(vec![("/", page("text/html", html))]));
    let results = Lab::new().config(NAMED).auto(sites.map(|site| fetch(&site.url("/"))));
    let expected = Vec::from_iter(cases.iter().map(|(_, markdown)| *markdown));
    assert_eq!(Vec::from_iter(results.iter().map(|result| body(result))), expected);
}

#[test]
fn every_cell_of_a_table_stays_under_its_heading() {
    assert_converted(&[
        (
            "<table><caption>Limits</caption><thead><tr><th>Option<th>Default<th>Max</thead>\
             <tr><th scope=row>timeout<td>30<td>600<tfoot><tr><td colspan=100>In seconds</table>",
            "Limits\n\n| Option | Default | Max |\n| - | - | - |\n| timeout | 30 | 600 |\n\
             | In seconds | ← | ← |",
        ),
        (
            "<table><tr><th>Born<td>1815<tr><th>Died<td>1852</table>",
            "|  |  |\n| - | - |\n| Born | 1815 |\n| Died | 1852 |",
        ),
        (
            "<table><thead><tr><th rowspan=9>A<th colspan=2>B<tr><th>x<th>y</thead>\
             <tr><td>1<td>2<td rowspan=0>3<tr><td>4</table>",
            "| A | B | ← |\n| - | - | - |\n| ↑ | x | y |\n| 1 | 2 | 3 |\n| 4 |  | ↑ |",
        ),
        (
            "<table><tr><td>a|b<td><tr><td><td><p>c<p>d</table>",
            "|  |  |\n| - | - |\n| a\\|b |  |\n|  | c<br>d |",
        ),
        (
            "<table><tr><td>Menu<td><h1>Title</h1><table><tr><th>A<tr><td>1</table>\
             <tr><td>End</table>",
            "Menu\n\n# Title\n\n| A |\n| - |\n| 1 |\n\nEnd",
        ),
    ]);
}

#[test]
fn spans_and_nesting_cannot_make_a_small_page_cost_much() {
    let vast = "<table><tr><th colspan=1000>a<th colspan=1000>b".to_owned() + &"<tr>".repeat(999);
    let (tables, marks) = ("<table><tr><td>".repeat(60) + "deep", "<sup>".repeat(250) + "x");
    let raised = format!("{}x{}", "^(".repeat(250), ")".repeat(250));
    assert_converted(&[(&vast, "a\n\nb"), (&tables, "deep"), (&marks, &raised)]);
}

#[test]
fn raised_lowered_and_struck_text_is_marked() {
    assert_converted(&[
        ("2<sup>31</sup>-1, <code>log<sub>2</sub>8</code>", "2^(31)-1, `log_(2)8`"),
        ("<del>20 </del>10, <s>old</s> and<s> </s>new", "~~20~~ 10, ~~old~~ and new"),
    ]);
}

#[test]
fn an_address_without_a_scheme_may_hold_another() {
    let (lab, site) = (Lab::new(), Site::hello());
    let urls = ["/a?next=https://x", "/https://x", "?https://x"];
    let script = urls.map(|rest| fetch(&format!("localhost:{}{rest}", site.port)));
    for result in lab.config("permissions.deny = ['host(localhost)']").auto(script) {
        assert_has(&result, "host(localhost)");
    }
}

#[test]
fn a_password_or_key_in_the_search_url_is_sent_and_never_shown() {
    let site = Site::start(vec![
        ("/good/search", page("application/json", "{}")),
        ("/html/search", page("text/html", "<p>hush")),
    ]);
    let lab = Lab::new();
    for (url, said) in [
        ("u:hush@HOST/good/?key=hush", "No results."),
        ("u:hush@HOST/gone", "answered 404"),
        ("HOST/html?key=hush", "did not answer in JSON"),
        ("u:hush/hush@HOST", "not a URL"),
    ] {
        let url = url.replace("HOST", &format!("127.0.0.1:{}", site.port));
        lab.config(&format!("[settings.web]\nsearch = 'searxng'\nsearch_url = 'http://{url}'"));
        let run = lab.auto_with(&["--json", "Do it."], [search("a")]).ok();
        assert_has(&run.results()[0], said);
        let shown = lab.deepreef(&["run", "--trust", "/web"]).ok().stdout;
        assert_has(&shown, "SearXNG at your search_url");
        assert_lacks(&[run.results().concat(), run.stdout, run.stderr, shown].concat(), "hush");
    }
    assert_has(&site.heads()[0], "GET /good/search?format=json&q=a&key=hush ");
    assert_has(&site.heads()[0], "authorization: Basic dTpodXNo");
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

#[test]
fn a_compressed_body_is_named_and_not_shown() {
    let coded = |coding: &str| response_of(200, &format!("Content-Encoding: {coding}\r\n"), "body");
    let site = Site::start(vec![("/search", coded("GZIP")), ("/plain", coded("identity"))]);
    let (lab, url) = (Lab::new(), site.url(""));
    lab.config(&format!("settings.web = {{ search = 'searxng', search_url = '{url}' }}"));
    let results = lab.auto([fetch(&site.url("/search")), search("a"), fetch(&site.url("/plain"))]);
    results[..2].iter().for_each(|result| assert_has(result, "200 with a body compressed as gzip"));
    assert_eq!(body(&results[2]), "body");
}
