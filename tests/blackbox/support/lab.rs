//! A scratch home and workspace, and the binary run in them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{Reply, Request, Server};

pub const KEY: &str = "sk-test-0123456789abcdef";
pub const AUTO: [&str; 4] = ["run", "--trust", "--mode", "auto"];

pub struct Lab {
    pub server: Server,
    pub work: PathBuf,
    pub home: PathBuf,
    pub state: PathBuf,
    pub root: PathBuf,
    _folder: TempDir,
}

/// The files of installed plugins. Compiling takes seconds in a debug build, so tests copy these.
pub type Shelf = Vec<(PathBuf, Vec<u8>)>;

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub requests: Vec<Request>,
}

impl Lab {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (work, home) = (root.join("work"), root.join("home"));
        let lab = Self {
            server: Server::start(),
            state: home.join(".deepreef"),
            work,
            home,
            root,
            _folder: folder,
        };
        fs::create_dir_all(&lab.work).unwrap();
        lab.config("");
        lab
    }

    pub fn with_shelf(shelf: &Shelf) -> Self {
        let lab = Self::new();
        shelf.iter().for_each(|(path, bytes)| put(&lab.state.join(path), bytes));
        lab
    }

    pub fn shelf(&self) -> Shelf {
        let files = snapshot(self.state.join("plugins")).into_iter().filter(|it| it.0.is_file());
        files
            .map(|(path, (_, bytes))| (path.strip_prefix(&self.state).unwrap().into(), bytes))
            .collect()
    }

    /// Writes the user's config: the scripted server as `lab`, and then `extra` on top.
    pub fn config(&self, extra: &str) -> &Self {
        let base = format!(
            "agents.worker.model = 'lab/worker'
            providers.lab = {{ base_url = '{}', api_key_env = 'LAB_KEY', context_window = 200000, max_retries = 0 }}
            discovery.servers = {{}}
            jail.accept = 'none'",
            self.server.url()
        );
        let mut table: toml::Table = base.parse().unwrap();
        merge(&mut table, extra.parse().unwrap());
        put(&self.state.join("config.toml"), table.to_string());
        self
    }

    pub fn file(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        put(&self.work.join(path), contents);
        self
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.work.join(path)).unwrap()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub fn has(&self, path: &str) -> bool {
        self.work.join(path).symlink_metadata().is_ok()
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.work.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn mode(&self, path: &str) -> u32 {
        self.work.join(path).metadata().unwrap().permissions().mode() & 0o777
    }

    /// Everything in the workspace, `.git` and empty folders too.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        snapshot(self.work.clone())
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.program("git").args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Makes the workspace a repository with all that is in it committed.
    pub fn commit_all(&self) -> &Self {
        put(&self.home.join(".gitconfig"), "[user]\nname = test\nemail = test@example.invalid\n");
        for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "first"]] {
            self.git(arguments);
        }
        self
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.work)
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_deepreef"));
        command
            .args(arguments)
            .env("LAB_KEY", KEY)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn finish(&self, child: Child) -> Run {
        let output = child.wait_with_output().unwrap();
        Run {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            requests: self.server.take_requests(),
        }
    }

    pub fn run(&self, command: &mut Command) -> Run {
        self.finish(command.spawn().unwrap())
    }

    pub fn deepreef(&self, arguments: &[&str]) -> Run {
        self.run(&mut self.command(arguments))
    }

    pub fn piped(&self, arguments: &[&str], input: &[u8]) -> Run {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).ok();
        self.finish(child)
    }

    /// Runs with these arguments while the Worker plays `script`.
    pub fn play(&self, arguments: &[&str], script: impl IntoIterator<Item = Reply>) -> Run {
        self.server.script("worker", script);
        self.deepreef(arguments)
    }

    pub fn auto_with(&self, flags: &[&str], script: impl IntoIterator<Item = Reply>) -> Run {
        self.server.script("worker", script);
        self.auto_flags(flags)
    }

    /// Leaves the scripts as they are.
    pub fn auto_flags(&self, flags: &[&str]) -> Run {
        self.deepreef(&[&AUTO, flags].concat())
    }

    /// The result of each call, after a run in `auto` mode that completed.
    #[track_caller]
    pub fn auto(&self, script: impl IntoIterator<Item = Reply>) -> Vec<String> {
        self.auto_with(&["Do it."], script).ok().results()
    }

    /// The id of the only session.
    pub fn session(&self) -> String {
        let ids: Vec<_> =
            fs::read_dir(self.state.join("sessions")).unwrap().map(Result::unwrap).collect();
        assert_eq!(ids.len(), 1);
        ids[0].file_name().into_string().unwrap()
    }

    pub fn session_file(&self, name: &str) -> PathBuf {
        self.state.join("sessions").join(self.session()).join(name)
    }

    /// Whether this machine has the tier that the config asks for. A test of a tier is void without it.
    pub fn has_tier(&self, tier: &str) -> bool {
        let has = self.deepreef(&["doctor"]).stdout.contains(&format!("tier {tier}"));
        if !has {
            eprintln!("skipped: this machine has no {tier} tier");
        }
        has
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    pub fn of(&self, model: &str) -> Vec<&Request> {
        self.requests.iter().filter(|request| request.body["model"] == model).collect()
    }

    /// The tool results in the Worker's last request.
    pub fn results(&self) -> Vec<String> {
        self.of("worker").last().unwrap().results()
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        self.events().into_iter().filter(|event| event["type"] == kind).collect()
    }

    pub fn ending(&self) -> Value {
        let last = self.events().pop().unwrap();
        assert_eq!(last["type"], "run_finished");
        last
    }
}

pub fn put(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

pub fn signal(child: &Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

/// Whether some process's command line holds `marker`.
pub fn is_running(marker: &str) -> bool {
    let listed = Command::new("ps").args(["-A", "-ww", "-o", "args"]).output().unwrap();
    String::from_utf8_lossy(&listed.stdout).contains(marker)
}

fn merge(base: &mut toml::Table, extra: toml::Table) {
    for (key, value) in extra {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(more)) => merge(inner, more),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

fn snapshot(root: PathBuf) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let metadata = entry.metadata().unwrap();
            folders.extend(metadata.is_dir().then(|| entry.path()));
            found.insert(
                entry.path(),
                (metadata.permissions().mode(), fs::read(entry.path()).unwrap_or_default()),
            );
        }
    }
    found
}
