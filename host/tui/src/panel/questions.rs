//! Each question that the user can be asked.

use std::time::Duration;

use deepreef_protocol::{
    Answer, Approval, Change, JailStatus, Operation, ProviderChoice, ProviderKind, Revision, Role,
    Scope, SessionSummary, Status, Subject, Trust,
};

use super::{Choice, Input, Item, Menu, Panel, Purpose, Wanted};
use crate::text::diff::Diff;
use crate::text::style::{BOLD, DOUBTFUL, FAINT, PLAIN};
use crate::text::{Row, one_line, rows};
use crate::words::{Words, fill};

pub fn menu(title: &str, items: impl IntoIterator<Item = Item>) -> Panel {
    Panel::new(Row::of(title, BOLD), Input::Menu(Menu::new(items)))
}

fn text(title: &str, purpose: Purpose) -> Panel {
    Panel::new(Row::of(title, BOLD), Input::Text(Box::default(), purpose))
}

pub fn approval(id: u64, approval: &Approval, words: &Words) -> Panel {
    let (title, subject) = match &approval.subject {
        Subject::Read { path } => (words.may_read, vec![Row::of(path, PLAIN)]),
        Subject::Write { paths, diff } if diff.is_empty() => {
            (words.may_write, paths.iter().map(|path| Row::of(path, BOLD)).collect())
        }
        Subject::Write { diff, .. } => (words.may_write, Diff::new(diff).rows),
        Subject::Url { url } => (words.may_fetch, vec![Row::of(url, PLAIN)]),
        Subject::Command { command } => (words.may_run, rows(command, PLAIN).collect()),
    };
    let answer = |answer| Choice::Send(Operation::Approve { id, answer });
    let allow = |&scope: &Scope| {
        Item::new(words.scope(scope), "", answer(Answer::Allow { scope })).on(match scope {
            Scope::Once => 'y',
            Scope::Run => 'r',
            Scope::Session => 's',
            Scope::Always => 'a',
        })
    };
    let no = Item::new(words.no, "", answer(Answer::Refuse { reason: None })).on('n');
    let no_because = Item::new(words.no_because, "", Choice::Explain(id)).on('w');
    let covers = (approval.scopes.len() > 1).then(|| fill(words.covers, &[&approval.covers]));
    let notes = [Some(words.remark(&approval.reason)), covers].into_iter().flatten();
    let mut panel =
        menu(title, [no].into_iter().chain(approval.scopes.iter().map(allow)).chain([no_because]));
    panel
        .title
        .push(format!("  {}", fill(words.asked_by, &[&approval.tool, &approval.plugin])), FAINT);
    (panel.subject, panel.request) = (subject, Some(id));
    panel.with_notes(notes.map(|note| Row::of(note, FAINT))).guarded()
}

pub fn reason(id: u64, words: &Words) -> Panel {
    Panel { request: Some(id), ..text(words.why_not, Purpose::Reason(id)) }
}

pub fn answer(id: u64, words: &Words) -> Panel {
    Panel { request: Some(id), ..text(words.your_answer, Purpose::Answer(id)) }.guarded()
}

pub fn confirmation(revision: Revision, words: &Words) -> Panel {
    let title = match revision {
        Revision::Undo => words.confirm_undo,
        Revision::Redo => words.confirm_redo,
        Revision::Apply => words.confirm_apply,
    };
    let yes = Item::new(words.yes, "", Choice::Send(Operation::Confirm)).on('y');
    menu(title, [Item::new(words.no, "", Choice::Nothing).on('n'), yes]).guarded()
}

pub fn trust(status: &Status, words: &Words) -> Panel {
    let items = [
        Item::new(words.trust_no, words.trust_no_detail, Choice::Nothing).on('l'),
        Item::new(words.trust_yes, words.trust_yes_detail, Choice::Send(Operation::Trust)).on('t'),
    ];
    let changed = (status.trust == Trust::Changed).then(|| Row::of(words.trust_changed, DOUBTFUL));
    let notes = [Row::of(&status.workspace, PLAIN)].into_iter().chain(changed);
    menu(words.trust_title, items).with_notes(notes).guarded()
}

