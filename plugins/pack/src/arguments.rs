//! Putting what the user typed after a command into its text.

const ALL: &str = "ARGUMENTS";

/// One pass, so a `$1` that the user typed stays. So does a `$2` with no second argument, which may
/// be part of a shell line. Arguments that the text has no place for are put after it.
pub fn fill(template: &str, arguments: &str) -> String {
    let (words, mut parts) = (words(arguments), template.split('$'));
    let mut text = parts.next().unwrap_or_default().to_owned();
    let mut is_placed = vec![false; words.len()];
    for part in parts {
        let after_number = part.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = part[..part.len() - after_number.len()].parse::<usize>().ok();
        if let Some(rest) = part.strip_prefix(ALL) {
            is_placed.fill(true);
            text.extend([arguments, rest]);
        } else if let Some(number) = number.filter(|number| (1..=words.len()).contains(number)) {
            is_placed[number - 1] = true;
            text.extend([words[number - 1], after_number]);
        } else {
            text.extend(["$", part]);
        }
    }
    if is_placed.contains(&false) {
        text.extend(["\n\nArguments: ", arguments]);
    }
    text
}

/// Quotes group words. This is prose and not a shell line, so `#12` and `don't` are just words.
fn words(arguments: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), arguments.trim());
    while !rest.is_empty() {
        let quoted =
            ['"', '\''].into_iter().find_map(|mark| rest.strip_prefix(mark)?.split_once(mark));
        let (word, after) =
            quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_go_where_the_text_wants_them_and_none_is_lost() {
        for (template, arguments, filled) in [
            ("Fix $ARGUMENTS.", "#12 $1", "Fix #12 $1."),
            ("Fix $ARGUMENTS.", "", "Fix ."),
            ("$2, $1", "don't \"two words\"", "two words, don't"),
            ("$1 costs $100; awk '{print $2}' $", "é", "é costs $100; awk '{print $2}' $"),
            ("Fix $1.", "a b", "Fix a.\n\nArguments: a b"),
            ("Review.", "src", "Review.\n\nArguments: src"),
            ("Review.", "", "Review."),
        ] {
            assert_eq!(fill(template, arguments), filled);
        }
    }
}
