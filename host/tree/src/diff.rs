//! The one way a change is shown, in approvals and in previews.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use similar::{DiffOp, TextDiff};

use crate::{Content, Form};

/// After this long the diff is still right, but no longer the shortest.
const DEADLINE: Duration = Duration::from_millis(200);
/// Lines compared on either side of a change: its context, and room to move among repeated lines.
const MARGIN: usize = 500;

/// A unified diff with git's headers. `None` is absence. Binary files are only named, and folders
/// are not shown. Control characters in the text are left for the display to escape.
pub fn unified_diff(path: &Path, before: Option<&Content>, after: Option<&Content>) -> String {
    let [before, after] = [before, after].map(|side| side.filter(|it| !it.form.is_folder()));
    if before == after {
        return String::new();
    }
    // A line break in a name must not pass for a line of the diff.
    let name = path.to_string_lossy().replace('\n', "\\n");
    let modes = match (before.map(git_mode), after.map(git_mode)) {
        (None, Some(new)) => format!("new file mode {new:o}\n"),
        (Some(old), None) => format!("deleted file mode {old:o}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    let header = format!("diff --git a/{name} b/{name}\n{modes}");
    if bytes(before) == bytes(after) {
        return header;
    }

    let old_name = before.map_or("/dev/null".into(), |_| format!("a/{name}"));
    let new_name = after.map_or("/dev/null".into(), |_| format!("b/{name}"));
    let (old, new) = (text(before), text(after));
    if old.contains('\0') || new.contains('\0') || old == new {
        return format!("{header}Binary files {old_name} and {new_name} differ\n");
    }
    let (skipped, old, new) = without_far_lines(&old, &new);
    // Only LF ends a line, as in git. The library would take a bare CR for an end too.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DEADLINE).diff_slices(&old, &new);
    let mut text = format!("{header}--- {old_name}\n+++ {new_name}\n");
    for hunk in diff.unified_diff().iter_hunks() {
        let range = |side: fn(&DiffOp) -> Range<usize>| {
            let start = hunk.ops().first().map_or(0, |op| side(op).start);
            match hunk.ops().last().map_or(0, |op| side(op).end).saturating_sub(start) {
                0 => format!("{},0", skipped + start),
                1 => format!("{}", skipped + start + 1),
                count => format!("{},{count}", skipped + start + 1),
            }
        };
        text += &format!("@@ -{} +{} @@\n", range(DiffOp::old_range), range(DiffOp::new_range));
        for line in hunk.iter_changes() {
            text += &format!("{}{}", line.tag(), line.value());
            if !text.ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

/// Leaves out the lines that two different texts share at either end, but for a [`MARGIN`], and
/// says how many were left out at the start.
fn without_far_lines<'a>(old: &'a str, new: &'a str) -> (usize, &'a str, &'a str) {
    const BLOCK: usize = 4096;
    let (one, other) = (old.as_bytes(), new.as_bytes());
    let is_shared = |(a, b): &(&[u8], &[u8])| a == b;
    let head = BLOCK * one.chunks(BLOCK).zip(other.chunks(BLOCK)).take_while(is_shared).count();
    let from_end = one[head..].rchunks(BLOCK).zip(other[head..].rchunks(BLOCK));
    let tail = BLOCK * from_end.take_while(is_shared).count();

    let is_ending = |at: &usize| one[*at] == b'\n';
    let start = (0..head).rev().filter(is_ending).nth(MARGIN).map_or(0, |at| at + 1);
    let last = (one.len() - tail..one.len()).filter(is_ending).nth(MARGIN);
    let cut = last.map_or(0, |at| one.len() - (at + 1));
    let skipped = one[..start].iter().filter(|byte| **byte == b'\n').count();
    (skipped, &old[start..old.len() - cut], &new[start..new.len() - cut])
}

fn bytes(side: Option<&Content>) -> &[u8] {
    side.map_or(&[], |content| &content.bytes)
}

fn text(side: Option<&Content>) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes(side)).0
}

fn git_mode(content: &Content) -> u32 {
    match content.form {
        Form::File { mode } => 0o100000 | mode,
        Form::Link => 0o120000,
        Form::Folder { .. } => 0o040000,
    }
}
