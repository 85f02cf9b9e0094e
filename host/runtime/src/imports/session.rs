//! `deepreef:plugin/session`.

use deepreef_protocol::{self as protocol, Delegate, Profile};

use super::{Answer, answer};
use crate::bindings::deepreef::plugin::session::{
    AuditItem, Claim, Goal, Host, Mail, Outcome, Report, Subagent, TodoItem,
};
use crate::instance::State;

impl Host for State {
    async fn get_goal(&mut self) -> wasmtime::Result<Option<Goal>> {
        Ok(self.reach()?.session()?.goal().map(|goal| Goal {
            status: goal.status.to_string(),
            tokens_used: goal.tokens_used(),
            token_budget: goal.budget.tokens,
            cost_used: goal.used.cost,
            cost_budget: goal.budget.cost,
            objective: goal.objective,
        }))
    }

    async fn claim_goal(&mut self, claim: Claim) -> Answer<()> {
        let item =
            |AuditItem { requirement, evidence }| protocol::AuditItem { requirement, evidence };
        answer(self.reach()?.session()?.claim(match claim {
            Claim::Complete(audit) => {
                protocol::Claim::Complete(audit.into_iter().map(item).collect())
            }
            Claim::Blocked(blocker) => protocol::Claim::Blocked(blocker),
        }))
    }

    async fn set_todo(&mut self, items: Vec<TodoItem>) -> Answer<()> {
        let items =
            items.into_iter().map(|TodoItem { text, done }| protocol::TodoItem { text, done });
        answer(self.reach()?.session()?.set_todo(items.collect()))
    }

    async fn send(&mut self, to: String, text: String) -> Answer<()> {
        answer(self.reach()?.session()?.send(&to, text))
    }

    async fn read_mail(&mut self) -> wasmtime::Result<Vec<Mail>> {
        let mail = |mail: protocol::Mail| Mail {
            sender: mail.from.map_or_else(|| "host".to_owned(), |agent| agent.to_string()),
            text: mail.text,
        };
        Ok(self.reach()?.session()?.mail().into_iter().map(mail).collect())
    }

    async fn ask_user(&mut self, question: String) -> Answer<Option<String>> {
        let reach = self.reach()?;
        let _paused = reach.call.pause();
        answer(reach.session()?.ask_user(question).await)
    }

    async fn delegate(&mut self, to: Subagent, task: String) -> Answer<Report> {
        let to = match to {
            Subagent::Explore => Delegate::New(Profile::Explore),
            Subagent::Plan => Delegate::New(Profile::Plan),
            Subagent::General => Delegate::New(Profile::General),
            Subagent::Profile(name) => Delegate::Named(name),
            Subagent::Existing(name) => Delegate::Existing(name),
        };
        let reach = self.reach()?;
        let _paused = reach.call.pause();
        let report = reach.session()?.delegate(to, task).await;
        answer(report.map(|report| Report { agent: report.agent.to_string(), text: report.text }))
    }

    async fn skills(&mut self) -> wasmtime::Result<Vec<(String, String)>> {
        let reach = self.reach()?;
        reach.require_session()?;
        let host = reach.host()?;
        Ok(host
            .skills
            .get()
            .into_iter()
            .flatten()
            .map(|(skill, _)| (skill.name.clone(), skill.description.clone()))
            .collect())
    }

    async fn load_skill(&mut self, name: String, file: Option<String>) -> Answer<String> {
        let reach = self.reach()?;
        reach.require_session()?;
        if reach.visit.loads_content {
            wasmtime::bail!("it asked for a skill while loading one");
        }
        let _paused = reach.call.pause();
        answer(reach.host()?.load_skill(name, file, reach.visit.clone()).await)
    }

    async fn call_tool(&mut self, name: String, arguments: String) -> Answer<Outcome> {
        let reach = self.reach()?;
        let _paused = reach.call.pause();
        let outcome = reach.session()?.call_tool(name, arguments).await;
        answer(match outcome.error {
            Some(kind) => Err(kind.because(outcome.text)),
            None => Ok(Outcome { text: outcome.text, command_failed: outcome.command_failed }),
        })
    }
}
