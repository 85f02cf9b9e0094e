//! Builds each plugin under `plugins/` for WebAssembly, then compiles it to native code.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WASM_TARGET: &str = "wasm32-wasip2";
/// In the order that their tools are offered.
const PLUGINS: &[&str] = &[
    "files",
    "search",
    "shell",
    "team",
    "web",
    "notebook",
    "skills",
    "hooks",
    "mcp",
    "lsp",
    "memory",
    "memory-index",
    "memory-markdown",
    "test-runners",
    "python",
    "javascript",
    "rust",
];
/// The component that reads a pack, and the folder under `packs/` that is built in.
const PACK_READER: &str = "pack";
const PACK: &str = "essentials";
/// What the native code depends on besides the `.wasm` and wasmtime's own version.
const COMPILER: [&str; 3] =
    ["host/runtime/src/linker.rs", "host/runtime/src/interfaces.rs", "host/runtime/src/compile.rs"];

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let (out, target) = (PathBuf::from(env::var("OUT_DIR")?), env::var("TARGET")?);
    for input in ["plugins", "packs", "sdk", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    // Beside the profiles' folders and not inside one, so that debug and release builds share it.
    let shared = out.ancestors().nth(4).unwrap_or(&out).join("plugins");

    add_wasm_target()?;
    build_wasm(&root, &shared)?;

    let built = |name: &str| {
        fs::read(
            shared.join(format!("{WASM_TARGET}/plugin/deepreef_{}.wasm", name.replace('-', "_"))),
        )
    };
    let reader = built(PACK_READER)?;
    let pack = deepreef_runtime::pack(
        &reader,
        &root.join("packs").join(PACK).canonicalize()?,
        PACK,
        &env::var("CARGO_PKG_VERSION")?,
        |remark| println!("cargo::warning={remark}"),
    )?;
    fs::write(out.join("pack.wasm"), reader)?;

    let mut table = String::new();
    for (name, wasm) in PLUGINS.iter().map(|&name| (name, built(name))).chain([(PACK, Ok(pack))]) {
        let wasm = wasm?;
        let mut key = blake3::Hasher::new();
        key.update(&deepreef_runtime::compiler_id(&target)?.to_le_bytes());
        for input in COMPILER {
            key.update(&fs::read(root.join(input))?);
        }
        let key = key.update(&wasm).update(target.as_bytes()).finalize().to_string();

        let [descriptor, code, assets, stamp] =
            ["json", "cwasm", "assets", "key"].map(|ext| shared.join(format!("{name}.{ext}")));
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&key) {
            fs::write(&stamp, "")?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
            let compiled = runtime.block_on(deepreef_runtime::compile(&wasm, Some(&target)));
            let compiled = compiled.map_err(|error| format!("plugin {name}: {error}"))?;
            fs::write(&descriptor, serde_json::to_vec(&compiled.descriptor)?)?;
            fs::write(&assets, compiled.assets)?;
            fs::write(&code, compiled.code)?;
            fs::write(&stamp, key)?;
        }
        writeln!(
            table,
            "[include_bytes!({descriptor:?}), include_bytes!({code:?}), include_bytes!({assets:?})],"
        )?;
    }
    Ok(fs::write(out.join("plugins.rs"), format!("&[{table}]"))?)
}

fn add_wasm_target() -> Result<()> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    let printed =
        rustc.args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?.stdout;
    if Path::new(String::from_utf8(printed)?.trim()).exists() {
        return Ok(());
    }
    run(Command::new("rustup").args(["target", "add", WASM_TARGET]))
}

fn build_wasm(root: &Path, target_dir: &Path) -> Result<()> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args([
        "build",
        "--locked",
        "--profile",
        "plugin",
        "--target",
        WASM_TARGET,
    ]);
    cargo.arg("--target-dir").arg(target_dir).args(
        PLUGINS.iter().chain([&PACK_READER]).map(|name| format!("--package=deepreef-{name}")),
    );
    // The outer build's flags, and clippy in the compiler's place, are meant for the host's code.
    cargo
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    run(&mut cargo)
}

fn run(command: &mut Command) -> Result<()> {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} failed: {status}").into()),
        Err(error) => Err(format!("{command:?} could not start: {error}").into()),
    }
}
