//! The final diff as the log keeps it, so that it outlasts later edits and undo.

use deepreef_protocol::{ChangedFile, FileDiff, Patch};

const FILE_BYTES: usize = 256 << 10;
const RUN_BYTES: usize = 2 << 20;

/// The smallest diffs get their room first, so a generated file cannot crowd out the real work.
pub fn patches(diffs: &[FileDiff]) -> Vec<Patch> {
    let mut diffs: Vec<_> =
        diffs.iter().map(|it| (&it.file, if it.is_secret { "" } else { &*it.diff })).collect();
    diffs.sort_by_key(|(_, diff)| diff.len());
    let mut room = RUN_BYTES;
    let patch = |(file, diff): (&ChangedFile, &str)| {
        let fitting = &diff[..diff.floor_char_boundary(room.min(FILE_BYTES))];
        let (kept, cut) = diff.split_at(fitting.rfind('\n').map_or(0, |end| end + 1));
        room -= kept.len();
        let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
        let count = |sign| hunks.clone().filter(|line| line.starts_with(sign)).count();
        Patch {
            file: file.clone(),
            diff: (!diff.is_empty()).then(|| kept.to_owned()),
            added: count('+'),
            removed: count('-'),
            omitted: cut.lines().count(),
        }
    };
    let mut patches: Vec<_> = diffs.into_iter().map(patch).collect();
    patches.sort_by(|a, b| a.file.path.cmp(&b.file.path));
    patches
}
