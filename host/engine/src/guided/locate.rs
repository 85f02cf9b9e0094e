//! Ranks the definitions that may be why tests fail.
//!
//! Suspicion comes from the stack frames, from the names that a failing test uses and those that
//! they use in turn, and from the request. Where the runner can say which lines each test ran, that
//! outweighs the rest.

use deepreef_protocol::{Definition, DefinitionKind, LineCoverage, TestFailure};

use super::graph::{Graph, Scores};
use super::sources::Sources;
use super::target::{Subject, Target};
use super::{blocks, requested};

const FAILURES_READ: usize = 8;
const TARGETS: usize = 12;
/// A runner lists first the line that it finds most telling.
const FIRST_COVERED: f64 = 1.3;
/// The lines around one that is in no definition.
const LOOSE_LINES: u32 = 4;

/// The likeliest first.
pub fn suspects(
    sources: &Sources,
    failures: &[&TestFailure],
    coverage: &[LineCoverage],
    hints: &str,
) -> Vec<Target> {
    let graph = Graph::new(sources);
    let failures = &failures[..failures.len().min(FAILURES_READ)];
    let mut scores = Scores::new();
    for failure in failures {
        for (node, score) in graph.suspicion(failure) {
            *scores.entry(node).or_default() += score / failures.len() as f64;
        }
    }
    let covered = graph.covered_lines(coverage);
    covered.keys().for_each(|node| _ = scores.entry(*node).or_default());
    let first_covered = coverage.iter().find_map(|line| graph.editable_node(&line.location));
    let hinted = requested::named_definitions(sources, hints);
    for node in graph.nodes().filter(|node| hinted.iter().any(|it| graph.is(*node, it))) {
        *scores.entry(node).or_default() += 2.0;
    }

    let mut targets = Vec::new();
    for (node, score) in scores {
        let (file, definition) = graph.get(node);
        if !file.is_editable || definition.is_test || graph.has_members(node) {
            continue;
        }
        let mut target = Target::existing(file, definition, score);
        if let Some(lines) = covered.get(&node) {
            let likeliest = lines.values().copied().fold(0.0, f64::max);
            target.score = likeliest.powi(2) * (2.0 + score.min(2.0));
            target.lines.clone_from(lines);
            target.score *= if first_covered == Some(node) { FIRST_COVERED } else { 1.0 };
        } else if !covered.is_empty() {
            // A constant is read, and not run. A function that did not run is not at fault.
            target.score *= if definition.kind == DefinitionKind::Function { 0.02 } else { 0.3 };
        }
        let mut innermost = failures.iter().filter_map(|failure| sources.innermost(failure));
        let here = innermost
            .find(|(at, line)| at.path == file.path && at.definition_at(*line) == Some(definition));
        target.error_line = here.map(|(_, line)| line);
        target.score *= if definition.is_stub { 3.0 } else { 1.0 };
        targets.push(target);
    }
    targets.extend(failures.iter().find_map(|failure| loose_lines(sources, failure)));
    targets.extend(failures.iter().find_map(|failure| out_of_reach(sources, failure)));
    targets.sort_by(|a, b| b.score.total_cmp(&a.score));
    targets.truncate(TARGETS);
    targets
}

/// The lines where it went wrong, if they are in no definition, as a bad import is.
fn loose_lines(sources: &Sources, failure: &TestFailure) -> Option<Target> {
    let (file, line) = sources.innermost(failure)?;
    if !file.is_editable || file.definition_at(line).is_some() {
        return None;
    }
    let is_loose = |line: &u32| file.line(*line).is_some() && file.definition_at(*line).is_none();
    let first = (line.saturating_sub(LOOSE_LINES)..=line).rev().take_while(is_loose).last()?;
    let last = (line..=line + LOOSE_LINES).take_while(is_loose).last()?;
    let lines = blocks::block("", file.line(first)?.start..file.line(last)?.end);
    Some(Target::new(file, Subject::Lines(lines), 2.0))
}

/// A function that a build error says another file cannot use, though it is defined.
fn out_of_reach(sources: &Sources, failure: &TestFailure) -> Option<Target> {
    let headline = failure.message.lines().next().filter(|_| failure.is_build_error)?;
    let private = headline.split('`').nth(1).filter(|_| headline.contains("private"));
    let name = failure.missing.as_deref().or(private)?;
    let (user, _) = sources.innermost(failure)?;
    // Any other name that is missing lacks an import, in the file that uses it.
    let is_imported = user.outline.imports.iter().any(|it| it.names.iter().any(|own| own == name));
    let mut files = sources.files().filter(|file| file.is_editable && file.path != user.path);
    let is_meant = |it: &&Definition| it.kind == DefinitionKind::Function && it.name == name;
    let (file, function) =
        files.find_map(|it| Some((it, it.outline.definitions.iter().find(is_meant)?)))?;
    let lines = blocks::block(name, function.signature.start..function.span.end);
    (is_imported || private.is_some()).then(|| Target::new(file, Subject::Unreachable(lines), 4.0))
}
