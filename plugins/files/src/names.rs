//! Compares file names the way that models confuse them.

use unicode_normalization::UnicodeNormalization;

pub fn last(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// Whether two names differ, but only in spaces or Unicode form.
pub fn are_twins(one: &str, other: &str) -> bool {
    one != other && folded(one).eq(folded(other))
}

/// The candidates whose names resemble `name`, best first.
pub fn closest<'a, T>(name: &str, candidates: &'a [T], name_of: impl Fn(&T) -> &str) -> Vec<&'a T> {
    let key = |name: &str| String::from_iter(folded(name)).to_ascii_lowercase();
    let wanted = key(name);
    let tolerance = (stem(&wanted).chars().count() / 3).clamp(1, 3);
    let mut ranked = Vec::from_iter(candidates.iter().filter_map(|candidate| {
        let found = key(name_of(candidate));
        let distance = strsim::osa_distance(&wanted, &found);
        (distance <= tolerance || stem(&wanted) == stem(&found)).then_some((distance, candidate))
    }));
    ranked.sort_by_key(|(distance, _)| *distance);
    ranked.into_iter().map(|(_, candidate)| candidate).collect()
}

/// A glob that matches this name and no other.
pub fn literal_glob(name: &str) -> String {
    let escaped = |c: char| "\\*?[]{}!# ".contains(c).then_some('\\').into_iter().chain([c]);
    name.chars().flat_map(escaped).collect()
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.nfd().filter(|c| !c.is_whitespace())
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
}
