//! A language of `name = value` lines, whose tests are the lines of `expected.txt`.

use deepreef_sdk::parser::{Definition, DefinitionKind, FileOutline, Parser, Placement, Span};
use deepreef_sdk::test_runner::{
    LineCoverage, Location, Report, Selection, Suite, TestFailure, TestRunner,
};
use deepreef_sdk::{FailureKind, Result, workspace};

deepreef_sdk::plugin!(parser: Pairs, test_runner: Pairs);

const COMMAND: &str =
    "grep -qxf expected.txt colours.pairs && echo pairs: ok || ! echo pairs: wrong";

struct Pairs;

fn name_of(line: &str) -> &str {
    line.split(" = ").next().unwrap_or_default()
}

impl Parser for Pairs {
    fn outline(_: String, text: String) -> Result<FileOutline> {
        let mut start = 0;
        let definition = |line: &str| {
            let span = Span { start, end: start + line.len() as u32 };
            start = span.end;
            Definition {
                name: name_of(line).to_owned(),
                owner: None,
                kind: DefinitionKind::Value,
                span,
                signature: span,
                body: span.end,
                is_test: false,
                is_stub: false,
            }
        };
        let definitions = text.split_inclusive('\n').map(definition).collect();
        Ok(FileOutline { definitions, imports: Vec::new(), errors: Vec::new() })
    }

    fn place(_: String, text: String, placement: Placement) -> Result<String> {
        let placed = || {
            let old = text.get(*placement.replace.first()? as usize..)?.lines().next()?;
            let new = placement.code.lines().find(|line| name_of(line) == name_of(old))?;
            Some(text.replacen(old, new, 1))
        };
        placed().ok_or_else(|| FailureKind::NotFound.because("The code sets another name."))
    }
}

impl TestRunner for Pairs {
    fn find() -> Result<Vec<Suite>> {
        let suite = |_| Suite { command: COMMAND.to_owned(), silence_limit: 10 };
        Ok(workspace::stat("expected.txt").into_iter().map(suite).collect())
    }

    fn read_report(output: String) -> Result<Option<Report>> {
        let Some(verdict) = output.trim().strip_prefix("pairs: ") else { return Ok(None) };
        let failure = TestFailure {
            name: "expected".to_owned(),
            is_build_error: false,
            title: None,
            message: "a value is not the expected one".to_owned(),
            frames: vec![Location { path: "colours.pairs".to_owned(), line: 1 }],
            missing: None,
        };
        let failures = Vec::from_iter((verdict != "ok").then_some(failure));
        Ok(Some(Report { passed: failures.is_empty().into(), failures, is_unavailable: false }))
    }

    fn narrow(_: String, _: Selection) -> Result<Option<String>> {
        Ok(None)
    }

    fn trace(_: String, _: Vec<String>) -> Result<Option<String>> {
        Ok(None)
    }

    fn read_trace(_: String) -> Result<Vec<LineCoverage>> {
        Ok(Vec::new())
    }
}
