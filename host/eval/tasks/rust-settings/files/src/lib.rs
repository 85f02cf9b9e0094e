/// Splits a line such as `port = 80` at its first `=`, and trims both sides.
/// Returns `None` if the line has no `=`.
pub fn parse_line(line: &str) -> Option<(&str, &str)> {
    todo!()
}
