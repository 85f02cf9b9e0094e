//! What the engine may learn first hand: the state of the files, and whether the checks pass.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use deepreef_checkpoint::{Direction, FileChange, Notice, Side, Task};
use deepreef_permission::Grant;
use deepreef_protocol::{
    BoxFuture, Caller, CancellationToken, ChangedFile, Check, CheckOptions, CheckRun, CheckSource,
    CheckStatus, CheckedFiles, FileDiff, FolderTests, Gist, ListedFile, Mode, Remark, TestChoice,
    ToolErrorKind, Workbench, WorkbenchError,
};
use deepreef_tree::{Content, Ignores};
use tokio::runtime::Handle;

use crate::call::Owner;
use crate::files::name;
use crate::{Authority, Command, Program, World, protected};

const TEXT_BYTES: usize = 1 << 20;
const FILES_LISTED: usize = 200_000;
const PATHS_NAMED: usize = 20;
const SHARED: &str = "Another deepreef is changing this folder too. Neither overwrites the other's \
    edits unseen, but checks see the work of both, and undo takes back the latest change, whoever made it.";

pub struct Bench(Arc<World>);

impl Bench {
    pub fn new(world: Arc<World>) -> Self {
        Self(world)
    }
}

fn broken(error: impl ToString) -> WorkbenchError {
    WorkbenchError(error.to_string())
}

impl Workbench for Bench {
    fn begin_run(&self, task: u32, label: &str, resumed: bool) -> Result<(), WorkbenchError> {
        let World { recorder, session_id, .. } = &*self.0;
        let task = Task { session: session_id.clone(), number: task, label: label.to_owned() };
        recorder.begin_run(&task).map_err(broken)?;
        let may_read = |path: &Path, content: &Content| {
            self.may_read(path, self.0.secrets.would_be_secret(path, &content.bytes))
        };
        recorder.follow_user(&may_read).map_err(broken)?;
        if resumed {
            recorder.recall_earlier_runs().map_err(broken)?;
        }
        Ok(())
    }

    fn inspect(&self) -> Result<Option<String>, WorkbenchError> {
        self.0.real.check_in_place().map_err(|error| {
            broken(format!(
                "{error}. To go on, start deepreef where the files are now, with --resume {}",
                self.0.session_id
            ))
        })?;
        Ignores::check_all_read(&self.0.real).map_err(broken)?;
        Ok(self.0.recorder.has_just_met_another().then(|| SHARED.to_owned()))
    }

    fn take_news(&self) -> Result<Option<String>, WorkbenchError> {
        let World { recorder, session_id, .. } = &*self.0;
        let notices = recorder.take_notices(session_id).map_err(broken)?;
        Ok(notices.iter().map(news).reduce(|a, b| format!("{a}\n{b}")))
    }

    fn end_run(&self) -> Result<Option<Remark>, WorkbenchError> {
        let world = &self.0;
        world.gate.end_run();
        world.protected.lock().clear();
        world.approved_checks.lock().clear();
        let left_out = world.recorder.end_run().map_err(broken)?;
        if world.gate.policy().mode != Mode::Locked {
            return Ok(None);
        }
        let mut news = vec![Gist::InPrivateCopy { session: world.session_id.to_string() }];
        news.extend((!left_out.is_empty()).then(|| Gist::LeavesOut { paths: some_of(&left_out) }));
        Ok(Some(Gist::Several(news).into()))
    }

    fn start_over(&self) -> Result<(), WorkbenchError> {
        self.0.recorder.start_over().map_err(broken)?;
        self.0.seen.lock().clear();
        Ok(())
    }

    fn files_state(&self) -> Result<u64, WorkbenchError> {
        self.0.recorder.state().map_err(broken)
    }

    fn changed_files(&self) -> Vec<ChangedFile> {
        self.0.recorder.changed_files()
    }

    fn not_covered(&self) -> Vec<String> {
        self.0.recorder.not_covered().iter().map(|path| name(path).into_owned()).collect()
    }

    fn diffs(&self) -> Vec<FileDiff> {
        let world = &self.0;
        let diff = |change: FileChange| {
            let mut contents =
                [&change.before, &change.after].into_iter().filter_map(Side::content);
            // A model reads these, so they hold nothing that a tool could not have read.
            let is_secret =
                contents.any(|content| world.secrets.would_be_secret(&change.path, &content.bytes));
            let is_readable = self.may_read(&change.path, is_secret);
            let diff = if is_readable { change.diff() } else { String::new() };
            let before = change.before.content().map(|content| &content.bytes[..]);
            let before = before.filter(|bytes| is_readable && bytes.len() <= TEXT_BYTES);
            let before = String::from_utf8_lossy(before.unwrap_or_default()).into_owned();
            let FileChange { mark_before, mark_after, .. } = change;
            FileDiff { file: change.file(), diff, before, mark_before, mark_after, is_secret }
        };
        world.recorder.changes().into_iter().map(diff).collect()
    }

    fn protect(&self, globs: &[String]) -> Result<BTreeMap<String, String>, WorkbenchError> {
        let matcher = protected::matcher(self.0.tree.path(), globs).map_err(broken)?;
        let digests = protected::digests(&self.0.tree, &matcher);
        self.0.protected.lock().insert(globs.to_vec(), matcher);
        Ok(digests)
    }

    fn list_files(&self) -> Vec<ListedFile> {
        let world = &self.0;
        let is_unwritable = world.fences.unwritable();
        let files = world.tree.walk(Path::new(""), false).build().flatten();
        let files = files.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let listed = files.filter_map(|entry| {
            let path = world.tree.relative(entry.path());
            let is_read_only = world.is_protected(path) || is_unwritable(path);
            let file = ListedFile { path: path.to_str()?.to_owned(), is_read_only };
            (!world.tree.is_left_out(path) && self.may_read(path, false)).then_some(file)
        });
        let mut listed: Vec<_> = listed.take(FILES_LISTED).collect();
        listed.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        listed
    }

