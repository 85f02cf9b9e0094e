//! What one session can say to the editor, and ask of it.

use agent_client_protocol::Client;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, ElicitationAction, ElicitationContentValue, ElicitationFormMode,
    ElicitationSchema, ElicitationSessionScope, PermissionOption, PermissionOptionKind,
    RequestPermissionOutcome, RequestPermissionRequest, SessionId, SessionNotification,
    SessionUpdate, ToolCallUpdate,
};
use deepreef_protocol::{Answer, Operation, Scope};

const REFUSE: &str = "refuse";
const ANSWER: &str = "answer";

#[derive(Clone)]
pub struct Editor {
    pub connection: ConnectionTo<Client>,
    pub session: SessionId,
    /// It can show a form, and so take an answer in the middle of a run.
    pub has_forms: bool,
}

impl Editor {
    /// An editor that has gone has also closed every session.
    pub fn send(&self, update: SessionUpdate) {
        let notification = SessionNotification::new(self.session.clone(), update);
        self.connection.send_notification(notification).ok();
    }

    /// Asks for a yes in one of `scopes`. `None` says that the user has cancelled the turn.
    /// Dropping the future withdraws the question.
    pub fn permit(
        &self,
        call: ToolCallUpdate,
        scopes: Vec<(Scope, String)>,
    ) -> impl Future<Output = Option<Answer>> + use<> {
        let allow = |(scope, label): &(Scope, String)| {
            let kind = match scope {
                Scope::Once => PermissionOptionKind::AllowOnce,
                Scope::Run | Scope::Session | Scope::Always => PermissionOptionKind::AllowAlways,
            };
            PermissionOption::new(option_id(*scope), label, kind)
        };
        let refuse = PermissionOption::new(REFUSE, "Refuse", PermissionOptionKind::RejectOnce);
        let options = scopes.iter().map(allow).chain([refuse]).collect();
        let request = RequestPermissionRequest::new(self.session.clone(), call, options);
        let sent = self.connection.send_request(request);
        async move {
            let Ok(response) = sent.block_task().await else { return Some(Answer::Nobody) };
            let RequestPermissionOutcome::Selected(selected) = response.outcome else {
                return None;
            };
            let chosen =
                scopes.iter().find(|(scope, _)| option_id(*scope) == &*selected.option_id.0);
            Some(
                chosen
                    .map_or(Answer::Refuse { reason: None }, |&(scope, _)| Answer::Allow { scope }),
            )
        }
    }

    /// Without an answer the run ends, and takes the next prompt for it.
    pub fn question(&self, id: u64, question: &str) -> impl Future<Output = Operation> + use<> {
        let sent = self.has_forms.then(|| {
            let scope = ElicitationSessionScope::new(self.session.clone());
            let form =
                ElicitationFormMode::new(scope, ElicitationSchema::new().string(ANSWER, true));
            self.connection.send_request(CreateElicitationRequest::new(form, question))
        });
        let answer = async move {
            let ElicitationAction::Accept(form) = sent?.block_task().await.ok()?.action else {
                return None;
            };
            match form.content?.remove(ANSWER)? {
                ElicitationContentValue::String(text) if !text.trim().is_empty() => Some(text),
                _ => None,
            }
        };
        async move { Operation::Reply { id, text: answer.await } }
    }
}

fn option_id(scope: Scope) -> &'static str {
    match scope {
        Scope::Once => "once",
        Scope::Run => "run",
        Scope::Session => "session",
        Scope::Always => "always",
    }
}
