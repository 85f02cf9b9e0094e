//! The SDK's helpers and its test kit, used as a plugin's tests would use them.

#![allow(clippy::unwrap_used)]

mod exports;
mod http;
mod process;
mod workspace;

use deepreef_sdk::{FailureKind, Result};

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: FailureKind, words: &str) {
    let failure = result.unwrap_err();
    assert!(failure.kind == kind && failure.message.contains(words), "{failure:?}");
}
