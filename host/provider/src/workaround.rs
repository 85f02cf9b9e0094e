//! Changes to a request that only some servers need.
//!
//! No server says beforehand what its chat template rejects, and each change costs other models
//! something. So a client learns one from the refusal, asks again, and keeps it if it helps.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Workaround {
    /// Put an assistant turn before a user turn that would follow a user turn or a tool result.
    AlternateRoles,
    /// Send the system prompt as a first exchange.
    NoSystemRole,
    /// Send call ids as nine letters and digits.
    ShortIds,
    /// Describe the tools in the prompt, and send calls and results as text.
    PromptedTools,
    NoSchema,
    NoThinkingFields,
    NoStreamOptions,
    /// Leave out the temperature and the stop text, which reasoning models refuse.
    NoSampling,
    NoLogprobs,
    NoReasoningEcho,
    /// Otherwise one image would fail every later request of its session.
    NoImages,
}

impl Workaround {
    /// Lower-case fragments of the refusals that each one answers.
    const SIGNS: &[(Self, &[&str])] = &[
        (Self::AlternateRoles, &["roles must alternate", "role 'user' after role 'tool'"]),
        (Self::NoSystemRole, &["system role not supported"]),
        (Self::ShortIds, &["with length 9", "with a length of 9"]),
        (
            Self::PromptedTools,
            &["does not support tools", "requires --jinja", "--enable-auto-tool-choice"],
        ),
        (Self::NoSchema, &["response_format", "json_schema", "json schema"]),
        (
            Self::NoThinkingFields,
            &[
                "does not support thinking",
                "reasoning is mandatory",
                "reasoning_effort",
                "chat_template_kwargs",
            ],
        ),
        (Self::NoStreamOptions, &["stream_options"]),
        (Self::NoSampling, &["temperature", "'stop'"]),
        (Self::NoLogprobs, &["logprobs"]),
        (Self::NoReasoningEcho, &["reasoning_content' is unsupported"]),
        (
            Self::NoImages,
            &[
                "image input is not",
                "support image",
                "not a multimodal",
                "unknown variant `image_url`",
            ],
        ),
    ];

    pub fn answering(refusal: &str) -> Option<Self> {
        let fits = |signs: &[&str]| signs.iter().any(|sign| refusal.contains(sign));
        Self::SIGNS.iter().find(|(_, signs)| fits(signs)).map(|(workaround, _)| *workaround)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Workarounds(u16);

impl Workarounds {
    pub fn has(self, workaround: Workaround) -> bool {
        self.0 & (1 << workaround as u8) != 0
    }

    pub fn add(&mut self, workaround: Workaround) {
        self.0 |= 1 << workaround as u8;
    }
}
