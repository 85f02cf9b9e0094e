//! Writes a request body straight from the borrowed conversation.
//!
//! Everything fixed comes before the messages, the output cap comes after them, and no message is
//! written differently because of a later one. So each body extends the one before.

mod history;
mod json;
mod prompted;

use deepreef_protocol::{Request, Sampling, ToolSpec};

use self::history::History;
use self::json::Json;
use crate::Dialect;
use crate::workaround::{Workaround, Workarounds};

const TOKEN_CHOICES: u32 = 6;

/// Everything but the request that decides the bytes of a body.
pub struct Format<'a> {
    pub model: &'a str,
    pub dialect: &'a Dialect,
    /// Members of the request object, as JSON text.
    pub thinking: &'a str,
    pub takes_images: bool,
    pub workarounds: Workarounds,
}

impl Format<'_> {
    pub fn body(&self, request: &Request, max_output: Option<u32>) -> Vec<u8> {
        let mut json = Json::default();
        json.raw(r#"{"model":"#).value(self.model).raw(r#","stream":true"#);
        if !self.needs(Workaround::NoStreamOptions) {
            json.raw(r#","stream_options":{"include_usage":true}"#);
        }
        if !self.thinking.is_empty() && !self.needs(Workaround::NoThinkingFields) {
            json.raw(",").raw(self.thinking);
        }
        let mut system = request.system.to_owned();
        match request.offered {
            [] => {}
            tools if self.needs(Workaround::PromptedTools) => {
                prompted::describe(tools, &mut system);
                if !self.needs(Workaround::NoSchema) {
                    json.raw(r#","response_format":"#).value(&prompted::response_format(tools));
                }
            }
            tools => write_tools(tools, &mut json),
        }
        if let Some(sampling) = &request.sampling {
            self.write_sampling(sampling, &mut json);
        }
        json.raw(r#","messages":["#);
        History::new(self, &mut json).write(&system, request.messages);
        if let Some(Sampling { prefill, .. }) = request.sampling.filter(|it| !it.prefill.is_empty())
        {
            json.item(r#"{"role":"assistant","content":"#).value(prefill).raw("}");
        }
        json.raw("]");
        if let Some(max_output) = max_output {
            json.raw(",").value(self.dialect.output_cap).raw(":").value(&max_output);
        }
        json.raw("}");
        json.into_bytes()
    }

    fn write_sampling(&self, sampling: &Sampling, json: &mut Json) {
        if !self.needs(Workaround::NoSampling) {
            json.raw(r#","temperature":"#).value(&sampling.temperature);
            json.raw(r#","stop":"#).value(&[sampling.stop]);
        }
        if sampling.wants_tokens && !self.needs(Workaround::NoLogprobs) {
            json.raw(r#","logprobs":true,"top_logprobs":"#).value(&TOKEN_CHOICES);
        }
        let members = self.dialect.prefill.filter(|_| !sampling.prefill.is_empty());
        if let Some(members) = members.filter(|members| !members.is_empty()) {
            json.raw(",").raw(members);
        }
    }

    fn needs(&self, workaround: Workaround) -> bool {
        self.workarounds.has(workaround)
    }
}

fn write_tools(tools: &[ToolSpec], json: &mut Json) {
    json.raw(r#","tools":["#);
    for tool in tools {
        json.item(r#"{"type":"function","function":{"name":"#).value(&tool.name);
        json.raw(r#","description":"#).value(&tool.description);
        json.raw(r#","parameters":"#).value(&tool.parameters).raw("}}");
    }
    json.raw("]");
}
