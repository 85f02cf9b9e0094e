//! Plans, reports and guidance on their way between agents, kept across a restart.

use std::path::PathBuf;

use deepreef_protocol::{AgentId, Mail};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{StoreError, Stored, cannot, lines, read_if_present};

pub const FILE: &str = "mailbox.jsonl";

pub struct Mailbox {
    path: PathBuf,
    letters: Mutex<Vec<Letter>>,
}

struct Letter {
    mail: Mail,
    delivered: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Sent(Mail),
    /// Covers all that was sent to this agent on earlier lines.
    Delivered {
        to: AgentId,
    },
}

impl Mailbox {
    pub fn open(stored: &Stored) -> Result<Self, StoreError> {
        let path = stored.folder.join(FILE);
        let mut letters = Vec::new();
        for line in lines::parse_each(&read_if_present(&path)?) {
            apply(&mut letters, line);
        }
        Ok(Self { path, letters: Mutex::new(letters) })
    }

    pub fn send(&self, mail: Mail) -> Result<(), StoreError> {
        self.record(&mut self.letters.lock(), Line::Sent(mail))
    }

    /// Hands over an agent's waiting mail. A crash before this returns delivers it again, never loses it.
    pub fn deliver(&self, to: AgentId, receive: impl FnOnce(Vec<&Mail>)) -> Result<(), StoreError> {
        let mut letters = self.letters.lock();
        let waiting = letters.iter().filter(|letter| !letter.delivered && letter.mail.to == to);
        let waiting: Vec<_> = waiting.map(|letter| &letter.mail).collect();
        if waiting.is_empty() {
            return Ok(());
        }
        receive(waiting);
        self.record(&mut letters, Line::Delivered { to })
    }

    pub fn latest(&self, to: AgentId, count: usize) -> Vec<Mail> {
        let letters = self.letters.lock();
        let newest_first = letters.iter().rev().filter(|letter| letter.mail.to == to).take(count);
        let mut mail: Vec<_> = newest_first.map(|letter| letter.mail.clone()).collect();
        mail.reverse();
        mail
    }

    fn record(&self, letters: &mut Vec<Letter>, line: Line) -> Result<(), StoreError> {
        let write = || {
            let file = lines::open_for_append(&self.path)?;
            lines::end_torn_line(&file)?;
            lines::append(&file, &line)?;
            file.sync_data()
        };
        write().map_err(cannot("write", &self.path))?;
        apply(letters, line);
        Ok(())
    }
}

fn apply(letters: &mut Vec<Letter>, line: Line) {
    match line {
        Line::Sent(mail) => letters.push(Letter { mail, delivered: false }),
        Line::Delivered { to } => {
            for letter in letters.iter_mut().filter(|letter| letter.mail.to == to) {
                letter.delivered = true;
            }
        }
    }
}
