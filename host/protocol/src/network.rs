//! What every HTTP client of the program says alike.

use std::error::Error;
use std::iter::successors;

pub const USER_AGENT: &str = concat!("deepreef/", env!("CARGO_PKG_VERSION"));

/// An error, and then each cause below it.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    successors(Some(error), |&error| error.source())
}

/// The innermost cause is the one that says what to mend, such as a refused connection.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}
