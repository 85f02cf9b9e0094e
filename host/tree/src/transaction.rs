//! Turns a list of changes into one [`Step`] per path, which can be shown, recorded and committed.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::fs::{Access, AtFlags, Mode};
use rustix::io::Errno;

use crate::attributes::Attributes;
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
        let mut draft = Draft { tree, steps: BTreeMap::new() };
        for change in changes {
            draft.add(change)?;
        }
        draft.add_folders()?;
        Ok(Self { steps: draft.steps.into_values().filter(|it| it.before != it.after).collect() })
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
    steps: BTreeMap<PathBuf, Step>,
}

impl Draft<'_> {
    fn add(&mut self, change: Change) -> Result<()> {
        match change {
            Change::Create { path, contents } => {
                let form = Form::File { mode: 0o666 & !*UMASK };
                self.create(&path, Content { form, bytes: contents })?;
            }
            Change::Replace { path, expected, contents } => {
                let old = self.take(&path, expected)?;
                let new = self.rewritten(&path, old, contents)?;
                self.create(&path, new)?.all_names = true;
            }
            Change::Delete { path, expected } => drop(self.take(&path, expected)?),
            Change::Move { source, expected, destination, contents } => {
                let mut content = self.take(&source, expected)?;
                if let Some(contents) = contents {
                    content = self.rewritten(&source, content, contents)?;
                }
                let attributes = self.step(&source)?.attributes.clone();
                self.create(&destination, content)?.attributes = attributes;
            }
            Change::Set { path, expected, content, all_names } => {
                let step = self.step(&path)?;
                if step.after.as_ref().map(Content::version) != expected {
                    return Err(Error::Changed(path));
                }
                (step.after, step.all_names) = (content, all_names);
            }
        }
        Ok(())
    }

    fn create(&mut self, path: &Path, content: Content) -> Result<&mut Step> {
        if content.bytes.len() as u64 > Tree::MAX_CONTENT {
            return Err(Error::TooLarge { path: path.into(), limit: Tree::MAX_CONTENT });
        }
        let step = self.step(path)?;
        match step.after.replace(content) {
            None => Ok(step),
            Some(_) => Err(Error::Exists(path.into())),
        }
    }

    fn take(&mut self, path: &Path, expected: Digest) -> Result<Content> {
        let tree = self.tree;
        let content = self.step(path)?.after.take().ok_or_else(|| Error::NotFound(path.into()))?;
        let leads_to_expected = || {
            let target = tree.resolve(path).and_then(|real| tree.read(&real, Tree::MAX_CONTENT));
            target.is_ok_and(|bytes| Digest::of(&bytes) == expected)
        };
        match content.form {
            Form::Folder { .. } => Err(Error::NotAFile(path.into())),
            _ if Digest::of(&content.bytes) == expected => Ok(content),
            Form::Link if leads_to_expected() => Ok(content),
            _ => Err(Error::Changed(path.into())),
        }
    }

    /// A rename would replace a file that may not be written, so that is checked here.
    fn rewritten(&self, path: &Path, old: Content, bytes: Vec<u8>) -> Result<Content> {
        let Form::File { mode } = old.form else { return Err(Error::NotAFile(path.into())) };
        let is_refused = self.tree.parent(path).is_ok_and(|parent| {
            rustix::fs::accessat(parent, name_of(path), Access::WRITE_OK, AtFlags::empty())
                == Err(Errno::ACCESS)
        });
        if mode & 0o222 == 0 || is_refused {
            return Err(Error::ReadOnly(path.into()));
        }
        Ok(Content { bytes, ..old })
    }

    fn add_folders(&mut self) -> Result<()> {
        let wanted = self.steps.values().filter(|step| step.after.is_some());
        for path in wanted.map(|step| step.path.clone()).collect::<Vec<_>>() {
            for folder in path.ancestors().skip(1) {
                let new = Content { form: Form::Folder { mode: 0o777 & !*UMASK }, bytes: vec![] };
                let step = self.step(folder)?;
                if !step.after.get_or_insert(new).form.is_folder() {
                    return Err(Errno::NOTDIR).at(folder);
                }
                if step.before == step.after {
                    break;
                }
            }
        }
        Ok(())
    }

    fn step(&mut self, path: &Path) -> Result<&mut Step> {
        Ok(match self.steps.entry(path.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(unchanged(self.tree, path)?),
        })
    }
}

/// A step that leaves `path` as it is now.
pub(crate) fn unchanged(tree: &Tree, path: &Path) -> Result<Step> {
    let before = tree.content(path)?;
    let (mut links, mut attributes) = (1, None);
    if before.as_ref().is_some_and(|content| content.form.is_file()) {
        let (file, stat) = tree.open_file(path)?;
        (links, attributes) = (stat.links, Some(Attributes::of(&file).at(path)?));
    }
    let after = before.clone();
    Ok(Step { path: path.into(), before, after, links, all_names: false, attributes })
}

/// It can only be read by setting it. A file that another thread makes meanwhile is private.
static UMASK: LazyLock<u32> = LazyLock::new(|| {
    let mask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
    rustix::process::umask(mask);
    mask.bits() as _
});
