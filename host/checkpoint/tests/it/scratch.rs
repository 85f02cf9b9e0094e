//! A workspace with a state folder beside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use deepreef_checkpoint::{History, Recorder};
use deepreef_tree::{Change, Content, Digest, Transaction, Tree};
use tempfile::TempDir;

pub struct Scratch {
    pub outside: TempDir,
    pub tree: Tree,
}

impl Scratch {
    pub fn new(setup: &str) -> Self {
        let outside = tempfile::tempdir().unwrap();
        let root = outside.path().join("work");
        fs::create_dir(&root).unwrap();
        let scratch = Self { tree: Tree::open(&root, &[root.join("state")]).unwrap(), outside };
        scratch.sh(setup);
        // So that these files are plainly older than any run.
        std::thread::sleep(std::time::Duration::from_millis(25));
        scratch
    }

    pub fn state(&self) -> PathBuf {
        self.outside.path().join("history")
    }

    /// As a new process would see it.
    pub fn history(&self) -> History {
        History::open(&self.tree, &self.state(), 64 << 20)
    }

    pub fn run(&self, label: &str) -> History {
        let history = self.history();
        history.begin_run(&task(label)).unwrap();
        history
    }

    /// What the user does.
    pub fn sh(&self, line: &str) {
        sh(self.tree.path(), line);
    }

    /// What the agent does. Gives the changed paths.
    pub fn command(&self, history: &History, line: &str) -> String {
        history.before_command().unwrap();
        self.sh(line);
        joined(&history.after_command().unwrap())
    }

    pub fn undo(&self) {
        let history = self.history();
        history.commit(&history.plan_undo().unwrap().unwrap()).unwrap();
    }

    pub fn redo(&self) {
        let history = self.history();
        history.commit(&history.plan_redo().unwrap().unwrap()).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.tree.path().join(path)).unwrap()
    }

    pub fn picture(&self) -> BTreeMap<PathBuf, Content> {
        picture(&self.tree)
    }
}

pub fn sh(folder: &Path, line: &str) {
    let output = Command::new("sh").args(["-ec", line]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
}

pub fn picture(tree: &Tree) -> BTreeMap<PathBuf, Content> {
    let entries = tree.walk("".as_ref(), true).build().skip(1);
    let paths = entries.map(|entry| tree.relative(entry.unwrap().path()).to_owned());
    paths.map(|path| (path.clone(), tree.content(&path).unwrap().unwrap())).collect()
}

/// Writes files as a tool does.
pub fn write(recorder: &dyn Recorder, tree: &Tree, files: &[(&str, &str)]) {
    let change = |(path, text): &(&str, &str)| {
        let (path, contents) = (PathBuf::from(path), text.as_bytes().into());
        match tree.content(&path).unwrap() {
            Some(old) => Change::Replace { path, expected: Digest::of(&old.bytes), contents },
            None => Change::Create { path, contents },
        }
    };
    let transaction = Transaction::prepare(tree, files.iter().map(change).collect()).unwrap();
    recorder.write(&transaction).unwrap();
}

pub fn joined(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub fn task(label: &str) -> deepreef_checkpoint::Task {
    static NUMBER: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
    let number = NUMBER.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    deepreef_checkpoint::Task { session: "session".into(), number, label: label.into() }
}
