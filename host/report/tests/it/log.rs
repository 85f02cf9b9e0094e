//! A log, built up event by event.

use deepreef_protocol::Event;
use deepreef_report::{About, Export, Format, Redactor};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Log {
    pub events: Vec<Event>,
    run: u32,
    step: u32,
}

impl Log {
    pub fn add(&mut self, kind: &str, mut fields: Value) -> &mut Self {
        let seq = self.events.len() + 1;
        (fields["type"], fields["seq"]) = (kind.into(), seq.into());
        (fields["run"], fields["time"]) = (self.run.into(), (seq * 100).into());
        self.events.push(serde_json::from_value(fields).unwrap());
        self
    }

    pub fn start(&mut self, prompt: &str, models: Value) -> &mut Self {
        (self.run, self.step) = (self.run + 1, 0);
        let started = json!({ "format": 1, "session": "s", "mode": "auto", "prompt": prompt, "models": models });
        self.add("run_started", started)
    }

    pub fn request(&mut self, agent: &str, model: &str, cost: Option<f64>) -> &mut Self {
        self.step += 1;
        let usage = json!({ "input_tokens": 1000, "cached_tokens": 250, "output_tokens": 10, "cost": cost });
        let recorded = json!({ "agent": agent, "step": self.step, "model": model, "usage": usage, "duration_ms": 50 });
        self.add("usage_recorded", recorded)
    }

    pub fn start_call(&mut self, agent: &str, tool: &str, path: &str) -> &mut Self {
        let arguments = json!({ "path": path });
        self.add(
            "tool_started",
            json!({ "agent": agent, "call_id": "c", "tool": tool, "arguments": arguments }),
        )
    }

    pub fn end_call(&mut self, tool: &str, text: &str, error: Option<&str>) -> &mut Self {
        let finished = json!({ "agent": "worker", "call_id": "c", "tool": tool, "text": text, "error": error, "duration_ms": 4 });
        self.add("tool_finished", finished)
    }

    pub fn effect(&mut self, call_id: &str, command: &str) -> &mut Self {
        let effect = json!({ "plugin": command, "allowed_by": command, "action": "started", "command": command });
        self.add("effect", json!({ "call_id": call_id, "effect": effect }))
    }

    pub fn finish(&mut self, status: &str, outcome: Option<&str>, text: &str) -> &mut Self {
        let check =
            json!({ "command": text, "source": "user", "before": "failed", "after": "passed" });
        let receipt = json!({ "files": [], "checks": [check], "usage": {}, "steps": self.step, "duration_ms": 900 });
        let finished = json!({ "status": status, "outcome": outcome, "reason": text, "answer": text, "receipt": receipt });
        self.add("run_finished", finished)
    }

    pub fn export(&self, format: Format) -> String {
        self.export_with(format, Redactor::new(Vec::new(), Vec::new()))
    }

    pub fn export_with(&self, format: Format, redactor: Redactor) -> String {
        let mut export = Export::new(format, redactor);
        self.events.iter().for_each(|event| export.add(event));
        let about = About { session: "s".into(), workspace: "/work".into(), damaged_lines: 0 };
        export.finish(about).unwrap()
    }
}

pub fn alone() -> Value {
    json!({ "worker": "cheap" })
}
