//! Takes the terminal, and gives it back however the program ends.

use std::io::{self, Write};
use std::panic;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::terminal::{disable_raw_mode, enable_raw_mode};

/// Bracketed paste, and keys such as Shift+Enter.
const TAKE: &str = "\x1b[?2004h\x1b[>1u";
/// Undoes that, and whatever a frame that was cut short left set.
const GIVE_BACK: &str = "\x1b[<u\x1b[?2004l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?2026l";
/// The alternate screen, where the wheel sends arrow keys.
const ENTER_FULL_SCREEN: &str = "\x1b[?1049h\x1b[?1007h\x1b[H";
const LEAVE_FULL_SCREEN: &str = "\x1b[?1007l\x1b[?1049l";

// The panic hook must know these.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static IS_FULL_SCREEN: AtomicBool = AtomicBool::new(false);

/// The terminal is ours while this lives.
pub struct Modes(());

impl Modes {
    pub fn take() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                give_back();
                report(panic);
            }));
        });
        let modes = Self(());
        modes.retake()?;
        Ok(modes)
    }

    /// Whether it had been given back: for an editor, for Ctrl+Z, or for a panic that was survived.
    pub fn retake(&self) -> io::Result<bool> {
        let was_given_back = !IS_TAKEN.swap(true, Ordering::Relaxed);
        if was_given_back {
            enable_raw_mode()?;
            self.write(TAKE)?;
        }
        Ok(was_given_back)
    }

    pub fn lend(&self) {
        give_back();
    }

    pub fn set_full_screen(&self, is_wanted: bool) -> io::Result<()> {
        if IS_FULL_SCREEN.swap(is_wanted, Ordering::Relaxed) == is_wanted {
            return Ok(());
        }
        self.write(if is_wanted { ENTER_FULL_SCREEN } else { LEAVE_FULL_SCREEN })
    }

    pub fn write(&self, bytes: &str) -> io::Result<()> {
        write(bytes)
    }
}

impl Drop for Modes {
    fn drop(&mut self) {
        give_back();
    }
}

fn write(bytes: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_bytes())?;
    stdout.flush()
}

/// Failures are ignored: they mean that the terminal is gone.
fn give_back() {
    if IS_FULL_SCREEN.swap(false, Ordering::Relaxed) {
        write(LEAVE_FULL_SCREEN).ok();
    }
    if IS_TAKEN.swap(false, Ordering::Relaxed) {
        write(GIVE_BACK).ok();
        disable_raw_mode().ok();
    }
}
