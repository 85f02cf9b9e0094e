//! Path rules as a Landlock ruleset.
//!
//! Landlock can only allow: a right on a folder holds for everything below it. So a path is hidden
//! by allowing its neighbours one by one, and a read-only path inside a writable one is beyond it.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope,
};
use rustix::fs::FileType;

use super::{LANDLOCK_SOCKETS, mounts};
use crate::gaps::LANDLOCK_SCOPES;
use crate::rules::{Access, Rules};
use crate::temp;
use crate::wire::Setup;

/// The kernel's Landlock version, up to the newest that is used here; 0 without Landlock.
pub(super) fn version() -> u8 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag and no attributes, the call only returns a number.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) };
    u8::try_from(version).unwrap_or(0).min(LANDLOCK_SOCKETS)
}

/// Keeps signals and abstract sockets within the session, so one command can still stop the server
/// that another started.
pub(super) fn scope_session() -> io::Result<()> {
    // A ruleset that says nothing of moving files between folders forbids it.
    let moves = PathBeneath::new(std::fs::File::open("/")?, AccessFs::Refer);
    let restrict = || {
        let ruleset = strict().scope(Scope::Signal | Scope::AbstractUnixSocket)?;
        ruleset.handle_access(AccessFs::Refer)?.create()?.add_rule(moves)?.restrict_self()
    };
    restrict().map(drop).map_err(io::Error::other)
}

/// Enforces `rules` with Landlock alone.
pub(super) fn enforce(version: u8, setup: &Setup, rules: &Rules) -> io::Result<()> {
    let mut domain = Domain::new(version, false)?;
    let in_writable =
        |path: &Path| path.ancestors().skip(1).any(|above| rules.get(above) == Some(Access::Write));
    // Hiding a secret in a writable folder would make every new file beside it unusable. Only what
    // the whole session hides is worth that.
    let hidden: Vec<_> = rules
        .iter()
        .filter(|(path, access)| *access == Access::Hide && path.symlink_metadata().is_ok())
        .filter(|(path, _)| setup.rules.get(path) == Some(Access::Hide) || !in_writable(path))
        .map(|(path, _)| path)
        .collect();
    for (path, access) in rules.iter() {
        let rights = match access {
            Access::Hide => continue,
            Access::Read => domain.read(),
            Access::Write => domain.write(),
        };
        domain.allow_around(path, rights, &hidden)?;
    }
    if rules.access(&setup.workspace) != Access::Hide {
        domain.allow(&setup.listable, AccessFs::ReadDir.into())?;
    }
    // Landlock itself refuses the private parts of processes outside the command.
    domain.allow(Path::new("/proc"), domain.read())?;
    domain.finish(setup)
}

/// Adds to mounts that already enforce `rules` what mounts cannot do: it closes other commands'
/// views under `/proc`, the host's sockets, and pipes on read-only mounts.
pub(super) fn back_up_mounts(
    version: u8,
    setup: &Setup,
    rules: &Rules,
    network: bool,
) -> io::Result<()> {
    let mut domain = Domain::new(version, network && version >= LANDLOCK_SCOPES)?;
    domain.allow(Path::new("/"), domain.read())?;
    for (path, _) in rules.iter().filter(|(_, access)| *access == Access::Write) {
        domain.allow(path, domain.write())?;
    }
    let system_temp = Path::new("/tmp");
    let is_own =
        |(path, access): (&Path, Access)| access == Access::Hide || path.starts_with(&*setup.temp);
    if setup.rules.access(system_temp) == Access::Hide && setup.rules.below(system_temp).all(is_own)
    {
        domain.allow(system_temp, domain.all())?;
    }
    domain.finish(setup)
}

fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

struct Domain {
    abi: ABI,
    ruleset: RulesetCreated,
}

impl Domain {
    fn new(version: u8, close_abstract_sockets: bool) -> io::Result<Self> {
        let abi = ABI::from(i32::from(version));
        let mut ruleset = strict().handle_access(AccessFs::from_all(abi));
        if close_abstract_sockets {
            ruleset = ruleset.and_then(|ruleset| ruleset.scope(Scope::AbstractUnixSocket));
        }
        Ok(Self { abi, ruleset: ruleset.and_then(Ruleset::create).map_err(io::Error::other)? })
    }

    fn all(&self) -> BitFlags<AccessFs> {
        AccessFs::from_all(self.abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock)
    }

    fn write(&self) -> BitFlags<AccessFs> {
        self.all() & !AccessFs::ResolveUnix
    }

    fn read(&self) -> BitFlags<AccessFs> {
        AccessFs::from_read(self.abi) & !AccessFs::ResolveUnix
    }

    fn allow(&mut self, path: &Path, mut rights: BitFlags<AccessFs>) -> io::Result<()> {
        let Some(entry) = mounts::locate(path)? else { return Ok(()) };
        match mounts::file_type(&entry)? {
            FileType::Directory => {}
            FileType::Symlink => return Ok(()),
            _ => rights &= AccessFs::from_file(self.abi),
        }
        (&mut self.ruleset)
            .add_rule(PathBeneath::new(entry, rights))
            .map(drop)
            .map_err(io::Error::other)
    }

    /// Allows `path` without the `hidden` paths below it.
    fn allow_around(
        &mut self,
        path: &Path,
        rights: BitFlags<AccessFs>,
        hidden: &[&Path],
    ) -> io::Result<()> {
        let below: Vec<_> =
            hidden.iter().copied().filter(|hidden| hidden.starts_with(path)).collect();
        if below.is_empty() {
            return self.allow(path, rights);
        } else if below.contains(&path) {
            return Ok(());
        }
        let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
        entries.into_iter().try_for_each(|entry| self.allow_around(&entry.path(), rights, &below))
    }

    /// Allows Unix sockets in the temp folder, where none is the host's, and takes effect.
    fn finish(mut self, setup: &Setup) -> io::Result<()> {
        self.allow(&setup.temp.join(temp::SHARED), self.all())?;
        self.ruleset.restrict_self().map(drop).map_err(io::Error::other)
    }
}
