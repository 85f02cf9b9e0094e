//! JSON-RPC with one running server: the handshake, then one request at a time.

use std::time::Duration;

use serde_json::{Value, json};

use crate::content::text;
use crate::fault::{Fault, METHOD_NOT_FOUND};
use crate::transport::{Deadline, Http, Stdio, Transport};

/// The newest first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// Within the half second that the host leaves a cancelled call.
const FAREWELL: Duration = Duration::from_millis(300);
/// A server that never stops talking must not keep a request from being sent.
const CATCH_UP_READS: usize = 32;

pub struct Connection {
    transport: Box<dyn Transport>,
    timeout: Duration,
    last_id: u64,
    /// The result of `initialize`.
    pub greeting: Value,
    /// As last listed, until the server says that they have changed.
    pub tools: Option<Vec<Value>>,
}

impl Connection {
    pub fn open(is_remote: bool, timeout: Duration) -> Result<Self, Fault> {
        let transport: Box<dyn Transport> =
            if is_remote { Box::new(Http::default()) } else { Box::new(Stdio::start()?) };
        let mut connection =
            Self { transport, timeout, last_id: 0, greeting: Value::Null, tools: None };
        match connection.shake_hands() {
            Ok(()) => Ok(connection),
            Err(Fault::Abandoned) => Err(Fault::Lost(format!(
                "It was not ready within {} s.{}",
                timeout.as_secs(),
                connection.transport.last_words()
            ))),
            Err(fault) => Err(fault),
        }
    }

    fn shake_hands(&mut self) -> Result<(), Fault> {
        let client = json!({ "name": "deepreef", "version": env!("CARGO_PKG_VERSION") });
        let hello =
            json!({ "protocolVersion": VERSIONS[0], "capabilities": {}, "clientInfo": client });
        self.greeting = self.exchange("initialize", &hello)?;
        let version = text(&self.greeting, "protocolVersion");
        if !VERSIONS.contains(&version) {
            return Err(Fault::refused(format!(
                "It speaks version {version:?} of MCP, and this client speaks {}.",
                VERSIONS.join(", ")
            )));
        }
        self.transport.agree(version);
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.transport.send(&ready, Deadline::after(self.timeout))?;
        self.transport.listen();
        Ok(())
    }

    pub fn request(&mut self, method: &str, params: &Value) -> Result<Value, Fault> {
        let result = self.exchange(method, params);
        if let Err(Fault::Abandoned) = result {
            let params = json!({ "requestId": self.last_id, "reason": "No longer awaited." });
            let notice =
                json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
            // A courtesy. If the server is gone, the next request finds out.
            self.transport.send(&notice, Deadline::after(FAREWELL)).ok();
        }
        result
    }

    /// Deals with what the server has said since the last request. Fails if it has died.
    pub fn catch_up(&mut self) -> Result<(), Fault> {
        for _ in 0..CATCH_UP_READS {
            let messages = match self.transport.receive(Deadline::after(Duration::ZERO)) {
                Err(Fault::TooLarge) => continue,
                messages => messages?,
            };
            if messages.is_empty() {
                break;
            }
            messages.iter().for_each(|message| self.attend(message, Deadline::after(FAREWELL)));
        }
        if self.transport.has_stopped_listening() {
            self.transport.listen();
            // News of a change may have been missed.
            self.tools = None;
        }
        Ok(())
    }

    fn exchange(&mut self, method: &str, params: &Value) -> Result<Value, Fault> {
        self.last_id += 1;
        let deadline = Deadline::after(self.timeout);
        let request =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.transport.send(&request, deadline)?;
        let answer = self.await_answer(deadline);
        self.transport.settle();

        let mut answer = answer?;
        match &answer["error"] {
            Value::Null => Ok(answer["result"].take()),
            error => Err(Fault::Rpc {
                code: error["code"].as_i64().unwrap_or_default(),
                message: error["message"].as_str().map_or_else(|| error.to_string(), Into::into),
            }),
        }
    }

    fn await_answer(&mut self, deadline: Deadline) -> Result<Value, Fault> {
        let mut answer = None;
        loop {
            deadline.check()?;
            for message in self.transport.receive(deadline)? {
                // An error has no id when the server could not read the request.
                let is_ours = message["id"] == self.last_id
                    || (message["id"].is_null() && message["error"].is_object());
                if is_ours && message.get("method").is_none() {
                    answer.get_or_insert(message);
                } else {
                    self.attend(&message, deadline);
                }
            }
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    }

    /// The server's own requests and notifications. Late answers are passed over.
    fn attend(&mut self, message: &Value, deadline: Deadline) {
        let reply = match (message["method"].as_str(), message.get("id")) {
            (Some("ping"), Some(id)) => json!({ "jsonrpc": "2.0", "id": id, "result": {} }),
            (Some(_), Some(id)) => {
                let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
                json!({ "jsonrpc": "2.0", "id": id, "error": error })
            }
            (Some("notifications/tools/list_changed"), None) => return self.tools = None,
            _ => return,
        };
        // A 404 for this reply must not pass for one to the request, which would then be run again.
        self.transport.send(&reply, deadline).ok();
    }
}
