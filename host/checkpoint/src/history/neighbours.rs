//! Lets agents that share a folder tell their changes apart.
//!
//! A run that changes files keeps a locked inbox, to which every other process adds its own
//! changes. An inbox that nobody has locked is a dead agent's. Its users hold the folder's lock.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use deepreef_tree::{At, Stat};

use crate::Result;
use crate::edits::{Author, Edit, Nets};
use crate::log::{Log, make_private_folder, private_file, remove_if_present};
use crate::snapshot::Snapshot;

const INBOXES: &str = "inboxes";

type Letters = Log<(Author, Vec<Edit>)>;

#[derive(Default)]
pub struct Neighbours {
    inbox: Option<Inbox>,
    theirs: HashMap<PathBuf, Letters>,
    /// What they last left at each path.
    left: HashMap<PathBuf, Snapshot>,
    pub has_met_any: bool,
}

struct Inbox {
    letters: Letters,
    lock: File,
}

impl Neighbours {
    pub fn join(&mut self, folder: &Path) -> Result<()> {
        if self.inbox.is_none() {
            make_private_folder(&folder.join(INBOXES))?;
            let path = folder.join(INBOXES).join(Stat::time(SystemTime::now()).to_string());
            let lock = private_file().create_new(true).open(&path).at(&path)?;
            lock.lock().at(&path)?;
            self.inbox = Some(Inbox { letters: Log::new(path), lock });
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.inbox = None;
    }

    /// Finds who else is at work, and clears away the inboxes of the dead.
    pub fn look_around(&mut self, folder: &Path) {
        let mut known = std::mem::take(&mut self.theirs);
        let paths = folder.join(INBOXES).read_dir().into_iter().flatten().flatten();
        let own = self.inbox.as_ref().map(|inbox| inbox.letters.path());
        for path in paths.map(|entry| entry.path()).filter(|path| Some(&**path) != own) {
            if File::open(&path).is_ok_and(|file| file.try_lock().is_err()) {
                let letters = known.remove(&path).unwrap_or_else(|| Log::new(path.clone()));
                self.theirs.insert(path, letters);
            } else {
                remove_if_present(&path).ok();
            }
        }
        self.has_met_any |= !self.theirs.is_empty();
    }

    /// The changes are made by now, so a neighbour that cannot be told is no reason to fail.
    pub fn tell(&mut self, folder: &Path, author: Author, edits: &[Edit]) {
        self.look_around(folder);
        for letters in self.theirs.values_mut() {
            letters.read().and_then(|_| letters.append(&(author, edits.to_vec()))).ok();
        }
    }

    /// What their tools have changed since this was last asked. Only that is certainly theirs.
    pub fn hear(&mut self) -> Result<Nets> {
        let mut by_tools = Nets::default();
        let Some(inbox) = &mut self.inbox else { return Ok(by_tools) };
        for (author, edits) in inbox.letters.read()? {
            self.has_met_any = true;
            self.left.extend(edits.iter().map(|edit| (edit.path.clone(), edit.after)));
            if author == Author::Tool {
                by_tools.add(&edits, author);
            }
        }
        Ok(by_tools)
    }

    /// Whether one of `edits` changes what a neighbour left.
    pub fn underlie(&self, edits: &[Edit]) -> bool {
        edits.iter().any(|edit| self.left.get(&edit.path) == Some(&edit.before))
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        remove_if_present(self.letters.path()).ok();
        self.lock.unlock().ok();
    }
}
