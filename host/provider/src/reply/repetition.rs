//! Catches a model that has fallen into a loop.
//!
//! Only an exact repeat counts, so rows and lines that differ in one digit never do. Identical
//! lines of data or code can be honest for a while, so they get far more room than sentences.

use deepreef_protocol::ModelErrorKind;

use crate::failure::Failure;

const CHECK_EVERY: usize = 1024;
const LONGEST_UNIT: usize = 4096;
const FEWEST_REPEATS: usize = 6;
const PROSE_RUN: usize = 4096;
const DATA_RUN: usize = 16 * 1024;
const KEPT: usize = LONGEST_UNIT * FEWEST_REPEATS;

#[derive(Default)]
pub struct Repetition {
    tail: Vec<u8>,
    unchecked: usize,
}

impl Repetition {
    pub fn push(&mut self, text: &str) -> Result<(), Failure> {
        self.tail.extend_from_slice(text.as_bytes());
        self.unchecked += text.len();
        if self.unchecked < CHECK_EVERY {
            return Ok(());
        }
        self.unchecked = 0;
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
        if self.is_looping() {
            let cause = "the model kept repeating itself, so the reply was abandoned";
            return Err(Failure::new(ModelErrorKind::Repeating, cause));
        }
        Ok(())
    }

    fn is_looping(&self) -> bool {
        let Some(period) = (1..=LONGEST_UNIT).find(|&it| self.repeats(it, PROSE_RUN + it)) else {
            return false;
        };
        let unit = String::from_utf8_lossy(&self.tail[self.tail.len() - period..]);
        let run = if is_prose(&unit) { PROSE_RUN } else { DATA_RUN };
        self.repeats(period, run.max(period * FEWEST_REPEATS))
    }

    /// Whether the last `run` bytes are one unit of `period` bytes over and over.
    fn repeats(&self, period: usize, run: usize) -> bool {
        self.tail.len().checked_sub(run).is_some_and(|start| {
            let run = &self.tail[start..];
            run[period..] == run[..run.len() - period]
        })
    }
}

fn is_prose(unit: &str) -> bool {
    let letters = unit.chars().filter(|c| c.is_alphabetic()).count();
    let symbols = unit.chars().filter(|c| "|{}[]()<>=;\"".contains(*c)).count();
    letters >= 8 && letters * 2 > unit.chars().count() && symbols * 25 < letters
}
