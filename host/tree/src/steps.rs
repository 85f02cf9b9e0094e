//! Carries out steps. All that is likely to fail (writing new contents) comes first and changes
//! nothing; then names are swapped.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cap_std::fs::{OpenOptions, OpenOptionsExt};
use rustix::fs::{Mode, OFlags, RenameFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::attributes::Attributes;
use crate::tree::{name_of, parent_of};
use crate::{At, Content, Error, Form, Result, Tree, Version, record};

/// How the names of a transaction's temporary files start.
pub const TEMPORARY_PREFIX: &str = ".deepreef-tmp-";

/// What happens to one path. `None` is absence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    #[serde(with = "record::path")]
    pub path: PathBuf,
    pub before: Option<Content>,
    pub after: Option<Content>,
    pub(crate) links: u64,
    pub(crate) all_names: bool,
    pub(crate) attributes: Option<Attributes>,
    /// Of `before` and `after`, so that each is hashed once, whoever asks.
    #[serde(skip)]
    versions: [OnceLock<Option<Version>>; 2],
}

impl Step {
    /// From what is at `path` now to nothing.
    pub(crate) fn starting_at(tree: &Tree, path: &Path) -> Result<Self> {
        let before = tree.content(path)?;
        let (mut links, mut attributes) = (1, None);
        if is(&before, Form::is_file) {
            let (file, stat) = tree.open_file(path)?;
            (links, attributes) = (stat.links, Some(Attributes::of(&file).at(path)?));
        }
        let (after, all_names, versions) = Default::default();
        Ok(Self { path: path.into(), before, after, links, all_names, attributes, versions })
    }

    pub(crate) fn end_with(&mut self, after: Option<Content>) {
        (self.after, self.versions[1]) = (after, OnceLock::new());
    }

    pub fn version_before(&self) -> Option<Version> {
        *self.versions[0].get_or_init(|| self.before.as_ref().map(Content::version))
    }

    pub fn version_after(&self) -> Option<Version> {
        *self.versions[1].get_or_init(|| self.after.as_ref().map(Content::version))
    }

    /// Whether the file has other hard links that change with it.
    pub fn changes_other_names(&self) -> bool {
        self.links > 1 && self.is_in_place()
    }

    /// Whether the file is overwritten, because a new one could not have its links or its owner.
    pub(crate) fn is_in_place(&self) -> bool {
        let is_foreign = || self.attributes.as_ref().is_some_and(|it| !it.can_be_given());
        is(&self.before, Form::is_file)
            && is(&self.after, Form::is_file)
            && if self.links > 1 { self.all_names } else { is_foreign() }
    }

    /// Whether the old entry has to go, because nothing can be renamed over it.
    pub(crate) fn vacates(&self) -> bool {
        self.before.is_some()
            && (self.after.is_none()
                || is(&self.before, Form::is_folder) != is(&self.after, Form::is_folder))
    }
}

fn is(content: &Option<Content>, test: fn(Form) -> bool) -> bool {
    content.as_ref().is_some_and(|content| test(content.form))
}

pub(crate) fn temporary_prefix(tag: u64) -> String {
    format!("{TEMPORARY_PREFIX}{tag:016x}-")
}

/// Steps in path order, each with the temporary name that its new contents are written under.
pub(crate) struct Batch<'a> {
    tree: &'a Tree,
    steps: Vec<(&'a Step, Option<PathBuf>)>,
}

impl<'a> Batch<'a> {
    pub fn new(tree: &'a Tree, steps: &'a [Step], tag: u64) -> Self {
        let is_step = |path| steps.binary_search_by(|step| step.path.as_path().cmp(path)).is_ok();
        let named = steps.iter().enumerate().map(|(index, step)| {
            let is_staged = is(&step.after, |form| !form.is_folder()) && !step.is_in_place();
            // The nearest folder that is there both before and after.
            let folder = step.path.ancestors().find(|path| is_staged && !is_step(path));
            (step, folder.map(|folder| folder.join(format!("{}{index}", temporary_prefix(tag)))))
        });
        Self { tree, steps: named.collect() }
    }

    pub fn stage(&self) -> Result<()> {
        for (step, temporary) in &self.steps {
            if let (Some(temporary), Some(content)) = (temporary, &step.after) {
                self.write_new(temporary, content, step.attributes.as_ref()).at(&step.path)?;
            }
        }
        Ok(())
    }

