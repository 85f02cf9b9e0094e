//! An editor: speaks JSON-RPC to the binary, and keeps all that it hears.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use crate::support::*;

pub const IN_AUTO: [&str; 3] = ["--trust", "--mode", "auto"];

pub struct Editor {
    pub child: Child,
    /// The one that prompts go to.
    pub session: String,
    /// Every message since the last prompt or `clear`.
    pub heard: Vec<Value>,
    /// For the agent's next requests. Any after them is left open.
    pub answers: VecDeque<Value>,
    lines: Receiver<String>,
    next_id: u64,
}

impl Editor {
    /// With a new session in the workspace.
    pub fn open(lab: &Lab, flags: &[&str], script: impl IntoIterator<Item = Reply>) -> Self {
        lab.server.script("worker", script);
        let mut editor = Self::start(lab, flags);
        editor.new_session(&lab.work, json!([]));
        editor
    }

    /// Started outside the workspace. It offers files and terminals, which must never be used.
    pub fn start(lab: &Lab, flags: &[&str]) -> Self {
        let mut editor = Self::spawn(lab.command(&[&["acp"], flags].concat()).current_dir("/"));
        let fs = json!({ "readTextFile": true, "writeTextFile": true });
        editor.initialize(json!({ "fs": fs, "terminal": true }));
        editor
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (child.stdout.take().unwrap(), channel());
        thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        let (session, heard, answers) = Default::default();
        Self { child, session, heard, answers, lines, next_id: 0 }
    }

    pub fn initialize(&mut self, capabilities: Value) -> Value {
        self.ok("initialize", json!({ "protocolVersion": 1, "clientCapabilities": capabilities }))
    }

    #[track_caller]
    pub fn new_session(&mut self, folder: &Path, servers: Value) -> Value {
        let opened = self.ok("session/new", json!({ "cwd": folder, "mcpServers": servers }));
        self.session = string(&opened["sessionId"]).to_owned();
        opened
    }

