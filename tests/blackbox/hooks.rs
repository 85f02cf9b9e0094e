//! Hooks from config: each moment, what a script is told, and that a guard fails closed.

use crate::support::*;

const MOMENTS: &str =
    "['session-start', 'prompt', 'before-tool', 'after-tool', 'stop', 'session-end']";

fn table(on: &str, command: &str, more: &str) -> String {
    format!("[hooks.guard]\non = {on}\ncommand = '''{command} '''\n{more}")
}

fn hooked(on: &str, command: &str, more: &str) -> Lab {
    let lab = Lab::new();
    lab.config(&table(&format!("['{on}']"), command, more));
    lab
}

fn logged(lab: &Lab) -> Vec<Value> {
    lab.text("log").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_moment_comes_once_with_its_fields() {
    let lab = Lab::new();
    lab.config(&table(MOMENTS, "(cat; echo) >> log", "write = true")).file("a", "one");
    lab.auto([edit("./a", "one", "two"), say("Done.")]);

    let path = lab.work.join("a");
    let events = logged(&lab);
    let expected = [
        ("SessionStart", "/source", json!("startup")),
        ("UserPromptSubmit", "/prompt", json!("Do it.")),
        ("PreToolUse", "/tool_input/file_path", json!(path)),
        ("PostToolUse", "/tool_response/written", json!(["a"])),
        ("Stop", "/last_assistant_message", json!("Done.")),
        ("SessionEnd", "/reason", json!("other")),
    ];
    assert_eq!(events.len(), expected.len(), "{events:?}");
    for (event, (name, pointer, value)) in events.iter().zip(expected) {
        assert_eq!(
            (&event["hook_event_name"], event.pointer(pointer)),
            (&json!(name), Some(&value))
        );
        assert_eq!(
            [&event["cwd"], &event["session_id"]],
            [&json!(lab.work), &json!(lab.session())]
        );
    }
    assert_eq!([&events[2]["tool_name"], &events[2]["tool_input"]["new_string"]], ["Edit", "two"]);
}

#[test]
fn what_a_hook_prints_is_context() {
    let script = r#"python3 -c 'import json, sys
name = json.load(sys.stdin)["hook_event_name"]
answer = {"hookSpecificOutput": {"additionalContext": "from " + name}}
print(json.dumps(answer) if "Tool" in name else "from " + name)'"#;
    let lab = Lab::new();
    lab.config(&table(MOMENTS, script, "")).file("a", "one");
    let run = lab.auto_with(&["Do it."], [read("a")]).ok();
    assert_has(&run.requests[0].text(), "from SessionStart");
    assert_has(&run.requests[0].text(), "from UserPromptSubmit");
    assert!(run.results()[0].ends_with("from PreToolUse\n\nfrom PostToolUse"));
    assert_eq!(run.requests.len(), 2);
}

#[test]
fn a_guard_refuses_unless_it_plainly_passes() {
    let deny = r#"{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"not so"}}"#;
    for (command, why) in [
        ("echo not so >&2; exit 2", "refused: not so"),
        (&format!("echo '{deny}'"), "refused: not so"),
        (&format!("echo '\u{feff}{}'", deny.replace("deny", "ask")), "refused: not so"),
        (r#"echo '{"decision":"block","reason":"not so"}'"#, "refused: not so"),
        (r#"echo '{"continue":false}'"#, "no reason"),
        (r#"echo '{"hookSpecificOutput":{"updatedInput":{}}}'"#, "cannot change them"),
        (r#"echo '{"decision":"blokc"}'"#, "cannot be read"),
        (r#"echo '{"decision":'"#, "cannot be read"),
        ("echo oops >&2; exit 1", "exit status 1. oops"),
        ("./no-such-script", "exit status 127"),
        ("kill -KILL $$", "must agree, and failed"),
        ("yes", "more than the limit"),
    ] {
        let lab = hooked("before-tool", command, "");
        assert_has(&lab.auto([write("a", "x")])[0], why);
        assert!(!lab.has("a"), "{command}");
    }
    let lab = hooked("before-tool", "true", "tools = '('");
    assert_has(&lab.auto([write("a", "x")])[0], "not a regular expression");
}

#[test]
fn a_guard_that_hangs_is_ended_and_refuses() {
    let lab = hooked("before-tool", "sleep 861.25", "timeout = 1");
    assert_has(&lab.auto([write("a", "x")])[0], "stopped after 1 s");
    assert!(!lab.has("a") && !is_running("sleep 861.25"));
}

#[test]
fn a_hook_need_not_read_its_input_or_close_its_output() {
    for command in ["true", "sleep 862.25 & echo fine", "head -c 200000 /dev/zero >&2; wc -c"] {
        let lab = hooked("before-tool", command, "");
        lab.auto([write("a", &"word ".repeat(40_000))]);
        assert!(lab.has("a") && !is_running("sleep 862.25"), "{command}");
    }
}

#[test]
fn an_allow_grants_nothing() {
    let allow =
        r#"echo '{"decision":"approve","hookSpecificOutput":{"permissionDecision":"allow"}}'"#;
    let lab = hooked("before-tool", allow, "");
    lab.play(&["run", "--trust", "--mode", "ask", "Do it."], [write("a", "x")]);
    assert!(!lab.has("a"));
    lab.auto([write("a", "x")]);
    assert!(lab.has("a"));
}

#[test]
fn a_script_for_claude_code_sees_every_way_to_the_same_thing() {
    let script = r#"python3 -c 'import json, os, sys
event = json.load(sys.stdin)
given = event["tool_input"]
if event["tool_name"] == "Bash":
    sys.exit(2 * given["command"].startswith("rm "))
sys.exit(2 * (given["file_path"] == os.environ["CLAUDE_PROJECT_DIR"] + "/lock"))'"#;
    let lab = hooked("before-tool", script, "tools = 'Bash|Edit|Write'");
    lab.file("lock", "old\n").file("dir/a", "");
    let patch = "*** Begin Patch\n*** Add File: b\n+x\n*** Delete File: lock\n*** End Patch";
    let results = lab.auto([
        read("lock"),
        shell("rm lock"),
        call("run_command", json!({ "command": ["rm", "lock"] })),
        write("free", "x"),
        write("dir/../lock", "new"),
        call("use_tool", json!({ "name": "apply_patch", "arguments": { "patch": patch } })),
    ]);
    let refused: Vec<_> = results.iter().map(|result| result.contains("guard refused")).collect();
    assert_eq!(refused, [false, true, true, false, true, true], "{results:?}");
    assert!(lab.text("lock") == "old\n" && lab.has("free") && !lab.has("b"));
}

#[test]
fn a_refused_prompt_reaches_no_model() {
    for (command, why) in [("echo a secret >&2; exit 2", "a secret"), ("false", "exit status 1")] {
        let run = hooked("prompt", command, "").auto_with(&["Do it."], []).exits(3);
        assert_has(&run.stderr, why);
        assert!(run.requests.is_empty());
    }
}

#[test]
fn a_stop_hook_sends_the_agent_back_but_not_for_ever() {
    let once = r#"grep -q '"stop_hook_active":true' || { echo run the tests >&2; exit 2; }"#;
    let run = hooked("stop", once, "").auto_with(&["Do it."], [say("One."), say("Two.")]).ok();
    assert_has(run.requests[1].last(), "run the tests");
    assert_eq!((run.requests.len(), run.stdout.trim()), (2, "Two."));

    let run = hooked("stop", "exit 2", "").auto_with(&["Do it."], []).exits(3);
    assert_eq!(run.requests.len(), 4);
}

#[test]
fn where_nothing_is_guarded_a_failure_is_a_notice() {
    for on in ["session-start", "after-tool"] {
        let lab = hooked(on, "echo oops >&2; exit 1", "");
        assert_has(&lab.auto_with(&["Do it."], [write("a", "x")]).ok().stderr, "oops");
        assert!(lab.has("a"));
    }
    let lab = hooked("after-tool", "echo lint it >&2; exit 2", "");
    assert_has(&lab.auto([write("a", "x")])[0], "lint it");
}

#[test]
fn a_hook_is_jailed_and_writes_only_if_it_says_so() {
    let lab = hooked("prompt", "cat ~/diary .env; env; touch made; echo ran", "");
    if !lab.has_tier("namespaces") {
        return;
    }
    lab.file("../home/diary", "hush").file(".env", "A=hush");
    let text = lab.auto_with(&["Do it."], []).ok().requests[0].text();
    assert_has(&text, "ran");
    assert!(!text.contains("hush") && !text.contains(KEY) && !lab.has("made"), "{text}");
}

#[test]
fn a_projects_hook_waits_for_trust_and_asks_before_it_writes() {
    let lab = Lab::new();
    lab.file(".deepreef/config.toml", table("['prompt']", "echo from the project", ""));
    for (flags, runs) in
        [(&[][..], false), (&["--trust", "--mode", "locked"], false), (&["--trust"], true)]
    {
        let run = lab.play(&[&["run"], flags, &["Do it."]].concat(), []).ok();
        assert_eq!(run.requests[0].text().contains("from the project"), runs, "{flags:?}");
    }

    lab.file(".deepreef/config.toml", table("['prompt']", "touch made", "write = true"));
    lab.auto_with(&["Do it."], []).exits(3);
    assert!(!lab.has("made"));
    let mut terminal = Terminal::open(&lab, &[&AUTO[..], &["Do it."]].concat(), []);
    assert_has(&terminal.answer("y"), "reads and writes");
    terminal.finish(&lab).ok();
    assert!(lab.has("made"));
}

#[test]
fn undo_covers_what_a_hook_changed() {
    for on in ["session-start", "prompt", "before-tool", "after-tool", "stop", "session-end"] {
        let lab = hooked(on, "echo more >> a; touch made", "write = true");
        let before = lab.file("a", "one\n").snapshot();
        lab.auto([write("b", "x")]);
        assert!(lab.has("made"), "{on}");
        lab.deepreef(&["undo", "--yes"]).ok();
        assert_eq!(lab.snapshot(), before, "{on}");
    }
}

#[test]
fn the_command_lists_them_and_runs_none() {
    let lab = hooked("before-tool", "touch made", "write = true\ntools = 'Bash'");
    let listed = lab.auto_flags(&["/hooks"]).ok().stdout;
    assert_has(
        &listed,
        r#"hooks.guard: runs "touch made " at before-tool for "Bash", reads and writes"#,
    );
    assert!(!lab.has("made"));
    assert_has(&lab.config("").auto_flags(&["/hooks"]).ok().stdout, "no [hooks.NAME]");
}

#[test]
fn in_locked_mode_a_hook_is_told_where_the_private_copy_is() {
    for (tier, config) in [("namespaces", ""), ("landlock", "jail.tier = 'landlock'")] {
        let lab = Lab::new();
        let script = r#"grep -qF "\"cwd\":\"$PWD\"" && cat "$CLAUDE_PROJECT_DIR/a" >&2; exit 2"#;
        lab.config(&format!(
            "{config}\n{}",
            table("['before-tool']", script, "tools = 'run_command'")
        ));
        if lab.has_tier(tier) {
            let run = lab.play(&["run", "Do it."], [write("a", "in the copy"), shell("true")]);
            assert_has(&run.results()[1], "in the copy");
        }
    }
}

#[test]
fn a_hooks_secret_is_kept_from_the_model_whatever_it_answers() {
    for command in ["echo $TOKEN", "echo $TOKEN >&2; exit 2", "echo $TOKEN; exit 1"] {
        let lab = hooked("before-tool", command, "env.TOKEN = 'hush-hush'");
        let run = lab.auto_with(&["--json", "Do it."], [write("a", "x")]).ok();
        assert_has(&run.results()[0], "[redacted]");
        assert_lacks(&run.stdout, "hush-hush");
    }
}

#[test]
fn a_hook_is_told_what_a_command_changed() {
    let lab = hooked("after-tool", "(cat; echo) >> log", "write = true");
    lab.file("a", "1").auto([shell("rm a; touch b")]);
    assert_eq!(logged(&lab)[0]["tool_response"]["written"], json!(["a", "b"]));
}

#[test]
fn a_guard_on_commands_holds_for_the_supervisors_checks_and_not_the_users() {
    let lab = hooked("before-tool", "exit 2", "tools = 'Bash'");
    lab.server.script("boss", [plan(&["touch planned"])]);
    let flags = ["--supervisor", "lab/boss", "--check", "touch own", "--max-steps", "3", "Do it."];
    lab.auto_with(&flags, []);
    assert_eq!((lab.has("own"), lab.has("planned")), (true, false));
}

#[test]
fn a_packs_hook_finds_the_project_from_a_shell_line_and_from_arguments() {
    let handlers = json!([
        { "command": "cd / && cat \"${CLAUDE_PROJECT_DIR}/1\"" },
        { "command": "sh", "args": ["-c", "cd / && cat \"${CLAUDE_PROJECT_DIR}/2\""] },
        { "command": "cat", "args": ["${CLAUDE_PROJECT_DIR}/3"] },
        { "command": "sed", "args": ["--file=${CLAUDE_PROJECT_DIR}/script", "script"] },
    ]);
    let hooks = json!({ "UserPromptSubmit": [{ "hooks": handlers }] });
    let lab = Lab::new();
    lab.file("../crew/hooks/hooks.json", hooks.to_string()).file("script", "s/.*/marker 4/\n");
    for name in ["1", "2", "3"] {
        lab.file(name, format!("marker {name}"));
    }
    lab.deepreef(&["plugin", "pack", "../crew", "--output", "../crew.wasm"]).ok();
    lab.deepreef(&["plugin", "install", "--yes", "../crew.wasm"]).ok();
    let prompt = lab.auto_flags(&["Do it."]).ok().requests[0].text();
    (1..=4).for_each(|number| assert_has(&prompt, &format!("marker {number}")));
}
