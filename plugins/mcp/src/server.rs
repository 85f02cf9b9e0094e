//! A declared server across its lives: started when needed, and again after it is lost.

use std::time::Duration;

use deepreef_sdk::declared::Entry;
use deepreef_sdk::{Failure, FailureKind, Result};
use serde_json::Value;

use crate::connection::Connection;
use crate::fault::{Fault, INVALID_PARAMS, METHOD_NOT_FOUND};
use crate::transport::MESSAGE_BYTES;

const TIMEOUT_SECONDS: u32 = 60;

pub struct Server {
    pub name: String,
    is_remote: bool,
    timeout: Duration,
    connection: Option<Connection>,
    /// That it died between calls, for the model to read with the next result.
    news: String,
}

impl Server {
    pub fn new(Entry { name, is_remote, timeout, .. }: Entry) -> Self {
        let timeout = Duration::from_secs(timeout.unwrap_or(TIMEOUT_SECONDS).into());
        Self { name, is_remote, timeout, connection: None, news: String::new() }
    }

    pub fn greeting(&mut self) -> Result<&Value> {
        Ok(&self.connect()?.greeting)
    }

    pub fn take_news(&mut self) -> String {
        std::mem::take(&mut self.news)
    }

    /// A local server ends with the jail, so only a remote one needs telling.
    pub fn leave(&mut self) {
        self.connection.take_if(|_| self.is_remote);
    }

    /// A connection that was alive a moment ago.
    pub fn connect(&mut self) -> Result<&mut Connection> {
        if let Some(Err(fault)) = self.connection.as_mut().map(Connection::catch_up) {
            self.connection = None;
            let why = self.explain(fault).message;
            self.news = format!("[{} had stopped, and was started again. {why}]\n", self.name);
        }
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection::open(self.is_remote, self.timeout).map_err(|fault| {
                let Failure { kind, message } = self.explain(fault);
                kind.because(format!("{} did not start. {message}", self.name))
            })?,
        };
        Ok(self.connection.insert(connection))
    }

    /// A request is sent twice only if the server said that it did not take the first.
    pub fn request(&mut self, method: &str, params: &Value) -> Result<Value> {
        let mut result = self.connect()?.request(method, params);
        if let Err(Fault::Expired) = result {
            self.connection = None;
            result = self.connect()?.request(method, params);
        }
        result.map_err(|fault| {
            let may_have_run = matches!(fault, Fault::Lost(_) | Fault::Abandoned | Fault::TooLarge);
            if matches!(fault, Fault::Lost(_) | Fault::Expired) {
                self.connection = None;
            }
            let warning = match may_have_run && method == "tools/call" {
                true => " The call may have taken effect, so it was not repeated.",
                false => "",
            };
            let Failure { kind, message } = self.explain(fault);
            kind.because(format!("{} failed.{warning} {message}", self.name))
        })
    }

    fn explain(&self, fault: Fault) -> Failure {
        match fault {
            Fault::Expired => FailureKind::Failed.because("It keeps forgetting the session."),
            Fault::Lost(why) => FailureKind::Failed.because(why),
            Fault::Abandoned => FailureKind::TimedOut
                .because(format!("It did not answer within {} s.", self.timeout.as_secs())),
            Fault::TooLarge => FailureKind::TooLarge.because(format!(
                "It sent a message of more than {} MiB. Ask for less.",
                MESSAGE_BYTES >> 20
            )),
            Fault::Rpc { code, message } => {
                let kind = match code {
                    INVALID_PARAMS => FailureKind::InvalidArguments,
                    METHOD_NOT_FOUND => FailureKind::NotFound,
                    _ => FailureKind::Failed,
                };
                kind.because(format!("Error {code}: {message}"))
            }
            Fault::Refused(failure) => failure,
        }
    }
}
