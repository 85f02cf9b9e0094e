//! What goes into a prompt, what comes back, and how a turn ends.

use super::*;

const PNG: &str = "iVBORw0KGgo=";

fn diffs(call: &Value) -> Vec<Value> {
    let diffs = call["content"].as_array().unwrap().iter().filter(|it| it["type"] == "diff");
    diffs.map(|diff| json!([diff["path"], diff["oldText"], diff["newText"]])).collect()
}

#[test]
fn a_prompt_carries_text_images_links_and_embedded_files() {
    let lab = Lab::new();
    lab.file(".env", "KEY=hunter2");
    let mut editor = Editor::open(&lab, &["--trust"], []);
    let uri = |path: &str| format!("file://{}/{path}", lab.work.display());
    let id = editor.begin_with(json!([
        { "type": "text", "text": "Compare " },
        { "type": "resource_link", "name": "env", "uri": uri(".env") },
        { "type": "text", "text": "with" },
        { "type": "resource", "resource": { "uri": uri("my%20docs/a.md#L2:3"), "text": "\u{feff}```\r\nunsaved\r\n" } },
        { "type": "resource_link", "name": "page", "uri": "https://example.invalid/a" },
        { "type": "image", "mimeType": "image/jpeg", "data": PNG },
        { "type": "resource", "resource": { "uri": uri("shot.png"), "blob": PNG } },
    ]));
    assert_eq!(stop(&editor.response(id)), "end_turn");
    let request = &lab.server.take_requests()[0];
    let text = "Compare `.env` with `my docs/a.md#L2:3` `https://example.invalid/a`\n\n`my docs/a.md#L2:3`:\n````\n```\nunsaved\n````";
    assert_has(&request.raw, &json!(text).to_string());
    assert_eq!(request.raw.matches(&format!("data:image/png;base64,{PNG}")).count(), 2);
    assert_lacks(&request.raw, "hunter2");

    let unusable = [
        (json!({ "type": "text", "text": " " }), "empty"),
        (json!({ "type": "text", "text": "x".repeat(9 << 20) }), "limit of 8 MiB"),
        (json!({ "type": "audio", "mimeType": "audio/wav", "data": "" }), "no audio"),
        (json!({ "type": "image", "mimeType": "image/png", "data": "!" }), "not base64"),
        (
            json!({ "type": "resource", "resource": { "uri": uri("a.pdf"), "blob": "JVBERg==" } }),
            "`a.pdf`: it is not a PNG",
        ),
    ];
    for (block, why) in unusable {
        let id = editor.begin_with(json!([block]));
        assert_has(complaint(&editor.response(id)), why);
    }
    assert!(lab.server.requests().is_empty());
}

#[test]
fn text_and_reasoning_arrive_before_the_reply_has_ended() {
    let lab = Lab::new();
    let deltas = vec![json!({ "reasoning_content": "Hmm." }), json!({ "content": "So far" })];
    let mut editor = Editor::open(&lab, &["--trust"], [Reply::Hang(deltas)]);
    let id = editor.begin("Think.");
    editor.until_told("So far");
    assert_eq!(
        (editor.text_of("agent_thought_chunk"), editor.said()),
        ("Hmm.".into(), "So far".into())
    );
    editor.cancel();
    assert_eq!(stop(&editor.response(id)), "cancelled");
    assert_eq!(editor.turn("Again."), "Done.");
    assert!(editor.receipt().starts_with("? unchecked · 1 step"));
}

