//! The JavaScript and Python templates through their real compilers, with a hook added as
//! docs/plugin-languages.md says to.

use super::install;
use crate::support::*;

const JAVASCRIPT_HOOK: &str = r#"
import { message } from "./words.js";

export const hooks = {
  handle(event) {
    if (event.val.tool === "write_file") throw { kind: "denied", message };
    return { tag: "proceed" };
  },
};
"#;

const PYTHON_HOOK: &str = r#"
from componentize_py_types import Err
from wit_world.exports.hooks import Verdict_Proceed
from wit_world.imports.types import Failure, FailureKind
from words import message

class Hooks(exports.Hooks):
    def handle(self, event):
        if event.value.tool == "write_file":
            raise Err(Failure(FailureKind.DENIED, message))
        return Verdict_Proceed()
"#;

fn builds_and_runs(language: &str, [source, config]: [&str; 2], hook: &str) {
    let lab = Lab::new();
    lab.deepreef(&["plugin", "new", "probe", "--lang", language]).ok();
    let change = |name: &str, change: &dyn Fn(String) -> String| {
        let path = format!("probe/{name}");
        lab.file(&path, change(lab.text(&path)));
    };
    change(source, &|text| text + hook);
    change(config, &|text| text.replace(r#"["tools"]"#, r#"["tools", "hooks"]"#));
    change("plugin.toml", &|text| format!("hooks = ['before-tool']\n{text}"));
    lab.file("probe/words.js", "export const message = 'No writing.';");
    lab.file("probe/words.py", "message = 'No writing.'");

    // npm and pip need the user's own settings to reach their registries.
    let mut build = lab.command(&["plugin", "build", "probe"]);
    lab.run(build.envs(std::env::vars_os()).env("DEEPREEF_HOME", &lab.state)).ok();
    install(&lab, "probe/probe.wasm");

    let count = |path| call("probe_lines", json!({ "path": path }));
    lab.file("a", "one\n\nthree");
    let results = lab.auto([count("a"), count("../outside"), write("b", "")]);
    assert_eq!(results[0], "3 lines");
    assert_has(&results[1], "outside the workspace");
    assert_has(&results[2], "No writing.");
    assert_lacks(&results.concat(), "The plugin probe failed");
}

#[test]
#[ignore = "needs Node.js, and installs jco with npm"]
fn javascript() {
    builds_and_runs("js", ["plugin.js", "package.json"], JAVASCRIPT_HOOK);
}

#[test]
#[ignore = "installs componentize-py with pip"]
fn python() {
    builds_and_runs("python", ["plugin.py", "pyproject.toml"], PYTHON_HOOK);
}
