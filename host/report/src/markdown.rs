//! The report as Markdown, for a pull request's description.
//!
//! Text from models, files and users goes only into code spans and fences, where no renderer finds
//! a link, an image, a mention or HTML. It stays out of tables, since renderers disagree on how a
//! pipe is escaped there.

use std::collections::BTreeSet;
use std::fmt::{Display, Formatter, Result};

use deepreef_protocol::backticks;

use crate::bill::Bill;
use crate::export::Report;
use crate::story::{Entry, Run};
use crate::words::{date, duration, several};

pub struct Document<'a>(pub &'a Report);

impl Display for Document<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let (report, runs) = (self.0, &self.0.story.runs);
        let (session, folder) = (code(&report.about.session), code(report.folder()));
        writeln!(f, "# deepreef session {session} in {folder}")?;
        if let Some(damage) = report.damage() {
            writeln!(f, "\n**{damage}**")?;
        }
        if runs.len() > 1 {
            writeln!(f, "\n| Run | Ending | Changed | Time | Cost |\n|---|---|--:|--:|--:|")?;
            for run in runs.iter().filter(|run| !run.is_aside) {
                let (ending, files) = (run.standing().headline, run.files_text());
                let (time, cost) = (run.time_text(), run.bill().cost_text());
                writeln!(f, "| {} | {ending} | {files} | {time} | {} |", run.number, usd(&cost))?;
            }
            writeln!(f, "| All | | | | {} |", usd(&report.cost_text()))?;
        }
        for run in runs {
            if run.is_aside {
                writeln!(f, "\n## {}", run.name())?;
            } else {
                receipt(f, run)?;
                changes(f, run)?;
                checks(f, run)?;
            }
            timeline(f, run)?;
            effects(f, run)?;
        }
        Ok(())
    }
}

fn receipt(f: &mut Formatter<'_>, run: &Run) -> Result {
    let standing = run.standing();
    writeln!(f, "\n## {}: {}\n\n{}\n", run.name(), standing.headline, code(standing.reason))?;
    let lines = run.lines().map(|(added, removed)| format!(", +{added} −{removed}"));
    writeln!(f, "- Changed: {}{}", run.files_text(), lines.unwrap_or_default())?;
    writeln!(f, "- Cost: {}", usd(&run.bill().cost_text()))?;
    let mode = run.mode().map(|mode| format!(", in {mode} mode")).unwrap_or_default();
    writeln!(
        f,
        "- {} in {} from {}{mode}",
        run.steps_text(),
        run.time_text(),
        date(run.time.began)
    )?;
    run.caveats().iter().try_for_each(|caveat| writeln!(f, "- **{caveat}**"))?;

    if !run.steps.is_empty() {
        writeln!(f, "\n| Role | Model | Requests | Tokens in | Cached | Tokens out | Cost |")?;
        writeln!(f, "|---|---|--:|--:|--:|--:|--:|")?;
    }
    for ((role, model), bill) in run.bills() {
        let (model, cost) = (code(&model.replace('|', "¦")), usd(&bill.cost_text()));
        let tokens = [bill.input_text(), bill.cache_text(), bill.output_text()].join(" | ");
        writeln!(f, "| {role} | {model} | {} | {tokens} | {cost} |", bill.requests_text())?;
    }
    for (heading, text) in [("Request", run.prompt()), ("The model's answer", run.answer())] {
        if let Some(text) = text {
            writeln!(f, "\n### {heading}\n\n{}", fence("text", text))?;
        }
    }
    Ok(())
}

fn changes(f: &mut Formatter<'_>, run: &Run) -> Result {
    let changes = run.changes();
    if !changes.is_empty() {
        writeln!(f, "\n### Changes")?;
    }
    for change in changes {
        writeln!(f, "\n{}, {}", code(&change.path), change.kind)?;
        if !change.diff.is_empty() {
            writeln!(f, "\n{}", fence("diff", change.diff))?;
        }
        change.lack.iter().try_for_each(|lack| writeln!(f, "\n{lack}"))?;
    }
    Ok(())
}

