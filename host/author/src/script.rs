//! Building JavaScript with jco and Python with componentize-py.
//!
//! Both import all that a world names, and the host refuses an import that the manifest does not
//! back. So each project gets a world that is made from its manifest.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use deepreef_runtime::EXPORTS;
use serde_json::Value;
use tempfile::TempDir;

use crate::error::{Result, at, invalid};
use crate::jailed::Access;
use crate::program::{announce, run};
use crate::project::Project;
use crate::scaffold::write;
use crate::{Builder, Language, carried};

pub const JAVASCRIPT: &str = "plugin.js";
pub const PYTHON: &str = "plugin.py";
const JCO: &str = "1.42.0";
const ROLLDOWN: &str = "1.6.0";
const COMPONENTIZE_PY: &str = "0.25.1";
const GET_NODE: &str = "a JavaScript plugin needs Node.js 20 or later, with npm";
const GET_PYTHON: &str = "a Python plugin needs Python 3 with its venv module";
/// jco starts wizer with no environment, so its cache would go where the jail cannot write.
const WIZER: &str = r#"#!/bin/sh
XDG_CACHE_HOME="${0%/*}" exec "${0%/*}"/jco/node_modules/@bytecodealliance/wizer-*/wizer "$@"
"#;
const WORLD: &str = "project";

pub async fn javascript(project: &Project<'_>, builder: &Builder) -> Result<Vec<u8>> {
    let exports = exports(&project.folder.join("package.json"), "/deepreef/exports", |text| {
        serde_json::from_str(text)
    })?;
    let wit = write_wit(project, Language::JavaScript, &exports)?;
    let jco = installed(&builder.compilers, "jco", JCO, |folder| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--no-audit", "--no-fund", "--prefix"]).arg(folder);
        npm.args([format!("@bytecodealliance/jco@{JCO}"), format!("rolldown@{ROLLDOWN}")]);
        run(npm.current_dir(folder), GET_NODE)
    })?;
    let tool = |name: &str| {
        let mut node = Command::new("node");
        node.arg(jco.join("node_modules/.bin").join(name));
        node
    };

    // jco reads one module. Its own bundling puts in Node.js shims, whose imports no host offers.
    let scratch = scratch(project)?;
    let [config, bundle] = ["config.mjs", JAVASCRIPT].map(|name| scratch.path().join(name));
    write(&config, "export default { input: 'plugin.js', external: /^deepreef:/ };")?;
    let mut rolldown = tool("rolldown");
    rolldown.arg("--config").arg(config).arg("--file").arg(&bundle);
    builder.run(&rolldown, Access::Offline, GET_NODE).await?;

    let wizer = scratch.path().join("wizer");
    write(&wizer, WIZER)?;
    fs::set_permissions(&wizer, Permissions::from_mode(0o700))
        .and_then(|()| symlink(&jco, scratch.path().join("jco")))
        .map_err(at(&wizer))?;

    let mut jco = tool("jco");
    jco.arg("componentize").arg(bundle).arg("--wit").arg(wit).args(["--world-name", WORLD]);
    jco.arg("--wizer-bin").arg(wizer);
    // `fetch` would import wasi:http, which the host does not offer.
    componentize(project, builder, jco.args(["--disable", "http", "fetch-event"]), GET_NODE).await
}

pub async fn python(project: &Project<'_>, builder: &Builder) -> Result<Vec<u8>> {
    let path = project.folder.join("pyproject.toml");
    let exports = exports(&path, "/tool/deepreef/exports", |text| toml::from_str(text))?;
    let wit = write_wit(project, Language::Python, &exports)?;
    let venv = installed(&builder.compilers, "componentize-py", COMPONENTIZE_PY, |folder| {
        let package = format!("componentize-py=={COMPONENTIZE_PY}");
        run(Command::new("python3").current_dir(folder).args(["-m", "venv", "."]), GET_PYTHON)?;
        run(Command::new(folder.join("bin/pip")).args(["install", &package]), GET_PYTHON)
    })?;

    let mut command = Command::new(venv.join("bin/componentize-py"));
    command.arg("--wit-path").arg(wit).args(["--world", WORLD, "componentize", "plugin"]);
    componentize(project, builder, &mut command, GET_PYTHON).await
}

/// The interfaces that the language's own project file lists at `key`.
fn exports<E: ToString>(
    path: &Path,
    key: &str,
    parse: impl FnOnce(&str) -> std::result::Result<Value, E>,
) -> Result<Vec<String>> {
    let text = fs::read_to_string(path).map_err(at(path))?;
    let file = parse(text.trim_start_matches('\u{feff}')).map_err(|error| invalid(path, error))?;
    let listed = serde_json::from_value::<Vec<String>>(file.pointer(key).cloned().into());
    let are_known = |names: &Vec<String>| names.iter().all(|name| EXPORTS.contains(&&**name));
    listed.ok().filter(are_known).ok_or_else(|| {
        let key = key[1..].replace('/', ".");
        invalid(path, format!("`{key}` must list some of {}", EXPORTS.join(", ")))
    })
}

/// Gives the folder that holds the WIT.
fn write_wit(project: &Project, language: Language, exports: &[String]) -> Result<PathBuf> {
    carried::refresh(project.folder, language)?;
    let imports = project.manifest.imports().map(|name| format!("    import {name};\n"));
    let exports = exports.iter().map(|name| format!("    export {name};\n"));
    let items: String = imports.chain(exports).collect();
    let folder = project.folder.join(carried::FOLDER).join("wit");
    write(&folder.join(format!("{WORLD}.wit")), &format!("world {WORLD} {{\n{items}}}\n"))?;
    path::absolute(&folder).map_err(at(&folder))
}

/// The folder of a compiler that all projects share. It is filled at its first use.
fn installed(
    compilers: &Path,
    name: &str,
    version: &str,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = compilers.join(format!("{name}-{version}"));
    let lock = fs::create_dir_all(&folder).and_then(|()| File::open(&folder));
    let _lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(at(&folder))?;
    let marker = folder.join("installed");
    if !marker.exists() {
        announce(format_args!("Installing {name} {version} in {}", folder.display()));
        install(&folder)?;
        write(&marker, "")?;
    }
    Ok(folder)
}

async fn componentize(
    project: &Project<'_>,
    builder: &Builder,
    command: &mut Command,
    remedy: &'static str,
) -> Result<Vec<u8>> {
    let scratch = scratch(project)?;
    let output = scratch.path().join("component.wasm");
    builder.run(command.arg("-o").arg(&output), Access::Offline, remedy).await?;
    let mut wasm = deepreef_runtime::read_wasm(&output).map_err(|why| invalid(&output, why))?;
    wasm.extend(&project.section);
    Ok(wasm)
}

/// In the project, where the jail can write. Its name is hidden, so it is no source.
fn scratch(project: &Project) -> Result<TempDir> {
    tempfile::tempdir_in(project.folder).map_err(at(project.folder))
}
