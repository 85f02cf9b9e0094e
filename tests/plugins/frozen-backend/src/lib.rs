//! The rest of version 0.1.0 of the WIT, beside `frozen`: it serves an entry, and is a memory backend
//! whose answers show what it was asked.

#![cfg(target_family = "wasm")]

use deepreef::plugin::memory_types::{Draft, Entry, Scope, Stats};
use deepreef::plugin::types::Failure;
use deepreef::plugin::{declared, process};
use exports::deepreef::plugin::{hooks, memory};

wit_bindgen::generate!({
    path: "../frozen/wit",
    inline: "package test:frozen;
        world guest {
            import deepreef:plugin/declared@0.1.0;
            export deepreef:plugin/hooks@0.1.0;
            export deepreef:plugin/memory@0.1.0;
        }",
    generate_all,
});
export!(Frozen);

struct Frozen;

impl hooks::Guest for Frozen {
    fn handle(_: hooks::Event) -> Result<hooks::Verdict, Failure> {
        let child = declared::start()?;
        let exit = process::Interest { child: &child, readiness: process::Readiness::Exit };
        process::poll(&[exit], 600_000);
        Ok(hooks::Verdict::AddContext(format!(
            "entry {} {:?} {} {}",
            declared::current().name,
            child.status(),
            declared::summary().contains("exit 7"),
            declared::send("GET", &[], None, 1).is_ok(),
        )))
    }
}

fn entry(text: String) -> Entry {
    Entry { id: "1".into(), scope: Scope::User, text, source: "test".into(), created: 0 }
}

impl memory::Guest for Frozen {
    fn save(drafts: Vec<Draft>) -> Result<Vec<String>, Failure> {
        Ok(drafts.into_iter().map(|draft| draft.text).collect())
    }

    fn recall(id: String) -> Result<Option<Entry>, Failure> {
        Ok(Some(entry(id)))
    }

    fn search(query: String, _: Option<Scope>, _: u32) -> Result<Vec<Entry>, Failure> {
        Ok(vec![entry(query)])
    }

    fn timeline(scope: Option<Scope>, skip: u32, limit: u32) -> Result<Vec<Entry>, Failure> {
        Ok(vec![entry(format!("{scope:?} {skip} {limit}"))])
    }

    fn forget(id: String) -> Result<bool, Failure> {
        Ok(id == "id")
    }

    fn status() -> Result<Stats, Failure> {
        Ok(Stats { project_entries: 0, user_entries: 0, details: "frozen".into() })
    }
}

#[unsafe(link_section = "deepreef-manifest")]
#[used]
static MANIFEST: [u8; include_bytes!("../plugin.toml").len()] = *include_bytes!("../plugin.toml");
