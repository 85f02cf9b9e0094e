//! `/mcp`.

use deepreef_sdk::content::Reply;
use deepreef_sdk::{Failure, FailureKind, Result};

use crate::content::{first_words, text};
use crate::listing::Listing;
use crate::members;
use crate::server::Server;

pub fn run(server: &mut Server, line: &str) -> Result<Reply> {
    let words = shlex::split(line).ok_or_else(usage)?;
    match &words[..] {
        [] => Ok(Reply::Text(state(server, false))),
        [verb] if verb == "list" => Ok(Reply::Text(state(server, true))),
        [verb, name, pairs @ ..] if verb == "prompt" => {
            let pair = |pair: &String| pair.split_once('=').map(|(k, v)| (k.into(), v.into()));
            let arguments = pairs.iter().map(pair).collect::<Option<_>>().ok_or_else(usage)?;
            members::prompt(server, name, arguments).map(Reply::Prompt)
        }
        _ => Err(usage()),
    }
}

fn usage() -> Failure {
    FailureKind::InvalidArguments.because(
        "Use /mcp [SERVER] [list], or /mcp SERVER prompt NAME key=value key=\"two words\".",
    )
}

fn state(server: &mut Server, in_full: bool) -> String {
    let mut running = || {
        let listing = Listing::fetch(server)?;
        let info = &server.greeting()?["serverInfo"];
        let product = first_words(&format!("{} {}", text(info, "name"), text(info, "version")), 80);
        let state = format!(
            "{}: running {product}; tools: {}, resources: {}, prompts: {}",
            server.name,
            listing.tools.len(),
            listing.resources.len(),
            listing.prompts.len()
        );
        Ok(if in_full { format!("{state}\n{}", listing.whole()) } else { state })
    };
    running().unwrap_or_else(|failure: Failure| failure.message)
}
