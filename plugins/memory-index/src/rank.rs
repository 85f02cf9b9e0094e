//! Which entries come first.

use deepreef_memory_kit::{hash, words};
use deepreef_sdk::Result;
use deepreef_sdk::memory::Entry;

use crate::segment::Posting;
use crate::store::Store;

/// BM25's usual constants: how soon a repeated term stops counting, and how much length does.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// Reciprocal rank fusion's usual constant.
const FUSION: f32 = 60.0;

/// Scores all the stores as one collection.
pub fn bm25(stores: &[Store], query: &str, limit: usize) -> Result<Vec<Entry>> {
    let segments: Vec<_> = stores
        .iter()
        .flat_map(|store| store.segments.iter().map(|segment| (store.scope, segment)))
        .collect();
    let total = stores.iter().map(Store::len).sum::<u64>() as f32;
    let mean_length = segments.iter().map(|(_, it)| it.header.words as f32).sum::<f32>() / total;

    let mut scores: Vec<_> = segments.iter().map(|(_, it)| vec![0.0; it.len() as usize]).collect();
    let mut matches = Vec::new();
    for term in words::query(query).iter().map(|term| hash(term)) {
        let lists = segments.iter().map(|(_, segment)| segment.postings(term));
        let lists = lists.collect::<Result<Vec<_>>>()?;
        let holders = lists.iter().map(Vec::len).sum::<usize>() as f32;
        let rarity = ((total - holders + 0.5) / (holders + 0.5)).ln_1p();
        for (segment, list) in lists.into_iter().enumerate() {
            for Posting { record, count, length } in list {
                let (count, length) = (f32::from(count), f32::from(length) / mean_length);
                let score = &mut scores[segment][record as usize];
                if *score == 0.0 {
                    matches.push((segment, record));
                }
                *score += rarity * count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length));
            }
        }
    }
    let scored =
        |(segment, record): (usize, u32)| (scores[segment][record as usize], (segment, record));
    let entry = |(segment, record): (usize, u32)| {
        let (scope, segment) = segments[segment];
        Ok(segment.record(record)?.into_entry(scope))
    };
    best(matches.into_iter().map(scored).collect(), limit).into_iter().map(entry).collect()
}

/// By rank alone, since the rankings' scores have no common scale. The first ranking wins a tie.
pub fn fuse(rankings: [Vec<Entry>; 2], limit: usize) -> Vec<Entry> {
    let mut fused = Vec::<(f32, Entry)>::new();
    for (rank, entry) in rankings.into_iter().flat_map(|ranking| (1u32..).zip(ranking)) {
        let share = 1.0 / (FUSION + rank as f32);
        match fused.iter_mut().find(|(_, known)| known.id == entry.id) {
            Some((score, _)) => *score += share,
            None => fused.push((share, entry)),
        }
    }
    fused.sort_by(|a, b| b.0.total_cmp(&a.0));
    fused.into_iter().take(limit).map(|(_, entry)| entry).collect()
}

/// The highest scores first, and of equal ones the greater item.
pub fn best<T: Ord>(mut scored: Vec<(f32, T)>, limit: usize) -> Vec<T> {
    let order = |a: &(f32, T), b: &(f32, T)| b.0.total_cmp(&a.0).then_with(|| b.1.cmp(&a.1));
    if limit < scored.len() {
        scored.select_nth_unstable_by(limit, order);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(order);
    scored.into_iter().map(|(_, item)| item).collect()
}
