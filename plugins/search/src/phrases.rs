//! The plain text that every match of a pattern has, by which the host passes over files unread.

use regex_syntax::hir::{Class, Hir, HirKind};

/// Stands for text that is not known. No match has it, since a match is within one line.
const GAP: u8 = b'\n';
/// Past these, a part of the pattern counts as a gap.
const MAX_SPELLINGS: usize = 64;
const MAX_CLASS: usize = 4;

/// Every match reads as one of these, with ASCII letters in either case.
type Spellings = Vec<Vec<u8>>;

/// Alternatives, of which a match has all the phrases of at least one.
pub fn alternatives(pattern: &Hir) -> Vec<Vec<Vec<u8>>> {
    let phrases = |spelling: Vec<u8>| spelling.split(|&byte| byte == GAP).map(Vec::from).collect();
    spellings(pattern).into_iter().map(phrases).collect()
}

fn spellings(pattern: &Hir) -> Spellings {
    let known = match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(vec![Vec::new()]),
        HirKind::Literal(literal) => Some(vec![literal.0.to_vec()]),
        HirKind::Class(class) => members(class),
        HirKind::Capture(capture) => Some(spellings(&capture.sub)),
        HirKind::Repetition(repetition) => {
            (repetition.min > 0).then(|| followed(spellings(&repetition.sub), &gap()))
        }
        HirKind::Concat(parts) => Some(parts.iter().fold(vec![Vec::new()], |before, part| {
            let part = spellings(part);
            let fits = before.len() * part.len() <= MAX_SPELLINGS;
            followed(before, &if fits { part } else { gap() })
        })),
        HirKind::Alternation(ways) => Some(ways.iter().flat_map(spellings).collect()),
    };
    known.filter(|known| (1..=MAX_SPELLINGS).contains(&known.len())).unwrap_or_else(gap)
}

fn gap() -> Spellings {
    vec![vec![GAP]]
}

fn followed(before: Spellings, after: &Spellings) -> Spellings {
    let with_each = |start: Vec<u8>| after.iter().map(move |end| [&start[..], end].concat());
    before.into_iter().flat_map(with_each).collect()
}

fn members(class: &Class) -> Option<Spellings> {
    let Class::Unicode(class) = class else { return None };
    let all = class.iter().flat_map(|range| range.start()..=range.end());
    let lower = all.take(MAX_CLASS + 1).map(|member| member.to_ascii_lowercase());
    let mut members: Spellings = lower.map(|member| member.to_string().into_bytes()).collect();
    (members.len() <= MAX_CLASS).then(|| {
        members.sort_unstable();
        members.dedup();
        members
    })
}
