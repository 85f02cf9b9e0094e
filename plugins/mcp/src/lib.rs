//! The MCP client. The host keeps one instance for each server, and holds its command, secrets and grant.

mod arguments;
mod command;
mod connection;
mod content;
mod fault;
mod listing;
mod members;
mod names;
mod offer;
mod server;
mod transport;

use std::cell::RefCell;

use deepreef_sdk::content::{Catalog, Content, Reply};
use deepreef_sdk::hooks::{Event, Hooks, Verdict};
use deepreef_sdk::{FailureKind, Result, Router, declared};

use crate::server::Server;

deepreef_sdk::plugin!(tools: Client, content: Client, hooks: Client);

thread_local!(static SERVER: RefCell<Server> = RefCell::new(Server::new(declared::current())));

struct Client;

impl Router for Client {
    fn call(name: &str, arguments: &str) -> Result<String> {
        let arguments = serde_json::from_str(arguments).map_err(|error| {
            FailureKind::InvalidArguments.because(format!("Bad arguments: {error}."))
        })?;
        SERVER.with_borrow_mut(|server| {
            let answer = members::call(server, name, arguments)?;
            Ok(server.take_news() + &answer)
        })
    }
}

impl Content for Client {
    fn describe() -> Result<Catalog> {
        let about = "Show the MCP servers, or: [NAME] list, NAME prompt PROMPT key=value";
        Ok(Catalog::of_commands(&[("mcp", about)]))
    }

    fn run_command(_: &str, arguments: &str) -> Result<Reply> {
        SERVER.with_borrow_mut(|server| command::run(server, arguments))
    }
}

impl Hooks for Client {
    fn handle(event: Event) -> Result<Verdict> {
        match event {
            Event::SessionEnd => SERVER.with_borrow_mut(Server::leave),
            _ => SERVER.with_borrow_mut(|server| server.connect().map(drop))?,
        }
        Ok(Verdict::Proceed)
    }
}
