//! What is taken for a correction, and what for a secret.

use super::{import, memory};
use crate::support::*;

#[test]
fn questions_reports_and_tasks_are_not_learned_as_corrections() {
    let others = [
        "不要用 npm，用 pnpm 可以吗？",
        "Should we use pnpm instead? Explain briefly.",
        "Is yarn faster instead",
        "No module named requests when starting server",
        "Wrong output from the lexer",
        "Stop the dev server and restart it",
    ];
    let corrections = [
        "Stop using npm for installs",
        "No - indent with tabs",
        "Wrong. Releases ship on Tuesdays",
        "Propagate errors with `?` instead of unwrap",
    ];
    let lab = Lab::new();
    lab.auto([]);
    for text in others.iter().chain(&corrections) {
        lab.auto_flags(&["--continue", text]).ok();
    }
    let learned = memory(&lab, &["timeline"]);
    corrections.iter().for_each(|text| assert_has(&learned, text));
    assert_eq!(learned.lines().count(), corrections.len(), "{learned}");
}

#[test]
fn notes_about_keys_and_tokens_are_saved() {
    let notes = [
        "The primary key is customer_id_v2",
        "The cache key: build-linux-x86_64",
        "sorted(rows, key=operator.itemgetter)",
        "The hotkey is ctrl+shift+f12",
        "the token is base64url encoded",
        "The password is SHA-256-hashed",
        "Connect with api_key=os.environ['API_KEY'] and password=getpass()",
    ];
    let lab = Lab::new();
    import(&lab, &notes);
    assert_eq!(memory(&lab, &["timeline"]).lines().count(), notes.len());
}

#[test]
fn a_secret_is_refused_with_what_gave_it_away() {
    let lab = Lab::new();
    for (words, secret, cause) in [
        ("The Stripe key is ", "0f3a9c1e5b7d2468", "the value after `key`"),
        ("The key: ", "550e8400-e29b-41d4-a716-446655440000", "the value after `key`"),
        ("The product key is ", "QWER7-ASDF-ZXCV2-TYUI", "the value after `key`"),
        ("The signing key is ", "correct-horse-battery-9", "the value after `key`"),
        ("apiKey=", "correct-horse-battery", "the value after `key`"),
        ("STRIPE_KEY=", "correct-horse-battery", "the value after `key`"),
        ("The token is ", "abc123def", "the value after `token`"),
        ("The password is ", "base64rocks", "the value after `password`"),
        ("postgres://app:", "swordfish@db", "a password in a URL"),
    ] {
        let refused = lab.deepreef(&["memory", "save", &format!("{words}{secret}")]).exits(2);
        assert_has(&refused.stderr, cause);
        assert_lacks(&refused.stderr, secret);
    }
}
