//! Config, commands and calls as people and models get them slightly wrong. Each works, or says why not.

use crate::support::site::Site;
use crate::support::*;

#[test]
fn a_deny_rule_holds_by_an_absolute_path_and_takes_no_quotes() {
    let lab = Lab::new();
    lab.file("customers/a", "Private.").file("b", "Public.");
    lab.config(&format!("permissions.deny = ['read({}/customers/)']", lab.work.display()));
    let results = lab.auto([read("customers/a"), read("b")]).concat();
    assert_lacks(&results, "Private.");
    assert_has(&results, "Public.");

    lab.config(r#"permissions.deny = ['read("customers/")']"#);
    assert_has(&lab.deepreef(&["config", "validate"]).exits(2).stderr, "no quotes");
}

#[test]
fn the_root_s_protection_holds_from_a_subfolder_and_its_other_guards_are_named() {
    let lab = Lab::new();
    let config = "workflow = { protect = ['s*/tests/**'], checks = ['true'] }";
    lab.file(".deepreef/config.toml", config).file("sub/tests/t", "old").commit_all();
    lab.deepreef(&["trust", "add"]).ok();
    let run =
        lab.play(&["-C", "sub", "run", "--mode", "auto", "Go."], [edit("tests/t", "old", "new")]);
    assert_has(&run.stderr, "checks and hooks run only from");
    assert_has(&run.results()[0], "protected");
}

#[test]
fn a_name_that_nothing_has_is_pointed_out() {
    let guard = "hooks.guard = { command = 'false', on = ['before-tool'], tools = 'run_comand' }";
    for (config, status, says) in [
        (guard, 2, "Is it `run_command`?"),
        ("plugins.required = ['nope']", 2, "not installed"),
        ("tools.pin = ['nope']", 0, "tools.pin names nope"),
        ("memory.backend = 'nope'", 0, "Nothing is remembered"),
    ] {
        let lab = Lab::new();
        assert_has(
            &lab.config(config).deepreef(&["config", "validate"]).exits(status).stderr,
            says,
        );
        lab.run(lab.command(&["config", "edit"]).env("VISUAL", "true")).exits(status);
    }
}

#[test]
fn a_password_in_free_text_is_neither_printed_nor_logged() {
    let lab = Lab::new();
    let site = Site::hello();
    let url = site.url("/?key=hunter2pw").replace("://", "://me:hunter2pw@");
    lab.config(&format!(
        "settings.web = {{ search = 'searxng', search_url = '{url}' }}
        permissions.ask = ['host(127.0.0.1)']"
    ));
    let run = lab.auto_with(&["--json", "Go."], [call("web_search", json!({ "query": "q" }))]);
    assert_eq!(run.events_of("approval_requested").len(), 1);
    assert_lacks(&run.stdout, "hunter2pw");

    lab.config(&format!(
        "settings.web.search_url = '{url}'
        mcp.docs.command = ['serve', '--api-key', 'opensesame', '--port', '1234']"
    ));
    let printed = lab.deepreef(&["config", "print"]).ok().stdout;
    ["hunter2pw", "opensesame"].into_iter().for_each(|secret| assert_lacks(&printed, secret));
    assert_has(&printed, "1234");
}

#[test]
fn a_damaged_session_is_named_and_can_be_deleted() {
    let lab = Lab::new();
    lab.auto([]);
    let (id, info) = (lab.session(), lab.session_file("session.json"));
    assert_has(&lab.deepreef(&["session", "delete", ""]).exits(2).stderr, "no session has");
    put(&info, "{");
    assert_has(&lab.deepreef(&["session", "list"]).ok().stderr, "is damaged");
    lab.deepreef(&["session", "delete", "--force", &id]).ok();
    assert!(!info.exists());
}

#[test]
fn a_write_does_not_run_ahead_of_an_unanswered_question() {
    let lab = Lab::new();
    let ask = call("ask_user", json!({ "question": "May I?" }));
    let run = lab.auto_with(&["Go."], [together([ask, write("f", "x")])]).exits(3);
    assert!(!lab.has("f"));
    assert_has(&run.stderr, "your answer");

    lab.config("permissions.deny = ['run_command(false)']");
    assert_lacks(&lab.auto_with(&["--check", "false", "Go."], []).exits(3).stderr, "your answer");
}

#[test]
fn a_command_that_could_do_nothing_useful_says_so() {
    let lab = Lab::new();
    lab.file("team/rules/a.md", "Be brief.");
    assert_has(&lab.deepreef(&["plugin", "pack", "team"]).exits(1).stderr, "--name");
    assert_has(&lab.deepreef(&["config", "init"]).exits(2).stderr, "config edit");
    assert_has(&lab.auto_with(&["--protect", "!a", "Go."], []).exits(2).stderr, "protects nothing");
}

#[test]
fn a_note_may_begin_like_a_flag() {
    let lab = Lab::new();
    lab.deepreef(&["memory", "save", "--", "--user installs are banned"]).ok();
    assert_has(&lab.deepreef(&["memory", "export"]).ok().stdout, "--user installs are banned");
}

#[test]
fn a_call_that_opens_a_reply_runs_whatever_prose_follows() {
    let lab = Lab::new();
    lab.file("calc.py", "a - b\n");
    let json = r#"{"name": "read_file", "arguments": {"path": "calc.py"}}"#;
    for opening in [
        json.to_owned(),
        format!("[{json}]"),
        format!("```json\n{json}\n```"),
        format!("<tool_call>{json}"),
        format!("<|tool_call|>[{json}]"),
    ] {
        let reply = say(&format!("{opening}\n\nThis will show the file."));
        let run = lab.auto_with(&["Go."], [reply]).ok();
        assert_has(&run.results().concat(), "a - b");
        assert_has(&run.requests[1].text(), "This will show the file.");
        assert_lacks(&run.stdout, "read_file");
    }
}

#[test]
fn a_call_that_is_quoted_or_cut_short_does_not_run() {
    let lab = Lab::new();
    let json = r#"{"name": "write_file", "arguments": {"path": "f", "content": "x"}}"#;
    for reply in [
        format!("A write is\n\n{json}\n\nwith your own path."),
        format!("Send this:\n```json\n{json}\n```\nIt writes the file."),
        format!("Granite writes <|tool_call|>[{json}] to make a file."),
        format!("{}\n\nThis writes the file.", json.trim_end_matches('}')),
        format!("[{json}\n\nThis writes the file."),
    ] {
        assert!(lab.auto([say(&reply)]).is_empty(), "{reply}");
        assert!(!lab.has("f"), "{reply}");
    }
}

#[test]
fn a_harmless_stray_argument_is_ignored_and_named() {
    let lab = Lab::new();
    lab.file("a", "Hello.\n");
    let step = json!({ "tool": "read_file", "arguments": { "path": "a", "lines": 5 } });
    let results = lab.auto([
        call("read_file", json!({ "path": "a", "encoding": "utf-8", "verbose": true })),
        call("write_file", json!({ "path": "b", "content": "x", "append": false })),
        call("run_steps", json!({ "steps": [step] })),
    ]);
    assert_has(&results[0], "Hello.");
    assert_has(&results[0], "ignored: encoding, verbose");
    assert_has(&results[1], "ignored: append");
    assert_has(&results[2], "ignored: lines");
    assert_eq!(lab.text("b"), "x");

    for key in ["description", "explanation", "justification", "reason", "thought", "why"] {
        let arguments = json!({ "command": format!("touch {key}"), key: "Make the file" });
        assert_has(&lab.auto([call("run_command", arguments)])[0], &format!("ignored: {key}"));
        assert!(lab.has(key));
    }
}

#[test]
fn a_stray_argument_that_may_be_an_instruction_stops_the_call() {
    let lab = Lab::new();
    lab.file("a", "x y\n");
    let remove = json!({ "command": "rm a" });
    for (tool, arguments, says) in [
        ("write_file", json!({ "path": "a", "content": "z", "append": true }), "`append`"),
        ("write_file", json!({ "path": "a", "content": "z", "mode": "append" }), "`mode`"),
        ("write_file", json!({ "path": "a", "content": "z", "old_text": "x y z" }), "`old_text`"),
        ("run_command", json!({ "command": "rm a", "dry_run": true }), "`dry_run`"),
        ("run_command", json!({ "command": "rm a", "cwd": "old build" }), "`cwd`"),
        ("use_tool", json!({ "name": "run_command", "arguments": remove, "cwd": "b" }), "`cwd`"),
        (
            "edit_file",
            json!({ "path": "a", "old_text": "x", "new_text": "z", "replace_al": true }),
            "`replace_al`, but there is `replace_all`",
        ),
        ("read_file", json!({ "path": "a", "ofset": 2 }), "`ofset`, but there is `offset`"),
    ] {
        let results = lab.auto([read("a"), call(tool, arguments)]);
        assert_has(&results[1], &format!("Not run. Bad arguments: there is no argument {says}"));
        assert_eq!(lab.text("a"), "x y\n");
    }
}

#[test]
fn a_plan_may_carry_a_comment_but_no_stray_instruction() {
    let lab = Lab::new();
    let plan = |key: &str, value: Value| {
        let checks = ["test -e f"];
        call("submit_plan", json!({ "summary": "s", "steps": ["a"], "checks": checks, key: value }))
    };
    let script = [
        plan("do_not_touch", json!(["tests/**"])),
        plan("notes", json!("This is a small task.")),
        approve("test -e f"),
    ];
    lab.server.script("boss", script);
    let run = lab.auto_with(&["--json", "--supervisor", "lab/boss", "Go."], [write("f", "x")]).ok();
    assert_has(run.of("boss")[1].last(), "there is no argument `do_not_touch`");
    assert_eq!(run.ending()["outcome"], "verified");
}
