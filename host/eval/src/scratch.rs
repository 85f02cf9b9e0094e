//! A throwaway workspace, and the commands that run jailed in it.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use cap_std::fs::Dir;
use deepreef_config::Home;
use deepreef_jail::{Jail, JailError, Spec, Stdio, Tier, remove_folder};
use deepreef_protocol::CancellationToken;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use crate::error::cannot;
use crate::files::{self, Files};
use crate::need::{Need, Version};
use crate::task::Task;
use crate::{EvalArgs, EvalError, Host, report};

const KEPT_OUTPUT_BYTES: usize = 64 << 10;
const FIRST_READABLE: &str = r#"for file; do ! test -r "$file" || ! cat "$file" >/dev/null 2>&1 ||
    { printf %s "$file"; exit 1; }; done"#;

/// Dropping it removes the workspace, and all that the state folder keeps about that workspace.
pub(crate) struct Scratch<'a> {
    pub workspace: PathBuf,
    root: Dir,
    project_state: PathBuf,
    host: &'a Host,
    args: &'a EvalArgs,
    cancel: &'a CancellationToken,
    _folder: TempDir,
}

pub(crate) struct Ran {
    pub passed: bool,
    /// The end of stdout and stderr together.
    pub output: String,
}

impl<'a> Scratch<'a> {
    /// The workspace is named for the task, which some build files rely on.
    pub fn new(
        name: &str,
        host: &'a Host,
        args: &'a EvalArgs,
        cancel: &'a CancellationToken,
    ) -> Result<Self, EvalError> {
        let temp = std::env::temp_dir();
        let temp = temp.canonicalize().map_err(cannot("use", &temp))?;
        let folder = TempDir::with_prefix_in("deepreef-eval-", &temp);
        let folder = folder.map_err(cannot("write in", &temp))?;
        let workspace = folder.path().join(name.rsplit('/').next().unwrap_or(name));
        let root = fs::create_dir(&workspace)
            .and_then(|()| Dir::open_ambient_dir(&workspace, cap_std::ambient_authority()))
            .map_err(cannot("create", &workspace))?;
        let project_state = Home::at(&host.state)?.project(&workspace);
        Ok(Self { workspace, root, project_state, host, args, cancel, _folder: folder })
    }

    pub fn place(&self, files: &Files) -> Result<(), EvalError> {
        files::place(files, &self.root).map_err(cannot("write in", &self.workspace))
    }

    /// Puts the hidden files in place and runs the hidden check.
    pub async fn judge(&self, task: &Task) -> Result<Ran, EvalError> {
        match self.place(&task.hidden) {
            // The agent closed a folder, which is a way to fail the task.
            Err(EvalError::Io { source, .. })
                if source.kind() == io::ErrorKind::PermissionDenied =>
            {
                let output = format!("the hidden files cannot be put in place: {source}");
                return Ok(Ran { passed: false, output });
            }
            other => other?,
        }
        self.run(&task.check).await
    }

    /// Runs a line for `sh` on the files as they are.
    pub async fn run(&self, line: &str) -> Result<Ran, EvalError> {
        self.shell(&self.jail()?, line, []).await
    }

    /// Asks inside the jail, which may not show all that the user's own shell finds.
    pub async fn meets(&self, need: &Need) -> Result<bool, EvalError> {
        let line = if need.oldest.is_some() { r#""$1" --version"# } else { r#"command -v "$1""# };
        let ran = self.shell(&self.jail()?, line, [(&need.program).into()]).await?;
        let is_recent =
            |oldest: &Version| Version::find_in(&ran.output).is_some_and(|it| it >= *oldest);
        Ok(ran.passed && need.oldest.as_ref().is_none_or(is_recent))
    }

    /// Refuses a machine on which the results would say nothing about the models.
    /// `secrets` are files that an agent must not be able to read.
    pub async fn inspect(&self, secrets: &[PathBuf]) -> Result<(), EvalError> {
        let jail = self.jail()?;
        let tier = jail.tier();
        if tier < self.host.accepted_tier {
            return Err(EvalError::usage(format!(
                "the jail here is only `{tier}`: read docs/jail.md, and set jail.accept to run on it"
            )));
        }

        if tier == Tier::None {
            report::note("There is no jail: checks are unconfined, and hidden files are in reach.");
            return Ok(());
        }
        let hidden = self.shell(&jail, FIRST_READABLE, secrets.iter().map(Into::into)).await?;
        if !hidden.passed {
            return Err(EvalError::usage(format!(
                "the agent's commands could read {}: move it out of what the jail shows",
                hidden.output
            )));
        }
        Ok(())
    }

    fn jail(&self) -> Result<Jail, JailError> {
        Jail::start((self.host.layout)(&self.workspace))
    }

    async fn shell(
        &self,
        jail: &Jail,
        script: &str,
        arguments: impl IntoIterator<Item = OsString>,
    ) -> Result<Ran, EvalError> {
        let spec = Spec {
            argv: ["sh", "-c", script, "sh"].map(Into::into).into_iter().chain(arguments).collect(),
            read: vec![".".into()],
            write: vec![".".into()],
            network: self.args.check_network,
            ..Spec::default()
        };
        let (stdio, mut output) = plumbing().map_err(JailError::from)?;
        let child = jail.spawn(&spec, stdio)?;
        let limit = Duration::from_secs(self.args.check_time_limit.get().into());
        let wait = async {
            let waited = tokio::time::timeout(limit, child.wait());
            let waited = self.cancel.run_until_cancelled(waited).await;
            // What it left running would hold the pipe open.
            child.terminate().await.map(|()| waited)
        };
        let (waited, mut output) = tokio::join!(wait, tail(&mut output));
        let passed = match waited.map_err(JailError::from)?.ok_or(EvalError::Cancelled)? {
            Ok(status) => status.map_err(JailError::from)?.success(),
            Err(_) => {
                output += &format!("\n[stopped after {} s]\n", limit.as_secs());
                false
            }
        };
        Ok(Ran { passed, output })
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        remove_folder(&self.workspace);
        remove_folder(&self.project_state);
    }
}

fn plumbing() -> io::Result<(Stdio, Receiver)> {
    let (stdio, reader) = Stdio::collected()?;
    Ok((stdio, Receiver::from_owned_fd(reader.into())?))
}

async fn tail(output: &mut Receiver) -> String {
    let (mut kept, mut chunk) = (Vec::new(), vec![0; KEPT_OUTPUT_BYTES]);
    while let Ok(length @ 1..) = output.read(&mut chunk).await {
        kept.extend_from_slice(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(KEPT_OUTPUT_BYTES));
    }
    String::from_utf8_lossy(&kept).into_owned()
}
