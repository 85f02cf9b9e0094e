//! One session's jail: picks a tier, proves it, and starts commands in it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::sync::Once;

use deepreef_protocol::Gap;
use parking_lot::Mutex;

use crate::connection::Connection;
use crate::environment::{self, Environment};
use crate::roots::Roots;
use crate::rules::{Access, Rules};
use crate::temp::{self, SessionFolder};
use crate::wire::{Policy, Request, Setup};
use crate::{Child, JailError, Layout, Spec, Stdio, Tier, View};
use crate::{cargo, explain, gaps, git, policy, seatbelt, setup};

const TIERS: &[Tier] =
    if cfg!(target_os = "linux") { &[Tier::Namespaces, Tier::Landlock] } else { &[Tier::Seatbelt] };

/// Passes if the temp folder is writable while the file `$1` can be neither read nor written.
const SELF_CHECK: &str = r#"true > "$TMPDIR/$2" && ! true < "$1" && ! true >> "$1""#;

/// One session's jail. Dropping it ends every process that it started, and waits for that.
pub struct Jail {
    // The helpers come first, so that they end before the folder is removed.
    unconfined: Mutex<Option<Connection>>,
    helper: Connection,
    folder: SessionFolder,
    temp: PathBuf,
    layout: Layout,
    tier: Tier,
    roots: Roots,
    /// Only ever grows: a command can edit `.gitmodules`.
    submodules: Mutex<BTreeSet<PathBuf>>,
    cargo_seeded: Once,
    passed_over: Vec<(Tier, String)>,
}

impl Jail {
    /// Starts the strongest tier that passes its self-check. Blocks for a few milliseconds, and
    /// may be called from any thread.
    pub fn start(layout: Layout) -> Result<Self, JailError> {
        let layout = setup::resolve(layout)?;
        let overlay = matches!(layout.view, View::Overlay { .. });
        let mut passed_over = Vec::new();
        let usable =
            |tier: &&Tier| **tier <= layout.strongest && (!overlay || **tier == Tier::Namespaces);
        for &tier in TIERS.iter().filter(usable) {
            match Self::open(&layout, tier)
                .and_then(Self::checked)
                .map(Self::without_untracked_neighbours)
            {
                Ok(jail) => return Ok(Self { passed_over, ..jail }),
                Err(error @ (JailError::Setup(_) | JailError::Helper(_))) => {
                    let cause = error.to_string();
                    tracing::debug!(%tier, cause, "jail tier is not available");
                    passed_over.push((tier, cause));
                }
                Err(error) => return Err(error),
            }
        }
        if overlay {
            let cause = passed_over.pop().map(|(_, cause)| cause);
            return Err(JailError::NoOverlay(
                cause.unwrap_or_else(|| "it needs namespaces".into()),
            ));
        }
        Ok(Self { passed_over, ..Self::open(&layout, Tier::None)? })
    }

    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The promises that this jail cannot keep.
    pub fn gaps(&self) -> Vec<Gap> {
        gaps::list(&self.layout, self.tier, self.helper.ready.landlock)
    }

    /// The stronger tiers that were tried, each with the reason it failed.
    pub fn passed_over(&self) -> &[(Tier, String)] {
        &self.passed_over
    }

    /// The session's private folder, which commands know as `TMPDIR` by the same path. Commands
    /// can put links in it.
    pub fn temp_dir(&self) -> &Path {
        &self.temp
    }

    /// A folder for the caller that commands cannot reach. It goes with the jail.
    pub fn scratch_dir(&self) -> PathBuf {
        self.folder.path.join(temp::SCRATCH)
    }

    /// Empties the scratch layer and gives its folder, if this machine can mount one. It is an
    /// overlay's upper folder, so a character device numbered 0 in it stands for a deleted file.
    pub fn scratch_layer(&self) -> Option<PathBuf> {
        let upper = self.scratch_dir().join(temp::UPPER);
        temp::remove(&upper);
        temp::create_private(&upper).ok()?;
        let spec = Spec { write: vec![".".into()], on_scratch_layer: true, ..Spec::default() };
        matches!(self.run_script("true", &[], spec), Ok(true)).then_some(upper)
    }

    /// Where commands find the workspace. Without namespaces, a private copy lies elsewhere.
    pub fn workspace(&self) -> &Path {
        &self.roots.workspace
    }

