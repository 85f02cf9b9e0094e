//! `deepreef:plugin/memory`: each call is passed on to the backend that the user chose.

use std::sync::Arc;

use deepreef_protocol::ToolErrorKind;

use super::{Answer, answer};
use crate::bindings::deepreef::plugin::memory::Host;
use crate::bindings::deepreef::plugin::memory_types::{self, Draft, Entry, Scope, Stats};
use crate::bindings::deepreef::plugin::types::Failure;
use crate::bindings::export;
use crate::instance::{Export, State};
use crate::unit::{Unit, Visit};

/// The sources of the notes that a model may erase unasked.
const NOT_THE_USERS: [&str; 2] = ["model", "run"];

enum Use {
    Read,
    /// With the part of it that touches what is the user's, in words.
    Write(Option<String>),
}

impl State {
    async fn ask_backend<T: Send + 'static>(
        &mut self,
        purpose: Use,
        export: impl Export<Result<T, Failure>>,
    ) -> Answer<T> {
        let reach = self.reach()?;
        let host = reach.host()?;
        let name = &host.setup.memory_backend;
        let refusal = match purpose {
            _ if !reach.plugin.descriptor.manifest.memory => {
                Some("This plugin may not use memory.")
            }
            Use::Write(_) if host.setup.is_locked => {
                Some("Memory cannot be changed in locked mode.")
            }
            Use::Write(_) if reach.visit.read_only => {
                Some("A read-only tool cannot change memory.")
            }
            Use::Write(_) | Use::Read => None,
        };
        if let Some(why) = refusal {
            return answer::<T, T>(Err(ToolErrorKind::Denied.because(why)));
        }
        // Only a model's call has a session. The user's own commands work in any mode.
        if let (Use::Write(users), true) = (purpose, reach.visit.session.is_some()) {
            let change = users.as_deref().unwrap_or_default();
            if let Err(refusal) = reach.call.permit_memory(users.is_some(), change).await {
                return answer::<T, T>(Err(refusal));
            }
        }
        let is_backend = |unit: &&Arc<Unit>| {
            unit.plugin.name() == name && !unit.plugin.descriptor.manifest.memory
        };
        let Some(backend) = host.units.iter().find(is_backend) else {
            return answer::<T, T>(Err(ToolErrorKind::NotFound
                .because(format!("The memory backend {name} is not installed."))));
        };
        let _paused = reach.call.pause();
        answer(backend.call(&host, Visit { session: None, ..reach.visit.clone() }, export).await)
    }
}

impl memory_types::Host for State {}

impl Host for State {
    async fn save(&mut self, mut drafts: Vec<Draft>) -> Answer<Vec<String>> {
        let host = self.reach()?.host()?;
        for draft in &mut drafts {
            draft.text = (host.setup.redact)(&draft.text);
        }
        let users = (drafts.iter().filter(|draft| matches!(draft.scope, Scope::User)))
            .map(|draft| format!("{:?}", draft.text))
            .reduce(|all, next| format!("{all} {next}"));
        self.ask_backend(Use::Write(users), export!(memory.call_save(&drafts))).await
    }

    async fn recall(&mut self, id: String) -> Answer<Option<Entry>> {
        self.ask_backend(Use::Read, export!(memory.call_recall(&id))).await
    }

    async fn search(
        &mut self,
        query: String,
        scope: Option<Scope>,
        limit: u32,
    ) -> Answer<Vec<Entry>> {
        // A backend may send it to an embeddings endpoint.
        let query = (self.reach()?.host()?.setup.redact)(&query);
        self.ask_backend(Use::Read, export!(memory.call_search(&query, scope, limit))).await
    }

    async fn timeline(
        &mut self,
        scope: Option<Scope>,
        skip: u32,
        limit: u32,
    ) -> Answer<Vec<Entry>> {
        self.ask_backend(Use::Read, export!(memory.call_timeline(scope, skip, limit))).await
    }

    async fn forget(&mut self, id: String) -> Answer<bool> {
        let mut users = None;
        if self.reach()?.visit.session.is_some() {
            let is_users = |entry: &Entry| {
                matches!(entry.scope, Scope::User) || !NOT_THE_USERS.contains(&&*entry.source)
            };
            users = match self.recall(id.clone()).await? {
                Ok(entry) => entry.filter(is_users).map(|entry| format!("{:?}", entry.text)),
                Err(failure) => return Ok(Err(failure)),
            };
        }
        self.ask_backend(Use::Write(users), export!(memory.call_forget(&id))).await
    }

    async fn status(&mut self) -> Answer<Stats> {
        self.ask_backend(Use::Read, export!(memory.call_status())).await
    }
}
