//! What the host tells the user, so that a client can put it in its own language and terms.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::Revision;

/// English text, and what it means if it is a common one. It is stored as the text alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Remark {
    text: String,
    #[serde(skip)]
    gist: Option<Box<Gist>>,
}

impl Remark {
    pub fn gist(&self) -> Option<&Gist> {
        self.gist.as_deref()
    }
}

impl From<Gist> for Remark {
    fn from(gist: Gist) -> Self {
        Self { text: gist.to_string(), gist: Some(Box::new(gist)) }
    }
}

impl From<String> for Remark {
    fn from(text: String) -> Self {
        Self { text, gist: None }
    }
}

impl From<&String> for Remark {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&str> for Remark {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Remark> for String {
    fn from(remark: Remark) -> Self {
        remark.text
    }
}

impl Deref for Remark {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Gist {
    // Why an approval is needed
    #[error("Edits need approval in ask mode.")]
    EditsAsk,
    #[error("Commands need approval in ask mode.")]
    CommandsAsk,
    #[error("The command asks for the network.")]
    UsesNetwork,
    #[error("The command changes the git repository.")]
    ChangesGit,
    #[error("The command asks for the network and changes the git repository.")]
    UsesNetworkAndChangesGit,
    #[error("The command asks to run outside the jail, with all your rights.")]
    LeavesJail,
    #[error(
        "This machine's jail is weaker than usual and has not been accepted (`deepreef doctor`, `--accept-jail landlock`)."
    )]
    WeakJail,
    #[error(
        "This machine has no jail, so the command would run with all your rights (`deepreef doctor`, `--accept-jail none`)."
    )]
    NoJail,
    #[error("What this runs cannot be told in advance, and `{rule}` might forbid it.")]
    MightBeDenied { rule: String },
    #[error("The rule `{rule}` in permissions.ask applies.")]
    RuleAsks { rule: String },
    #[error("{path} has a hard link that may lie outside the workspace and would change too.")]
    HardLinked { path: String },
    #[error("The tool asks to reach {host}.")]
    Reaches { host: String },
    #[error(
        "Its server can change things. The rule `{tool}` under permissions.allow would allow it."
    )]
    ServerCanChange { tool: String },
    #[error(
        "Its server uses the network. The rule `{tool}` under permissions.allow would allow it."
    )]
    ServerUsesNetwork { tool: String },
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))]
    Several(Vec<Gist>),

    // Why a run ended as it did
    #[error("`{check}` passes on the final files")]
    Passes { check: String },
    #[error("no check was run")]
    NoCheck,
    #[error("the checks pass, but none was seen to fail before the work")]
    NeverFailed,
    #[error("the checks failed and now pass, but no file that the host follows has changed")]
    PassesUnchanged,
    #[error("the checks pass, but the test {path} was itself changed")]
    TestChanged { path: String },
    #[error("the checks pass, but {path} changed each time that they ran")]
    KeptChanging { path: String },
    #[error("the checks pass, but what an interrupted run did to the tests is not known")]
    PartlyUnseen,
    #[error(
        "`{check}` fails only in what failed before the work, and the request is not about that"
    )]
    FailedBefore { check: String },
    #[error("the model gave no change that could be used")]
    NoCandidate,
    #[error("the check `{check}` does not pass")]
    Fails { check: String },
    #[error("the protected file {path} was changed")]
    ProtectedChanged { path: String },
    #[error("not approved after {rounds} round(s): {reason}")]
    NotApproved { rounds: u32, reason: String },
    #[error("three steps in a row brought nothing new")]
    NothingNew,
    #[error("six calls in a row were refused, malformed or timed out")]
    CallsKeptFailing,
    #[error("the model's reply was empty")]
    EmptyReply,
    #[error("the goal went on by itself {times} times and is not complete")]
    WentOn { times: u32 },
    #[error("reached the limit of {limit} step{}", if *limit == 1 { "" } else { "s" })]
    StepsSpent { limit: u32 },
    #[error("the token budget is spent: {used} of {limit}")]
    TokensSpent { used: u64, limit: u64 },
    #[error("the cost budget is spent: ${used:.4} of ${limit}")]
    MoneySpent { used: f64, limit: f64 },
    #[error("cancelled by the user")]
    Cancelled,

    // News
    #[error(
        "Your folder is untouched: any changes are in a private copy, and are not applied yet. \
         `deepreef apply {session}` shows them and applies them."
    )]
    InPrivateCopy { session: String },
    #[error("It will leave out what is ignored, though the work may need it: {paths}.")]
    LeavesOut { paths: String },
    #[error("Going on with the unfinished goal. `deepreef session goal clear` drops it.")]
    GoalGoesOn,
    #[error("The files changed after the checks, so they run again.")]
    ChangedAfterChecks,
    #[error(
        "`{command}` is too slow to run unasked, so only tests of the changed files are run, if \
         there are any. To run it all, give it to --check, or to `deepreef check` for good."
    )]
    TestsAreSlow { command: String },
    #[error("`{command}` was not allowed to run, so the work is not checked.")]
    TestsNotRun { command: String },
    #[error(
        "The model has changed no file, so the host now finds the code and asks it for that alone."
    )]
    NowGuided,
    #[error("In this folder, a task with no check runs no tests.")]
    TestsOff,
    #[error("In this folder, a task with no check is checked with `{command}`.")]
    TestsChosen { command: String },
    #[error(
        "In this folder, a task with no check is checked with the tests that deepreef finds{}.",
        command.iter().map(|command| format!(", last `{command}`")).collect::<String>()
    )]
    TestsFound { command: Option<String> },
    #[error("Waiting for the server to load {model}.")]
    Loading { model: String },
    #[error("The key is stored, and is sent only to {origin}.")]
    KeyStored { origin: String },

    // Undo, redo and apply
    #[error("The task was {label:?}.")]
    OfTask { label: String },
    #[error("{path} is inferred: it changed while a command ran.")]
    Inferred { path: String },
    #[error("{path} is not covered.")]
    NotCovered { path: String },
    #[error("A command of this run had not ended. Its last changes may not be covered.")]
    Interrupted,
    #[error(
        "An ignored database or secret file is left, since you may have written it too. To get the old one, move this one away before you undo; if you have undone already, `--redo` first."
    )]
    InTheWay,
    #[error("Every file is already as this would leave it.")]
    AlreadyMade,
    #[error(
        "Never covered: what commands did to build output, dependencies and large ignored folders, to files over {mib} MiB, to .git, or outside this folder."
    )]
    NeverCovered { mib: u64 },
    #[error("{}", match .0 {
        Revision::Undo => "Undone. `deepreef undo --redo` brings it back.",
        Revision::Redo => "Redone.",
        Revision::Apply => "Applied. `deepreef undo` takes it back.",
    })]
    Revised(Revision),
    #[error("there is nothing to {}", match .0 {
        Revision::Undo => "undo in this folder; -C names the one that the run was in",
        Revision::Redo => "redo in this folder; -C names the one that the run was in",
        Revision::Apply => "apply",
    })]
    NothingTo(Revision),

    // Refusals
    #[error("that has to wait until the run ends")]
    MustWait,
    #[error("that needs a Supervisor: pass --supervisor, or set agents.supervisor.model")]
    NeedsSupervisor,
    #[error(
        "this session has changes in its private copy: run `deepreef apply` first, or go on in locked mode"
    )]
    Unapplied,
    #[error("{model} does not take images")]
    TakesNoImages { model: String },
    #[error("the context is known after the first request")]
    NoContextYet,
    #[error("there is no conversation to compact")]
    NothingToCompact,
    #[error("The conversation is too short to gain from a summary.")]
    TooShortToCompact,
}
