//! Reads the output of `go test`, in which a line of `ok` or `FAIL` ends each package.
//!
//! Only `-v` prints the tests that pass. Without it, a package that passes counts as one test.

use deepreef_sdk::test_runner::{Location, Report, TestFailure};

use crate::compiler::build_error;
use crate::details::{Details, frame};
use crate::name::SEPARATOR;
use crate::pattern::{indentation, sections, tally, until};

pub fn read(lines: &[&str]) -> Option<Report> {
    let is_own = |line: &&str| verdict(line).is_some() || result(line).is_some();
    lines.iter().copied().find(is_own)?;
    let mut report = Report { passed: 0, failures: build_errors(lines), is_unavailable: true };
    for package in lines.split_inclusive(|line| verdict(line).is_some()) {
        let [status, name, note] =
            package.last().and_then(|line| verdict(line)).unwrap_or_default();
        let results: Vec<_> = package.iter().filter_map(|line| result(line)).collect();
        let passed = tally(innermost(&results, "PASS"));
        let has_passed = status == "ok" && !note.contains("no tests to run");
        report.passed += if results.is_empty() { has_passed.into() } else { passed };
        report.is_unavailable &= results.is_empty();

        let failed = innermost(&results, "FAIL");
        report.failures.extend(failed.iter().map(|test| failure(name, test, package)));
        if failed.is_empty() && status == "FAIL" {
            report
                .failures
                .extend(crash(package).map(|details| details.into_test_failure(name, name)));
        }
    }
    Some(report)
}

/// A package's status, its import path, and the rest of the line.
fn verdict(line: &str) -> Option<[&str; 3]> {
    pattern!(r"^(ok|FAIL|\?) *\t(\S+)(.*)").groups(line)
}

/// A test's status and name.
fn result(line: &str) -> Option<[&str; 2]> {
    pattern!(r"^ *--- (PASS|FAIL|SKIP): (\S+) \(").groups(line)
}

/// The tests with this status, except those that only repeat the status of a subtest.
fn innermost(results: &[[&str; 2]], status: &str) -> Vec<String> {
    let tests = results.iter().filter(|[own, _]| *own == status).map(|[_, test]| *test);
    let tests: Vec<_> = tests.collect();
    // Subtests are printed right after their parent.
    let is_parent = |index: usize| {
        tests
            .get(index + 1)
            .and_then(|next| next.strip_prefix(tests[index]))
            .is_some_and(|rest| rest.starts_with('/'))
    };
    (0..tests.len())
        .filter(|&index| !is_parent(index))
        .map(|index| tests[index].to_owned())
        .collect()
}

fn build_errors(lines: &[&str]) -> Vec<TestFailure> {
    if !lines
        .iter()
        .any(|line| line.ends_with(" [build failed]") || line.ends_with(" [setup failed]"))
    {
        return Vec::new();
    }
    let errors =
        sections(lines, |line| pattern!(r"^(?:\./)?(\S+\.go):(\d+):\d+: (.*)").groups(line));
    let errors = errors.into_iter().map(|([path, line, error], below)| {
        build_error(path, line, error, until(below, |line| !line.starts_with('\t')))
    });
    errors.collect()
}

fn failure(package: &str, test: &str, lines: &[&str]) -> TestFailure {
    // A test's log follows its result, or with `-v` the line that starts or resumes it.
    let heading = pattern!(r"^ *(?:--- \w+:|=== \w+) +(\S+)");
    let own =
        sections(lines, |line| heading.group(line)).into_iter().filter(|(own, _)| *own == test);
    let own: Vec<_> = own.flat_map(|(_, below)| below).copied().collect();
    let details = crash(&own).unwrap_or_else(|| log(&own, test));
    let name =
        if package.is_empty() { test.to_owned() } else { format!("{package}{SEPARATOR}{test}") };
    details.into_test_failure(name, test.split('/').next().unwrap_or(test))
}

/// What a test logged. An example logs nothing, and prints what it got and wanted.
fn log(lines: &[&str], test: &str) -> Details {
    let lines = until(lines, |line| line.starts_with("FAIL"));
    let mut details = Details::default();
    for line in lines {
        if let Some([path, number, text]) = pattern!(r"^ +(\S+\.go):(\d+): ?(.*)").groups(line) {
            details.message.push(text.to_owned());
            if details.frames.is_empty() {
                details.frames.extend(frame(path, number));
            }
        } else if indentation(line) > 0 || test.starts_with("Example") {
            details.message.push(line.trim().to_owned());
        }
    }
    details
}

/// A panic or a fatal error, with the stack of the goroutine that caused it.
fn crash(lines: &[&str]) -> Option<Details> {
    let error = pattern!(r"^((?:panic|fatal error): .*?)(?: \[recovered.*\])?$");
    let (error, below) = sections(lines, |line| error.group(line)).into_iter().next()?;
    let goroutines = sections(below, |line| line.starts_with("goroutine ").then_some(()));
    Some(Details::new(
        [error],
        goroutines.first().map(|(_, stack)| frames(stack)).unwrap_or_default(),
    ))
}

fn frames(stack: &[&str]) -> Vec<Location> {
    let places: Vec<_> =
        stack.iter().rev().filter_map(|line| pattern!(r"^\t(.+\.go):(\d+)").groups(line)).collect();
    // The standard library may be installed anywhere, but every test is called from it.
    let library = places.iter().find_map(|[path, _]| path.strip_suffix("testing/testing.go"));
    let is_own = |path: &str| library.is_none_or(|library| !path.starts_with(library));
    places
        .iter()
        .filter(|[path, _]| is_own(path))
        .filter_map(|[path, line]| frame(path, line))
        .collect()
}
