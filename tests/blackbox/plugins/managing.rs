//! Calling, inspecting and switching plugins, and having many.

use super::*;
use crate::tui::driver::Tui;

#[test]
fn a_call_needs_no_model_and_obeys_the_mode() {
    let lab = lab();
    fs::remove_file(lab.state.join("config.toml")).unwrap();
    let plant = |flags: &[&str]| {
        plugin(&lab, &[&["call", "unruly", "plant", r#"{"path":"docs/out/w"}"#], flags].concat())
    };
    assert_has(&plant(&[]).ok().stderr, "Your folder is untouched");
    assert_has(&plant(&["--trust"]).exits(1).stderr, "nobody to ask");
    assert_has(&plant(&["--mode", "auto"]).exits(2).stderr, "--trust");
    assert!(!lab.has("docs/out/w"));

    assert_eq!(plant(&["--trust", "--mode", "auto"]).ok().stdout, "planted\n");
    assert!(lab.has("docs/out/w"));
    lab.deepreef(&["undo", "--yes"]).ok();
    assert!(!lab.has("docs/out/w"));
}

#[test]
fn a_wrong_call_names_its_cause() {
    let lab = lab();
    for (arguments, cause) in [
        (["nobody", "peek", "{}"], "no plugin is named nobody"),
        (["unruly", "read_file", "{}"], "it has misbehave, peek"),
        (["unruly", "peek", "{path: 1}"], "not a JSON object"),
        (["unruly", "peek", "{}"], "missing field `path`"),
    ] {
        assert_has(&plugin(&lab, &[&["call"], &arguments[..]].concat()).exits(2).stderr, cause);
    }
}

#[test]
fn inspecting_shows_the_grant_and_the_tools_and_installs_nothing() {
    let shown = plugin(&lab(), &["inspect", "unruly"]).ok().stdout;
    for part in [&digest_of(&WASM), "start, in the jail, \"cat\"", "peek (read-only): Read a file."]
    {
        assert_has(&shown, part);
    }
    let lab = Lab::new();
    assert_has(&plugin(&lab, &["inspect", "shell"]).ok().stdout, "any program");
    assert_has(&plugin(lab.file("p.wasm", &*WASM), &["inspect", "p.wasm"]).ok().stdout, "asks to");
    assert_has(&plugin(&lab, &["inspect", "unruly"]).exits(2).stderr, "no plugin is named");
}

#[test]
fn a_disabled_plugin_is_not_offered_and_keeps_its_names() {
    let lab = lab();
    for name in ["unruly", "web", "files"] {
        plugin(&lab, &["disable", name]).ok();
    }
    assert_has(&plugin(&lab, &["list"]).ok().stdout, "disabled   unruly 0.1.0: misbehave");
    let run = lab.auto_with(&["Go."], [call("peek", json!({ "path": "docs/a.md" }))]).ok();
    assert_lacks(&run.requests[0].text(), "web_fetch");
    assert_has(&run.results()[0], "There is no tool peek");
    assert_has(&install(&lab, &patched("misbehave", "read_file")).exits(1).stderr, "is taken");

    plugin(&lab, &["enable", "unruly"]).ok();
    peek(&lab, "docs/a.md").ok();
    assert_has(&plugin(&lab, &["remove", "web"]).exits(2).stderr, "can only be disabled");
}

#[test]
fn a_running_agent_takes_up_changes_with_the_next_message() {
    let lab = lab();
    let trap = || call("misbehave", json!({ "how": "trap" }));
    let tui = Tui::open(&lab, "auto", [trap(), say("First."), trap(), say("Second.")]);
    tui.enter("Go").settle("First.");
    install(&lab, &patched("on purpose", "by mistake")).ok();
    tui.enter("Again").settle("Second.");
    let results = lab.server.requests().pop().unwrap().results();
    assert_has(&results[0], "on purpose");
    assert_has(&results[1], "by mistake");
}

#[test]
fn a_hundred_plugins_keep_the_first_request_small_and_every_tool_findable() {
    let lab = lab();
    edit_index(&lab, |index| {
        for number in 0..100 {
            let (mut record, name) = (index["unruly"].clone(), format!("plugin-{number}"));
            record["descriptor"]["manifest"]["name"] = json!(name);
            for tool in record["descriptor"]["tools"].as_array_mut().unwrap() {
                tool["name"] = json!(format!("{}_{number}", tool["name"].as_str().unwrap()));
                tool["description"] = json!(format!("Of Flavour{number}."));
            }
            index[name] = record;
        }
    });
    let run = lab.auto_with(&["Go."], [call("use_tool", json!({ "name": "flavour99" }))]).ok();
    assert!(run.requests[0].tokens() < 1500, "{}", run.requests[0].tokens());
    assert_lacks(&run.requests[0].text(), "peek_99");
    assert_has(&run.results()[0], "peek_99");
}

#[test]
fn a_damaged_index_is_a_notice_and_is_not_overwritten() {
    let lab = lab();
    put(&index_file(&lab), "{\"format\": 1, \"entr");
    assert_has(&lab.auto_with(&["Go."], []).ok().stderr, "index.json is damaged");
    assert_has(&install(&lab, &WASM).exits(1).stderr, "index.json is damaged");
}

#[test]
fn an_unknown_setting_is_refused_with_its_line() {
    let lab = Lab::new();
    put(&lab.state.join("config.toml"), "\n[settings.web]\ncolour = 1\n");
    assert_has(
        &lab.deepreef(&["config", "validate"]).exits(2).stderr,
        "config.toml:3: settings.web",
    );
}

#[test]
fn the_paths_of_a_pack_start_in_the_workspace() {
    let lab = Lab::new();
    lab.file("sub/kit/rules/a.md", "Be brief.");
    assert_has(&plugin(&lab, &["-C", "sub", "pack", "kit"]).ok().stdout, "install kit.wasm");
    assert!(lab.has("sub/kit.wasm"));
}
