//! Job control. The client catches SIGTSTP so as to give the terminal back before it stops.

use std::{io, mem, ptr};

use rustix::process::{Signal, getpid, kill_current_process_group, kill_process};

/// While this lives, SIGTSTP has its default action. SIGSTOP would not do in its place: that also
/// stops a process which has no shell to continue it.
pub struct Stoppable(libc::sigaction);

impl Stoppable {
    pub fn new() -> Self {
        // SAFETY: a `sigaction` of zeros is `SIG_DFL` with no flags, and both pointers are valid.
        unsafe {
            let (default, mut caught) = (mem::zeroed(), mem::zeroed());
            libc::sigaction(libc::SIGTSTP, &default, &mut caught);
            Self(caught)
        }
    }
}

impl Drop for Stoppable {
    fn drop(&mut self) {
        // SAFETY: it puts back the very action that `new` took away.
        unsafe { libc::sigaction(libc::SIGTSTP, &self.0, ptr::null_mut()) };
    }
}

/// As the terminal does for Ctrl+Z. Returns once continued.
pub fn stop_job() -> io::Result<()> {
    let _stoppable = Stoppable::new();
    Ok(kill_current_process_group(Signal::TSTP)?)
}

/// For a signal that was caught, whose sender has chosen who else stops.
pub fn stop_process() -> io::Result<()> {
    let _stoppable = Stoppable::new();
    Ok(kill_process(getpid(), Signal::TSTP)?)
}
