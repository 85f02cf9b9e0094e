//! Joins the fragments of native tool calls, although no index, id or name can be relied on.

use deepreef_protocol::ToolCall;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::nesting::Nesting;
use super::non_empty;
use crate::failure::Failure;

/// What a call counts for by existing, so that endless empty ones reach the reply's limit too.
const CALL_WEIGHT: usize = 4096;

#[derive(Default)]
pub struct Calls {
    slots: Vec<Slot>,
    size: usize,
}

#[derive(Default)]
struct Slot {
    index: Option<u64>,
    id: String,
    name: String,
    text: String,
    nesting: Nesting,
    /// The arguments, from a server that sends them parsed.
    object: Option<Value>,
}

struct Fragment<'a> {
    index: Option<u64>,
    id: Option<String>,
    name: Option<&'a str>,
    arguments: &'a Value,
}

pub struct NativeCalls {
    pub whole: Vec<ToolCall>,
    /// A call never got its name, and was dropped.
    pub nameless: bool,
}

impl Calls {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn push(&mut self, delta: &Value) {
        let listed = delta["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        for call in listed {
            self.add(call, &call["function"]);
        }
        if listed.is_empty() {
            self.add(&Value::Null, &delta["function_call"]);
        }
    }

    fn add(&mut self, call: &Value, function: &Value) {
        let fragment = Fragment {
            index: call["index"].as_u64(),
            id: match &call["id"] {
                Value::Number(id) => Some(id.to_string()),
                id => non_empty(id).map(str::to_owned),
            },
            name: non_empty(&function["name"]),
            arguments: &function["arguments"],
        };
        if fragment.id.is_none() && fragment.name.is_none() && fragment.is_bare() {
            return;
        }
        let routed = self.route(&fragment);
        let at = routed.filter(|&at| !self.slots[at].ends_before(&fragment)).unwrap_or_else(|| {
            // A server that sends no ids may name the next call before its arguments begin.
            let name = routed.filter(|_| fragment.name.is_none()).map(|at| &self.slots[at].name);
            let name = name.cloned().unwrap_or_default();
            self.size += CALL_WEIGHT + name.len();
            self.slots.push(Slot { index: fragment.index, name, ..Slot::default() });
            self.slots.len() - 1
        });
        self.size += self.slots[at].take_in(fragment);
    }

    /// The call that a fragment would continue: by index, then by id, then the latest.
    fn route(&self, fragment: &Fragment) -> Option<usize> {
        let latest = self.slots.len().checked_sub(1)?;
        let has_index = |slot: &Slot| fragment.index.is_some() && slot.index == fragment.index;
        let has_id = |slot: &Slot| fragment.id.as_ref() == Some(&slot.id);
        let by_both = self.slots.iter().rposition(|slot| has_index(slot) && has_id(slot));
        let by_id = self.slots.iter().rposition(has_id);
        match by_both.or_else(|| self.slots.iter().rposition(has_index)) {
            // The index has drifted back onto a call that is over.
            Some(at) if at != latest && fragment.name.is_none() && self.slots[at].is_whole() => {
                let is_padding = fragment.arguments.as_str().is_some_and(|it| it.trim().is_empty());
                Some(if is_padding { at } else { latest })
            }
            Some(at) => Some(at),
            None if fragment.index.is_some() && fragment.name.is_some() => {
                let continues = !fragment.is_bare() && !fragment.starts_object();
                by_id.filter(|&at| continues && self.slots[at].is_open())
            }
            None if fragment.index.is_some() && fragment.id.is_some() => by_id,
            None => by_id.or(Some(latest)),
        }
    }

    /// With `hit_limit`, a call that was cut short is dropped. Otherwise it fails the reply.
    pub fn finish(self, hit_limit: bool) -> Result<NativeCalls, Failure> {
        let mut calls = NativeCalls { whole: Vec::new(), nameless: false };
        for slot in self.slots {
            if hit_limit && !slot.is_whole() {
                continue;
            }
            if slot.is_truncated() {
                let cause = format!("the arguments of `{}` stop before their end", slot.name);
                return Err(Failure::passing(cause));
            }
            if slot.name.is_empty() {
                calls.nameless = true;
                continue;
            }
            let arguments = match slot.object {
                _ if !slot.text.trim().is_empty() => slot.text.trim().to_owned(),
                Some(object) => object.to_string(),
                None => "{}".to_owned(),
            };
            let call = ToolCall { id: slot.id, name: slot.name, arguments };
            // Some servers send a call once more, whole, after its fragments.
            if call.id.is_empty() || calls.whole.last() != Some(&call) {
                calls.whole.push(call);
            }
        }
        Ok(calls)
    }
}

impl Fragment<'_> {
    fn is_bare(&self) -> bool {
        self.arguments.is_null() || self.arguments == ""
    }

    fn starts_object(&self) -> bool {
        self.arguments.as_str().is_some_and(|text| text.trim_start().starts_with('{'))
    }
}

impl Slot {
    /// Whether `fragment`, though routed here, opens another call.
    fn ends_before(&self, fragment: &Fragment) -> bool {
        if self.name.is_empty() {
            return false;
        }
        let Some(name) = fragment.name else {
            return fragment.starts_object() && self.object.is_none() && self.is_whole();
        };
        match &fragment.id {
            _ if name != self.name => !self.is_open() || fragment.id.as_ref() != Some(&self.id),
            Some(id) if *id != self.id => {
                fragment.is_bare() || fragment.starts_object() || self.is_whole()
            }
            None if fragment.arguments.is_object() => self.is_whole(),
            _ => fragment.starts_object() && self.is_whole(),
        }
    }

    /// Returns how many bytes were added. An id or a name is never extended or replaced.
    fn take_in(&mut self, fragment: Fragment) -> usize {
        let before = self.id.len() + self.name.len() + self.text.len();
        if self.id.is_empty() {
            self.id = fragment.id.unwrap_or_default();
        }
        if self.name.is_empty() {
            self.name = fragment.name.unwrap_or_default().to_owned();
        }
        let mut merged = 0;
        match fragment.arguments {
            Value::Null => {}
            Value::String(text) => {
                self.text.push_str(text);
                self.nesting.push(text);
            }
            part => {
                merged = part.to_string().len();
                merge(self.object.get_or_insert_default(), part);
            }
        }
        self.id.len() + self.name.len() + self.text.len() - before + merged
    }

    fn is_whole(&self) -> bool {
        if self.text.is_empty() {
            return self.object.is_some();
        }
        !self.nesting.is_open()
            && self.text.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.text).is_ok()
    }

    fn is_open(&self) -> bool {
        !self.text.is_empty() && !self.is_whole()
    }

    /// Arguments that are merely malformed are left for the caller to repair or refuse.
    fn is_truncated(&self) -> bool {
        let text = self.text.trim();
        let is_unclosed = text.starts_with('{') && !text.contains('}');
        !text.is_empty()
            && serde_json::from_str::<IgnoredAny>(text).is_err_and(|it| it.is_eof() || is_unclosed)
    }
}

/// A string in a later partial object either repeats the earlier one and goes on, or just goes on.
fn merge(held: &mut Value, part: &Value) {
    match (held, part) {
        (Value::Object(held), Value::Object(part)) => {
            for (key, value) in part {
                merge(held.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::String(held), Value::String(part)) if !part.starts_with(held.as_str()) => {
            held.push_str(part);
        }
        (held, part) => *held = part.clone(),
    }
}
