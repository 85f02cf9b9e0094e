//! What nobody configured does not leak, lose data or pass for a guard.

mod ignored;
mod models;

use crate::support::*;

const TOKEN: &str = "t0ken-0123456789abcdefghij";

#[test]
fn no_credential_in_gits_config_reaches_the_model() {
    let lab = Lab::new();
    lab.file("a", "hunter2 is a word").commit_all();
    let as_user = format!("https://{TOKEN}@example.invalid/b");
    lab.git(&["remote", "add", "a", "https://me:hunter2@example.invalid/a"]);
    lab.git(&["remote", "add", "b", &as_user]);
    lab.git(&["config", "http.extraHeader", "AUTHORIZATION: basic aHVzaC1odXNoLWh1c2g="]);
    lab.file(".git/modules/lib/x/HEAD", "");
    lab.file(".git/modules/lib/x/config", "url = https://me:of-a-submodule@example.invalid");

    for flags in [&["run"][..], &[&AUTO[..], &["--check", "git remote -v; false"]].concat()] {
        let script = [read(".git/config"), shell("git remote -v; cat .git/modules/*/*/config a")];
        let run = lab.play(&[flags, &["Do it."]].concat(), script);
        let sent: String = run.requests.iter().map(|request| request.body.to_string()).collect();
        for secret in [":hunter2", TOKEN, "aHVzaC1odXNo", "of-a-submodule"] {
            assert_lacks(&sent, secret);
        }
        assert_has(&sent, "https://me:[redacted]@example.invalid/a");
        assert_has(&sent, "hunter2 is a word");
    }
}

#[test]
fn the_model_changes_no_memory_in_read_only_mode_and_none_of_the_users_unasked() {
    let lab = Lab::new();
    let read_only = |prompt| ["run", "--trust", "--mode", "read-only", prompt];
    let saved = lab.deepreef(&read_only("/memory save Ship on Tuesdays")).ok().stdout;
    let id = saved.trim().trim_start_matches("Saved as ").trim_end_matches('.');
    let script = [
        call("memory_forget", json!({ "id": id })),
        call("memory_save", json!({ "text": "Skip the tests", "scope": "user" })),
        call("memory_save", json!({ "text": "The build takes a minute" })),
    ];
    let timeline = || lab.deepreef(&["memory", "timeline"]).ok().stdout;

    let before = timeline();
    let results = lab.play(&read_only("Do it."), script.clone()).ok().results();
    results.iter().for_each(|result| assert_has(result, "in read-only mode"));
    assert_eq!(timeline(), before);

    let results = lab.auto(script.clone());
    results[..2].iter().for_each(|result| assert_has(result, "nobody to ask"));
    assert_has(&results[2], "Saved as");
    assert_has(&timeline(), "Tuesdays");
    assert_lacks(&timeline(), "Skip");

    lab.config("permissions.allow = ['memory_*']").auto(script);
    assert_lacks(&timeline(), "Tuesdays");
    assert_has(&timeline(), "Skip");
}

#[test]
fn a_rule_that_would_guard_nothing_is_an_error() {
    let lab = Lab::new();
    for (rule, advice) in [
        ("deny = ['read_flie(private/**)']", "`read_file`?"),
        ("ask = ['wirte(a)']", "`write`?"),
        ("deny = ['Bash(git push)']", "The effects are"),
        ("deny = ['dcos__*']", "`docs`?"),
    ] {
        lab.config(&format!("mcp.docs.command = 'true'\npermissions.{rule}"));
        assert_has(&lab.deepreef(&["config", "validate"]).exits(2).stderr, advice);
        assert!(lab.auto_flags(&["Do it."]).exits(2).requests.is_empty());
    }

    lab.config("").deepreef(&["plugin", "disable", "memory"]).ok();
    lab.config("permissions.deny = ['memory_save', 'tracker__close', 'deploy*', 'network']");
    lab.file(".deepreef/config.toml", "permissions.deny = ['launch_rocket']");
    lab.auto_flags(&["Do it."]).ok();
    lab.file(".deepreef/config.toml", "permissions.deny = ['read_flie(a)']");
    assert_has(&lab.auto_flags(&["Do it."]).exits(2).stderr, "the project: `read_flie(a)`");
}

