//! Finds the project's and the user's skills, and offers every plugin's as `skill` and `/skill`.

mod project;

use deepreef_markdown_content::{Files, Mounted, Survey, left_out};
use deepreef_sdk::content::{Catalog, Content, Reply};
use deepreef_sdk::{Result, session, tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::project::Project;

deepreef_sdk::plugin!(tools: [skill], content: Skills);

const USER_FOLDER: &str = "/skills";
const LISTED_CHARS: usize = 100;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    name: String,
    /// a path in the skill's folder
    file: Option<String>,
}

/// Load a skill's instructions, or one of its files.
#[tool(read_only)]
fn skill(Arguments { name, file }: Arguments) -> Result<String> {
    session::load_skill(&name, file.as_deref().filter(|file| !file.is_empty()))
}

struct Skills;

impl Content for Skills {
    fn describe() -> Result<Catalog> {
        Ok(Catalog::of_commands(&[("skill", "List the skills, or use one: NAME [TASK]")]))
    }

    fn discover() -> Result<Catalog> {
        let Survey { skills, problems } = survey();
        Ok(Catalog {
            skills: skills.into_iter().map(|skill| skill.summary).collect(),
            problems: problems
                .iter()
                .map(|(path, failure)| left_out(&Mounted.shown(path), &failure.message))
                .collect(),
            ..Catalog::default()
        })
    }

    fn load_skill(name: &str, file: Option<&str>) -> Result<String> {
        survey().load(name, file)
    }

    fn run_command(_: &str, arguments: &str) -> Result<Reply> {
        let (name, task) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
        if name.is_empty() {
            return Ok(Reply::Text(listing()));
        }
        let instructions = session::load_skill(name, None)?.replace("$ARGUMENTS", task.trim());
        let request = match task.trim() {
            "" => format!("Follow the skill {name}, below."),
            task => format!("{task}\n\nDo this by the skill {name}, below."),
        };
        Ok(Reply::Prompt(format!("{request}\n\n{instructions}")))
    }
}

fn survey() -> Survey {
    let mut survey = Survey::default();
    for folder in project::folders() {
        survey.search(&Project, folder);
    }
    survey.search(&Mounted, USER_FOLDER);
    survey
}

fn listing() -> String {
    let line =
        |(name, description): &(String, String)| match description.char_indices().nth(LISTED_CHARS)
        {
            Some((end, _)) => format!("{name}: {}…", &description[..end]),
            None if description.is_empty() => format!("{name} (only you can start it)"),
            None => format!("{name}: {description}"),
        };
    match session::skills().as_slice() {
        [] => format!(
            "There are no skills. A skill is a folder with a SKILL.md, in {} or in a trusted \
             project's {}.",
            Mounted.shown(USER_FOLDER),
            project::FOLDERS.join(", ")
        ),
        skills => skills.iter().map(line).collect::<Vec<_>>().join("\n"),
    }
}
