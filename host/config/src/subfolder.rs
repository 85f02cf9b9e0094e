//! A repository's rules and globs, as they read from a workspace further down.

use deepreef_permission::{Rule, wildcard};

/// A rule of a repository's, and the same rule for a workspace that is its subfolder `below`.
pub fn seen_from(below: &str, rule: &Rule) -> Vec<Rule> {
    let moved = rule.repatterned(|pattern| rebased(below, pattern));
    [Some(rule.clone()), moved].into_iter().flatten().collect()
}

/// A glob of a folder's as it reads from the subfolder `below`, if that is another.
pub fn rebased(below: &str, glob: &str) -> Option<String> {
    let mut folders = below.split_terminator('/').peekable();
    folders.peek()?;
    let glob = glob
        .strip_prefix('.')
        .filter(|rest| rest.starts_with('/'))
        .unwrap_or(glob)
        .trim_end_matches('/');
    if !glob.contains('/') {
        return folders.any(|folder| wildcard(glob, folder)).then(|| "/**".to_owned());
    }
    let mut parts = glob.trim_start_matches('/').split('/').peekable();
    for folder in folders {
        match parts.next_if(|part| *part != "**") {
            Some(part) if !wildcard(part, folder) => return None,
            Some(_) => {}
            None => break,
        }
    }
    let rest = parts.collect::<Vec<_>>().join("/");
    Some(format!("/{}", if rest.is_empty() { "**" } else { &rest }))
}
