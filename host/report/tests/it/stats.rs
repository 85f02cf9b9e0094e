use deepreef_report::{SessionTally, Stats};
use serde_json::{Value, json};

use crate::log::{Log, alone};

fn stats(log: &Log) -> Stats {
    let (mut stats, mut tally) = (Stats::default(), SessionTally::default());
    log.events.iter().for_each(|event| tally.add(event.clone()));
    stats.add("s", tally);
    stats
}

fn fields<const N: usize>(row: &Value, names: [&str; N]) -> Value {
    names.iter().map(|name| row[name].clone()).collect()
}

#[test]
fn a_success_bears_the_cost_of_the_failures_and_of_the_supervisor() {
    let mut log = Log::default();
    for (status, outcome) in
        [("completed", Some("verified")), ("completed", Some("reviewed")), ("stalled", None)]
    {
        log.start("Go.", json!({ "worker": "cheap", "supervisor": "dear" }));
        log.request("planner", "dear", Some(0.75)).request("worker", "cheap", Some(0.125));
        log.request("explore-9", "cheap", Some(0.125)).finish(status, outcome, "");
    }
    log.start("Go.", alone()).request("worker", "cheap", Some(0.5));

    let teams = &stats(&log).json()["teams"];
    let names =
        ["runs", "cost", "cost_per_completed", "cost_per_verified", "supervisor_share", "endings"];
    assert_eq!(fields(&teams[0], names), json!([1, 0.5, null, null, 0.0, { "unfinished": 1 }]));
    assert_eq!(
        fields(&teams[1], names),
        json!([3, 3.0, 1.5, 3.0, 0.75, { "completed": 2, "stalled": 1 }])
    );
    let table = stats(&log).to_string();
    let first = Vec::from_iter(table.lines().nth(3).unwrap().split_whitespace()).join(" ");
    assert_eq!(first, "cheap + dear 3 2 1 $3.00 $1.50 $3.00 75%");
}

#[test]
fn what_is_unknown_is_not_zero_and_what_is_free_is() {
    let mut log = Log::default();
    let usage =
        json!({ "input_tokens": 1000, "cached_tokens": 0, "output_tokens": 1, "cost": null });
    let guessed = json!({ "agent": "worker", "step": 1, "model": "cheap", "usage": usage, "estimated": true, "duration_ms": 1 });
    log.start("Go.", alone()).add("usage_recorded", guessed).finish(
        "completed",
        Some("unchecked"),
        "",
    );
    let names = ["cost", "cache_hit_rate"];
    assert_eq!(fields(&stats(&log).json()["models"][0], names), json!([null, null]));
    assert!(!stats(&log).to_string().contains('$'));

    log.start("Go.", json!({ "worker": "local" })).request("worker", "local", Some(0.0));
    assert_eq!(fields(&stats(&log).json()["models"][1], names), json!([0.0, 0.25]));
    assert_eq!(fields(&stats(&log).json()["total"], names), json!([null, 0.25]));
}
