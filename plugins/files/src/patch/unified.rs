//! Unified diffs, with or without git's extra headers.

use deepreef_sdk::Result;

use super::{Action, FilePatch, hunks, malformed, take_until};

const GIT: &str = "diff --git ";
const NO_FILE: &str = "/dev/null";

/// Headers that ask for something a patch cannot do here. Ignoring one would lose part of the change.
const UNSUPPORTED: [&str; 7] = [
    "old mode ",
    "new file mode 1007",
    "new file mode 12",
    "new file mode 16",
    "copy from ",
    "Binary files ",
    "GIT binary patch",
];

pub fn parse(mut lines: &[&str]) -> Result<Vec<FilePatch>> {
    let starts_file = |rest: &[&str]| rest[0].starts_with("diff ") || names(rest).is_some();
    let mut files = Vec::new();
    loop {
        let between = take_until(&mut lines, starts_file);
        if between.iter().any(|line| line.starts_with("@@")) {
            return Err(malformed("a hunk must follow the lines `--- path` and `+++ path`"));
        }
        let Some(&first) = lines.first() else { return Ok(files) };
        lines = &lines[usize::from(first.starts_with("diff "))..];
        let headers = take_until(&mut lines, |rest| starts_file(rest) || rest[0].starts_with("@@"));
        if let Some(line) =
            headers.iter().find(|line| UNSUPPORTED.iter().any(|it| line.starts_with(it)))
        {
            return Err(malformed(&format!("`{line}` needs a command, not a patch")));
        }
        let (old, new, body) = match names(lines) {
            Some((old, new)) => {
                lines = &lines[2..];
                let all = lines;
                let ends = |rest: &[&str]| {
                    rest[0].starts_with("```")
                        || starts_file(rest)
                            && !is_end_of_hunk(&all[..all.len() - rest.len()], rest)
                };
                (old, new, take_until(&mut lines, ends))
            }
            None => {
                let names = names_from_git(first, headers);
                let (old, new) =
                    names.ok_or_else(|| malformed(&format!("no change follows `{first}`")))?;
                (old, new, &[][..])
            }
        };
        if old.starts_with('"') || new.starts_with('"') {
            return Err(malformed("write file names without quotes or escapes"));
        }
        // Outside git, `--- a.orig` and `+++ a` are two names for one file.
        let is_backup = old
            .strip_prefix(new)
            .is_some_and(|suffix| [".orig", ".old", ".bak", "~"].contains(&suffix));
        let old = if is_backup && !first.starts_with(GIT) { new } else { old };
        let (path, action) = match (old, new) {
            (NO_FILE, path) => (path, Action::Add(hunks::added(body)?)),
            (path, NO_FILE) => (path, Action::Delete),
            (path, new) => {
                let destination = (new != path).then(|| new.to_owned());
                (path, Action::Update { hunks: hunks::parse(body)?, destination })
            }
        };
        files.push(FilePatch { path: path.to_owned(), action });
    }
}

/// The two paths, if these lines start with `---`, `+++` and a hunk.
fn names<'a>(lines: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let [old, new, hunk, ..] = lines else { return None };
    let name = |line: &'a str, marker| Some(line.strip_prefix(marker)?.split('\t').next()?.trim());
    let (old, new) = (name(old, "--- ")?, name(new, "+++ ")?);
    let bare =
        |name: &'a str, prefix| name.strip_prefix(prefix).or((name == NO_FILE).then_some(name));
    hunk.starts_with("@@").then(|| bare(old, "a/").zip(bare(new, "b/")).unwrap_or((old, new)))
}

/// Changing `-- a` to `++ b` just before the next hunk looks like a file's header. Models miscount,
/// so it takes both names that differ, and counts that leave room for exactly these two lines.
fn is_end_of_hunk(before: &[&str], rest: &[&str]) -> bool {
    let Some(start) = before.iter().rposition(|line| line.starts_with("@@")) else { return false };
    let lacks_one = |range: &str, other: char| {
        let seen = before[start + 1..].iter().filter(|line| !line.starts_with([other, '\\']));
        range.split_once(',').map_or(Ok(1), |(_, count)| count.parse()) == Ok(seen.count() + 1)
    };
    let mut ranges = before[start].split(' ').skip(1);
    names(rest).is_some_and(|(old, new)| old != new && old != NO_FILE && new != NO_FILE)
        && ranges.next().is_some_and(|old| lacks_one(old, '+'))
        && ranges.next().is_some_and(|new| lacks_one(new, '-'))
}

/// Git writes no hunk for a plain move or an empty file.
fn names_from_git<'a>(first: &'a str, headers: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let header = |name| headers.iter().find_map(|line| line.strip_prefix(name));
    let path = || Some(first.strip_prefix(GIT)?.rsplit_once(" b/")?.1);
    if headers.iter().any(|line| line.starts_with(['-', '+'])) {
        None
    } else if header("new file mode").is_some() {
        Some((NO_FILE, path()?))
    } else if header("deleted file mode").is_some() {
        Some((path()?, NO_FILE))
    } else {
        header("rename from ").zip(header("rename to "))
    }
}
