//! `deepreef:plugin/http`.

use std::time::Duration;

use deepreef_capability::{HttpRequest, NamedOrigin, Response};
use deepreef_protocol::{Secret, ToolError, ToolErrorKind};
use wasmtime::component::Resource;

use super::{Answer, answer};
use crate::bindings::deepreef::plugin::http::{Host, HostResponse, Request, SecretHeader};
use crate::instance::{Reach, State};

impl Host for State {
    async fn send(&mut self, request: Request) -> Answer<Resource<Response>> {
        let Request { method, url, headers, body, secret, timeout_ms } = request;
        let (reach, timeout) = (self.reach()?, Duration::from_millis(timeout_ms.into()));
        let request = HttpRequest { method, url, headers, body, timeout };
        self.keep(reach.send(&*reach.host()?, request, secret).await)
    }
}

impl Reach {
    /// Sends a request through the gate, which is told of the origins that the user named for this plugin.
    pub async fn send(
        &self,
        host: &crate::host::Host,
        request: HttpRequest,
        secret: Option<SecretHeader>,
    ) -> Result<Response, ToolError> {
        let needs = self.plugin.descriptor.manifest.http.clone().unwrap_or_default();
        let settings = host.settings_of(&self.plugin);
        let configured = needs.origin_settings.iter().filter_map(|key| settings.get(key)?.as_str());
        let mut named: Vec<_> =
            configured.filter_map(|url| NamedOrigin::new(url, Vec::new())).collect();
        if let Some(SecretHeader { secret, header, prefix }) = secret {
            if !needs.secrets.contains(&secret) {
                return Err(ToolErrorKind::Denied.because(format!(
                    "This plugin's plugin.toml would need `secrets = [{secret:?}]` under [http]."
                )));
            }
            if let Some(held) = host.setup.secrets.get(&secret) {
                if !header.eq_ignore_ascii_case(&held.header) {
                    return Err(ToolErrorKind::Denied.because(format!(
                        "The secret {secret} goes only in the header {}. The user's [secrets.{secret}] would need `header = {header:?}`.",
                        held.header
                    )));
                }
                let header = held.value.iter().map(|value| {
                    (header.clone(), Secret::new(format!("{prefix}{}", value.expose())))
                });
                named.extend(NamedOrigin::new(&held.origin, header.collect()));
            }
        }
        self.call.send(request, &named).await
    }
}

impl HostResponse for State {
    async fn status(&mut self, response: Resource<Response>) -> wasmtime::Result<u16> {
        Ok(self.table.get(&response)?.status())
    }

    async fn url(&mut self, response: Resource<Response>) -> wasmtime::Result<String> {
        // A declared server's URL can hold a secret.
        Ok(if self.reach()?.declaration.is_some() {
            String::new()
        } else {
            self.table.get(&response)?.url()
        })
    }

    async fn header(
        &mut self,
        response: Resource<Response>,
        name: String,
    ) -> wasmtime::Result<Option<String>> {
        Ok(self.table.get(&response)?.header(&name))
    }

    async fn read(
        &mut self,
        response: Resource<Response>,
        timeout_ms: u32,
    ) -> Answer<Option<Vec<u8>>> {
        let reach = self.reach()?;
        answer(
            reach
                .call
                .read_body(self.table.get_mut(&response)?, Duration::from_millis(timeout_ms.into()))
                .await,
        )
    }

    async fn drop(&mut self, response: Resource<Response>) -> wasmtime::Result<()> {
        self.table.delete(response)?;
        Ok(())
    }
}
