//! Makes a JavaScript runner run fewer tests.
//!
//! Tests are selected by one title each, since runners and their versions join titles differently.
//! A test that shares its title with a selected one therefore runs too.

use deepreef_sdk::test_runner::Selection;

use super::package::Package;
use super::{is_source_file, is_test_file};
use crate::command::{Command, is_operand};
use crate::name::{SEPARATOR, unnumbered};
use crate::pattern::any_of;
use crate::related::{self, Conventions};

const CONVENTIONS: Conventions =
    Conventions { glob: "*.{js,jsx,cjs,mjs,ts,tsx,cts,mts}", is_test_file, imports };

pub fn narrow(command: &Command, selection: &Selection) -> Option<Command> {
    let test_script = pattern!(r"^(?:(npm)(?: run)?|(?:pnpm|yarn)(?: run)?|bun run) test$");
    if let Some(npm) = test_script.group(&command.words.join(" ")) {
        return narrow_script(command, !npm.is_empty(), selection);
    }
    match more_arguments(command, selection) {
        Some(arguments) => Some(command.clone().with(arguments)),
        None => narrow_node(command, selection),
    }
}

/// Narrows a package manager's `command` by what the `test` script runs.
fn narrow_script(command: &Command, is_npm: bool, selection: &Selection) -> Option<Command> {
    let package = Package::read();
    let mut script = Command::parse(package.script("test")?)?;
    if let Some(arguments) = more_arguments(&script, selection) {
        return Some(command.clone().with(is_npm.then_some("--")).with(arguments));
    }
    // Node takes no option after a path, so its command is rewritten, and run without the manager.
    script.variables.splice(..0, command.variables.clone());
    narrow_node(&script, selection).filter(|_| package.script("pretest").is_none())
}

/// What to add to a command of Jest, Vitest or Mocha.
fn more_arguments(command: &Command, selection: &Selection) -> Option<Vec<String>> {
    let runner =
        command.program(|name| matches!(name, "jest" | "vitest" | "mocha" | "react-scripts"))?;
    let filter = pattern!(r"^(?:-[tgf]$|--(?:testNamePattern|f?grep)|--$)");
    if command.words.iter().any(|word| filter.is_match(word)) {
        return None;
    }
    let names = match selection {
        Selection::Tests(names) => names,
        Selection::Files(files) => return related::test_files(files, &CONVENTIONS),
    };
    let paths = title_paths(names)?;
    let titles = format!("{}$", any_of(paths.iter().filter_map(|path| path.last().copied())));
    if command.words[runner].ends_with("mocha") {
        return Some(vec!["--grep".into(), titles]);
    }
    let files = paths.iter().filter_map(|path| path.first());
    let mut arguments: Vec<_> = files.map(|&file| file.to_owned()).collect();
    arguments.dedup();
    if !arguments.iter().all(|file| is_operand(file) && is_source_file(file)) {
        return None;
    }
    // The files follow a single-valued option, lest one that takes a list swallow them.
    arguments.splice(..0, ["-t".into(), titles]);
    Some(arguments)
}

fn narrow_node(command: &Command, selection: &Selection) -> Option<Command> {
    if command.words.first()? != "node" || !command.has("--test") {
        return None;
    }
    let options = command.words[1..].iter().take_while(|word| word.starts_with("--")).count();
    let (start, paths) = (command.truncated(1 + options), &command.words[1 + options..]);
    let is_unclear = pattern!(r"^--(?:import|require|loader|test-reporter|env-file)$|^--test-name");
    if start.words.iter().any(|word| is_unclear.is_match(word))
        || !paths.iter().all(|path| is_operand(path))
    {
        return None;
    }
    match selection {
        Selection::Files(files) => Some(start.with(related::test_files(files, &CONVENTIONS)?)),
        Selection::Tests(names) => {
            // A subtest runs only if its parent does, so the outermost title is the one to match.
            let names = title_paths(names)?;
            let titles = any_of(names.iter().filter_map(|path| path.first().copied()));
            Some(start.with(["--test-name-pattern".into(), format!("^{titles}$")]).with(paths))
        }
    }
}

/// The parts of each name. `None` if one is that of a whole file.
fn title_paths(names: &[String]) -> Option<Vec<Vec<&str>>> {
    let is_file = |name: &str| !name.contains(SEPARATOR) && is_source_file(name);
    let names = names.iter().map(|name| unnumbered(name));
    names.map(|name| (!is_file(name)).then(|| name.split(SEPARATOR).collect())).collect()
}

fn imports(source: &str) -> Vec<&str> {
    let specifier = pattern!(r#"\b(?:from|import|require)[ (]+['"]([^'"]+)"#);
    let lines = source
        .lines()
        .filter(|line| ["from", "import", "require"].iter().any(|word| line.contains(word)));
    lines.filter_map(|line| specifier.group(line)).collect()
}
