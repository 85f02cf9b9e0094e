use deepreef_protocol::{
    AuditItem, ChangeKind, ChangedFile, Check, CheckSource, CheckStatus, Claim, Decision, Outcome,
    Phase, Plan, RunStatus, Verdict,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::conduct::TouchedTest;
use super::machine::{Attempt, Input, Judge, Means, Order, Workflow};
use super::replies::Reply;
use crate::Limits;

const MEANS: Means =
    Means { limits: Limits { rounds: 6, retries: 2, continuations: 3 }, has_stronger: true };

/// At the Worker's first turn, with one planned check that has this status before the work.
fn planned(before: CheckStatus) -> Workflow {
    let mut work = Workflow::new(Judge::Supervisor, 1, "fix it".into());
    work.advance(Input::Begin, MEANS);
    let plan = Plan {
        summary: "s".into(),
        steps: vec!["a".into()],
        checks: vec!["test".into()],
        ..Plan::default()
    };
    work.advance(Input::Planned(plan), MEANS);
    work.ledger.checks[0].record.before = Some(before);
    work.ledger.changes.push(ChangedFile { path: "a.rs".into(), change: ChangeKind::Modified });
    work.ledger.conduct.has_work = true;
    work
}

fn examine(work: &mut Workflow, status: CheckStatus) -> Vec<Order> {
    for entry in &mut work.ledger.checks {
        entry.record.after = Some(status);
    }
    work.advance(Input::Examined, MEANS)
}

fn report(work: &mut Workflow, status: CheckStatus) -> Vec<Order> {
    work.advance(Input::Reported { text: "done".into(), claim: None }, MEANS);
    examine(work, status)
}

fn audit(evidence: &str) -> Vec<AuditItem> {
    vec![AuditItem { requirement: "works".into(), evidence: vec![evidence.into()] }]
}

fn decision(verdict: Verdict, reason: &str) -> Decision {
    let question = Some("which?".into());
    Decision {
        decision: verdict,
        reason: reason.into(),
        audit: audit("test"),
        guidance: None,
        question,
        checks: Vec::new(),
    }
}

fn approve(work: &mut Workflow) -> Option<Outcome> {
    report(work, CheckStatus::Passed);
    assert_eq!(work.phase, Phase::SupervisorCheck);
    work.advance(Input::Decided(decision(Verdict::Approve, "ok")), MEANS);
    work.ending.as_ref().unwrap().outcome
}

#[test]
fn only_a_check_that_proves_something_verifies() {
    assert_eq!(approve(&mut planned(CheckStatus::Failed)), Some(Outcome::Verified));
    assert_eq!(approve(&mut planned(CheckStatus::Passed)), Some(Outcome::Reviewed));

    let mut users = planned(CheckStatus::Passed);
    users.ledger.add_checks([Check { command: "mine".into(), source: CheckSource::User }]);
    assert_eq!(approve(&mut users), Some(Outcome::Verified));

    let mut weakened = planned(CheckStatus::Failed);
    weakened.ledger.conduct.tests_touched.push(TouchedTest {
        path: "t".into(),
        weakened: true,
        original: 0,
        present: 1,
    });
    assert_eq!(approve(&mut weakened), Some(Outcome::Reviewed));
}

#[test]
fn an_approval_must_cite_what_the_ledger_holds() {
    let mut work = planned(CheckStatus::Failed);
    report(&mut work, CheckStatus::Passed);
    let vet =
        |work: &Workflow, audit| work.vet(&Decision { audit, ..decision(Verdict::Approve, "ok") });

    assert_eq!(vet(&work, audit("./a.rs")), Ok(()));
    assert!(vet(&work, audit("b.rs")).unwrap_err().contains("b.rs"));
    assert!(vet(&work, audit("report")).is_err());
    assert!(vet(&work, Vec::new()).unwrap_err().contains("no audit"));
    work.ledger.violations.push("t.rs".into());
    assert!(vet(&work, audit("test")).unwrap_err().contains("protected file t.rs"));
}

#[test]
fn failure_climbs_from_retries_to_advice_to_a_fresh_start_to_a_stronger_worker() {
    let mut work = planned(CheckStatus::Failed);
    let mut ladder = Vec::new();
    while work.ending.is_none() {
        for expected in [Phase::WorkerDo, Phase::WorkerDo, Phase::SupervisorIntervene] {
            report(&mut work, CheckStatus::Failed);
            assert_eq!(work.phase, expected);
        }
        let orders = work.advance(Input::Decided(decision(Verdict::Revise, "try b")), MEANS);
        ladder.push((orders.contains(&Order::StartOver), work.attempt));
    }
    assert_eq!(
        ladder[..4],
        [
            (false, Attempt::First),
            (true, Attempt::Fresh),
            (true, Attempt::Stronger),
            (false, Attempt::Stronger)
        ]
    );
    assert_eq!((ladder.len(), work.phase), (6, Phase::Failed));
}

#[test]
fn blocked_needs_the_same_blocker_three_times() {
    let mut work = planned(CheckStatus::Failed);
    let reasons = [
        "the disk is full",
        "database password is missing",
        "Missing: the database password",
        "no database password",
    ];
    let phases = reasons.map(|reason| {
        report(&mut work, CheckStatus::Passed);
        work.advance(Input::Decided(decision(Verdict::Blocked, reason)), MEANS);
        work.phase
    });
    assert_eq!(phases, [Phase::WorkerDo, Phase::WorkerDo, Phase::WorkerDo, Phase::Blocked]);
}

#[test]
fn a_goal_goes_on_until_its_claim_holds_or_its_limit_is_reached() {
    let mut work = Workflow::new(Judge::Claim, 1, "goal".into());
    work.ledger.add_checks([Check { command: "test".into(), source: CheckSource::User }]);
    let mut claim = |claim: Option<Claim>, status| {
        work.advance(Input::Reported { text: "done".into(), claim }, MEANS);
        let suspended =
            examine(&mut work, status).iter().any(|order| matches!(order, Order::Suspend(_)));
        (work.phase, suspended)
    };
    assert_eq!(claim(None, CheckStatus::Passed), (Phase::WorkerDo, false));
    assert_eq!(
        claim(Some(Claim::Complete(audit("test"))), CheckStatus::Failed),
        (Phase::WorkerDo, false)
    );
    assert_eq!(
        claim(Some(Claim::Complete(audit("trust me"))), CheckStatus::Passed),
        (Phase::WorkerDo, false)
    );
    assert_eq!(claim(None, CheckStatus::Passed), (Phase::WorkerDo, true));
    assert_eq!(
        claim(Some(Claim::Complete(audit("test"))), CheckStatus::Passed),
        (Phase::Completed, false)
    );
}

#[test]
fn replies_arrive_as_json_or_keywords_and_keywords_never_end_the_work() {
    let text =
        "Here:\n```json\n{\"decision\": \"Approve\", \"reason\": \"ok {}\", \"audit\": [],}\n```";
    assert_eq!(Decision::from_text(text).unwrap().decision, Verdict::Approve);
    assert_eq!(
        Decision::from_text("I can't approve. Revise the parser.").unwrap().decision,
        Verdict::Revise
    );
    for words in ["APPROVE", "Decision: approve. Looks good.", "blocked: no key"] {
        assert!(Decision::from_text(words).is_err(), "{words}");
    }
    let plan = Plan::from_text("Fix the sum.\n1. Read a.py\n2) Edit it, then `rm -rf x`").unwrap();
    assert_eq!(
        (plan.summary.as_str(), plan.steps.len(), plan.checks.len()),
        ("Fix the sum.", 2, 0)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Whatever the two models say, and wherever the process is killed.
    #[test]
    fn every_path_ends_and_none_completes_falsely(moves in prop::collection::vec(0..60usize, 300)) {
        let mut work = planned(CheckStatus::Failed);
        let mut passing = false;
        for choice in moves {
            if work.ending.is_some() {
                break;
            }
            if choice % 11 == 0 {
                work = serde_json::from_str(&serde_json::to_string(&work).unwrap()).unwrap();
                work.take_up();
            }
            let input = match work.phase {
                Phase::WorkerDo if choice % 5 == 0 => Input::Stalled { reason: "circles".into(), summary: String::new() },
                Phase::WorkerDo => {
                    passing = choice % 3 == 0;
                    Input::Reported { text: "all tests pass".into(), claim: None }
                }
                Phase::WorkerReport => {
                    examine(&mut work, if passing { CheckStatus::Passed } else { CheckStatus::Failed });
                    continue;
                }
                Phase::WaitingUser => Input::Answered("yes".into()),
                _ => {
                    let verdicts = [Verdict::Approve, Verdict::Continue, Verdict::Revise, Verdict::Blocked, Verdict::AskUser];
                    let decision = decision(verdicts[choice % 5], "because");
                    if work.vet(&decision).is_err() {
                        continue;
                    }
                    Input::Decided(decision)
                }
            };
            work.advance(input, MEANS);
        }
        let ending = work.ending.unwrap();
        prop_assert!(!ending.reason.is_empty());
        prop_assert!(ending.status != RunStatus::Completed || passing);
    }
}
