//! A stranger's plugin: what it may do, and that whatever it does wrong costs one call.

mod extism;
mod grants;
mod managing;
mod probing;
mod room;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use wasm_encoder::{ComponentSection, CustomSection};

use crate::support::*;

const MANIFEST: &str = include_str!("../plugins/unruly/plugin.toml");

static WASM: LazyLock<Vec<u8>> = LazyLock::new(|| build("unruly", "wasm32-wasip2"));

static INSTALLED: LazyLock<Shelf> = LazyLock::new(|| {
    let lab = Lab::new();
    let shown = install(&lab, &WASM).ok().stdout;
    assert_has(&shown, "write \"docs/out\"");
    lab.shelf()
});

/// One of `tests/plugins`, as a `.wasm` file's bytes.
pub fn build(name: &str, target: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("plugins");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "-q", "--locked", "--profile=plugin", "--target", target]);
    cargo.arg(format!("--package=deepreef-test-{name}")).arg("--target-dir").arg(&folder);
    // With the SDK's features, wit-bindgen is the one that the built-in plugins were built with.
    cargo.args((target == "wasm32-wasip2").then_some("--package=deepreef-sdk"));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128");
    assert!(cargo.status().unwrap().success());
    let file = format!("deepreef_test_{}.wasm", name.replace('-', "_"));
    fs::read(folder.join(target).join("plugin").join(file)).unwrap()
}

fn plugin(lab: &Lab, arguments: &[&str]) -> Run {
    lab.deepreef(&[&["plugin"], arguments].concat())
}

fn install(lab: &Lab, wasm: &[u8]) -> Run {
    plugin(lab.file("../p.wasm", wasm), &["install", "--yes", "../p.wasm"])
}

fn index_file(lab: &Lab) -> PathBuf {
    lab.state.join("plugins/index.json")
}

fn code_folder(lab: &Lab) -> PathBuf {
    fs::read_dir(lab.state.join("plugins/unruly")).unwrap().next().unwrap().unwrap().path()
}

fn edit_index(lab: &Lab, edit: impl FnOnce(&mut Value)) {
    let mut index: Value = serde_json::from_slice(&fs::read(index_file(lab)).unwrap()).unwrap();
    edit(&mut index["entries"]["plugins"]);
    put(&index_file(lab), index.to_string());
}

/// With the plugin installed, as if from `../p.wasm`.
fn lab() -> Lab {
    let lab = Lab::with_shelf(&INSTALLED);
    edit_index(&lab, |index| index["unruly"]["terms"]["source"] = json!(lab.root.join("p.wasm")));
    lab.file("docs/a.md", "public").file("docs/out/.keep", "").file("private", "hush");
    lab
}

/// `wasm` with `old` swapped for `new`, of the same length.
fn swapped(wasm: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut swapped = wasm.to_vec();
    while let Some(at) = swapped.windows(old.len()).position(|bytes| bytes == old.as_bytes()) {
        swapped[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    assert!(swapped != wasm);
    swapped
}

fn patched(old: &str, new: &str) -> Vec<u8> {
    swapped(&WASM, old, new)
}

/// The component, with `old` replaced by `new` in its manifest.
fn asking(old: &str, new: &str) -> Vec<u8> {
    assert_has(MANIFEST, old);
    let (mut wasm, manifest) = (WASM.clone(), MANIFEST.replace(old, new));
    CustomSection { name: "deepreef-manifest".into(), data: manifest.as_bytes().into() }
        .append_to_component(&mut wasm);
    wasm
}

fn digest_of(wasm: &[u8]) -> String {
    deepreef_config::Digest::of(wasm).to_string()
}

/// What `deepreef plugin call` makes of reading a path.
fn peek(lab: &Lab, path: &str) -> Run {
    plugin(lab, &["call", "unruly", "peek", &json!({ "path": path }).to_string(), "--trust"])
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
        (Vec::new(), "not a WebAssembly component"),
        (
            patched("plugin/log@", "plugin/fog@"),
            "imports deepreef:plugin/fog@0.1.0, and this host offers",
        ),
        (
            patched("plugin/tools@0.1", "plugin/tools@0.7"),
            "exports deepreef:plugin/tools@0.7.0, and this host offers deepreef:plugin@0.1",
        ),
        (asking("memory = true", "memory = true\nhooks = ['stop']"), "does not export `hooks`"),
        (asking("\"0.1.0\"", "\"1\\n  touch nothing\""), "is not one short word"),
        (asking("\"unruly\"", "'Memory_Index'"), "is taken by the plugin memory-index"),
        (patched("misbehave", "Read-File"), "is taken by the plugin files"),
    ] {
        assert_has(&install(&lab, &wasm).exits(1).stderr, cause);
    }
    fs::File::create(lab.work.join("huge.wasm")).unwrap().set_len(1 << 40).unwrap();
    assert_has(&plugin(&lab, &["install", "huge.wasm"]).exits(1).stderr, "limit of 128 MiB");
    fs::remove_file(lab.work.join("huge.wasm")).unwrap();
    assert_has(
        &lab.file("p.wasm", &*WASM).deepreef(&["plugin", "install", "p.wasm"]).exits(3).stderr,
        "--yes",
    );
    assert_lacks(&lab.deepreef(&["plugin", "list"]).ok().stdout, "unruly");
}

#[test]
fn an_undeclared_import_in_an_installed_plugin_costs_one_call() {
    let lab = lab();
    edit_index(&lab, |index| index["unruly"]["descriptor"]["manifest"]["process"] = Value::Null);
    let results = lab.auto([call("peek", json!({ "path": "docs/a.md" })), read("docs/a.md")]);
    assert_has(&results[0], "imports deepreef:plugin/process");
    assert_eq!(results[1], "public");
}

#[test]
fn a_plugin_that_cannot_load_is_a_notice_unless_it_is_required() {
    let lab = lab();
    let record = index_file(&lab);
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
