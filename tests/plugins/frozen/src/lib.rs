//! A plugin as someone built it on version 0.1.0 of the WIT, which every later 0.1 host must run.
//!
//! It does without the SDK, which moves with the host. What one manifest cannot hold beside the rest
//! is in `frozen-backend`.

#![cfg(target_family = "wasm")]

mod imports;

use deepreef::plugin::types::Failure;
use exports::deepreef::plugin::{content, hooks, scanner, tools};

wit_bindgen::generate!({
    path: "wit",
    inline: "package test:frozen;
        world guest {
            import deepreef:plugin/log@0.1.0;
            import deepreef:plugin/context@0.1.0;
            import deepreef:plugin/workspace@0.1.0;
            import deepreef:plugin/process@0.1.0;
            import deepreef:plugin/http@0.1.0;
            import deepreef:plugin/session@0.1.0;
            import deepreef:plugin/memory@0.1.0;
            export deepreef:plugin/tools@0.1.0;
            export deepreef:plugin/scanner@0.1.0;
            export deepreef:plugin/content@0.1.0;
            export deepreef:plugin/hooks@0.1.0;
        }",
    generate_all,
});
export!(Frozen);

struct Frozen;

impl tools::Guest for Frozen {
    fn describe() -> Vec<tools::Tool> {
        let tool = |&(name, _): &(&str, _)| tools::Tool {
            name: name.into(),
            description: "Use an interface.".into(),
            parameters: r#"{"type":"object","properties":{}}"#.into(),
            read_only: false,
        };
        imports::TOOLS.iter().map(tool).collect()
    }

    fn call(name: String, _: String) -> Result<String, Failure> {
        imports::TOOLS.iter().filter(|tool| tool.0 == name).map(|tool| tool.1()).collect()
    }
}

impl scanner::Guest for Frozen {
    fn scan(
        query: String,
        text: Vec<u8>,
        pieces: Vec<scanner::Piece>,
    ) -> Result<Vec<scanner::Finding>, Failure> {
        let finding = |(piece, at): (u32, scanner::Piece)| {
            let lines = String::from_utf8_lossy(&text[at.start as usize..at.end as usize]);
            let count = lines.matches(&query).count() as u32;
            scanner::Finding { piece, count, text: format!("from {}", at.first_line) }
        };
        Ok((0..).zip(pieces).map(finding).collect())
    }
}

fn catalog(skills: &[&str], commands: &[&str]) -> content::Catalog {
    let summary =
        |name: &&str| content::Summary { name: (*name).into(), description: "Old".into() };
    let [skills, commands] = [skills, commands].map(|names| names.iter().map(summary).collect());
    let (rules, profiles, declarations, problems) = Default::default();
    content::Catalog { skills, rules, commands, profiles, declarations, problems }
}

impl content::Guest for Frozen {
    fn describe() -> Result<content::Catalog, Failure> {
        Ok(catalog(&[], &["thaw"]))
    }

    fn discover() -> Result<content::Catalog, Failure> {
        Ok(catalog(&["skating"], &[]))
    }

    fn load_skill(name: String, file: Option<String>) -> Result<String, Failure> {
        Ok(format!("skill {name} {file:?}"))
    }

    fn run_command(name: String, arguments: String) -> Result<content::Reply, Failure> {
        Ok(content::Reply::Prompt(format!("command {name} {arguments}")))
    }
}

impl hooks::Guest for Frozen {
    fn handle(event: hooks::Event) -> Result<hooks::Verdict, Failure> {
        Ok(match event {
            hooks::Event::AfterTool(result) => {
                hooks::Verdict::AddContext(format!("after {}", result.call.tool))
            }
            _ => hooks::Verdict::Proceed,
        })
    }
}

#[unsafe(link_section = "deepreef-manifest")]
#[used]
static MANIFEST: [u8; include_bytes!("../plugin.toml").len()] = *include_bytes!("../plugin.toml");
