//! Skips text in which no match can begin, sixteen bytes at a time.
//!
//! A pattern such as `(?i)foo` or `foo|bar` can begin in several ways. Natively the regex engine
//! looks for all of them at once with SIMD, but it has no such code for WebAssembly. This is the
//! same idea: each way to begin gets a bit, and a table per byte position says which bits a byte keeps.

use regex_syntax::hir::literal::Extractor;

/// How many bytes of each beginning are compared. Fewer would let too much through.
const WIDTH: usize = 3;
/// With more, they share bits so much that little is sieved out.
const MAX_BEGINNINGS: usize = 16;

pub struct Sieve {
    /// For each position, the bits kept by a byte's low half and by its high half.
    tables: [[[u8; 16]; 2]; WIDTH],
}

impl Sieve {
    /// `None` where the regex engine does as well alone.
    pub fn new(pattern: &str) -> Option<Self> {
        let syntax = crate::syntax(pattern)?;
        let prefixes = Extractor::new().limit_literal_len(WIDTH).extract(&syntax);
        let beginnings =
            prefixes.literals()?.iter().map(|literal| literal.as_bytes().first_chunk().copied());
        let mut beginnings: Vec<[u8; WIDTH]> = beginnings.collect::<Option<_>>()?;
        beginnings.sort_unstable_by_key(|bytes| (bytes.to_ascii_lowercase(), *bytes));
        beginnings.dedup();

        // Those that differ only in case share a bit at no cost.
        let groups: Vec<_> = beginnings.chunk_by(|a, b| a.eq_ignore_ascii_case(b)).collect();
        if beginnings.len() < 2 || groups.len() > MAX_BEGINNINGS {
            return None;
        }
        let mut tables = [[[0; 16]; 2]; WIDTH];
        for (index, group) in groups.iter().enumerate() {
            for ([low, high], position) in tables.iter_mut().zip(0..) {
                for byte in group.iter().map(|bytes| usize::from(bytes[position])) {
                    low[byte & 15] |= 1 << (index % 8);
                    high[byte >> 4] |= 1 << (index % 8);
                }
            }
        }
        Some(Self { tables })
    }

    /// The first place where a match might begin.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let start = self.skip(text);
        let passes = |window: &[u8]| {
            let kept = |(&byte, [low, high]): (&u8, &[[u8; 16]; 2])| {
                low[usize::from(byte & 15)] & high[usize::from(byte >> 4)]
            };
            window.iter().zip(&self.tables).map(kept).fold(u8::MAX, |a, b| a & b) != 0
        };
        text[start..].windows(WIDTH).position(passes).map(|at| start + at)
    }

    /// A length of text in which nothing passes.
    #[cfg(target_feature = "simd128")]
    fn skip(&self, text: &[u8]) -> usize {
        use std::arch::wasm32::{
            u8x16_shr, u8x16_splat, u8x16_swizzle, v128, v128_and, v128_any_true, v128_load,
        };

        // SAFETY: the slice has the sixteen bytes that are read, and the load needs no alignment.
        let load = |bytes: &[u8]| unsafe { v128_load(bytes[..16].as_ptr().cast()) };
        let tables = self.tables.each_ref().map(|[low, high]| (load(low), load(high)));
        let kept = |bytes: v128, (low, high): (v128, v128)| {
            v128_and(
                u8x16_swizzle(low, v128_and(bytes, u8x16_splat(15))),
                u8x16_swizzle(high, u8x16_shr(bytes, 4)),
            )
        };
        let mut start = 0;
        while let Some(block) = text[start..].first_chunk::<{ 16 + WIDTH }>() {
            let bits = (0..WIDTH).map(|position| kept(load(&block[position..]), tables[position]));
            if v128_any_true(bits.fold(u8x16_splat(u8::MAX), |a, b| v128_and(a, b))) {
                break;
            }
            start += 16;
        }
        start
    }

    #[cfg(not(target_feature = "simd128"))]
    fn skip(&self, _: &[u8]) -> usize {
        0
    }
}
