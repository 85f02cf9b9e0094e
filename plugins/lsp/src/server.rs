//! A running server: its requests and ours, and the files that it has open.

use std::time::{Duration, Instant};

use deepreef_sdk::{FailureKind, Result};
use serde_json::{Value, json};

use crate::connection::Connection;
use crate::{source, uri};

const MAX_DOCUMENTS: usize = 32;
const INITIALIZE: u64 = 0;
const METHOD_NOT_FOUND: i64 = -32601;
/// `ContentModified` and `ServerCancelled`, which both mean "ask again".
const BUSY: [i64; 2] = [-32801, -32802];
const RETRY: Duration = Duration::from_millis(100);
/// For reading what the server said between calls.
const BACKLOG: Duration = Duration::from_millis(10);

pub struct Server {
    pub connection: Connection,
    /// `None` until it has answered `initialize`, which may take more than one call.
    pub capabilities: Option<Value>,
    /// The one used last is last.
    pub documents: Vec<Document>,
    /// The last number given to a request or to a version of a document.
    counter: u64,
}

pub struct Document {
    pub path: String,
    pub text: String,
    version: u64,
    /// The diagnostics that the server has published for this version.
    pub published: Option<Value>,
    /// No other file has changed since then.
    pub is_current: bool,
}

impl Server {
    pub fn start() -> Result<Self> {
        let mut connection = Connection::start()?;
        let capabilities = json!({
            "workspace": { "configuration": true, "workspaceFolders": true, "symbol": {} },
            "textDocument": {
                "synchronization": { "didSave": true },
                "publishDiagnostics": { "versionSupport": true },
                "diagnostic": {},
                "definition": { "linkSupport": true },
                "references": {},
                "hover": { "contentFormat": ["plaintext", "markdown"] },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            },
        });
        let params = json!({
            // The jail hides our process, and a server that cannot see its client exits.
            "processId": null,
            "clientInfo": { "name": "deepreef" },
            "rootUri": uri::root(),
            "workspaceFolders": folders(),
            "capabilities": capabilities,
        });
        connection.send(json!({ "id": INITIALIZE, "method": "initialize", "params": params }));
        Ok(Self { connection, capabilities: None, documents: Vec::new(), counter: INITIALIZE })
    }

    /// Deals with what has come since the last call, a crash included.
    pub fn catch_up(&mut self) -> Result<()> {
        self.listen(Instant::now() + BACKLOG, |_| false)
    }

    /// Waits until it has started, and tells it of every open file that has changed on disk.
    pub fn prepare(&mut self, deadline: Instant) -> Result<()> {
        self.listen(deadline, |server| server.capabilities.is_some())?;
        if self.capabilities.is_none() {
            let message = "The language server is still starting. Try again later.";
            return Err(FailureKind::TimedOut.because(message));
        }
        for path in Vec::from_iter(self.documents.iter().map(|document| document.path.clone())) {
            match source::load(&path) {
                Ok(text) => self.show(&path, text),
                Err(_) => self.close(&path),
            }
        }
        Ok(())
    }

    pub fn offers(&self, pointer: &str) -> bool {
        let offer = self.capabilities.as_ref().and_then(|all| all.pointer(pointer));
        offer.is_some_and(|offer| offer != false && !offer.is_null())
    }

    pub fn document(&self, path: &str) -> Option<&Document> {
        self.documents.iter().find(|document| document.path == path)
    }

    /// Makes `text` what the server takes the file to hold.
    pub fn show(&mut self, path: &str, text: String) {
        let old = self.documents.extract_if(.., |document| document.path == path).next();
        let (uri, version) = (uri::from_path(path), self.next_number());
        match old {
            Some(old) if old.text == text => return self.documents.push(old),
            Some(_) => {
                let document = json!({ "uri": uri, "version": version });
                let change =
                    json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
                self.notify("textDocument/didChange", change);
                if self.offers("/textDocumentSync/save") {
                    self.notify("textDocument/didSave", about(path));
                }
                self.doubt_published();
            }
            None => {
                if let Some(oldest) = self.documents.iter().rev().nth(MAX_DOCUMENTS - 1) {
                    self.close(&oldest.path.clone());
                }
                let document = json!({ "uri": uri, "languageId": language(path), "version": version, "text": text });
                self.notify("textDocument/didOpen", json!({ "textDocument": document }));
            }
        }
        let path = path.to_owned();
        self.documents.push(Document { path, text, version, published: None, is_current: false });
    }

    pub fn files_changed(&mut self, changes: Vec<Value>) {
        self.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
        self.doubt_published();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.connection.send(json!({ "method": method, "params": params }));
    }

