//! From text to the terms that searches compare. `memory-index` stores these, so a change to
//! [`split`] or [`stem`] needs a new version of its format.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

/// The words, without case or accents. Where a script has no spaces, each character is a word, and
/// so is each pair of neighbours.
pub fn split(text: &str) -> Vec<String> {
    let folded = match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => {
            let bare = text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c));
            bare.nfc().collect::<String>().to_lowercase()
        }
    };
    let (mut words, mut word, mut previous) = (Vec::new(), String::new(), None);
    for c in folded.chars().chain([' ']) {
        if c.is_alphanumeric() && !is_unspaced(c) {
            word.push(c);
        } else if !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        let current = is_unspaced(c).then_some(c);
        words.extend(previous.zip(current).map(|pair| String::from_iter(<[char; 2]>::from(pair))));
        words.extend(current.map(String::from));
        previous = current;
    }
    words
}

pub fn stem(word: &str) -> Cow<'_, str> {
    if word.is_ascii() { Stemmer::create(Algorithm::English).stem(word) } else { word.into() }
}

/// The stems of the words that carry meaning.
pub fn keywords(text: &str) -> BTreeSet<String> {
    stems(split(text).iter().filter(|word| !STOP_WORDS.contains(word.as_str())))
}

/// The stems of all the words.
pub fn terms(text: &str) -> BTreeSet<String> {
    stems(split(text).iter())
}

/// What to look for: the keywords, or every word if there is none.
pub fn query(text: &str) -> BTreeSet<String> {
    Some(keywords(text)).filter(|keywords| !keywords.is_empty()).unwrap_or_else(|| terms(text))
}

fn stems<'a>(words: impl Iterator<Item = &'a String>) -> BTreeSet<String> {
    words.map(|word| stem(word).into_owned()).collect()
}

/// Thai and Lao, kana, Han and Hangul.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}'
        | '\u{3041}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_width_do_not_matter() {
        assert_eq!(split("Café ＡＰＩ max_size"), ["cafe", "api", "max", "size"]);
        assert_eq!(split("cafe\u{301} ｶﾞ"), split("café ガ"));
    }

    #[test]
    fn unspaced_scripts_give_characters_and_pairs() {
        assert_eq!(split("用redis缓存。库"), ["用", "redis", "缓", "缓存", "存", "库"]);
    }

    #[test]
    fn a_query_keeps_stop_words_only_if_it_has_no_others() {
        assert_eq!(query("Where are the migrations running?"), terms("migration runs"));
        assert_eq!(query("The Who"), terms("the who"));
    }
}
