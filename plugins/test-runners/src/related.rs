//! Which test files are about some files, as far as names and imports tell.

use crate::name::{file_name, folder, stem};
use crate::project;

/// Beyond this many test files, reading them all costs more than narrowing saves.
const MAX_TEST_FILES: usize = 2_000;

/// How one language names its test files and imports its modules.
pub struct Conventions {
    /// Matches every source file.
    pub glob: &'static str,
    pub is_test_file: fn(&str) -> bool,
    /// The parts of a source text that name other modules.
    pub imports: fn(&str) -> Vec<&str>,
}

/// The test files that are among `files`, are named after one, or import one. Never empty.
pub fn test_files(files: &[String], conventions: &Conventions) -> Option<Vec<String>> {
    let mut tests = project::list_files(Some(conventions.glob), None).ok()?;
    tests.retain(|path| (conventions.is_test_file)(path));
    if tests.len() > MAX_TEST_FILES {
        return None;
    }
    let modules: Vec<_> = files.iter().map(|file| module_name(file)).collect();
    let imports_module = |test: &str| {
        let source = project::read(test);
        let is_boundary = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-');
        let imports = (conventions.imports)(&source);
        imports.iter().flat_map(|text| text.split(is_boundary)).any(|word| modules.contains(&word))
    };
    tests.retain(|test| {
        files.contains(test) || modules.contains(&subject(test)) || imports_module(test)
    });
    tests.sort();
    (!tests.is_empty()).then_some(tests)
}

/// The name that `path` is imported by.
fn module_name(path: &str) -> &str {
    match stem(path) {
        "__init__" | "index" if path.contains('/') => file_name(folder(path)),
        stem => stem,
    }
}

/// The module that a test file is named after: `cart` for `test_cart.py` and `cart.test.js`.
fn subject(test: &str) -> &str {
    let stem = stem(test);
    pattern!(r"^(?:test[_-])?(.+?)(?:[_-]test)?$").group(stem).unwrap_or(stem)
}