#[test]
fn a_supervised_run_names_each_role_and_shows_its_plan_checks_and_receipt() {
    let lab = Lab::new();
    lab.config(
        "models.'lab/worker'.price = { input = 1, output = 1 }
        models.'lab/boss'.price = { input = 0, output = 0 }",
    );
    let mut editor =
        Editor::open(&lab, &[&IN_AUTO[..], &["--supervisor", "lab/boss"]].concat(), []);
    supervised_mending(&lab);
    let response = editor.prompt("Mend it.");
    assert_eq!(response["result"]["_meta"]["deepreef"]["outcome"], "verified");

    let (said, mut at) = (editor.said() + &editor.receipt(), 0);
    let (boss, check) = ("**Supervisor** · lab/boss", format!("check `{CHECK}`: failed → passed"));
    let in_order = [
        boss,
        "**Plan:** Mend it.",
        "**Worker** · lab/worker",
        "Mended.",
        boss,
        "**Decision: approve.**",
        "✓ verified",
        "modified `sum.py`",
        &check,
    ];
    for wanted in in_order {
        at += said[at..]
            .find(wanted)
            .unwrap_or_else(|| panic!("no {wanted:?} in its place:\n{said}"));
    }
    assert_eq!(said.matches("Mended.").count(), 1);
    assert_eq!(
        editor.until_told("Men\"")["params"]["update"]["_meta"]["deepreef"]["agent"],
        "worker"
    );

    let steps = editor.updates("plan").into_iter().map(|plan| &plan["entries"][0]);
    assert_eq!(each(steps.clone(), "content"), ["Change the sign"; 2]);
    assert_eq!(each(steps, "status"), ["in_progress", "completed"]);
    let calls = editor.calls();
    assert_eq!(each(&calls, "kind"), ["execute", "read", "edit", "execute", "execute"]);
    assert_eq!(
        each(&calls, "status"),
        ["failed", "completed", "completed", "completed", "completed"]
    );

    let (usage, requests) = (editor.updates("usage_update").pop().unwrap(), lab.server.requests());
    let tokens =
        requests.iter().filter(|it| it.body["model"] == "worker").map(|it| it.tokens() + 10);
    assert_eq!(
        (&usage["used"], &usage["size"]),
        (&json!(tokens.clone().next_back()), &json!(200_000))
    );
    let dollars = usage["cost"]["amount"].as_f64().unwrap();
    assert_eq!((dollars * 1e6).round() as usize, tokens.sum::<usize>());
}

#[test]
fn an_edit_is_shown_as_what_was_written_and_where() {
    let lab = Lab::new();
    let middle = "-- same\n".repeat(20);
    lab.file("a b/x.sql", format!("old\r\n{middle}old")).file("gone.txt", "bye\n");
    let all =
        json!({ "path": "a b/x.sql", "old_text": "old", "new_text": "new", "replace_all": true });
    let removal = json!({ "patch": "*** Begin Patch\n*** Delete File: gone.txt\n*** End Patch" });
    let script = [
        call("read_file", json!({ "path": "a b/x.sql", "offset": 2 })),
        call("edit_file", all),
        write("new.txt", "@@ -1 +1 @@\n"),
        read("gone.txt"),
        call("apply_patch", removal),
        write("big.txt", &"a line\n".repeat(9000)),
        edit("new.txt", "absent", "x"),
    ];
    let mut editor = Editor::open(&lab, &IN_AUTO, script);
    editor.turn("Edit.");
    let (calls, path, same) = (editor.calls(), lab.work.join("a b/x.sql"), "-- same\n".repeat(3));
    assert_eq!(calls[0]["title"], "Read `a b/x.sql`");
    assert_eq!(calls[0]["locations"], json!([{ "path": path, "line": 2 }]));
    assert_eq!(
        diffs(&calls[1]),
        [
            json!([path, format!("old\r\n{same}"), format!("new\r\n{same}")]),
            json!([path, format!("{same}old"), format!("{same}new")])
        ]
    );
    assert_eq!(
        calls[1]["locations"],
        json!([{ "path": path, "line": 1 }, { "path": path, "line": 19 }])
    );
    assert_eq!(diffs(&calls[2]), [json!([lab.work.join("new.txt"), null, "@@ -1 +1 @@\n"])]);
    assert_eq!(diffs(&calls[4]), [json!([lab.work.join("gone.txt"), "bye\n", ""])]);
    assert_has(&calls[4]["content"].to_string(), "deleted file");
    // A diff that was cut must not pass for the whole file.
    assert!(diffs(&calls[5]).is_empty());
    assert_has(string(&calls[5]["content"][0]["content"]["text"]), "+a line\n…");
    assert_eq!((&calls[6]["status"], diffs(&calls[6]).len()), (&json!("failed"), 0));
}

#[test]
fn a_command_shows_its_output_while_it_runs_and_as_text() {
    let lab = Lab::new();
    let line =
        r"printf 'ear%sy\n' l; until [ -e go ]; do sleep 0.05; done; printf '```\n\033[2J'; exit 3";
    let mut editor = Editor::open(&lab, &IN_AUTO, [shell(line)]);
    let id = editor.begin("Run.");
    editor.until_told("early");
    assert_eq!(editor.calls()[0]["status"], "in_progress");
    lab.file("go", "");
    assert_eq!(stop(&editor.response(id)), "end_turn");
    let call = &editor.calls()[0];
    assert_eq!((&call["kind"], &call["status"]), (&json!("execute"), &json!("failed")));
    assert_has(string(&call["content"][0]["content"]["text"]), "````\nearly\n```\n\\u001b[2J");
}

