//! A Chat Completions server that plays a script.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::{Reply, error, say};

type Script = Box<dyn FnMut(&Request) -> Reply + Send>;

#[derive(Clone, Debug)]
pub struct Request {
    pub headers: String,
    pub raw: String,
    pub body: Value,
}

impl Request {
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// The text of every message.
    pub fn text(&self) -> String {
        self.messages()
            .iter()
            .filter_map(|message| message["content"].as_str())
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn last(&self) -> &str {
        self.messages().last().unwrap()["content"].as_str().unwrap()
    }

    pub fn tools(&self) -> Vec<&str> {
        let tools = self.body["tools"].as_array().into_iter().flatten();
        tools.map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
    }

    pub fn results(&self) -> Vec<String> {
        let results = self.messages().iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }

    /// What the server reports, and holds against a window.
    pub fn tokens(&self) -> usize {
        self.raw.len() / 4
    }

    pub fn extends(&self, earlier: &Request) -> bool {
        self.body["tools"] == earlier.body["tools"]
            && self.messages().starts_with(earlier.messages())
    }

    /// What every real server insists on: each call has valid arguments and then exactly one result.
    fn is_well_formed(&self) -> bool {
        let mut open = VecDeque::new();
        self.messages().iter().all(|message| {
            if message["role"] == "tool" {
                return open.pop_front() == Some(&message["tool_call_id"]);
            }
            let calls = message["tool_calls"].as_array().into_iter().flatten();
            let is_valid = |call: &Value| {
                serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap())
                    .is_ok()
            };
            let was_closed = open.is_empty();
            open.extend(calls.clone().map(|call| &call["id"]));
            was_closed && calls.clone().all(is_valid)
        }) && open.is_empty()
    }
}

#[derive(Default)]
struct State {
    scripts: HashMap<String, Script>,
    pages: HashMap<String, Value>,
    requests: Vec<Request>,
    visits: usize,
}

pub struct Server {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let state = Arc::clone(&server.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                thread::spawn(move || serve(&stream, &state));
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    /// Gives `model` these replies in turn, and "Done." for ever after.
    pub fn script(&self, model: &str, replies: impl IntoIterator<Item = Reply>) {
        let mut replies: VecDeque<_> = replies.into_iter().collect();
        self.respond(model, move |_| replies.pop_front().unwrap_or_else(|| say("Done.")));
    }

    pub fn respond(&self, model: &str, script: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.state.lock().unwrap().scripts.insert(model.into(), Box::new(script));
    }

    /// Answers a GET of `path`.
    pub fn page(&self, path: &str, body: Value) {
        self.state.lock().unwrap().pages.insert(path.into(), body);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    /// Requests of any kind.
    pub fn visits(&self) -> usize {
        self.state.lock().unwrap().visits
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let (mut reader, mut headers) = (BufReader::new(stream), String::new());
    while !headers.ends_with("\r\n\r\n") {
        reader.read_line(&mut headers).ok().filter(|&length| length > 0)?;
    }
    let length = headers
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut raw = String::new();
    reader.by_ref().take(length.unwrap_or(0)).read_to_string(&mut raw).ok()?;

    let (mut reply, number, tokens) = {
        let mut state = state.lock().unwrap();
        state.visits += 1;
        let path = headers.split(' ').nth(1)?;
        if path.ends_with("/chat/completions") {
            let request = Request { body: serde_json::from_str(&raw).ok()?, headers, raw };
            let reply = match state.scripts.get_mut(request.body["model"].as_str()?) {
                _ if !request.is_well_formed() => error(400, "calls and results do not pair up"),
                Some(script) => script(&request),
                None => say("Done."),
            };
            let tokens = request.tokens();
            state.requests.push(request);
            (reply, state.visits, tokens)
        } else {
            (
                state.pages.get(path).map_or_else(
                    || error(404, "no such page"),
                    |page| Reply::Status(200, "", page.clone()),
                ),
                0,
                0,
            )
        }
    };
    while let Reply::After(action, next) = reply {
        action();
        reply = *next;
    }
    stream.write_all(render(&reply, number, tokens).as_bytes()).ok()?;
    if matches!(reply, Reply::Hang(_)) {
        reader.read_to_end(&mut Vec::new()).ok();
    }
    Some(())
}

fn render(reply: &Reply, number: usize, tokens: usize) -> String {
    let chunk = |delta: &Value| {
        format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": delta }] }))
    };
    let events = match reply {
        Reply::Status(status, header, body) => {
            return format!(
                "HTTP/1.1 {status} X\r\n{header}Content-Type: application/json\r\nConnection: close\r\n\r\n{body}"
            );
        }
        Reply::Cut(deltas) | Reply::Hang(deltas) => deltas.iter().map(chunk).collect(),
        Reply::Tokens(tokens) => {
            let chunk = |(token, second): &(&str, Option<&str>)| {
                let choice = |token: &str| json!({ "token": token, "logprob": -0.7 });
                let choices: Vec<_> = [*token].into_iter().chain(*second).map(choice).collect();
                let logprobs = json!({ "content": [{ "token": token, "top_logprobs": choices }] });
                let choice = json!({ "delta": { "content": token }, "logprobs": logprobs });
                format!("data: {}\n\n", json!({ "choices": [choice] }))
            };
            tokens.iter().map(chunk).collect::<String>() + "data: [DONE]\n\n"
        }
        Reply::Message(text, calls) => {
            let mut deltas: Vec<_> = halves(text).map(|half| json!({ "content": half })).into();
            for (index, (name, arguments)) in calls.iter().enumerate() {
                let [first, second] = halves(arguments);
                let function = json!({ "name": name, "arguments": first });
                deltas.push(json!({ "tool_calls": [{ "index": index, "id": format!("call_{number}_{index}"), "function": function }] }));
                deltas.push(json!({ "tool_calls": [{ "index": index, "function": { "arguments": second } }] }));
            }
            let finish = json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": if calls.is_empty() { "stop" } else { "tool_calls" } }] });
            let usage = json!({ "prompt_tokens": tokens, "completion_tokens": 10, "prompt_tokens_details": { "cached_tokens": 100 } });
            let usage = json!({ "choices": [], "usage": usage });
            format!(
                "{}data: {finish}\n\ndata: {usage}\n\ndata: [DONE]\n\n",
                deltas.iter().map(chunk).collect::<String>()
            )
        }
        Reply::After(..) => unreachable!(),
    };
    format!(
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n{events}"
    )
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}
