//! `goal.json`: the goal, and exactly where the work on it stands.

use std::fs;

use deepreef_protocol::{Goal, Phase};
use serde::{Deserialize, Serialize};

use super::{OpenSession, StoreError, Stored, cannot, read_json, replace};
use crate::workflow::Workflow;

pub const FILE: &str = "goal.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GoalRecord {
    #[serde(flatten)]
    pub goal: Goal,
    pub(crate) work: Workflow,
}

impl GoalRecord {
    pub fn phase(&self) -> Phase {
        self.work.phase
    }

    pub fn protects(&self, glob: &str) -> bool {
        self.work.ledger.guards.iter().flat_map(|guard| &guard.globs).any(|own| own == glob)
    }

    pub(crate) fn save(&self, stored: &Stored) -> Result<(), StoreError> {
        replace(&stored.folder, FILE, self)
    }
}

impl Stored {
    pub fn goal(&self) -> Result<Option<GoalRecord>, StoreError> {
        read_json(&self.folder.join(FILE))
    }
}

impl OpenSession {
    pub fn set_goal(&self, record: &GoalRecord) -> Result<(), StoreError> {
        record.save(&self.stored)
    }

    /// Whoever works on the goal hears the new wording at their next step.
    pub fn reword_goal(&self, mut record: GoalRecord, objective: String) -> Result<(), StoreError> {
        record.work.reword(&objective);
        record.goal.objective = objective;
        record.save(&self.stored)
    }

    pub fn clear_goal(&self) -> Result<(), StoreError> {
        let path = self.stored.folder.join(FILE);
        fs::remove_file(&path).map_err(cannot("delete", &path))
    }
}
