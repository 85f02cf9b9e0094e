//! Questions that wait for the client to answer them.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio::sync::oneshot;

pub struct Desk<T> {
    next_id: AtomicU64,
    waiting: Mutex<HashMap<u64, oneshot::Sender<T>>>,
}

impl<T> Desk<T> {
    pub fn new() -> Self {
        Self { next_id: AtomicU64::new(1), waiting: Mutex::default() }
    }

    pub fn open(&self) -> (u64, oneshot::Receiver<T>) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = oneshot::channel();
        self.waiting.lock().insert(id, sender);
        (id, receiver)
    }

    /// An answer to a question that is no longer open is dropped.
    pub fn answer(&self, id: u64, answer: T) {
        if let Some(sender) = self.waiting.lock().remove(&id) {
            sender.send(answer).ok();
        }
    }
}
