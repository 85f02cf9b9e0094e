//! How servers differ on the wire, as data.

use deepreef_protocol::Thinking;

/// The request fields and habits of one kind of server.
#[derive(Debug, PartialEq)]
pub struct Dialect {
    /// The name of the field that limits the reply.
    pub(crate) output_cap: &'static str,
    pub(crate) thinking: ThinkingFields,
    pub(crate) echo: Echo,
    /// The server can hold a reply to any JSON schema.
    pub(crate) schemas: bool,
    /// The members that have the server continue a last assistant message, as JSON text. `None` if it cannot.
    pub(crate) prefill: Option<&'static str>,
    /// `insufficient_quota` means "slow down" here, and "out of money" elsewhere.
    pub(crate) quota_is_throttle: bool,
    pub(crate) silent_overflow: Option<SilentOverflow>,
    pub(crate) software: Option<Software>,
}

/// The members to add to the request object at each level of thinking, as JSON text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ThinkingFields {
    pub off: &'static str,
    pub high: &'static str,
    pub max: &'static str,
}

impl ThinkingFields {
    pub const NONE: Self = Self::switch("", "");

    const fn switch(off: &'static str, on: &'static str) -> Self {
        Self { off, high: on, max: on }
    }

    pub fn at(self, level: Thinking) -> &'static str {
        match level {
            Thinking::Off => self.off,
            Thinking::High => self.high,
            Thinking::Max => self.max,
        }
    }
}

/// How earlier reasoning goes back to the server.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Echo {
    Never,
    /// In this field, where there was any.
    IfAny(&'static str),
    /// In `reasoning_content` on every assistant message, even when empty.
    Always,
    /// As the `reasoning_details` that the server sent.
    Details,
}

/// What a server does with an oversize request instead of refusing it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum SilentOverflow {
    DropsHistory,
    /// It answers, and reports more input tokens than the window holds.
    Answers,
    SendsNothing,
}

/// Server software that people run themselves, and that has its own way to tell its window.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Software {
    Ollama,
    LlamaCpp,
    Vllm,
    LmStudio,
}

impl Software {
    pub fn dialect(self) -> &'static Dialect {
        match self {
            Self::Ollama => &OLLAMA,
            Self::LlamaCpp => &LLAMA_CPP,
            Self::Vllm => &VLLM,
            Self::LmStudio => &LM_STUDIO,
        }
    }

    pub fn window_advice(self) -> &'static str {
        match self {
            Self::Ollama => {
                "To enlarge the window, start Ollama with OLLAMA_CONTEXT_LENGTH=32768, \
                 or set num_ctx in a Modelfile."
            }
            Self::LlamaCpp => {
                "To enlarge the window, start llama-server with a larger --ctx-size \
                 or a smaller --parallel."
            }
            Self::Vllm => "To enlarge the window, start vLLM with a larger --max-model-len.",
            Self::LmStudio => {
                "To enlarge the window, reload the model in LM Studio with a larger context length."
            }
        }
    }
}

const THINKING_DISABLED: &str = r#""thinking":{"type":"disabled"}"#;
const EFFORT_NONE: &str = r#""reasoning_effort":"none""#;
const EFFORT_LOW: &str = r#""reasoning_effort":"low""#;
const EFFORT_HIGH: &str = r#""reasoning_effort":"high""#;
const EFFORT_MAX: &str = r#""reasoning_effort":"max""#;

/// For models that cannot stop thinking, "off" is the least they allow.
pub(crate) const EFFORT_FROM_LOW: ThinkingFields =
    ThinkingFields { off: EFFORT_LOW, high: EFFORT_HIGH, max: EFFORT_MAX };
pub(crate) const EFFORT_FROM_NONE: ThinkingFields =
    ThinkingFields { off: EFFORT_NONE, ..EFFORT_FROM_LOW };
/// These OpenAI models refuse tools on Chat Completions at any other effort.
pub(crate) const EFFORT_ALWAYS_NONE: ThinkingFields =
    ThinkingFields::switch(EFFORT_NONE, EFFORT_NONE);

/// Only what every server takes.
pub(crate) const PLAIN: Dialect = Dialect {
    output_cap: "max_tokens",
    thinking: ThinkingFields::NONE,
    echo: Echo::IfAny("reasoning_content"),
    schemas: false,
    prefill: None,
    quota_is_throttle: false,
    silent_overflow: None,
    software: None,
};

