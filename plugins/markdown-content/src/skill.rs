//! The Agent Skills format: a folder with a `SKILL.md`, and whatever files that speaks of.

use std::collections::VecDeque;

use deepreef_sdk::content::Summary;
use deepreef_sdk::workspace::EntryKind;
use deepreef_sdk::{Failure, FailureKind, Result};

use crate::{Document, Entry, Files};

const INSTRUCTIONS: &str = "SKILL.md";
/// Windows hides the ending that its editor adds.
const FROM_NOTEPAD: &str = "SKILL.md.txt";
/// Enough for a cloned collection: `REPOSITORY/skills/NAME`.
const DEPTH: u32 = 3;
const LISTED_FILES: usize = 100;
const NOT_CONTENT: [&str; 2] = ["node_modules", "__pycache__"];

pub struct Skill {
    pub summary: Summary,
    body: String,
    folder: String,
    files: &'static dyn Files,
}

/// Of two skills with one name, the one that was found first counts.
#[derive(Default)]
pub struct Survey {
    pub skills: Vec<Skill>,
    /// Each path that could not be used, with the cause.
    pub problems: Vec<(String, Failure)>,
}

impl Survey {
    /// Adds the skills in `root`, which need not exist.
    pub fn search(&mut self, files: &'static dyn Files, root: &str) {
        self.visit(files, root, 0);
    }

    fn visit(&mut self, files: &'static dyn Files, folder: &str, depth: u32) {
        let entries = match files.entries(folder) {
            Ok(entries) => entries,
            Err(failure) if depth == 0 && failure.kind == FailureKind::NotFound => return,
            Err(failure) => return self.problems.push((folder.to_owned(), failure)),
        };
        let instructions =
            entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(INSTRUCTIONS));
        if let Some(entry) = instructions {
            self.read(files, folder, format!("{folder}/{}", entry.name));
        } else if entries.iter().any(|entry| entry.name == FROM_NOTEPAD) {
            let why = FailureKind::Failed.because("its name must be SKILL.md");
            self.problems.push((format!("{folder}/{FROM_NOTEPAD}"), why));
        }
        // What lies below a skill is its own, but a stray file in the root hides nothing.
        if depth == 0 || (instructions.is_none() && depth < DEPTH) {
            for entry in entries.iter().filter(|entry| is_content(entry)) {
                if matches!(entry.kind, EntryKind::Directory | EntryKind::Link) {
                    self.visit(files, &format!("{folder}/{}", entry.name), depth + 1);
                }
            }
        }
    }

    fn read(&mut self, files: &'static dyn Files, folder: &str, path: String) {
        let document = match files.text(&path).and_then(|text| Document::parse(&text)) {
            Ok(document) => document,
            Err(failure) => return self.problems.push((path, failure)),
        };
        let mut summary = document.summary(folder.rsplit('/').next().unwrap_or(folder));
        if document.flag("disable-model-invocation") {
            // The host keeps a skill that has no description from the model.
            summary.description.clear();
        }
        if self.skills.iter().all(|known| known.summary.name != summary.name) {
            self.skills.push(Skill { summary, body: document.body, folder: folder.into(), files });
        }
    }

    /// A skill's instructions, or one of its files.
    pub fn load(&self, name: &str, file: Option<&str>) -> Result<String> {
        let skill =
            self.skills.iter().find(|skill| skill.summary.name == name).ok_or_else(|| {
                FailureKind::NotFound.because(format!("The skill {name} can no longer be read."))
            })?;
        file.map_or_else(|| Ok(skill.instructions()), |file| skill.file(file))
    }
}

impl Skill {
    fn instructions(&self) -> String {
        let (name, folder) = (&self.summary.name, self.files.shown(&self.folder));
        let mut text = self.body.replace("${CLAUDE_SKILL_DIR}", &folder);
        let mut paths = self.paths();
        if paths.len() > LISTED_FILES {
            paths.truncate(LISTED_FILES);
            paths.push("and more".to_owned());
        }
        text += &format!("\n\n[The skill {name} is in {folder}.");
        if !paths.is_empty() {
            text += &format!(
                " Read a file of it with the tool skill (name, file), and run a script by its path \
                 in that folder with run_command. Its files: {}",
                paths.join(", ")
            );
        }
        text + "]"
    }

    /// Those nearest the top first, until there are too many to list.
    fn paths(&self) -> Vec<String> {
        let (mut paths, mut folders) = (Vec::new(), VecDeque::from([String::new()]));
        while let Some(prefix) = folders.pop_front().filter(|_| paths.len() <= LISTED_FILES) {
            let entries = self.files.entries(&format!("{}/{prefix}", self.folder));
            for entry in entries.unwrap_or_default().into_iter().filter(is_content) {
                let path = format!("{prefix}{}", entry.name);
                match entry.kind {
                    EntryKind::File if !path.eq_ignore_ascii_case(INSTRUCTIONS) => paths.push(path),
                    EntryKind::Directory => folders.push_back(path + "/"),
                    _ => {}
                }
            }
        }
        paths
    }

    fn file(&self, asked: &str) -> Result<String> {
        let folder = self.files.shown(&self.folder) + "/";
        let relative = asked.strip_prefix(&folder).unwrap_or(asked);
        let path = self.locate(relative).ok_or_else(|| {
            FailureKind::NotFound.because(format!(
                "The skill {} has no file {asked}. Load it without `file` for a list of its files.",
                self.summary.name
            ))
        })?;
        self.files.text(&path).map_err(|Failure { kind, message }| {
            let why = message.trim_end_matches('.');
            kind.because(format!("Cannot show {folder}{relative}: {why}."))
        })
    }

    /// Steps only onto what a folder lists, and never onto a link, so there is no way out.
    fn locate(&self, relative: &str) -> Option<String> {
        let (mut path, mut kind) = (self.folder.clone(), EntryKind::Directory);
        for name in relative.split('/').filter(|name| *name != ".") {
            let entries =
                self.files.entries(&path).ok().filter(|_| kind == EntryKind::Directory)?;
            kind = entries.iter().find(|entry| entry.name == name)?.kind;
            path = format!("{path}/{name}");
        }
        (kind == EntryKind::File).then_some(path)
    }
}

fn is_content(entry: &Entry) -> bool {
    !entry.name.starts_with('.') && !NOT_CONTENT.contains(&entry.name.as_str())
}
