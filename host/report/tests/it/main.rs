//! Reports from events that are written out by hand, for cases that a real run is slow to reach.

#![allow(clippy::unwrap_used)]

mod documents;
mod log;
mod playback;
mod redaction;
mod stats;
