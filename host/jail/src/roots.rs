//! What exists for commands outside the workspace: the system, toolchains and little else.

use std::path::{Component, Path, PathBuf};

use crate::git::{self, Repository};
use crate::rules::{Access, Rules};
use crate::wire::WirePath;
use crate::{Layout, Tier, View, cargo, environment};

#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys",
    "/etc/resolv.conf", "/var/lib/dpkg", "/nix/store", "/gnu/store", "/run/current-system",
    "/snap", "/home/linuxbrew/.linuxbrew",
    "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library/Developer",
    "/Library/Frameworks", "/Library/Java", "/Library/Apple", "/Applications/Xcode.app",
    "/var/db/timezone", "/var/select",
];

const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// Under the home folder.
#[rustfmt::skip]
const TOOLCHAINS: &[&str] = &[
    ".config/git/ignore", ".config/git/attributes", ".rustup", ".nvm", ".volta", ".bun/bin",
    ".pyenv", ".rbenv", ".asdf", ".tool-versions", ".sdkman/candidates", ".ghcup", ".local/lib",
    ".local/pipx", ".local/share/pipx", ".local/share/uv/python", ".local/share/uv/tools",
    ".local/share/fnm", ".local/share/mise",
];

/// What the programs in a `bin` folder expect beside it.
const BESIDE_BIN: &[&str] = &["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/// Root owns these, so dropping its capabilities does not close them.
#[rustfmt::skip]
const ROOT_SECRETS: &[&str] = &[
    "/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private",
];

/// The kernel's own limit on links in one path.
const MAX_LINKS: usize = 40;

pub(crate) struct Roots {
    /// Where commands find the workspace.
    pub workspace: PathBuf,
    /// The most that any command may reach.
    pub rules: Rules,
    pub links: Vec<(WirePath, WirePath)>,
    /// Hidden anew for each command, since saving such a file replaces it.
    pub private: Vec<PathBuf>,
    /// Writable only along with the whole workspace.
    pub writable: Vec<PathBuf>,
    /// The roots from the user's config, which no default overrides.
    configured: Vec<PathBuf>,
    pub repository: Option<Repository>,
}

impl Roots {
    pub fn new(layout: &Layout, tier: Tier, temp: &Path) -> Self {
        let workspace = match &layout.view {
            View::Copy(copy) if tier != Tier::Namespaces => copy,
            _ => &layout.workspace,
        };
        let mut roots = Self {
            workspace: workspace.clone(),
            rules: Rules::default(),
            links: Vec::new(),
            private: Vec::new(),
            configured: Vec::new(),
            writable: vec![environment::caches(layout)],
            // A copy that lies elsewhere is not part of a repository above the real workspace.
            repository: Repository::around(&layout.workspace, &layout.home)
                .filter(|found| found.top == layout.workspace || *workspace == layout.workspace),
        };
        if let Some(home) = layout.variable("HOME") {
            roots.follow(Path::new(home), |_| true);
        }
        // It may lie in a system folder, and only parts of it are for commands.
        if let Ok(cargo_home) = cargo::user_home(layout).canonicalize()
            && !cargo_home.starts_with(&layout.workspace)
        {
            roots.rules.set(cargo_home, Access::Hide);
        }
        for path in defaults(layout) {
            // A link in the workspace is the project's word, and must not open what it points to.
            if let Some(real) = roots.follow(&path, |step| !step.starts_with(&layout.workspace))
                && !layout.home.starts_with(&real)
            {
                roots.show(&real);
            }
        }
        for device in DEVICES {
            roots.rules.set(device, Access::Write);
        }
        if let Some(repository) = roots.repository.clone() {
            roots.show(&repository.top);
            if !repository.common.starts_with(&layout.workspace) {
                let access = if layout.is_locked() { Access::Read } else { Access::Write };
                roots.rules.set(repository.common, access);
            }
        }
        roots.rules.hide(&layout.workspace);
        roots.rules.hide(&layout.state);
        roots.rules.set(workspace, Access::Write);
        roots.add_configured(layout);
        roots.rules.set(environment::caches(layout), Access::Write);
        roots.rules.set(temp, Access::Write);
        roots.keep_private(credentials(layout));
        roots
    }

    /// Hides `paths` from every command, apart from those that the user asked for.
    pub fn keep_private(&mut self, paths: impl Iterator<Item = PathBuf>) {
        let wanted = || self.configured.iter().chain([&self.workspace]);
        let paths = paths
            .filter(|path| self.rules.access(path) != Access::Hide)
            .filter(|path| !wanted().any(|root| root.starts_with(path)));
        self.private.extend(paths);
    }

    /// The top of the repository, if that lies above the workspace and is shown only for git's sake.
    pub fn enclosing(&self) -> Option<&Path> {
        let top = &self.repository.as_ref()?.top;
        let asked_for = self.configured.iter().any(|root| top.starts_with(root));
        (self.workspace.parent()?.starts_with(top) && !asked_for).then_some(top)
    }

    fn show(&mut self, path: &Path) {
        if self.rules.access(path) == Access::Hide {
            self.rules.set(path, Access::Read);
        }
    }

    fn add_configured(&mut self, layout: &Layout) {
        let read = layout.read.iter().map(|path| (path, false));
        let write = layout.write.iter().map(|path| (path, !layout.is_locked()));
        for (path, writable) in read.chain(write) {
            let Some(real) = self.follow(path, |_| true) else { continue };
            self.configured.push(real.clone());
            // The workspace has its own grants, and the state folder is never opened as a whole.
            let in_state = real.starts_with(&layout.state);
            if real == layout.state || (real.starts_with(&layout.workspace) && !in_state) {
                continue;
            }
            if writable {
                self.rules.set(&real, Access::Write);
                self.writable.push(real.clone());
            } else {
                self.show(&real);
            }
        }
    }

    /// Resolves `path` and keeps the links on the way, so that the jail can have them too.
    fn follow(&mut self, path: &Path, may_pass: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let mut links = Vec::new();
        let mut real = PathBuf::new();
        let mut rest = Some(path).filter(|path| path.is_absolute() && path.exists())?.to_owned();
        while links.len() < MAX_LINKS && may_pass(&real) {
            let mut parts = rest.components();
            let Some(part) = parts.next() else {
                self.links.append(&mut links);
                return Some(real);
            };
            match part {
                Component::ParentDir => drop(real.pop()),
                Component::CurDir => {}
                _ => real.push(part),
            }
            rest = parts.as_path().to_owned();
            if let Ok(target) = real.read_link() {
                rest = target.join(rest);
                links.push((real.as_path().into(), WirePath(target)));
                real.pop();
            }
        }
        None
    }
}

/// What real work needs to read.
fn defaults(layout: &Layout) -> Vec<PathBuf> {
    let mut paths: Vec<_> = SYSTEM.iter().map(PathBuf::from).collect();

    paths.extend(TOOLCHAINS.iter().map(|path| layout.home.join(path)));
    paths.extend(git::user_files(&layout.home));
    paths.extend(cargo::readable(layout));
    let named = environment::PATH_VARIABLES.iter().filter_map(|name| layout.variable(name));
    paths.extend(named.map(PathBuf::from));
    for folder in layout.variable("PATH").into_iter().flat_map(std::env::split_paths) {
        if folder.ends_with("bin") && folder.parent() != Some(&layout.home) {
            paths.extend(BESIDE_BIN.iter().map(|name| folder.with_file_name(name)));
        }
        paths.push(folder);
    }
    paths
}

fn credentials(layout: &Layout) -> impl Iterator<Item = PathBuf> {
    let system = if rustix::process::geteuid().is_root() { ROOT_SECRETS } else { &[] };
    let real = |path: &&str| Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
    layout.private_files().into_iter().chain(system.iter().map(real))
}
