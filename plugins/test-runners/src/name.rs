//! The names of failures and of files.

use std::collections::HashMap;

use deepreef_sdk::test_runner::TestFailure;

/// Stands between the parts of a name where the runner has no notation of its own.
pub const SEPARATOR: &str = " › ";

/// Numbers the second and later failures of one name.
pub fn make_distinct(failures: &mut [TestFailure]) {
    let mut counts = HashMap::new();
    for failure in failures {
        let count = counts.entry(failure.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            failure.name = format!("{} (#{count})", failure.name);
        }
    }
}

/// `name` without the number that [`make_distinct`] gave it.
pub fn unnumbered(name: &str) -> &str {
    pattern!(r"^(.*) \(#\d+\)$").group(name).unwrap_or(name)
}

/// The last component of `path`.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The file name of `path`, up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

/// The folder that holds `path`, which is `.` at the top.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}
