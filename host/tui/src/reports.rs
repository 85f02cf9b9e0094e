//! The answers to commands that only look, as rows.

use std::fmt::Debug;
use std::path::Path;

use deepreef_protocol::{
    AgentStatus, Budget, ContextUse, Goal, Permissions, PluginSummary, Status, Trust, Usage,
};

use crate::code::Highlighter;
use crate::text::style::{ACCENT, BAD, BOLD, DOUBTFUL, FAINT, GOOD, PLAIN, strong};
use crate::text::{Row, labelled, one_line, units};
use crate::transcript::bill;
use crate::words::{Words, fill};

const BAR_CELLS: u64 = 30;

/// A setting's value as the config spells it: `ReadOnly` is `read-only`.
pub fn word(value: impl Debug) -> String {
    let dashed = |c: char| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase());
    format!("{value:?}").chars().flat_map(dashed).skip(1).collect()
}

pub fn banner(status: &Status, words: &Words) -> [Row; 2] {
    let within_home = std::env::home_dir().and_then(|home| {
        Some(Path::new("~").join(Path::new(&status.workspace).strip_prefix(home).ok()?))
    });
    let folder = within_home.map_or(status.workspace.clone(), |path| path.display().to_string());
    let name = Row::of("deepreef", strong(ACCENT))
        .then(concat!(" ", env!("CARGO_PKG_VERSION"), "  "), FAINT);
    [name.then(folder, PLAIN).behind("≋ ", ACCENT), Row::of(words.welcome, FAINT).indented(2)]
}

fn settings(status: &Status, words: &Words) -> Vec<(&'static str, String)> {
    let agent = |agent: &Option<AgentStatus>| match agent {
        Some(AgentStatus { model, thinking, harness, .. }) => fill(
            words.agent_settings,
            &[model, &word(thinking), &harness.map_or("auto".into(), word)],
        ),
        None => words.none.to_owned(),
    };
    let goal = status.goal.as_ref().map_or(words.none.to_owned(), |goal| {
        let (state, budget) = (words.goal_status(goal.status), budget(goal.budget, words));
        format!(
            "{} · {state} · {} {budget}",
            one_line(&goal.objective),
            words.budget.to_lowercase()
        )
    });
    vec![
        (words.worker, agent(&status.worker)),
        (words.supervisor, agent(&status.supervisor)),
        (words.workflow, word(status.way)),
        (words.mode_label, format!("{} · {}", status.mode, words.mode(status.mode))),
        (words.goal, goal),
        (words.theme, word(status.theme)),
        (words.language, word(status.language)),
    ]
}

/// The settings that differ.
pub fn changes(before: &Status, after: &Status, words: &Words) -> Vec<Row> {
    let changed = settings(before, words).into_iter().zip(settings(after, words));
    let changed = changed.filter(|(old, new)| old != new);
    let facts = changed.map(|(_, (label, value))| (label, Row::of(value, PLAIN))).collect();
    labelled(facts).into_iter().map(|row| row.behind("✓ ", GOOD)).collect()
}

pub fn status(status: &Status, spent: &Usage, words: &Words) -> Vec<Row> {
    let trust = if status.trust == Trust::Trusted { words.trusted } else { words.untrusted };
    let mut facts = vec![
        (words.folder, format!("{} · {trust}", status.workspace)),
        (words.session, status.session.as_deref().unwrap_or(words.none).to_owned()),
    ];
    facts.extend(settings(status, words));
    facts.push((words.used, bill(spent, words)));
    let mut facts: Vec<_> =
        facts.into_iter().map(|(label, value)| (label, Row::of(value, PLAIN))).collect();
    if let Some(Err(why)) = &status.jail {
        facts.push((words.jail, Row::of(fill(words.jail_failed_because, &[why]), BAD)));
    } else if let Some(Ok(jail)) = &status.jail {
        let doubt =
            if jail.is_accepted { String::new() } else { format!(" · {}", words.jail_unaccepted) };
        facts.push((words.jail, Row::of(&jail.tier, PLAIN).then(doubt, DOUBTFUL)));
        facts.extend(jail.gaps.iter().map(|&gap| ("", Row::of(words.gap(gap), DOUBTFUL))));
    }
    labelled(facts)
}

