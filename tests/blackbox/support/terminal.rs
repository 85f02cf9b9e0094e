//! The binary on a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::thread;

use super::{Lab, Reply, Run, eventually};

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen has been waited for already.
    seen: usize,
}

impl Terminal {
    pub fn open(lab: &Lab, arguments: &[&str], script: impl IntoIterator<Item = Reply>) -> Self {
        lab.server.script("worker", script);
        Self::start(lab.command(arguments))
    }

    pub fn start(mut command: Command) -> Self {
        let keyboard = attach_terminal(&mut command);

        let screen = Arc::new(Mutex::new(Vec::new()));
        let (mut display, shown) = (keyboard.try_clone().unwrap(), Arc::clone(&screen));
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { child: command.spawn().unwrap(), keyboard, screen, seen: 0 }
    }

    /// Waits until `text` appears, and gives what was shown since the last wait.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        let mut end = None;
        eventually(text, || {
            end = self.screen.lock().unwrap()[self.seen..]
                .windows(text.len())
                .position(|shown| shown == text.as_bytes());
            end.is_some()
        });
        let start = self.seen;
        self.seen += end.unwrap() + text.len();
        String::from_utf8_lossy(&self.screen.lock().unwrap()[start..self.seen]).into_owned()
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Answers the next approval, and gives what it showed.
    #[track_caller]
    pub fn answer(&mut self, line: &str) -> String {
        let shown = self.wait_for("why not: ");
        self.press(&format!("{line}\n"));
        shown
    }

    #[track_caller]
    pub fn finish(mut self, lab: &Lab) -> Run {
        eventually("the agent to exit", || self.child.try_wait().unwrap().is_some());
        let screen = String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned();
        Run { stdout: screen, ..lab.finish(self.child) }
    }
}

/// Gives the command a new controlling terminal, and returns our end of it.
pub fn attach_terminal(command: &mut Command) -> File {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the two pointers are valid, and the descriptors that it fills in are ours alone.
    let (keyboard, device) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    // Copies are closed on exec, so no other test's child keeps this terminal open.
    let stream = || device.try_clone().unwrap();
    command.stdin(stream()).stdout(stream()).stderr(stream());
    // SAFETY: all are single system calls, which are safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // Tests that run in the background inherit it ignored, which no terminal session does.
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        });
    }
    keyboard.try_clone().unwrap()
}
