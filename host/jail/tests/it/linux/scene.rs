//! A scratch home folder with a workspace in it, and ways to run commands there.

use std::fs;
use std::io::{BufRead, BufReader, PipeReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use deepreef_jail::{Child, Jail, JailError, Layout, Spec, Stdio};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tempfile::TempDir;

use super::Kind;

/// Long enough for a busy machine. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Scene {
    pub kind: Kind,
    pub layout: Layout,
    pub root: PathBuf,
    _folder: TempDir,
}

impl Scene {
    pub fn new(kind: Kind) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let mut layout = layout_in(&root, kind);
        layout.read.push(std::env::current_exe().unwrap());
        fs::create_dir_all(&layout.workspace).unwrap();
        Self { kind, layout, root, _folder: folder }
    }

    /// Why this machine lacks the tier, if it does. Only the system's refusal counts: a jail that
    /// fails in any other way must fail its tests.
    pub fn why_not(&self) -> Option<String> {
        let jail = Jail::start(self.layout.clone()).unwrap();
        let (_, cause) = jail.passed_over().first()?;
        let refusals = ["Landlock enabled", "namespace: ", "start the loopback", "mount proc"];
        refusals.iter().any(|refusal| cause.contains(refusal)).then(|| cause.clone())
    }

    pub fn start(&self) -> Jail {
        let jail = Jail::start(self.layout.clone()).unwrap();
        assert_eq!(jail.tier(), self.kind.tier, "{:?}", jail.passed_over());
        jail
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.layout.workspace.join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Runs a line in the workspace as the user would, with no jail.
    #[track_caller]
    pub fn host(&self, line: &str) -> String {
        let output = Command::new("bash")
            .args(["-ec", line])
            .env_clear()
            .envs(self.layout.environment.clone())
            .current_dir(&self.layout.workspace)
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<Path>) {
        self.layout.environment.push((name.into(), value.as_ref().into()));
    }
}

pub fn layout_in(root: &Path, kind: Kind) -> Layout {
    let home = root.join("home");
    let state = home.join(".deepreef");
    let cache = state.join("projects/one");
    let variables = [
        ("PATH", "/usr/local/bin:/usr/bin:/bin"),
        ("HOME", home.to_str().unwrap()),
        ("GIT_AUTHOR_NAME", "test"),
        ("GIT_AUTHOR_EMAIL", "test@example.com"),
        ("GIT_COMMITTER_NAME", "test"),
        ("GIT_COMMITTER_EMAIL", "test@example.com"),
    ];
    Layout {
        environment: variables.map(|(name, value)| (name.into(), value.into())).into(),
        strongest: kind.tier,
        newest_landlock: kind.landlock,
        ..Layout::new(home.join("project"), state, home, cache)
    }
}

/// A shell line that may read and write the whole workspace.
pub fn sh(line: &str) -> Spec {
    let argv = ["bash", "-c", line].map(Into::into).into();
    Spec { argv, read: paths(&["."]), write: paths(&["."]), ..Spec::default() }
}

pub fn paths(names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(PathBuf::from).collect()
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, future).await.unwrap() })
}

/// A command's merged output. It closes only when every process that inherited it is gone.
pub struct Output(pub BufReader<PipeReader>);

impl Output {
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    pub fn is_closed(&self) -> bool {
        self.closes_within(Duration::ZERO)
    }

    pub fn closes(&self) -> bool {
        self.closes_within(PATIENCE)
    }

    fn closes_within(&self, limit: Duration) -> bool {
        let mut fds = [PollFd::new(self.0.get_ref(), PollFlags::empty())];
        poll(&mut fds, Some(&Timespec::try_from(limit).unwrap())).unwrap() == 1
    }
}

pub trait Run {
    fn begin(&self, spec: &Spec) -> Result<(Child, Output), JailError>;

    fn run(&self, spec: &Spec) -> (ExitStatus, String) {
        let (child, mut output) = self.begin(spec).unwrap();
        let status = block_on(child.wait()).unwrap();
        let mut text = String::new();
        output.0.read_to_string(&mut text).unwrap();
        (status, text)
    }

    #[track_caller]
    fn passes(&self, spec: &Spec) -> String {
        let (status, text) = self.run(spec);
        assert!(status.success(), "{:?} failed: {text}", spec.argv);
        text
    }

    /// Also rules out a failure that comes from a missing program or a mistyped line.
    #[track_caller]
    fn fails(&self, spec: &Spec) -> String {
        let (status, text) = self.run(spec);
        assert!(!status.success(), "{:?} succeeded: {text}", spec.argv);
        assert!(!text.contains("command not found") && !text.contains("syntax error"), "{text}");
        text
    }
}

impl Run for Jail {
    fn begin(&self, spec: &Spec) -> Result<(Child, Output), JailError> {
        let (stdio, reader) = Stdio::collected().unwrap();
        Ok((self.spawn(spec, stdio)?, Output(BufReader::new(reader))))
    }
}
