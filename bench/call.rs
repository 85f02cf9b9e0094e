//! What a trivial tool call costs: through deepreef, through wasmtime alone, and over MCP.
//!
//! `bench/plugins.py` runs it, with a plugin whose tool `echo` gives back its `message`.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use deepreef_capability::World;
use deepreef_jail::{Layout, Tier};
use deepreef_permission::{Confinement, Policy};
use deepreef_protocol::{CancellationToken, Invocation, Mode, Toolbox};
use deepreef_runtime::{Folders, Limits, Plugin, PluginToolbox, Setup, Shelf, Unattended};
use serde_json::json;
use wasmtime::component::{Component, Linker, ResourceTable, Val};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ARGUMENTS: &str = r#"{"message":"hello"}"#;
const ROUNDS: usize = 10;
const CALLS: usize = 1000;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [state, wasm, server @ ..] = &arguments[..] else {
        return Err("usage: call STATE_FOLDER PLUGIN.wasm MCP_SERVER...".into());
    };
    let toolbox = toolbox(state.as_ref()).await?;
    let mut ours = async || {
        let invocation = Invocation {
            tool: "echo".to_owned(),
            arguments: ARGUMENTS.to_owned(),
            read_before_edit: false,
            cancel: CancellationToken::new(),
            caller: Arc::new(Unattended),
            session: None,
        };
        Ok(toolbox.call(invocation).await.text)
    };
    let (mut bare, mut mcp) = (bare(wasm)?, mcp(server)?);

    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        times[0].extend(timed(&mut ours).await?);
        times[1].extend(timed(&mut async || bare()).await?);
        times[2].extend(timed(&mut async || mcp()).await?);
    }
    let [ours, bare, mcp] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e6
    });
    println!(
        "a trivial call: {ours:.0} µs; wasmtime alone {bare:.0} µs, ratio {:.2}; MCP {mcp:.0} µs, ratio {:.2}",
        ours / bare,
        ours / mcp
    );
    Ok(())
}

async fn timed(call: &mut impl AsyncFnMut() -> Result<String>) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let started = Instant::now();
        let answer = call().await?;
        times.push(started.elapsed());
        if !answer.contains("hello") {
            return Err(answer.into());
        }
    }
    Ok(times)
}

/// With the built-in plugins too, since their hooks are part of every call.
async fn toolbox(state: &std::path::Path) -> Result<PluginToolbox> {
    let (workspace, session) = (std::env::current_dir()?, state.join("session"));
    let world = World::new(deepreef_capability::Setup {
        layout: Layout::new(workspace.clone(), state.into(), state.into(), state.join("cache")),
        accepted: Tier::Namespaces,
        policy: Policy::new(Mode::Auto, Confinement::Full),
        session_id: String::new(),
        session_folder: session.clone(),
        project_folder: state.join("project"),
        undo_bytes: 1 << 20,
    })?;
    let shelf = Shelf::in_folder(state);
    let mut plugins = deepreef_builtin::plugins()?;
    plugins.extend(shelf.index()?.plugins.into_values().map(|it| Plugin::installed(&shelf, it)));
    let setup = Setup {
        limits: Limits { time: Duration::from_secs(30), memory: 512 << 20 },
        folders: Folders::new(state),
        workspace,
        session_folder: session,
        is_locked: false,
        loads_project: true,
        declarations: Vec::new(),
        settings: Default::default(),
        secrets: Default::default(),
        memory_backend: String::new(),
        redact: str::to_owned,
    };
    Ok(PluginToolbox::new(plugins, world, setup, drop).await)
}

struct Bare(WasiCtx, ResourceTable);

impl WasiView for Bare {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

/// wasmtime's defaults, on this thread, linked beforehand, with no limits.
fn bare(wasm: &str) -> Result<impl FnMut() -> Result<String>> {
    let engine = Engine::default();
    let component = Component::from_file(&engine, wasm)?;
    let mut linker = Linker::new(&engine);
    wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
    let pre = linker.instantiate_pre(&component)?;
    let tools = component.get_export_index(None, "deepreef:plugin/tools@0.1.0");
    let export = component.get_export_index(tools.as_ref(), "call").ok_or("it has no tools")?;
    Ok(move || {
        let mut store = Store::new(&engine, Bare(WasiCtx::builder().build(), ResourceTable::new()));
        let call =
            pre.instantiate(&mut store)?.get_func(&mut store, export).ok_or("no function")?;
        let mut results = [Val::Bool(false)];
        let arguments = ["echo", ARGUMENTS].map(|text| Val::String(text.to_owned()));
        call.call(&mut store, &arguments, &mut results)?;
        Ok(format!("{results:?}"))
    })
}

/// A server that is already running, with nothing on this side but the pipe.
fn mcp(argv: &[String]) -> Result<impl FnMut() -> Result<String>> {
    let (program, arguments) = argv.split_first().ok_or("no MCP server is named")?;
    let mut server = Command::new(program);
    server.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let server = server.spawn()?;
    let (mut stdin, stdout) = server.stdin.zip(server.stdout).ok_or("no pipes")?;
    let mut lines = BufReader::new(stdout).lines();
    let mut request = move |line: &str| -> Result<String> {
        stdin.write_all(line.as_bytes())?;
        let is_answer = |line: &String| line.contains("\"id\":1");
        Ok(lines.by_ref().map_while(std::io::Result::ok).find(is_answer).ok_or("it ended")?)
    };
    let line = |method, params| {
        format!("{}\n", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
    };
    let client = json!({ "name": "bench", "version": "1" });
    let hello =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    request(&line("initialize", hello))?;
    let echo = line("tools/call", json!({ "name": "echo", "arguments": { "message": "hello" } }));
    Ok(move || request(&echo))
}
