//! From a command to a process: the gate, then the checkpoint, then the jail.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use deepreef_jail::{Child, JailError, Spec, Stdio, Tier};
use deepreef_permission::{self as permission, Access, Effect};
use deepreef_protocol::{Action, Subject, ToolErrorKind};

use super::lasting::Term;
use super::{Command, Program};
use crate::Call;
use crate::call::Owner;
use crate::error::{Result, failed, from_checkpoint};
use crate::files::name;
use crate::gate::Permit;
use crate::scratch::Site;

/// Models write bash. Where there is none, `sh` runs most of it.
static SHELL: LazyLock<&str> = LazyLock::new(|| {
    let places =
        ["/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash", "/run/current-system/sw/bin/bash"];
    places.into_iter().find(|place| std::path::Path::new(place).exists()).unwrap_or("/bin/sh")
});

/// What a call has started that must not outlast it.
#[derive(Default)]
pub struct Foreground {
    children: Vec<Arc<Child>>,
    pub(super) jobs: Vec<u32>,
    /// Changes to files are being put down to these commands.
    is_window_open: bool,
}

/// A command that has passed the gate, and what it may reach.
pub struct Launch<'a> {
    pub program: &'a Program,
    /// For the record, which must hold no secret that was filled in.
    pub shown: String,
    pub read: &'a [String],
    pub write: &'a [String],
    pub env: Vec<(OsString, OsString)>,
    pub network: bool,
    pub unconfined: bool,
    pub background: bool,
}

impl Program {
    fn argv(&self) -> Vec<OsString> {
        match self {
            Self::Shell(line) => [*SHELL, "-c", line].map(OsString::from).into(),
            Self::Check(line) => [*SHELL, "-o", "pipefail", "-c", line].map(OsString::from).into(),
            Self::Argv(argv) => argv.iter().map(OsString::from).collect(),
        }
    }

    pub(crate) fn shown(&self) -> String {
        match self {
            Self::Shell(line) | Self::Check(line) => line.clone(),
            Self::Argv(argv) => format!("{argv:?}"),
        }
    }
}

impl Call {
    pub(super) async fn launch(
        &self,
        command: &Command,
        stdio: Stdio,
        background: bool,
    ) -> Result<(Arc<Child>, Spec)> {
        let _paused = self.pause();
        let (Command { program, network, unconfined }, grant) = (command, &self.authority.grant);
        self.world.assessed_jail()?;
        self.close_idle_window()?;

        let asked = match program {
            Program::Shell(line) | Program::Check(line) => permission::Program::Shell(line),
            Program::Argv(argv) => permission::Program::Argv(argv),
        };
        let effect = Effect::Command { program: asked, network: *network, unconfined: *unconfined };
        let permit = self.permit(effect, || Subject::Command { command: program.shown() }).await?;
        let (network, unconfined) = (*network, *unconfined);
        let launch = Launch {
            program,
            shown: program.shown(),
            read: &grant.read,
            write: &grant.write,
            env: Vec::new(),
            network,
            unconfined,
            background,
        };
        self.spawn(launch, &permit, stdio, None)
    }

    /// For a declared program, which has passed the gate as a whole.
    pub(crate) fn launch_permitted(
        &self,
        launch: Launch,
        permit: &Permit,
        stdio: Stdio,
    ) -> Result<(Arc<Child>, Spec)> {
        let is_held_back =
            launch.background && !launch.write.is_empty() && self.world.is_read_only();
        self.spawn(launch, permit, stdio, is_held_back.then_some(Term::WhileReadOnly))
    }

