//! Turns a log back into what a client saw: the pauses, and the progress that is not logged.

use std::time::Duration;

use deepreef_protocol::{Event, EventKind};

/// Nobody wants to wait for a slow model twice.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const WORD_PAUSE: Duration = Duration::from_millis(20);

/// An event, and how long to wait before it at the ordinary speed.
pub struct Beat {
    pub pause: Duration,
    pub event: EventKind,
}

#[derive(Default)]
pub struct Playback {
    last_time: Option<i64>,
}

impl Playback {
    pub fn beats(&mut self, Event { kind, time, .. }: Event) -> Vec<Beat> {
        let gap = time.saturating_sub(self.last_time.replace(time).unwrap_or(time));
        let pause = Duration::from_millis(gap.try_into().unwrap_or_default()).min(LONGEST_PAUSE);
        let mut beats = match &kind {
            EventKind::CheckFinished { command, .. } => {
                let event = EventKind::CheckStarted { command: command.clone() };
                vec![Beat { pause: Duration::ZERO, event }]
            }
            EventKind::ModelReplied(replied) => {
                let words = replied.message.text.split_inclusive(char::is_whitespace);
                let count = u32::try_from(words.clone().count()).unwrap_or(u32::MAX);
                let pause = WORD_PAUSE.min(LONGEST_PAUSE / count.max(1));
                let delta = |word: &str| EventKind::TextDelta {
                    agent: replied.agent,
                    text: word.to_owned(),
                };
                words.map(|word| Beat { pause, event: delta(word) }).collect()
            }
            _ => Vec::new(),
        };
        beats.push(Beat { pause, event: kind });
        beats
    }
}
