//! Runs the command of a `[hooks.NAME]` table, by Claude Code's convention: the event goes in as
//! JSON, and the exit status or JSON comes back. The host holds the command, and jails it.

mod exchange;
mod input;
mod tools;
mod verdict;

use deepreef_sdk::content::{Catalog, Content, Reply};
use deepreef_sdk::hooks::{Event, Hooks, Verdict};
use deepreef_sdk::{Result, declared};

deepreef_sdk::plugin!(hooks: ShellHook, content: ShellHook);

const DEFAULT_SECONDS: u32 = 60;

struct ShellHook;

impl Hooks for ShellHook {
    fn handle(event: Event) -> Result<Verdict> {
        let (entry, mut context) = (declared::current(), Vec::new());
        for input in input::of(&event, entry.tools.as_deref())? {
            let seconds = entry.timeout.unwrap_or(DEFAULT_SECONDS);
            match verdict::of(&event, &exchange::run(input.to_string().as_bytes(), seconds)?)? {
                Verdict::Proceed => {}
                Verdict::AddContext(text) => context.push(text),
                // What is done cannot be refused, so the other files still get their turn.
                Verdict::Refuse(text) if matches!(event, Event::AfterTool(_)) => context.push(text),
                refusal @ Verdict::Refuse(_) => return Ok(refusal),
            }
        }
        context.dedup();
        Ok(if context.is_empty() {
            Verdict::Proceed
        } else {
            Verdict::AddContext(context.join("\n"))
        })
    }
}

impl Content for ShellHook {
    fn describe() -> Result<Catalog> {
        Ok(Catalog::of_commands(&[("hooks", "List the hooks, and what each may do")]))
    }

    fn run_command(_: &str, _: &str) -> Result<Reply> {
        Ok(Reply::Text(declared::summary()))
    }
}
