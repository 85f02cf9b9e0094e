//! A workspace with room around it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use deepreef_tree::{Change, Journal, Result, Transaction, Tree};
use tempfile::TempDir;

pub struct Scratch {
    pub outside: TempDir,
    pub tree: Tree,
}

impl Scratch {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().join("work");
        fs::create_dir(&root).unwrap();
        let scratch = Self { tree: Tree::open(&root, &[root.join("state")]).unwrap(), outside };
        for (path, text) in files {
            scratch.write(path, text);
        }
        scratch
    }

    pub fn at(&self, path: &str) -> PathBuf {
        self.tree.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.at(path)).unwrap()
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.at(path)).unwrap();
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.at(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Runs a shell line in the workspace, with none of the user's git configuration.
    pub fn sh(&self, line: &str) {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", line]).current_dir(self.tree.path());
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }

    pub fn walk(&self, start: &str, ignored: bool) -> Vec<String> {
        let walk = self.tree.walk(start.as_ref(), ignored).sort_by_file_name(Ord::cmp).build();
        let name = |entry: ignore::DirEntry| self.tree.relative(entry.path()).display().to_string();
        walk.skip(1).map(|entry| name(entry.unwrap())).collect()
    }

    pub fn journal(&self) -> Journal {
        Journal::acquire(&self.outside.path().join("journal"), &self.tree).unwrap()
    }

    pub fn commit(&self, changes: Vec<Change>) -> Result<()> {
        self.journal().commit(&Transaction::prepare(&self.tree, changes)?)
    }
}
