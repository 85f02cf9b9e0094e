//! Diagnostics through `tracing`: to stderr with `DEEPREEF_LOG`, and to a file with `--trace`.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Mutex;

use deepreef_protocol::Secret;
use parking_lot::RwLock;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, format::FmtSpan};
use tracing_subscriber::prelude::*;

use crate::failure::{Failure, Result};
use crate::terminal;

const REQUESTS: &str = "deepreef::request";

/// Keys are found after logging has begun, so the writers look them up here.
static SECRETS: RwLock<Vec<Secret>> = RwLock::new(Vec::new());

pub fn keep_secret(secret: &Secret) {
    SECRETS.write().push(secret.clone());
}

pub fn redact(text: &str) -> String {
    let secrets = SECRETS.read();
    secrets.iter().fold(text.to_owned(), |text, secret| secret.redact(&text).into_owned())
}

pub fn init(trace: Option<&Path>, with_requests: bool) -> Result {
    let filter = std::env::var("DEEPREEF_LOG").ok().filter(|filter| !filter.is_empty());
    let filter = filter.map(|filter| filter.parse::<Targets>()).transpose();
    let filter = filter.map_err(|error| Failure::usage(format!("DEEPREEF_LOG: {error}")))?;
    let file = trace.map(|path| {
        let file = File::options().append(true).create(true).mode(0o600).open(path);
        file.map_err(|error| Failure::usage(format!("cannot write {}: {error}", path.display())))
    });
    let file = file.transpose()?;
    if filter.is_none() && file.is_none() {
        return Ok(());
    }

    let stderr = filter.map(|filter| {
        let layer =
            fmt::layer().with_span_events(FmtSpan::CLOSE).with_writer(|| Redacting(io::stderr()));
        layer.with_filter(filter.with_target(REQUESTS, LevelFilter::OFF))
    });
    let file = file.map(|file| {
        let requests = if with_requests { LevelFilter::TRACE } else { LevelFilter::OFF };
        let filter = Targets::new()
            .with_target("deepreef", LevelFilter::DEBUG)
            .with_target(REQUESTS, requests);
        let layer = fmt::layer().json().with_span_events(FmtSpan::CLOSE);
        layer.with_writer(Mutex::new(Redacting(file))).with_filter(filter)
    });
    tracing_subscriber::registry().with(stderr).with(file).try_init().map_err(Failure::failed)
}

/// The formatter writes each record whole, so no secret is split between two writes.
struct Redacting<W>(W);

impl<W: Write> Write for Redacting<W> {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let text = redact(&String::from_utf8_lossy(record));
        self.0.write_all(terminal::inert(&text).as_bytes()).map(|()| record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