    fn read_text(&self, path: &str) -> Option<String> {
        let World { tree, secrets, .. } = &*self.0;
        let path = tree.resolve(path).ok().filter(|path| !tree.is_excluded(path))?;
        let is_secret = secrets.is_secret(&path, &tree.stat(&path).ok()??);
        let bytes = tree.read(&path, TEXT_BYTES as u64).ok();
        let bytes = bytes.filter(|_| !is_secret && self.may_read(&path, false))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        (!text.contains('\0')).then(|| text.replace("\r\n", "\n"))
    }

    fn folder_tests(&self) -> Result<FolderTests, WorkbenchError> {
        self.0.folder_tests.read().map_err(broken)
    }

    fn remember_tests(&self, command: &str, is_slow: bool) -> Result<(), WorkbenchError> {
        let remember = |tests: &mut FolderTests| {
            (tests.found, tests.is_slow) = (Some(command.to_owned()), is_slow);
        };
        self.0.folder_tests.update(remember).map_err(broken)
    }

    fn discard_scratch(&self) {
        self.0.scratch.lock().take();
    }

    fn end_jobs(&self) -> BoxFuture<'_, bool> {
        Box::pin(self.0.jobs.end_all())
    }

    fn shell(
        &self,
        line: &str,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'static, CheckRun> {
        let unconfined = matches!(self.0.gate.policy().mode, Mode::Ask | Mode::Auto);
        let command =
            Command { program: Program::Shell(line.to_owned()), network: false, unconfined };
        self.run(command, CheckOptions::default(), Owner::User, caller, cancel)
    }

    fn check(
        &self,
        check: &Check,
        options: CheckOptions,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'static, CheckRun> {
        let line = options.variant.clone().unwrap_or_else(|| check.command.clone());
        let command = Command { program: Program::Check(line), network: false, unconfined: false };
        let owner =
            if self.is_approved(check, &options) { Owner::UsersCheck } else { Owner::Agent };
        let (world, check) = (Arc::clone(&self.0), check.command.clone());
        let running = self.run(command, options, owner, caller, cancel);
        Box::pin(async move {
            let run = running.await;
            if run.status != CheckStatus::Refused {
                world.approved_checks.lock().insert(check);
            }
            run
        })
    }
}

impl Bench {
    fn may_read(&self, path: &Path, is_secret: bool) -> bool {
        self.0.gate.policy().may_read("read_file", &full_grant(), &name(path), is_secret)
    }

    /// The user wrote it, or allowed it earlier in this run and the host is only running it again.
    fn is_approved(&self, check: &Check, options: &CheckOptions) -> bool {
        let is_found = check.source == CheckSource::Found;
        let is_chosen = || {
            let chosen = TestChoice::Command(check.command.clone());
            self.folder_tests().is_ok_and(|tests| tests.choice == chosen)
        };
        let is_rerun = is_found || options.files != CheckedFiles::Workspace;
        check.source == CheckSource::User
            || (is_rerun && self.0.approved_checks.lock().contains(&check.command))
            || (is_found && is_chosen())
    }

    fn run(
        &self,
        command: Command,
        options: CheckOptions,
        owner: Owner,
        caller: Arc<dyn Caller>,
        cancel: CancellationToken,
    ) -> BoxFuture<'static, CheckRun> {
        let authority = Authority {
            plugin: "host".into(),
            // So that rules about the model's commands hold for its checks too.
            tool: "run_command".to_owned(),
            grant: Arc::new(full_grant()),
            read_only: false,
            read_before_edit: false,
        };
        let mut call = self.0.call(authority, caller, cancel);
        call.owner = owner;
        let runtime = Handle::current();
        let thread = tokio::task::spawn_blocking(move || {
            match call.world.site_for(&options.files) {
                Ok(site) => call.site = site,
                Err(error) => return Some(Err(ToolErrorKind::Denied.because(error.message))),
            }
            runtime.block_on(async {
                let running = call.run_to_end(command, &options);
                let result = call.abort.run_until_cancelled(running).await;
                call.finish().await;
                result
            })
        });
        Box::pin(async move {
            match thread.await.ok().flatten() {
                Some(Ok(run)) => run,
                Some(Err(error)) if error.kind == ToolErrorKind::Denied => {
                    CheckRun::without_running(CheckStatus::Refused, error.message)
                }
                Some(Err(error)) => CheckRun::without_running(CheckStatus::Failed, error.message),
                None => {
                    CheckRun::without_running(CheckStatus::Failed, "It was interrupted.".into())
                }
            }
        })
    }
}

fn full_grant() -> Grant {
    let all = |item: &str| vec![item.to_owned()];
    Grant { read: all("."), write: all("."), programs: all("*"), network: true, hosts: Vec::new() }
}

fn news(notice: &Notice) -> String {
    let verb = if notice.direction == Direction::Undo { "undid" } else { "restored" };
    format!(
        "The user {verb} the changes made for {:?}, in {}. Read a file again before you rely on it.",
        notice.label,
        some_of(&notice.paths)
    )
}

fn some_of(paths: &[impl AsRef<OsStr>]) -> String {
    let named = paths.iter().take(PATHS_NAMED).map(|path| path.as_ref().to_string_lossy());
    let more = if paths.len() > PATHS_NAMED { " and more" } else { "" };
    named.collect::<Vec<_>>().join(", ") + more
}
