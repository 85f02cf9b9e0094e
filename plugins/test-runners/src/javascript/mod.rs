//! JavaScript and TypeScript: `node --test`, Jest, Vitest, Mocha, and scripts of assertions.

mod error;
mod find;
pub mod jest;
pub mod mocha;
mod narrow;
pub mod node_spec;
pub mod node_tap;
mod package;
pub mod vitest;

use deepreef_sdk::test_runner::TestFailure;
pub use error::read_uncaught;
pub use find::find;
pub use narrow::narrow;

use crate::details::Details;
use crate::name::{SEPARATOR, file_name};

fn is_source_file(path: &str) -> bool {
    const EXTENSIONS: [&str; 8] = ["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"];
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

fn is_test_file(path: &str) -> bool {
    let is_test_word = |word| matches!(word, "test" | "tests" | "__tests__");
    let mut words = file_name(path).split(['.', '_', '-']);
    let (first, last) = (words.next(), words.nth_back(1));
    is_source_file(path)
        && (path.split('/').chain(first).any(is_test_word) || matches!(last, Some("test" | "spec")))
}

/// The failure of the test whose file, groups and title are `path`, outermost first.
fn test_failure(path: &[impl AsRef<str>], details: Details) -> TestFailure {
    let path: Vec<_> = path.iter().map(AsRef::as_ref).collect();
    details.into_test_failure(path.join(SEPARATOR), path.last().unwrap_or(&""))
}
