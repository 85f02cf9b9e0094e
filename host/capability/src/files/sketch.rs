//! A small summary of a text that can prove a phrase absent from it.
//!
//! It is a Bloom filter of the text's runs of four bytes, about 4% of the size of source code.

use std::io::{self, Read};

const RUN: usize = 4;
/// A text with more distinct runs than bits gets a sketch that proves little.
const HASH_BITS: u32 = 18;
const MAX_WORDS: usize = 1 << (HASH_BITS - u64::BITS.ilog2());
/// Fewer would save little beside what else is kept of a file.
const MIN_WORDS: usize = 8;
/// These bound the time that one file takes. Leaving runs out only lets more files through.
const MAX_ALTERNATIVES: usize = 64;
const MAX_RUNS: usize = 32;

/// The phrases of a scan: a text is wanted if it has every phrase of some alternative.
pub struct Sought {
    /// The hashes of each alternative's runs.
    alternatives: Vec<Vec<usize>>,
}

impl Sought {
    /// `None` if no sketch could rule a text out.
    pub fn new(alternatives: &[Vec<Vec<u8>>]) -> Option<Self> {
        if !(1..=MAX_ALTERNATIVES).contains(&alternatives.len()) {
            return None;
        }
        let hashes = |phrases: &Vec<Vec<u8>>| {
            let runs = phrases.iter().flat_map(|phrase| phrase.windows(RUN)).take(MAX_RUNS);
            let hashes: Vec<_> = runs.map(|run| hash(run.iter().copied().fold(0, roll))).collect();
            (!hashes.is_empty()).then_some(hashes)
        };
        Some(Self { alternatives: alternatives.iter().map(hashes).collect::<Option<_>>()? })
    }
}

pub struct Sketch {
    /// As many as some power of two.
    words: Box<[u64]>,
}

impl Sketch {
    /// Covers `text` up to its first NUL, past which nothing is scanned. `size` is a hint.
    pub fn of(mut text: impl Read, size: u64) -> io::Result<Self> {
        let mut words = vec![0_u64; sized(size as usize / 16)];
        let (mut buffer, mut run) = ([0; 16 << 10], 0);
        loop {
            let length = text.read(&mut buffer)?;
            let nul = memchr::memchr(0, &buffer[..length]);
            for &byte in &buffer[..nul.unwrap_or(length)] {
                run = roll(run, byte);
                let (word, bit) = place(hash(run), words.len());
                words[word] |= bit;
            }
            if length == 0 || nul.is_some() {
                return Ok(Self { words: folded(words) });
            }
        }
    }

    pub fn may_hold(&self, sought: &Sought) -> bool {
        let has = |&hash: &usize| {
            let (word, bit) = place(hash, self.words.len());
            self.words[word] & bit != 0
        };
        sought.alternatives.iter().any(|hashes| hashes.iter().all(has))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words)
    }
}

/// Adds a byte to a run. Setting this bit makes the two cases of an ASCII letter one.
fn roll(run: u32, byte: u8) -> u32 {
    run << 8 | u32::from(byte | 0x20)
}

fn hash(run: u32) -> usize {
    (run.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}

fn sized(words: usize) -> usize {
    words.clamp(MIN_WORDS, MAX_WORDS).next_power_of_two()
}

fn place(hash: usize, words: usize) -> (usize, u64) {
    ((hash / 64) & (words - 1), 1 << (hash % 64))
}

/// The smallest filter with the same runs that is at most half full.
fn folded(words: Vec<u64>) -> Box<[u64]> {
    let bits: usize = words.iter().map(|word| word.count_ones() as usize).sum();
    let mut folded = vec![0; sized((2 * bits).div_ceil(64)).min(words.len())];
    for part in words.chunks(folded.len()) {
        folded.iter_mut().zip(part).for_each(|(sum, word)| *sum |= word);
    }
    folded.into()
}
