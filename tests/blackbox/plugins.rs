//! A stranger's plugin: what it may do, and that whatever it does wrong costs one call.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::*;

static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("plugins");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "-q",
        "--locked",
        "--profile=plugin",
        "--target=wasm32-wasip2",
        "-p",
        "deepreef-test-unruly",
    ]);
    cargo
        .arg("--target-dir")
        .arg(&target)
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
    assert!(cargo.status().unwrap().success());
    fs::read(target.join("wasm32-wasip2/plugin/deepreef_test_unruly.wasm")).unwrap()
});

/// Compiling takes seconds in a debug build, so it is installed once and its files are copied.
static INSTALLED: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let lab = Lab::new();
    let shown = install(&lab, &WASM).ok().stdout;
    assert_has(&shown, "write \"docs/out\"");
    let files = fs::read_dir(lab.state.join("plugins/unruly")).unwrap().map(Result::unwrap);
    files
        .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()))
        .collect()
});

fn install(lab: &Lab, wasm: &[u8]) -> Run {
    lab.file("../p.wasm", wasm).deepreef(&["plugin", "install", "--yes", "../p.wasm"])
}

fn lab() -> Lab {
    let lab = Lab::new();
    for (name, bytes) in INSTALLED.iter() {
        put(&lab.state.join("plugins/unruly").join(name), bytes);
    }
    lab.file("docs/a.md", "public").file("docs/out/.keep", "").file("private", "hush");
    lab
}

