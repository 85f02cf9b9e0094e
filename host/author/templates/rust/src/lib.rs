use deepreef_sdk::{Result, input, tool, workspace};

deepreef_sdk::plugin!(tools: [TOOL_NAME]);

#[input]
struct Arguments {
    /// A file in the workspace
    path: String,
}

/// Count the lines of a file.
#[tool(read_only)]
fn TOOL_NAME(arguments: Arguments) -> Result<String> {
    let text = workspace::read_to_string(&arguments.path)?;
    Ok(format!("{} lines", text.lines().count()))
}

#[cfg(test)]
mod tests;
