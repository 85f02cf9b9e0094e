//! Styled text that is safe to show, and how it is fitted to a width.

pub mod diff;
mod row;
pub mod style;
pub mod units;
mod wrap;

pub use row::{Row, clip, first_line, labelled, one_line, pad, rows, sentences, width};

pub type Line = ratatui::text::Line<'static>;
pub type Span = ratatui::text::Span<'static>;
