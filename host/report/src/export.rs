//! A session on its way out. Events are redacted as they come in, so no format can forget to.

use std::borrow::Cow;
use std::collections::HashSet;

use deepreef_protocol::{Action, Event, EventKind, ToolFinished, inert};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::bill::Bill;
use crate::redact::Redactor;
use crate::story::Story;
use crate::{html, markdown, words};

/// The version of the JSON document.
const JSON_FORMAT: u32 = 1;
const TITLE_BYTES: usize = 100;

/// What the events do not say.
#[derive(Serialize)]
pub struct About {
    pub session: String,
    pub workspace: String,
    /// Lines of the log that could not be read.
    pub damaged_lines: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Html,
    Markdown,
    Json,
}

pub struct Export {
    format: Format,
    redactor: Redactor,
    /// JSON keeps every event, and the other formats only the story.
    events: Vec<Box<RawValue>>,
    story: Story,
    /// The calls that started a command.
    commands: HashSet<String>,
    lost: usize,
}

#[derive(Serialize)]
struct Document {
    format: u32,
    #[serde(flatten)]
    about: About,
    events: Vec<Box<RawValue>>,
}

/// What the page and the Markdown are made from.
pub(crate) struct Report {
    pub about: About,
    pub story: Story,
}

impl Export {
    pub fn new(format: Format, redactor: Redactor) -> Self {
        let (events, story, commands, lost) = Default::default();
        Self { format, redactor, events, story, commands, lost }
    }

    pub fn add(&mut self, event: &Event) {
        let event = self.without_what_was_read(event);
        match self.redactor.event(&event) {
            Some(event) if self.format == Format::Json => self.events.extend(to_raw_value(&event)),
            Some(event) => self.story.add(event),
            None => self.lost += 1,
        }
    }

    /// A story holds no result but a command's or a failure. The others are most of a log to redact.
    fn without_what_was_read<'e>(&mut self, event: &'e Event) -> Cow<'e, Event> {
        match &event.kind {
            _ if self.format == Format::Json => {}
            EventKind::Effect { call_id, effect }
                if matches!(effect.action, Action::Started { .. }) =>
            {
                self.commands.insert(call_id.clone());
            }
            EventKind::ToolFinished(it)
                if it.error.is_none() && !self.commands.contains(&it.call_id) =>
            {
                let kind =
                    EventKind::ToolFinished(ToolFinished { text: String::new(), ..it.clone() });
                return Cow::Owned(Event { kind, ..*event });
            }
            _ => {}
        }
        Cow::Borrowed(event)
    }

    pub fn finish(mut self, mut about: About) -> serde_json::Result<String> {
        about.workspace = self.redactor.text(&about.workspace);
        about.damaged_lines += self.lost;
        self.story
            .runs
            .retain(|run| !run.is_aside || !run.stages.is_empty() || !run.deeds.is_empty());
        let (story, events) = (self.story, self.events);
        let text = match self.format {
            Format::Html => html::page(&Report { about, story }),
            Format::Markdown => markdown::Document(&Report { about, story }).to_string(),
            Format::Json => {
                serde_json::to_string(&Document { format: JSON_FORMAT, about, events })? + "\n"
            }
        };
        Ok(inert(&text).into_owned())
    }
}

impl Report {
    /// From the first request. The session's own title is cut short, perhaps inside a secret.
    pub fn title(&self) -> String {
        let first = self.story.runs.iter().find_map(|run| run.prompt()?.trim().lines().next());
        words::head(first.unwrap_or("A session with no request"), TITLE_BYTES).into()
    }

    pub fn folder(&self) -> &str {
        self.about.workspace.rsplit('/').next().unwrap_or_default()
    }

    pub fn cost_text(&self) -> String {
        self.story.runs.iter().map(|run| run.bill()).sum::<Bill>().cost_text()
    }

    pub fn damage(&self) -> Option<String> {
        let lines = Some(self.about.damaged_lines).filter(|&lines| lines > 0)?;
        let lines = words::several(lines, "line");
        Some(format!("{lines} of the log could not be read, so this report is not complete."))
    }
}
