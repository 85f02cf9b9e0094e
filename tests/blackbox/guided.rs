//! Guided work, with real parsers and test runners. The replies have the shapes that small models give.

mod asking;
mod languages;
mod searching;

use crate::support::*;

/// A server that says, as llama.cpp does, that its model is small. It takes a prefill.
fn small_model() -> Lab {
    let lab = Lab::new();
    serve_model(&lab, 2_533_539_840);
    lab
}

fn serve_model(lab: &Lab, parameters: u64) {
    let url = lab.server.url();
    let config = format!(
        "agents.worker.model = 'lab/worker'\nproviders.lab.base_url = '{url}'\ndiscovery.servers = {{}}\njail.accept = 'none'"
    );
    put(&lab.state.join("config.toml"), config);
    lab.server.page(
        "/v1/models",
        json!({ "data": [{ "id": "worker", "meta": { "n_params": parameters } }] }),
    );
    lab.server.page("/props", json!({ "default_generation_settings": { "n_ctx": 8192 } }));
}

/// A server that takes no prefill, so each reply has its own fence.
fn guided_by_config() -> Lab {
    let lab = Lab::new();
    lab.config("agents.worker.harness = 'guided'");
    lab
}

fn code(code: &str) -> Reply {
    say(&format!("Here is the corrected code:\n\n```\n{code}\n```\n\nThis fixes the bug."))
}

fn adding(expression: &str) -> Reply {
    code(&format!("def add(a, b):\n    return {expression}"))
}

fn run(lab: &Lab, request: &str, script: impl IntoIterator<Item = Reply>) -> Run {
    lab.auto_with(&["--json", request], script)
}

fn candidates(run: &Run) -> Vec<Value> {
    run.events_of("candidate_checked").into_iter().map(|it| it["candidate"].clone()).collect()
}

fn mended() -> String {
    CALC.replace("a - b", "a + b")
}

#[test]
fn a_model_that_the_server_calls_small_is_shown_one_function_and_no_tools() {
    let lab = small_model();
    let fixed = run(lab.calc(), FIX, [say("\n    return a + b")]).ok();

    assert_eq!(lab.text("calc.py"), mended(), "its docstring and comment stay");
    assert_eq!(fixed.ending()["outcome"], "verified");
    let [request] = &fixed.requests[..] else { panic!("{:?}", fixed.requests) };
    assert!(request.tools().is_empty());
    assert_eq!(
        (request.last(), &request.body["stop"]),
        ("```python\ndef add(a, b):", &json!(["\n```\n"]))
    );
    assert_has(&request.text(), "self.assertEqual(add(2, 3), 5)");
    assert_lacks(&request.text(), "a * 2");
    assert_eq!(
        fixed.events_of("focus_changed")[0]["focus"],
        json!({ "path": "calc.py", "name": "add" })
    );

    lab.deepreef(&["undo", "--yes"]).ok();
    assert_eq!(lab.text("calc.py"), CALC);
}

#[test]
fn a_large_model_keeps_its_tools_and_so_does_a_small_one_for_a_question() {
    let lab = Lab::new();
    serve_model(&lab, 30_000_000_000);
    assert!(
        !run(lab.calc(), FIX, [edit("calc.py", "a - b", "a + b")]).ok().requests[0]
            .tools()
            .is_empty()
    );

    let lab = small_model();
    let asked = run(lab.calc(), "What does add do?", [say("It subtracts.")]).ok();
    assert!(!asked.requests[0].tools().is_empty() && asked.events_of("check_finished").is_empty());
}

#[test]
fn code_in_prose_is_the_first_candidate_of_any_model() {
    let lab = Lab::new();
    let reply = code("def add(a, b):\n    return a + b\n\n# Example usage\nprint(add(1, 2))");
    let fixed = run(lab.calc(), FIX, [reply]).ok();
    assert_eq!((lab.text("calc.py"), fixed.requests.len()), (mended(), 1));
    assert_has(&fixed.stdout, "the host now finds the code");
}

#[test]
fn a_model_that_only_says_that_all_is_done_is_guided_after_one_reminder() {
    let lab = Lab::new();
    let fixed =
        run(lab.calc(), FIX, [say("I have fixed it."), say("It is fixed."), adding("a + b")]).ok();
    assert_eq!((lab.text("calc.py"), fixed.requests.len()), (mended(), 3));
}

#[test]
fn a_follow_up_knows_what_guided_work_did() {
    let lab = guided_by_config();
    run(lab.calc(), FIX, [adding("a + b")]).ok();
    let next = lab.auto_with(&["--continue", "What did you change?"], []).ok();
    assert_has(&next.requests[0].raw, "+    return a + b");
    assert_has(&next.requests[0].text(), "Changed add (calc.py); 1 candidate was tried.");
}

#[test]
fn in_locked_mode_the_folder_changes_only_by_apply() {
    let lab = guided_by_config();
    let before = lab.calc().snapshot();
    let locked = lab.play(&["run", "--json", FIX], [adding("a * b"), adding("a + b")]).ok();
    assert_eq!((&locked.ending()["outcome"], lab.snapshot()), (&json!("verified"), before));
    lab.deepreef(&["apply", "--yes"]).ok();
    assert_eq!(lab.text("calc.py"), mended());
}

#[test]
fn a_jail_that_cannot_mount_checks_candidates_on_a_copy() {
    for tier in ["landlock", "none"] {
        let lab = Lab::new();
        lab.calc().config(&format!("agents.worker.harness = 'guided'\njail.tier = '{tier}'"));
        let litter = "open('litter', 'w').close() or a * b";
        assert_eq!(candidates(&run(&lab, FIX, [adding(litter), adding("a + b")]).ok()).len(), 2);
        assert_eq!((lab.text("calc.py"), lab.has("litter")), (mended(), false), "{tier}");
    }
}

#[test]
fn a_supervisors_plan_says_where_to_look() {
    let lab = guided_by_config();
    let check = "python3 check.py";
    lab.file("rates.py", "def vat():\n    return 2\n\n\ndef fee():\n    return 1\n");
    lab.file("check.py", "import sys, rates\nsys.exit(rates.vat() + rates.fee() != 5)\n");
    let plan = json!({ "summary": "Mend it.", "steps": ["`fee` in rates.py must give 3"], "checks": [check] });
    lab.server.script("boss", [call("submit_plan", plan), approve(check)]);

    let flags = ["--json", "--supervisor", "lab/boss", "The total is wrong."];
    let run = lab.auto_with(&flags, [code("def fee():\n    return 3")]).ok();

    assert_eq!(run.ending()["outcome"], "verified");
    assert_has(run.of("worker")[0].last(), "must give 3");
    assert_has(&run.of("boss")[1].text(), "Changed fee (rates.py)");
}

#[test]
fn a_goal_is_claimed_by_the_host() {
    let lab = guided_by_config();
    let run = lab.calc().auto_with(&["--json", "--goal", FIX], [adding("a + b")]).ok();
    assert_eq!((&run.ending()["outcome"], run.requests.len()), (&json!("verified"), 1));
}
