//! What a server offers, gathered from its paged lists.

use std::collections::BTreeSet;

use deepreef_sdk::{FailureKind, Result};
use serde_json::{Value, json};

use crate::content::{self, text};
use crate::server::Server;

const PAGES: usize = 100;
const ITEMS: usize = 5000;

pub struct List {
    capability: &'static str,
    method: &'static str,
    field: &'static str,
    /// The field that tells its items apart.
    pub key: &'static str,
}

pub const TOOLS: List =
    List { capability: "tools", method: "tools/list", field: "tools", key: "name" };
pub const PROMPTS: List =
    List { capability: "prompts", method: "prompts/list", field: "prompts", key: "name" };
pub const RESOURCES: List =
    List { capability: "resources", method: "resources/list", field: "resources", key: "uri" };
pub const TEMPLATES: List = List {
    capability: "resources",
    method: "resources/templates/list",
    field: "resourceTemplates",
    key: "uriTemplate",
};

impl List {
    /// It ends at a cursor seen before and at the limits, whatever the server says.
    pub fn fetch(&self, server: &mut Server) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        if server.greeting()?["capabilities"].get(self.capability).is_none() {
            return Ok(items);
        }
        let (mut params, mut cursors, mut keys) = (json!({}), BTreeSet::new(), BTreeSet::new());
        for _ in 0..PAGES {
            let page = match server.request(self.method, &params) {
                Err(failure) if failure.kind == FailureKind::NotFound => break,
                page => page?,
            };
            let is_new = |item: &&Value| {
                item[self.key].as_str().is_some_and(|key| keys.insert(key.to_owned()))
            };
            items.extend(content::items(&page[self.field]).filter(is_new).cloned());
            let cursor = text(&page, "nextCursor");
            if cursor.is_empty() || items.len() >= ITEMS || !cursors.insert(cursor.to_owned()) {
                break;
            }
            params = json!({ "cursor": cursor });
        }
        items.truncate(ITEMS);
        Ok(items)
    }
}

/// Lists the tools anew, and keeps them for the calls that follow.
pub fn refresh_tools(server: &mut Server) -> Result<Vec<Value>> {
    let mut tools = TOOLS.fetch(server)?;
    // This client runs no tasks, so a call of one of these could only fail.
    tools.retain(|tool| tool["execution"]["taskSupport"] != "required");
    server.connect()?.tools = Some(tools.clone());
    Ok(tools)
}
