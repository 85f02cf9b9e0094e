//! A prompt, from the editor's request to the reason that it stopped for.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{ContentBlock, PromptResponse, StopReason};
use deepreef_protocol::{
    CancellationToken, Operation, RunFinished, RunStatus, Task, UserMessage, inert,
};
use serde_json::json;

use super::Session;
use super::handle::Prompt;
use crate::errors::failed;
use crate::prompt;
use crate::view::meta;

impl Session<'_> {
    pub(super) async fn take_turn(&mut self, Prompt { blocks, cancel, responder }: Prompt) {
        self.cancel = cancel.clone();
        let withdrawal = responder.cancellation();
        let withdrawn = async {
            withdrawal.cancelled().await;
            cancel.cancel();
            std::future::pending().await
        };
        let result =
            tokio::select! { result = self.answer(blocks) => result, never = withdrawn => never };
        self.view.end_turn();
        self.cancel = CancellationToken::new();
        responder.respond_with_result(response(result, cancel.is_cancelled())).ok();
    }

    async fn answer(&mut self, blocks: Vec<ContentBlock>) -> Result<Option<RunFinished>> {
        if self.cancel.is_cancelled() {
            return Ok(None);
        }
        let typed = prompt::typed(&blocks);
        let message = prompt::message(blocks, &self.folder)?;
        for text in std::mem::take(&mut self.notices) {
            self.view.notice(&text);
        }
        self.obey(typed.trim(), message).await
    }

    pub(super) async fn start(
        &mut self,
        prompt: Option<UserMessage>,
        persist: bool,
    ) -> Result<Option<RunFinished>> {
        let task = Task { prompt, persist, ..self.task.clone() };
        Ok(self.perform(Operation::Start(task)).await?.run)
    }
}

/// The protocol has no reason for work that failed: `end_turn` is a success, and `refusal` tells the
/// editor that the prompt is forgotten. So such a run is an error.
fn response(result: Result<Option<RunFinished>>, is_cancelled: bool) -> Result<PromptResponse> {
    let run = match result {
        Ok(Some(run)) => run,
        _ if is_cancelled => return Ok(PromptResponse::new(StopReason::Cancelled)),
        other => return other.map(|_| PromptResponse::new(StopReason::EndTurn)),
    };
    let RunFinished { status, reason, outcome, receipt, .. } = run;
    let facts =
        meta(json!({ "status": status, "reason": reason, "outcome": outcome, "receipt": receipt }));
    let stop = match status {
        _ if is_cancelled => StopReason::Cancelled,
        RunStatus::Cancelled => StopReason::Cancelled,
        // With a question open, it is the user's turn.
        RunStatus::Completed | RunStatus::NeedsUser => StopReason::EndTurn,
        RunStatus::StepLimit => StopReason::MaxTurnRequests,
        RunStatus::BudgetLimited => StopReason::MaxTokens,
        RunStatus::Failed | RunStatus::Stalled | RunStatus::Blocked | RunStatus::UsageLimited => {
            return Err(failed(format!("{status}: {}", inert(&reason))).data(json!(facts)));
        }
    };
    Ok(PromptResponse::new(stop).meta(facts))
}