    pub fn request(&mut self, method: &str, params: &Value, deadline: Instant) -> Result<Value> {
        loop {
            let id = self.next_number();
            self.connection.send(json!({ "id": id, "method": method, "params": params }));
            let mut response = self
                .response(id, deadline)
                .inspect_err(|_| self.notify("$/cancelRequest", json!({ "id": id })))?;
            let error = &response["error"];
            match error["code"].as_i64() {
                None => return Ok(response["result"].take()),
                Some(code) if BUSY.contains(&code) => {
                    self.listen(deadline.min(Instant::now() + RETRY), |_| false)?;
                }
                Some(_) => {
                    let message = format!("The language server said: {:.500}", complaint(error));
                    return Err(FailureKind::Failed.because(message));
                }
            }
        }
    }

    /// Handles messages until `is_done` holds or the time is up.
    pub fn listen(&mut self, deadline: Instant, is_done: impl Fn(&Self) -> bool) -> Result<()> {
        while !is_done(self)
            && let Some(message) = self.connection.receive(deadline)?
        {
            self.handle(message)?;
        }
        Ok(())
    }

    fn response(&mut self, id: u64, deadline: Instant) -> Result<Value> {
        while let Some(message) = self.connection.receive(deadline)? {
            if message["id"] == id && message["method"].is_null() {
                return Ok(message);
            }
            self.handle(message)?;
        }
        Err(FailureKind::TimedOut.because("The language server did not answer in time."))
    }

    fn handle(&mut self, message: Value) -> Result<()> {
        let params = &message["params"];
        match (message["method"].as_str(), message.get("id")) {
            (Some(method), Some(id)) => self.connection.send(answer(id, method, params)),
            (Some("textDocument/publishDiagnostics"), None) => self.keep_published(params),
            (None, Some(id)) if id == INITIALIZE => {
                if let Some(error) = message.get("error").filter(|error| !error.is_null()) {
                    let what = format!("refused to start: {:.500}", complaint(error));
                    return Err(self.connection.give_up(&what));
                }
                self.capabilities = Some(message["result"]["capabilities"].clone());
                self.notify("initialized", json!({}));
                // Some servers check nothing until they have been told this once.
                self.notify("workspace/didChangeConfiguration", json!({ "settings": {} }));
            }
            _ => {}
        }
        Ok(())
    }

    fn keep_published(&mut self, params: &Value) {
        let (path, version) =
            (uri::to_path(params["uri"].as_str().unwrap_or_default()), params["version"].as_u64());
        if let Some(document) = self.documents.iter_mut().find(|document| document.path == path)
            && version.is_none_or(|version| version == document.version)
        {
            document.published = Some(params["diagnostics"].clone());
            document.is_current = true;
        }
    }

    fn close(&mut self, path: &str) {
        self.documents.retain(|document| document.path != path);
        self.notify("textDocument/didClose", about(path));
        self.doubt_published();
    }

    fn doubt_published(&mut self) {
        self.documents.iter_mut().for_each(|document| document.is_current = false);
    }

    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }
}

/// The parameters that name a file.
pub fn about(path: &str) -> Value {
    json!({ "textDocument": { "uri": uri::from_path(path) } })
}

/// A server may stand still until its request is answered, so every one is.
fn answer(id: &Value, method: &str, params: &Value) -> Value {
    let result = match method {
        "workspace/configuration" => {
            vec![Value::Null; params["items"].as_array().map_or(0, Vec::len)].into()
        }
        "workspace/workspaceFolders" => folders(),
        "workspace/applyEdit" => json!({ "applied": false }),
        "client/registerCapability"
        | "client/unregisterCapability"
        | "window/showMessageRequest"
        | "window/workDoneProgress/create"
        | "workspace/diagnostic/refresh" => Value::Null,
        _ => return json!({ "id": id, "error": { "code": METHOD_NOT_FOUND, "message": method } }),
    };
    json!({ "id": id, "result": result })
}

fn complaint(error: &Value) -> &str {
    error["message"].as_str().unwrap_or_default()
}

fn folders() -> Value {
    json!([{ "uri": uri::root(), "name": "workspace" }])
}

/// Most languages go by their file ending.
fn language(path: &str) -> &str {
    match path.rsplit('.').next().unwrap_or_default() {
        "cc" | "cxx" | "hh" | "hpp" => "cpp",
        "cs" => "csharp",
        "ex" | "exs" => "elixir",
        "h" => "c",
        "hs" => "haskell",
        "js" | "cjs" | "mjs" => "javascript",
        "jsx" => "javascriptreact",
        "kt" | "kts" => "kotlin",
        "md" => "markdown",
        "ml" | "mli" => "ocaml",
        "py" | "pyi" => "python",
        "rb" => "ruby",
        "rs" => "rust",
        "sh" | "bash" => "shellscript",
        "ts" | "cts" | "mts" => "typescript",
        "tsx" => "typescriptreact",
        "yml" => "yaml",
        ending => ending,
    }
}
