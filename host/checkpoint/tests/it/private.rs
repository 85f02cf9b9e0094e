use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use deepreef_checkpoint::{Error, Layout, Patch, PrivateCopy, Recorder};
use deepreef_tree::Secrets;

use crate::scratch::{Scratch, joined, picture, write};

/// A locked session, with a shell that works in its copy.
pub struct Session {
    pub copy: PrivateCopy,
    shell: Child,
}

impl Session {
    /// `None` where an overlay cannot be mounted.
    fn start(scratch: &Scratch, is_overlay: bool) -> Option<Self> {
        let (real, folder) = (&scratch.tree, folder(scratch));
        let copy = PrivateCopy::open(real, &folder).unwrap().unwrap_or_else(|| match is_overlay {
            true => PrivateCopy::create_overlay(real, &folder).unwrap(),
            false => {
                PrivateCopy::create_plain(real, &folder, &Secrets::new(real), |_, _| false).unwrap()
            }
        });
        let (program, setup): (&[&str], _) = match copy.layout() {
            Layout::Plain { files } => (&["sh"], format!("cd {files:?}")),
            Layout::Overlay { upper, work } => {
                let real = real.path();
                let options =
                    format!("userxattr,lowerdir={real:?},upperdir={upper:?},workdir={work:?}");
                (
                    &["unshare", "-Urm", "sh"],
                    format!("mount -t overlay -o {options} overlay {real:?} && cd {real:?}"),
                )
            }
        };
        let mut shell = Command::new(program[0]);
        let shell = shell.args(&program[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut session = Self { copy, shell: shell.spawn().ok()? };
        session.sh(&setup).then_some(())?;
        if is_overlay {
            let root = File::open(format!("/proc/{}/cwd", session.shell.id())).unwrap();
            session.copy.set_mounted(&real.through(root.into()));
        }
        session.copy.begin_run(&crate::scratch::task("")).unwrap();
        Some(session)
    }

    fn sh(&mut self, line: &str) -> bool {
        writeln!(self.shell.stdin.as_mut().unwrap(), "set -e\n{line} || exit\necho done").ok();
        BufReader::new(self.shell.stdout.as_mut().unwrap()).lines().next().is_some()
    }

    pub fn command(&mut self, line: &str) -> String {
        self.copy.before_command().unwrap();
        assert!(self.sh(line), "{line}");
        joined(&self.copy.after_command().unwrap())
    }

    fn write(&self, files: &[(&str, &str)]) {
        write(&self.copy, &self.copy.tree().unwrap(), files);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // This closes its input, at which it ends.
        self.shell.wait().unwrap();
    }
}

fn folder(scratch: &Scratch) -> PathBuf {
    scratch.outside.path().join("copy")
}

pub fn on_both(setup: &str, test: impl Fn(&Scratch, Session, bool)) {
    for is_overlay in [false, true] {
        let scratch = Scratch::new(setup);
        match Session::start(&scratch, is_overlay) {
            Some(session) => test(&scratch, session, is_overlay),
            None if is_overlay => eprintln!("skipped: an overlay cannot be mounted here"),
            None => panic!("no shell"),
        }
        PrivateCopy::discard(&folder(&scratch)).unwrap();
        assert!(!folder(&scratch).exists());
    }
}

/// As another process would, with nothing mounted.
fn patch(scratch: &Scratch) -> (PrivateCopy, Patch) {
    let copy = PrivateCopy::open(&scratch.tree, &folder(scratch)).unwrap().unwrap();
    let patch = copy.patch(&Secrets::new(&scratch.tree)).unwrap();
    (copy, patch)
}

pub fn apply(scratch: &Scratch) -> Result<String, Error> {
    let (copy, patch) = patch(scratch);
    copy.apply(&patch, &scratch.history(), "session").map(|()| joined(&patch.preview.paths()))
}

#[test]
fn the_real_folder_changes_only_by_apply_and_that_can_be_undone() {
    let setup = "mkdir -p gone/sub again; echo 0 | tee a b same gone/sub/x again/old >/dev/null";
    on_both(setup, |scratch, mut session, _| {
        let start = scratch.picture();
        session.write(&[("a", "1\n"), ("new/file", ""), ("again/old", "1")]);
        assert_eq!(
            session.command(
                "rm -r gone again; mkdir again; touch again/new same; chmod +x b; ln -s a l"
            ),
            "again/new again/old b gone/sub/x l"
        );
        assert!(session.copy.changes()[0].diff().ends_with("-0\n+1\n"));
        let wanted = picture(&session.copy.tree().unwrap());
        drop(session);
        assert_eq!(scratch.picture(), start);

        assert_eq!(apply(scratch).unwrap(), "a again/new again/old b gone/sub/x l new/file");
        assert_eq!(scratch.picture(), wanted);
        assert_eq!(apply(scratch).unwrap(), "");
        scratch.undo();
        assert_eq!(scratch.picture(), start);
        apply(scratch).unwrap();
        assert_eq!(scratch.picture(), wanted);
    });
}

#[test]
fn work_after_an_apply_gives_only_the_new_changes() {
    on_both("echo 0 | tee a b c", |scratch, mut session, is_overlay| {
        session.command("echo 1 >> a; echo 1 >> b");
        drop(session);
        apply(scratch).unwrap();
        scratch.sh("echo mine >> b");
        let mut session = Session::start(scratch, is_overlay).unwrap();
        let state = session.copy.state().unwrap();
        session.command("mv c d");
        assert_ne!(session.copy.state().unwrap(), state);
        session.command("mv d c");
        assert_eq!(session.copy.state().unwrap(), state);
        session.command("echo 2 >> a");
        assert!(session.copy.changes()[0].diff().ends_with(" 0\n 1\n+2\n"));
        drop(session);
        assert_eq!(apply(scratch).unwrap(), "a");
        assert_eq!(["a", "b"].map(|path| scratch.read(path)), ["0\n1\n2\n", "0\n1\nmine\n"]);
    });
}

#[test]
fn a_real_file_edited_meanwhile_stops_the_whole_patch() {
    on_both("touch a b unnoticed", |scratch, mut session, _| {
        session.command("echo 1 | tee a b new >/dev/null");
        // As if the agent were killed before it looked.
        assert!(session.sh("echo 1 > unnoticed; sleep 0.03"));
        drop(session);
        scratch.sh("echo mine | tee a new unnoticed");
        let before = scratch.picture();
        assert_eq!(joined(&patch(scratch).1.preview.conflicts), "a new unnoticed");
        assert!(matches!(apply(scratch), Err(Error::Conflicts(_))));
        assert_eq!(scratch.picture(), before);
    });
}

#[test]
fn secrets_and_ignored_and_reserved_files_are_never_in_the_patch() {
    let setup =
        "echo out > .gitignore; mkdir .git out app; touch .git/config out/o app/.env app/a b";
    on_both(setup, |scratch, mut session, _| {
        session.write(&[("out/by-tool", "")]);
        session.command(
            "rm -r app; echo x | tee .git/config out/o .env b >/dev/null; mkdir .deepreef built
             touch .deepreef/config.toml built/x; printf 'built\\nb\\n' >> .gitignore",
        );
        drop(session);
        let left_out = joined(&patch(scratch).1.preview.not_covered);
        assert!(left_out.starts_with(".env ") && left_out.ends_with(" out/by-tool"), "{left_out}");
        assert_eq!(apply(scratch).unwrap(), ".gitignore app/a b");
        assert_eq!(["app/.env", ".git/config", "out/o"].map(|path| scratch.read(path)), [""; 3]);
    });
}

#[test]
fn a_plain_copy_has_everything_but_secrets_and_the_state_folder() {
    let scratch = Scratch::new(
        "mkdir .git state out; echo out > .gitignore; touch .git/HEAD state/key out/o .env
         ln .env notes; mkfifo pipe",
    );
    let mut session = Session::start(&scratch, false).unwrap();
    assert!(session.sh(
        "[ \"$(find . ! -type d | LC_ALL=C sort | xargs)\" = './.git/HEAD ./.gitignore ./out/o' ]"
    ));
    assert!(patch(&scratch).1.preview.is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_store_with_no_room_loses_no_change() {
    let setup = "echo 0 > a; mkdir ../copy; ln -s /dev/full ../copy/objects";
    on_both(setup, |scratch, mut session, _| {
        assert_eq!(session.command("rm a"), "a");
        drop(session);
        assert_eq!(apply(scratch).unwrap(), "a");
    });
}
