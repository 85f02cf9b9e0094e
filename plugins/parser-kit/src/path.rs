//! Paths as the host gives them: relative, with `/` between their parts.

/// The last part of `path`.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The parts of `path` before the last.
pub fn folders(path: &str) -> Vec<&str> {
    let mut parts: Vec<_> = path.split('/').filter(|part| *part != ".").collect();
    parts.pop();
    parts
}

/// Whether `path` is, at any depth, in a folder with one of these names.
pub fn is_under(path: &str, names: &[&str]) -> bool {
    folders(path).iter().any(|folder| names.contains(folder))
}

/// Whether the last whole parts of `path` are `ending`.
pub fn ends_with(path: &str, ending: &str) -> bool {
    path.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// The path of the file `name` in `folders`.
pub fn join(folders: &[&str], name: &str) -> String {
    [folders, &[name]].concat().join("/")
}
