//! The host's unified diffs as the pairs of texts that editors draw, one pair to a hunk.
//!
//! Whole files would have to be read here, where they may have changed again or be only in a private copy.

use std::iter::Peekable;
use std::path::Path;

use agent_client_protocol::v1::schema::{Diff, ToolCallContent, ToolCallLocation};
use deepreef_protocol::inert;

use super::fenced;

#[derive(Default)]
pub struct Changes {
    pub content: Vec<ToolCallContent>,
    /// The first line of each hunk.
    pub locations: Vec<ToolCallLocation>,
}

/// What is not a whole hunk, such as a summary, a change of mode or a hunk that was cut, stays text.
/// So does a hunk or a name with characters that must be spelled out to be seen.
pub fn changes(text: &str, folder: &Path) -> Changes {
    let (mut changes, mut rest) = (Changes::default(), String::new());
    let (mut file, mut is_new) = (None, false);
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        if let Some(name) = file_of(line) {
            // A backslash is the diff's escape, so the name would not be the file's.
            file = (is_plain(name) && !name.contains('\\')).then(|| folder.join(name));
            let mut header = vec![line];
            header.extend(std::iter::from_fn(|| lines.next_if(|line| is_header(line))));
            is_new = header.iter().any(|line| line.starts_with("new file"));
            let has_hunks = lines.peek().is_some_and(|line| line.starts_with("@@"));
            if file.is_none() || !has_hunks || header.iter().any(|line| says_more_than_text(line)) {
                rest.extend(header);
            }
            continue;
        }
        let mut ahead = lines.clone();
        let hunk = hunk(line, &mut ahead).filter(|it| is_plain(&it.old) && is_plain(&it.new));
        match file.as_ref().zip(hunk) {
            Some((file, Hunk { start, old, new })) => {
                changes
                    .content
                    .push(Diff::new(file, new).old_text((!is_new).then_some(old)).into());
                changes.locations.push(ToolCallLocation::new(file).line(start.max(1)));
                lines = ahead;
            }
            None => {
                let cut = file.as_ref().filter(|_| line.starts_with("@@"));
                rest.extend(cut.map(|file| format!("+++ {}\n", file.display())));
                rest += line;
            }
        }
    }
    if !rest.trim().is_empty() {
        changes.content.push(fenced("diff", &inert(&rest)).into());
    }
    changes
}

fn is_plain(text: &str) -> bool {
    inert(text) == text.replace("\r\n", "\n")
}

/// Both names in the line are the same, which is how one with spaces is found.
fn file_of(line: &str) -> Option<&str> {
    let names = line.strip_prefix("diff --git a/")?.strip_suffix('\n')?;
    names.get(..names.len().checked_sub(" b/".len())? / 2)
}

fn is_header(line: &str) -> bool {
    let starts = ["new file mode", "deleted file mode", "old mode", "new mode", "--- ", "+++ "];
    starts.iter().any(|start| line.starts_with(start))
}

/// A pair of texts cannot say that a file goes, changes its mode or is a link.
fn says_more_than_text(line: &str) -> bool {
    ["deleted file", "old mode", "new file mode 120000"].iter().any(|start| line.starts_with(start))
}

struct Hunk {
    start: u32,
    old: String,
    new: String,
}

fn hunk<'a>(header: &str, lines: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<Hunk> {
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse::<u32>().ok()?, length.parse::<u32>().ok()?))
    };
    let (old, new) = header.strip_prefix("@@ -")?.strip_suffix(" @@\n")?.split_once(" +")?;
    let ((_, mut old_left), (start, mut new_left)) = (range(old)?, range(new)?);
    let mut hunk = Hunk { start, old: String::new(), new: String::new() };
    while old_left > 0 || new_left > 0 {
        let (tag, mut text) =
            lines.next()?.split_at_checked(1).filter(|(tag, _)| " -+".contains(tag))?;
        if lines.next_if(|line| line.starts_with('\\')).is_some() {
            text = text.strip_suffix('\n')?;
        }
        if tag != "+" {
            old_left = old_left.checked_sub(1)?;
            hunk.old += text;
        }
        if tag != "-" {
            new_left = new_left.checked_sub(1)?;
            hunk.new += text;
        }
    }
    Some(hunk)
}
