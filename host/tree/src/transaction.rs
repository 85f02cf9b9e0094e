//! Turns a list of changes into one [`Step`] per path, which can be shown, recorded and committed.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::fs::{Access, AtFlags, Mode};
use rustix::io::Errno;

use crate::tree::name_of;
use crate::{At, Content, Digest, Error, Form, Result, Step, Tree, Version, unified_diff};

/// Paths are real paths. Where a link is deleted or moved, `expected` is the digest of its target
/// as text, or of the file that it leads to.
#[derive(Clone, Debug)]
pub enum Change {
    Create {
        path: PathBuf,
        contents: Vec<u8>,
    },
    Replace {
        path: PathBuf,
        expected: Digest,
        contents: Vec<u8>,
    },
    Delete {
        path: PathBuf,
        expected: Digest,
    },
    Move {
        source: PathBuf,
        expected: Digest,
        destination: PathBuf,
        contents: Option<Vec<u8>>,
    },
    /// Puts a path into an exact state, read-only or not. A folder that is not empty stays.
    Set {
        path: PathBuf,
        expected: Option<Version>,
        content: Option<Content>,
        /// Whether the file's other hard links change with it.
        all_names: bool,
    },
}

/// Changes that have been checked against a tree and not yet made.
#[derive(Clone, Debug)]
pub struct Transaction {
    steps: Vec<Step>,
}

impl Transaction {
    /// Each change sees the ones before it. Nothing is written.
    pub fn prepare(tree: &Tree, changes: Vec<Change>) -> Result<Self> {
        let mut draft = Draft { tree, slots: BTreeMap::new() };
        for change in changes {
            draft.add(change)?;
        }
        draft.add_folders()?;
        let steps = draft.slots.into_values().filter(|slot| slot.is_set).map(|slot| slot.step);
        Ok(Self { steps: steps.filter(|step| step.before != step.after).collect() })
    }

    /// In path order, with the folders that will be made.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn diff(&self) -> String {
        let diff =
            |step: &Step| unified_diff(&step.path, step.before.as_ref(), step.after.as_ref());
        self.steps.iter().map(diff).collect()
    }
}

struct Draft<'a> {
    tree: &'a Tree,
    slots: BTreeMap<PathBuf, Slot>,
}

/// A path as the changes so far have left it.
struct Slot {
    step: Step,
    /// Until then the path holds the step's `before`, which can be too large to copy to `after`.
    is_set: bool,
}

impl Slot {
    fn content(&self) -> Option<&Content> {
        if self.is_set { &self.step.after } else { &self.step.before }.as_ref()
    }

    fn version(&self) -> Option<Version> {
        if self.is_set { self.step.version_after() } else { self.step.version_before() }
    }

    fn set(&mut self, content: Option<Content>) -> &mut Step {
        self.is_set = true;
        self.step.end_with(content);
        &mut self.step
    }
}

impl Draft<'_> {
    fn add(&mut self, change: Change) -> Result<()> {
        match change {
            Change::Create { path, contents } => {
                let form = Form::File { mode: 0o666 & !*UMASK };
                self.create(&path, Content { form, bytes: contents })?;
            }
            Change::Replace { path, expected, contents } => {
                let form = self.expect(&path, expected)?;
                let new = self.rewritten(&path, form, contents)?;
                self.slot(&path)?.set(None);
                self.create(&path, new)?.all_names = true;
            }
            Change::Delete { path, expected } => {
                self.expect(&path, expected)?;
                self.slot(&path)?.set(None);
            }
            Change::Move { source, expected, destination, contents } => {
                let form = self.expect(&source, expected)?;
                let content = match contents {
                    Some(contents) => self.rewritten(&source, form, contents)?,
                    None => (self.slot(&source)?.content().cloned())
                        .ok_or_else(|| Error::NotFound(source.clone()))?,
                };
                let attributes = self.slot(&source)?.set(None).attributes.clone();
                self.create(&destination, content)?.attributes = attributes;
            }
            Change::Set { path, expected, content, all_names } => {
                let slot = self.slot(&path)?;
                if slot.version() != expected {
                    return Err(Error::Changed(path));
                }
                slot.set(content).all_names = all_names;
            }
        }
        Ok(())
    }

    fn create(&mut self, path: &Path, content: Content) -> Result<&mut Step> {
        if content.bytes.len() as u64 > Tree::MAX_CONTENT {
            return Err(Error::TooLarge { path: path.into(), limit: Tree::MAX_CONTENT });
        }
        let slot = self.slot(path)?;
        match slot.content() {
            None => Ok(slot.set(Some(content))),
            Some(_) => Err(Error::Exists(path.into())),
        }
    }

    fn expect(&mut self, path: &Path, expected: Digest) -> Result<Form> {
        let tree = self.tree;
        let Version { form, digest } =
            self.slot(path)?.version().ok_or_else(|| Error::NotFound(path.into()))?;
        let leads_to_expected = || {
            let target = tree.resolve(path).and_then(|real| tree.read(&real, Tree::MAX_CONTENT));
            target.is_ok_and(|bytes| Digest::of(&bytes) == expected)
        };
        match form {
            Form::Folder { .. } => Err(Error::NotAFile(path.into())),
            _ if digest == expected => Ok(form),
            Form::Link if leads_to_expected() => Ok(form),
            _ => Err(Error::Changed(path.into())),
        }
    }

    /// A rename would replace a file that may not be written, so that is checked here.
    fn rewritten(&self, path: &Path, form: Form, bytes: Vec<u8>) -> Result<Content> {
        let Form::File { mode } = form else { return Err(Error::NotAFile(path.into())) };
        let is_refused = self.tree.parent(path).is_ok_and(|parent| {
            rustix::fs::accessat(parent, name_of(path), Access::WRITE_OK, AtFlags::empty())
                == Err(Errno::ACCESS)
        });
        if mode & 0o222 == 0 || is_refused {
            return Err(Error::ReadOnly(path.into()));
        }
        Ok(Content { form, bytes })
    }

    fn add_folders(&mut self) -> Result<()> {
        let wanted = self.slots.values().filter(|slot| slot.content().is_some());
        for path in wanted.map(|slot| slot.step.path.clone()).collect::<Vec<_>>() {
            for folder in path.ancestors().skip(1) {
                let new = Content { form: Form::Folder { mode: 0o777 & !*UMASK }, bytes: vec![] };
                let slot = self.slot(folder)?;
                match slot.content() {
                    None => _ = slot.set(Some(new)),
                    // It is on disk, or its own folders are seen to.
                    Some(content) if content.form.is_folder() => break,
                    Some(_) => return Err(Errno::NOTDIR).at(folder),
                }
            }
        }
        Ok(())
    }

    fn slot(&mut self, path: &Path) -> Result<&mut Slot> {
        Ok(match self.slots.entry(path.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Slot { step: Step::starting_at(self.tree, path)?, is_set: false })
            }
        })
    }
}

/// It can only be read by setting it. A file that another thread makes meanwhile is private.
static UMASK: LazyLock<u32> = LazyLock::new(|| {
    let mask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
    rustix::process::umask(mask);
    mask.bits() as _
});
