//! The real terminal: its modes, its keys, and the bytes that draw on it.

mod background;
mod editor;
mod keyboard;
mod modes;
mod palette;
mod screen;
mod stopping;

pub use background::QUESTION;
pub use editor::edit;
pub use keyboard::Keyboard;
pub use modes::Modes;
pub use palette::Palette;
pub use screen::{Frame, Screen, Size, rewraps};
pub use stopping::{Stoppable, stop_job, stop_process};
