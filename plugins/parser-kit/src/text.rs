//! Finding lines and indentation around an offset.

/// The start of the line that holds `offset`.
pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The end of the line that holds `offset`, before its newline.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |length| offset + length)
}

/// The start of the line after the one that holds `offset`, or the end of the text.
pub fn next_line(text: &str, offset: usize) -> usize {
    text.len().min(line_end(text, offset) + 1)
}

/// The spaces and tabs that `line` starts with.
pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation of the line that holds `offset`.
pub fn indentation_at(text: &str, offset: usize) -> &str {
    indentation(&text[line_start(text, offset)..])
}

/// Whether only indentation precedes `offset` on its line.
pub fn starts_line(text: &str, offset: usize) -> bool {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// The first offset from `offset` on that is not white space.
pub fn skip_space(text: &str, offset: usize) -> usize {
    text.len() - text[offset..].trim_start().len()
}

/// Each line with its offset, and without its newline.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len() + 1;
        Some((start, line))
    })
}
