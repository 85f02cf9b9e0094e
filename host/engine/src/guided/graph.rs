//! Which definitions a failing test reaches, as far as names, frames and coverage tell.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use deepreef_protocol::{Definition, DefinitionKind, LineCoverage, Location, TestFailure};

use super::sources::{SourceFile, Sources};
use super::target::Target;
use crate::intent::{identifiers, stems};

/// The share of its suspicion that code passes on to what it uses, and how far that goes.
const PASSED_ON: f64 = 0.6;
const DEPTH: usize = 5;
/// A name in a file that is not imported is seldom the one that is meant.
const NOT_IMPORTED: f64 = 0.3;
/// A function of this many lines or more has as much room for a fault as any.
const ROOMY_LINES: usize = 8;
/// How many test files are searched for names, where no test is a definition.
const SCRIPTS_READ: usize = 8;

/// A definition, by its file's place in [`Graph::files`] and its own in the outline.
pub type Node = (usize, usize);
pub type Scores = BTreeMap<Node, f64>;

/// The definitions of all files, linked by the names that they use.
pub struct Graph<'a> {
    sources: &'a Sources,
    files: Vec<&'a Arc<SourceFile>>,
    by_name: HashMap<&'a str, Vec<Node>>,
}

impl<'a> Graph<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let mut graph = Self { sources, files: sources.files().collect(), by_name: HashMap::new() };
        for node in Vec::from_iter(graph.nodes()) {
            graph.by_name.entry(&graph.get(node).1.name).or_default().push(node);
        }
        graph
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        (0..self.files.len()).flat_map(|file| self.nodes_of(file))
    }

    fn nodes_of(&self, file: usize) -> impl Iterator<Item = Node> + use<> {
        (0..self.files[file].outline.definitions.len()).map(move |index| (file, index))
    }

    pub fn get(&self, (file, index): Node) -> (&'a Arc<SourceFile>, &'a Definition) {
        (self.files[file], &self.files[file].outline.definitions[index])
    }

    pub fn is(&self, node: Node, target: &Target) -> bool {
        let (file, definition) = self.get(node);
        file.path == target.file.path && target.definition() == Some(definition)
    }

    fn index_of(&self, file: &SourceFile) -> Option<usize> {
        self.files.binary_search_by(|other| other.path.cmp(&file.path)).ok()
    }

    fn node_at(&self, file: &SourceFile, line: u32) -> Option<Node> {
        let definition = file.definition_at(line)?;
        Some((
            self.index_of(file)?,
            file.outline.definitions.iter().position(|it| it == definition)?,
        ))
    }

    pub fn editable_node(&self, location: &Location) -> Option<Node> {
        self.node_at(self.sources.at(location).filter(|file| file.is_editable)?, location.line)
    }

    /// A type with functions in it, which are suspected one by one.
    pub fn has_members(&self, node: Node) -> bool {
        let (file, own) = self.get(node);
        file.members(own).any(|it| it.kind == DefinitionKind::Function)
    }

    pub fn suspicion(&self, failure: &TestFailure) -> Scores {
        let frames = failure.frames.iter().filter_map(|it| Some((self.sources.at(it)?, it.line)));
        let frames: Vec<_> = frames.filter_map(|(file, line)| self.node_at(file, line)).collect();
        let titled = failure.title.iter().filter_map(|title| self.by_name.get(title.as_str()));
        let titled = titled.flatten().copied().filter(|node| self.get(*node).1.is_test);
        let mut start: Scores = frames.iter().map(|node| (*node, 1.0)).collect();
        if start.keys().all(|node| !self.get(*node).1.is_test) && !failure.is_build_error {
            start.extend(titled.map(|node| (node, 1.0)));
        }
        if start.is_empty() {
            // Nothing says which test it is, as when the run never ended.
            start = self.nodes().filter(|it| self.get(*it).1.is_test).map(|it| (it, 1.0)).collect();
        }

        let mut scores = self.spread(start);
        // A test that is a plain script has no definition to start from.
        let scripts = failure.frames.iter().filter_map(|frame| self.sources.at(frame));
        let scripts = scripts.chain(self.files.iter().copied().filter(|it| !it.is_editable));
        for script in scripts.take(SCRIPTS_READ) {
            if scores.keys().all(|node| self.get(*node).1.is_test)
                && let Some(index) = self.index_of(script)
            {
                scores.extend(self.spread(self.used_by(index, &script.text, None).collect()));
            }
        }
        let title = stems(failure.title.as_deref().unwrap_or_default());
        for (node, score) in &mut scores {
            let (file, definition) = self.get(*node);
            let lines = file.text[definition.body..definition.span.end].lines().count();
            let room = (lines.clamp(1, ROOMY_LINES) as f64 / ROOMY_LINES as f64).sqrt();
            let is_in_title =
                !definition.name.is_empty() && stems(&definition.name).is_subset(&title);
            *score *= room * if is_in_title { 1.5 } else { 1.0 };
        }
        // The deepest cause first.
        let in_source = frames.iter().rev().filter(|node| !self.get(**node).1.is_test);
        for (depth, node) in in_source.enumerate().take(DEPTH) {
            let score = scores.entry(*node).or_default();
            *score = score.max(2.0 * PASSED_ON.powi(depth as i32));
        }
        scores
    }

    /// Passes suspicion on from `start` to all that it uses.
    fn spread(&self, start: Scores) -> Scores {
        let (mut scores, mut front) = (start.clone(), start);
        for _ in 0..DEPTH {
            let mut next = Scores::new();
            for (node, score) in front {
                let (file, definition) = self.get(node);
                let share = if definition.is_test { score } else { score * PASSED_ON };
                let reached: Vec<_> = if definition.kind == DefinitionKind::Type {
                    let is_member =
                        |it: &Node| self.get(*it).1.owner.as_ref() == Some(&definition.name);
                    self.nodes_of(node.0).filter(is_member).map(|it| (it, NOT_IMPORTED)).collect()
                } else {
                    let code = &file.text[definition.signature.start..definition.span.end];
                    self.used_by(node.0, code, Some(node)).collect()
                };
                for (used, weight) in reached {
                    if share * weight > scores.get(&used).copied().unwrap_or(0.01) {
                        scores.insert(used, share * weight);
                        next.insert(used, share * weight);
                    }
                }
            }
            front = next;
        }
        scores
    }

    /// The definitions that `code` in a file may mean, each with how likely it is to.
    fn used_by(
        &self,
        file: usize,
        code: &'a str,
        own: Option<Node>,
    ) -> impl Iterator<Item = (Node, f64)> {
        let imports = self.files[file].outline.imports.iter();
        let imported = imports.filter_map(|it| self.index_of(self.sources.imported(it)?));
        let near: BTreeSet<_> = imported.chain([file]).collect();
        let names: BTreeSet<_> = identifiers(code).collect();
        names.into_iter().filter_map(|name| self.by_name.get(name)).flat_map(move |meant| {
            let is_near = |node: &Node| near.contains(&node.0);
            let is_test = |node: &Node| self.get(*node).1.is_test;
            let has_near = meant.iter().any(|node| is_near(node) && !is_test(node));
            let is_meant = |node: &Node| {
                if is_test(node) { node.0 == file } else { is_near(node) == has_near }
            };
            let meant: Vec<_> =
                meant.iter().copied().filter(|it| Some(*it) != own && is_meant(it)).collect();
            let weight =
                if has_near { 1.0 } else { NOT_IMPORTED.sqrt() } / (meant.len() as f64).sqrt();
            meant.into_iter().map(move |node| (node, weight))
        })
    }

    /// Each line's Ochiai coefficient: 1 if exactly the failing tests ran it.
    pub fn covered_lines(&self, coverage: &[LineCoverage]) -> BTreeMap<Node, BTreeMap<u32, f64>> {
        let all_failing = f64::from(coverage.iter().map(|line| line.failing).max().unwrap_or(1));
        let mut covered = BTreeMap::<Node, BTreeMap<u32, f64>>::new();
        for LineCoverage { location, failing, passing } in
            coverage.iter().filter(|it| it.failing > 0)
        {
            if let Some(node) = self.editable_node(location) {
                let (failing, passing) = (f64::from(*failing), f64::from(*passing));
                let ochiai = failing / (all_failing * (failing + passing)).sqrt();
                covered.entry(node).or_default().insert(location.line, ochiai);
            }
        }
        covered
    }
}
