//! The process that runs one call of a module.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::{fs, process, thread};

use extism::{Error, Manifest, Plugin, PluginBuilder, Wasm};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::de::DeserializeOwned;

use crate::wire::{self, Message, RUNNER_FLAG};
use crate::{Job, imports};

const PAGE: usize = 64 << 10;
/// What the process may hold besides the module's memories: its code, and its tables.
const OVERHEAD: u64 = 1 << 30;

/// Call this first in `main`. It does not return if this process was started to run a module.
pub fn run_guest_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == RUNNER_FLAG) {
        let sent = run().and_then(|output| send(&Message::Done(output)));
        if let Err(error) = sent {
            send(&Message::Failed(error.root_cause().to_string())).ok();
        }
        process::exit(0);
    }
}

fn run() -> Result<String, Error> {
    let inbox = Inbox::open();
    let job: Job = inbox.next()?;
    let wasm = fs::read(&job.wasm)?;
    let functions = imports::functions(&wasm, inbox)?;

    let mut manifest = Manifest::new([Wasm::data(wasm)])
        .with_memory_max(u32::try_from(job.memory / PAGE).unwrap_or(u32::MAX))
        .with_config(job.config.into_iter());
    if let Some((folder, is_writable)) = job.data {
        let prefix = if is_writable { "" } else { "ro:" };
        manifest = manifest.with_allowed_path(format!("{prefix}{}", folder.display()), "/data");
    }
    let compiled = PluginBuilder::new(manifest)
        .with_wasi(true)
        .with_functions(functions)
        .with_cache_config(cache_config(&job.cache)?)
        .compile()?;

    for (resource, most) in [(Resource::Data, job.memory as u64 + OVERHEAD), (Resource::Core, 0)] {
        setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) })?;
    }
    send(&Message::Compiled)?;
    let output = Plugin::new_from_compiled(&compiled)
        .and_then(|mut plugin| plugin.call::<_, String>(&job.export, job.input));
    output.map_err(|error| match error.root_cause().to_string().as_str() {
        "oom" => Error::msg(format!("it went over its memory limit of {} MiB", job.memory >> 20)),
        _ => error,
    })
}

/// wasmtime takes its cache's folder only from a file.
fn cache_config(folder: &Path) -> Result<PathBuf, Error> {
    let (path, code) = (folder.join("cache.toml"), folder.join("code"));
    let text = format!("[cache]\ndirectory = {}\n", toml::Value::try_from(code)?);
    if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        let staged = folder.join(process::id().to_string());
        fs::create_dir_all(folder)?;
        fs::write(&staged, text)?;
        fs::rename(staged, &path)?;
    }
    Ok(path)
}

pub fn send(message: &Message) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(&wire::frame(message)?)?;
    Ok(stdout.flush()?)
}

/// What the agent sends. When the agent is gone the process ends, even if the module is spinning.
pub struct Inbox(Receiver<Vec<u8>>);

impl Inbox {
    fn open() -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            while read_frame().is_ok_and(|frame| sender.send(frame).is_ok()) {}
            process::exit(1)
        });
        Self(receiver)
    }

    pub fn next<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(postcard::from_bytes(&self.0.recv()?)?)
    }
}

fn read_frame() -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    io::stdin().read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    io::stdin().read_exact(&mut bytes).map(|()| bytes)
}