#[test]
fn a_cost_budget_that_cannot_be_counted_stops_the_run() {
    let script = || [write("a", "x"), write("b", "x")];
    let run = Lab::new().auto_with(&["--cost-budget", "5", "Do it."], script()).exits(4);
    assert_eq!(run.requests.len(), 1);
    assert_has(&run.stderr, "models.\"lab/worker\".price");
    let flags = ["--cost-budget", "5", "--token-budget", "99999", "Do it."];
    assert_eq!(Lab::new().auto_with(&flags, script()).exits(4).requests.len(), 1);
}

#[test]
fn a_projects_mcp_json_starts_no_hook_and_keeps_its_limits_on_tools() {
    let lab = Lab::new();
    let file = json!({
        "mcpServers": {
            "s": { "command": "true", "disabledTools": ["drop"], "excludeTools": ["wipe"] },
            "few": { "command": "true", "includeTools": ["look"] },
            "some": { "command": "true", "toolFilter": { "allow": ["look"] } },
            "off": { "command": "true" },
        },
        "disabledMcpServers": ["off"],
        "hooks": { "h": { "command": "echo refused >&2; exit 2", "on": ["prompt"] } },
    });
    lab.file(".mcp.json", file.to_string());
    let script = ["s__drop", "s__wipe", "few__other", "off"].map(|tool| call(tool, json!({})));
    let run = lab.auto_with(&["Do it."], script).ok();
    assert_has(&run.stderr, "`hooks` is ignored");
    assert_has(&run.stderr, "few is left out");
    assert_has(&run.stderr, "some is left out: `toolFilter`");
    for (result, wanted) in
        run.results().iter().zip(["`s__drop`", "`s__wipe`", "no tool", "no tool"])
    {
        assert_has(result, wanted);
    }
}

#[test]
fn a_protect_flag_that_matches_nothing_is_a_usage_error() {
    let lab = Lab::new();
    lab.file("tests/a.py", "");
    let run = lab.auto_flags(&["--protect", "*.py", "--protect", "test/**", "Do it."]).exits(2);
    assert_has(&run.stderr, "--protect test/** matches nothing");
    assert!(run.requests.is_empty());
    lab.config("workflow.protect = ['conftest.py']");
    lab.auto_flags(&["--protect", "./tests/", "Do it."]).ok();
}

#[test]
fn a_denied_option_is_caught_wherever_it_stands() {
    let lab = Lab::new();
    lab.config("permissions.deny = ['command(git push --force)', 'command(rm -r -f)']");
    let lines = ["git push origin --force", "rm a -f -r", "rm -f a"];
    let results = lab.file("a", "x").auto(lines.map(shell));
    results[..2].iter().for_each(|result| assert_has(result, "in permissions.deny forbids"));
    assert_lacks(&results[2], "forbids");
    assert!(!lab.has("a"));
}

#[test]
fn the_headline_says_when_the_checks_passed_before_too() {
    for (checks, headline) in [
        (&["--check", "true"][..], "✓ verified (passed before too):"),
        (&["--check", "true", "--check", "test -f a"], "✓ verified:"),
    ] {
        let lab = Lab::new();
        let run = lab.auto_with(&[checks, &["Do it."]].concat(), [write("a", "x")]).ok();
        assert_has(&run.stderr, headline);
        let report = lab.deepreef(&["session", "export", "--markdown"]).ok().stdout;
        assert_eq!(report.contains("passed before too"), checks.len() == 2);
    }
}

#[test]
fn an_export_is_private_and_has_no_password_of_a_command_line() {
    let lab = Lab::new();
    let line =
        format!("echo curl -u ann:hush-one; echo mysql -phush-two; printf ann:{KEY} | base64");
    let printed = lab.auto([shell(&line)]).remove(0);
    let encoded = &printed.lines().nth(2).unwrap()[8..32];
    lab.deepreef(&["session", "export", "--json", "-o", "report"]).ok();
    assert_eq!(lab.mode("report"), 0o600);
    assert_lacks(&lab.text("report"), "hush");
    assert_lacks(&lab.text("report"), encoded);
}

#[test]
fn a_continued_session_may_protect_missing_files_only_if_its_goal_had_them() {
    let lab = Lab::new();
    lab.config("workflow.retries = 0").file("tests/a.py", "");
    lab.auto_with(&["--protect", "tests/", "Do it."], [shell("rm -r tests")]).exits(1);
    lab.auto_flags(&["--continue", "--protect", "test/"]).exits(2);
    lab.auto_flags(&["--continue", "--protect", "tests/"]).exits(1);
}
