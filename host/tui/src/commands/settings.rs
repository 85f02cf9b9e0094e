//! The commands that set something. Without a value, each offers its choices.

use std::fmt::Debug;

use deepreef_protocol::{
    AgentStatus, Change, Harness, Language, Mode, Role, Status, Task, Theme, Thinking, Trust, Way,
    first_word,
};

use crate::app::App;
use crate::panel::{Choice, Input, Item, Wanted, questions};
use crate::reports::word;
use crate::words::fill;

const ROLES: [Role; 2] = [Role::Worker, Role::Supervisor];

/// A setting's command, and each value with its description.
struct Setting<'a, T> {
    command: &'a str,
    title: &'a str,
    values: &'a [(T, &'a str)],
    current: Option<T>,
}

impl<T: Copy + PartialEq + Debug> Setting<'_, T> {
    fn run(self, app: &mut App, typed: &str, change: impl FnOnce(T) -> Change) -> Option<()> {
        if !typed.is_empty() {
            let (value, _) = self.values.iter().find(|(value, _)| word(value) == typed)?;
            app.configure(change(*value), self.current == Some(*value));
            return Some(());
        }
        let item = |(value, about): &(T, &str)| {
            Item::new(
                word(value),
                *about,
                Choice::Command(format!("{} {}", self.command, word(value))),
            )
        };
        let mut panel = questions::menu(self.title, self.values.iter().map(item));
        if let Input::Menu(menu) = &mut panel.input {
            let is_current = |(value, _): &(T, &str)| Some(*value) == self.current;
            menu.selected = self.values.iter().position(is_current).unwrap_or(0);
        }
        app.panels.push_back(panel);
        Some(())
    }
}

pub fn mode(app: &mut App, typed: &str) -> Option<()> {
    let (words, status) = (app.words(), app.status.as_ref()?);
    if status.trust != Trust::Trusted && typed != Mode::Locked.name() {
        app.panels.push_back(questions::trust(status, words));
        return Some(());
    }
    let values = &Mode::ALL.map(|mode| (mode, words.mode(mode)));
    Setting { command: "/mode", title: words.help_mode, values, current: Some(status.mode) }.run(
        app,
        typed,
        Change::Mode,
    )
}

pub fn workflow(app: &mut App, typed: &str) -> Option<()> {
    let (words, current) = (app.words(), Some(app.status.as_ref()?.way));
    let values = &[
        (Way::Alone, words.way_alone),
        (Way::Subagent, words.way_subagent),
        (Way::Loop, words.way_loop),
    ];
    Setting { command: "/workflow", title: words.help_workflow, values, current }.run(
        app,
        typed,
        Change::Way,
    )
}

pub fn theme(app: &mut App, typed: &str) -> Option<()> {
    let (words, current) = (app.words(), Some(app.status.as_ref()?.theme));
    let values = &[
        (Theme::Auto, words.theme_auto),
        (Theme::Dark, words.theme_dark),
        (Theme::Light, words.theme_light),
    ];
    Setting { command: "/theme", title: words.help_theme, values, current }.run(
        app,
        typed,
        Change::Theme,
    )
}

pub fn language(app: &mut App, typed: &str) -> Option<()> {
    let (words, current) = (app.words(), Some(app.status.as_ref()?.language));
    let values = &[
        (Language::Auto, words.language_auto),
        (Language::En, words.language_en),
        (Language::Zh, words.language_zh),
    ];
    Setting { command: "/lang", title: words.help_lang, values, current }.run(
        app,
        typed,
        Change::Language,
    )
}

pub fn thinking(app: &mut App, arguments: &str) -> Option<()> {
    let Some((role, typed)) = role_of(app, "/thinking", arguments) else { return Some(()) };
    let (words, current) =
        (app.words(), agent(app.status.as_ref()?, role).map(|agent| agent.thinking));
    let values = &[
        (Thinking::Off, words.thinking_off),
        (Thinking::High, words.thinking_high),
        (Thinking::Max, words.thinking_max),
    ];
    Setting { command: &format!("/thinking {role}"), title: words.help_thinking, values, current }
        .run(app, typed, |thinking| Change::Thinking(role, thinking))
}

