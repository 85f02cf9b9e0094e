//! The changed lines of one file, which both formats write alike.
//!
//! The counts in a hunk's header are ignored: models get them wrong, and the lines tell the same.

use deepreef_sdk::Result;

use super::{malformed, take_until};

pub const END_OF_FILE: &str = "*** End of File";

#[derive(Debug, Default, PartialEq)]
pub struct Hunk {
    /// Lines, such as a function's first, to find in turn before looking for `old`.
    pub anchors: Vec<String>,
    /// The line where `old` is said to start or, if it is empty, to follow.
    pub line: Option<usize>,
    pub at_end: bool,
    pub old: String,
    pub new: String,
}

pub fn parse(mut lines: &[&str]) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    while !lines.is_empty() {
        let mut hunk = Hunk::default();
        for header in take_until(&mut lines, |rest| !rest[0].starts_with("@@")) {
            hunk.read_header(header[2..].trim());
        }
        let body = take_until(&mut lines, |rest| rest[0].starts_with("@@"));
        // Empty lines at the end only set it off from what follows.
        let length = body.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1);
        hunk.read_body(&body[..length])?;
        if hunk.old != hunk.new {
            hunks.push(hunk);
        }
    }
    Ok(hunks)
}

/// The contents of a new file.
pub fn added(lines: &[&str]) -> Result<String> {
    let hunks = parse(lines)?;
    if lines.iter().any(|line| line.starts_with([' ', '-'])) {
        return Err(malformed("each line of a new file must start with `+`"));
    }
    Ok(hunks.into_iter().map(|hunk| hunk.new).collect())
}

impl Hunk {
    fn read_header(&mut self, header: &str) {
        let start = header.strip_prefix('-').and_then(|range| range.split([',', ' ']).next());
        self.line = start.and_then(|start| start.parse().ok());
        let anchor = header.trim_end_matches("@@").trim_end();
        if self.line.is_none() && !anchor.is_empty() && anchor != "..." {
            self.anchors.push(anchor.to_owned());
        }
    }

    fn read_body(&mut self, lines: &[&str]) -> Result<()> {
        for (at, line) in lines.iter().enumerate() {
            let (in_old, in_new) = match line.bytes().next() {
                None | Some(b' ') => (true, true),
                Some(b'-') => (true, false),
                Some(b'+') => (false, true),
                Some(b'\\') if line.starts_with("\\ ") => continue,
                _ if line.trim_end() == END_OF_FILE => {
                    self.at_end = true;
                    continue;
                }
                _ => {
                    return Err(malformed(&format!(
                        "`{line}` does not start with a space, `-` or `+`"
                    )));
                }
            };
            // "\ No newline at end of file"
            let is_last = lines.get(at + 1).is_some_and(|next| next.starts_with("\\ "));
            self.at_end |= is_last;
            for (side, _) in
                [(&mut self.old, in_old), (&mut self.new, in_new)].into_iter().filter(|it| it.1)
            {
                side.push_str(line.get(1..).unwrap_or_default());
                side.push_str(if is_last { "" } else { "\n" });
            }
        }
        Ok(())
    }
}
