//! Guided work: the host drives, and a model that cannot use tools only writes code.
//!
//! [`locate`] ranks the code that may be at fault as [`Target`](target::Target)s. [`search`] asks the
//! model about one at a time, in the words of [`prompt`], and makes candidates of each reply.
//! [`trial`] checks a candidate on a scratch copy. Only the best one is written to the workspace,
//! as one patch through the gate.

mod blocks;
mod branches;
mod draft;
mod edits;
mod excerpt;
mod graph;
mod lead;
mod locate;
mod prompt;
mod requested;
mod search;
mod sources;
mod target;
mod trial;

use std::sync::Arc;
use std::time::Duration;

use deepreef_protocol::{Check, Gist};

use crate::agent::Agent;
use crate::run::{Run, Stop};
use crate::test_results::{Excuse, TestResults};
use search::{Search, Version};
use sources::Sources;
use trial::Trials;

/// What guided work is to achieve.
pub struct Assignment {
    pub request: String,
    /// What a Supervisor has said of where to look.
    pub advice: String,
    /// Though no test fails, a definition that the request names may be changed.
    pub may_rewrite_named: bool,
    /// What the model said in the place of making the change. Its code is the first candidate.
    pub first_reply: Option<String>,
    pub checks: Vec<GuidedCheck>,
}

/// A check, and how it went on the files as they are.
pub struct GuidedCheck {
    pub check: Check,
    pub results: TestResults,
    /// The failing tests that need not pass.
    pub excused: Vec<Excuse>,
    /// The silence after which that run would have been stopped.
    pub silence_limit: Duration,
}

/// How guided work ended.
pub struct Conclusion {
    /// For the user and the Supervisor.
    pub account: String,
    /// Nothing that was asked for is known to be missing.
    pub is_done: bool,
    /// The paths that were written.
    pub changed: Vec<String>,
}

/// `None` if there is no code to ask the model about.
pub async fn work(
    run: &Arc<Run>,
    agent: &mut Agent,
    assignment: Assignment,
) -> Result<Option<Conclusion>, Stop> {
    let trials = Trials::new(run, &assignment.checks);
    let results = trials.first_results();
    let sources = Sources::load(run, &assignment, &results).await?;
    let start = Arc::new(Version::first(sources, results));

    let mut search = Search::new(run, agent, &assignment, trials, Arc::clone(&start));
    let searched = async {
        if !search.add_leads(&start).await? {
            return Ok(false);
        }
        if assignment.first_reply.is_some() {
            run.session.journal.notice(Gist::NowGuided);
        }
        search.run_to_end().await.map(|()| true)
    };
    let searched: Result<bool, Stop> = searched.await;
    run.discard_scratch().await?;
    if !searched? {
        return Ok(None);
    }

    let (best, mut is_done, mut account) = search.finish();
    let mut changed: Vec<_> = best.sources.changed().keys().cloned().collect();
    let patch: String =
        changed.iter().map(|path| best.sources.diff(&start.sources, path)).collect();
    if !changed.is_empty()
        && let Err(why) = agent.apply_patch(&patch).await
    {
        run.may_act()?;
        account = format!("A change was found, but not written. {why}\n\n```diff\n{patch}```");
        (is_done, changed) = (false, Vec::new());
    }
    agent.conclude(&account);
    Ok(Some(Conclusion { account, is_done, changed }))
}
