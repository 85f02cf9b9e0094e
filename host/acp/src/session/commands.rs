//! The slash commands that this client answers. Any other text, a plugin's command too, is a task.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{
    AvailableCommand, AvailableCommandInput, AvailableCommandsUpdate, SessionUpdate,
    UnstructuredCommandInput,
};
use deepreef_protocol::{
    AgentStatus, Answer, Change, GoalChange, Mode, Operation, Revision, Role, RunFinished, Scope,
    Status, TestChoice, Trust, UserMessage, first_word,
};

use super::{Session, modes};
use crate::errors::invalid;
use crate::view::code;

/// Each one's name, what follows it, and what it does.
const COMMANDS: [(&str, &str, &str); 10] = [
    ("apply", "", "Apply the private copy's changes to the folder"),
    ("check", "COMMAND | off | auto", "Show or set the tests that run when a task has no check"),
    ("compact", "", "Summarise the conversation now"),
    ("diff", "", "Show what the last task changed"),
    ("goal", "OBJECTIVE | resume | clear", "Keep going until the work is shown to be complete"),
    ("mode", "ask | auto | read-only | locked", "Set what may happen without asking"),
    ("model", "[supervisor] PROVIDER/MODEL | supervisor none", "Show or set this session's models"),
    ("redo", "", "Take back the last undo"),
    ("trust", "", "Trust this folder, and work in it directly"),
    ("undo", "", "Revert the last run in this folder"),
];

pub fn offered(status: &Status) -> SessionUpdate {
    let command = |(name, hint, description): (&str, &str, &str)| {
        let input = (!hint.is_empty()).then(|| UnstructuredCommandInput::new(hint));
        AvailableCommand::new(name, description)
            .input(input.map(AvailableCommandInput::Unstructured))
    };
    let of_plugins = status.commands.iter().map(|it| (&*it.name, "arguments", &*it.description));
    let of_plugins = of_plugins.filter(|(name, ..)| COMMANDS.iter().all(|(ours, ..)| ours != name));
    let commands = COMMANDS.into_iter().chain(of_plugins).map(command).collect();
    SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands))
}

impl Session<'_> {
    /// Gives the ending of the run, if the message started one.
    pub(super) async fn obey(
        &mut self,
        typed: &str,
        message: UserMessage,
    ) -> Result<Option<RunFinished>> {
        match first_word(typed.strip_prefix('/').unwrap_or_default()) {
            ("apply", "") => self.revise(Revision::Apply, "Apply these changes").await?,
            ("undo", "") => self.revise(Revision::Undo, "Undo the last run").await?,
            ("redo", "") => self.revise(Revision::Redo, "Redo the last run").await?,
            ("compact", "") => drop(self.perform(Operation::Compact).await?),
            ("check", typed) => {
                self.perform(Operation::ChooseTests(TestChoice::parse(typed))).await?;
            }
            ("diff", "") => match self.diff().await? {
                diff if diff.is_empty() => self.view.paragraph("Nothing has changed."),
                diff => self.view.diff(&diff),
            },
            ("trust", "") => self.trust().await?,
            ("mode", name) if !name.is_empty() => {
                self.switch_to(modes::named(name)?).await?;
                self.view.paragraph(&format!("The mode is {name}."));
            }
            ("model", arguments) => self.choose_model(arguments).await?,
            ("goal", "clear") => {
                self.perform(Operation::Goal(GoalChange::Clear)).await?;
                self.view.paragraph("The goal is dropped.");
            }
            ("goal", "resume") => {
                self.perform(Operation::Goal(GoalChange::Resume)).await?;
                return self.start(None, false).await;
            }
            ("goal", objective) if !objective.is_empty() => {
                let text = message.text.replacen("/goal", "", 1).trim().to_owned();
                return self.start(Some(UserMessage { text, ..message }), true).await;
            }
            (name, _) => {
                return match COMMANDS.iter().find(|(ours, ..)| *ours == name) {
                    Some((_, hint, _)) => Err(invalid(format!("usage: /{name} {hint}").trim_end())),
                    None => self.start(Some(message), false).await,
                };
            }
        }
        Ok(None)
    }

    async fn revise(&mut self, revision: Revision, title: &str) -> Result<()> {
        let done = self.perform(Operation::Propose(revision)).await?;
        // The folder's last run may be another session's.
        let task = done.task.map(|task| format!(": {}", code(&task))).unwrap_or_default();
        self.confirm(&format!("{title}{task}"), &done.preview, Operation::Confirm).await.map(drop)
    }

    async fn trust(&mut self) -> Result<()> {
        let meaning = format!(
            "{}\n\nFrom now on deepreef would change it in place, and use its config,\nAGENTS.md, skills, hooks and servers.",
            self.status.workspace
        );
        if self.status.trust == Trust::Trusted
            || self.confirm("Trust this folder", &meaning, Operation::Trust).await?
        {
            self.view.paragraph(&match self.status.mode {
                Mode::Locked => "The folder is trusted. This session stays locked: /apply any changes, and then choose a mode.".to_owned(),
                mode => format!("The folder is trusted, and the mode is {mode}."),
            });
        }
        Ok(())
    }

    /// Shows `details`, and performs the operation if the user says yes.
    async fn confirm(&mut self, title: &str, details: &str, operation: Operation) -> Result<bool> {
        let call = self.view.propose(title, details);
        let answer = self.editor.permit(call, vec![(Scope::Once, title.to_owned())]);
        let answer = self.cancel.run_until_cancelled(answer).await.flatten();
        let is_agreed = matches!(answer, Some(Answer::Allow { .. })) && !self.cancel.is_cancelled();
        match answer {
            _ if is_agreed => {
                self.perform(operation).await?;
                self.view.carried_out();
            }
            Some(_) => self.view.paragraph("Nothing was changed."),
            None => self.cancel.cancel(),
        }
        Ok(is_agreed)
    }

    async fn choose_model(&mut self, arguments: &str) -> Result<()> {
        let change = match first_word(arguments) {
            ("", _) => None,
            ("supervisor", "none") => Some(Change::Model(Role::Supervisor, None)),
            ("supervisor", name) => Some(Change::Model(Role::Supervisor, Some(name.to_owned()))),
            _ => Some(Change::Model(Role::Worker, Some(arguments.to_owned()))),
        };
        if let Some(change) = change {
            self.perform(Operation::Configure { change, save: false }).await?;
        }
        let name = |agent: &Option<AgentStatus>| {
            agent.as_ref().map_or("none".to_owned(), |agent| agent.model.clone())
        };
        let (worker, supervisor) = (name(&self.status.worker), name(&self.status.supervisor));
        self.view.paragraph(&format!("Worker: {worker}. Supervisor: {supervisor}."));
        Ok(())
    }
}
