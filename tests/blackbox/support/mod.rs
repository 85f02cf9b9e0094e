mod lab;
mod projects;
mod replies;
mod server;
pub mod site;
mod terminal;

pub use lab::*;
pub use projects::*;
pub use replies::*;
pub use serde_json::{Value, json};
pub use server::*;
pub use terminal::*;

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "expected {wanted:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "did not expect {unwanted:?} in:\n{text}");
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    for _ in 0..24_000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("gave up waiting: {what}");
}
