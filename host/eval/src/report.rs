//! What the user sees: progress on stderr, and the comparison on stdout.

use std::io::{self, Write};
use std::time::Duration;

use deepreef_protocol::{Outcome, RunStatus, Usage, inert};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::configuration::Configuration;
use crate::results::{Attempt, FORMAT};

const HEADINGS: [&str; 12] = [
    "configuration",
    "passed",
    "false completions",
    "timed out",
    "out of tokens",
    "tokens in",
    "cached",
    "out",
    "cost",
    "time",
    "tokens/solved",
    "time/solved",
];

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    format: u32,
    /// Attempts that have no result yet.
    missing: usize,
    configurations: Vec<Summary>,
    attempts: Vec<&'a Attempt>,
}

#[derive(Serialize)]
struct Summary {
    configuration: String,
    attempts: usize,
    passed: usize,
    pass_rate: Option<f64>,
    false_completions: FalseCompletions,
    timed_out: usize,
    out_of_tokens: usize,
    usage: Usage,
    seconds: f64,
    /// Uncached input plus output. Failed attempts count, since they are part of what a pass costs.
    tokens_per_solved: Option<f64>,
    seconds_per_solved: Option<f64>,
}

/// Runs that exited 0 on work that fails the hidden check, by how much they claimed.
#[derive(Serialize)]
struct FalseCompletions {
    verified: usize,
    reviewed: usize,
    unchecked: usize,
}

impl<'a> Report<'a> {
    pub fn new(all: &[Configuration], attempts: Vec<&'a Attempt>, missing: usize) -> Self {
        let configurations = all.iter().map(|one| Summary::new(one.to_string(), &attempts));
        Self { format: FORMAT, missing, configurations: configurations.collect(), attempts }
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    pub fn table(&self) -> String {
        let mut rows = vec![HEADINGS.map(String::from)];
        rows.extend(self.configurations.iter().map(Summary::row));
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let line = |row: &[String; HEADINGS.len()]| {
            let cells = row.iter().enumerate().map(|(column, cell)| {
                let width = width(column).unwrap_or_default();
                if column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
            });
            cells.collect::<Vec<_>>().join("  ") + "\n"
        };
        rows.iter().map(line).collect::<String>()
            + "\nFalse completions: all (verified/reviewed/unchecked). The rest are totals.\n"
            + "Per solved: uncached input plus output, and time, of all attempts over those that passed.\n"
    }
}

impl Summary {
    fn new(configuration: String, all: &[&Attempt]) -> Self {
        let own: Vec<_> = all.iter().filter(|one| one.key.configuration == configuration).collect();
        let count = |is: &dyn Fn(&Attempt) -> bool| own.iter().filter(|one| is(one)).count();
        let falsely = |outcome| count(&|one| !one.passed && one.effort.outcome == Some(outcome));
        let (mut usage, mut seconds) = (Usage::default(), 0.0);
        for attempt in &own {
            usage += attempt.effort.usage;
            seconds += attempt.effort.seconds;
        }
        // A sum of only the known costs would flatter the configuration.
        usage.cost = usage.cost.filter(|_| count(&|one| one.effort.usage.cost.is_none()) == 0);
        let passed = count(&|one| one.passed);
        let per_solved = |total: f64| (passed > 0).then(|| total / passed as f64);
        let tokens = usage.input_tokens.saturating_sub(usage.cached_tokens) + usage.output_tokens;
        Self {
            attempts: own.len(),
            passed,
            pass_rate: (!own.is_empty()).then(|| passed as f64 / own.len() as f64),
            false_completions: FalseCompletions {
                verified: falsely(Outcome::Verified),
                reviewed: falsely(Outcome::Reviewed),
                unchecked: falsely(Outcome::Unchecked),
            },
            timed_out: count(&|one| one.effort.status.is_none()),
            out_of_tokens: count(&|one| one.effort.status == Some(RunStatus::BudgetLimited)),
            usage,
            seconds,
            tokens_per_solved: per_solved(tokens as f64),
            seconds_per_solved: per_solved(seconds),
            configuration,
        }
    }

    fn row(&self) -> [String; HEADINGS.len()] {
        let FalseCompletions { verified, reviewed, unchecked } = self.false_completions;
        let rate = self.pass_rate.map(|rate| format!(" ({:.0}%)", rate * 100.0));
        [
            self.configuration.clone(),
            format!("{}/{}{}", self.passed, self.attempts, rate.unwrap_or_default()),
            format!("{} ({verified}/{reviewed}/{unchecked})", verified + reviewed + unchecked),
            self.timed_out.to_string(),
            self.out_of_tokens.to_string(),
            self.usage.input_tokens.to_string(),
            self.usage.cached_tokens.to_string(),
            self.usage.output_tokens.to_string(),
            self.usage.cost.map_or("unknown".to_owned(), |cost| format!("${cost:.4}")),
            format!("{:.0} s", self.seconds),
            self.tokens_per_solved.map_or("-".to_owned(), |tokens| format!("{tokens:.0}")),
            self.seconds_per_solved.map_or("-".to_owned(), |seconds| format!("{seconds:.0} s")),
        ]
    }
}

pub(crate) fn verdict(attempt: &Attempt) -> String {
    let check = if attempt.passed { "passed" } else { "failed" };
    match (attempt.effort.status, attempt.effort.outcome) {
        (Some(RunStatus::Completed), Some(outcome)) if !attempt.passed => {
            format!("failed, a false completion ({outcome})")
        }
        (Some(RunStatus::Completed), Some(outcome)) => format!("passed ({outcome})"),
        (Some(RunStatus::BudgetLimited), _) => format!("{check} (out of tokens)"),
        (Some(status), _) => format!("{check} (the run ended as {status})"),
        (None, _) => format!("{check} (timed out)"),
    }
}

/// A bar on a terminal, and everywhere a line for each finished item.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub fn new(items: usize) -> Self {
        let style = ProgressStyle::with_template("{bar:20} {pos}/{len} {elapsed} {wide_msg}");
        let bar = ProgressBar::new(items as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_secs(1));
        Self(bar)
    }

    pub fn start(&self, title: &str) {
        self.0.set_message(inert(title).into_owned());
    }

    pub fn skip(&self) {
        self.0.inc(1);
    }

    pub fn finish(&self, line: &str) {
        self.0.inc(1);
        self.0.suspend(|| note(line));
    }
}

// A closed pipe is no reason to stop: the results are in their file.

pub(crate) fn print(text: &str) {
    io::stdout().write_all(inert(text).as_bytes()).ok();
}

pub(crate) fn note(line: &str) {
    writeln!(io::stderr(), "{}", inert(line)).ok();
}
