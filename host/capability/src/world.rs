//! What the calls of one session share: the files, their history, the gate and the jail.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use deepreef_checkpoint::{self as checkpoint, History, PrivateCopy, Recorder};
use deepreef_config::{FolderTestsFile, Grants};
use deepreef_jail::{Jail, JailError, Layout, Tier, View};
use deepreef_permission::{Confinement, Policy};
use deepreef_protocol::Mode;
use deepreef_tree::{Digest, Ignores, Secrets, Tree};
use ignore::gitignore::Gitignore;
use parking_lot::Mutex;

use crate::WorldError;
use crate::error::{Result, failed};
use crate::files::Index;
use crate::gate::Gate;
use crate::http::Clients;
use crate::process::{Fences, Jobs, Lasting};
use crate::scratch::Scratch;

pub struct Setup {
    pub layout: Layout,
    /// The weakest tier on which commands may run unasked.
    pub accepted: Tier,
    pub policy: Policy,
    pub session_id: String,
    pub session_folder: PathBuf,
    pub project_folder: PathBuf,
    pub undo_bytes: u64,
}

pub struct World {
    /// The real folder, or in locked mode the private copy.
    pub(crate) tree: Tree,
    pub(crate) real: Tree,
    pub(crate) recorder: Box<dyn Recorder>,
    pub(crate) secrets: Secrets,
    pub(crate) index: Arc<Index>,
    pub(crate) fences: Fences,
    pub(crate) gate: Gate,
    pub(crate) jobs: Jobs,
    pub(crate) lasting: Lasting,
    pub(crate) clients: Clients,
    /// Digests of the declarations that have passed the gate.
    pub(crate) consented: Mutex<HashSet<String>>,
    pub session_id: String,
    /// The version of each file that the model was last shown.
    pub(crate) seen: Mutex<HashMap<PathBuf, Digest>>,
    /// What the current task may not change.
    pub(crate) protected: Mutex<HashMap<Vec<String>, Gitignore>>,
    /// The checks that have passed the gate in this run.
    pub(crate) approved_checks: Mutex<HashSet<String>>,
    pub(crate) folder_tests: FolderTestsFile,
    pub(crate) scratch: Mutex<Option<Scratch>>,
    /// Those of the user's shell and git, where the workspace holds the home folder.
    pub(crate) startup_files: Vec<PathBuf>,
    layout: Layout,
    accepted: Mutex<Tier>,
    /// Started for the first command, unless the private copy needs it sooner.
    jail: OnceLock<Result<Jail, String>>,
}

/// The real workspace. The state folder is left out, in case it lies inside.
pub fn real_tree(workspace: &Path, state: &Path) -> Result<Tree, deepreef_tree::Error> {
    Tree::open(workspace, &[state.to_owned()])
}

pub fn history(real: &Tree, project_folder: &Path, undo_bytes: u64) -> History {
    History::open(real, &project_folder.join("history"), undo_bytes)
}

/// A session remembers what was secret, so that getting a file tracked does not uncover it.
pub fn secrets(real: &Tree, session_folder: &Path) -> Result<Secrets, deepreef_tree::Error> {
    Secrets::remembering(real, &session_folder.join("secrets"))
}

pub fn private_folder(session_folder: &Path) -> PathBuf {
    session_folder.join("private")
}

impl World {
    pub fn new(setup: Setup) -> Result<Arc<Self>, WorldError> {
        let Setup {
            mut layout,
            accepted,
            policy,
            session_id,
            session_folder,
            project_folder,
            undo_bytes,
        } = setup;
        let mut excluded = layout.private_files();
        excluded.push(layout.state.clone());
        let real = Tree::open(&layout.workspace, &excluded)?;
        Ignores::check_size(&real)?;
        let fences = Fences::new(&real, &policy);
        let (secrets, jail) = (secrets(&real, &session_folder)?, OnceLock::new());

        let (tree, recorder): (_, Box<dyn Recorder>) = if policy.mode == Mode::Locked {
            // What an untrusted folder's commands put in a cache must not reach a trusted run.
            layout.cache = session_folder.join("cache");
            let (copy, started) =
                open_private(&real, &private_folder(&session_folder), &secrets, &fences, &layout)?;
            jail.get_or_init(|| Ok(started));
            (copy.tree()?, Box::new(copy))
        } else {
            (real.clone(), Box::new(history(&real, &project_folder, undo_bytes)))
        };
        Ok(Arc::new(Self {
            fences,
            startup_files: startup_files(&real, &layout),
            gate: Gate::new(
                policy,
                Grants::in_folder(&session_folder),
                Grants::in_folder(&project_folder),
            )?,
            index: Arc::default(),
            jobs: Jobs::default(),
            lasting: Lasting::default(),
            clients: Clients::default(),
            consented: Mutex::default(),
            seen: Mutex::default(),
            protected: Mutex::default(),
            approved_checks: Mutex::default(),
            folder_tests: FolderTestsFile::in_folder(&project_folder),
            scratch: Mutex::default(),
            tree,
            real,
            recorder,
            secrets,
            session_id,
            layout,
            accepted: Mutex::new(accepted),
            jail,
        }))
    }