fn checks(f: &mut Formatter<'_>, run: &Run) -> Result {
    let rows = run.check_rows();
    if !rows.is_empty() {
        writeln!(f, "\n### Checks")?;
    }
    for row in rows {
        let source = row.source.map(|whose| format!(" ({whose})")).unwrap_or_default();
        let (command, before, after) = (code(row.command), row.before, row.after);
        writeln!(f, "\n{command}{source}: {before} before, **{after}** on the final files")?;
        for (when, result) in [("Output before", row.baseline), ("Last output", row.latest)] {
            if let Some(result) = result {
                folded(f, when, fence("text", &result.output))?;
            }
        }
    }
    Ok(())
}

fn timeline(f: &mut Formatter<'_>, run: &Run) -> Result {
    if run.stages.is_empty() {
        return Ok(());
    }
    writeln!(f, "\n### Timeline\n\n| Phase | Roles | Requests | Time | Cost |")?;
    writeln!(f, "|---|---|--:|--:|--:|")?;
    let mut notes = Vec::new();
    for stage in &run.stages {
        let steps = || run.steps_among(&stage.entries);
        let roles = BTreeSet::from_iter(steps().map(|step| step.agent.role()));
        let roles = Vec::from_iter(roles.iter().map(ToString::to_string)).join(", ");
        let cost = usd(&steps().map(|step| step.bill).sum::<Bill>().cost_text());
        let (name, time) = (stage.name(), duration(stage.time.millis()));
        writeln!(f, "| {name} | {roles} | {} | {time} | {cost} |", steps().count())?;
        notes.extend(stage.entries.iter().filter_map(|entry| match entry {
            Entry::Note(note) => Some(format!("{}: {}", note.label, note.text)),
            _ => None,
        }));
    }
    if notes.is_empty() {
        return Ok(());
    }
    folded(f, "Plans, decisions and notices", fence("text", &notes.join("\n\n")))
}

fn effects(f: &mut Formatter<'_>, run: &Run) -> Result {
    let done = Vec::from_iter(run.deeds.iter().map(|deed| {
        let (plugin, by) = (code(&deed.effect.plugin), code(&deed.effect.allowed_by));
        let (verb, object) = (deed.verb(), code(&deed.object()));
        format!("- {plugin} {verb} {object} for {}, allowed by {by}", deed.cause)
    }));
    let refused = Vec::from_iter(run.refusals().into_iter().map(|(step, call)| {
        let wish = code(format!("{} {}", call.tool, call.gist).trim());
        format!("- {wish} in step {}: {}", step.number, code(&call.output))
    }));
    if !done.is_empty() || !refused.is_empty() {
        writeln!(f, "\n### Effects")?;
    }
    for (thing, items) in [("effect", done), ("refused call", refused)] {
        if !items.is_empty() {
            folded(f, &several(items.len(), thing), items.join("\n"))?;
        }
    }
    Ok(())
}

/// `summary` must be our own words.
fn folded(f: &mut Formatter<'_>, summary: &str, body: String) -> Result {
    writeln!(f, "\n<details><summary>{summary}</summary>\n\n{body}\n\n</details>")
}

/// Two dollar signs on a line can open a formula.
fn usd(cost: &str) -> String {
    cost.replace('$', "\\$")
}

/// `text`, and more backticks than it has in a row. Renderers stop counting them at 80 or so,
/// which would let the text out, so longer rows are broken.
fn enclose(text: &str, at_least: usize) -> (String, String) {
    let row = "`".repeat(32);
    let text = text.replace(&row, &format!("{row} "));
    let ticks = backticks(&text, at_least);
    (text, ticks)
}

/// On one line, since a line break can end the paragraph, and the span with it.
fn code(text: &str) -> String {
    let (line, ticks) = enclose(&text.replace('\n', "\\n"), 1);
    let needs_room = line.is_empty() || line.starts_with('`') || line.ends_with('`');
    let room = if needs_room { " " } else { "" };
    format!("{ticks}{room}{line}{room}{ticks}")
}

fn fence(language: &str, text: &str) -> String {
    let (text, ticks) = enclose(text.trim_end_matches('\n'), 3);
    format!("{ticks}{language}\n{text}\n{ticks}")
}
