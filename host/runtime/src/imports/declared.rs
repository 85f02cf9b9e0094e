//! `deepreef:plugin/declared`.

use std::sync::Arc;
use std::time::Duration;

use deepreef_capability::{Conversation, HttpRequest, Response};
use deepreef_protocol::{Declaration, Target};
use wasmtime::component::Resource;

use super::Answer;
use crate::bindings::deepreef::plugin::declared::{Entry, Host};
use crate::instance::State;

impl State {
    fn declaration(&self) -> wasmtime::Result<Arc<Declaration>> {
        self.reach()?
            .declaration
            .clone()
            .ok_or_else(|| wasmtime::format_err!("it is not serving an entry"))
    }
}

impl Host for State {
    async fn current(&mut self) -> wasmtime::Result<Entry> {
        let Declaration { name, target, tools, extensions, timeout, .. } =
            Declaration::clone(&*self.declaration()?);
        Ok(Entry { name, is_remote: matches!(target, Target::Url(_)), tools, extensions, timeout })
    }

    async fn summary(&mut self) -> wasmtime::Result<String> {
        Ok(self.declaration()?.to_string())
    }

    async fn start(&mut self) -> Answer<Resource<Conversation>> {
        let (reach, declaration) = (self.reach()?, self.declaration()?);
        self.keep(
            reach
                .call
                .start_declared(&declaration, reach.plugin.descriptor.manifest.resident)
                .await,
        )
    }

    async fn send(
        &mut self,
        method: String,
        headers: Vec<(String, String)>,
        body: Option<Vec<u8>>,
        timeout_ms: u32,
    ) -> Answer<Resource<Response>> {
        let (reach, declaration) = (self.reach()?, self.declaration()?);
        let request = HttpRequest {
            method,
            url: String::new(),
            headers,
            body,
            timeout: Duration::from_millis(timeout_ms.into()),
        };
        self.keep(reach.call.send_declared(&declaration, request).await)
    }
}
