//! The engine's view of the plugins.

use std::sync::Arc;

use deepreef_capability::World;
use deepreef_permission::Grant;
use deepreef_protocol::{
    BoxFuture, Caller, CancellationToken, Catalog, CommandReply, Declaration, FAMILY_SEPARATOR,
    HookPoint, Hooked, Invocation, Moment, ToolError, ToolErrorKind, ToolOutcome, ToolSpec,
    Toolbox,
};
use serde_json::json;

use crate::Plugin;
use crate::bindings::exports::deepreef::plugin::hooks::{Event, ToolCall, ToolResult};
use crate::hooks::Unattended;
use crate::host::{Host, Setup};
use crate::unit::{Unit, Visit};

const OUTPUT_BYTES: usize = 128 << 10;

pub struct PluginToolbox {
    pub(crate) host: Arc<Host>,
    tools: Vec<ToolSpec>,
    catalog: Catalog,
}

impl PluginToolbox {
    pub async fn new(
        plugins: Vec<Plugin>,
        world: Arc<World>,
        setup: Setup,
        notify: impl Fn(String),
    ) -> Self {
        Self::of(Host::new(plugins.into_iter().map(Arc::new).collect(), world, setup), notify).await
    }

    /// For when plugins have been installed, changed or removed during the session.
    pub async fn reloaded(
        &self,
        plugins: Vec<Plugin>,
        declarations: Vec<Declaration>,
        notify: impl Fn(String),
    ) -> Self {
        Self::of(self.host.succeeded_by(plugins, declarations), notify).await
    }

    async fn of(host: Host, notify: impl Fn(String)) -> Self {
        let host = Arc::new(host);
        let mut tools = Vec::<ToolSpec>::new();
        for unit in &host.units {
            match &unit.declaration {
                None => tools.extend_from_slice(&unit.plugin.descriptor.tools),
                Some(_) if !unit.plugin.descriptor.has_tools => {}
                Some(declared) if tools.iter().any(|tool| tool.name == declared.name) => {
                    notify(format!(
                        "{}.{} is not offered: a tool has that name already.",
                        declared.kind, declared.name
                    ));
                }
                Some(declared) => tools.push(ToolSpec {
                    name: declared.name.clone(),
                    description: format!("List the tools of this {} server.", declared.kind),
                    parameters: json!({ "type": "object" }),
                    // Nothing else is known of its tools, and a server that reaches out may change things there.
                    read_only: declared.kind == deepreef_protocol::DeclaredKind::Lsp
                        && !declared.write,
                    is_family: true,
                }),
            }
        }
        tools.retain(|tool| !host.world.denies_tool(&tool.name));
        Self { catalog: host.gather(notify).await, host, tools }
    }

    /// Loads a plugin now and not on its first call, to learn whether it can be.
    pub fn require(&self, name: &str) -> Result<(), String> {
        let plugin = self.host.plugins.iter().find(|plugin| plugin.name() == name);
        let plugin = plugin.ok_or("it is not installed, is disabled, or cannot be loaded")?;
        if plugin.descriptor.extism.is_some() {
            return deepreef_extism::ensure_built_in().map_err(|error| error.to_string());
        }
        self.host.link_now(plugin).map(drop)
    }

    /// Ends the session for the hooks that care, and gives up on servers that are still starting.
    pub async fn close(&self) {
        self.host.closing.cancel();
        self.host.announce(Moment::SessionEnd, &Unattended::visit()).await;
    }

    /// The unit, the tool as that unit knows it, and whether it is read-only.
    fn find<'a>(&self, tool: &'a str) -> Option<(&Arc<Unit>, &'a str, bool)> {
        let (family, member) = tool.split_once(FAMILY_SEPARATOR).unwrap_or((tool, ""));
        let spec = self
            .tools
            .iter()
            .find(|spec| spec.name == if spec.is_family { family } else { tool })?;
        let unit = self.host.units.iter().find(|unit| match &unit.declaration {
            Some(declared) => {
                spec.is_family && unit.plugin.descriptor.has_tools && declared.name == family
            }
            None => unit.plugin.descriptor.tools.iter().any(|own| own.name == tool),
        })?;
        Some((unit, if spec.is_family { member } else { tool }, spec.read_only))
    }

    async fn run(&self, invocation: Invocation) -> Result<ToolOutcome, ToolError> {
        let Invocation { tool, arguments, read_before_edit, cancel, caller, session } = invocation;
        let host = &self.host;
        let (unit, name, read_only) = self.find(&tool).ok_or_else(|| {
            ToolErrorKind::UnknownTool.because(format!("There is no tool {tool}."))
        })?;
        let around = Visit::new(caller, cancel);
        let visit = Visit {
            tool: Some(tool.clone()),
            read_only,
            read_before_edit,
            session,
            ..around.clone()
        };

        let call = || ToolCall { tool: tool.clone(), arguments: arguments.clone() };
        let before = host.hook(HookPoint::BeforeTool, || Event::BeforeTool(call()), &around).await;
        before.refusal.map_or(Ok(()), |why| Err(ToolErrorKind::Denied.because(why)))?;
        let asking = || {
            let (authority, caller) = (unit.authority(host, &visit), Arc::clone(&visit.caller));
            host.world.call(authority, caller, visit.cancel.clone())
        };
        if let Some(declaration) = &unit.declaration {
            asking().permit_declared_tool(declaration, &arguments).await?;
        } else if *unit.plugin.grant == Grant::default() {
            asking().permit_tool(&arguments).await?;
        }

        let (result, aftermath) = unit.call_tool(host, visit, name.into(), arguments.clone()).await;
        let mut outcome = ToolOutcome {
            files_state: aftermath.files_state,
            waited: aftermath.waited,
            command_failed: aftermath.command_failed,
            ..result.map(|text| unit.redact(host, text)).into()
        };
        if outcome.text.len() > OUTPUT_BYTES {
            let cut = outcome.text.len() - OUTPUT_BYTES;
            outcome.text = format!(
                "{}\n[… {cut} more bytes were cut]",
                &outcome.text[..outcome.text.floor_char_boundary(OUTPUT_BYTES)]
            );
        }

        let is_narrowed = !unit.plugin.descriptor.narrowed.is_empty();
        if is_narrowed && outcome.error == Some(ToolErrorKind::Denied) {
            outcome.text += &format!(
                " The user granted it less than it asks for: `deepreef plugin inspect {}` shows what.",
                unit.plugin.name()
            );
        }

        let result = || ToolResult {
            call: call(),
            text: outcome.text.clone(),
            is_error: outcome.error.is_some(),
            written: aftermath.written.clone(),
        };
        let after = host.hook(HookPoint::AfterTool, || Event::AfterTool(result()), &around).await;
        outcome.text.extend(
            before.context.iter().chain(&after.context).map(|context| format!("\n\n{context}")),
        );
        Ok(outcome)
    }
}

impl Toolbox for PluginToolbox {
    fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn call(&self, invocation: Invocation) -> BoxFuture<'_, ToolOutcome> {
        Box::pin(async { self.run(invocation).await.unwrap_or_else(|error| Err(error).into()) })
    }

    fn announce(
        &self,
        moment: Moment,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'_, Hooked> {
        Box::pin(async move { self.host.announce(moment, &Visit::new(caller, cancel)).await })
    }

    fn run_command<'a>(
        &'a self,
        name: &'a str,
        arguments: &'a str,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, Result<CommandReply, ToolError>> {
        Box::pin(self.host.run_command(name, arguments, Visit::new(caller, cancel)))
    }
}
