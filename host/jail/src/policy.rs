//! Turns one command's grant into path rules.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::git::{self, Repository};
use crate::roots::Roots;
use crate::rules::{Access, Rules};
use crate::wire::{Placeholder, Policy, WirePath};
use crate::{JailError, Layout, Spec};

struct Builder<'a> {
    session: &'a Rules,
    policy: Policy,
}

pub(crate) fn build(
    layout: &Layout,
    roots: &Roots,
    submodules: &BTreeSet<PathBuf>,
    spec: &Spec,
) -> Result<Policy, JailError> {
    let workspace = &roots.workspace;
    let policy = Policy {
        network: spec.network,
        on_scratch_layer: spec.on_scratch_layer,
        ..Policy::default()
    };
    let mut builder = Builder { session: &roots.rules, policy };
    builder.policy.rules.set(workspace, Access::Hide);
    for (paths, access) in [(&spec.read, Access::Read), (&spec.write, Access::Write)] {
        for path in paths {
            builder.grant(workspace, &inside(workspace, path)?, access);
        }
    }
    let whole = builder.access(workspace);
    if whole != Access::Write {
        for path in &roots.writable {
            builder.policy.rules.set(path, Access::Read);
        }
    }

    builder.reserve(&workspace.join(".git"), None);
    builder.reserve(&workspace.join(".deepreef"), None);
    // The user may have run `git init` since the session began.
    let own = Repository::at(workspace).filter(|found| found.common.starts_with(workspace));
    let repository = own.as_ref().or(roots.repository.as_ref());
    for repository in own.iter().chain(&roots.repository) {
        builder.protect(&repository.common);
    }
    for folder in submodules {
        // Git refuses an empty `.git` in a submodule, so one that is not checked out stays empty.
        let entry = folder.join(".git");
        builder.protect(if entry.symlink_metadata().is_ok() { &entry } else { folder });
    }
    for path in &spec.protect {
        builder.protect(&inside(workspace, path)?);
    }
    if let Some(repository) = repository {
        if spec.git_write && whole != Access::Hide {
            let nested = submodules.iter().filter_map(|folder| Repository::at(folder));
            builder.open_history(repository);
            nested.for_each(|submodule| builder.open_history(&submodule));
        }
        for (path, text) in repository.configured_controls() {
            builder.reserve(&resolve_parent(&path), text);
        }
    }
    if builder.access(&layout.home) == Access::Write {
        layout.startup_files().for_each(|path| builder.protect(&path));
    }

    if whole == Access::Hide
        && let Some(repository) = &roots.repository
    {
        // History would show the files that the grant leaves out.
        for path in [&repository.top, &repository.common] {
            if !path.starts_with(workspace) {
                builder.policy.rules.set(path, Access::Hide);
            }
        }
    }
    for path in &spec.hide {
        let path = inside(workspace, path)?;
        builder.hide(&path.canonicalize().unwrap_or(path));
    }
    roots.private.iter().for_each(|path| builder.hide(path));
    Ok(builder.policy)
}

impl Builder<'_> {
    fn access(&self, path: &Path) -> Access {
        let rule = |above| self.policy.rules.get(above).or_else(|| self.session.get(above));
        path.ancestors().find_map(rule).unwrap_or(Access::Hide)
    }

    fn grant(&mut self, workspace: &Path, path: &Path, access: Access) {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let Ok(relative) = real.strip_prefix(workspace) else { return };
        let reserved = relative.starts_with(".git") || relative.starts_with(".deepreef");
        if self.session.access(&real) != Access::Hide {
            self.policy.rules.set(real, if reserved { Access::Read } else { access });
        }
    }

    /// Makes `path` read-only if it is writable; and if it is a link, what it points to as well.
    fn protect(&mut self, path: &Path) {
        for path in [Some(path.to_owned()), path.canonicalize().ok()].into_iter().flatten() {
            if self.access(&path) == Access::Write {
                self.policy.rules.set(path, Access::Read);
            }
        }
    }

    /// Like [`Self::protect`], but also keeps `path` from being created.
    fn reserve(&mut self, path: &Path, text: Option<&str>) {
        if let Ok(target) = path.read_link() {
            // The second visit of a loop of links finds it protected already.
            if self.access(path) == Access::Write {
                self.policy.rules.set(path, Access::Read);
                self.reserve(&resolve_parent(&path.with_file_name(target)), text);
            }
            return;
        }
        // Where folders on the way are missing too, the first of them is what must not appear.
        let parent_exists = |above: &&Path| above.parent().is_some_and(Path::exists);
        let Some(first) = path.ancestors().find(parent_exists) else { return };
        if self.access(first) == Access::Write {
            let text = text.filter(|_| first == path).map(str::to_owned);
            self.policy.placeholders.push(Placeholder { path: WirePath::from(first), text });
            self.protect(first);
        }
    }

    fn open_history(&mut self, repository: &Repository) {
        for folder in BTreeSet::from([&repository.common, &repository.own]) {
            if self.session.access(folder) == Access::Write {
                self.policy.rules.set(folder, Access::Write);
                self.protect(&folder.join("gitdir"));
                for (name, text) in git::CONTROL_ENTRIES {
                    self.reserve(&folder.join(name), text);
                }
            }
        }
    }

    fn hide(&mut self, path: &Path) {
        if self.access(path) != Access::Hide {
            self.policy.rules.hide(path);
        }
    }
}

fn inside(workspace: &Path, relative: &Path) -> Result<PathBuf, JailError> {
    if relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Ok(workspace.join(relative).components().collect());
    }
    Err(JailError::Refused(format!("{} is not a path inside the workspace", relative.display())))
}

/// `path` with the longest existing part above it resolved.
fn resolve_parent(path: &Path) -> PathBuf {
    let resolved = path
        .ancestors()
        .skip(1)
        .find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)));
    resolved.unwrap_or_else(|| path.to_owned())
}
