//! The final diff as the log keeps it, so that it outlasts later edits and undo.

use deepreef_protocol::{FileDiff, Patch};

const FILE_BYTES: usize = 256 << 10;
const RUN_BYTES: usize = 2 << 20;

/// The smallest diffs get their room first, so a generated file cannot crowd out the real work.
pub fn patches(mut diffs: Vec<FileDiff>) -> Vec<Patch> {
    diffs.iter_mut().filter(|it| it.is_secret).for_each(|it| it.diff.clear());
    diffs.sort_by_key(|it| it.diff.len());
    let mut room = RUN_BYTES;
    let patch = |FileDiff { file, diff, .. }| {
        let fitting = &diff[..diff.floor_char_boundary(room.min(FILE_BYTES))];
        let (kept, cut) = diff.split_at(fitting.rfind('\n').map_or(0, |end| end + 1));
        room -= kept.len();
        let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
        let count = |sign| hunks.clone().filter(|line| line.starts_with(sign)).count();
        Patch {
            file,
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
