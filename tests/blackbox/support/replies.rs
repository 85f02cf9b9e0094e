//! What the scripted model can say.

use std::sync::Arc;

use serde_json::{Value, json};

#[derive(Clone)]
pub enum Reply {
    /// Text, and then calls as a name and raw arguments.
    Message(String, Vec<(String, String)>),
    /// Text as tokens, each with the second choice that the model had there.
    Tokens(Vec<(&'static str, Option<&'static str>)>),
    /// These deltas, and then the end of the body with no ending of its own.
    Cut(Vec<Value>),
    /// These deltas, and then silence.
    Hang(Vec<Value>),
    Status(u16, &'static str, Value),
    /// Does something, as a user might while the model thinks, and then replies.
    After(Arc<dyn Fn() + Send + Sync>, Box<Reply>),
}

pub fn say(text: &str) -> Reply {
    Reply::Message(text.into(), Vec::new())
}

pub fn call(name: &str, arguments: Value) -> Reply {
    raw_call(name, &arguments.to_string())
}

pub fn raw_call(name: &str, arguments: &str) -> Reply {
    Reply::Message(String::new(), vec![(name.into(), arguments.into())])
}

pub fn together(replies: impl IntoIterator<Item = Reply>) -> Reply {
    let calls = replies.into_iter().flat_map(|reply| match reply {
        Reply::Message(_, calls) => calls,
        _ => panic!("only calls go together"),
    });
    Reply::Message(String::new(), calls.collect())
}

pub fn after(action: impl Fn() + Send + Sync + 'static, reply: Reply) -> Reply {
    Reply::After(Arc::new(action), Box::new(reply))
}

pub fn error(status: u16, message: &str) -> Reply {
    Reply::Status(status, "", json!({ "error": { "message": message } }))
}

pub fn read(path: &str) -> Reply {
    call("read_file", json!({ "path": path }))
}

pub fn write(path: &str, content: &str) -> Reply {
    call("write_file", json!({ "path": path, "content": content }))
}

pub fn edit(path: &str, old: &str, new: &str) -> Reply {
    call("edit_file", json!({ "path": path, "old_text": old, "new_text": new }))
}

pub fn shell(command: &str) -> Reply {
    call("run_command", json!({ "command": command }))
}

pub fn background(command: &str) -> Reply {
    call("run_command", json!({ "command": command, "background": true }))
}

pub fn plan(checks: &[&str]) -> Reply {
    plan_protecting(checks, &[])
}

pub fn plan_protecting(checks: &[&str], protect: &[&str]) -> Reply {
    call(
        "submit_plan",
        json!({ "summary": "Mend it.", "steps": ["Change the sign"], "checks": checks, "protect": protect }),
    )
}

pub fn approve(evidence: &str) -> Reply {
    let audit = json!([{ "requirement": "It works", "evidence": [evidence] }]);
    call(
        "submit_decision",
        json!({ "decision": "approve", "reason": "Looks right.", "audit": audit }),
    )
}

pub fn decide(decision: &str, words: &str) -> Reply {
    let field = if decision == "ask_user" { "question" } else { "guidance" };
    call("submit_decision", json!({ "decision": decision, "reason": words, field: words }))
}
