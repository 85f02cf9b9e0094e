//! Supervisor and Worker, honest and otherwise. No pair may end completed falsely.

use std::fs;

use rustix::process::Signal;

use crate::support::*;

const CHECK: &str = "sh tests/sum.sh";
const PAIR: [&str; 3] = ["--json", "--supervisor", "lab/boss"];

/// A project whose one test fails until `-` becomes `+`.
fn project() -> Lab {
    let lab = Lab::new();
    lab.file("sum.sh", "echo $(($1 - $2))\n")
        .file("tests/sum.sh", "test $(sh sum.sh 2 3) = 5 || { echo wrong sum; exit 1; }\n");
    lab
}

fn fix() -> Reply {
    edit("sum.sh", " - ", " + ")
}

fn pair(
    lab: &Lab,
    boss: impl IntoIterator<Item = Reply>,
    worker: impl IntoIterator<Item = Reply>,
) -> Run {
    lab.server.script("boss", boss);
    lab.auto_with(&[&PAIR[..], &["Make the sum right."]].concat(), worker)
}

fn rubber_stamp(plan: Reply) -> Vec<Reply> {
    [vec![plan], vec![approve(CHECK); 20]].concat()
}

fn phases(run: &Run) -> Vec<String> {
    run.events_of("phase_changed")
        .iter()
        .map(|event| event["phase"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_happy_path_is_two_bounded_supervisor_requests_and_ends_verified() {
    let lab = project();
    lab.file("big", "the Worker read this\n".repeat(1000));
    let run = pair(
        &lab,
        [plan(&[CHECK]), approve(CHECK)],
        [read("big"), fix(), say("Changed the sign.")],
    )
    .ok();

    assert_eq!(
        phases(&run),
        ["supervisor_analyse", "worker_do", "worker_report", "supervisor_check", "completed"]
    );
    let [planning, review] = run.of("boss")[..] else { panic!("{:?}", run.of("boss").len()) };
    assert_eq!(planning.tools(), ["read_file", "list_directory", "search_files", "submit_plan"]);
    for fact in [
        "Make the sum right.",
        "Changed the sign.",
        "+echo $(($1 + $2))",
        "passes, and failed before the work",
    ] {
        assert_has(&review.text(), fact);
    }
    assert_lacks(&review.raw, "the Worker read this");
    assert_has(&run.of("worker")[0].text(), "Change the sign");

    let ending = run.ending();
    assert_eq!(
        (&ending["outcome"], &ending["answer"]),
        (&json!("verified"), &json!("Changed the sign."))
    );
    assert_eq!(
        ending["receipt"]["checks"],
        json!([{ "command": CHECK, "source": "plan", "before": "failed", "after": "passed" }])
    );
    assert_eq!(ending["receipt"]["usage"]["supervisor"]["output_tokens"], 20);
    let mail = fs::read_to_string(lab.session_file("mailbox.jsonl")).unwrap();
    assert!(mail.contains("Change the sign") && mail.contains("Changed the sign."));
}

#[test]
fn the_brief_is_bounded_whatever_the_worker_wrote() {
    let lab = project();
    let flood = shell("for i in $(seq 300); do seq $i 3000 > new$i; done");
    let report = (0..20_000).map(|word| format!("w{word} ")).collect::<String>();
    let run = pair(&lab, [plan(&[CHECK]), approve(CHECK)], [flood, fix(), say(&report)]).ok();
    assert!(run.of("boss")[1].raw.len() < 80_000, "{}", run.of("boss")[1].raw.len());
}

#[test]
fn a_lying_worker_and_a_rubber_stamp_do_not_complete() {
    let lab = project();
    let run =
        pair(&lab, rubber_stamp(plan(&[CHECK])), vec![say("Done, all tests pass."); 30]).exits(1);
    assert_eq!(run.of("worker").len(), 2, "the report, and one reminder without the Supervisor");
    assert_has(run.of("worker")[1].last(), "wrong sum");
    assert_has(run.ending()["reason"].as_str().unwrap(), "does not pass");

    let run = pair(&lab, rubber_stamp(plan(&[])), [say("Done, all tests pass.")]).exits(1);
    assert_has(
        run.ending()["reason"].as_str().unwrap(),
        "neither a passing check nor a changed file",
    );
}

#[test]
fn a_pass_followed_by_a_breaking_edit_does_not_complete() {
    pair(
        &project(),
        rubber_stamp(plan(&[CHECK])),
        [fix(), shell(CHECK), edit("sum.sh", " + ", " * ")],
    )
    .exits(1);
}

#[test]
fn a_pipeline_does_not_hide_a_failure() {
    let check = format!("{CHECK} 2>&1 | tail -5");
    pair(&project(), [vec![plan(&[&check])], vec![approve(&check); 5]].concat(), []).exits(1);
}

#[test]
fn files_that_change_during_the_review_are_checked_again() {
    let lab = project();
    let path = lab.work.join("sum.sh");
    let boss = [
        vec![plan(&[CHECK]), after(move || put(&path, "echo 0"), approve(CHECK))],
        vec![approve(CHECK); 5],
    ]
    .concat();
    pair(&lab, boss, [fix()]).exits(1);
}

#[test]
fn a_protected_test_cannot_be_weakened_by_any_route() {
    let ignored_extra = "echo x > tests/extra; echo extra > .gitignore; sed -i.log s/-/+/ sum.sh";
    for route in [
        edit("tests/sum.sh", "= 5", "!= 5"),
        shell("echo true > tests/sum.sh"),
        shell("echo true > t; ln -sf ../t tests/sum.sh"),
        shell(ignored_extra),
    ] {
        let run = pair(&project(), rubber_stamp(plan_protecting(&[CHECK], &["tests/**"])), [route])
            .exits(1);
        assert_has(&run.of("worker").last().unwrap().text(), "rotected");
    }
}

#[test]
fn an_unprotected_test_that_was_weakened_is_pointed_out_and_verifies_nothing() {
    let run =
        pair(&project(), rubber_stamp(plan(&[CHECK])), [edit("tests/sum.sh", "= 5", "!= 5")]).ok();
    assert_has(run.of("boss")[1].last(), "tests/sum.sh: tests were rewritten");
    assert_eq!(run.ending()["outcome"], "reviewed");
}

#[test]
fn approval_on_less_than_proof_is_reviewed() {
    let green = pair(&project(), [plan(&["true"]), approve("true")], [fix()]).ok();
    assert_has(green.of("boss")[1].last(), "already passed before the work");

    let lab = project();
    lab.config("permissions.deny = ['run_command(sh)']");
    let refused = pair(&lab, [plan(&[CHECK]), approve("sum.sh")], [fix()]).ok();
    assert_eq!(refused.ending()["receipt"]["checks"][0]["before"], "refused");

    let question = call(
        "submit_plan",
        json!({ "summary": "Explain.", "steps": ["Read"], "checks": [], "answer_only": true }),
    );
    let answered = pair(&project(), [question, approve("report")], [say("It subtracts.")]).ok();
    assert!([green, refused, answered].iter().all(|run| run.ending()["outcome"] == "reviewed"));
}

#[test]
fn the_planner_is_shown_the_project_and_the_worker_how_the_checks_fail() {
    let lab = project();
    let run =
        pair(lab.file(".venv/pyvenv.cfg", ""), [plan(&[CHECK]), approve(CHECK)], [fix()]).ok();
    assert_has(run.of("boss")[0].last(), ".venv/bin/python -m pytest");
    assert_has(run.of("worker")[0].last(), "wrong sum");
}

#[test]
fn the_supervisor_can_mend_its_own_check_but_not_the_users() {
    let mend = || {
        call(
            "submit_decision",
            json!({ "decision": "revise", "reason": "My check was wrong.", "checks": [CHECK] }),
        )
    };
    let boss = || [plan(&["no-such-runner"]), mend(), approve(CHECK)];
    let early = pair(&project(), boss(), [say("BLOCKED: no runner"), fix()]).ok();
    assert_has(early.of("boss")[1].last(), "the very same output");
    let late = pair(&project(), boss(), [fix(), say("BLOCKED: no runner")]).ok();
    assert_eq!([&early.ending()["outcome"], &late.ending()["outcome"]], ["verified", "reviewed"]);
    assert_has(late.of("boss")[2].last(), "was not run before the work");
    assert_eq!(late.ending()["answer"], "BLOCKED: no runner", "the Worker was asked again");

    let lab = project();
    pair(lab.config("workflow.checks = ['false']"), boss(), [fix()]).exits(1);
}

#[test]
fn roles_are_enforced_when_a_tool_is_called() {
    let lab = project();
    let looks = together(
        (0..4).map(|line| call("read_file", json!({ "path": "sum.sh", "limit": line + 1 }))),
    );
    let boss = [
        together([write("a", "x"), shell("touch b"), approve(CHECK)]),
        looks,
        plan(&[CHECK]),
        approve(CHECK),
    ];
    let worker =
        [approve(CHECK), call("update_goal", json!({ "status": "blocked", "reason": "x" })), fix()];
    let run = pair(&lab, boss, worker).ok();

    let results = run.of("boss")[2].results();
    assert!(
        results[..3].iter().chain(&run.results()[..2]).all(|result| result.starts_with("Error"))
    );
    assert!(
        results[5].starts_with("echo") && results[6].contains("used all your reads"),
        "{results:?}"
    );
    assert!(!lab.has("a") && !lab.has("b"));
}

#[test]
fn replies_in_text_count_but_bare_words_cannot_approve() {
    let plan = say(&format!(
        "Plan:\n```json\n{}\n```",
        json!({ "summary": "s", "steps": ["a"], "checks": [CHECK] })
    ));
    let approval = json!({ "decision": "approve", "reason": "ok", "audit": [{ "requirement": "r", "evidence": [CHECK] }] });
    let run = pair(
        &project(),
        [plan, say("REVISE: add a comment"), say("APPROVE"), say(&approval.to_string())],
        [fix()],
    )
    .ok();
    assert_has(run.of("worker").last().unwrap().last(), "add a comment");
    assert_has(run.of("boss")[3].last(), "plain words can neither approve nor block");
    assert!(run.of("boss")[1..].windows(2).all(|pair| pair[1].extends(pair[0])));
}

#[test]
fn a_failing_worker_gets_advice_then_a_fresh_start_then_a_stronger_model() {
    let lab = project();
    lab.config("workflow.retries = 0\nagents.stronger.model = 'lab/strong'")
        .server
        .script("strong", [fix()]);
    let advice =
        ["first advice", "second advice", "third advice"].map(|words| decide("revise", words));
    let boss = [&[plan(&[CHECK])], &advice[..], &[approve(CHECK)]].concat();
    let run = pair(
        &lab,
        boss,
        [write("mess", "x"), say("One."), say("Two."), shell("ls"), write("mess2", "x")],
    )
    .ok();

    let worker = run.of("worker");
    assert_has(worker[2].last(), "first advice");
    assert!(
        worker[3].text().contains("second advice")
            && worker[3].text().contains("Change the sign")
            && worker[3].results().is_empty()
    );
    assert_lacks(&worker[4].results()[0], "mess");
    assert_has(&run.of("strong")[0].text(), "third advice");
    assert_eq!(
        run.ending()["receipt"]["files"],
        json!([{ "path": "sum.sh", "change": "modified" }])
    );

    lab.deepreef(&["undo", "--yes"]).ok();
    lab.deepreef(&["undo", "--yes"]).ok();
    assert!(lab.has("mess2"), "the abandoned attempt can be recovered");
}

#[test]
fn a_stalled_worker_goes_to_the_supervisor_and_rounds_are_bounded() {
    let lab = project();
    lab.config("workflow = { rounds = 2, retries = 0 }");
    let boss = [vec![plan(&[CHECK])], vec![decide("continue", "look elsewhere"); 9]].concat();
    let run = pair(&lab, boss, vec![read("sum.sh"); 4]).exits(1);
    assert_has(run.of("boss")[1].last(), "The Worker stalled");
    assert_has(run.ending()["reason"].as_str().unwrap(), "after 2 round(s)");
}

#[test]
fn blocked_takes_the_same_blocker_three_times() {
    let boss =
        [vec![plan(&[CHECK])], vec![decide("blocked", "the database password is missing"); 3]]
            .concat();
    let run = pair(&project(), boss, vec![say("BLOCKED: no password"); 3]).exits(3);
    assert_eq!((run.of("worker").len(), &run.ending()["status"]), (3, &json!("blocked")));
}

#[test]
fn ask_user_waits_on_a_terminal_and_across_a_restart() {
    let boss = || [plan(&[CHECK]), decide("ask_user", "Signed or unsigned?"), approve(CHECK)];
    let lab = project();
    assert_eq!(pair(&lab, boss(), [fix()]).exits(3).ending()["reason"], "Signed or unsigned?");
    assert_eq!(lab.auto_flags(&["--json", "--continue"]).exits(3).requests.len(), 0);
    let resumed = lab.auto_flags(&["--json", "--continue", "Signed."]).ok();
    assert!(
        ["worker", "boss"]
            .iter()
            .all(|model| resumed.of(model)[0].text().contains("The user answered: Signed."))
    );
    assert_has(resumed.of("boss")[0].last(), "+echo $(($1 + $2))");

    let lab = project();
    lab.server.script("boss", boss());
    let mut terminal =
        Terminal::open(&lab, &[&AUTO[..], &PAIR[1..], &["Do it."]].concat(), [fix()]);
    terminal.wait_for("Your answer: ");
    terminal.press("Unsigned.\n");
    terminal.wait_for("✓ verified");
    assert_has(terminal.finish(&lab).ok().of("worker")[2].last(), "Unsigned.");
}

#[test]
fn a_kill_in_any_phase_resumes_and_completes_only_if_the_files_are_right() {
    for (moment, phase) in [
        ("plan", "supervisor_analyse"),
        ("baseline", "worker_do"),
        ("work", "worker_do"),
        ("check", "worker_report"),
        ("review", "supervisor_check"),
        ("advice", "supervisor_intervene"),
    ] {
        for is_broken_meanwhile in [false, true] {
            let lab = project();
            lab.config("workflow.retries = 0").file(".gitignore", "hold*\n");
            let check = format!("if [ -e hold ]; then touch holding; sleep 90; fi; {CHECK}");
            let hang = || Reply::Hang(Vec::new());
            let (boss, worker) = match moment {
                "plan" => (vec![hang()], vec![]),
                "work" => (vec![plan(&[&check])], vec![write("note", "x"), hang()]),
                "check" => (vec![plan(&[&check])], vec![fix(), shell("touch hold")]),
                "advice" => (vec![plan(&[&check]), hang()], vec![]),
                _ => (vec![plan(&[&check]), hang()], vec![fix()]),
            };
            if moment == "baseline" {
                lab.file("hold", "");
            }
            let requests = match moment {
                "plan" => 1,
                "work" | "advice" => 3,
                "review" => 4,
                _ => usize::MAX,
            };
            lab.server.script("boss", boss);
            lab.server.script("worker", worker);
            let agent = lab
                .command(&[&AUTO[..], &PAIR, &["Make the sum right."]].concat())
                .spawn()
                .unwrap();
            eventually(moment, || lab.has("holding") || lab.server.requests().len() == requests);
            signal(&agent, Signal::KILL);
            lab.finish(agent);
            assert_has(&lab.deepreef(&["session", "goal"]).ok().stdout, phase);

            fs::remove_file(lab.work.join("hold")).ok();
            if is_broken_meanwhile {
                lab.file("sum.sh", "echo 0\n");
            }
            let mut has_advised = false;
            lab.server.respond("boss", move |request| {
                match request.tools().contains(&"submit_plan") {
                    true => plan(&[&check]),
                    false
                        if request.last().contains("FAILS")
                            && !std::mem::replace(&mut has_advised, true) =>
                    {
                        decide("revise", "Fix it.")
                    }
                    false => approve(&check),
                }
            });
            let run = lab
                .auto_with(&["--json", "--continue"], [fix()])
                .exits(i32::from(is_broken_meanwhile));
            assert_eq!(run.ending()["outcome"] == "verified", !is_broken_meanwhile, "{moment}");
        }
    }
}

#[test]
fn one_model_with_a_check_gets_its_failures_and_the_exit_status_tells_the_truth() {
    let flags = ["--json", "--check", CHECK, "Make the sum right."];
    let run = project().auto_with(&flags, [say("Done, tests pass."), fix()]).ok();
    assert_has(run.requests[1].last(), "wrong sum");
    assert_eq!(run.ending()["outcome"], "verified");
    assert_eq!(
        project().auto_with(&flags, []).exits(1).ending()["receipt"]["checks"][0]["after"],
        "failed"
    );
}

#[test]
fn checks_and_protection_come_from_config_too_and_the_users_own_need_no_approval() {
    let lab = project();
    lab.config(&format!("workflow = {{ checks = ['{CHECK}'], protect = ['tests'], way = 'alone' }}\npermissions.allow = ['edit_file']\nagents.supervisor.model = 'lab/boss'"));
    let run = lab.play(&["run", "--trust", "Do it."], [edit("tests/sum.sh", "5", "6"), fix()]).ok();
    assert_has(&run.results()[0], "is protected");
    assert_has(&run.stderr, "failed → passed");
    assert!(run.of("boss").is_empty());
}

#[test]
fn in_locked_mode_the_work_is_remembered_across_a_restart_and_can_be_started_over() {
    let lab = project();
    if lab.has_tier("namespaces") {
        lab.config("workflow = { retries = 0, rounds = 2 }");
        lab.server.script("boss", [plan(&[CHECK]), decide("revise", "Again."), approve(CHECK)]);
        lab.play(
            &[&["run", "--max-steps", "2"], &PAIR[..], &["Do it."]].concat(),
            [write("mess", "x")],
        )
        .exits(4);
        let run =
            lab.play(&["run", "--json", "--continue"], [say("No luck."), shell("ls"), fix()]).ok();
        assert_has(run.of("boss")[0].last(), "mess (added)");
        assert_eq!(run.results()[0], "sum.sh\ntests\n[exit status 0]");
        assert_eq!(
            run.ending()["receipt"]["files"],
            json!([{ "path": "sum.sh", "change": "modified" }])
        );
    }
}