    /// `how` is `load` or `resume`.
    pub fn reopen(&mut self, how: &str, folder: &Path, id: &str) -> Value {
        (self.session, self.heard) = (id.to_owned(), Vec::new());
        self.call(
            &format!("session/{how}"),
            json!({ "sessionId": id, "cwd": folder, "mcpServers": [] }),
        )
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params });
        self.write(format!("{request}\n"));
        self.next_id
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(format!(
            "{}\n",
            json!({ "jsonrpc": "2.0", "method": method, "params": params })
        ));
    }

    pub fn respond(&mut self, request: &Value, result: Value) {
        self.write(format!(
            "{}\n",
            json!({ "jsonrpc": "2.0", "id": request["id"], "result": result })
        ));
    }

    /// The first message that `is_wanted`, be it heard already or still to come.
    #[track_caller]
    pub fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut found = self.heard.iter().find(|message| is_wanted(message)).cloned();
        while found.is_none() {
            let Ok(line) = self.lines.recv_timeout(Duration::from_secs(60)) else {
                panic!("gave up waiting, after:\n{}", Value::from(self.heard.clone()));
            };
            let message: Value = serde_json::from_str(&line).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            if let (Some(method), Some(_)) = (message["method"].as_str(), message.get("id")) {
                assert!(["session/request_permission", "elicitation/create"].contains(&method));
                if let Some(answer) = self.answers.pop_front() {
                    self.respond(&message, answer);
                }
            }
            found = is_wanted(&message).then(|| message.clone());
            self.heard.push(message);
        }
        found.unwrap()
    }

    /// An update whose JSON has `text` in it.
    #[track_caller]
    pub fn until_told(&mut self, text: &str) -> Value {
        self.until(|message| message["params"]["update"].to_string().contains(text))
    }

    #[track_caller]
    pub fn until_asked(&mut self) -> Value {
        self.until(|message| message["method"] == "session/request_permission")
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.until(|message| message["id"] == id && message.get("method").is_none())
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    #[track_caller]
    pub fn ok(&mut self, method: &str, params: Value) -> Value {
        let response = self.call(method, params);
        assert!(response.get("error").is_none(), "{response}");
        response["result"].clone()
    }

    pub fn begin_with(&mut self, blocks: Value) -> u64 {
        self.heard.clear();
        self.send("session/prompt", json!({ "sessionId": self.session, "prompt": blocks }))
    }

    pub fn begin(&mut self, text: &str) -> u64 {
        self.begin_with(json!([{ "type": "text", "text": text }]))
    }

    #[track_caller]
    pub fn prompt(&mut self, text: &str) -> Value {
        let id = self.begin(text);
        self.response(id)
    }

    /// What the agent said, in a turn that ended well.
    #[track_caller]
    pub fn turn(&mut self, text: &str) -> String {
        assert_eq!(stop(&self.prompt(text)), "end_turn");
        self.said()
    }

    /// Picks these options in the next requests for permission.
    pub fn picking(&mut self, options: &[&str]) -> &mut Self {
        self.answers.extend(options.iter().map(|option| picked(option)));
        self
    }

    pub fn cancel(&mut self) {
        self.notify("session/cancel", json!({ "sessionId": self.session }));
    }

    pub fn set_mode(&mut self, mode: &str) -> Value {
        self.call("session/set_mode", json!({ "sessionId": self.session, "modeId": mode }))
    }

    pub fn updates(&self, kind: &str) -> Vec<&Value> {
        let ours =
            self.heard.iter().filter(|message| message["params"]["sessionId"] == *self.session);
        let updates = ours.map(|message| &message["params"]["update"]);
        updates.filter(|update| update["sessionUpdate"] == kind).collect()
    }

    pub fn text_of(&self, kind: &str) -> String {
        self.updates(kind).iter().filter_map(|chunk| chunk["content"]["text"].as_str()).collect()
    }

    pub fn said(&self) -> String {
        self.text_of("agent_message_chunk")
    }

    /// The title and the text of each receipt.
    pub fn receipt(&self) -> String {
        let receipts = self.updates("tool_call").into_iter().filter(|call| is_receipt(call));
        let parts = receipts.flat_map(|it| [&it["title"], &it["content"][0]["content"]["text"]]);
        parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
    }

    /// Each other tool call, with its updates applied.
    pub fn calls(&self) -> Vec<Value> {
        let calls = self.updates("tool_call").into_iter().filter(|call| !is_receipt(call));
        let mut calls: Vec<_> = calls.cloned().collect();
        for update in self.updates("tool_call_update") {
            let mut same =
                calls.iter_mut().filter(|call| call["toolCallId"] == update["toolCallId"]);
            let call = same.next().unwrap().as_object_mut().unwrap();
            assert!(same.next().is_none(), "two calls have one id: {update}");
            call.extend(update.as_object().unwrap().clone());
        }
        calls
    }

    /// The parameters of each request for permission.
    pub fn asked(&self) -> Vec<&Value> {
        let asked =
            self.heard.iter().filter(|message| message["method"] == "session/request_permission");
        asked.map(|request| &request["params"]).collect()
    }

    /// Closes the agent's input, and waits for it to exit. If an editor is dropped, the agent exits unwatched.
    #[track_caller]
    pub fn quit(mut self, lab: &Lab) -> Run {
        drop(self.child.stdin.take());
        eventually("the agent to exit", || self.child.try_wait().unwrap().is_some());
        Run {
            stdout: self.lines.iter().map(|line| line + "\n").collect(),
            ..lab.finish(self.child)
        }
        .ok()
    }
}

fn is_receipt(call: &Value) -> bool {
    string(&call["toolCallId"]).starts_with("receipt-")
}

pub fn picked(option: &str) -> Value {
    json!({ "outcome": { "outcome": "selected", "optionId": option } })
}

#[track_caller]
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// One field of each item.
pub fn each<'a>(items: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<&'a str> {
    items.into_iter().map(|item| string(&item[field])).collect()
}

#[track_caller]
pub fn stop(response: &Value) -> &str {
    response["result"]["stopReason"].as_str().unwrap_or_else(|| panic!("{response}"))
}

#[track_caller]
pub fn complaint(response: &Value) -> &str {
    response["error"]["message"].as_str().unwrap_or_else(|| panic!("{response}"))
}