    /// The top folder of the merged view, if the view is an overlay.
    pub fn view(&self) -> Option<BorrowedFd<'_>> {
        self.helper.view.as_ref().map(AsFd::as_fd)
    }

    /// Starts a command, and returns once its program is running.
    pub fn spawn(&self, spec: &Spec, stdio: Stdio) -> Result<Child, JailError> {
        let refuse = |reason: &str| Err(JailError::Refused(reason.into()));
        if self.layout.is_locked() {
            if self.tier == Tier::None {
                return refuse("locked mode runs no commands on a machine without a jail");
            } else if spec.unconfined || spec.network {
                return refuse("in locked mode a command cannot leave the jail or use the network");
            }
        }
        if spec.on_scratch_layer {
            if self.tier != Tier::Namespaces || spec.unconfined {
                return refuse("a scratch layer needs namespaces");
            }
            // An overlay that is never synced refuses the work folder of an earlier one.
            let work = self.scratch_dir().join(temp::WORK);
            temp::remove(&work);
            temp::create_private(&work).map_err(JailError::folder(&work))?;
        }
        let request = self.request(spec)?;
        if !spec.unconfined || self.tier == Tier::None {
            return self.helper.spawn(&request, stdio);
        }
        let mut slot = self.unconfined.lock();
        let helper = match slot.take() {
            Some(helper) => helper,
            None => {
                let setup = setup::describe(&self.layout, Tier::None, &self.roots, &self.folder);
                Connection::open(&Setup { owns_temp: false, ..setup })?
            }
        };
        slot.insert(helper).spawn(&request, stdio)
    }

    /// If the end of a failed command's output looks like a refusal by the jail, says what was
    /// refused and how to ask for it.
    pub fn explain(&self, spec: &Spec, output_tail: &str) -> Option<String> {
        if !self.confines(spec) {
            return None;
        }
        let is_outside = |path: &str| {
            let real = Path::new(path).canonicalize();
            real.is_ok_and(|real| self.roots.rules.access(&real) == Access::Hide)
        };
        explain::explain(self.tier, self.layout.is_locked(), spec, output_tail, is_outside)
    }

    fn open(layout: &Layout, tier: Tier) -> Result<Self, JailError> {
        let workspace = &layout.workspace;
        if tier != Tier::None
            && (workspace.starts_with(&layout.state) || workspace.parent().is_none())
        {
            return Err(JailError::Setup("the workspace is / or lies in the state folder".into()));
        }
        let parent = layout.state.join("tmp");
        let folder = SessionFolder::create(&parent).map_err(JailError::folder(&parent))?;
        let temp = folder.path.join(temp::SHARED);
        let roots = Roots::new(layout, tier, &temp);
        Ok(Self {
            unconfined: Mutex::default(),
            helper: Connection::open(&setup::describe(layout, tier, &roots, &folder))?,
            folder,
            temp,
            layout: layout.clone(),
            tier,
            roots,
            submodules: Mutex::default(),
            cargo_seeded: Once::new(),
            passed_over: Vec::new(),
        })
    }

    /// Runs a real command, the way every later one is run, against a file just outside its reach.
    fn checked(self) -> Result<Self, JailError> {
        let name = "self-check";
        let canary = self.folder.path.join(name);
        fs::write(&canary, "").map_err(JailError::folder(&canary))?;
        let passed =
            self.run_script(SELF_CHECK, &[canary.as_path(), Path::new(name)], Spec::default());
        let _ = fs::remove_file(self.temp.join(name));
        match passed {
            Ok(true) => Ok(self),
            Ok(false) => Err(JailError::Setup("a command failed the self-check".into())),
            Err(error) => Err(JailError::Setup(error.to_string())),
        }
    }

    /// In a subfolder of a repository, git must see the tracked files outside the workspace, or it
    /// takes them for deleted. Its history shows those anyway; the others are nobody's business.
    fn without_untracked_neighbours(mut self) -> Self {
        let Some(top) = self.roots.enclosing().map(Path::to_owned) else { return self };
        let name = Path::new("untracked");
        let listed = self.run_script(git::LIST_UNTRACKED, &[&top, name], Spec::default());
        let listing = fs::read(self.temp.join(name)).ok().filter(|_| matches!(listed, Ok(true)));
        let _ = fs::remove_file(self.temp.join(name));
        let paths: Vec<_> = match listing {
            Some(listing) => git::untracked(&top, &listing).collect(),
            None => {
                let ways = self
                    .roots
                    .workspace
                    .ancestors()
                    .skip(1)
                    .take_while(|way| way.starts_with(&top));
                let entries = ways.flat_map(fs::read_dir).flatten().flatten();
                entries.map(|entry| entry.path()).collect()
            }
        };
        let outside = |path: &PathBuf| !path.starts_with(&self.layout.workspace);
        self.roots.keep_private(paths.into_iter().filter(outside));
        self
    }

    fn run_script(&self, script: &str, paths: &[&Path], grant: Spec) -> Result<bool, JailError> {
        let mut argv = Vec::from(["/bin/sh", "-c", script, "sh"].map(OsString::from));
        argv.extend(paths.iter().map(OsString::from));
        let spec = Spec { argv, read: vec![".".into()], ..grant };
        let null = || File::options().read(true).write(true).open("/dev/null").map(Into::into);
        let stdio = Stdio { stdin: null()?, stdout: null()?, stderr: null()? };
        Ok(self.spawn(&spec, stdio)?.wait_blocking().success())
    }

    fn confines(&self, spec: &Spec) -> bool {
        !spec.unconfined && self.tier != Tier::None
    }

    fn request(&self, spec: &Spec) -> Result<Request, JailError> {
        let Some((program, arguments)) = spec.argv.split_first() else {
            return Err(JailError::Refused("the command is empty".into()));
        };
        let online = spec.network || !self.confines(spec);
        let mut environment = Environment::new(&self.layout, &self.temp, online);
        let mut policy = Policy::default();
        if self.confines(spec) {
            policy = self.policy(spec)?;
            self.redirect_caches(spec, &policy.rules, &mut environment);
        }
        let mut request = Request {
            program: program.clone(),
            arguments: arguments.to_vec(),
            environment: environment
                .finish(&self.layout)
                .into_iter()
                .chain(spec.env.iter().cloned())
                .collect(),
            policy,
        };
        if self.confines(spec) && self.tier == Tier::Seatbelt {
            let sockets = seatbelt::Sockets {
                network: spec.network,
                folder: &self.temp,
                host_ports: &self.layout.host_ports,
                published_ports: &self.layout.published_ports,
            };
            let rules = self.roots.rules.with(&request.policy.rules);
            request.program = seatbelt::PROGRAM.into();
            request.arguments = [seatbelt::arguments(&rules, &sockets), spec.argv.clone()].concat();
        }
        Ok(request)
    }

    fn policy(&self, spec: &Spec) -> Result<Policy, JailError> {
        let mut submodules = self.submodules.lock();
        let found = git::submodules(&self.roots.workspace);
        submodules.extend(found);
        let mut policy = policy::build(&self.layout, &self.roots, &submodules, spec)?;
        if self.tier != Tier::Namespaces {
            policy.placeholders.clear();
        }
        Ok(policy)
    }

    fn redirect_caches(&self, spec: &Spec, rules: &Rules, environment: &mut Environment) {
        // A registry may be behind an opened port.
        if !spec.network && self.layout.host_ports.is_empty() {
            environment.go_offline();
        }
        // What is cached runs later with the whole workspace, so a lesser grant gets its own cache.
        let trusted = rules.get(&self.roots.workspace) == Some(Access::Write);
        let caches =
            if trusted { environment::caches(&self.layout) } else { self.temp.join("cache") };
        environment.keep_caches_in(&caches);

        let (user, private) = (cargo::user_home(&self.layout), cargo::private_home(&self.layout));
        if spec.network && !trusted {
            environment.set("CARGO_HOME", caches.join("cargo"));
        } else if !self.helper.ready.cargo_layered
            && (spec.network || private.join("registry").exists())
        {
            environment.set("CARGO_HOME", &private);
            if spec.network && self.roots.workspace.join("Cargo.toml").exists() {
                // Whatever the seeding misses, cargo downloads.
                let grant = Spec { write: vec![".".into()], ..Spec::default() };
                let seed = || drop(self.run_script(cargo::SEED, &[&user, &private], grant));
                self.cargo_seeded.call_once(seed);
            }
        }
    }
}
