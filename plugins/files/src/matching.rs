//! Finds whole lines although the model got their tabs and spaces wrong, and fits its new text to
//! the file's own indentation.

use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Blanks {
    Exact,
    Loose,
}

impl Blanks {
    fn same(self, one: &str, other: &str) -> bool {
        match self {
            Self::Exact => one == other,
            Self::Loose => one.split_ascii_whitespace().eq(other.split_ascii_whitespace()),
        }
    }
}

/// Each line with its ending, and where it starts.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n')
        .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
}

/// Every run of lines that matches those of `old`. It ends in a line ending only if `old` does.
pub fn find_lines(text: &str, old: &str, blanks: Blanks) -> impl Iterator<Item = Range<usize>> {
    lines(text).filter_map(move |(start, _)| {
        let mut real = text[start..].split_inclusive('\n');
        let mut end = start;
        for wanted in old.split_terminator('\n') {
            let line =
                real.next().filter(|line| blanks.same(line.trim_end_matches('\n'), wanted))?;
            end += line.len();
        }
        let unwanted_ending = !old.ends_with('\n') && text[start..end].ends_with('\n');
        Some(start..end - usize::from(unwanted_ending))
    })
}

/// What `real` becomes, when the model took it for `old` and wants `new`.
pub fn adapt(real: &str, old: &str, new: &str) -> String {
    // The file's last line has no ending, and does not gain one.
    let lacks_ending = old.ends_with('\n') && !real.ends_with('\n');
    let new = new.strip_suffix('\n').filter(|_| lacks_ending).unwrap_or(new);
    let mut pairs = Vec::from_iter(old.split_terminator('\n').zip(real.split('\n')));
    if pairs.iter().all(|(believed, real)| believed == real) {
        return new.to_owned();
    }
    let adapted = new.split('\n').map(|line| {
        // The line that is expected next is kept first, to be preferred among equals.
        if let Some(at) =
            pairs.iter().position(|(believed, _)| *believed == line && !line.is_empty())
        {
            let real = pairs[at].1;
            pairs.rotate_left(at + 1);
            return real.to_owned();
        }
        match line.trim_start_matches([' ', '\t']) {
            "" => line.to_owned(),
            text => real_indent(indent(line), &pairs) + text,
        }
    });
    Vec::from_iter(adapted).join("\n")
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Translates an indentation, going by pairs of lines as the model believed them and as they are.
fn real_indent(given: &str, pairs: &[(&str, &str)]) -> String {
    let indents = pairs.iter().filter(|(believed, _)| !believed.trim().is_empty());
    let indents = indents.map(|(believed, real)| (indent(believed), indent(real)));
    let Some((believed, real)) =
        indents.clone().min_by_key(|(it, _)| it.len().abs_diff(given.len()))
    else {
        return given.to_owned();
    };
    if believed == given {
        return real.to_owned();
    }
    let is_all =
        |indent: &str, blank| !indent.is_empty() && indent.bytes().all(|byte| byte == blank);
    for (believed, real) in indents {
        if is_all(believed, b' ') && is_all(real, b'\t') && !given.contains('\t') {
            let width = (believed.len() / real.len()).max(1);
            return "\t".repeat(given.len() / width) + &" ".repeat(given.len() % width);
        }
        if is_all(believed, b'\t') && is_all(real, b' ') {
            return given.replace('\t', &real[..real.len() / believed.len()]);
        }
    }
    match (given.strip_prefix(believed), believed.strip_prefix(given)) {
        (Some(more), _) => format!("{real}{more}"),
        (_, Some(less)) => real[..real.len().saturating_sub(less.len())].to_owned(),
        (None, None) => given.to_owned(),
    }
}
