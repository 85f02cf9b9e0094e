//! Who was at work when: as lanes to glance at, and as a list to read.

use deepreef_protocol::Role;

use super::UNFOLDED;
use crate::bill::Bill;
use crate::story::{Call, CheckResult, Entry, Note, Run, Span, Stage, Step};
use crate::words::{dollars, duration, head, several};

/// Spans are rounded to this many parts of the run, and joined where they touch.
const CELLS: u64 = 500;
/// A phase that is narrower has no room for its name.
const LABELLED_CELLS: u64 = 33;
const PART_ENTRIES: usize = 200;

pub struct Lane {
    pub name: String,
    /// Its spans added up, since in a long run the blocks all touch.
    pub total: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub class: String,
    pub x: String,
    pub width: String,
    pub label: &'static str,
    pub tip: String,
}

/// A stage. A long one is in several parts, which fold by themselves.
pub struct Chapter<'a> {
    pub name: String,
    pub facts: String,
    pub is_open: bool,
    pub parts: Vec<Part<'a>>,
}

pub struct Part<'a> {
    pub facts: String,
    /// Each with the time of its end, since the run began.
    pub items: Vec<(String, Item<'a>)>,
}

pub enum Item<'a> {
    Step(&'a Step),
    Check(&'a CheckResult),
    Note(&'a Note),
}

pub fn lanes(run: &Run) -> Vec<Lane> {
    let mut lanes = Vec::new();
    if run.stages.len() > 1 {
        let blocks = run.stages.iter().map(|stage| phase_block(run, stage)).collect();
        lanes.push(Lane { name: "phase".to_owned(), total: String::new(), blocks });
    }
    for role in [Role::Supervisor, Role::Worker, Role::Subagent] {
        let steps = run.steps.iter().filter(|step| step.agent.role() == role);
        lanes.push(lane(run, role.to_string(), steps.map(|step| step.time)));
    }
    let calls = run.steps.iter().flat_map(|step| &step.calls);
    lanes.push(lane(run, "tools".to_owned(), calls.filter_map(|call| call.time)));
    lanes.push(lane(run, "checks".to_owned(), run.checks.iter().map(|check| check.time)));
    lanes.retain(|lane| !lane.blocks.is_empty());
    lanes
}

/// The first cell that `span` touches, and the one after its last.
fn cells(run: &Run, span: Span) -> (u64, u64) {
    let cell = |ended| {
        let share = Span { ended, ..run.time }.millis() as f64 / run.time.millis().max(1) as f64;
        (share * CELLS as f64) as u64
    };
    let start = cell(span.began).min(CELLS - 1);
    (start, cell(span.ended).clamp(start + 1, CELLS))
}

fn block(class: &str, (start, end): (u64, u64)) -> Block {
    let share = |cells: u64| format!("{:.1}%", cells as f64 * 100.0 / CELLS as f64);
    let (x, width) = (share(start), share(end - start));
    Block { class: class.to_owned(), x, width, label: "", tip: String::new() }
}

fn phase_block(run: &Run, stage: &Stage) -> Block {
    let class = match run.steps_among(&stage.entries).next() {
        Some(step) => step.agent.role().to_string(),
        None if stage.entries.iter().any(|it| matches!(it, Entry::Check(_))) => "checks".to_owned(),
        None => "tools".to_owned(),
    };
    let (start, end) = cells(run, stage.time);
    Block {
        label: if end - start >= LABELLED_CELLS { stage.activity } else { "" },
        tip: format!("{}: {}", stage.name(), duration(stage.time.millis())),
        ..block(&format!("phase {class}"), (start, end))
    }
}

fn lane(run: &Run, name: String, spans: impl Iterator<Item = Span> + Clone) -> Lane {
    let total = duration(spans.clone().map(Span::millis).fold(0, u64::saturating_add));
    let mut ranges = Vec::from_iter(spans.map(|span| cells(run, span)));
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    Lane { blocks: ranges.into_iter().map(|range| block(&name, range)).collect(), name, total }
}

pub fn chapters(run: &Run) -> Vec<Chapter<'_>> {
    let is_open = run.stages.iter().map(|stage| stage.entries.len()).sum::<usize>() <= UNFOLDED;
    let stages = run.stages.iter().filter(|stage| !stage.entries.is_empty());
    let chapters = stages.map(|stage| {
        let parts = stage.entries.chunks(PART_ENTRIES).map(|entries| Part {
            facts: step_facts(run, entries).join(" · "),
            items: entries.iter().map(|entry| item(run, entry)).collect(),
        });
        let facts = [step_facts(run, &stage.entries), vec![stage.time.text()]].concat().join(" · ");
        Chapter { name: stage.name(), facts, is_open, parts: parts.collect() }
    });
    chapters.collect()
}

fn step_facts(run: &Run, entries: &[Entry]) -> Vec<String> {
    let steps = Vec::from_iter(run.steps_among(entries));
    let range = match steps[..] {
        [] => return Vec::new(),
        [only] => format!("step {}", only.number),
        [first, .., last] => format!("steps {}–{}", first.number, last.number),
    };
    let calls = steps.iter().flat_map(|step| &step.calls);
    let failed = Some(calls.filter_map(Call::trouble).count()).filter(|&failed| failed > 0);
    let cost = steps.iter().map(|step| step.bill).sum::<Bill>().cost().map(dollars);
    [Some(range), failed.map(|it| several(it, "failed call")), cost].into_iter().flatten().collect()
}

fn item<'a>(run: &'a Run, entry: &'a Entry) -> (String, Item<'a>) {
    let (ended, item) = match entry {
        Entry::Step(index) => (run.steps[*index].time.ended, Item::Step(&run.steps[*index])),
        Entry::Check(index) => (run.checks[*index].time.ended, Item::Check(&run.checks[*index])),
        Entry::Note(note) => (note.time, Item::Note(note)),
    };
    let seconds = Span { ended, ..run.time }.millis() / 1000;
    (format!("{}:{:02}", seconds / 60, seconds % 60), item)
}

impl Step {
    pub(super) fn facts(&self) -> String {
        let mut facts = vec![format!("step {}", self.number), duration(self.time.millis())];
        if self.failure.is_none() {
            facts.push(format!("{} in, {} out", self.bill.input_text(), self.bill.output_text()));
        }
        facts.extend(self.bill.cost().map(dollars));
        facts.join(" · ")
    }
}

impl Note {
    pub(super) fn first_line(&self) -> String {
        head(self.text.lines().next().unwrap_or_default().trim_start_matches('#'), 120).into()
    }
}

impl Span {
    pub(super) fn text(self) -> String {
        duration(self.millis())
    }
}
