//! Approvals and questions: put to the user on a terminal, and answered "nobody" anywhere else.

use std::sync::Mutex;

use deepreef_protocol::{Answer, Approval, EventKind, Operation, Scope, Subject};
use tokio::sync::mpsc::UnboundedSender;

use crate::terminal;

/// Calls that run side by side may all have a question.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub fn answer(event: EventKind, operations: &UnboundedSender<Operation>) {
    let attended = terminal::is_attended;
    match event {
        EventKind::ApprovalRequested { id, approval, .. } => reply(operations, move || {
            let answer = if attended() { approve(&approval) } else { Answer::Nobody };
            Operation::Approve { id, answer }
        }),
        EventKind::QuestionAsked { id, question, .. } => reply(operations, move || {
            let text = attended()
                .then(|| terminal::ask(&format!("\n{question}\nYour answer: ")))
                .flatten();
            Operation::Reply { id, text: text.filter(|text| !text.is_empty()) }
        }),
        _ => {}
    }
}

/// On another thread, so that Ctrl+C still cancels while the user thinks.
fn reply(
    operations: &UnboundedSender<Operation>,
    ask: impl FnOnce() -> Operation + Send + 'static,
) {
    let operations = operations.downgrade();
    tokio::task::spawn_blocking(move || {
        let _turn = ONE_AT_A_TIME.lock();
        let operation = ask();
        operations.upgrade()?.send(operation).ok()
    });
}

fn key(scope: Scope) -> &'static str {
    match scope {
        Scope::Once => "y",
        Scope::Run => "r",
        Scope::Session => "s",
        Scope::Always => "a",
    }
}

pub fn approve(approval: &Approval) -> Answer {
    let Approval { plugin, tool, subject, reason, scopes, covers } = approval;
    let (verb, shown) = match subject {
        Subject::Read { path } => ("read", path),
        Subject::Write { diff, .. } => ("write", diff),
        Subject::Url { url } => ("fetch", url),
        Subject::Command { command } => ("run", command),
    };
    // Every line has a margin, so that no line of a command or a diff can pass for the prompt.
    let shown: String = shown.lines().map(|line| format!("│ {line}\n")).collect();
    let reason = reason.replace('\n', " ");
    terminal::note(format_args!(
        "\n{tool}, of the plugin {plugin}, wants to {verb}:\n{shown}{reason}"
    ));
    if scopes.len() > 1 {
        terminal::note(format_args!("A yes that lasts allows: {}", covers.replace('\n', " ")));
    }

    let choices: String =
        scopes.iter().map(|&scope| format!("[{}] {scope}  ", key(scope))).collect();
    let Some(typed) = terminal::ask(&format!("Allow? {choices}[n] no, or type why not: ")) else {
        return Answer::Nobody;
    };
    let lower = typed.to_lowercase();
    let choice = if lower == "yes" { "y" } else { &lower };
    match scopes.iter().find(|&&scope| key(scope) == choice) {
        Some(&scope) => Answer::Allow { scope },
        None => Answer::Refuse { reason: Some(typed).filter(|_| choice.len() > 2) },
    }
}
