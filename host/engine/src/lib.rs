//! The agent loop, the Supervisor and Worker workflow, and the session log.
//!
//! The engine takes operations and gives events. It knows models, tools and files only through the
//! ports in `deepreef-protocol`, and it knows nothing of its clients.

mod agent;
mod context;
mod desk;
mod guided;
mod intent;
mod run;
mod session;
mod settings;
mod spelling;
mod store;
mod test_results;
mod workflow;

pub use session::{Job, Models, Parts, Session};
pub use settings::{Limits, Settings};
pub use spelling::misspells;
pub use store::{GoalRecord, OpenSession, SessionInfo, SessionStore, StoreError, Stored};
