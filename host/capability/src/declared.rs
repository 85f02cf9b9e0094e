//! Reaching a program or server that config declares, with its grant and not the plugin's.

use std::ffi::OsString;

use deepreef_permission::{Declared, Effect};
use deepreef_protocol::{Declaration, DeclaredKind, Declarer, Secret, Subject, Target};
use reqwest::Url;

use crate::error::{Result, failed};
use crate::gate::Permit;
use crate::process::{Launch, Pipes};
use crate::{Call, Conversation, HttpRequest, NamedOrigin, Program, Response, World};

impl Call {
    /// `outlasts` the call when the plugin is resident.
    pub async fn start_declared(
        &self,
        declaration: &Declaration,
        outlasts: bool,
    ) -> Result<Conversation> {
        let written = match &declaration.target {
            Target::Shell(line) => Program::Shell(line.clone()),
            Target::Argv(argv) => Program::Argv(argv.clone()),
            Target::Url(_) => return Err(failed("It has a url, and no command.")),
        };
        let _paused = self.pause();
        self.world.assessed_jail()?;
        let permit = self.permit_declared(declaration).await?;
        let expand = |text: &String| self.world.expand(declaration, text);
        let program = match &written {
            // Other agents do this for `.mcp.json`, so such files count on it.
            Program::Argv(argv) if declaration.kind == DeclaredKind::Mcp => {
                Program::Argv(argv.iter().map(expand).collect::<Result<_>>()?)
            }
            other => other.clone(),
        };
        let variable =
            |(name, value): (&String, &String)| Ok((OsString::from(name), expand(value)?.into()));
        let mut env = declaration.secrets.iter().map(variable).collect::<Result<Vec<_>>>()?;
        env.extend(
            self.world.jailed_workspace().map(|path| ("CLAUDE_PROJECT_DIR".into(), path.into())),
        );

        let all = vec![".".to_owned()];
        let launch = Launch {
            program: &program,
            shown: written.shown(),
            read: &all,
            write: if declaration.write { &all } else { &[] },
            env,
            network: declaration.network,
            unconfined: false,
            background: outlasts,
        };
        let (stdio, pipes) = Pipes::new().map_err(failed)?;
        Ok(pipes.to(self.launch_permitted(launch, &permit, stdio)?.0))
    }

    /// The request's URL is the declaration's, whatever it says.
    pub async fn send_declared(
        &self,
        declaration: &Declaration,
        request: HttpRequest,
    ) -> Result<Response> {
        let Target::Url(url) = &declaration.target else {
            return Err(failed("It has a command, and no url."));
        };
        let permit = self.permit_declared(declaration).await?;
        let expand = |text: &String| self.world.expand(declaration, text);
        let url = Url::parse(&expand(url)?)
            .map_err(|error| failed(format!("Its url is not one: {error}.")))?;
        let header =
            |(name, value): (&String, &String)| Ok((name.clone(), Secret::new(expand(value)?)));
        let named = NamedOrigin {
            origin: url.origin(),
            secrets: declaration.secrets.iter().map(header).collect::<Result<_>>()?,
        };
        self.follow(HttpRequest { url: url.into(), ..request }, &[named], Some(&permit)).await
    }

    /// Asks about a call of a declared tool, if a rule on its name or the mode says to.
    pub async fn permit_declared_tool(&self, of: &Declaration, arguments: &str) -> Result<()> {
        // A listing sends the server nothing of the model's.
        let is_served = of.kind == DeclaredKind::Mcp && self.authority.tool != of.name;
        let network = of.network || matches!(of.target, Target::Url(_));
        self.permit_by_name(arguments, is_served && of.write, is_served && network).await
    }

    /// For a tool whose effects do not pass the gate, so that rules can go by its name alone.
    pub async fn permit_tool(&self, arguments: &str) -> Result<()> {
        self.permit_by_name(arguments, false, false).await
    }

    async fn permit_by_name(&self, arguments: &str, write: bool, network: bool) -> Result<()> {
        let subject =
            || Subject::Command { command: format!("{} {arguments}", self.authority.tool) };
        self.permit(Effect::DeclaredTool { write, network }, subject).await.map(drop)
    }

    async fn permit_declared(&self, declaration: &Declaration) -> Result<Permit> {
        let digest = blake3::hash(format!("{declaration:?}").as_bytes()).to_hex();
        // Trust covers a project's hooks and language servers as long as they ask for nothing.
        let asks_for_more =
            declaration.write || declaration.network || !declaration.secrets.is_empty();
        let needs_consent = declaration.declarer != Declarer::User
            && (declaration.kind == DeclaredKind::Mcp || asks_for_more);
        // A yes is to the server, and not to each request that keeps it talking.
        let has_consent = self.world.consented.lock().contains(digest.as_str());
        let declared = Declared {
            name: &declaration.name,
            declarer: declaration.declarer,
            consent: (needs_consent && !has_consent).then(|| &digest[..16]),
            is_local: !matches!(declaration.target, Target::Url(_)),
            write: declaration.write,
            network: declaration.network,
        };
        let permit = self
            .permit(Effect::Declared(declared), || Subject::Command {
                command: declaration.to_string(),
            })
            .await?;
        self.world.consented.lock().insert(digest.to_string());
        Ok(permit)
    }
}

impl World {
    /// `text` without the entry's secrets, which a server may repeat in a result or an error.
    pub fn redact(&self, declaration: &Declaration, text: &str) -> String {
        let from_environment = (declaration.references())
            .filter_map(|reference| self.look_up(reference).ok())
            .filter(|value| !value.starts_with('/'));
        from_environment
            .chain(declaration.written_secrets().map(str::to_owned))
            .fold(text.to_owned(), |text, secret| Secret::new(secret).redact(&text).into_owned())
    }

    /// Fills in each `${…}`.
    fn expand(&self, of: &Declaration, text: &str) -> Result<String> {
        if of.declarer == Declarer::Client {
            return Ok(text.to_owned());
        }
        let mut parts = text.split("${");
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (reference, rest) =
                part.split_once('}').ok_or_else(|| failed("Its config has a `${` with no `}`."))?;
            expanded += &self.look_up(reference)?;
            expanded += rest;
        }
        Ok(expanded)
    }

    /// `NAME`, `NAME:-default` or `env:NAME` from the host's environment, or an editor's name for a folder.
    fn look_up(&self, reference: &str) -> Result<String> {
        let reference = reference.strip_prefix("env:").unwrap_or(reference);
        let (name, default) = reference
            .split_once(":-")
            .map_or((reference, None), |(name, default)| (name, Some(default.to_owned())));
        let value = match name {
            "workspaceFolder" | "CLAUDE_PROJECT_DIR" => {
                self.jailed_workspace().map(|path| path.to_string_lossy().into())
            }
            "userHome" => std::env::var("HOME").ok(),
            _ if name.starts_with("input:") => {
                return Err(failed(format!(
                    "Its config has ${{{name}}}, which only VS Code asks for. Name an environment variable there."
                )));
            }
            _ => std::env::var(name).ok(),
        };
        value.filter(|value| !value.is_empty() || default.is_none()).or(default).ok_or_else(|| {
            failed(format!("It needs the environment variable {name}, which is not set."))
        })
    }
}
