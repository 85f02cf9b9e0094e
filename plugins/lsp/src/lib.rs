//! The language server client. One resident instance serves each `[lsp.NAME]` entry.

mod client;
mod connection;
mod diagnostics;
mod edits;
mod frames;
mod places;
mod server;
mod source;
mod tools;
mod uri;

use std::cell::RefCell;

use deepreef_sdk::content::{Catalog, Content, Reply};
use deepreef_sdk::hooks::{Event, Hooks, Verdict};
use deepreef_sdk::{FailureKind, Result, Router};

use client::Client;

deepreef_sdk::plugin!(tools: Plugin, hooks: Plugin, content: Plugin);

thread_local!(static CLIENT: RefCell<Client> = RefCell::new(Client::new()));

struct Plugin;

impl Router for Plugin {
    fn call(name: &str, arguments: &str) -> Result<String> {
        CLIENT.with_borrow_mut(|client| tools::call(client, name, arguments))
    }
}

impl Hooks for Plugin {
    fn handle(event: Event) -> Result<Verdict> {
        let Event::AfterTool(result) = event else { return Ok(Verdict::Proceed) };
        let news = CLIENT.with_borrow_mut(|client| edits::after_tool(client, &result))?;
        Ok(news.map_or(Verdict::Proceed, Verdict::AddContext))
    }
}

impl Content for Plugin {
    fn describe() -> Result<Catalog> {
        Ok(Catalog::of_commands(&[("lsp", "Show the language servers, or: [NAME] restart")]))
    }

    fn run_command(_name: &str, arguments: &str) -> Result<Reply> {
        CLIENT.with_borrow_mut(|client| {
            match arguments {
                "" => {}
                "restart" => client.restart()?,
                _ => {
                    return Err(
                        FailureKind::InvalidArguments.because("Usage: /lsp [NAME] [restart]")
                    );
                }
            }
            Ok(Reply::Text(client.status()))
        })
    }
}
