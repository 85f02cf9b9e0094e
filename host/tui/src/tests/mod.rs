//! The state and its view, drawn on an emulated terminal, with the test as the service and the clock.

mod approvals;
mod code;
mod commands;
mod input;
mod markdown;
mod pager;
mod restoring;
mod screens;

use std::num::NonZeroU16;
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use deepreef_protocol::*;
use serde_json::{Value, json};

use crate::app::App;
use crate::terminal::{Frame, Palette, Screen, Size};
use crate::view;
use crate::words::ENGLISH;

const DIFF: &str = "diff --git a/sum.py b/sum.py\n--- a/sum.py\n+++ b/sum.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n";

struct Rig {
    app: App,
    screen: Screen,
    terminal: vt100::Parser,
    /// The bytes of the last frame.
    written: String,
    began: Instant,
}

fn status() -> Status {
    let agent = AgentStatus {
        model: "lab/small".into(),
        thinking: Thinking::Off,
        harness: None,
        context_window: Some(10_000),
    };
    Status {
        workspace: "/project".into(),
        trust: Trust::Trusted,
        session: None,
        is_busy: false,
        mode: Mode::Ask,
        way: Way::Alone,
        worker: Some(agent),
        supervisor: None,
        jail: Some(Ok(JailStatus {
            tier: "namespaces".into(),
            gaps: Vec::new(),
            is_accepted: true,
        })),
        goal: None,
        commands: Vec::new(),
        theme: Theme::Auto,
        language: Language::Auto,
    }
}

impl Rig {
    fn new(columns: u16) -> Self {
        Self::with(status(), columns, 70)
    }

    fn with(status: Status, columns: u16, rows: u16) -> Self {
        let size = Size { columns: columns.into(), rows: rows.into() };
        let cells = |count| NonZeroU16::new(count).unwrap();
        let began = Instant::now();
        let mut rig = Self {
            began,
            app: App::new(None, &ENGLISH, size, began),
            screen: Screen::default(),
            terminal: vt100::Parser::new(cells(rows), cells(columns), 0),
            written: String::new(),
        };
        rig.update(Update::Status(status.clone().into()));
        rig.update(Update::Status(status.into()));
        rig.sent();
        rig
    }

    fn draw(&mut self) -> &mut Self {
        let (app, size) = (&mut self.app, self.terminal.screen().size());
        app.reveal();
        let rows = std::mem::take(&mut app.paper().printed);
        let finished: Vec<_> = rows.iter().flat_map(|row| row.printed(app.size.columns)).collect();
        let lines = view::live_area(app);
        assert!(
            lines.len() <= size.0.get().into()
                && lines.iter().all(|line| line.width() <= size.1.get().into())
        );
        let frame = Frame {
            lines,
            has_cursor: view::has_cursor(app),
            size: app.size,
            palette: Palette::default().themed(Theme::Dark),
            rewraps: false,
        };
        self.written = self.screen.draw(&finished, frame);
        self.terminal.process(self.written.as_bytes());
        self
    }

    fn update(&mut self, update: Update) -> &mut Self {
        self.app.update(update);
        self.draw()
    }

    /// An event, as the log spells it.
    fn event(&mut self, kind: &str, mut fields: Value) -> &mut Self {
        fields["type"] = kind.into();
        if fields.get("agent").is_none() {
            fields["agent"] = "worker".into();
        }
        let kind = serde_json::from_value(fields).unwrap();
        let time = (self.app.now - self.began).as_millis() as i64;
        self.update(Update::Event(Event { kind, seq: 0, run: 1, time }))
    }

    fn set_busy(&mut self, is_busy: bool) -> &mut Self {
        let status = Status { is_busy, ..self.app.status.clone().unwrap() };
        self.update(Update::Status(status.into()))
    }

    fn start(&mut self, prompt: &str) -> &mut Self {
        let mut models = json!({ "worker": "lab/small" });
        if self.app.status.as_ref().unwrap().supervisor.is_some() {
            models["supervisor"] = "lab/large".into();
        }
        self.enter(prompt).set_busy(true).sent();
        self.event("run_started", json!({ "format": 1, "session": "s", "mode": "ask", "prompt": prompt, "models": models }))
    }

    fn press(&mut self, code: KeyCode) -> &mut Self {
        self.app.key(code.into());
        self.draw()
    }

    fn control(&mut self, c: char) -> &mut Self {
        self.app.key(KeyEvent::new(KeyCode::Char(c), KeyModifiers::CONTROL));
        self.draw()
    }

    fn type_in(&mut self, text: &str) -> &mut Self {
        text.chars().for_each(|c| self.app.key(KeyCode::Char(c).into()));
        self.draw()
    }

    fn enter(&mut self, text: &str) -> &mut Self {
        self.type_in(text).press(KeyCode::Enter)
    }

    fn wait(&mut self, millis: u64) -> &mut Self {
        self.app.now += Duration::from_millis(millis);
        self.draw()
    }

    fn sent(&mut self) -> Vec<Operation> {
        std::mem::take(&mut self.app.outbox.operations)
    }

    fn draft(&self) -> String {
        self.app.composer.text()
    }

    /// What is on the screen, with no version in it.
    fn text(&self) -> String {
        let rows = self.terminal.screen().rows(0, u16::MAX).map(|row| row.trim_end().to_owned());
        rows.collect::<Vec<_>>().join("\n").trim_end().replace(env!("CARGO_PKG_VERSION"), "X.Y.Z")
    }
}
