//! Bar charts of a run's requests. Their size does not grow with the run.

use std::collections::BTreeSet;

use deepreef_protocol::Role;

use crate::bill::Bill;
use crate::story::Step;
use crate::words::{count, dollars, percent};

const MOST_BARS: usize = 80;
/// In percent of the chart's width.
const WIDEST_BAR: f64 = 9.0;

pub struct Chart {
    pub title: &'static str,
    /// The value at the top of the scale.
    pub top: String,
    /// Classes, which are also their labels.
    pub legend: BTreeSet<String>,
    pub bars: Vec<Bar>,
    pub first: u32,
    pub last: u32,
    pub remark: String,
}

/// Its measures are in percent of the chart's.
pub struct Bar {
    pub x: String,
    pub width: String,
    pub tip: String,
    pub pieces: Vec<Piece>,
}

pub struct Piece {
    pub class: String,
    pub y: String,
    pub height: String,
}

/// What one bar stacks up, from the bottom, and its value in words.
type Stack = (Vec<(String, f64)>, String);

pub fn of(steps: &[Step]) -> Vec<Chart> {
    let replies = Vec::from_iter(steps.iter().filter(|step| step.failure.is_none()));
    // One bar would say no more than the receipt.
    if replies.len() < 2 {
        return Vec::new();
    }
    let groups = Vec::from_iter(replies.chunks(replies.len().div_ceil(MOST_BARS)));
    let total = bill(&replies);

    let tokens = chart("Tokens per step", &groups, tokens, 0.0, |top| count(top.round() as u64));
    let mut cache = chart("Cache hits per step", &groups, cache_hits, 1.0, percent);
    let mut cost = chart("Cost per step", &groups, cost, 0.0, dollars);
    for (chart, unknown, what) in [
        (&mut cache, total.estimated_requests, "The server reported no usage"),
        (&mut cost, total.unpriced_requests, "No price is known"),
    ] {
        if unknown == total.requests {
            (chart.bars, chart.remark) = (Vec::new(), format!("{what}."));
        } else if unknown > 0 {
            chart.remark += &format!(" {what} for {} of the requests.", count(unknown));
        }
    }
    vec![tokens, cache, cost]
}

fn bill(steps: &[&Step]) -> Bill {
    steps.iter().map(|step| step.bill).sum()
}

fn tokens(steps: &[&Step]) -> Stack {
    let mean = bill(steps).split(steps.len());
    let fresh = mean.input_tokens.saturating_sub(mean.cached_tokens);
    let pieces =
        [("cached", mean.cached_tokens), ("uncached", fresh), ("output", mean.output_tokens)];
    let tip = pieces.map(|(class, tokens)| format!("{} {class}", count(tokens))).join(", ");
    (pieces.map(|(class, tokens)| (class.to_owned(), tokens as f64)).into(), tip)
}

fn cache_hits(steps: &[&Step]) -> Stack {
    let bill = bill(steps);
    let rate = bill.cache_hit_rate().map(|rate| ("cached".to_owned(), rate));
    (rate.into_iter().collect(), bill.cache_text())
}

fn cost(steps: &[&Step]) -> Stack {
    let of_role = |role: Role| {
        let own = steps.iter().filter(|step| step.agent.role() == role);
        (role.to_string(), own.map(|step| step.bill.known_cost).sum::<f64>() / steps.len() as f64)
    };
    let pieces = [Role::Worker, Role::Subagent, Role::Supervisor].map(of_role);
    (pieces.into(), bill(steps).split(steps.len()).cost_text())
}

/// The scale reaches the highest bar, and at least `least_top`.
fn chart(
    title: &'static str,
    groups: &[&[&Step]],
    stack: fn(&[&Step]) -> Stack,
    least_top: f64,
    label: fn(f64) -> String,
) -> Chart {
    let stacks = Vec::from_iter(groups.iter().map(|steps| stack(steps)));
    let heights = stacks.iter().map(|(pieces, _)| pieces.iter().map(|it| it.1).sum::<f64>());
    let top = heights.fold(least_top, f64::max);
    let slot = 100.0 / groups.len() as f64;
    let width = (slot * 0.8).min(WIDEST_BAR);

    let mut bars = Vec::new();
    for (index, ((pieces, value), steps)) in stacks.into_iter().zip(groups).enumerate() {
        let mut y = 100.0;
        let pieces = pieces.into_iter().filter(|it| it.1 > 0.0).map(|(class, value)| {
            let height = value / top * 100.0;
            y -= height;
            Piece { class, y: format!("{y:.2}%"), height: format!("{height:.2}%") }
        });
        let tip = match steps {
            [first, .., last] => format!("Steps {}–{}, mean: {value}", first.number, last.number),
            [only] => format!("Step {}, {}: {value}", only.number, only.agent),
            [] => value,
        };
        let x = format!("{:.2}%", slot * (index as f64 + 0.5) - width / 2.0);
        bars.push(Bar { x, width: format!("{width:.2}%"), tip, pieces: pieces.collect() });
    }

    let numbers = || groups.iter().flat_map(|steps| steps.iter()).map(|step| step.number);
    Chart {
        title,
        top: label(top),
        legend: bars.iter().flat_map(|bar| &bar.pieces).map(|it| it.class.clone()).collect(),
        bars,
        first: numbers().next().unwrap_or_default(),
        last: numbers().next_back().unwrap_or_default(),
        remark: match groups.first().map_or(0, |steps| steps.len()) {
            0 | 1 => String::new(),
            steps => format!("A bar is the mean of {steps} steps."),
        },
    }
}
