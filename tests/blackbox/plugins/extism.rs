//! Modules written for the Extism ABI.

use wasm_encoder::{ExportKind, ExportSection, Module};

use super::*;

#[test]
#[cfg(not(feature = "extism"))]
fn a_build_without_the_feature_says_how_to_get_it() {
    let refusal = install(&Lab::new(), &exporting(["describe", "call"])).exits(1).stderr;
    assert_has(&refusal, "--features extism");
}

#[test]
fn a_core_module_that_is_no_tool_is_not_taken_for_one() {
    let refusal = install(&Lab::new(), &exporting(["describe", "main"])).exits(1).stderr;
    assert_has(&refusal, "wasm32-wasip2");
}

#[test]
fn a_modules_manifest_is_found_where_the_module_is() {
    let lab = Lab::new();
    lab.file("sub/m.wasm", exporting(["describe", "call"])).file("sub/m.toml", "nonsense = 1");
    let inspect = ["-C", "sub", "inspect", "m.wasm", "--manifest", "m.toml"];
    assert_has(&plugin(&lab, &inspect).exits(2).stderr, "unknown field `nonsense`");
}

fn exporting(names: [&str; 2]) -> Vec<u8> {
    let (mut module, mut exports) = (Module::new(), ExportSection::new());
    for name in names {
        exports.export(name, ExportKind::Func, 0);
    }
    module.section(&exports);
    module.finish()
}

#[cfg(feature = "extism")]
mod running {
    use super::*;
    use crate::support::site::{Site, page};

    /// It has the exports of both versions, which makes it the first.
    static V1: LazyLock<Vec<u8>> = LazyLock::new(|| build("extism", "wasm32-wasip1"));

    fn lab_with(wasm: &[u8], manifest: &str) -> Lab {
        let lab = Lab::new();
        lab.file("../m.wasm", wasm).file("../m.toml", format!("name = 'm'\n{manifest}"));
        plugin(&lab, &["install", "--yes", "../m.wasm", "--manifest", "../m.toml"]).ok();
        lab
    }

    fn act(how: &str, on: &str) -> Reply {
        call("act", json!({ "how": how, "on": on }))
    }

    #[test]
    fn extism_v1_needs_no_manifest_and_then_has_nothing() {
        let (lab, site) = (Lab::new(), Site::hello());
        assert_has(&install(&lab, &V1).ok().stdout, "p asks for no rights");
        let results = lab.file("a", "").config("permissions.allow = ['host(127.0.0.1)']").auto([
            act("version", ""),
            act("fetch", &site.url("/")),
            act("snoop", lab.work.to_str().unwrap()),
            act("fail", "no good"),
        ]);
        assert_eq!(results[0], "v1");
        assert_has(&results[1], "plugin.toml would need `hosts");
        assert_eq!(results[2], "0 folders, 0 variables");
        assert_has(&results[3], "no good");
        assert!(site.heads().is_empty());

        lab.file("../m.toml", "name = 'm'\n[workspace]\nread = ['.']");
        let refusal = plugin(&lab, &["inspect", "../p.wasm", "--manifest", "../m.toml"]).exits(1);
        assert_has(&refusal.stderr, "can be given only");
    }

    #[test]
    fn extism_v2_links_every_import_and_is_refused_what_it_was_not_granted() {
        let lab = lab_with(&swapped(&V1, "describe", "describX"), "data = true");
        let results = lab.auto([
            act("version", ""),
            act("ask", ""),
            act("sample", ""),
            act("swap", "kept"),
            act("keyring", ""),
            act("swap", ""),
        ]);
        assert_eq!(results[0], "v2");
        assert_eq!(results[1], r#"{"action":"decline"} null {"roots":[]}"#);
        assert_has(&results[2], "refuses it create_message");
        assert_has(&results[4], "refuses it get_keyring_secret");
        assert_eq!(results[5], "kept");
        assert_has(&lab.play(&["run", "Go."], [act("swap", "locked")]).results()[0], "failed");
    }

    #[test]
    fn extism_http_passes_the_gate_and_gets_secrets_only_from_the_host() {
        let site = Site::start(vec![("/", page("text/x-test", "hello"))]);
        let lab = lab_with(&V1, "settings = ['key']\n[http]\nhosts = ['*']\nsecrets = ['api']");
        assert_has(&lab.auto([act("fetch", &site.url("/"))])[0], "nobody to ask");
        assert!(site.heads().is_empty());

        let config = format!(
            "settings.m.key = '${{secret:api}}'
            secrets.api = {{ env = 'LAB_KEY', origin = '{}' }}
            permissions.allow = ['host(localhost)']",
            site.url("")
        );
        let fetches = [act("fetch", &site.url("/")), act("fetch", &site.by_name("/"))];
        assert_eq!(lab.config(&config).auto(fetches), ["200 text/x-test hello"; 2]);
        assert_has(&site.heads()[0], &format!("Bearer {KEY}"));
        assert_lacks(&site.heads()[1], "Bearer");
        lab.config(&config.replace("env =", "header = 'x-key', env ="));
        assert_has(&lab.auto([act("fetch", &site.url("/"))])[0], "goes only in the header x-key");
        assert_eq!(site.heads().len(), 2);
        lab.config(&config);
        let locked = lab.play(&["run", "Go."], [act("fetch", &site.url("/"))]).results();
        assert_has(&locked[0], "locked");
    }

    #[test]
    fn extism_misdeeds_cost_one_call() {
        let lab = lab_with(&V1, "");
        lab.config("plugins = { time_limit = 1, memory_limit_mb = 64 }");
        for (how, expected) in [
            ("spin", "time limit of 1 s"),
            ("sleep", "time limit of 1 s"),
            ("hog", "memory limit of 64 MiB"),
            ("trap", "The plugin m failed"),
            ("flood", "more bytes were cut"),
        ] {
            let results = lab.auto([act(how, ""), act("version", "")]);
            assert_has(&results[0], expected);
            assert_eq!(results[1], "v1");
        }
    }
}
