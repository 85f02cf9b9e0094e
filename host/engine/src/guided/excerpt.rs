//! The parts of files that the model is shown. On a CPU, every token that it reads costs time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use deepreef_protocol::{Definition, DefinitionKind, TestFailure};

use super::edits::indentation;
use super::sources::{SourceFile, Sources};
use super::target::Target;
use crate::context::tokens::of_text;
use crate::intent::identifiers;

const DOCUMENTATION_TOKENS: u64 = 220;
/// For the lines of a small file that are in no definition, and for the definitions that one uses.
const LOOSE_TOKENS: u64 = 220;
const RELATED_TOKENS: u64 = 130;
const WHOLE_RELATED_TOKENS: u64 = 90;
const TEST_TOKENS: u64 = 130;
const MESSAGE_TOKENS: u64 = 130;
const LINE_CHARS: usize = 200;

/// A definition without its documentation, which a model would spend its reply on copying.
pub fn code(file: &SourceFile, definition: &Definition) -> String {
    [&file.text[definition.signature.clone()], &file.text[definition.body..definition.span.end]]
        .concat()
}

pub fn signature<'a>(file: &'a SourceFile, definition: &Definition) -> &'a str {
    &file.text[definition.signature.clone()]
}

/// How a new function would begin in `file`, going by the plainest of its kind there. Given that
/// start, a model does not first copy all that it was shown.
pub fn opening(file: &SourceFile, name: &str, owner: Option<&str>) -> String {
    let is_sibling = |it: &&Definition| {
        it.kind == DefinitionKind::Function && !it.is_test && it.owner.as_deref() == owner
    };
    let renamed = |sibling: &Definition| {
        let (opening, _) = signature(file, sibling).split_once('(')?;
        let (before, after) = opening.rsplit_once(&sibling.name)?;
        Some(format!("{before}{name}{after}("))
    };
    let openings = file.outline.definitions.iter().filter(is_sibling).filter_map(renamed);
    openings.min_by_key(String::len).unwrap_or_default()
}

/// What stands above a definition's signature, and between that and its body.
pub fn documentation(file: &SourceFile, definition: &Definition) -> String {
    let Definition { span, signature, body, .. } = definition;
    let text = [&file.text[span.start..signature.start], &file.text[signature.end..*body]].concat();
    let indent = indentation(&file.text[signature.start..]);
    let lines: Vec<_> =
        text.lines().filter(|line| !line.trim().is_empty()).map(str::trim).collect();
    let Some((last, others)) = lines.split_last() else { return String::new() };
    // The last line is kept, since it may close a comment or a string.
    let kept = first_within(others.iter().copied(), DOCUMENTATION_TOKENS);
    kept.lines().chain([*last]).map(|line| format!("{indent}{line}\n")).collect()
}

/// What the target needs around it to be understood, to stand above it.
pub fn surroundings(sources: &Sources, target: &Target) -> String {
    let file = &*target.file;
    if target.name().is_empty() || !file.is_parsed {
        return String::new();
    }
    let own_code = target.definition().map(|it| code(file, it)).unwrap_or_default();
    let used: BTreeSet<_> = identifiers(&own_code).collect();
    let is_used = |it: &Definition| used.contains(it.name.as_str());
    let is_wanted = |it: &&Definition| target.is_unwritten() || is_used(it);

    let others = file.outline.definitions.iter();
    let others = others.filter(|it| Some(*it) != target.definition() && !it.is_test);
    let (members, outside): (Vec<_>, Vec<_>) =
        others.partition(|it| target.owner().is_some() && it.owner.as_deref() == target.owner());
    let is_owner =
        |it: &&Definition| it.kind == DefinitionKind::Type && Some(&*it.name) == target.owner();
    let owner = outside.iter().copied().find(is_owner);
    let free = outside.into_iter().filter(|it| it.owner.is_none() && !is_owner(it));
    let free = free.filter(is_wanted).map(|it| (file, it));
    let imported = importable(sources, file).filter(|(_, it)| is_used(it));
    // A type's first function is usually its constructor, which says what its fields are.
    let constructor = members.iter().copied().find(|it| it.kind == DefinitionKind::Function);
    let members = members.into_iter().filter(|it| Some(*it) == constructor || is_wanted(it));

    // The target's own type is given room first, though it is shown last.
    let mut room = RELATED_TOKENS * if target.is_unwritten() { 2 } else { 1 };
    let own_type: String =
        owner.into_iter().chain(members).filter_map(|it| fitted(file, it, &mut room)).collect();
    let related: String =
        free.chain(imported).filter_map(|(file, it)| fitted(file, it, &mut room)).collect();
    let is_small = of_text(&file.text) <= 4 * LOOSE_TOKENS;
    let loose = is_small.then(|| loose_lines(file)).filter(|it| of_text(it) <= LOOSE_TOKENS);
    loose.unwrap_or_default() + &related + &own_type
}

