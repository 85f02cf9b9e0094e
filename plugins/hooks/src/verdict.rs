//! From how a command ended to a verdict. Whatever is not plainly a pass is a refusal or a failure,
//! and the host treats a guard's failure as a refusal.

use deepreef_sdk::hooks::{Event, Verdict};
use deepreef_sdk::process::Status;
use deepreef_sdk::{FailureKind, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::exchange::Ending;

const REFUSAL_STATUS: i32 = 2;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    r#continue: Option<bool>,
    stop_reason: Option<String>,
    decision: Option<Decision>,
    reason: Option<String>,
    system_message: Option<String>,
    hook_specific_output: Option<Specific>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Specific {
    permission_decision: Option<Decision>,
    permission_decision_reason: Option<String>,
    updated_input: Option<IgnoredAny>,
    additional_context: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    /// It grants nothing: the mode and the rules still decide.
    #[serde(alias = "approve")]
    Allow,
    /// A hook has no way to ask, and with nobody to ask the answer is no.
    #[serde(alias = "block", alias = "ask")]
    Deny,
}

pub fn of(event: &Event, Ending { status, stdout, stderr }: &Ending) -> Result<Verdict> {
    let said = if stderr.is_empty() { stdout } else { stderr };
    let failed =
        |how: String| Err(FailureKind::Failed.because(format!("{how}. {said}").trim_end()));
    let can_refuse = !matches!(event, Event::SessionStart | Event::SessionEnd);
    match *status {
        Status::Exited(0) => {}
        Status::Exited(REFUSAL_STATUS) if can_refuse => return Ok(refusal(Some(said.clone()))),
        Status::Exited(code) => return failed(format!("It ended with exit status {code}")),
        Status::Signalled(signal) => return failed(format!("It was ended by signal {signal}")),
        Status::Running => return failed("It did not end".to_owned()),
    }
    if !stdout.starts_with('{') {
        return Ok(context(Some(stdout.clone())));
    }
    match serde_json::from_str::<Answer>(stdout) {
        Ok(answer) => Ok(answer.verdict(event)),
        Err(error) => failed(format!("Its output cannot be read as a JSON answer: {error}")),
    }
}

impl Answer {
    fn verdict(self, event: &Event) -> Verdict {
        let specific = self.hook_specific_output.unwrap_or_default();
        if self.r#continue == Some(false) {
            let is_stopping = matches!(event, Event::Stop(_));
            return if is_stopping { Verdict::Proceed } else { refusal(self.stop_reason) };
        }
        if [self.decision, specific.permission_decision].contains(&Some(Decision::Deny)) {
            return refusal(
                specific.permission_decision_reason.or(self.reason).or(self.system_message),
            );
        }
        if specific.updated_input.is_some() {
            return Verdict::Refuse(
                "It wants other arguments, and a hook cannot change them.".into(),
            );
        }
        context(specific.additional_context.or(self.system_message))
    }
}

fn refusal(why: Option<String>) -> Verdict {
    Verdict::Refuse(why.filter(|why| !why.is_empty()).unwrap_or("It gave no reason.".to_owned()))
}

fn context(text: Option<String>) -> Verdict {
    text.filter(|text| !text.is_empty()).map_or(Verdict::Proceed, Verdict::AddContext)
}