pub(crate) const DEEPSEEK: Dialect = Dialect {
    thinking: ThinkingFields {
        off: THINKING_DISABLED,
        high: r#""thinking":{"type":"enabled"},"reasoning_effort":"high""#,
        max: r#""thinking":{"type":"enabled"},"reasoning_effort":"max""#,
    },
    echo: Echo::Always,
    ..PLAIN
};

pub(crate) const ZEN: Dialect = Dialect { echo: Echo::Always, ..PLAIN };

pub(crate) const MIMO: Dialect = Dialect {
    output_cap: "max_completion_tokens",
    thinking: ThinkingFields::switch(THINKING_DISABLED, r#""thinking":{"type":"enabled"}"#),
    echo: Echo::Always,
    ..PLAIN
};

pub(crate) const QWEN: Dialect = Dialect {
    thinking: ThinkingFields {
        off: r#""enable_thinking":false"#,
        high: r#""enable_thinking":true,"reasoning_effort":"medium""#,
        max: r#""enable_thinking":true,"reasoning_effort":"xhigh""#,
    },
    quota_is_throttle: true,
    ..PLAIN
};

pub(crate) const KIMI: Dialect = Dialect {
    thinking: ThinkingFields::switch(
        THINKING_DISABLED,
        r#""thinking":{"type":"enabled","keep":"all"}"#,
    ),
    echo: Echo::Always,
    ..PLAIN
};

pub(crate) const ZAI: Dialect = Dialect {
    thinking: ThinkingFields::switch(
        THINKING_DISABLED,
        r#""thinking":{"type":"enabled","clear_thinking":false}"#,
    ),
    silent_overflow: Some(SilentOverflow::Answers),
    ..PLAIN
};

pub(crate) const STEPFUN: Dialect =
    Dialect { thinking: ThinkingFields::switch(EFFORT_LOW, EFFORT_HIGH), ..PLAIN };

pub(crate) const GATEWAY: Dialect = Dialect {
    thinking: ThinkingFields {
        off: r#""reasoning":{"effort":"none"}"#,
        high: r#""reasoning":{"effort":"high"}"#,
        max: r#""reasoning":{"effort":"xhigh"}"#,
    },
    echo: Echo::Details,
    ..PLAIN
};

pub(crate) const OPENAI: Dialect = Dialect {
    output_cap: "max_completion_tokens",
    thinking: ThinkingFields::switch(EFFORT_NONE, EFFORT_HIGH),
    echo: Echo::Never,
    ..PLAIN
};

pub(crate) const OLLAMA: Dialect = Dialect {
    thinking: ThinkingFields::switch(EFFORT_NONE, EFFORT_HIGH),
    echo: Echo::IfAny("reasoning"),
    schemas: true,
    silent_overflow: Some(SilentOverflow::DropsHistory),
    prefill: Some(""),
    software: Some(Software::Ollama),
    ..PLAIN
};

pub(crate) const LLAMA_CPP: Dialect = Dialect {
    thinking: ThinkingFields::switch(
        r#""chat_template_kwargs":{"enable_thinking":false}"#,
        r#""chat_template_kwargs":{"enable_thinking":true}"#,
    ),
    schemas: true,
    prefill: Some(""),
    software: Some(Software::LlamaCpp),
    ..PLAIN
};

pub(crate) const VLLM: Dialect = Dialect {
    // Qwen's templates read the first switch, DeepSeek's the second.
    thinking: ThinkingFields::switch(
        r#""chat_template_kwargs":{"enable_thinking":false,"thinking":false}"#,
        r#""chat_template_kwargs":{"enable_thinking":true,"thinking":true}"#,
    ),
    echo: Echo::IfAny("reasoning"),
    schemas: true,
    prefill: Some(r#""continue_final_message":true,"add_generation_prompt":false"#),
    software: Some(Software::Vllm),
    ..PLAIN
};

pub(crate) const LM_STUDIO: Dialect = Dialect {
    schemas: true,
    silent_overflow: Some(SilentOverflow::SendsNothing),
    software: Some(Software::LmStudio),
    ..PLAIN
};
