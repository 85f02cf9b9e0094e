//! Fetch and search the web.
//!
//! The host decides where a request may go, follows redirects and holds the keys. This plugin
//! bounds what comes back and makes it readable.

mod download;
mod fetch;
mod markdown;
mod search;
mod table;

use deepreef_sdk::content::{Catalog, Content, Reply};
use deepreef_sdk::{Result, context};

deepreef_sdk::plugin!(tools: [fetch::web_fetch, search::web_search], content: Command);

struct Command;

impl Content for Command {
    fn describe() -> Result<Catalog> {
        Ok(Catalog::of_commands(&[("web", "Show how fetching and searching are set up")]))
    }

    fn run_command(_name: &str, _arguments: &str) -> Result<Reply> {
        let fetch = match context::is_locked() {
            true => "off, since locked mode has no network",
            false => "asks for each host that no `host(NAME)` rule covers",
        };
        let search = search::Service::configured()
            .map_or_else(|failure| failure.message, |service| service.to_string());
        Ok(Reply::Text(format!("web_fetch: {fetch}\nweb_search: {search}")))
    }
}