pub fn harness(app: &mut App, arguments: &str) -> Option<()> {
    let Some((role, typed)) = role_of(app, "/harness", arguments) else { return Some(()) };
    let (words, current) =
        (app.words(), agent(app.status.as_ref()?, role).and_then(|agent| agent.harness));
    let values = &[
        (Harness::Guided, words.harness_guided),
        (Harness::Strict, words.harness_strict),
        (Harness::Normal, words.harness_normal),
        (Harness::Loose, words.harness_loose),
    ];
    Setting { command: &format!("/harness {role}"), title: words.help_harness, values, current }
        .run(app, typed, |harness| Change::Harness(role, harness))
}

pub fn model(app: &mut App, arguments: &str) -> Option<()> {
    let status = app.status.as_ref()?;
    let (role, name) = match split_role(arguments) {
        (None, "") if status.worker.is_some() => {
            offer_roles(app, "/model");
            return Some(());
        }
        (role, name) => (role.unwrap_or(Role::Worker), name),
    };
    let current = agent(status, role).map(|agent| agent.model.as_str());
    match Some(name).filter(|name| (role, *name) != (Role::Supervisor, "none")) {
        Some("") => app.choose(Wanted::Model(role)),
        name => {
            let is_in_force = name == current;
            app.configure(Change::Model(role, name.map(str::to_owned)), is_in_force);
        }
    }
    Some(())
}

pub fn talk(app: &mut App, arguments: &str) -> Option<()> {
    let words = app.words();
    match split_role(arguments) {
        (None, "") => {
            let choices = [
                ("worker", words.talk_worker),
                ("supervisor", words.talk_supervisor),
                ("off", words.talk_off),
            ];
            let item =
                |(name, about)| Item::new(name, about, Choice::Command(format!("/talk {name}")));
            app.panels.push_back(questions::menu(words.help_talk, choices.map(item)));
        }
        (None, "off") => {
            app.talk_to = None;
            app.paper().note(words.talk_ended);
        }
        (None, _) => return None,
        (Some(role), _) if lacks_supervisor(app, role) => {}
        (Some(role), "") => {
            app.talk_to = Some(role);
            app.paper().note(&fill(words.talk_begun, &[&words.role(role)]));
        }
        (talk_to, text) => {
            app.tell(Task { talk_to, ..Task::default() }, text, &format!("/talk {arguments}"))
        }
    }
    Some(())
}

fn agent(status: &Status, role: Role) -> Option<&AgentStatus> {
    if role == Role::Supervisor { status.supervisor.as_ref() } else { status.worker.as_ref() }
}

fn split_role(arguments: &str) -> (Option<Role>, &str) {
    let (first, rest) = first_word(arguments);
    let role = ROLES.into_iter().find(|role| role.to_string() == first);
    (role, if role.is_some() { rest } else { arguments })
}

/// The role that is meant, and the other arguments. `None` when the user must first choose one.
fn role_of<'a>(app: &mut App, command: &str, arguments: &'a str) -> Option<(Role, &'a str)> {
    if arguments.is_empty() && app.status.as_ref().is_some_and(|status| status.supervisor.is_some())
    {
        offer_roles(app, command);
        return None;
    }
    let (role, rest) = split_role(arguments);
    let role = role.unwrap_or(Role::Worker);
    (!lacks_supervisor(app, role)).then_some((role, rest))
}

/// Whether `role` is a Supervisor that there is not. The user is told so.
fn lacks_supervisor(app: &mut App, role: Role) -> bool {
    let has_one = app.status.as_ref().is_some_and(|status| status.supervisor.is_some());
    let (is_lacking, words) = (role == Role::Supervisor && !has_one, app.words());
    if is_lacking {
        app.paper().error(words.needs_supervisor);
    }
    is_lacking
}

fn offer_roles(app: &mut App, command: &str) {
    let words = app.words();
    let item = |role| {
        let agent = app.status.as_ref().and_then(|status| agent(status, role));
        let model = agent.map_or(words.none, |agent| &agent.model);
        Item::new(words.role(role), model, Choice::Command(format!("{command} {role}")))
    };
    let items = ROLES.map(item);
    app.panels.push_back(questions::menu(words.pick_role, items));
}
