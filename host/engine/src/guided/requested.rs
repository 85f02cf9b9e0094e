//! The definitions that a request names, and those that a request or a failing test finds missing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use deepreef_protocol::{Definition, DefinitionKind, TestFailure};

use super::sources::{SourceFile, Sources, path_words};
use super::target::{Subject, Target};
use crate::intent::identifiers;
use crate::run::Run;

/// Above any score that a definition gets for being used.
const MISSING_SCORE: f64 = 10.0;
const KINDS: [&str; 2] = ["function", "method"];

/// The words of `text` that are written as code: in backticks, before a parenthesis, or in a
/// spelling that no English word has.
fn code_words(text: &str) -> Vec<&str> {
    let paths: BTreeSet<_> = path_words(text).flat_map(identifiers).collect();
    let is_code = |word: &&str| {
        let is_compound = word.contains('_') || word.chars().skip(1).any(char::is_uppercase);
        let mut spellings =
            KINDS.iter().flat_map(|it| [format!("{it} {word}"), format!("{word} {it}")]);
        is_called(text, word)
            || text.contains(&format!("`{word}`"))
            || (is_compound && !paths.contains(word))
            || spellings.any(|spelling| text.contains(&spelling))
    };
    identifiers(text).filter(is_code).collect()
}

fn is_called(text: &str, word: &str) -> bool {
    text.match_indices('(')
        .any(|(at, _)| text[..at].ends_with(word) && identifiers(&text[..at]).last() == Some(word))
}

fn editable(sources: &Sources) -> impl Iterator<Item = (&Arc<SourceFile>, &Definition)> {
    let files = sources.files().filter(|file| file.is_editable);
    let all = files.flat_map(|file| file.outline.definitions.iter().map(move |it| (file, it)));
    all.filter(|(_, definition)| !definition.is_test)
}

/// The functions and values that `text` names. If it names files too, only those in them.
pub fn named_definitions(sources: &Sources, text: &str) -> Vec<Target> {
    let names = code_words(text);
    let named = editable(sources)
        .filter(|(_, it)| it.kind != DefinitionKind::Type && names.contains(&it.name.as_str()))
        .map(|(file, definition)| Target::existing(file, definition, 1.0));
    let files = named_files(sources, text);
    let (in_files, elsewhere): (Vec<_>, Vec<_>) =
        named.partition(|target| files.iter().any(|file| file.path == target.file.path));
    if in_files.is_empty() { elsewhere } else { in_files }
}

fn named_files<'a>(sources: &'a Sources, text: &str) -> Vec<&'a Arc<SourceFile>> {
    path_words(text).filter_map(|path| sources.named(path)).filter(|it| it.is_editable).collect()
}

/// What the request asks to have written: the stubs that it points at, and the functions that it
/// names and nothing defines.
pub async fn unwritten(run: &Run, sources: &Sources, request: &str) -> Vec<Target> {
    let (words, files): (BTreeSet<_>, _) =
        (identifiers(request).collect(), named_files(sources, request));
    let (named, others): (Vec<_>, Vec<_>) = editable(sources)
        .filter(|(_, definition)| definition.is_stub)
        .map(|(file, definition)| Target::existing(file, definition, 1.0))
        .partition(|stub| words.contains(stub.name()));
    let mut targets = named;

    let defined: BTreeSet<_> = editable(sources).map(|(_, it)| it.name.as_str()).collect();
    let mut seen = BTreeSet::new();
    for name in code_words(request) {
        if !defined.contains(name) && is_introduced(request, name) && seen.insert(name) {
            targets.extend(home_in_request(run, sources, request, name).await);
        }
    }
    if targets.is_empty() && named_definitions(sources, request).is_empty() {
        let is_in_named_file = |stub: &Target| files.iter().any(|it| it.path == stub.file.path);
        targets.extend(others.into_iter().filter(is_in_named_file));
    }
    targets
}

