use crate::support::*;

fn goal(lab: &Lab) -> Value {
    serde_json::from_slice(&std::fs::read(lab.session_file("goal.json")).unwrap()).unwrap()
}

fn complete(evidence: &str) -> Reply {
    call(
        "update_goal",
        json!({ "status": "complete", "audit": [{ "requirement": "r", "evidence": [evidence] }] }),
    )
}

fn busy() -> impl Iterator<Item = Reply> {
    (0..50).map(|step| write(&format!("f{step}"), "x"))
}

#[test]
fn a_goal_goes_on_by_itself_until_a_claim_passes_the_audit() {
    let lab = Lab::new();
    let script = [
        say("Halfway."),
        complete("test -e f"),
        say("Trust me."),
        write("f", "x"),
        call("get_goal", json!({})),
        complete("test -e f"),
        say("Really."),
    ];
    let run = lab.auto_with(&["--json", "--goal", "--check", "test -e f", "Make f."], script).ok();
    assert_has(run.requests[1].last(), "still open");
    assert_has(run.requests[3].last(), "not complete: the check `test -e f` does not pass");
    assert_has(&run.results()[2], "Make f.\nStatus: active");
    assert_eq!(
        (&run.ending()["outcome"], &goal(&lab)["status"]),
        (&json!("verified"), &json!("complete"))
    );
}

#[test]
fn a_model_can_claim_only_complete_or_blocked_and_blocked_takes_three_turns() {
    let lab = Lab::new();
    let blocked = || {
        [
            call("update_goal", json!({ "status": "blocked", "reason": "no database" })),
            say("Stuck."),
        ]
    };
    let pause = call("update_goal", json!({ "status": "paused" }));
    let run = lab
        .auto_with(
            &["--goal", "Do it."],
            [&[pause][..], &blocked(), &blocked(), &blocked()].concat(),
        )
        .exits(3);
    assert_has(&run.results()[0], "must be one of");
    assert_eq!((run.requests.len(), &goal(&lab)["status"]), (7, &json!("blocked")));
}

#[test]
fn the_continuation_limit_and_a_spent_quota_make_it_usage_limited() {
    let lab = Lab::new();
    assert_eq!(
        lab.config("workflow.continuations = 2")
            .auto_with(&["--goal", "Do it."], [])
            .exits(4)
            .requests
            .len(),
        3
    );
    assert_eq!(goal(&lab)["status"], "usage_limited");

    assert_has(
        &lab.auto_with(&["--continue"], [error(402, "Insufficient Balance")]).exits(4).stderr,
        "Insufficient Balance",
    );
    assert_eq!(goal(&lab)["status"], "usage_limited");
    lab.auto_with(&["--continue"], [write("f", "x"), complete("f")]).ok();
}

#[test]
fn a_token_budget_is_charged_for_every_role_and_only_the_user_can_raise_it() {
    let lab = Lab::new();
    lab.server.script("boss", [plan(&[]), approve("f0")]);
    let worker =
        [call("explore", json!({ "task": "Look." })), say("Seen.")].into_iter().chain(busy());
    let run = lab
        .auto_with(
            &["--json", "--supervisor", "lab/boss", "--token-budget", "4000", "Do it."],
            worker,
        )
        .exits(4);
    let spent: usize = run.requests.iter().map(|request| request.tokens() + 10).sum();
    let used = &goal(&lab)["used"];
    assert_eq!(
        used["input_tokens"].as_u64().unwrap() + used["output_tokens"].as_u64().unwrap(),
        spent as u64
    );
    assert!(spent >= 4000 && spent - run.requests.last().unwrap().tokens() - 10 < 4000);
    assert_eq!(run.ending()["receipt"]["usage"].as_object().unwrap().len(), 3);

    assert!(lab.auto_with(&["--continue"], []).exits(4).requests.is_empty());
    assert_has(
        &lab.deepreef(&["session", "goal", "budget", "--tokens", "99999"]).ok().stdout,
        "active",
    );
    lab.auto_with(&["--continue"], []).ok();
}

#[test]
fn a_cost_budget_stops_the_run() {
    let lab = Lab::new();
    lab.config("models.'lab/worker'.price = { input = 0, output = 10000 }");
    assert_eq!(
        lab.auto_with(&["--cost-budget", "0.25", "Do it."], busy()).exits(4).requests.len(),
        3
    );
    assert_eq!(goal(&lab)["status"], "budget_limited");
}

#[test]
fn the_user_pauses_resumes_and_clears() {
    let lab = Lab::new();
    lab.auto_with(&["--goal", "--max-steps", "1", "The goal."], busy()).exits(4);
    lab.deepreef(&["session", "goal", "pause"]).ok();
    assert_has(&lab.auto_with(&["--continue"], []).exits(3).stderr, "paused");
    assert_eq!(
        lab.auto_with(&["--continue", "A question on the side."], []).ok().requests.len(),
        1
    );
    assert_eq!(goal(&lab)["status"], "paused");

    lab.deepreef(&["session", "goal", "resume"]).ok();
    assert_has(
        lab.auto_with(&["--continue", "--max-steps", "2"], []).exits(4).requests[1].last(),
        "still open",
    );
    lab.deepreef(&["session", "goal", "clear"]).ok();
    lab.auto_with(&["--continue", "Something else."], []).ok();
}

#[test]
fn a_pass_that_no_honest_change_explains_is_not_verified() {
    let lab = Lab::new();
    let outcome = |flags: &[&str], script: Vec<Reply>| {
        lab.auto_with(&[&["--json", "Do it."], flags].concat(), script).ok().ending()["outcome"]
            .clone()
    };
    lab.file("tests/a.sh", "exit 1\n");
    assert_eq!(
        outcome(&["--check", "test -e $TMPDIR/x || ! touch $TMPDIR/x"], vec![]),
        "unchecked"
    );
    assert_eq!(
        outcome(&["--check", "sh tests/a.sh"], vec![edit("tests/a.sh", "1", "0")]),
        "unchecked"
    );
    assert_eq!(outcome(&["--check", "sh tests/a.sh", "--continue"], vec![]), "unchecked");
}
