//! The reader of a content pack. `deepreef plugin pack` adds a folder's files to it, as `/assets`.
//!
//! It has no rights: whatever a pack wants to run, it can only declare to the host.

mod arguments;
mod declarations;
mod layout;
mod profile;

use deepreef_markdown_content::{Files, Mounted, left_out};
use deepreef_sdk::content::{Catalog, Content, Reply, Summary};
use deepreef_sdk::{FailureKind, Result};

use crate::layout::{Layout, Page, ROOT};

deepreef_sdk::plugin!(content: Pack);

const ROOT_VARIABLE: &str = "${CLAUDE_PLUGIN_ROOT}";
/// Claude Code runs these before the model sees the text. Here nothing runs but through a tool.
const INLINE_COMMANDS: [&str; 3] = [" !`", "\n!`", "```!"];
const ON_INLINE_COMMANDS: &str = "\n\n[Commands marked with ! above have not been run. First run \
each with run_command, and read its output in its place.]";

struct Pack;

impl Content for Pack {
    fn describe() -> Result<Catalog> {
        let (layout, mut problems) = (Layout::read()?, Vec::new());
        let survey = layout.skills();
        let unusable = survey.problems.iter();
        problems.extend(unusable.map(|(path, why)| left_out(layout::shown(path), &why.message)));
        let catalog = Catalog {
            skills: survey.skills.into_iter().map(|skill| skill.summary).collect(),
            rules: layout.rules(&mut problems).into_iter().map(|page| page.document.body).collect(),
            commands: layout.commands(&mut problems).into_iter().map(command).collect(),
            profiles: layout.agents(&mut problems).into_iter().map(profile::of).collect(),
            declarations: declarations::of(&layout, &mut problems)?,
            problems,
        };
        let Catalog { skills, rules, commands, profiles, declarations, problems } = &catalog;
        if skills.len() + rules.len() + commands.len() + profiles.len() == 0
            && declarations.is_none()
        {
            let nothing = "it has nothing usable in skills/, rules/, commands/, agents/, \
                           hooks.json, hooks/hooks.json or .mcp.json";
            let causes = problems.iter().map(|problem| format!("\n{problem}"));
            return Err(
                FailureKind::NotFound.because(nothing.to_owned() + &String::from_iter(causes))
            );
        }
        Ok(catalog)
    }

    fn load_skill(name: &str, file: Option<&str>) -> Result<String> {
        Ok(rooted(&Layout::read()?.skills().load(name, file)?))
    }

    fn run_command(name: &str, arguments: &str) -> Result<Reply> {
        let mut commands = Layout::read()?.commands(&mut Vec::new()).into_iter();
        let page = commands.find(|page| page.name == name).ok_or_else(|| {
            FailureKind::NotFound.because(format!("This pack has no command /{name}."))
        })?;
        let template = rooted(&page.document.body);
        let mut prompt = arguments::fill(&template, arguments);
        if INLINE_COMMANDS.iter().any(|mark| format!("\n{template}").contains(mark)) {
            prompt += ON_INLINE_COMMANDS;
        }
        Ok(Reply::Prompt(prompt))
    }
}

fn command(Page { name, document }: Page) -> Summary {
    let mut description = document.summary(&name).description;
    description.extend(document.field("argument-hint").map(|hint| format!(": {hint}")));
    Summary { name, description }
}

fn rooted(text: &str) -> String {
    text.replace(ROOT_VARIABLE, &Mounted.shown(ROOT))
}
