//! The questions before the first task: a model, trust in the folder, and a weaker jail.

use deepreef_protocol::{Operation, ProviderChoice, Query, Role, Trust};

use super::App;
use crate::panel::{Wanted, questions};

#[derive(Default)]
pub struct Setup {
    asked_model: bool,
    asked_trust: bool,
    asked_jail: bool,
}

impl App {
    /// Asks the next question, or starts the task that waited for them. Each is asked once.
    /// No task waits for the jail's trial, so that question may come during a run.
    pub(super) fn advance_setup(&mut self) {
        let (words, is_idle) = (self.words(), !self.is_busy());
        let is_free = self.panels.is_empty() && self.choosing.is_none();
        let (Some(status), setup) = (self.status.as_ref().filter(|_| is_free), &mut self.setup)
        else {
            return;
        };
        let is_first_time = |asked: &mut bool| !std::mem::replace(asked, true);
        let weak_jail =
            status.jail.iter().flatten().find(|jail| !jail.is_accepted && !jail.gaps.is_empty());
        if status.worker.is_none() {
            if is_idle && is_first_time(&mut setup.asked_model) {
                self.choose(Wanted::Model(Role::Worker));
            }
        } else if is_idle && status.trust != Trust::Trusted && is_first_time(&mut setup.asked_trust)
        {
            self.panels.push_back(questions::trust(status, words));
        } else if let Some(jail) = weak_jail.filter(|_| is_first_time(&mut setup.asked_jail)) {
            self.panels.push_back(questions::jail(jail, words));
        } else if let Some(task) = self.held.take_if(|_| is_idle) {
            let typed = task.prompt.as_ref().map(|prompt| prompt.text.clone());
            self.start(task, &typed.unwrap_or_default());
        }
    }

    /// Offers the providers, once they are known.
    pub fn choose(&mut self, wanted: Wanted) {
        self.choosing = Some(wanted);
        self.send(Operation::Query(Query::Providers));
    }

    pub(super) fn choose_provider(&mut self, wanted: Wanted, provider: ProviderChoice) {
        match wanted {
            Wanted::Model(role) if provider.is_ready || !provider.needs_key => {
                self.list_models(role, provider)
            }
            _ => self.panels.push_front(questions::key(wanted, provider, self.words())),
        }
    }

    pub(super) fn list_models(&mut self, role: Role, provider: ProviderChoice) {
        self.panels.push_front(questions::model(role, &provider, self.words()));
        self.send(Operation::Query(Query::Models { provider: provider.id }));
    }
}
