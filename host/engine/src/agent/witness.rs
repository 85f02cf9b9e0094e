//! Watches what one call asks and does, so that a cancelled call can say how far it got.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use deepreef_protocol::{Answer, Approval, BoxFuture, Caller, Effect};

pub struct Witness {
    caller: Arc<dyn Caller>,
    lacks_approval: AtomicBool,
    has_acted: AtomicBool,
}

impl Witness {
    pub fn new(caller: Arc<dyn Caller>) -> Self {
        Self { caller, lacks_approval: false.into(), has_acted: false.into() }
    }

    /// Whether its last question got no yes, and it had no effect before that.
    pub fn ended_at_approval(&self) -> bool {
        self.lacks_approval.load(Ordering::Relaxed) && !self.has_acted.load(Ordering::Relaxed)
    }
}

impl Caller for Witness {
    fn ask(&self, approval: Approval) -> BoxFuture<'_, Answer> {
        Box::pin(async move {
            // Set first, since a cancel may drop this future.
            self.lacks_approval.store(true, Ordering::Relaxed);
            let answer = self.caller.ask(approval).await;
            self.lacks_approval.store(!matches!(answer, Answer::Allow { .. }), Ordering::Relaxed);
            answer
        })
    }

    fn record(&self, effect: Effect) {
        self.has_acted.store(true, Ordering::Relaxed);
        self.caller.record(effect);
    }

    fn show_output(&self, tail: String) {
        self.caller.show_output(tail);
    }

    fn warn(&self, text: String) {
        self.caller.warn(text);
    }
}
