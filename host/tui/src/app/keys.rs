//! What each key does.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use deepreef_protocol::{Answer, Change, Mode, Operation, Query, Secret};

use super::{App, Request};
use crate::commands;
use crate::composer::Completing;
use crate::panel::{Choice, Input, Purpose, Response, Wanted, questions};

const CONTROL: KeyModifiers = KeyModifiers::CONTROL;
const NONE: KeyModifiers = KeyModifiers::NONE;

impl App {
    pub fn key(&mut self, key: KeyEvent) {
        self.is_resizing = false;
        let was_leaving = std::mem::take(&mut self.is_leaving);
        match (key.code, key.modifiers) {
            (KeyCode::Char('o'), CONTROL) => self.outbox.request = Some(Request::Pager),
            (KeyCode::Char('l'), CONTROL) => self.outbox.request = Some(Request::ClearScreen),
            (KeyCode::Char('c'), CONTROL) => self.interrupt(was_leaving),
            // Esc allows nothing, so it needs no guard.
            (code, _) if code == KeyCode::Esc || self.panel_takes(key) => {
                match self.panels.front_mut().map(|panel| panel.key(key)) {
                    Some(Some(response)) => self.respond(response),
                    Some(None) => {}
                    None => self.escape(),
                }
            }
            _ => self.edit(|app| app.draft_key(key)),
        }
    }

    pub fn paste(&mut self, text: &str) {
        let (text, words) = (text.replace("\r\n", "\n").replace('\r', "\n"), self.words());
        if !(self.panel_has_focus() && self.panels[0].paste(&text)) {
            self.edit(|app| app.composer.paste(&text, words));
        }
    }

    fn panel_takes(&mut self, key: KeyEvent) -> bool {
        self.panel_has_focus() && self.panels[0].takes(key, !self.composer.field.is_empty())
    }

    fn panel_has_focus(&mut self) -> bool {
        let now = self.now;
        !self.panels.is_empty() && self.guard().is_none_or(|guard| guard.admits(now))
    }

    fn interrupt(&mut self, was_leaving: bool) {
        if !self.panels.is_empty() {
            self.respond(Response::Dismissed);
        } else if !self.composer.field.is_empty() {
            self.composer.take();
        } else if self.is_busy() && !self.is_stopping {
            self.cancel();
        } else if was_leaving {
            self.outbox.request = Some(Request::Exit);
        } else {
            self.is_leaving = true;
        }
    }

    fn escape(&mut self) {
        if !self.composer.suggestions.is_empty() {
            self.composer.suggest(Vec::new());
        } else if self.is_busy() {
            self.cancel();
        } else {
            self.choosing = None;
        }
    }

    /// Keeps the suggestions in step with the word that is being typed.
    fn edit(&mut self, change: impl FnOnce(&mut Self)) {
        let before = self.composer.completing();
        let now = self.now;
        if let Some(letter) = self.panels.front_mut().and_then(|panel| panel.stand_back(now)) {
            self.composer.field.key(KeyCode::Char(letter).into());
        }
        change(self);
        self.last_typed = self.now;
        match self.composer.completing() {
            same if same == before => {}
            _ if self.composer.is_browsing() => self.composer.suggest(Vec::new()),
            Some(Completing::File(typed)) => self.send(Operation::Query(Query::Files(typed))),
            Some(Completing::Command(typed)) => {
                self.composer.suggest(commands::suggest(self, &typed))
            }
            None => self.composer.suggest(Vec::new()),
        }
    }