    /// Whether the user's rules leave the tool no use at all.
    pub fn denies_tool(&self, tool: &str) -> bool {
        self.gate.policy().denies_tool(tool)
    }

    /// Takes effect at the next effect. Locked mode is a world of its own, so it is neither entered nor left.
    pub fn set_terms(&self, mode: Mode, accepted: Tier) {
        *self.accepted.lock() = accepted;
        self.gate.change(|policy| {
            if policy.mode != Mode::Locked && mode != Mode::Locked {
                policy.mode = mode;
            }
        });
        self.lasting.keep_to(self.is_read_only());
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.gate.policy().mode == Mode::ReadOnly
    }

    pub fn forget_grants(&self) {
        self.gate.change(|policy| policy.remembered.clear());
    }

    pub(crate) fn jail(&self) -> Result<&Jail> {
        let jail = self
            .jail
            .get_or_init(|| Jail::start(self.layout.clone()).map_err(|error| error.to_string()));
        jail.as_ref().map_err(failed)
    }

    /// What commands call the workspace. `None` if no command can run.
    pub fn jailed_workspace(&self) -> Option<&Path> {
        self.jail().ok().map(Jail::workspace)
    }

    /// The jail, once the gate knows how far it can be relied on.
    pub(crate) fn assessed_jail(&self) -> Result<&Jail> {
        let jail = self.jail()?;
        let accepted = jail.tier() >= *self.accepted.lock();
        self.gate.set_confinement(match jail.tier() {
            Tier::Namespaces => Confinement::Full,
            Tier::Landlock | Tier::Seatbelt => Confinement::Weak { accepted },
            Tier::None => Confinement::None { accepted },
        });
        Ok(jail)
    }

    pub(crate) fn is_protected(&self, path: &Path) -> bool {
        self.protected
            .lock()
            .values()
            .any(|globs| globs.matched_path_or_any_parents(path, false).is_ignore())
    }
}

/// Of a link, both its name and what it leads to.
fn startup_files(real: &Tree, layout: &Layout) -> Vec<PathBuf> {
    if real.resolve(&layout.home).is_err() {
        return Vec::new();
    }
    let names = |path: PathBuf| [real.resolve_name(&path), real.resolve(&path)];
    layout.startup_files().flat_map(names).flatten().collect()
}

/// The session's private copy, mounted: an overlay where the jail can make one, and otherwise a plain copy.
fn open_private(
    real: &Tree,
    folder: &Path,
    secrets: &Secrets,
    fences: &Fences,
    layout: &Layout,
) -> Result<(PrivateCopy, Jail), WorldError> {
    let mount = |copy: PrivateCopy| -> Result<_, WorldError> {
        let view = match copy.layout() {
            checkpoint::Layout::Overlay { upper, work } => View::Overlay { upper, work },
            checkpoint::Layout::Plain { files } => View::Copy(files),
        };
        let jail = Jail::start(Layout { view, ..layout.clone() })?;
        if let Some(merged) = jail.view() {
            copy.set_mounted(&real.through(merged.try_clone_to_owned()?));
        }
        Ok((copy, jail))
    };
    if let Some(earlier) = PrivateCopy::open(real, folder)? {
        return mount(earlier);
    }
    match mount(PrivateCopy::create_overlay(real, folder)?) {
        Err(WorldError::Jail(JailError::NoOverlay(why))) => {
            tracing::info!(why, "copying the workspace");
            PrivateCopy::discard(folder)?;
            mount(PrivateCopy::create_plain(real, folder, secrets, fences.unreadable())?)
        }
        mounted => mounted,
    }
}
