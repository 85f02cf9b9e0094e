//! Where things are in a pack: in the usual places, and wherever a Claude Code manifest adds.

use deepreef_markdown_content::{Document, Files, Mounted, Survey, left_out};
use deepreef_sdk::workspace::EntryKind;
use deepreef_sdk::{Failure, FailureKind, Result};
use serde_json::{Map, Value};

use crate::ROOT_VARIABLE;

pub const ROOT: &str = "/assets";
const MANIFEST: &str = ".claude-plugin/plugin.json";

pub type Object = Map<String, Value>;

pub struct Layout {
    manifest: Object,
}

pub struct Page {
    /// The file's, without `.md`.
    pub name: String,
    pub document: Document,
}

impl Layout {
    pub fn read() -> Result<Self> {
        Ok(Self { manifest: object(MANIFEST)?.unwrap_or_default() })
    }

    pub fn skills(&self) -> Survey {
        let mut survey = Survey::default();
        for path in self.paths("skills", "skills") {
            survey.search(&Mounted, &format!("{ROOT}/{path}"));
        }
        survey
    }

    pub fn rules(&self, problems: &mut Vec<String>) -> Vec<Page> {
        self.pages("rules", problems)
    }

    pub fn commands(&self, problems: &mut Vec<String>) -> Vec<Page> {
        self.pages("commands", problems)
    }

    pub fn agents(&self, problems: &mut Vec<String>) -> Vec<Page> {
        self.pages("agents", problems)
    }

    /// The JSON at `usual`, and any that the manifest's `key` names or holds, each with its path.
    pub fn objects<'a>(&'a self, key: &str, usual: &'a str) -> Result<Vec<(&'a str, Object)>> {
        let inline = self.listed(key).iter().filter_map(Value::as_object);
        let mut objects: Vec<_> = inline.map(|object| (MANIFEST, object.clone())).collect();
        for path in self.paths(key, usual) {
            match object(path)? {
                Some(object) => objects.push((path, object)),
                None if path == usual => {}
                None => return Err(unusable(path, "it does not exist")),
            }
        }
        Ok(objects)
    }

    fn listed(&self, key: &str) -> &[Value] {
        match self.manifest.get(key) {
            Some(Value::Array(values)) => values,
            value => value.map(std::slice::from_ref).unwrap_or_default(),
        }
    }

    fn paths<'a>(&'a self, key: &str, usual: &'a str) -> Vec<&'a str> {
        let mut paths = vec![usual];
        for path in self.listed(key).iter().filter_map(Value::as_str) {
            let path = path.trim_start_matches(ROOT_VARIABLE).trim_start_matches("./");
            let path = path.trim_matches('/');
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }

    fn pages(&self, kind: &str, problems: &mut Vec<String>) -> Vec<Page> {
        let mut files = Vec::new();
        for path in self.paths(kind, kind) {
            if path.ends_with(".md") {
                files.push(path.to_owned());
            } else if let Err(failure) = markdown_in(path, &mut files)
                && path != kind
            {
                problems.push(left_out(path, &failure.message));
            }
        }
        files.sort_unstable();
        files.dedup();

        let mut pages = Vec::<Page>::new();
        for file in &files {
            let name = file.rsplit('/').next().unwrap_or(file).trim_end_matches(".md");
            match Mounted.text(&format!("{ROOT}/{file}")).and_then(|text| Document::parse(&text)) {
                Err(failure) => problems.push(left_out(file, &failure.message)),
                Ok(_) if pages.iter().any(|page| page.name == name) => {
                    problems.push(left_out(file, "another file has the same name"));
                }
                Ok(document) => pages.push(Page { name: name.to_owned(), document }),
            }
        }
        pages
    }
}

/// A path as the pack's author knows it.
pub fn shown(path: &str) -> &str {
    path.trim_start_matches(ROOT).trim_start_matches('/')
}

pub fn unusable(path: &str, why: &str) -> Failure {
    FailureKind::Failed.because(format!("{path}: {why}"))
}

/// `None` if there is no such file.
pub fn object(path: &str) -> Result<Option<Object>> {
    match Mounted.text(&format!("{ROOT}/{path}")) {
        Ok(text) => serde_json::from_str(&text).map_err(|error| unusable(path, &error.to_string())),
        Err(failure) if failure.kind == FailureKind::NotFound => Ok(None),
        Err(failure) => Err(unusable(path, &failure.message)),
    }
}

fn markdown_in(folder: &str, files: &mut Vec<String>) -> Result<()> {
    for entry in Mounted.entries(&format!("{ROOT}/{folder}"))? {
        let path = format!("{folder}/{}", entry.name);
        match entry.kind {
            _ if entry.name.starts_with('.') || entry.name == "README.md" => {}
            EntryKind::Directory => markdown_in(&path, files)?,
            _ => files.extend(path.ends_with(".md").then_some(path)),
        }
    }
    Ok(())
}
