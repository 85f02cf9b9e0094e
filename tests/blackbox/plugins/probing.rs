//! Each right by itself: what a manifest grants of it, and what the user can take away.

#[path = "../../plugins/probe/src/tool.rs"]
mod probe;

use deepreef_sdk::testing::Host;

use super::*;
use crate::support::site::Site;

static PROBE: LazyLock<Shelf> = LazyLock::new(|| {
    let lab = Lab::new();
    install(&lab, &build("probe", "wasm32-wasip2")).ok();
    lab.shelf()
});

const TOTAL: &str = "workspace = { read = ['.'], write = ['.'] }
    process = { programs = ['*'], network = true }";

/// A manifest, a right, what it is used on, and the line that the manifest lacks for that.
const CASES: &[(&str, &str, &str, &str)] = &[
    ("", "read", "docs/a", r#"`read = ["docs/a"]` under [workspace]"#),
    ("workspace.read = ['.']", "read", "docs/a", ""),
    ("workspace.read = ['./docs/']", "read", "./docs/a", ""),
    ("workspace.read = ['docs/a']", "read", "docs", r#"`read = ["docs"]` under [workspace]"#),
    ("workspace.read = ['doc']", "read", "docs/a", r#"`read = ["docs/a"]` under [workspace]"#),
    ("workspace.read = ['docs']", "read", "docs/../b", r#"`read = ["b"]` under [workspace]"#),
    ("workspace.read = ['docs']", "read", "docs/link", r#"`read = ["b"]` under [workspace]"#),
    ("workspace.read = ['.']", "write", "c", r#"`write = ["c"]` under [workspace]"#),
    ("workspace.write = ['docs']", "write", "docs/new/c", ""),
    ("process.programs = ['true']", "program", "true", ""),
    ("process.programs = ['*']", "program", "true", ""),
    ("process.programs = ['t*']", "program", "true", r#"`programs = ["true"]` under [process]"#),
    ("process.programs = ['sh']", "program", "./sh", r#"`programs = ["./sh"]` under [process]"#),
    ("process.programs = ['true']", "shell", "true", r#"`programs = ["*"]` under [process]"#),
    ("process.programs = ['*']", "shell", "true", ""),
    ("process.programs = ['*']", "network", "true", "`network = true` under [process]"),
    (TOTAL, "network", "true", ""),
    (TOTAL, "unconfined", "true", ""),
    (
        "process.programs = ['*']",
        "unconfined",
        "true",
        r#"`read = ["."]`, `write = ["."]`, `programs = ["*"]` and `network = true`"#,
    ),
    ("", "host", "localhost", r#"`hosts = ["localhost"]` under [http]"#),
    ("http.hosts = ['localhost']", "host", "LocalHost", ""),
    ("http.hosts = ['localhost']", "host", "localhost.", ""),
    ("http.hosts = ['l*a*t']", "host", "localhost", ""),
    (
        "http.hosts = ['*.localhost']",
        "host",
        "localhost",
        r#"`hosts = ["localhost"]` under [http]"#,
    ),
    ("http.hosts = ['*']", "secret", "localhost", r#"`secrets = ["api"]` under [http]"#),
    ("http.secrets = ['api']", "secret", "localhost", r#"`hosts = ["localhost"]` under [http]"#),
    ("", "data", "", "`data = true`"),
    ("data = true", "data", "", ""),
];

/// The line that the manifest is said to lack, or nothing if the grant let the call through.
fn verdict(said: &str) -> &str {
    match said.split_once("plugin.toml would need ") {
        Some((_, line)) => line.trim_end_matches('.'),
        // The user is asked only about what is granted.
        None if said == "done" || said.contains("nobody to ask") => "",
        None => panic!("it failed for another reason: {said}"),
    }
}

/// The SDK may not depend on the host, so its test kit has the rules of a grant a second time.
#[test]
fn the_test_kit_grants_what_the_host_grants() {
    let (lab, site) = (Lab::with_shelf(&PROBE), Site::hello());
    let furnish = |workspace: &Path| {
        put(&workspace.join("docs/a"), "");
        put(&workspace.join("b"), "");
        std::os::unix::fs::symlink("../b", workspace.join("docs/link")).unwrap();
    };
    furnish(&lab.work);
    for &(manifest, right, on, line) in CASES {
        let url = matches!(right, "host" | "secret").then(|| format!("http://{on}:{}/", site.port));
        let arguments = json!({ "right": right, "on": url.as_deref().unwrap_or(on) });

        let kit = Host::with_manifest(manifest);
        furnish(&kit.path());
        kit.respond(url.as_deref().unwrap_or_default(), 200, "");
        let said = kit.call::<probe::attempt>(arguments.clone()).unwrap_or_else(|it| it.message);
        assert_eq!(verdict(&said), line, "the kit, with {manifest:?} and {arguments}");

        // With every table, or its imports would not link.
        let mut whole =
            json!({ "name": "probe", "session": true, "workspace": {}, "process": {}, "http": {} });
        for (key, value) in manifest.parse::<toml::Table>().unwrap() {
            whole[key] = json!(value);
        }
        edit_index(&lab, |index| index["probe"]["descriptor"]["manifest"] = whole);
        let call = ["call", "probe", "attempt", &arguments.to_string(), "--trust", "--mode=auto"];
        let Run { stdout, stderr, .. } = plugin(&lab, &call);
        let said = stdout + &stderr;
        assert_eq!(verdict(said.trim()), line, "the host, with {manifest:?} and {arguments}");
    }
}

#[test]
fn what_is_withheld_is_refused_until_it_is_granted_again() {
    let (lab, site) = (Lab::with_shelf(&PROBE), Site::hello());
    lab.config(&format!("secrets.api = {{ env = 'LAB_KEY', origin = '{}' }}", site.url("")));
    fs::create_dir_all(lab.state.join("skills")).unwrap();
    let url = site.url("/");
    for (flag, kind, right, on, refusal) in [
        ("--without=session", "session", "session", "", "it is not granted `session`"),
        ("--without=data", "data", "data", "", "granted it less than it asks for"),
        ("--without=data", "data", "mount", "/data", "not mounted"),
        ("--without=skills", "skills", "mount", "/skills", "not mounted"),
        ("--without=secrets", "secrets", "secret", &url, "granted it less than it asks for"),
        ("--only=secrets=other", "secrets", "secret", &url, "granted it less than it asks for"),
        ("--without=hosts", "hosts", "secret", &url, "granted it less than it asks for"),
    ] {
        let attempt = || lab.auto([call("attempt", json!({ "right": right, "on": on }))]).remove(0);
        let requests = site.heads().len();
        plugin(&lab, &["grant", "probe", flag]).ok();
        assert_has(&attempt(), refusal);
        assert_eq!(site.heads().len(), requests);

        plugin(&lab, &["grant", "probe", "--with", kind, "--yes"]).ok();
        assert_eq!(attempt(), "done", "{flag}");
    }
    assert_has(&site.heads()[0], &format!("Bearer {KEY}"));
}