/// The top-level definitions of the other files that `file` imports.
fn importable<'a>(
    sources: &'a Sources,
    file: &'a SourceFile,
) -> impl Iterator<Item = (&'a SourceFile, &'a Definition)> {
    let imported = file.outline.imports.iter().filter_map(|import| sources.imported(import));
    let others = imported.filter(|other| other.path != file.path);
    let others: BTreeMap<_, _> = others.map(|other| (&other.path, &**other)).collect();
    others.into_values().flat_map(|other| {
        other.outline.definitions.iter().filter(|it| it.owner.is_none()).map(move |it| (other, it))
    })
}

/// A definition if it is short, or else its signature, if that is within `room`, which it uses up.
fn fitted(file: &SourceFile, definition: &Definition, room: &mut u64) -> Option<String> {
    let whole = code(file, definition);
    let is_short = of_text(&whole) <= WHOLE_RELATED_TOKENS.min(*room);
    let is_whole = is_short && file.members(definition).next().is_none();
    let text = if is_whole { &whole } else { signature(file, definition) };
    *room = room.checked_sub(of_text(text))?;
    Some(format!("{}\n", text.trim_end()))
}

/// The lines that are in no definition, such as imports and a description of the file.
fn loose_lines(file: &SourceFile) -> String {
    let (mut offset, mut loose) = (0, String::new());
    for line in file.text.split_inclusive('\n') {
        let is_inside = file.outline.definitions.iter().any(|it| it.span.contains(&offset));
        if !is_inside && !line.trim().is_empty() {
            loose.extend([line.trim_end(), "\n"]);
        }
        offset += line.len();
    }
    loose
}

/// The failing test's own lines, the line of the program where it went wrong, and the error.
pub fn failure(sources: &Sources, failure: &TestFailure) -> String {
    let frames: Vec<_> =
        failure.frames.iter().filter_map(|it| Some((sources.at(it)?, it.line))).collect();
    let is_in_test = |(file, line): &&(&std::sync::Arc<SourceFile>, u32)| {
        file.definition_at(*line).map_or(!file.is_editable, |definition| definition.is_test)
    };
    let mut shown = frames.iter().find(is_in_test).map_or_else(
        || titled_test(sources, failure).unwrap_or_default(),
        |(file, line)| test_lines(file, *line),
    );
    if let Some((file, line)) = frames.last().filter(|frame| !is_in_test(frame))
        && let Some(text) = file.line(*line).map(|span| file.text[span].trim())
        && !failure.message.contains(text)
    {
        shown += &format!("At `{text}`:\n");
    }
    shown + &first_within(failure.message.lines(), MESSAGE_TOKENS)
}

/// The statement at `line`, and as much as fits of what leads up to it.
fn test_lines(file: &SourceFile, line: u32) -> String {
    let Some(at) = file.line(line) else { return String::new() };
    let span: Range<usize> =
        file.definition_at(line).map_or(at.clone(), |test| test.body.min(at.start)..test.span.end);
    let mut open_brackets = None::<usize>;
    let statement = file.text[at.start..span.end].lines().take_while(|line| {
        let is_part = open_brackets != Some(0);
        let opened = open_brackets.unwrap_or(0) + line.matches(['(', '[']).count();
        open_brackets = Some(opened.saturating_sub(line.matches([')', ']']).count()));
        is_part
    });
    let statement = first_within(statement, TEST_TOKENS);
    let earlier = file.text[span.start..at.start].lines().rev();
    let earlier = first_within(earlier, TEST_TOKENS.saturating_sub(of_text(&statement)));
    let indent = indentation(&file.text[at.start..]);
    let lines = earlier.lines().rev().chain(statement.lines());
    lines
        .map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line.trim_start())))
        .collect()
}

fn titled_test(sources: &Sources, failure: &TestFailure) -> Option<String> {
    let is_it = |it: &&Definition| it.is_test && Some(&it.name) == failure.title.as_ref();
    let (file, test) = sources
        .files()
        .find_map(|file| Some((file, file.outline.definitions.iter().find(is_it)?)))?;
    Some(first_within(code(file, test).lines(), TEST_TOKENS))
}

/// Lines of tests that use `name`, which show what it is to do. The others are kept from the model.
pub fn uses(sources: &Sources, name: &str) -> String {
    let tests = sources.files().flat_map(|file| {
        let tests = file
            .outline
            .definitions
            .iter()
            .filter(|it| it.is_test && it.kind == DefinitionKind::Function);
        tests.map(|test| &file.text[test.body..test.span.end])
    });
    let using = tests.filter(|test| identifiers(test).any(|word| word == name));
    let lines =
        using.flat_map(str::lines).map(str::trim).filter(|it| it.contains(char::is_alphanumeric));
    first_within(lines, TEST_TOKENS)
}

/// As many of `lines` as fit in `tokens`, without the blank ones.
pub fn first_within<'a>(lines: impl Iterator<Item = &'a str>, tokens: u64) -> String {
    let mut spent = 0;
    let lines = lines.filter(|line| !line.trim().is_empty());
    let lines =
        lines.map(|line| format!("{}\n", line[..line.floor_char_boundary(LINE_CHARS)].trim_end()));
    lines
        .take_while(|line| {
            spent += of_text(line.trim_start());
            spent <= tokens
        })
        .collect()
}
