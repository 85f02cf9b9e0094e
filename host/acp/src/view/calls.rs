//! Tool calls, checks and the host's own questions, each as one tool call of the editor's.

use agent_client_protocol::v1::schema::{
    SessionUpdate, ToolCall, ToolCallContent, ToolCallId, ToolCallLocation, ToolCallStatus,
    ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use deepreef_protocol::{
    Action, AgentId, Answer, Approval, CheckStatus, Event, EventKind, RunFinished, RunStatus,
    Subject, ToolFinished, ToolStarted,
};
use serde_json::json;

use super::diff::changes;
use super::markdown::{code, grounds, headline, output, receipt};
use super::{View, leads, meta};

/// The `call_id` of the events of a check.
const CHECK: &str = "check";
/// What these do is shown by an event of its own, so they appear only when they fail.
const UNSHOWN: [&str; 3] = ["submit_plan", "submit_decision", "todo"];

pub struct Call {
    id: ToolCallId,
    owner: Owner,
    title: String,
    /// Of what it has written.
    diff: String,
    /// The approval that it waits for.
    approval: Option<u64>,
}

#[derive(PartialEq)]
enum Owner {
    /// The model's ids are unique only to an agent.
    Agent(AgentId, String),
    Check,
    /// The search of guided work in one definition.
    Search,
    /// A question that belongs to no call, and ends with its answer.
    Host,
}

impl View {
    pub(super) fn show_call(&mut self, Event { kind, seq, .. }: &Event) {
        match kind {
            EventKind::ToolStarted(started) if !UNSHOWN.contains(&&*started.tool) => {
                self.start_tool(*seq, started);
            }
            EventKind::ToolFinished(finished) => self.finish_tool(*seq, finished),
            EventKind::ToolOutput { call_id, tail } => {
                // It must not take the place of what the user is being asked about.
                if let Some(index) = self.unasked(call_id) {
                    self.update(index, self.contents(index, tail));
                }
            }
            EventKind::Effect { call_id, effect } => {
                if let (Some(index), Action::Wrote { diff, .. }) =
                    (self.latest(call_id), &effect.action)
                {
                    self.calls[index].diff += diff;
                }
            }
            EventKind::ApprovalAnswered { id, answer } => self.resume(*id, answer),
            EventKind::CheckStarted { command } => drop(self.start_command(*seq, "Check", command)),
            EventKind::CheckFinished { command, status, output, .. } => {
                let index = self.latest(CHECK);
                let index = index.unwrap_or_else(|| self.start_command(*seq, "Check", command));
                self.end(index, *status == CheckStatus::Passed, output);
            }
            EventKind::FocusChanged { focus } => {
                self.end_search();
                let title = format!("Look at {}", code(&focus.to_string()));
                let call = ToolCall::new(numbered(*seq), title).kind(ToolKind::Think);
                self.begin(Owner::Search, call.status(ToolCallStatus::InProgress));
            }
            EventKind::CandidateChecked { candidate } => {
                if let Some(index) = self.search() {
                    self.update(index, self.contents(index, &candidate.to_string()));
                }
            }
            EventKind::ShellFinished { command, succeeded, output } => {
                let index = self.start_command(*seq, "Run", command);
                self.end(index, *succeeded, output);
            }
            _ => {}
        }
    }

    fn search(&self) -> Option<usize> {
        self.calls.iter().position(|call| matches!(call.owner, Owner::Search))
    }

    pub(super) fn end_search(&mut self) {
        if let Some(index) = self.search() {
            let call = self.calls.remove(index);
            self.send(call.id, ToolCallUpdateFields::new().status(ToolCallStatus::Completed));
        }
    }

    /// The call as the user must see it to answer. Its title and content are the host's, not the model's.
    pub fn approval(
        &mut self,
        seq: u64,
        id: u64,
        call_id: &str,
        approval: &Approval,
    ) -> ToolCallUpdate {
        let text = |text: &str| vec![output(text).into()];
        let (title, kind, mut content) = match &approval.subject {
            Subject::Read { path } => (format!("Read {}", code(path)), ToolKind::Read, text(path)),
            Subject::Url { url } => (format!("Fetch {}", code(url)), ToolKind::Fetch, text(url)),
            Subject::Command { command } => {
                (format!("Run {}", code(command)), ToolKind::Execute, text(command))
            }
            Subject::Write { paths, diff } => {
                let content = changes(diff, &self.folder).content;
                (format!("Write {}", code(&paths.join(", "))), ToolKind::Edit, content)
            }
        };
        content.push(grounds(approval).into());
        // An editor keeps one question to a call.
        let index = self.unasked(call_id).unwrap_or_else(|| {
            self.begin(Owner::Host, ToolCall::new(numbered(seq), &title).kind(kind))
        });
        self.calls[index].approval = Some(id);
        self.question(index, title, content)
    }

    /// A call for a change that the user asked for, and has yet to confirm.
    pub fn propose(&mut self, title: &str, details: &str) -> ToolCallUpdate {
        let index = self.begin_own(title, ToolKind::Other);
        self.question(index, title.to_owned(), changes(details, &self.folder).content)
    }

    /// Ends the call of the last proposal. Without this it ends as failed, with the turn.
    pub fn carried_out(&mut self) {
        if let Some(call) = self.calls.pop() {
            self.send(call.id, ToolCallUpdateFields::new().status(ToolCallStatus::Completed));
        }
    }

    pub fn diff(&mut self, diff: &str) {
        let index = self.begin_own("Changes", ToolKind::Edit);
        self.calls[index].diff += diff;
        self.end(index, true, "");
    }

    /// As a call, since a model's text could imitate a message, or hide what follows in it.
    pub(super) fn receipt(&mut self, seq: u64, finished: &RunFinished) {
        let status = match finished.status {
            RunStatus::Completed | RunStatus::NeedsUser => ToolCallStatus::Completed,
            _ => ToolCallStatus::Failed,
        };
        let details = receipt(finished, self.run.mode, &self.run.last_asked, &self.run.unpriced);
        let content = Vec::from_iter(details.map(ToolCallContent::from));
        let call = ToolCall::new(format!("receipt-{seq}"), headline(finished));
        self.is_in_message = false;
        self.editor.send(SessionUpdate::ToolCall(call.status(status).content(content)));
    }

    /// Those that a cancellation or a kill left without a result.
    pub(super) fn abandon_calls(&mut self) {
        for call in std::mem::take(&mut self.calls) {
            self.send(call.id, ToolCallUpdateFields::new().status(ToolCallStatus::Failed));
        }
    }

    fn start_tool(&mut self, seq: u64, started: &ToolStarted) -> usize {
        let ToolStarted { agent, call_id, tool, arguments } = started;
        let (verb, kind) = nature(tool);
        let who = if leads(*agent) { String::new() } else { format!("{agent}: ") };
        let gist = started.gist();
        let subject = if gist.is_empty() { gist } else { format!(" {}", code(&gist)) };
        let location = arguments["path"].as_str().map(|path| {
            let line = arguments["offset"].as_u64().and_then(|line| u32::try_from(line).ok());
            ToolCallLocation::new(self.folder.join(path)).line(line)
        });
        let call = ToolCall::new(numbered(seq), format!("{who}{verb}{subject}"))
            .name(tool.clone())
            .kind(kind)
            .locations(Vec::from_iter(location))
            .raw_input(arguments.clone())
            .meta(meta(json!({ "agent": agent })));
        self.introduce(*agent);
        self.begin(Owner::Agent(*agent, call_id.clone()), call)
    }

    fn finish_tool(&mut self, seq: u64, finished: &ToolFinished) {
        let ToolFinished { agent, call_id, tool, text, error, command_failed, .. } = finished;
        let owner = Owner::Agent(*agent, call_id.clone());
        let index = match self.calls.iter().position(|call| call.owner == owner) {
            Some(index) => index,
            None if error.is_none() => return,
            None => {
                let (call_id, tool) = (call_id.clone(), tool.clone());
                self.start_tool(
                    seq,
                    &ToolStarted { agent: *agent, call_id, tool, arguments: json!({}) },
                )
            }
        };
        self.end(index, error.is_none() && !command_failed, text);
    }

    fn start_command(&mut self, seq: u64, verb: &str, command: &str) -> usize {
        let call = ToolCall::new(numbered(seq), format!("{verb} {}", code(command)));
        self.begin(
            Owner::Check,
            call.kind(ToolKind::Execute).raw_input(json!({ "command": command })),
        )
    }

    fn begin_own(&mut self, title: &str, kind: ToolKind) -> usize {
        self.own_calls += 1;
        // The time keeps it apart from those of a process before this one.
        let id = format!("own-{}-{}", jiff::Timestamp::now().as_millisecond(), self.own_calls);
        self.begin(Owner::Host, ToolCall::new(id, title).kind(kind))
    }

    fn begin(&mut self, owner: Owner, call: ToolCall) -> usize {
        let (id, title) = (call.tool_call_id.clone(), call.title.clone());
        self.calls.push(Call { id, owner, title, diff: String::new(), approval: None });
        self.is_in_message = false;
        self.editor.send(SessionUpdate::ToolCall(call.status(ToolCallStatus::InProgress)));
        self.calls.len() - 1
    }

    fn question(
        &self,
        index: usize,
        title: String,
        content: Vec<ToolCallContent>,
    ) -> ToolCallUpdate {
        let fields = ToolCallUpdateFields::new().status(ToolCallStatus::Pending);
        ToolCallUpdate::new(self.calls[index].id.clone(), fields.title(title).content(content))
    }

    fn resume(&mut self, approval: u64, answer: &Answer) {
        let Some(index) = self.calls.iter().position(|call| call.approval == Some(approval)) else {
            return;
        };
        self.calls[index].approval = None;
        if self.calls[index].owner == Owner::Host {
            return self.end(index, matches!(answer, Answer::Allow { .. }), "");
        }
        let fields = self.contents(index, "").title(self.calls[index].title.clone());
        self.update(index, fields.status(ToolCallStatus::InProgress));
    }

    fn end(&mut self, index: usize, has_succeeded: bool, text: &str) {
        let status = if has_succeeded { ToolCallStatus::Completed } else { ToolCallStatus::Failed };
        self.update(index, self.contents(index, text).status(status));
        self.calls.remove(index);
    }

    /// What the call has written, and then `text`.
    fn contents(&self, index: usize, text: &str) -> ToolCallUpdateFields {
        let mut changes = changes(&self.calls[index].diff, &self.folder);
        changes.content.extend((!text.is_empty()).then(|| output(text).into()));
        let locations = Some(changes.locations).filter(|locations| !locations.is_empty());
        ToolCallUpdateFields::new().content(changes.content).locations(locations)
    }

    /// An effect or a question does not name its agent, so the latest call with this id is meant.
    fn latest(&self, call_id: &str) -> Option<usize> {
        self.calls.iter().rposition(|call| match &call.owner {
            Owner::Agent(_, id) => id == call_id,
            Owner::Check => call_id == CHECK,
            Owner::Search | Owner::Host => false,
        })
    }

    fn unasked(&self, call_id: &str) -> Option<usize> {
        self.latest(call_id).filter(|&index| self.calls[index].approval.is_none())
    }

    fn update(&self, index: usize, fields: ToolCallUpdateFields) {
        self.send(self.calls[index].id.clone(), fields);
    }

    fn send(&self, id: ToolCallId, fields: ToolCallUpdateFields) {
        self.editor.send(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id, fields)));
    }
}

/// An event's number is unique to the session, as the id of a call must be.
fn numbered(seq: u64) -> String {
    format!("call-{seq}")
}

fn nature(tool: &str) -> (String, ToolKind) {
    let (verb, kind) = match tool {
        "read_file" | "notebook_read" => ("Read", ToolKind::Read),
        "list_directory" => ("List", ToolKind::Read),
        "write_file" => ("Write", ToolKind::Edit),
        "edit_file" | "apply_patch" | "notebook_edit" => ("Edit", ToolKind::Edit),
        "search_files" => ("Search", ToolKind::Search),
        "run_command" => ("Run", ToolKind::Execute),
        "job" => ("Job", ToolKind::Execute),
        "web_fetch" => ("Fetch", ToolKind::Fetch),
        "web_search" => ("Search the web", ToolKind::Fetch),
        "explore" | "delegate" | "followup_task" => ("Delegate", ToolKind::Think),
        "ask_user" => ("Ask", ToolKind::Other),
        // A model can make up any name, such as the title of a receipt.
        other => return (format!("Call {}", code(other)), ToolKind::Other),
    };
    (verb.to_owned(), kind)
}
