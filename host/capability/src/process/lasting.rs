//! Processes that outlast their call, and whose right to write depends on the mode.
//!
//! A process keeps the jail that it started in, so the only way to change that is to end it. Its
//! plugin starts a server again when it is next needed.

use std::sync::Arc;

use deepreef_jail::Child;
use futures_util::FutureExt;
use parking_lot::Mutex;

#[derive(Default)]
pub struct Lasting(Mutex<Vec<(Arc<Child>, Term)>>);

/// How long a process may live.
#[derive(Clone, Copy)]
pub enum Term {
    /// It can write.
    UntilReadOnly,
    /// The same for what a command leaves behind. The command itself may finish.
    Leftovers,
    /// It is a server that was denied its grant to write.
    WhileReadOnly,
}

impl Lasting {
    pub fn add(&self, child: &Arc<Child>, term: Term) {
        self.0.lock().push((Arc::clone(child), term));
    }

    /// Ends those that were started for the other kind of mode, and does not wait for them.
    pub fn keep_to(&self, is_read_only: bool) {
        self.0.lock().retain(|(child, term)| {
            let fits = match term {
                Term::UntilReadOnly => !is_read_only,
                Term::Leftovers => !is_read_only || child.status().is_none(),
                Term::WhileReadOnly => is_read_only,
            };
            if !fits {
                child.terminate().now_or_never();
            }
            fits && child.is_running()
        });
    }
}
