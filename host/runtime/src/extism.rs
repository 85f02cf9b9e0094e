//! Plugins that are Extism modules. They have tools, settings, a data folder and HTTP through the gate.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use deepreef_capability::HttpRequest;
use deepreef_extism::{Abi, ExtismError, Guest, Job, Outcome, Request, Response, Step, Tool};
use deepreef_protocol::{Catalog, ToolError, ToolErrorKind};
use serde_json::Value;

use crate::bindings::deepreef::plugin::http::SecretHeader;
use crate::bindings::exports::deepreef::plugin::tools;
use crate::compile::{DESCRIBE_MEMORY, DESCRIBE_TIME, vet};
use crate::error::at;
use crate::host::Host;
use crate::instance::Reach;
use crate::{Compiled, Descriptor, Folders, Manifest, PluginError};

const HTTP_TIME: Duration = Duration::from_secs(60);
const RESPONSE_MIB: usize = 50;
/// A header's value may end in this, a secret's name and `}`. A setting can hand that to the module.
const SECRET_MARK: &str = "${secret:";

/// A module carries no manifest, so the user gives it one.
pub async fn compile_extism(
    wasm: &[u8],
    abi: Abi,
    manifest: Manifest,
    folders: &Folders,
) -> Result<Compiled, PluginError> {
    let Manifest { name, version, settings, data, http, .. } = manifest.clone();
    if manifest != (Manifest { name, version, settings, data, http, ..Manifest::default() }) {
        let why = "an Extism module can be given only `settings`, `data` and [http]";
        return Err(PluginError::BadManifest(why.to_owned()));
    }
    let file = tempfile::NamedTempFile::new()
        .and_then(|mut file| file.write_all(wasm).map(|()| file))
        .map_err(at(&std::env::temp_dir()))?;
    let (export, input) = abi.listing();
    let mut guest = Guest::start(&Job {
        wasm: file.path().to_owned(),
        cache: folders.extism_cache(),
        memory: DESCRIBE_MEMORY,
        config: BTreeMap::new(),
        data: None,
        export: export.to_owned(),
        input,
    })
    .await?;
    let refused = |why: &str| ExtismError::Failed(why.to_owned());
    let listing = tokio::time::timeout(DESCRIBE_TIME, async {
        loop {
            match guest.step().await? {
                Step::Log(_) => {}
                Step::Http(_) => return Err(refused("it needs HTTP to list its tools")),
                Step::Done(output) => return Tool::list(&output),
            }
        }
    });
    let listing = listing.await.map_err(|_| refused("it did not describe itself in time"))??;
    let tools = listing.into_iter().map(|Tool { name, description, input_schema }| {
        let (description, parameters) = (description.unwrap_or_default(), input_schema.to_string());
        vet(tools::Tool { name, description, parameters, read_only: false })
    });
    let descriptor = Descriptor {
        manifest,
        tools: tools.collect::<Result<_, _>>()?,
        has_tools: true,
        has_test_runner: false,
        catalog: Catalog::default(),
        declarations: None,
        assets: None,
        extism: Some(abi),
        narrowed: Vec::new(),
    };
    Compiled { descriptor, code: Vec::new(), assets: Vec::new(), problems: Vec::new() }.checked()
}

/// The outer error is a crash.
pub async fn call(
    host: &Host,
    reach: &Reach,
    abi: Abi,
    (tool, arguments): (&str, &str),
) -> Result<Result<String, ToolError>, PluginError> {
    let (plugin, setup) = (&reach.plugin, &host.setup);
    let (export, input) = abi.call(tool, &serde_json::from_str(arguments).unwrap_or_default());
    let (files, settings) =
        (plugin.files().ok_or(PluginError::Replaced)?, host.settings_of(plugin));
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let job = Job {
        wasm: files.wasm().and_then(|_| files.wasm_file())?,
        cache: setup.folders.extism_cache(),
        memory: setup.limits.memory,
        config: settings.iter().map(|(key, it)| (key.clone(), text(it))).collect(),
        data: setup
            .folders
            .mounts(plugin, setup.is_locked)?
            .pop()
            .map(|it| (it.host, it.is_writable)),
        export: export.to_owned(),
        input,
    };
    let mut guest = {
        let _paused = reach.call.pause();
        Guest::start(&job).await?
    };
    loop {
        match guest.step().await? {
            Step::Log(line) => {
                tracing::info!(plugin = plugin.name(), text = crate::imports::logged(&line))
            }
            Step::Http(request) => match fetch(host, reach, request).await {
                Ok(response) => guest.answer(&response).await?,
                // As with Extism's own HTTP, a module cannot go on from a failed request.
                Err(error) => return Ok(Err(error)),
            },
            Step::Done(output) => {
                let Outcome { text, is_error } = Outcome::parse(&output)?;
                return Ok(if is_error {
                    Err(ToolErrorKind::Failed.because(text))
                } else {
                    Ok(text)
                });
            }
        }
    }
}

async fn fetch(host: &Host, reach: &Reach, request: Request) -> Result<Response, ToolError> {
    let Request { method, url, mut headers, body } = request;
    let secret = headers.iter().enumerate().find_map(|(index, (header, value))| {
        let (prefix, secret) = value.strip_suffix('}')?.split_once(SECRET_MARK)?;
        let (header, prefix, secret) = (header.clone(), prefix.into(), secret.into());
        Some((index, SecretHeader { secret, header, prefix }))
    });
    let secret = secret.map(|(index, secret)| {
        headers.remove(index);
        secret
    });
    let request = HttpRequest { method, url, headers, body, timeout: HTTP_TIME };
    let mut response = reach.send(host, request, secret).await?;

    let mut body = Vec::new();
    let whole = reach.call.within(HTTP_TIME, async {
        while let Some(chunk) = reach.call.read_body(&mut response, HTTP_TIME).await? {
            body.extend(chunk);
            if body.len() > RESPONSE_MIB << 20 {
                let why = format!("The response is larger than the limit of {RESPONSE_MIB} MiB.");
                return Err(ToolErrorKind::TooLarge.because(why));
            }
        }
        Ok(())
    });
    whole
        .await
        .ok_or_else(|| ToolErrorKind::TimedOut.because("The server did not finish in time."))??;
    Ok(Response { status: response.status(), headers: response.headers().collect(), body })
}
