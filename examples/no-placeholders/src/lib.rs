//! Refuses an edit that puts a comment like `// ... existing code ...` in the place of code. Small
//! models write these to save words, and the code that they stand for is lost.

use deepreef_sdk::Result;
use deepreef_sdk::hooks::{Event, Hooks, ToolCall, Verdict};
use deepreef_sdk::serde_json::{self, Value};

deepreef_sdk::plugin!(hooks: Guard);

const COMMENTS: [&str; 6] = ["//", "#", "/*", "{/*", "--", "<!--"];
const PHRASES: [&str; 5] = ["existing code", "rest of", "unchanged", "the same", "previous code"];

struct Guard;

impl Hooks for Guard {
    fn handle(event: Event) -> Result<Verdict> {
        let Event::BeforeTool(call) = event else { return Ok(Verdict::Proceed) };
        Ok(new_placeholder(&call).map_or(Verdict::Proceed, |line| {
            Verdict::Refuse(format!("`{line}` stands in for code. Write the code out in full."))
        }))
    }
}

/// Arguments that make no sense are the tool's to refuse: a failure here would block the call.
fn new_placeholder(call: &ToolCall) -> Option<String> {
    let (key, marker) = match call.tool.as_str() {
        "write_file" => ("content", ""),
        "edit_file" => ("new_text", ""),
        "apply_patch" => ("patch", "+"),
        _ => return None,
    };
    let arguments: Value = serde_json::from_str(&call.arguments).ok()?;
    let old = arguments["old_text"].as_str().unwrap_or_default();
    let lines = arguments[key].as_str()?.lines().filter_map(|line| line.strip_prefix(marker));
    lines.map(str::trim).find(|line| is_placeholder(line) && !old.contains(line)).map(str::to_owned)
}

fn is_placeholder(line: &str) -> bool {
    COMMENTS.iter().any(|comment| line.starts_with(comment))
        && (line.contains("...") || line.contains('…'))
        && PHRASES.iter().any(|phrase| line.to_lowercase().contains(phrase))
}

#[cfg(test)]
mod tests;
