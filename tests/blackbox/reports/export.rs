use std::fs;

use super::*;

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        assert_has(rest, part);
        rest.split_once(part).unwrap().1
    });
}

#[test]
fn a_report_has_the_whole_run_and_outlasts_undo() {
    let lab = Lab::new();
    supervised(&lab, "Mended.");
    let [html, markdown] = ["--html", "--markdown"].map(|format| export(&lab, format));
    let (changes, roles) =
        (["+by a command", "-minus", "+plus"], ["lab/boss", "lab/worker", "subagent"]);
    let page = [
        &["✓ verified", "2 files", "1 of 1 pass"][..],
        &roles,
        &changes,
        &["Before the work: failed", "minus", "Its last run: passed", "plus"],
        &["planning, round 1", "working, round 1", "explore-", "the command failed", "reviewing"],
        &["Tokens per step", "<rect", "Cache hits per step", "<rect", "Cost per step", "<rect"],
        &["wrote <code>sum</code><td>files<td>step 5, worker<td>auto mode", "Refused", "rm notes"],
    ];
    assert_in_order(&html, &page.concat());
    let effects =
        ["failed before, **passed**", "| planning", "`files` wrote `sum` for step 5", "rm notes"];
    assert_in_order(&markdown, &[&["✓ verified"][..], &roles, &changes, &effects].concat());
    assert!(!html.contains("merely read") && !html.contains("<script") && !html.contains("http:"));

    lab.deepreef(&["undo", "--yes"]).ok();
    assert_eq!(lab.text("sum"), "minus\n");
    lab.deepreef(&["session", "export", &lab.session(), "--html", "-o", "run.html"]).ok();
    assert_eq!(lab.text("run.html"), html);

    let json: Value = serde_json::from_str(&export(&lab, "--json")).unwrap();
    assert_eq!(json["events"], json!(lab.deepreef(&["session", "show", "--json"]).events()));
}

#[test]
fn an_effect_names_the_rule_or_the_answer_that_allowed_it() {
    let lab = Lab::new();
    lab.config(PRICES);
    let script = [shell("touch a"), write("b", "x"), shell("mkdir c")];
    let mut terminal = Terminal::open(&lab, &["run", "--trust", "Go."], script);
    terminal.answer("r");
    terminal.answer("not today");
    terminal.finish(&lab).ok();
    let allowed = ["allowed by `rule run_command(touch)`", "allowed by `the user, for this run`"];
    assert_in_order(
        &export(&lab, "--markdown"),
        &[&["→ refused: not today"][..], &allowed].concat(),
    );
    let shown = lab.deepreef(&["session", "replay"]).ok().stdout;
    assert_in_order(&shown, &["wants to write b", "allowed for this run", "refused: not today"]);
}

#[test]
fn killed_cancelled_failed_and_locked_runs_read_as_what_they_were() {
    let lab = Lab::new();
    interrupted(&lab, &[], Signal::KILL);
    interrupted(&lab, &["--continue"], Signal::INT).exits(130);
    lab.auto_with(&["--continue", "Again."], [error(401, "no entry")]).exits(1);
    let locked = ["run", "--continue", "--mode", "locked", "Copy."];
    lab.play(&locked, [write("private", "on the copy\n")]).ok();

    let parts = [
        &[
            "Run 4",
            "unfinished",
            "There is no final diff",
            "No price is known",
            "+half",
            "sleep 90",
        ][..],
        &["Run 2", "cancelled by the user", "started2", "+half"],
        &["Run 3", "✗ failed", "no entry"],
        &["Run 4", "? unchecked", "private copy", "+on the copy"],
    ];
    let parts = parts.concat();
    assert_in_order(&export(&lab, "--html"), &parts);
    assert_in_order(&export(&lab, "--markdown"), &parts[1..]);
    assert_lacks(&export(&lab, "--html"), "$0");
    assert_in_order(&lab.deepreef(&["session", "show"]).stdout, &["✗ unfinished", "✗ cancelled"]);
}

#[test]
fn a_task_that_takes_two_runs_has_one_diff_and_says_so() {
    for mode in ["auto", "locked"] {
        let lab = Lab::new();
        let run = ["run", "--trust", "--mode", mode, "--json"];
        let first = [&run[..], &["--token-budget", "99999", "--max-steps", "1", "Go."]].concat();
        lab.play(&first, [write("a", "one\n")]).exits(4);
        let second = lab.play(&[&run[..], &["--continue"]].concat(), [write("b", "two\n")]).ok();
        assert_eq!(second.events_of("files_changed")[0]["since_run"], 1);
        let parts = ["step limit", "+one", "## Run 2", "the task of run 1", "+one", "+two"];
        assert_in_order(&export(&lab, "--markdown"), &parts);
    }
}

