//! Which entries come first.

use deepreef_memory_kit::{hash, words};
use deepreef_sdk::Result;
use deepreef_sdk::memory::Entry;

use crate::segment::Posting;
use crate::store::Store;

/// BM25's usual constants: how soon a repeated term stops counting, and how much length does.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What embeddings count for in a fused score. Less than words, so that a weak model does no harm.
const MEANING: f32 = 0.4;

/// Entries with their scores, which are positive. The best is first.
pub type Ranking = Vec<(f32, Entry)>;

/// Scores all the stores as one collection.
pub fn bm25(stores: &[Store], query: &str, limit: usize) -> Result<Ranking> {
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
    let entry = |(score, (segment, record)): (f32, (usize, u32))| {
        let (scope, segment) = segments[segment];
        Ok((score, segment.record(record)?.into_entry(scope)))
    };
    best(matches.into_iter().map(scored).collect(), limit).into_iter().map(entry).collect()
}

/// Adds up two rankings that were cut at `depth`, each scaled to run from 1 down to 0 at the cut.
/// Ranks alone would lose how far ahead a match is. Words win a tie.
pub fn fuse(by_words: Ranking, by_meaning: Ranking, depth: usize) -> Ranking {
    let mut fused = Ranking::new();
    for (weight, ranking) in [(1.0 - MEANING, by_words), (MEANING, by_meaning)] {
        let [top, cut] = [0, depth - 1].map(|rank| ranking.get(rank).map_or(0.0, |it| it.0));
        for (score, entry) in ranking {
            let share = if top > cut { weight * (score - cut) / (top - cut) } else { 0.0 };
            match fused.iter_mut().find(|(_, known)| known.id == entry.id) {
                Some((sum, _)) => *sum += share,
                None => fused.push((share, entry)),
            }
        }
    }
    fused.sort_by(|a, b| b.0.total_cmp(&a.0));
    fused
}

/// The highest scores first, and of equal ones the greater item.
pub fn best<T: Ord>(mut scored: Vec<(f32, T)>, limit: usize) -> Vec<(f32, T)> {
    let order = |a: &(f32, T), b: &(f32, T)| b.0.total_cmp(&a.0).then_with(|| b.1.cmp(&a.1));
    if limit < scored.len() {
        scored.select_nth_unstable_by(limit, order);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(order);
    scored
}

#[cfg(test)]
mod tests {
    use deepreef_sdk::memory::Scope;

    use super::*;

    #[test]
    fn a_clear_lead_in_one_ranking_beats_an_also_ran_of_both() {
        let entry = |(score, id): (f32, &str)| {
            let (text, source, created) = Default::default();
            (score, Entry { id: id.into(), scope: Scope::User, text, source, created })
        };
        let by_words = [(9.0, "word"), (2.0, "both"), (1.0, "x")].map(entry);
        let by_meaning = [(0.8, "meaning"), (0.4, "both"), (0.3, "y")].map(entry);
        let fused = fuse(by_words.into(), by_meaning.into(), 3);
        let ids = Vec::from_iter(fused.into_iter().map(|(_, entry)| entry.id));
        assert_eq!(ids, ["word", "meaning", "both", "x", "y"]);
    }
}
