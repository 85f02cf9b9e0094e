//! One module for each parser. Its `check` makes an input out of any bytes, and panics on a fault.

pub mod arguments;
pub mod manifests;
pub mod patches;
pub mod recovery;
pub mod session_log;
pub mod shell;
pub mod stream;

use arbitrary::Unstructured;

/// Makes each choice from the next bytes. When they run out, it takes the first alternative.
struct Dice<'a>(Unstructured<'a>);

impl<'a> Dice<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    fn up_to(&mut self, most: usize) -> usize {
        self.0.int_in_range(0..=most).unwrap()
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.up_to(chances - 1) == chances - 1
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.up_to(choices.len() - 1)]
    }

    fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.up_to(most)).map(|_| make(self)).collect()
    }

    fn words(&mut self, most: usize, words: &[&str]) -> String {
        self.several(most, |dice| dice.pick(words)).concat()
    }

    /// Mostly `words`, so that random bytes get deep into a parser, and now and then any character.
    fn text(&mut self, most: usize, words: &[&str]) -> String {
        let piece = |dice: &mut Self| match dice.up_to(15) {
            15 => dice.0.arbitrary::<char>().unwrap().to_string(),
            14 => char::from(dice.up_to(127) as u8).to_string(),
            _ => dice.pick(words).to_owned(),
        };
        self.several(most, piece).concat()
    }

    /// `text` without its end.
    fn beginning<'t>(&mut self, text: &'t str) -> &'t str {
        &text[..text.floor_char_boundary(self.up_to(text.len().saturating_sub(1)))]
    }

    fn pieces<'t>(&mut self, mut text: &'t str) -> Vec<&'t str> {
        let mut pieces = Vec::new();
        while !text.is_empty() {
            let piece;
            (piece, text) = text.split_at(text.ceil_char_boundary(1 + self.up_to(11)));
            pieces.push(piece);
        }
        pieces
    }
}

/// What a file's contents hold that JSON and markup could trip over.
const CODE: &[&str] =
    &["a", "é語", " ", "\n", "{", "}", "[", "]", "\"", "'", "\\", ",", ":", "data:"];