    /// Checks that every path is still as it was when its step was prepared.
    pub fn verify(&self) -> Result<()> {
        for (step, _) in &self.steps {
            let stat = self.tree.stat(&step.path)?;
            let version = stat.map(|stat| self.tree.version_of(&step.path, &stat)).transpose()?;
            let has_new_name = step.all_names && stat.is_some_and(|stat| stat.links > step.links);
            let is_made = is(&step.after, Form::is_folder) && version == step.version_after();
            if !is_made && (version != step.version_before() || has_new_name) {
                return Err(Error::Changed(step.path.clone()));
            }
        }
        Ok(())
    }

    pub fn swap(&self) -> Result<()> {
        let mut touched = BTreeSet::new();
        for (step, _) in self.steps.iter().rev().filter(|(step, _)| step.vacates()) {
            self.remove(step).at(&step.path)?;
            touched.remove(step.path.as_path());
            touched.insert(parent_of(&step.path));
        }
        for (step, temporary) in &self.steps {
            let Some(content) = &step.after else { continue };
            match (temporary, content.form) {
                (Some(temporary), _) => self.rename(temporary, step).at(&step.path)?,
                (None, Form::Folder { mode }) => self.make_folder(step, mode).at(&step.path)?,
                (None, _) => {
                    let (file, _) = self.tree.open_regular(&step.path, OFlags::WRONLY)?;
                    fill(file, content, None).at(&step.path)?;
                }
            }
            touched.insert(parent_of(&step.path));
            touched.extend(temporary.as_deref().map(parent_of));
        }
        for folder in touched {
            let synced = self.tree.folder(folder).and_then(|dir| dir.into_std_file().sync_all());
            unless_unsupported(synced, Errno::INVAL).at(folder)?;
        }
        Ok(())
    }

    fn write_new(&self, path: &Path, new: &Content, kept: Option<&Attributes>) -> io::Result<()> {
        let folder = self.tree.parent(path)?;
        if new.form == Form::Link {
            return folder.symlink_contents(OsStr::from_bytes(&new.bytes), name_of(path));
        }
        let mut options = OpenOptions::new();
        options.write(true).create_new(true).mode(0o600);
        fill(folder.open_with(name_of(path), &options)?.into_std(), new, kept)
    }

    fn remove(&self, step: &Step) -> io::Result<()> {
        let (folder, name) = (self.tree.parent(&step.path)?, name_of(&step.path));
        if !is(&step.before, Form::is_folder) {
            return folder.remove_file(name);
        }
        match folder.remove_dir(name) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
                if step.after.is_none() { Ok(()) } else { Err(error) }
            }
            outcome => outcome,
        }
    }

    fn make_folder(&self, step: &Step, mode: u32) -> io::Result<()> {
        // Its owner has to be able to fill it.
        let mode = Mode::from_raw_mode(mode as _) | Mode::RWXU;
        match rustix::fs::mkdirat(self.tree.parent(&step.path)?, name_of(&step.path), mode) {
            Err(Errno::EXIST) => self.tree.folder(&step.path).map(drop),
            outcome => Ok(outcome?),
        }
    }

    fn rename(&self, temporary: &Path, step: &Step) -> io::Result<()> {
        let (from, to) = (self.tree.parent(temporary)?, self.tree.parent(&step.path)?);
        let (old, new) = (name_of(temporary), name_of(&step.path));
        if step.before.is_none() {
            match rustix::fs::renameat_with(&from, old, &to, new, RenameFlags::NOREPLACE) {
                // This file system has no such flag.
                Err(Errno::INVAL | Errno::NOTSUP) => {}
                outcome => return Ok(outcome?),
            }
        }
        from.rename(old, &to, new)
    }
}

fn fill(mut file: File, content: &Content, attributes: Option<&Attributes>) -> io::Result<()> {
    file.write_all(&content.bytes)?;
    if let Some(attributes) = attributes {
        attributes.give(&file)?;
    }
    let metadata = file.metadata()?;
    if metadata.len() > content.bytes.len() as u64 {
        file.set_len(content.bytes.len() as u64)?;
    }
    // Last, because writing and changing the owner both clear the set-id bits.
    if let Form::File { mode } = content.form
        && metadata.permissions().mode() & 0o7777 != mode
    {
        unless_unsupported(file.set_permissions(Permissions::from_mode(mode)), Errno::PERM)?;
    }
    file.sync_all()
}

/// Some file systems have no modes or cannot sync a folder, and say so with `refusal`.
fn unless_unsupported(outcome: io::Result<()>, refusal: Errno) -> io::Result<()> {
    outcome.or_else(|error| match Errno::from_io_error(&error) {
        Some(errno) if errno == refusal || errno == Errno::NOTSUP => Ok(()),
        _ => Err(error),
    })
}
