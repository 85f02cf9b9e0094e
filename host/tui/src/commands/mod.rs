//! The slash commands. Help, completion and dispatch all read one registry.

mod goal;
mod settings;

use deepreef_protocol::{Change, Operation, Query, Revision, TestChoice, first_word};

use crate::app::{App, Request};
use crate::composer::Suggestion;
use crate::panel::Wanted;
use crate::reports;
use crate::text::style::{ACCENT, PLAIN};
use crate::text::{Row, labelled, pad, width};
use crate::words::{Words, fill};

pub struct Command {
    pub name: &'static str,
    arguments: &'static str,
    about: fn(&Words) -> &'static str,
    action: Action,
    /// During a run, it waits for the end of that.
    waits: bool,
}

impl Command {
    const fn between_runs(mut self) -> Self {
        self.waits = true;
        self
    }
}

enum Action {
    /// For a command that takes no arguments.
    Plain(fn(&mut App)),
    Query(Query),
    Propose(Revision),
    /// It gives `None` when the arguments make no sense.
    With(fn(&mut App, &str) -> Option<()>),
}

const fn command(
    name: &'static str,
    arguments: &'static str,
    about: fn(&Words) -> &'static str,
    action: Action,
) -> Command {
    Command { name, arguments, about, action, waits: false }
}

#[rustfmt::skip]
pub static COMMANDS: &[Command] = &[
    command("help", "[keys]", |w| w.help_help, Action::With(help)),
    command("model", "[worker|supervisor] [PROVIDER/MODEL|none]", |w| w.help_model, Action::With(settings::model)).between_runs(),
    command("mode", "[ask|auto|read-only|locked]", |w| w.help_mode, Action::With(settings::mode)),
    command("goal", "[TEXT|edit [TEXT]|pause|resume|clear|budget N|no-budget]", |w| w.help_goal, Action::With(goal::run)),
    command("check", "[COMMAND|off|auto]", |w| w.help_check, Action::With(check)).between_runs(),
    command("diff", "", |w| w.help_diff, Action::Query(Query::Diff)),
    command("undo", "", |w| w.help_undo, Action::Propose(Revision::Undo)).between_runs(),
    command("redo", "", |w| w.help_redo, Action::Propose(Revision::Redo)).between_runs(),
    command("apply", "", |w| w.help_apply, Action::Propose(Revision::Apply)).between_runs(),
    command("new", "", |w| w.help_new, Action::Plain(new)).between_runs(),
    command("sessions", "", |w| w.help_sessions, Action::Query(Query::Sessions)).between_runs(),
    command("workflow", "[alone|subagent|loop]", |w| w.help_workflow, Action::With(settings::workflow)).between_runs(),
    command("talk", "[worker|supervisor|off] [TEXT]", |w| w.help_talk, Action::With(settings::talk)),
    command("thinking", "[worker|supervisor] [off|high|max]", |w| w.help_thinking, Action::With(settings::thinking)).between_runs(),
    command("harness", "[worker|supervisor] [guided|strict|normal|loose]", |w| w.help_harness, Action::With(settings::harness)).between_runs(),
    command("permissions", "[forget]", |w| w.help_permissions, Action::With(permissions)),
    command("context", "", |w| w.help_context, Action::Query(Query::Context)),
    command("compact", "", |w| w.help_compact, Action::Plain(|app| app.begin(Operation::Compact))),
    command("status", "", |w| w.help_status, Action::Plain(status)),
    command("config", "", |w| w.help_config, Action::Query(Query::Config)),
    command("plugins", "", |w| w.help_plugins, Action::Query(Query::Plugins)),
    command("login", "", |w| w.help_login, Action::Plain(|app| app.choose(Wanted::Key))).between_runs(),
    command("theme", "[auto|dark|light]", |w| w.help_theme, Action::With(settings::theme)).between_runs(),
    command("lang", "[auto|en|zh]", |w| w.help_lang, Action::With(settings::language)).between_runs(),
    command("exit", "", |w| w.help_exit, Action::Plain(|app| app.outbox.request = Some(Request::Exit))),
];

/// A message may begin with a path, which is no command.
pub fn is_command(text: &str) -> bool {
    first_word(text).0.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']))
}

