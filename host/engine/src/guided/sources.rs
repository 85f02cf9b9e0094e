//! The source files that guided work looks at, with the changes of one version in them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use deepreef_protocol::{Definition, Import, ListedFile, Location, Outline, TestFailure};

use super::{Assignment, blocks, edits};
use crate::run::{Run, Stop};
use crate::test_results::TestResults;
use crate::workflow::judges_work;

/// In a larger project, those that the failures and the request lead to come first.
const FILES_READ: usize = 400;

/// A file, and what it defines.
pub struct SourceFile {
    pub path: String,
    pub text: String,
    pub outline: Outline,
    /// A parser made the outline. If not, its definitions are blocks of lines.
    pub is_parsed: bool,
    /// It is no test, and may be written.
    pub is_editable: bool,
}

impl SourceFile {
    /// The line that holds `offset`, from 1.
    pub fn line_at(&self, offset: usize) -> u32 {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() as u32 + 1
    }

    /// The bytes of a line, with its ending.
    pub fn line(&self, number: u32) -> Option<Range<usize>> {
        let mut lines = self.text.split_inclusive('\n');
        let start = lines.by_ref().take(number.checked_sub(1)? as usize).map(str::len).sum();
        Some(start..start + lines.next()?.len())
    }

    /// The innermost definition around a line.
    pub fn definition_at(&self, line: u32) -> Option<&Definition> {
        let start = self.line(line)?.start;
        let around = self.outline.definitions.iter().filter(|it| it.span.contains(&start));
        around.min_by_key(|definition| definition.span.len())
    }

    /// The definitions inside `outer`.
    pub fn members(&self, outer: &Definition) -> impl Iterator<Item = &Definition> {
        let all = self.outline.definitions.iter();
        all.filter(move |it| *it != outer && outer.span.contains(&it.span.start))
    }

