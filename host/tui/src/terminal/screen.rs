//! The bytes that add finished lines to the scrollback and redraw the live area below them.
//!
//! Every move is relative, so the terminal is never asked where its cursor is. Some terminals
//! rewrap their lines on a resize and some cut them, which makes the distance from the cursor to the
//! top of the live area unknowable. So while anything wide is above the caret, the cursor waits
//! hidden at the top, and the caret is painted. The one exception is a draft between runs, where an
//! input method needs the real cursor. There the distance is worked out, if the terminal is known.

use unicode_segmentation::UnicodeSegmentation;

use super::Palette;
use crate::text::style::{CARET, is_caret};
use crate::text::{Line, width};

/// Synchronized output, with the cursor hidden.
const BEGIN: &str = "\x1b[?2026h\x1b[?25l";
const END: &str = "\x1b[?2026l";
/// From the second column, because tmux copies a screen that is erased from its corner to the scrollback.
const ERASE_DOWN: &str = "\x1b[K\x1b[C\x1b[J\r";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

impl Size {
    /// A terminal that does not know its size is taken to have the classic one.
    pub fn of_terminal() -> Self {
        match rustix::termios::tcgetwinsize(rustix::stdio::stdout()) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
                Self { columns: size.ws_col.into(), rows: size.ws_row.into() }
            }
            _ => Self { columns: 80, rows: 24 },
        }
    }
}

/// Whether this terminal is known to rewrap its lines. A wrong yes would erase finished ones.
pub fn rewraps() -> bool {
    let term = std::env::var("TERM").unwrap_or_default();
    let names = ["tmux", "screen", "kitty", "ghostty", "alacritty", "foot", "wezterm"];
    let signs = ["TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "WT_SESSION"];
    names.iter().any(|name| term.contains(name))
        || signs.iter().any(|sign| std::env::var_os(sign).is_some())
}

/// The live area. It must fit the screen.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frame {
    pub lines: Vec<Line>,
    /// Put the terminal's own cursor at the caret, where an input method looks for it.
    pub has_cursor: bool,
    pub size: Size,
    pub palette: Palette,
    pub rewraps: bool,
}

#[derive(Default)]
pub struct Screen {
    shown: Frame,
    /// Within the live area.
    cursor_row: usize,
}

impl Screen {
    /// Only lines that changed are written, and nothing if none did.
    pub fn draw(&mut self, finished: &[Line], frame: Frame) -> String {
        if finished.is_empty() && frame == self.shown {
            return String::new();
        }
        let mut out = format!("{BEGIN}{}\r", up(self.rows_above_cursor(frame.size.columns)));
        let look = |frame: &Frame| (frame.size, frame.palette, frame.has_cursor);
        if !finished.is_empty() || look(&frame) != look(&self.shown) {
            out.push_str(ERASE_DOWN);
            self.shown.lines.clear();
        }
        for line in finished {
            paint(line, &frame, &mut out);
            out.push_str("\r\n");
        }

        // Should the terminal have just shrunk, a live line is cut and still takes one row.
        out.push_str("\x1b[?7l");
        for (row, line) in frame.lines.iter().enumerate() {
            out.push_str(if row == 0 { "" } else { "\r\n" });
            if self.shown.lines.get(row) != Some(line) {
                paint(line, &frame, &mut out);
            }
        }
        out.push_str("\x1b[?7h");
        let mut row = frame.lines.len().saturating_sub(1);
        if self.shown.lines.len() > row + 1 {
            out.extend(["\r\n", ERASE_DOWN]);
            row += 1;
        }

        let caret = caret(&frame.lines).filter(|_| frame.has_cursor);
        self.cursor_row = caret.map_or(0, |(row, _)| row);
        out.extend([&up(row - self.cursor_row), "\r"]);
        if let Some((_, column)) = caret {
            out.push_str(&format!("\x1b[{}G\x1b[?25h", column + 1));
        }
        self.shown = frame;
        out + END
    }

    /// Within the live area, now that the terminal has this width.
    fn rows_above_cursor(&self, columns: usize) -> usize {
        let Frame { lines, has_cursor, size, rewraps, .. } = &self.shown;
        let has_moved = *has_cursor && *rewraps && columns < size.columns;
        let Some((row, column)) = caret(lines).filter(|_| has_moved) else {
            return self.cursor_row;
        };
        let above: usize =
            lines[..row].iter().map(|line| 1 + breaks(line, usize::MAX, columns)).sum();
        above + breaks(&lines[row], column, columns)
    }

    pub fn is_clear(&self) -> bool {
        self.shown.lines.is_empty()
    }

    /// Erases the live area, and leaves the cursor where it began.
    pub fn clear(&mut self) -> String {
        format!("{}\r{ERASE_DOWN}", up(std::mem::take(self).cursor_row))
    }
}

fn up(rows: usize) -> String {
    if rows == 0 { String::new() } else { format!("\x1b[{rows}A") }
}

/// How often a terminal of `columns` breaks `line`, up to the cell `last`.
fn breaks(line: &Line, last: usize, columns: usize) -> usize {
    let (mut count, mut passed, mut used) = (0, 0, 0);
    for cells in line.iter().flat_map(|span| span.content.graphemes(true)).map(width) {
        if passed > last {
            break;
        } else if used + cells > columns {
            (count, used) = (count + 1, 0);
        }
        (passed, used) = (passed + cells, used + cells);
    }
    count
}

fn caret(lines: &[Line]) -> Option<(usize, usize)> {
    lines.iter().enumerate().find_map(|(row, line)| {
        let before = &line.spans[..line.iter().position(|span| is_caret(span.style))?];
        Some((row, before.iter().map(|span| width(&span.content)).sum()))
    })
}

fn paint(line: &Line, frame: &Frame, out: &mut String) {
    frame.palette.select(line.style, out);
    out.push_str("\x1b[K");
    for span in line {
        let has_cursor = is_caret(span.style) && frame.has_cursor;
        let style =
            if has_cursor { span.style.remove_modifier(CARET.add_modifier) } else { span.style };
        frame.palette.select(line.style.patch(style), out);
        out.push_str(&span.content);
    }
    out.push_str("\x1b[0m");
}