/// Whether the request presents `name` as a function to write, and not as one to use or an argument.
fn is_introduced(request: &str, name: &str) -> bool {
    let plain = request.replace('`', "");
    let first_call = plain
        .split_once('(')
        .and_then(|(before, _)| identifiers(before).last().filter(|last| before.ends_with(last)));
    let is_marked = plain.len() < request.len() && request.contains(&format!("`{name}"));
    let is_beside_kind = |kind: &&str| {
        let mut before = ["", "called ", "named "].iter().map(|it| format!("{kind} {it}{name}"));
        let is_code = is_called(request, name) || is_marked || name.contains('_');
        is_code
            && (before.any(|it| plain.contains(&it)) || plain.contains(&format!("{name} {kind}")))
    };
    first_call == Some(name) || KINDS.iter().any(is_beside_kind)
}

/// Where a new function goes: in the type or file that the request names nearest after it.
async fn home_in_request(
    run: &Run,
    sources: &Sources,
    request: &str,
    name: &str,
) -> Option<Target> {
    let after = &request[request.find(name)?..];
    let is_method = request.contains("method") || request.contains(&format!(".{name}"));
    if is_method && let Some(target) = member_of_named_type(sources, request, name) {
        return Some(target);
    }
    let parsers = &run.session.parts.parsers;
    let path = path_words(after).chain(path_words(request)).find(|path| parsers.can_parse(path));
    let file = match path {
        Some(path) if let Some(file) = sources.named(path) => Arc::clone(file),
        Some(path) => sources.empty_file(run, path).await?,
        None => {
            let mut files =
                sources.files().filter(|it| it.is_editable && !it.outline.definitions.is_empty());
            files.next().filter(|_| files.next().is_none()).cloned()?
        }
    };
    missing(file, name, None)
}

/// A member of the first type that `text` names.
fn member_of_named_type(sources: &Sources, text: &str, name: &str) -> Option<Target> {
    let types = editable(sources).filter(|(_, it)| it.kind == DefinitionKind::Type);
    let types: BTreeMap<_, _> = types.map(|(file, it)| (it.name.as_str(), file)).collect();
    let (owner, file) = identifiers(text).find_map(|word| types.get_key_value(word))?;
    missing(Arc::clone(file), name, Some((*owner).to_owned()))
}

/// The definition that a failing test needs and does not find.
pub async fn missing_for(
    run: &Run,
    sources: &Sources,
    failure: &TestFailure,
    request: &str,
) -> Option<Target> {
    let name = failure.missing.as_deref()?;
    if editable(sources).any(|(_, definition)| definition.name == name) {
        return None;
    }
    let (user, line) = sources.innermost(failure)?;
    let mut target = home_by_use(run, sources, failure, name, user).await;
    if identifiers(request).any(|word| word == name) {
        let is_better = |asked: &Target| asked.owner().is_some() || target.is_none();
        target = home_in_request(run, sources, request, name).await.filter(is_better).or(target);
    } else if user.definition_at(line).map_or(user.is_editable, |it| !it.is_test)
        && !user.outline.imports.iter().any(|import| import.names.iter().any(|it| it == name))
    {
        // In the program's own code, an unknown name is more often a slip than a function to write.
        target.iter_mut().for_each(|target| target.score = 0.5);
    }
    target
}

async fn home_by_use(
    run: &Run,
    sources: &Sources,
    failure: &TestFailure,
    name: &str,
    user: &Arc<SourceFile>,
) -> Option<Target> {
    let imports = &user.outline.imports;
    if let Some(import) = imports.iter().find(|import| import.names.iter().any(|it| it == name)) {
        return match sources.imported(import) {
            Some(file) => missing(Arc::clone(file), name, None),
            None => missing(sources.empty_file(run, import.paths.first()?).await?, name, None),
        };
    }
    let as_member = || {
        let is_member = user.text.contains(&format!(".{name}"));
        let in_test = || member_of_named_type(sources, &user.text, name).filter(|_| is_member);
        member_of_named_type(sources, &failure.message, name).or_else(in_test)
    };
    let mut files = imports.iter().filter_map(|it| sources.imported(it)).chain([user]);
    as_member().or_else(|| missing(Arc::clone(files.find(|file| file.is_editable)?), name, None))
}

fn missing(file: Arc<SourceFile>, name: &str, owner: Option<String>) -> Option<Target> {
    let subject = Subject::Missing { name: name.to_owned(), owner };
    let target = Target::new(&file, subject, MISSING_SCORE);
    Some(target).filter(|target| target.file.is_editable && target.file.is_parsed)
}
