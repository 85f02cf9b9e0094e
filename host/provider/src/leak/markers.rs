//! The tokens by which models set reasoning and calls apart from text.

/// Tokens that only announce a call.
pub const OPENERS: &[&str] = &[
    "<tool_call>",
    "<function_calls>",
    "<minimax:tool_call>",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁call▁begin｜>",
    "<|tool_calls_section_begin|>",
    "<|tool_call_begin|>",
    "<|tool_call_start|>",
    "<|tool_call>",
    "<|tool_call|>",
    "<|python_tag|>",
    "<start_function_call>",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
];

/// Tokens that only end a call.
pub const CLOSERS: &[&str] = &[
    "</tool_call>",
    "</function_calls>",
    "</minimax:tool_call>",
    "<｜tool▁calls▁end｜>",
    "<｜tool▁call▁end｜>",
    "<|tool_calls_section_end|>",
    "<|tool_call_end|>",
    "<tool_call|>",
    "<|eom_id|>",
    "<|call|>",
    "<end_function_call>",
    "[END_TOOL_REQUEST]",
];

/// MiniMax M3 puts this before each tag.
pub const MINIMAX_PREFIX: &str = "]<]minimax[>[";

/// The beginnings of tags that carry part of a call themselves.
const HEADS: &[&str] = &[
    "<function=",
    "<invoke name=",
    "<｜DSML｜",
    "<｜｜DSML｜",
    "<|DSML|",
    "<||DSML|",
    "</｜DSML｜",
    "<|start|>assistant",
    "<|channel|>",
    MINIMAX_PREFIX,
];

const THINK_TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
    ("<|start|>assistant<|channel|>analysis<|message|>", "<|end|>"),
];

/// What gpt-oss puts around ordinary text.
const NOISE: &[&str] = &[
    "<|channel|>final<|message|>",
    "<|channel|>commentary<|message|>",
    "<|start|>assistant<|channel|>final<|message|>",
    "<|start|>assistant<|channel|>commentary<|message|>",
    "<|end|>",
    "<|return|>",
];

#[derive(Clone, Copy)]
pub enum Marker {
    /// Holds the closing tag.
    ThinkStart(&'static str),
    ThinkEnd,
    Call,
    Noise,
}

pub enum Lookup {
    Plain,
    /// The text ends inside what may be a marker.
    Undecided,
    Found(Marker, usize),
}

/// The longest marker that `text` begins with. `closer` ends the reasoning in progress, and counts
/// even inside a quotation, since reasoning often leaves a code fence open.
pub fn look_up(text: &str, closer: Option<&str>, is_quoted: bool, at_end: bool) -> Lookup {
    if !text.starts_with(['<', '[', ']']) {
        return Lookup::Plain;
    }
    let calls = [OPENERS, CLOSERS, HEADS].into_iter().flatten().map(|it| (*it, Marker::Call));
    let unquoted = calls
        .chain(NOISE.iter().map(|it| (*it, Marker::Noise)))
        .chain(THINK_TAGS.iter().map(|(start, end)| (*start, Marker::ThinkStart(end))))
        .chain(closer.is_none().then_some(("</think>", Marker::ThinkEnd)))
        .filter(|_| !is_quoted);
    let mut found = Lookup::Plain;
    for (token, marker) in unquoted.chain(closer.map(|closer| (closer, Marker::ThinkEnd))) {
        if text.starts_with(token) {
            if !matches!(found, Lookup::Found(_, length) if length > token.len()) {
                found = Lookup::Found(marker, token.len());
            }
        } else if !at_end && token.starts_with(text) {
            return Lookup::Undecided;
        }
    }
    found
}
