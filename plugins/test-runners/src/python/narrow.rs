//! Makes pytest or unittest run fewer tests.

use deepreef_sdk::test_runner::Selection;

use super::invocation::{Invocation, Runner};
use super::is_test_file;
use crate::command::{Command, is_operand};
use crate::name::{stem, unnumbered};
use crate::related::{self, Conventions};

const CONVENTIONS: Conventions = Conventions { glob: "*test*.py", is_test_file, imports };

pub fn narrow(command: &Command, selection: &Selection) -> Option<Command> {
    let invocation = Invocation::of(command)?;
    match invocation.runner {
        Runner::Pytest => narrow_pytest(invocation, selection),
        Runner::Unittest | Runner::Django => narrow_unittest(command, selection),
    }
}

fn narrow_pytest(invocation: Invocation, selection: &Selection) -> Option<Command> {
    let (options, paths) = split_pytest_arguments(invocation.arguments)?;
    let targets = match selection {
        Selection::Tests(names) => names.iter().map(|name| unnumbered(name).to_owned()).collect(),
        Selection::Files(files) => {
            let mut tests = related::test_files(files, &CONVENTIONS)?;
            tests.retain(|test| paths.is_empty() || paths.iter().any(|path| is_within(test, path)));
            tests
        }
    };
    let is_node_id = |id: &String| is_operand(id) && pattern!(r"\.py(?:::|$)").is_match(id);
    (!targets.is_empty() && targets.iter().all(is_node_id))
        .then(|| invocation.start.with(options).with(targets))
}

/// The options and the paths. `None` if a word may be either a path or an option's value.
fn split_pytest_arguments(arguments: &[String]) -> Option<(Vec<&str>, Vec<&str>)> {
    let takes_value =
        pattern!(r"^(?:-[ckmnoprW]|--(?:tb|maxfail|ignore|deselect|rootdir|timeout))$");
    let is_complete = pattern!(
        r"^(?:-[lqsvx]+|-[nprW].+|--[\w-]+=.*|--(?:no-[\w-]+|quiet|verbose|exitfirst|disable-warnings|continue-on-collection-errors))$"
    );
    let (mut options, mut paths) = (Vec::new(), Vec::new());
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if is_operand(word) {
            paths.push(word);
        } else if takes_value.is_match(word) {
            options.extend([word, words.next()?]);
        } else if is_complete.is_match(word) {
            options.push(word);
        } else {
            return None;
        }
    }
    Some((options, paths))
}

fn is_within(file: &str, path: &str) -> bool {
    path == "." || std::path::Path::new(file).starts_with(path.trim_start_matches("./"))
}

/// Selects with `-k`, which leaves discovery, and so each test's name, as it was.
fn narrow_unittest(command: &Command, selection: &Selection) -> Option<Command> {
    // A second `-k` would select more tests, not fewer.
    if command.has("-k") {
        return None;
    }
    let patterns: Vec<_> = match selection {
        Selection::Tests(names) => {
            let method = pattern!(r"^[\w.]+\.test\w*$");
            let patterns =
                names.iter().map(|name| method.is_match(name).then(|| format!("*{name}")));
            patterns.collect::<Option<_>>()?
        }
        Selection::Files(files) => {
            let tests = related::test_files(files, &CONVENTIONS)?;
            tests.iter().map(|test| format!("*{}.*", stem(test))).collect()
        }
    };
    Some(command.clone().with(patterns.iter().flat_map(|pattern| ["-k", pattern])))
}

fn imports(source: &str) -> Vec<&str> {
    let mut is_continued = false;
    let is_import = |line: &&str| {
        let is_import = is_continued || line.starts_with("import ") || line.starts_with("from ");
        is_continued = is_import && (is_continued || line.contains('(')) && !line.contains(')');
        is_import
    };
    source.lines().map(str::trim_start).filter(is_import).collect()
}
