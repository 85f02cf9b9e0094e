//! Tells a slip of the keys from another name.

/// Whether `written` is not `name`, but so near it that it was surely meant to be.
pub fn misspells(written: &str, name: &str) -> bool {
    let slips = (name.len() / 4).min(2);
    written != name && strsim::osa_distance(&written.to_lowercase(), &name.to_lowercase()) <= slips
}
