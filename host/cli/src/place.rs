//! Where a command runs, and the one trust gate. Nothing else reads what a project supplies.

use std::path::{Path, PathBuf};

use deepreef_config::{Home, Loaded, TrustStore};
use deepreef_engine::{SessionStore, Stored};
use deepreef_protocol::Trust;

use crate::failure::{Failure, Result};
use crate::terminal;

pub struct Place {
    pub home: Home,
    pub workspace: PathBuf,
    pub trust: Trust,
}

impl Place {
    pub fn new(directory: Option<&Path>, trusted_by_flag: bool) -> Result<Self> {
        let directory = directory.unwrap_or(Path::new("."));
        let unusable =
            |why: String| Failure::usage(format!("cannot work in {}: {why}", directory.display()));
        let workspace = directory.canonicalize().map_err(|error| unusable(error.to_string()))?;
        let home = Home::from_env()?;
        if !workspace.is_dir() {
            return Err(unusable("it is not a folder".to_owned()));
        }
        if workspace.starts_with(home.path()) {
            return Err(unusable("it is deepreef's own state, which no tool may use".to_owned()));
        }
        let trust = if trusted_by_flag {
            Trust::Trusted
        } else {
            TrustStore::new(&home).check(&workspace)?
        };
        Ok(Self { home, workspace, trust })
    }

    pub fn trusted_workspace(&self) -> Option<&Path> {
        (self.trust == Trust::Trusted).then_some(&self.workspace)
    }

    /// The user's config, and the project's if it is trusted.
    pub fn config(&self) -> Result<Loaded> {
        self.config_with(self.trusted_workspace())
    }

    pub fn config_with(&self, project: Option<&Path>) -> Result<Loaded> {
        let loaded = Loaded::new(&self.home, project)?;
        loaded.ignored.iter().for_each(terminal::note);
        Ok(loaded)
    }

    /// Why the folder is not trusted, and how it can be.
    pub fn distrust(&self) -> String {
        let why = self.trust.doubt().unwrap_or_default();
        format!(
            "{} {why}: pass --trust for one run, or run `deepreef trust`",
            self.workspace.display()
        )
    }

    pub fn project_state(&self) -> PathBuf {
        self.home.project(&self.workspace)
    }

    pub fn store(&self) -> SessionStore {
        SessionStore::new(self.home.sessions())
    }

    pub fn owns(&self, session: &Stored) -> bool {
        session.info.workspace == self.workspace.to_string_lossy()
    }

    /// This folder's sessions, the last used first.
    pub fn sessions(&self) -> Result<impl Iterator<Item = Stored>> {
        Ok(self.store().into_recent()?.flatten().filter(|session| self.owns(session)))
    }

    /// The session with this id, or else this folder's last.
    pub fn session(&self, id: Option<&str>) -> Result<Stored> {
        match id {
            Some(id) => Ok(self.store().find(id)?),
            None => self.sessions()?.next().ok_or_else(|| {
                Failure::usage(format!("{} has no session yet", self.workspace.display()))
            }),
        }
    }

    /// Refuses a session that belongs to another folder, whose paths would mean other files here.
    /// One whose folder is gone is taken to have moved here.
    pub fn own_session(&self, id: Option<&str>) -> Result<Stored> {
        let session = self.session(id)?;
        if !self.owns(&session) && Path::new(&session.info.workspace).exists() {
            let Stored { id, info, .. } = session;
            return Err(Failure::usage(format!(
                "session {id} belongs to {0}: pass -C {0}",
                info.workspace
            )));
        }
        Ok(session)
    }
}