    pub fn ending(&self) -> &str {
        ending(&self.path).unwrap_or_default()
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Sources {
    listed: Arc<[ListedFile]>,
    checks: Arc<[String]>,
    files: BTreeMap<String, Arc<SourceFile>>,
    /// The texts that differ from the workspace's.
    changed: BTreeMap<String, String>,
}

impl Sources {
    pub async fn load(
        run: &Run,
        assignment: &Assignment,
        results: &TestResults,
    ) -> Result<Self, Stop> {
        let mut sources = Self {
            listed: run.at_bench(|bench| Ok(bench.list_files())).await?.into(),
            checks: assignment.checks.iter().map(|it| it.check.command.clone()).collect(),
            files: BTreeMap::new(),
            changed: BTreeMap::new(),
        };
        let frames = results.failures.iter().flat_map(|failure| &failure.frames);
        let texts = [&assignment.request, &assignment.advice].into_iter().chain(&*sources.checks);
        let named =
            frames.map(|frame| frame.path.as_str()).chain(texts.flat_map(|it| path_words(it)));
        let named: BTreeSet<_> = named.collect();
        let mut queue: VecDeque<_> =
            named.into_iter().filter_map(|path| sources.find(path)).map(str::to_owned).collect();

        let parsers = &run.session.parts.parsers;
        let endings: BTreeSet<_> = queue.iter().filter_map(|path| ending(path)).collect();
        let is_code = |path: &&String| {
            parsers.can_parse(path) || ending(path).is_some_and(|it| endings.contains(it))
        };
        let others = sources.listed.iter().map(|file| &file.path).filter(is_code);
        let mut others = Vec::from_iter(others.take(FILES_READ).cloned()).into_iter();
        while let Some(path) = queue.pop_front().or_else(|| others.next()) {
            if sources.files.len() >= FILES_READ {
                break;
            } else if sources.files.contains_key(&path) {
                continue;
            }
            let own_path = path.clone();
            let text = run.at_bench(move |bench| Ok(bench.read_text(&own_path))).await?;
            run.may_act()?;
            let Some(text) = text else { continue };
            let file = sources.outline(run, path, text).await;
            let imported = file.outline.imports.iter().filter_map(|it| sources.resolve(it));
            queue.extend(imported.map(str::to_owned));
            sources.files.insert(file.path.clone(), Arc::new(file));
        }
        Ok(sources)
    }

    /// These sources, with another text for one file.
    pub async fn with(&self, run: &Run, path: &str, text: String) -> Self {
        let mut sources = self.clone();
        sources.changed.insert(path.to_owned(), text.clone());
        sources
            .files
            .insert(path.to_owned(), Arc::new(self.outline(run, path.to_owned(), text).await));
        sources
    }

    /// A file that does not exist yet.
    pub async fn empty_file(&self, run: &Run, path: &str) -> Option<Arc<SourceFile>> {
        let is_new = self.listed.iter().all(|file| file.path != path);
        Some(Arc::new(self.outline(run, path.to_owned(), String::new()).await)).filter(|_| is_new)
    }

    async fn outline(&self, run: &Run, path: String, text: String) -> SourceFile {
        let parsers = &run.session.parts.parsers;
        let parsed = parsers.outline(&path, &text).await;
        if let Some(error) = parsed.as_ref().err().filter(|_| parsers.can_parse(&path)) {
            run.session.journal.notice(format!("{path} is read as plain lines. {error}"));
        }
        let parsed = parsed.ok();
        let is_parsed = parsed.as_ref().is_some_and(|outline| outline.errors.is_empty());
        let checks: Vec<_> = self.checks.iter().map(String::as_str).collect();
        let is_test = judges_work(&path, &checks);
        let mut outline = parsed.unwrap_or_default();
        if !is_parsed {
            outline.definitions = blocks::of(&text);
        }
        outline.definitions.iter_mut().for_each(|definition| definition.is_test |= is_test);
        let is_read_only = self.listed.iter().any(|file| file.is_read_only && file.path == path);
        SourceFile { path, text, outline, is_parsed, is_editable: !is_test && !is_read_only }
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.values()
    }

    pub fn get(&self, path: &str) -> Option<&Arc<SourceFile>> {
        self.files.get(path)
    }

    pub fn changed(&self) -> &BTreeMap<String, String> {
        &self.changed
    }

    /// The file of a stack frame, if it is one of the workspace's.
    pub fn at(&self, location: &Location) -> Option<&Arc<SourceFile>> {
        self.named(&location.path)
    }

    /// The last of a failure's frames that is in the workspace.
    pub fn innermost(&self, failure: &TestFailure) -> Option<(&Arc<SourceFile>, u32)> {
        failure.frames.iter().rev().find_map(|frame| Some((self.at(frame)?, frame.line)))
    }

    /// The file that a path stands for, from whichever folder it is written.
    pub fn named(&self, path: &str) -> Option<&Arc<SourceFile>> {
        self.files.get(best_match(self.files.keys(), path)?)
    }

    pub fn imported(&self, import: &Import) -> Option<&Arc<SourceFile>> {
        import.paths.iter().find_map(|path| self.named(path))
    }

    fn find(&self, path: &str) -> Option<&str> {
        best_match(self.listed.iter().map(|file| &file.path), path)
    }

    fn resolve(&self, import: &Import) -> Option<&str> {
        import.paths.iter().find_map(|path| self.find(path))
    }

    /// How one file differs from what it is in `earlier`, as a unified diff.
    pub fn diff(&self, earlier: &Self, path: &str) -> String {
        let text = self.get(path).map_or("", |file| &file.text);
        edits::unified_diff(path, earlier.get(path).map(|file| file.text.as_str()), text)
    }
}

/// The words of `text` that look like the path of a file.
pub fn path_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
    words.map(|word| word.trim_end_matches('.')).filter(|word| ending(word).is_some())
}

fn ending(path: &str) -> Option<&str> {
    let (_, ending) = path.rsplit('/').next()?.rsplit_once('.')?;
    Some(ending).filter(|ending| ending.starts_with(char::is_alphabetic))
}

/// The longest of `paths` that `wanted` ends with, or else the shortest that ends with `wanted`.
fn best_match<'a>(
    paths: impl Iterator<Item = &'a String> + Clone,
    wanted: &str,
) -> Option<&'a str> {
    let wanted = wanted.trim_start_matches("./");
    let ends_with = |long: &str, short: &str| {
        long.strip_suffix(short).is_some_and(|above| above.is_empty() || above.ends_with('/'))
    };
    let is_absolute = wanted.starts_with('/');
    let within = paths.clone().filter(|path| is_absolute && ends_with(wanted, path));
    let around = paths.filter(|path| ends_with(path, wanted));
    let found = within.max_by_key(|path| path.len()).or_else(|| around.min_by_key(|it| it.len()));
    found.map(String::as_str)
}