#[test]
fn the_todo_list_is_the_plan_and_a_subagent_shows_by_its_calls() {
    let lab = Lab::new();
    lab.file("a.txt", "a");
    let items = json!([{ "text": "One", "done": true }, { "text": "Two" }, { "text": "Three" }]);
    let explore = call("explore", json!({ "task": "Look." }));
    let script =
        [call("todo", json!({ "items": items })), explore, read("a.txt"), say("Found it.")];
    let mut editor = Editor::open(&lab, &IN_AUTO, script);
    assert_lacks(&editor.turn("Go."), "Found it.");
    let entries = editor.updates("plan")[0]["entries"].as_array().unwrap();
    assert_eq!(each(entries, "status"), ["completed", "in_progress", "pending"]);
    let calls = editor.calls();
    assert_eq!(each(&calls, "status"), ["completed"; 2]);
    assert_has(&calls[0]["content"].to_string(), "Found it.");
    assert!(string(&calls[1]["title"]).starts_with("explore-"), "{}", calls[1]);
}

#[test]
fn work_that_did_not_finish_is_never_a_success() {
    let lab = Lab::new();
    lab.file("a.txt", "a");
    let endings = [
        (vec![read("a.txt"); 4], "stalled", "✗ stalled"),
        (vec![error(400, "no such model")], "failed", "no such model"),
    ];
    for (script, status, shown) in endings {
        let mut editor = Editor::open(&lab, &IN_AUTO, script);
        let response = editor.prompt("Go.");
        assert!(complaint(&response).starts_with(status), "{response}");
        assert_eq!(response["error"]["data"]["deepreef"]["status"], status);
        assert_has(&editor.receipt(), shown);
    }
    let mut editor = Editor::open(&lab, &["--trust", "--check", "false"], []);
    complaint(&editor.prompt("Go."));
    assert_has(&editor.receipt(), "check `false`: failed → failed");

    for (flag, reason) in [("--max-steps", "max_turn_requests"), ("--token-budget", "max_tokens")] {
        let mut editor = Editor::open(&lab, &["--trust", flag, "1"], [read("a.txt")]);
        assert_eq!(stop(&editor.prompt("Go.")), reason);
        assert_has(&editor.receipt(), "✗");
    }
}

#[test]
fn a_cancel_at_any_moment_ends_that_turn_and_no_other() {
    let lab = Lab::new();
    let mut editor = Editor::open(&lab, &IN_AUTO, []);
    lab.server.respond("worker", |request| {
        if request.last().ends_with("Hang.") { hang() } else { say("Done.") }
    });
    for delay in 0..25 {
        let id = editor.begin(if delay % 2 == 0 { "Hang." } else { "Race." });
        std::thread::sleep(std::time::Duration::from_millis(delay));
        editor.cancel();
        let response = editor.response(id);
        assert!(stop(&response) == "cancelled" || delay % 2 == 1, "{response}");
        editor.cancel();
        assert_has(&editor.turn("Hello."), "Done.");
    }

    let (running, waiting) = (editor.begin("Hang."), editor.begin("Never sent."));
    editor.until_told("Thinking it over");
    editor.cancel();
    assert_eq!(
        [running, waiting].map(|id| stop(&editor.response(id)).to_owned()),
        ["cancelled"; 2]
    );
    assert!(lab.server.requests().iter().all(|request| !request.raw.contains("Never sent.")));

    let id = editor.begin("Hang.");
    editor.until_told("Thinking it over");
    editor.notify("$/cancel_request", json!({ "requestId": id }));
    assert_eq!(stop(&editor.response(id)), "cancelled");
}

#[test]
fn a_missing_model_or_key_says_what_to_do_and_the_session_goes_on() {
    let lab = Lab::new();
    lab.config("providers.lab.api_key_env = 'UNSET'");
    let mut editor = Editor::open(&lab, &[], []);
    assert_has(
        complaint(&editor.prompt("Hello")),
        "lab needs a key: set UNSET, or run `deepreef login lab`",
    );
    lab.piped(&["login", "lab"], KEY.as_bytes()).ok();
    assert_has(&editor.turn("Hello"), "Done.");

    put(&lab.state.join("config.toml"), "discovery.servers = {}");
    editor.new_session(&lab.work, json!([]));
    assert_has(complaint(&editor.prompt("Hello")), "no model is set up");
    put(&lab.state.join("config.toml"), "discovery.servers = {}\nnonsense = 1");
    assert_has(
        complaint(&editor.call("session/new", json!({ "cwd": lab.work, "mcpServers": [] }))),
        "nonsense",
    );
}