    fn draft_key(&mut self, key: KeyEvent) {
        let composer = &mut self.composer;
        let (suggested, is_empty) = (composer.suggestions.len(), composer.field.is_empty());
        let code = match (key.code, key.modifiers) {
            (KeyCode::Char('p'), CONTROL) => KeyCode::Up,
            (KeyCode::Char('n'), CONTROL) => KeyCode::Down,
            (code, _) => code,
        };
        match (code, key.modifiers) {
            (KeyCode::Up, _) if suggested > 0 => {
                composer.selected = (composer.selected + suggested - 1) % suggested
            }
            (KeyCode::Down, _) if suggested > 0 => {
                composer.selected = (composer.selected + 1) % suggested
            }
            (KeyCode::Tab, NONE) if suggested > 0 => composer.accept_suggestion(),
            (KeyCode::Enter, NONE) if suggested > 0 => {
                let is_command = matches!(composer.completing(), Some(Completing::Command(_)));
                composer.accept_suggestion();
                if is_command {
                    self.submit();
                }
            }
            (KeyCode::Enter, NONE) if composer.field.around_caret().0.ends_with('\\') => {
                composer.field.replace_before_caret(1, "\n");
            }
            (KeyCode::Enter, NONE) => self.submit(),
            (KeyCode::Up, _) if composer.field.is_on_first_line() => composer.recall_earlier(),
            (KeyCode::Down, _) if composer.field.is_on_last_line() => composer.recall_later(),
            (KeyCode::BackTab, _) => self.next_mode(),
            (KeyCode::Char('?'), _) if is_empty => commands::run(self, "/help keys"),
            (KeyCode::Char('d'), CONTROL) if is_empty => self.outbox.request = Some(Request::Exit),
            (KeyCode::Char('g'), CONTROL) => self.outbox.request = Some(Request::Editor),
            (KeyCode::Char('r'), CONTROL) => {
                self.panels
                    .push_back(questions::earlier_prompt(&self.composer.history, self.words()));
            }
            _ => composer.field.key(key),
        }
    }

    /// Locked mode is entered and left only by name, since that changes where the work is.
    fn next_mode(&mut self) {
        let next = match self.status.as_ref().map(|status| status.mode) {
            Some(Mode::Ask) => Mode::Auto,
            Some(Mode::Auto) => Mode::ReadOnly,
            Some(Mode::ReadOnly) => Mode::Ask,
            Some(Mode::Locked) => return commands::run(self, "/mode"),
            None => return,
        };
        self.announces = 0;
        self.send(Operation::Configure { change: Change::Mode(next), save: false });
    }

    fn respond(&mut self, response: Response) {
        let Some(panel) = self.panels.pop_front() else { return };
        match (response, &panel.input) {
            (Response::Chose(Choice::Explain(id)), _) => {
                self.panels.push_front(panel);
                self.conceal();
                self.panels.push_front(questions::reason(id, self.words()));
            }
            (Response::Chose(choice), _) => self.carry_out(choice),
            (Response::Entered(text), Input::Text(_, purpose)) => self.entered(text, purpose),
            // The approval is still there behind it.
            (Response::Dismissed, Input::Text(_, Purpose::Reason(_))) => {}
            _ if panel.request.is_some() => self.cancel(),
            _ => {}
        }
        self.advance_setup();
    }

    fn carry_out(&mut self, choice: Choice) {
        match choice {
            Choice::Nothing | Choice::Explain(_) => {}
            Choice::Send(operation) => self.send(operation),
            Choice::Command(line) => commands::run(self, &line),
            Choice::Draft(text) => self.composer.set(&text),
            Choice::Provider(wanted, provider) => self.choose_provider(wanted, provider),
        }
    }

    fn entered(&mut self, text: String, purpose: &Purpose) {
        match *purpose {
            Purpose::Reason(id) => {
                let reason = Some(text).filter(|text| !text.is_empty());
                self.panels.retain(|panel| panel.request != Some(id));
                self.send(Operation::Approve { id, answer: Answer::Refuse { reason } });
            }
            Purpose::Answer(id) => {
                self.transcript.echo(&text);
                self.send(Operation::Reply { id, text: Some(text) });
            }
            Purpose::Key(wanted, ref provider) => {
                self.send(Operation::Login {
                    provider: provider.id.clone(),
                    key: Secret::new(text),
                });
                if let Wanted::Model(role) = wanted {
                    self.list_models(role, provider.clone());
                }
            }
        }
    }
}
