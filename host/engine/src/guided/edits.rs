//! Comparing two texts by line: a change's separate parts, and its diff.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices};

/// Each costs a run of the tests.
const MOST_PARTS: usize = 6;
/// A new line this like an old one may be its correction, whatever else changed around it.
const SAME_LINE: f64 = 0.7;

/// The texts to try for a change from `old` to `new`: each of its parts alone, and then all of it.
/// A small model often mends one line and spoils another.
pub fn smallest_first(old: &str, new: &str) -> Vec<String> {
    let [old_lines, new_lines] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut parts: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, ..) => {}
            (_, before, after) if before.len() == after.len() => {
                parts.extend(before.zip(after).map(|(old, new)| (old..old + 1, new..new + 1)));
            }
            (_, before, after) => {
                let likeness = |old: usize, new: usize| {
                    strsim::normalized_levenshtein(old_lines[old], new_lines[new])
                };
                let corrected = before.clone().filter_map(|old| {
                    let nearest = after
                        .clone()
                        .max_by(|a, b| likeness(old, *a).total_cmp(&likeness(old, *b)))?;
                    (likeness(old, nearest) >= SAME_LINE)
                        .then_some((old..old + 1, nearest..nearest + 1))
                });
                parts.extend(corrected);
                parts.push((before, after));
            }
        }
    }
    let alone = |(before, after): (Range<usize>, Range<usize>)| {
        let part = match (&old_lines[before.clone()], &new_lines[after]) {
            // A corrected line may have stood in a new block, which is not taken with it.
            ([old], [new]) if is_corrected(old, new) => {
                [indentation(old), &new[indentation(new).len()..]].concat()
            }
            (_, lines) => lines.concat(),
        };
        [old_lines[..before.start].concat(), part, old_lines[before.end..].concat()].concat()
    };
    parts.sort_by_key(|(before, after)| before.len().max(after.len()));
    parts.truncate(if parts.len() > 1 { MOST_PARTS } else { 0 });
    parts.into_iter().map(alone).chain([new.to_owned()]).collect()
}

fn is_corrected(old: &str, new: &str) -> bool {
    old.trim() != new.trim() && strsim::normalized_levenshtein(old, new) >= SAME_LINE
}

pub fn indentation(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
}

/// The lines of `original` that come after what `written` is a version of the start of.
pub fn rest_after<'a>(original: &'a [&'a str], written: &[&str]) -> &'a [&'a str] {
    let [old, new] =
        [original, written].map(|lines| Vec::from_iter(lines.iter().map(|it| it.trim())));
    // Only as far as the written lines can reach, or a `}` would match one much further on.
    let old = &old[..old.len().min(new.len() + 2)];
    let operations = capture_diff_slices(Algorithm::Myers, old, &new);
    let last_equal = operations.iter().rfind(|it| it.tag() == DiffTag::Equal);
    let (old_end, new_end) =
        last_equal.map_or((0, 0), |it| (it.old_range().end, it.new_range().end));
    &original[original.len().min(old_end + new.len() - new_end)..]
}

/// Equal for texts that differ only in blank and comment lines, in spaces and in quote marks.
pub fn fingerprint(path: &str, text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    let is_code = |line: &&str| {
        let line = line.trim();
        !(line.is_empty() || line.starts_with("# ") || line.starts_with("// "))
    };
    for line in text.lines().filter(is_code) {
        (line.len() - line.trim_start().len()).hash(&mut hasher);
        let mut is_quoted = false;
        for byte in line.trim().bytes() {
            is_quoted ^= matches!(byte, b'\'' | b'"');
            if byte != b' ' || is_quoted {
                hasher.write_u8(if byte == b'\'' { b'"' } else { byte });
            }
        }
    }
    hasher.finish()
}

/// `old` is `None` for a new file.
pub fn unified_diff(path: &str, old: Option<&str>, new: &str) -> String {
    let before = old.map_or("/dev/null".to_owned(), |_| format!("a/{path}"));
    let diff = TextDiff::from_lines(old.unwrap_or_default(), new);
    diff.unified_diff().header(&before, &format!("b/{path}")).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_changed_line_is_tried_alone_before_all_of_them() {
        assert_eq!(
            smallest_first("a\nb\nc\n", "A\nB\nc\n"),
            ["A\nb\nc\n", "a\nB\nc\n", "A\nB\nc\n"]
        );
        assert_eq!(smallest_first("a\nb\n", "a\nx\ny\n"), ["a\nx\ny\n"]);
    }

    #[test]
    fn a_line_taken_out_of_a_new_block_keeps_its_old_depth() {
        let tried = smallest_first("  add(rows[-2])\n", "  if rows:\n    add(rows[-1])\n");
        assert_eq!(tried[0], "  add(rows[-1])\n");
    }

    #[test]
    fn a_reply_that_was_cut_off_goes_on_with_the_original() {
        let original = ["a", "}", "b", "c", "d", "}"];
        assert_eq!(rest_after(&original, &["a", "}", "B"]), ["c", "d", "}"]);
        assert_eq!(rest_after(&original, &["a", "new", "}"]), ["b", "c", "d", "}"]);
    }
}
