//! Records changes to a workspace and takes them back.
//!
//! [`History`] records what runs do to the real folder, for undo. [`PrivateCopy`] records what they
//! do to a copy, for a patch. Both are a [`Recorder`]. Every call blocks, and none runs a program.

mod edits;
mod error;
mod history;
mod log;
mod preview;
mod private;
mod recorder;
mod revert;
mod snapshot;
mod store;
mod syncer;

pub use error::{Error, Result};
pub use history::{Direction, History, Notice, Plan};
pub use preview::{Preview, PreviewEntry};
pub use private::plain::copy_workspace;
pub use private::{Layout, Patch, PrivateCopy};
pub use recorder::{FileChange, IsRunning, Recorder, Side, Task};