#[test]
fn the_logged_diff_is_bounded_and_holds_no_secret_file() {
    let lab = Lab::new();
    let command = "seq 100000 > big; echo small > small; echo private > .env";
    let run = lab.auto_with(&["--json", "Go."], [shell(command)]).ok();
    let patches = &run.events_of("files_changed")[0]["patches"];
    let of = |path: &str| patches.as_array().unwrap().iter().find(|it| it["path"] == path).unwrap();
    let kept = of("big")["diff"].as_str().unwrap();
    assert!(kept.len() <= 256 << 10 && of("big")["added"] == 100_000);
    assert_eq!(of("big")["omitted"], 100_005 - kept.lines().count());
    assert!(of("small")["omitted"] == 0 && of(".env")["diff"].is_null());
    assert_in_order(&export(&lab, "--html"), &["may hold secrets", "Cut for its size", "+small"]);
}

#[test]
fn a_file_that_the_model_may_read_is_not_thereby_shown() {
    let lab = Lab::new();
    lab.config("permissions.allow = ['read(.env)', 'write(.env)']");
    lab.file(".env", "A=hush-old\nB=hush-kept\n").file("notes", "hush-read\n");
    let steps = json!({ "steps": [
        { "name": "read_file", "arguments": { "path": "notes" } },
        { "name": "run_command", "arguments": { "command": "touch ran" } },
    ] });
    let script = [read(".env"), edit(".env", "old", "new"), call("run_steps", steps)];
    let run = lab.auto_with(&["--json", "Go."], script).ok();
    assert!(lab.text(".env").contains("hush-new") && lab.has("ran"));
    // A killed run's report is made from the effects.
    assert_lacks(
        &json!([run.events_of("effect"), run.events_of("files_changed")]).to_string(),
        "hush",
    );
    for format in ["--html", "--markdown"] {
        let report = export(&lab, format);
        assert_lacks(&report, "hush");
        assert_in_order(&report, &["may hold secrets", "rule write(.env)"]);
    }
}

#[test]
fn no_format_shows_a_secret_or_the_home_path() {
    let lab = Lab::new();
    lab.config(
        "providers.stored.base_url = 'http://127.0.0.1:1/v1'
        providers.named = { base_url = 'http://127.0.0.1:1/v1', api_key_env = 'NAMED' }
        providers.asked = { base_url = 'http://127.0.0.1:1/v1', api_key_command = 'echo hush-by-command' }
        providers.broken = { base_url = 'http://127.0.0.1:1/v1', api_key_command = 'false' }
        secrets.plugin = { env = 'FOR_PLUGIN', origin = 'http://127.0.0.1:1' }
        mcp.docs = { command = ['true'], env = { A = '${FOR_SERVER}', API_KEY = 'hush-written' } }",
    );
    lab.piped(&["login", "stored"], b"hush-by-login\n").ok();
    let variables =
        ["NAMED", "FOR_PLUGIN", "FOR_SERVER", "CI_JOB_TOKEN"].map(|it| (it, format!("hush-{it}")));
    let known = variables.clone().map(|(_, value)| value).join(" ");
    let text = format!(
        "{known} hush-by-login hush-by-command hush-written {KEY} PASSWORD=hush-by-shape {}/notes",
        lab.home.display()
    );
    let script = [write("leak", &text), shell(&format!("cat leak # {text}")), say(&text)];
    lab.auto_with(&[&text], script).ok();

    for format in ["--html", "--markdown", "--json"] {
        let run = lab.run(lab.command(&["session", "export", format]).envs(variables.clone())).ok();
        for unwanted in ["hush-", KEY, lab.home.to_str().unwrap()] {
            assert_lacks(&run.stdout, unwanted);
        }
        assert_has(&run.stdout, "[redacted] PASSWORD=[redacted] ~/notes");
        assert_has(&run.stderr, "only by its shape");
    }
}

#[test]
fn damage_is_owned_up_to_and_bad_arguments_are_named() {
    let lab = Lab::new();
    assert_has(&lab.deepreef(&["session", "export", "--html"]).exits(2).stderr, "no session yet");
    lab.auto([]);
    let log = lab.session_file("events.jsonl");
    fs::write(&log, [b"\xff\n", &fs::read(&log).unwrap()[..], b"{\"type\":\"not"].concat())
        .unwrap();

    let run = lab.deepreef(&["session", "export", "--html"]).ok();
    assert_has(&run.stderr, "Skipped 2 damaged");
    assert_in_order(&run.stdout, &["2 lines of the log could not be read", "unchecked"]);
    assert_has(&export(&lab, "--json"), "\"damaged_lines\":2");

    assert_has(&lab.deepreef(&["session", "export"]).exits(2).stderr, "--markdown");
    lab.deepreef(&["session", "export", "--html", "--json"]).exits(2);
    let nowhere = lab.deepreef(&["session", "export", "--json", "-o", "no/such"]).exits(1);
    assert_has(&nowhere.stderr, "cannot write no/such");
}