pub fn goal(goal: &Goal, words: &Words) -> Vec<Row> {
    let state = format!(" · {}", words.goal_status(goal.status));
    labelled(vec![
        (words.goal, Row::of(one_line(&goal.objective), PLAIN).then(state, ACCENT)),
        (words.used, Row::of(bill(&goal.used, words), PLAIN)),
        (words.budget, Row::of(budget(goal.budget, words), PLAIN)),
    ])
}

pub fn budget(budget: Budget, words: &Words) -> String {
    let tokens = budget.tokens.map(|tokens| fill(words.tokens, &[&units::count(tokens)]));
    let limits: Vec<_> = tokens.into_iter().chain(budget.cost.map(units::dollars)).collect();
    if limits.is_empty() { words.none.to_owned() } else { limits.join(", ") }
}

pub fn context(used: &ContextUse, words: &Words) -> Vec<Row> {
    let total = used.prefix + used.messages + used.tool_output;
    let whole = used.window.unwrap_or(total).max(total).max(1);
    let mut parts = vec![
        (words.context_prefix, used.prefix, "█", ACCENT),
        (words.context_messages, used.messages, "▓", GOOD),
        (words.context_output, used.tool_output, "▒", DOUBTFUL),
    ];
    parts.extend(used.window.map(|_| (words.context_free, whole - total, "░", FAINT)));

    let (mut bar, mut facts) = (Row::default(), Vec::new());
    for (label, tokens, cell, style) in parts {
        bar.push(cell.repeat((tokens * BAR_CELLS).div_ceil(whole) as usize), style);
        let share = format!(" {:>5} {:>3}%", units::count(tokens), units::percent(tokens, whole));
        facts.push((label, Row::of(cell, style).then(share, PLAIN)));
    }
    [vec![Row::of(fill(words.context_of, &[&words.role(used.role)]), BOLD), bar], labelled(facts)]
        .concat()
}

pub fn permissions(rules: &Permissions, words: &Words) -> Vec<Row> {
    let lists = [
        (words.rules_allow, &rules.allow),
        (words.rules_ask, &rules.ask),
        (words.rules_deny, &rules.deny),
        (words.grants_session, &rules.for_session),
        (words.grants_always, &rules.always),
    ];
    let mut rows =
        labelled(lists.into_iter().flat_map(|(label, list)| listed(label, list, words)).collect());
    if !(rules.for_session.is_empty() && rules.always.is_empty()) {
        rows.push(Row::of(words.grants_hint, FAINT));
    }
    rows
}

pub fn plugins(plugins: &[PluginSummary], words: &Words) -> Vec<Row> {
    let describe = |plugin: &PluginSummary| {
        let tools = (words.tools, Row::of(plugin.tools.join(", "), PLAIN));
        let mut facts = Vec::from_iter((!plugin.tools.is_empty()).then_some(tools));
        facts.extend(listed(words.rights, &plugin.rights, words));
        let title = Row::of(&plugin.name, BOLD).then(format!(" {}", plugin.version), FAINT);
        [title].into_iter().chain(labelled(facts).into_iter().map(|row| row.indented(2)))
    };
    plugins.iter().flat_map(describe).collect()
}

pub fn config(path: &str, text: &str) -> Vec<Row> {
    let mut toml = Highlighter::new("toml");
    [Row::of(path, BOLD)].into_iter().chain(text.lines().map(|line| toml.row(line))).collect()
}

/// The label stands before the first item alone.
fn listed<'a>(label: &'a str, items: &[String], words: &Words) -> Vec<(&'a str, Row)> {
    let mut rows = items.iter().map(|item| Row::of(item, PLAIN));
    let first = (label, rows.next().unwrap_or_else(|| Row::of(words.none, FAINT)));
    [first].into_iter().chain(rows.map(|row| ("", row))).collect()
}