/// The component with `old` swapped for `new`, of the same length.
fn patched(old: &str, new: &str) -> Vec<u8> {
    let mut wasm = WASM.clone();
    while let Some(at) = wasm.windows(old.len()).position(|bytes| bytes == old.as_bytes()) {
        wasm[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    assert!(wasm != *WASM);
    wasm
}

#[test]
fn each_misdeed_costs_one_call_and_nothing_more() {
    let lab = lab();
    lab.config("plugins = { time_limit = 1, memory_limit_mb = 64 }");
    for (how, expected) in [
        ("spin", "time limit of 1 s"),
        ("sleep", "time limit of 1 s"),
        ("hog", "memory limit of 64 MiB"),
        ("trap", "on purpose"),
        ("recurse", "The plugin unruly failed"),
        ("flood", "more bytes were cut"),
        ("hoard", "The plugin unruly failed"),
        ("snoop", "0 folders, 0 variables"),
    ] {
        let results = lab.auto([
            call("misbehave", json!({ "how": how })),
            call("peek", json!({ "path": "docs/a.md" })),
        ]);
        assert_has(&results[0], expected);
        assert_eq!(results[1], "public");
    }
}

#[test]
fn a_spinning_plugin_can_be_cancelled() {
    let lab = lab();
    lab.config("plugins.time_limit = 3600");
    let mut terminal = Terminal::open(
        &lab,
        &[&AUTO[..], &["--json", "Do it."]].concat(),
        [call("misbehave", json!({ "how": "spin" }))],
    );
    terminal.wait_for("tool_started");
    terminal.press("\x03");
    terminal.finish(&lab).exits(130);
}

#[test]
fn waiting_for_a_command_is_not_on_the_plugins_clock() {
    let lab = Lab::new();
    assert_eq!(
        lab.config("plugins.time_limit = 1").auto([shell("sleep 1.5")]),
        ["[exit status 0]"]
    );
}

#[test]
fn a_plugin_gets_its_manifest_and_no_more() {
    let lab = lab();
    std::os::unix::fs::symlink("../private", lab.work.join("docs/link")).unwrap();
    let at = |tool, path| call(tool, json!({ "path": path }));
    for denied in [
        at("peek", "private"),
        at("peek", "docs/../private"),
        at("peek", "docs/link"),
        at("plant", "docs/b.md"),
        call("converse", json!({ "argv": ["sh"] })),
    ] {
        assert_has(&lab.auto([denied])[0], "plugin.toml would need");
    }
    let results = lab.auto([
        at("peek", "../home/.deepreef/config.toml"),
        at("plant_as_reader", "docs/out/r"),
        at("plant", "docs/out/w"),
    ]);
    assert_has(&results[0], "outside the workspace");
    assert!(lab.has("docs/out/w") && !lab.has("docs/out/r") && !lab.has("docs/b.md"));
    let forget = call("forget_as_reader", json!({ "id": "1" }));
    assert_has(&lab.auto([forget])[0], "read-only tool cannot change memory");
}

#[test]
fn its_programs_get_no_more_than_it_does() {
    let lab = lab();
    if lab.has_tier("namespaces") {
        let start = |argv: [&str; 2]| call("converse", json!({ "argv": argv }));
        let results = lab.auto([
            start(["cat", "docs/a.md"]),
            start(["cat", "private"]),
            start(["touch", "docs/b.md"]),
            start(["touch", "docs/out/b"]),
        ]);
        assert_has(&results[0], "public");
        assert_lacks(&results[1], "hush");
        assert!(lab.has("docs/out/b") && !lab.has("docs/b.md"));
    }
}

#[test]
fn a_child_is_fed_and_read_at_once_without_deadlock() {
    let input = (0..60_000).map(|number| format!("{number:04x} ")).collect::<String>();
    let lab = lab();
    let results = lab
        .config("providers.lab.context_window = 1000000")
        .auto([call("converse", json!({ "argv": ["cat"], "input": input }))]);
    assert_has(&results[0], "Exited(0), 300000 bytes: 0000 0001");
}

#[test]
fn what_is_not_a_sound_plugin_is_refused_at_install() {
    let lab = Lab::new();
    for (wasm, cause) in [
        (
            patched("[process]\nprograms", "#process]\n#rograms"),
            "needs `[process]` in its manifest",
        ),
        (patched("deepreef-manifest", "deepreef-anything"), "no `deepreef-manifest` section"),
        (WASM[..WASM.len() / 2].to_vec(), "not a WebAssembly component"),
        (b"\0asm\x01\0\0\0".to_vec(), "wasm32-wasip2"),
        (b"text".to_vec(), "not a WebAssembly component"),
    ] {
        assert_has(&install(&lab, &wasm).exits(1).stderr, cause);
    }
    assert_has(
        &lab.file("p.wasm", &*WASM).deepreef(&["plugin", "install", "p.wasm"]).exits(3).stderr,
        "--yes",
    );
    assert_lacks(&lab.deepreef(&["plugin", "list"]).ok().stdout, "unruly");
}

#[test]
fn an_undeclared_import_in_an_installed_plugin_costs_one_call() {
    let lab = lab();
    let record = lab.state.join("plugins/unruly/plugin.json");
    let mut descriptor: Value = serde_json::from_slice(&fs::read(&record).unwrap()).unwrap();
    descriptor["manifest"]["process"] = Value::Null;
    put(&record, descriptor.to_string());
    let results = lab.auto([call("peek", json!({ "path": "docs/a.md" })), read("docs/a.md")]);
    assert_has(&results[0], "imports deepreef:plugin/process");
    assert_eq!(results[1], "public");
}

#[test]
fn a_plugin_that_cannot_load_is_a_notice_unless_it_is_required() {
    let lab = lab();
    let record = lab.state.join("plugins/unruly/plugin.json");
    lab.config("plugins.required = ['unruly']").auto([]);
    put(&record, fs::read_to_string(&record).unwrap().replace("\"peek\"", "\"read_file\""));
    assert_has(&lab.auto_with(&["Hello."], []).exits(2).stderr, "unruly is required");
    assert_has(
        &lab.config("").auto_with(&["Hello."], []).ok().stderr,
        "read_file is taken by the plugin files",
    );

    lab.deepreef(&["plugin", "remove", "unruly"]).ok();
    assert_eq!(lab.deepreef(&["plugin", "list"]).ok().stderr, "");
}
