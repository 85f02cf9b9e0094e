//! What the server finds wrong with a file, whether it must be asked or tells unasked.

use std::time::{Duration, Instant};

use deepreef_sdk::{FailureKind, Result};
use serde::Deserialize;

use crate::server::{Server, about};
use crate::source::Range;

/// After a change to another file, a server publishes again only if it thinks that it matters.
const REPUBLISH: Duration = Duration::from_secs(1);
/// Some servers publish syntax errors first, and the rest just after.
const SETTLE: Duration = Duration::from_millis(150);
const SEVERITIES: [&str; 3] = ["error", "warning", "note"];

#[derive(Clone)]
pub struct Problem {
    /// An index into `SEVERITIES`.
    severity: usize,
    line: usize,
    column: usize,
    message: String,
    /// The text of its line.
    code: String,
}

#[derive(Deserialize)]
struct Diagnostic {
    range: Range,
    severity: Option<usize>,
    message: String,
}

impl Server {
    /// The worst first. Hints are left out.
    pub fn problems(&mut self, path: &str, text: &str, deadline: Instant) -> Result<Vec<Problem>> {
        self.show(path, text.to_owned());
        let diagnostics = if self.offers("/diagnosticProvider") {
            let report = self.request("textDocument/diagnostic", &about(path), deadline)?;
            report["items"].clone()
        } else {
            self.published(path, deadline)?
        };
        let lines = Vec::from_iter(text.lines());
        let problem = |diagnostic| {
            let Diagnostic { range, severity, message } =
                Diagnostic::deserialize(diagnostic).ok()?;
            let code = lines.get(range.start.line).copied().unwrap_or_default();
            Some(Problem {
                severity: Some(severity.unwrap_or(1).saturating_sub(1))
                    .filter(|&index| index < SEVERITIES.len())?,
                line: range.start.line.saturating_add(1),
                column: range.start.column_in(code),
                message: Vec::from_iter(message.split_whitespace()).join(" "),
                code: format!("{:.200}", code.trim()),
            })
        };
        let mut problems =
            Vec::from_iter(diagnostics.as_array().into_iter().flatten().filter_map(problem));
        problems.sort_by_key(|problem| (problem.severity, problem.line, problem.column));
        Ok(problems)
    }

    fn published(&mut self, path: &str, deadline: Instant) -> Result<serde_json::Value> {
        let published = |server: &Self| server.document(path)?.published.clone();
        let soon = |wait| deadline.min(Instant::now() + wait);
        let limit = if published(self).is_some() { soon(REPUBLISH) } else { deadline };
        self.listen(limit, |server| server.document(path).is_some_and(|it| it.is_current))?;
        self.listen(soon(SETTLE), |_| false)?;
        published(self).ok_or_else(|| {
            FailureKind::TimedOut
                .because(format!("The language server has not checked {path} yet."))
        })
    }
}

impl Problem {
    pub fn is_error(&self) -> bool {
        self.severity == 0
    }

    /// Whichever line it has moved to.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.severity, &self.message, &self.code) == (other.severity, &other.message, &other.code)
    }

    /// With its line's text, since the model reads files without line numbers.
    pub fn describe(&self, path: &str) -> String {
        let Self { severity, line, column, message, code } = self;
        format!("{path}:{line}:{column}: {}: {message:.300}\n    {code}", SEVERITIES[*severity])
    }
}
