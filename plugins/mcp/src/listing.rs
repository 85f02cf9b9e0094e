//! A server's tools, resources and prompts, a line for each and a page at a time.

use deepreef_sdk::Result;
use serde_json::Value;

use crate::arguments::required;
use crate::content::{first_words, text};
use crate::members::{prompt_schema, usage};
use crate::names::{self, GET_PROMPT, READ_RESOURCE, SEPARATOR};
use crate::offer::{self, PROMPTS, RESOURCES, TEMPLATES};
use crate::server::Server;

const PAGE_BYTES: usize = 6000;
const INSTRUCTIONS_BYTES: usize = 1000;
const DESCRIPTION_BYTES: usize = 120;
const SIGNATURE_BYTES: usize = 240;

pub struct Listing {
    server: String,
    instructions: String,
    /// Each as the name that the model calls it by, and the server's description of it.
    pub tools: Vec<(String, Value)>,
    pub resources: Vec<(String, Value)>,
    pub prompts: Vec<Value>,
}

impl Listing {
    pub fn fetch(server: &mut Server) -> Result<Self> {
        let tools = offer::refresh_tools(server)?;
        let full = |member| format!("{}{SEPARATOR}{member}", server.name);
        let tools = names::members(&server.name, &tools).into_iter().map(full).zip(tools).collect();
        let mut resources = Vec::new();
        for list in [RESOURCES, TEMPLATES] {
            let located = |item: Value| (text(&item, list.key).to_owned(), item);
            resources.extend(list.fetch(server)?.into_iter().map(located));
        }
        Ok(Self {
            instructions: first_words(text(server.greeting()?, "instructions"), INSTRUCTIONS_BYTES),
            prompts: PROMPTS.fetch(server)?,
            server: server.name.clone(),
            tools,
            resources,
        })
    }

    /// For the user.
    pub fn whole(&self) -> String {
        under_headings(&self.lines())
    }

    /// For the model. `search` keeps the lines that hold all its words; a tool's full name gives its schema.
    pub fn page(&self, search: &str, page: usize) -> String {
        if let Some((name, tool)) = self.tools.iter().find(|(name, _)| name == search) {
            return usage(name, tool);
        }
        let (server, mut lines, words) = (&self.server, self.lines(), search.to_lowercase());
        lines.retain(|(_, line)| words.split(' ').all(|word| line.to_lowercase().contains(word)));
        let mut bytes = 0;
        let pages = lines.chunk_by_mut(|(_, line), _| {
            bytes += line.len();
            bytes < PAGE_BYTES || std::mem::take(&mut bytes) == 0
        });
        let pages: Vec<_> = pages.collect();
        let Some(shown) = pages.get(page - 1) else {
            return match pages.len() {
                0 if search.is_empty() => format!("{server} offers nothing."),
                0 => format!("Nothing of {server} matches {search:?}."),
                last => format!("The last page is {last}."),
            };
        };

        let mut text = under_headings(shown);
        if pages.len() > 1 {
            text += &format!(
                "\nPage {page} of {}. For more, call {server} with {{\"page\": N}} or {{\"search\": \"words\"}}.",
                pages.len()
            );
        }
        if page == 1 && search.is_empty() && !self.instructions.is_empty() {
            text += &format!("\nThe server says: {}", self.instructions);
        }
        text
    }

    /// Each with the heading that it belongs under.
    fn lines(&self) -> Vec<(String, String)> {
        let server = &self.server;
        let tools = format!(
            "Tools (`?` is optional; {server} with {{\"search\": \"FULL_NAME\"}} gives a schema):"
        );
        let resources = format!("Resources, for {server}{SEPARATOR}{READ_RESOURCE}(uri):");
        let prompts = format!("Prompts, for {server}{SEPARATOR}{GET_PROMPT}(name, arguments?):");

        let tool = |(name, tool): &(String, Value)| {
            (tools.clone(), line(&signature(name, &tool["inputSchema"]), tool))
        };
        let resource = |(uri, item): &(String, Value)| (resources.clone(), line(uri, item));
        let prompt = |item: &Value| {
            let schema = prompt_schema(item);
            (prompts.clone(), line(&signature(text(item, "name"), &schema), item))
        };
        let lines = self.tools.iter().map(tool).chain(self.resources.iter().map(resource));
        lines.chain(self.prompts.iter().map(prompt)).collect()
    }
}

fn under_headings(lines: &[(String, String)]) -> String {
    let sections = lines.chunk_by(|a, b| a.0 == b.0).flat_map(|section| {
        [section[0].0.as_str()].into_iter().chain(section.iter().map(|(_, line)| line.as_str()))
    });
    sections.collect::<Vec<_>>().join("\n")
}

fn line(head: &str, item: &Value) -> String {
    let head = first_words(head, SIGNATURE_BYTES);
    match first_words(text(item, "description"), DESCRIPTION_BYTES).as_str() {
        "" => format!("- {head}"),
        about => format!("- {head}: {about}"),
    }
}

fn signature(name: &str, schema: &Value) -> String {
    let marked = |(name, _): (&String, _)| match required(schema).any(|needed| needed == name) {
        true => name.clone(),
        false => format!("{name}?"),
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    format!("{name}({})", properties.map(marked).collect::<Vec<_>>().join(", "))
}
