//! Makes a transaction all or nothing: its steps are written down before they are taken, and
//! whoever next finds them there takes them back.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::steps::{Batch, temporary_prefix};
use crate::tree::parent_of;
use crate::{At, Content, Error, Result, Step, Transaction, Tree, record};

const VERSION: u32 = 1;
const EMPTY: [u8; record::HEADER] = [0; record::HEADER];

/// The right to change a tree, held by one thread of one process at a time.
#[derive(Debug)]
pub struct Journal {
    file: File,
    path: PathBuf,
    tree: Tree,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    /// Temporary files carry this in their names, and lie in these folders.
    tag: u64,
    folders: BTreeSet<OsString>,
    /// Empty where one rename or removal does everything.
    steps: Cow<'a, [Step]>,
}

impl Journal {
    /// Waits for the journal at `path`, outside the workspace, and takes back whatever a killed
    /// process left half done.
    pub fn acquire(path: &Path, tree: &Tree) -> Result<Self> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).mode(0o600).open(path).at(path)?;
        file.lock().at(path)?;
        let journal = Self { file, path: path.into(), tree: tree.clone() };
        journal.recover()?;
        Ok(journal)
    }

    /// Makes every change or none, and returns once they are on disk.
    pub fn commit(&self, transaction: &Transaction) -> Result<()> {
        let steps = transaction.steps();
        let is_atomic = match steps {
            [] => return Ok(()),
            [step] => !step.is_in_place() && (step.after.is_none() || !step.vacates()),
            _ => false,
        };
        // A temporary file lies in the nearest folder that is not itself a step.
        let folders = steps.iter().map(|step| parent_of(&step.path));
        let entry = Entry {
            tag: fastrand::u64(..),
            folders: folders.map(Into::into).collect(),
            steps: if is_atomic { &[] } else { steps }.into(),
        };
        let batch = Batch::new(&self.tree, steps, entry.tag);
        self.write(&entry)?;
        if let Err(error) = batch.stage().and_then(|()| batch.verify()) {
            self.remove_temporaries(&entry);
            return self.clear(&entry).and(Err(error));
        }
        match batch.swap() {
            Ok(()) => self.clear(&entry),
            Err(error) => self.roll_back(&entry).and(Err(error)),
        }
    }

    fn recover(&self) -> Result<()> {
        let mut header = EMPTY;
        self.file.read_at(&mut header, 0).at(&self.path)?;
        if header == EMPTY {
            return Ok(());
        }
        let mut bytes = Vec::new();
        (&self.file).read_to_end(&mut bytes).at(&self.path)?;
        match record::decode(&self.path, VERSION, &mut bytes.as_slice())? {
            Some(entry) => self.roll_back(&entry),
            None => self.file.set_len(0).at(&self.path),
        }
    }

    fn roll_back(&self, entry: &Entry) -> Result<()> {
        self.remove_temporaries(entry);
        let mut reversed = Vec::new();
        for step in entry.steps.iter() {
            let mut now = match Step::starting_at(&self.tree, &step.path) {
                Err(Error::NotAFile(_) | Error::TooLarge { .. }) => continue,
                now => now?,
            };
            // Anything else is not this transaction's doing, and stays.
            if now.before != step.before && is_result_of(step, now.before.as_ref()) {
                now.end_with(step.before.clone());
                (now.all_names, now.attributes) = (step.all_names, step.attributes.clone());
                reversed.push(now);
            }
        }
        // Nothing can be put back into a folder that has since been removed.
        let is_restored = |path: &Path| reversed.iter().any(|step: &Step| step.path == path);
        let has_folder = |step: &&Step| {
            self.tree.parent(&step.path).is_ok() || is_restored(parent_of(&step.path))
        };
        let reversed: Vec<_> = reversed.iter().filter(has_folder).cloned().collect();

        let batch = Batch::new(&self.tree, &reversed, entry.tag);
        batch.stage().and_then(|()| batch.swap())?;
        self.clear(entry)
    }

    fn remove_temporaries(&self, entry: &Entry) {
        let prefix = temporary_prefix(entry.tag);
        for folder in entry.folders.iter().filter_map(|path| self.tree.folder(path.as_ref()).ok()) {
            for file in folder.entries().into_iter().flatten().flatten() {
                if file.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
                    file.remove_file().ok();
                }
            }
        }
    }

    fn write(&self, entry: &Entry) -> Result<()> {
        self.file.write_all_at(&record::encode(&self.path, VERSION, entry)?, 0).at(&self.path)?;
        if entry.steps.is_empty() { Ok(()) } else { self.file.sync_all().at(&self.path) }
    }

    fn clear(&self, entry: &Entry) -> Result<()> {
        if entry.steps.is_empty() {
            // If this fails there is nothing to take back, so the change must not count as failed.
            self.file.write_all_at(&EMPTY, 0).ok();
            Ok(())
        } else {
            self.file.set_len(0).and_then(|()| self.file.sync_all()).at(&self.path)
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // Closing is not enough while a forked child still has the descriptor.
        self.file.unlock().ok();
    }
}

/// Whether `step`, finished or cut short, could have left `now`.
fn is_result_of(step: &Step, now: Option<&Content>) -> bool {
    match (now, &step.before, &step.after) {
        (None, ..) => step.vacates(),
        (Some(now), Some(old), Some(new)) if step.is_in_place() => {
            let is_old_or_new =
                |(at, byte)| [old, new].iter().any(|it| it.bytes.get(at) == Some(byte));
            now.form.is_file()
                && now.bytes.len() >= old.bytes.len().min(new.bytes.len())
                && now.bytes.iter().enumerate().all(is_old_or_new)
        }
        _ => now == step.after.as_ref(),
    }
}
