//! The binary on a pseudo-terminal of a given size, which shows what it draws and answers no query.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::support::*;

pub const IDLE: &str = "Describe a task";
pub const ESC: &str = "\x1b";
const ROWS: u16 = 30;
const FRAME_END: &[u8] = b"\x1b[?2026l";

pub struct Tui {
    pub child: Child,
    keyboard: File,
    display: Arc<Mutex<Display>>,
}

pub struct Display {
    pub terminal: vt100::Parser,
    pub bytes: Vec<u8>,
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}

impl Tui {
    /// In a trusted folder, and ready for a task.
    pub fn open(lab: &Lab, mode: &str, script: impl IntoIterator<Item = Reply>) -> Self {
        lab.server.script("worker", script);
        let tui = Self::start(lab.command(&["--trust", "--mode", mode]), 120);
        tui.wait_for(" · jail ");
        tui
    }

    pub fn start(mut command: Command, columns: u16) -> Self {
        let keyboard = attach_terminal(&mut command);
        set_size(&keyboard, columns);

        let terminal = vt100::Parser::new(cells(ROWS), cells(columns), 2_000);
        let display = Arc::new(Mutex::new(Display { terminal, bytes: Vec::new() }));
        let (mut output, shared) = (keyboard.try_clone().unwrap(), Arc::clone(&display));
        thread::spawn(move || {
            let (mut buffer, mut frame) = ([0; 4096], Vec::new());
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                frame.extend(&buffer[..length]);
                // As a terminal with synchronized output does, it shows no half of a frame.
                let last = |code: &[u8]| frame.windows(code.len()).rposition(|bytes| bytes == code);
                if last(b"\x1b[?2026h") <= last(FRAME_END) {
                    let mut display = shared.lock().unwrap();
                    display.terminal.process(&frame);
                    display.bytes.append(&mut frame);
                }
            }
        });
        Self { child: command.spawn().unwrap(), keyboard, display }
    }

    pub fn look<T>(&self, at: impl FnOnce(&mut Display) -> T) -> T {
        at(&mut self.display.lock().unwrap())
    }

    /// The scrollback and the screen.
    pub fn text(&self) -> String {
        self.look(|display| {
            let (screen, mut rows) = (display.terminal.screen_mut(), Vec::new());
            for back in (1..=screen.scrollback_len()).rev() {
                screen.set_scrollback(back);
                rows.extend(screen.rows(0, u16::MAX).next());
            }
            screen.set_scrollback(0);
            rows.extend(screen.rows(0, u16::MAX));
            rows.iter().map(|row| format!("{}\n", row.trim_end())).collect()
        })
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let text = self.text();
            if holds(&text) {
                return text;
            }
            assert!(Instant::now() < deadline, "gave up waiting for {what:?} in:\n{text}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub fn wait_for(&self, wanted: &str) -> String {
        self.wait_until(wanted, |text| text.contains(wanted))
    }

    /// Waits for `wanted`, and for the run to be over.
    #[track_caller]
    pub fn settle(&self, wanted: &str) -> String {
        self.wait_until(wanted, |text| text.contains(wanted) && text.contains(IDLE))
    }

    pub fn press(&self, keys: &str) -> &Self {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn enter(&self, line: &str) -> &Self {
        self.press(&format!("{line}\r"))
    }

    /// Answers a question, once that takes keys.
    #[track_caller]
    pub fn answer(&self, title: &str, key: &str) -> &Self {
        self.wait_until(title, |text| text.contains(title) && text.contains("then enter"));
        self.enter(key)
    }

    /// Waits for the rule under the draft to be drawn anew.
    pub fn resize(&self, columns: u16) {
        let before = self.look(|display| {
            display.terminal.set_size(cells(ROWS), cells(columns));
            display.bytes.len()
        });
        set_size(&self.keyboard, columns);
        let rule = format!("m{}\x1b", "─".repeat(columns.into()));
        eventually("a new frame", || {
            self.look(|display| String::from_utf8_lossy(&display.bytes[before..]).contains(&rule))
        });
    }

    pub fn is_restored(&self) -> bool {
        let is_cooked = tcgetattr(&self.keyboard)
            .unwrap()
            .local_modes
            .contains(LocalModes::ICANON | LocalModes::ECHO);
        self.look(|display| {
            let screen = display.terminal.screen();
            is_cooked
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && !screen.alternate_screen()
        })
    }

    #[track_caller]
    pub fn ends(&mut self) {
        eventually("the exit", || self.child.try_wait().unwrap().is_some());
        eventually("the terminal to be restored", || self.is_restored());
    }
}

impl Drop for Tui {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn set_size(terminal: &File, columns: u16) {
    tcsetwinsize(terminal, Winsize { ws_row: ROWS, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })
        .unwrap();
}