pub fn jail(jail: &JailStatus, words: &Words) -> Panel {
    let accept = Choice::Send(Operation::Configure { change: Change::AcceptJail, save: true });
    let items = [
        Item::new(words.jail_decline, words.jail_decline_detail, Choice::Nothing).on('n'),
        Item::new(words.jail_accept, words.jail_accept_detail, accept).on('a'),
    ];
    let gaps = jail.gaps.iter().map(|&gap| Row::of(words.gap(gap), PLAIN).behind("• ", DOUBTFUL));
    menu(&fill(words.jail_title, &[&jail.tier]), items).with_notes(gaps).guarded()
}

pub fn provider(wanted: Wanted, providers: Vec<ProviderChoice>, words: &Words) -> Panel {
    let item = |provider: ProviderChoice| {
        let template = match (provider.kind, provider.is_ready) {
            (ProviderKind::FreeGateway, _) => words.provider_free,
            (ProviderKind::Local, true) => words.provider_running,
            (_, true) => words.provider_ready,
            (_, false) if provider.needs_key => words.provider_needs_key,
            (_, false) => words.provider_absent,
        };
        let detail = fill(template, &[&provider.origin]);
        Item::new(provider.id.clone(), detail, Choice::Provider(wanted, provider))
    };
    let without = Choice::Command("/model supervisor none".to_owned());
    let without = (wanted == Wanted::Model(Role::Supervisor))
        .then(|| Item::new(words.none, words.no_supervisor, without));
    let title = match wanted {
        Wanted::Model(role) => fill(words.pick_provider, &[&words.role(role)]),
        Wanted::Key => words.pick_login.to_owned(),
    };
    menu(&title, without.into_iter().chain(providers.into_iter().map(item)))
}

pub fn key(wanted: Wanted, provider: ProviderChoice, words: &Words) -> Panel {
    let note = Row::of(fill(words.key_note, &[&provider.origin]), FAINT);
    let notes: Vec<_> = warning(&provider, words).into_iter().chain([note]).collect();
    text(&fill(words.enter_key, &[&provider.id]), Purpose::Key(wanted, provider)).with_notes(notes)
}

pub fn model(role: Role, provider: &ProviderChoice, words: &Words) -> Panel {
    let mut menu = Menu::default();
    menu.as_typed = Some((format!("/model {role} {}/", provider.id), words.model_as_typed));
    let title = Row::of(fill(words.pick_model, &[&provider.id]), BOLD);
    let mut panel = Panel::new(title, Input::Menu(menu)).with_notes(warning(provider, words));
    add_models(&mut panel, &provider.id, &provider.models);
    panel
}

/// Does nothing unless the panel lists this provider's models.
pub fn add_models(panel: &mut Panel, provider: &str, models: &[String]) {
    if let Input::Menu(menu) = &mut panel.input
        && let Some((command, _)) = menu.as_typed.clone()
        && command.ends_with(&format!(" {provider}/"))
    {
        let item =
            |model: &String| Item::new(model, "", Choice::Command(format!("{command}{model}")));
        menu.extend(models.iter().map(item));
    }
}

fn warning(provider: &ProviderChoice, words: &Words) -> Option<Row> {
    let warning = || Row::of(fill(words.gateway_warning, &[&provider.origin]), DOUBTFUL);
    (provider.kind == ProviderKind::FreeGateway).then(warning)
}

pub fn session(sessions: Vec<SessionSummary>, words: &Words) -> Panel {
    let now = jiff::Timestamp::now().as_millisecond();
    let item = |session: SessionSummary| {
        let age = Duration::from_millis((now - session.updated).max(0).unsigned_abs());
        let open = Choice::Send(Operation::Open(Some(session.id)));
        Item::new(session.title, words.age(age), open)
    };
    menu(words.pick_session, sessions.into_iter().map(item))
}

pub fn earlier_prompt(history: &[String], words: &Words) -> Panel {
    let item = |text: &String| Item::new(one_line(text), "", Choice::Draft(text.clone()));
    menu(words.earlier_prompts, history.iter().rev().map(item))
}
