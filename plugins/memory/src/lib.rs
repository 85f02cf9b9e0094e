//! The front of long-term memory: tools, `/memory` and hooks. The user's backend does the storing.

mod command;
mod entries;
mod learn;
mod recall;
mod secrets;
mod tools;
mod transfer;

use deepreef_sdk::Result;
use deepreef_sdk::content::{Catalog, Content, Reply};
use deepreef_sdk::hooks::{Event, Hooks, Verdict};

deepreef_sdk::plugin!(
    tools: [
        tools::memory_save,
        tools::memory_recall,
        tools::memory_search,
        tools::memory_timeline,
        tools::memory_forget,
        tools::memory_status,
    ],
    content: Memory,
    hooks: Memory,
);

struct Memory;

impl Content for Memory {
    fn describe() -> Result<Catalog> {
        Ok(Catalog::of_commands(&[("memory", "Save, search, list or forget long-term memories")]))
    }

    fn run_command(_: &str, arguments: &str) -> Result<Reply> {
        command::run(arguments).map(Reply::Text)
    }
}

impl Hooks for Memory {
    fn handle(event: Event) -> Result<Verdict> {
        let notes = match event {
            Event::Prompt(prompt) => recall::notes_for(&prompt)?,
            Event::RunFinished(run) => learn::from(&run).map(|()| None)?,
            _ => None,
        };
        Ok(notes.map_or(Verdict::Proceed, Verdict::AddContext))
    }
}
