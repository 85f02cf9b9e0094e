//! Run reports, statistics and playback. All come from a session's events and from nothing else,
//! so they stay true when the files have changed since. There is no I/O here.

mod bill;
mod export;
mod html;
mod markdown;
mod playback;
mod redact;
mod stats;
mod story;
mod words;

pub use export::{About, Export, Format};
pub use playback::{Beat, Playback};
pub use redact::{Redactor, names_a_credential};
pub use stats::{SessionTally, Stats};
pub use story::NO_ENDING;
