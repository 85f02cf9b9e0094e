//! The statistics as tables for a terminal.

use std::cmp::Reverse;
use std::fmt::{Display, Formatter, Result};

use super::{ModelStats, Stats, Team, TeamStats, ToolStats};
use crate::bill::ratio;
use crate::words::{count, dollars, duration, percent, several, spaced};

/// A longer name pushes its own row aside, and no other.
const WIDEST: usize = 80;

impl Display for Stats {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let runs = self.teams.values().map(|team| team.runs as usize).sum();
        write!(f, "{}, {}", several(self.sessions, "session"), several(runs, "run"))?;
        if self.total.requests > 0 {
            write!(f, ", cost {}", self.total.cost_text())?;
        }

        // The cheapest first, and last those that finished nothing or have no price.
        let mut teams = Vec::from_iter(&self.teams);
        let price = |team: &TeamStats| team.cost_per(team.completed).unwrap_or(f64::INFINITY);
        teams.sort_by(|a, b| price(a.1).total_cmp(&price(b.1)));
        let heads = "worker + supervisor|runs|completed|verified|cost|per completed|per verified|supervisor";
        table(f, heads, teams.into_iter().map(team_row))?;

        let heads = "model|requests|failed|tokens in|cached|out|cost|calls|failed|malformed";
        table(f, heads, self.models.iter().map(model_row))?;

        let mut tools = Vec::from_iter(&self.tools);
        tools.sort_by_key(|(_, tool)| Reverse(tool.calls));
        let heads = "tool|calls|failed|mostly|failed commands|mean time|cached|cost";
        table(f, heads, tools.into_iter().map(tool_row))?;

        for (model, _) in self.models.iter().filter(|(_, it)| it.bill.unpriced_requests > 0) {
            write!(
                f,
                "\n\nNo price was known for {model:?}: models.{model:?}.price sets one for later runs."
            )?;
        }
        Ok(())
    }
}

fn rate(share: Option<f64>) -> String {
    share.map_or("–".to_owned(), percent)
}

fn team_row((team, it): (&Team, &TeamStats)) -> Vec<String> {
    let lack = || if it.bill.unpriced_requests > 0 { "unknown" } else { "–" }.to_owned();
    let per = |runs| match runs {
        0 => "–".to_owned(),
        _ => it.cost_per(runs).map_or_else(lack, dollars),
    };
    let (name, share) = match &team.supervisor {
        Some(supervisor) => (
            format!("{} + {supervisor}", team.worker),
            it.supervisor_share().map_or_else(lack, percent),
        ),
        None => (team.worker.clone(), "–".to_owned()),
    };
    let [runs, completed, verified] = [it.runs, it.completed, it.verified].map(count);
    vec![
        name,
        runs,
        completed,
        verified,
        it.bill.cost_text(),
        per(it.completed),
        per(it.verified),
        share,
    ]
}

fn model_row((model, it): (&String, &ModelStats)) -> Vec<String> {
    vec![
        model.clone(),
        count(it.bill.requests),
        rate(it.request_failure_rate()),
        it.bill.input_text(),
        it.bill.cache_text(),
        it.bill.output_text(),
        it.bill.cost_text(),
        count(it.calls),
        rate(ratio(it.failed_calls, it.calls)),
        rate(ratio(it.malformed_calls, it.calls)),
    ]
}

fn tool_row((tool, it): (&String, &ToolStats)) -> Vec<String> {
    let commonest = it.errors.iter().max_by_key(|(_, times)| **times);
    vec![
        tool.clone(),
        count(it.calls),
        rate(it.failure_rate()),
        commonest.map_or("–".to_owned(), |(error, _)| spaced(error)),
        rate(ratio(it.failed_commands, it.calls).filter(|share| *share > 0.0)),
        duration(it.duration_ms / it.calls.max(1)),
        it.bill.cache_text(),
        it.bill.cost_text(),
    ]
}

/// The first column is set left and the others right. With no rows there is no table.
fn table(f: &mut Formatter<'_>, heads: &str, rows: impl Iterator<Item = Vec<String>>) -> Result {
    let heads = heads.split('|').map(str::to_owned).collect();
    let rows: Vec<Vec<String>> = [heads].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..rows[0].len()).filter_map(width).collect();
    writeln!(f)?;
    for row in &rows {
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            let (cell, width) = (cell.replace(['\n', '\t'], " "), width.min(WIDEST));
            match column {
                0 => write!(f, "\n{cell:<width$}")?,
                _ => write!(f, "  {cell:>width$}")?,
            }
        }
    }
    Ok(())
}