pub fn run(app: &mut App, line: &str) {
    let words = app.words();
    let (name, arguments) = first_word(line.trim_start_matches('/'));
    let job = Operation::Command { name: name.into(), arguments: arguments.into() };
    let Some(command) = find(name) else {
        if all(app).any(|(known, _)| known == name) {
            return app.begin(job);
        }
        return app.paper().error(&fill(words.unknown_command, &[&name]));
    };
    match &command.action {
        _ if command.waits && app.is_busy() => app.deferred.push(job),
        Action::With(run) if run(app, arguments).is_some() => {}
        Action::Plain(run) if arguments.is_empty() => run(app),
        Action::Query(query) if arguments.is_empty() => app.send(Operation::Query(query.clone())),
        Action::Propose(revision) if arguments.is_empty() => {
            app.send(Operation::Propose(*revision))
        }
        _ => app.paper().error(&fill(words.usage, &[&name, &command.arguments])),
    }
}

/// A plugin's command may start a run, so it is dropped when the user stops one.
pub fn outlives_a_stop(name: &str) -> bool {
    find(name).is_some()
}

fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name)
}

/// An exact match comes first, and then those that begin with what was typed.
pub fn suggest(app: &App, typed: &str) -> Vec<Suggestion> {
    let mut found: Vec<_> = all(app).filter(|(name, _)| name.contains(typed)).collect();
    found.sort_by_key(|(name, _)| (*name != typed, !name.starts_with(typed)));
    let suggestion =
        |(name, about): (&str, &str)| Suggestion { word: format!("/{name}"), detail: about.into() };
    found.into_iter().map(suggestion).collect()
}

/// The arguments that the command takes, while the draft is just its name and a space.
pub fn arguments_of(draft: &str) -> Option<&'static str> {
    let name = draft.strip_prefix('/')?.strip_suffix(' ')?;
    Some(find(name)?.arguments).filter(|arguments| !arguments.is_empty())
}

/// The name and description of each, those of plugins included.
fn all(app: &App) -> impl Iterator<Item = (&str, &str)> {
    let own = COMMANDS.iter().map(|command| (command.name, (command.about)(app.words())));
    let added = app.status.iter().flat_map(|status| &status.commands);
    own.chain(added.map(|command| (command.name.as_str(), command.description.as_str())))
}

fn help(app: &mut App, topic: &str) -> Option<()> {
    let words = app.words();
    if topic.is_empty() {
        let column = all(app).map(|(name, _)| width(name)).max().unwrap_or(0) + 3;
        let row =
            |(name, about)| Row::of(about, PLAIN).behind(pad(&format!("/{name}"), column), ACCENT);
        let rows: Vec<_> = all(app).map(row).collect();
        app.paper().block(rows);
    } else if topic != "keys" {
        return None;
    }
    let keys = [
        ("Enter", words.key_send),
        ("Ctrl+J", words.key_newline),
        ("Esc", words.key_stop),
        ("Shift+Tab", words.key_mode),
        ("↑ Ctrl+R", words.key_history),
        ("Ctrl+O", words.key_transcript),
        ("Ctrl+G", words.key_editor),
        ("@", words.key_files),
        ("!", words.key_shell),
        ("Ctrl+C", words.key_quit),
    ];
    app.paper().block(labelled(keys.map(|(key, about)| (key, Row::of(about, PLAIN))).into()));
    Some(())
}

fn new(app: &mut App) {
    let words = app.words();
    app.send(Operation::Open(None));
    app.forget_session();
    app.paper().note(words.new_session);
}

fn check(app: &mut App, typed: &str) -> Option<()> {
    let choice = if typed.is_empty() { None } else { Some(TestChoice::parse(typed)?) };
    app.send(Operation::ChooseTests(choice));
    Some(())
}

fn permissions(app: &mut App, argument: &str) -> Option<()> {
    match argument {
        "" => {}
        "forget" => app.send(Operation::Configure { change: Change::ForgetGrants, save: false }),
        _ => return None,
    }
    app.send(Operation::Query(Query::Permissions));
    Some(())
}

fn status(app: &mut App) {
    let report = |status| reports::status(status, &app.transcript.spent, app.words());
    let rows = app.status.as_ref().map(report).unwrap_or_default();
    app.paper().block(rows);
}
