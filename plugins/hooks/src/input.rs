//! What a hook's command reads on its standard input.

use deepreef_sdk::hooks::{Event, ToolCall};
use deepreef_sdk::{Result, context, jailed_workspace};
use serde_json::{Value, json};

use crate::tools;

/// One input for each time that the command is to run: none for a tool that `pattern` is not about,
/// and one for each file of a patch.
pub fn of(event: &Event, pattern: Option<&str>) -> Result<Vec<Value>> {
    let (name, mut inputs) = match event {
        Event::SessionStart => ("SessionStart", vec![json!({ "source": "startup" })]),
        Event::SessionEnd => ("SessionEnd", vec![json!({ "reason": "other" })]),
        Event::Prompt(prompt) => ("UserPromptSubmit", vec![json!({ "prompt": prompt })]),
        Event::BeforeTool(call) => ("PreToolUse", of_call(call, pattern)?),
        Event::AfterTool(result) => {
            let mut inputs = of_call(&result.call, pattern)?;
            for input in &mut inputs {
                input["tool_response"] = json!({
                    "success": !result.is_error,
                    "stdout": result.text,
                    "written": result.written,
                });
            }
            ("PostToolUse", inputs)
        }
        Event::Stop(message) => {
            let is_active = context::was_sent_back();
            (
                "Stop",
                vec![json!({ "stop_hook_active": is_active, "last_assistant_message": message })],
            )
        }
        Event::RunFinished(_) => return Ok(Vec::new()),
    };
    for input in &mut inputs {
        input["hook_event_name"] = name.into();
        input["session_id"] = context::session_id().into();
        input["cwd"] = jailed_workspace().into();
    }
    Ok(inputs)
}

fn of_call(ToolCall { tool, arguments }: &ToolCall, pattern: Option<&str>) -> Result<Vec<Value>> {
    if !pattern.map_or(Ok(true), |pattern| tools::matches(pattern, tool))? {
        return Ok(Vec::new());
    }
    let input = |input| json!({ "tool_name": tools::alias(tool), "deepreef_tool": tool, "tool_input": input });
    let arguments = serde_json::from_str(arguments).unwrap_or_default();
    Ok(tools::inputs(tool, arguments, &jailed_workspace()).into_iter().map(input).collect())
}
