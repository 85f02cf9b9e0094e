//! What is guarded in the home folder even when the workspace holds it, from commands and from
//! file tools alike.

use std::path::PathBuf;

use crate::{Layout, cargo};

#[rustfmt::skip]
const PRIVATE: &[&str] = &[
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".npmrc", ".pypirc",
    ".git-credentials", ".config/git/credentials", ".config/gh", ".config/gcloud",
    ".local/share/keyrings", ".password-store",
    ".bash_history", ".zsh_history", ".zhistory", ".sh_history", ".history",
    ".local/share/fish/fish_history", ".python_history", ".node_repl_history", ".psql_history",
    ".mysql_history", ".sqlite_history",
];

#[rustfmt::skip]
const STARTUP_FILES: &[&str] = &[
    ".gitconfig", ".config/git", ".profile", ".bashrc", ".bash_profile", ".bash_login",
    ".bash_logout", ".bash_aliases", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".config/fish",
];

impl Layout {
    /// The user's credentials and shell history, apart from what holds the workspace or a root
    /// that the user's config names.
    pub fn private_files(&self) -> Vec<PathBuf> {
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let wanted = self.read.iter().chain(&self.write).chain([&self.workspace]);
        let wanted: Vec<_> = wanted.cloned().map(real).collect();
        let cargo = ["credentials", "credentials.toml"].map(|it| cargo::user_home(self).join(it));
        let paths = PRIVATE.iter().map(|path| self.home.join(path)).chain(cargo).map(real);
        paths.filter(|path| !wanted.iter().any(|root| root.starts_with(path))).collect()
    }

    /// What the user's next shell or git would run.
    pub fn startup_files(&self) -> impl Iterator<Item = PathBuf> {
        STARTUP_FILES.iter().map(|name| self.home.join(name))
    }
}
