//! The private copy as the model sees it, read from its folders with nothing mounted.

use std::path::{Path, PathBuf};

use deepreef_tree::{Ignores, Kind, Scope, Stat, TEMPORARY_PREFIX, Tree};

use crate::Result;

#[derive(Clone)]
pub struct View {
    pub real: Tree,
    /// The whole of a plain copy, or an overlay's upper layer.
    pub own: Tree,
    pub is_overlay: bool,
}

impl View {
    /// What is at `path`, and the layer that holds it.
    pub fn find(&self, path: &Path) -> Result<Option<(&Tree, Stat)>> {
        Ok(match self.own.stat(path)? {
            // A whiteout is a device. Sockets and FIFOs are no part of a patch either.
            Some(stat) => (stat.kind != Kind::Other).then_some((&self.own, stat)),
            None if !self.is_overlay || path.ancestors().any(|up| self.hides_real(up)) => None,
            None => self.real.stat(path)?.map(|stat| (&self.real, stat)),
        })
    }

    /// Whether the overlay hides what the real folder has below `path`.
    pub fn hides_real(&self, path: &Path) -> bool {
        match self.own.stat(path) {
            Ok(Some(stat)) if stat.kind == Kind::Folder => {
                self.own.folder_flag(path, "user.overlay.opaque") == Some(b'y')
            }
            stat => matches!(stat, Ok(Some(_))),
        }
    }

    /// When the overlay stopped showing the real `path`, at the earliest.
    pub fn hidden_since(&self, path: &Path) -> i64 {
        let nearest = path.ancestors().find_map(|up| self.own.stat(up).ok().flatten());
        nearest.map_or(0, |stat| stat.born.unwrap_or(stat.changed))
    }
}

/// What may be in a patch. A file that the real folder has goes by the real folder's ignore rules,
/// so that editing them hides no change. A new file goes by the copy's.
pub struct Patchable {
    real: Tree,
    real_rules: Ignores,
    own_rules: Ignores,
}

impl Patchable {
    pub fn new(view: &View) -> Self {
        let (real, view) = (view.real.clone(), view.clone());
        let locate = move |path: &Path| Some(view.find(path).ok()??.0.clone());
        Self { real_rules: Ignores::new(&real), own_rules: Ignores::layered(&real, locate), real }
    }
}

impl Scope for Patchable {
    const RULE_FILES: &[&str] = Ignores::RULE_FILES;

    fn includes(&self, path: &Path, is_folder: bool) -> bool {
        if is_reserved(path) || self.real.is_excluded(path) {
            return false;
        }
        let by_own = || self.own_rules.includes(path, is_folder);
        match self.real.stat(path) {
            Ok(Some(real)) => {
                self.real_rules.includes(path, real.kind == Kind::Folder) || (is_folder && by_own())
            }
            _ => by_own(),
        }
    }

    fn reloaded(&self, folders: &[PathBuf]) -> Self {
        Self {
            real: self.real.clone(),
            real_rules: self.real_rules.reloaded(folders),
            own_rules: self.own_rules.reloaded(folders),
        }
    }
}

fn is_reserved(path: &Path) -> bool {
    path.iter().any(|name| {
        name.eq_ignore_ascii_case(".git")
            || name.eq_ignore_ascii_case(".deepreef")
            || name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
    })
}
