use std::fs;

use super::*;

fn stats(lab: &Lab, flags: &[&str]) -> Value {
    lab.deepreef(&[&["session", "stats", "--json"], flags].concat()).ok().events().remove(0)
}

fn row<'a>(stats: &'a Value, kind: &str, name: &str) -> &'a Value {
    stats[format!("{kind}s")].as_array().unwrap().iter().find(|row| row[kind] == name).unwrap()
}

#[test]
fn the_figures_are_the_receipts_and_a_fork_is_not_paid_for_twice() {
    let lab = Lab::new();
    let usage = &supervised(&lab, "Mended.").ending()["receipt"]["usage"];
    lab.deepreef(&["session", "fork"]).ok();
    let stats = stats(&lab, &[]);

    let cost = |role: &str| usage[role]["cost"].as_f64().unwrap();
    let (team, total) =
        (&stats["teams"][0], cost("supervisor") + cost("worker") + cost("subagent"));
    let is_near = |value: &Value, wanted: f64| (value.as_f64().unwrap() - wanted).abs() < 1e-9;
    assert!(stats["sessions"] == 2 && team["runs"] == 1 && team["supervisor"] == "lab/boss");
    assert!(is_near(&team["cost_per_verified"], total));
    assert!(is_near(&team["supervisor_share"], cost("supervisor") / total));
    assert_eq!(
        row(&stats, "model", "lab/boss")["input_tokens"],
        usage["supervisor"]["input_tokens"]
    );
    let commands = row(&stats, "tool", "run_command");
    assert!(commands["errors"] == json!({ "denied": 1 }) && commands["failed_commands"] == 1);
}

#[test]
fn failures_are_counted_against_the_model_and_its_price_stays_unknown() {
    let lab = Lab::new();
    lab.config("providers.lab.max_retries = 1");
    let busy = Reply::Status(503, "Retry-After: 0\r\n", json!({}));
    let script = [busy, call("conjure", json!({})), read("absent"), error(401, "no entry")];
    lab.auto_with(&["Go."], script).exits(1);

    let stats = stats(&lab, &[]);
    let model = row(&stats, "model", "lab/worker");
    let names = [
        "requests",
        "retries",
        "failed_requests",
        "request_failure_rate",
        "failed_calls",
        "malformed_calls",
        "cost",
    ];
    assert_eq!(json!(names.map(|name| &model[name])), json!([2, 1, 1, 0.5, 2, 1, null]));
    assert_eq!(row(&stats, "tool", "(no such tool)")["failure_rate"], 1.0);
    let table = lab.deepreef(&["session", "stats"]).ok().stdout;
    assert_has(&table, "1 session, 1 run, cost unknown");
    assert_lacks(&table, "$");
}

#[test]
fn other_folders_count_only_with_all_and_damage_costs_a_notice() {
    let lab = Lab::new();
    assert_eq!(lab.deepreef(&["session", "stats"]).ok().stdout, "0 sessions, 0 runs\n");
    lab.file("other/f", "").auto([]);
    let (log, info) = (lab.session_file("events.jsonl"), lab.session_file("session.json"));
    lab.auto_flags(&["-C", "other", "Go."]).ok();
    assert!(stats(&lab, &[])["sessions"] == 1 && stats(&lab, &["--all"])["sessions"] == 2);

    fs::write(&log, [&fs::read(&log).unwrap()[..], b"{\"type\":\"usage_recorded\",\n"].concat())
        .unwrap();
    put(&lab.state.join("sessions/bad-info/session.json"), "{");
    put(&lab.state.join("sessions/bad-log/session.json"), fs::read(info).unwrap());
    fs::create_dir(lab.state.join("sessions/bad-log/events.jsonl")).unwrap();
    let run = lab.deepreef(&["session", "stats", "--all"]).ok();
    assert_has(&run.stdout, "2 sessions, 2 runs");
    for notice in ["Skipped 1 damaged", "bad-info/session.json is damaged", "bad-log/events.jsonl"]
    {
        assert_has(&run.stderr, notice);
    }
}