    /// `idle_term` is how long it may last if it cannot write.
    fn spawn(
        &self,
        launch: Launch,
        permit: &Permit,
        stdio: Stdio,
        idle_term: Option<Term>,
    ) -> Result<(Arc<Child>, Spec)> {
        let (world, Launch { program, shown, read, write, env, network, unconfined, background }) =
            (&self.world, launch);
        let jail = world.jail()?;
        // The mode may have changed while the user was being asked.
        let may_write = permit.access != Access::ReadOnly && !world.is_read_only();
        let (mut hide, protect) = world.fences.paths();
        hide.extend(
            world.secrets.list().into_iter().filter(|secret| !self.may_read(&name(secret), true)),
        );
        let mut spec = Spec {
            argv: program.argv(),
            env,
            read: read.iter().map(PathBuf::from).collect(),
            write: write.iter().filter(|_| may_write).map(PathBuf::from).collect(),
            hide,
            protect,
            network,
            git_write: may_write && permit.access == Access::GitWrite,
            on_scratch_layer: self.site == Site::ScratchLayer,
            unconfined,
        };
        if let Site::ScratchCopy(copy) = &self.site {
            let enter = ["/bin/sh", "-c", r#"cd "$0" && exec "$@""#].map(OsString::from);
            spec.argv.splice(0..0, enter.into_iter().chain([copy.into()]));
            spec.write.clear();
        }
        if matches!(program, Program::Check(_)) {
            // A check that nobody asked for must not litter the folder, nor run a stale copy of a file.
            spec.env.push(("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
        }
        let is_scratch = self.site != Site::Workspace;

        let mut foreground = self.foreground.lock();
        let can_write = may_write || unconfined || jail.tier() == Tier::None;
        let is_recorded = can_write && self.owner != Owner::User && !is_scratch;
        if is_recorded && background {
            world.recorder.before_job().map_err(from_checkpoint)?;
        } else if is_recorded && !foreground.is_window_open {
            world.recorder.before_command().map_err(from_checkpoint)?;
            foreground.is_window_open = true;
        }
        let child = Arc::new(jail.spawn(&spec, stdio).map_err(|error| match error {
            JailError::NotFound(_) => ToolErrorKind::NotFound.because(format!("{error}.")),
            JailError::Refused(why) => ToolErrorKind::Denied.because(why),
            other => failed(other),
        })?);
        if !background {
            foreground.children.push(Arc::clone(&child));
        }
        let term = match (may_write && is_recorded, background) {
            (true, true) => Some(Term::UntilReadOnly),
            (true, false) => Some(Term::Leftovers),
            (false, _) => idle_term,
        };
        if let Some(term) = term {
            world.lasting.add(&child, term);
            // In case the mode changed just now.
            world.lasting.keep_to(world.is_read_only());
        }
        if is_recorded {
            // Also one in the foreground, which may leave processes behind.
            let job = Arc::clone(&child);
            world.recorder.follow_job(Box::new(move || job.is_running()));
        }
        if !is_scratch {
            self.record(permit, Action::Started { command: shown });
        }
        Ok((child, spec))
    }

    /// Counts what changes until the call ends as its doing, though a running server makes the changes.
    pub fn answer_for_server(&self) {
        if !self.world.is_read_only() {
            // After a failure they still count as the server's, and the receipt says `no undo`.
            self.foreground.lock().is_window_open = self.world.recorder.before_command().is_ok();
        }
    }

    /// Records what the call's commands changed, once none is running. What changes after this is
    /// somebody else's, and undo leaves it alone.
    pub(crate) fn close_idle_window(&self) -> Result<()> {
        let mut foreground = self.foreground.lock();
        foreground.children.retain(|child| child.status().is_none());
        if foreground.children.is_empty() && std::mem::take(&mut foreground.is_window_open) {
            let changed = self.world.recorder.after_command().map_err(from_checkpoint)?;
            self.written.lock().extend(changed.iter().map(|path| name(path).into_owned()));
        }
        Ok(())
    }

    pub(crate) async fn end_foreground(&self) {
        let (children, jobs) = {
            let mut foreground = self.foreground.lock();
            (std::mem::take(&mut foreground.children), std::mem::take(&mut foreground.jobs))
        };
        for child in children.iter().filter(|child| child.status().is_none()) {
            if let Err(error) = child.terminate().await {
                tracing::warn!(%error, "cannot end a command");
            }
        }
        self.world.jobs.forget(&jobs);
        self.world.lasting.keep_to(self.world.is_read_only());
        if let Err(error) = self.close_idle_window() {
            self.caller.warn(format!("Undo may not cover what the last command changed: {error}"));
        }
    }
}
