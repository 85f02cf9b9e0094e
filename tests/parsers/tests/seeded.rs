//! Each parser's invariants, on the same random inputs every time.

use deepreef_parsers::invariants;

const CASES: u64 = 2000;

fn try_seeds(check: fn(&[u8])) {
    let mut bytes = [0; 512];
    for seed in 0..CASES {
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        check(&bytes);
    }
}

#[test]
fn arguments() {
    try_seeds(invariants::arguments::check);
}

#[test]
fn manifests() {
    try_seeds(invariants::manifests::check);
}

#[test]
fn patches() {
    try_seeds(invariants::patches::check);
}

#[test]
fn recovery() {
    try_seeds(invariants::recovery::check);
}

#[test]
fn session_log() {
    try_seeds(invariants::session_log::check);
}

#[test]
fn shell() {
    try_seeds(invariants::shell::check);
}

#[test]
fn stream() {
    try_seeds(invariants::stream::check);
}
