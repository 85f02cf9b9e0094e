//! What the `skills` and `pack` plugins share: Markdown with front matter, and folders of skills.

mod document;
mod files;
mod skill;

pub use document::Document;
pub use files::{Entry, Files, Mounted, left_out};
pub use skill::{Skill, Survey};
