//! Runs a project's compiler in the jail. Build scripts, macros and toolchain files are code, and a
//! stranger or an agent may have written them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use deepreef_jail::{Jail, JailError, Layout, Spec, Stdio, Tier};
use deepreef_tree::{Secrets, Tree};

use crate::error::{AuthorError, Result, at, invalid};
use crate::program::announce;

const TARGET_FOLDER: &str = "CARGO_TARGET_DIR";

/// A jail around one project.
pub struct Builder {
    pub(crate) project: PathBuf,
    /// Where deepreef keeps the compilers that it installs itself.
    pub(crate) compilers: PathBuf,
    /// Whether cargo may have the network, to fetch the crates that it lacks.
    pub may_download: bool,
    target: PathBuf,
    /// Follows the project, so that only the first command waits for a search of it.
    secrets: Secrets,
    jail: Jail,
}

impl Builder {
    /// The layout's workspace is the project.
    pub fn new(mut layout: Layout) -> Result<Self> {
        let (project, compilers) = (layout.workspace.clone(), layout.state.join("compilers"));
        crate::project::manifest_path(&project)?;
        fs::create_dir_all(&compilers).map_err(at(&compilers))?;
        layout.read.push(compilers.clone());
        let mut target = project.join("target");
        if let Some(shared) = env::var_os(TARGET_FOLDER).map(PathBuf::from) {
            let made = fs::create_dir_all(&shared).and_then(|()| path::absolute(&shared));
            target = made.map_err(at(&shared))?;
            layout.write.push(target.clone());
        }
        let tree = Tree::open(&project, &[]).map_err(|why| invalid(&project, why))?;
        let (secrets, jail) = (Secrets::new(&tree), Jail::start(layout)?);
        Ok(Self { project, compilers, may_download: true, target, secrets, jail })
    }

    pub fn tier(&self) -> Tier {
        self.jail.tier()
    }

    /// Runs `command`'s program and arguments in the project, and gives its standard output. What it
    /// prints to standard error is shown, unless `access` is `Probe`.
    pub(crate) async fn run(
        &self,
        command: &Command,
        access: Access,
        remedy: &'static str,
    ) -> Result<String> {
        let program = command.get_program().to_string_lossy().into_owned();
        let spec = Spec {
            argv: [command.get_program()]
                .into_iter()
                .chain(command.get_args())
                .map(OsString::from)
                .collect(),
            env: vec![(TARGET_FOLDER.into(), self.target.clone().into())],
            read: vec![".".into()],
            write: vec![".".into()],
            hide: self.secrets.list(),
            network: access == Access::Network,
            ..Spec::default()
        };
        let broken = |error| at(Path::new(&program))(error);
        let streams = || {
            let (output, (said, stderr)) = (tempfile::tempfile()?, io::pipe()?);
            let (stdin, stdout) = (File::open("/dev/null")?.into(), output.try_clone()?.into());
            Ok((output, said, Stdio { stdin, stdout, stderr: stderr.into() }))
        };
        let (mut output, said, stdio) = streams().map_err(broken)?;
        let child = self.jail.spawn(&spec, stdio).map_err(|error| match error {
            JailError::NotFound(_) => AuthorError::Missing { program: program.clone(), remedy },
            other => other.into(),
        })?;
        let showing = thread::spawn(move || {
            for line in BufReader::new(said).split(b'\n').map_while(io::Result::ok) {
                if access != Access::Probe {
                    announce(String::from_utf8_lossy(&line));
                }
            }
        });
        let status = child.wait().await.map_err(broken)?;
        child.terminate().await.map_err(broken)?;
        showing.join().ok();

        let mut text = String::new();
        output.rewind().and_then(|()| output.read_to_string(&mut text)).map_err(broken)?;
        if status.success() { Ok(text) } else { Err(AuthorError::Failed { program, status }) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Offline,
    /// Offline, and expected to fail at times.
    Probe,
    Network,
}
