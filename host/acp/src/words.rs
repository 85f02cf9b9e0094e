//! The host's remarks, with an editor's commands where they name a terminal's.

use deepreef_protocol::{Gist, Remark, Revision};

pub fn worded(remark: &Remark) -> String {
    remark.gist().map_or_else(|| remark.to_string(), of_gist)
}

fn of_gist(gist: &Gist) -> String {
    match gist {
        Gist::Several(all) => all.iter().map(of_gist).collect::<Vec<_>>().join(" "),
        Gist::InPrivateCopy { .. } => {
            "Your folder is untouched. /apply shows any changes and applies them.".into()
        }
        Gist::GoalGoesOn => "Going on with the unfinished goal. /goal clear drops it.".into(),
        Gist::Revised(Revision::Undo) => "Undone. /redo brings it back.".into(),
        Gist::Revised(Revision::Apply) => "Applied. /undo takes it back.".into(),
        Gist::NothingTo(Revision::Undo) => "there is nothing to undo in this folder".into(),
        Gist::NothingTo(Revision::Redo) => "there is nothing to redo in this folder".into(),
        Gist::NeedsSupervisor => {
            "that needs a Supervisor: send /model supervisor PROVIDER/MODEL".into()
        }
        Gist::Unapplied => "the private copy has changes: send /apply first".into(),
        other => other.to_string(),
    }
}
