//! The presets themselves, from their providers' published figures of January 2027.

use std::ops::Range;

use deepreef_protocol::Harness;

use super::{Hosting, KnownModel, Preset};
use crate::Prices;
use crate::dialect::{self, Dialect, ThinkingFields};

const DEEPSEEK_PEAK: &[Range<u64>] = &[1..4, 6..10];

pub(super) static PRESETS: &[Preset] = &[
    Preset {
        base_urls: &["https://api.deepseek.com"],
        key_envs: &["DEEPSEEK_API_KEY"],
        default_model: Some("deepseek-flash"),
        models: &[
            KnownModel {
                prices: usd(0.15, 0.003, 0.6),
                peak_hours: DEEPSEEK_PEAK,
                ..model("deepseek-flash", Some(1_048_576), Some(393_216))
            },
            KnownModel {
                prices: usd(0.15, 0.003, 0.6),
                peak_hours: DEEPSEEK_PEAK,
                ..model("deepseek-v4-flash", Some(1_048_576), Some(393_216))
            },
            KnownModel {
                prices: usd(0.66, 0.022, 1.98),
                peak_hours: DEEPSEEK_PEAK,
                takes_images: false,
                ..model("deepseek-v4-pro", Some(1_000_000), Some(384_000))
            },
        ],
        ..paid("deepseek", &dialect::DEEPSEEK)
    },
    Preset {
        base_urls: &["https://api.xiaomimimo.com/v1"],
        key_envs: &["XIAOMI_API_KEY", "MIMO_API_KEY"],
        default_model: Some("mimo-v2.6-flash"),
        models: &[
            KnownModel {
                prices: usd(0.14, 0.0028, 0.28),
                ..model("mimo-v2.6-flash", Some(1_048_576), Some(131_072))
            },
            KnownModel {
                prices: usd(0.14, 0.0028, 0.28),
                ..model("mimo-v2.5", Some(1_048_576), Some(131_072))
            },
            KnownModel {
                prices: usd(0.435, 0.0036, 0.87),
                ..model("mimo-v2.5-pro", Some(1_048_576), Some(131_072))
            },
        ],
        ..paid("mimo", &dialect::MIMO)
    },
    Preset {
        base_urls: &["https://dashscope-intl.aliyuncs.com/compatible-mode/v1"],
        key_envs: &["DASHSCOPE_API_KEY"],
        default_model: Some("qwen3.8-flash"),
        models: &[KnownModel {
            prices: usd(0.15, 0.016, 0.47),
            ..model("qwen3.8-flash", Some(991_000), Some(128_000))
        }],
        ..paid("qwen", &dialect::QWEN)
    },
    Preset {
        base_urls: &["https://api.z.ai/api/paas/v4"],
        key_envs: &["ZHIPU_API_KEY"],
        default_model: Some("glm-5.3-flash"),
        models: &[
            KnownModel {
                prices: usd(0.15, 0.03, 0.5),
                thinking: Some(dialect::EFFORT_FROM_LOW),
                ..model("glm-5.3-flash", Some(1_000_000), Some(131_000))
            },
            KnownModel {
                takes_images: false,
                harness: Harness::Strict,
                ..model("glm-4.7-flash", Some(200_000), Some(131_072))
            },
        ],
        ..paid("zai", &dialect::ZAI)
    },
    Preset {
        base_urls: &["https://api.stepfun.ai/v1"],
        key_envs: &["STEPFUN_API_KEY"],
        default_model: Some("step-3.5-flash"),
        models: &[
            KnownModel {
                prices: usd(0.1, 0.02, 0.3),
                takes_images: false,
                ..model("step-3.5-flash", Some(256_000), Some(256_000))
            },
            KnownModel {
                prices: usd(0.2, 0.04, 1.15),
                ..model("step-3.7-flash", Some(256_000), None)
            },
            KnownModel {
                prices: usd(1.0, 0.05, 2.7),
                ..model("step-5-preview", Some(1_024_000), None)
            },
        ],
        ..paid("stepfun", &dialect::STEPFUN)
    },
    Preset {
        base_urls: &["https://api.moonshot.ai/v1"],
        key_envs: &["MOONSHOT_API_KEY"],
        default_model: Some("kimi-k2.6"),
        models: &[
            KnownModel {
                prices: usd(0.95, 0.16, 4.0),
                ..model("kimi-k2.6", Some(262_144), Some(262_144))
            },
            KnownModel {
                prices: usd(0.95, 0.19, 4.0),
                thinking: Some(ThinkingFields::NONE),
                ..model("kimi-k2.7-code", Some(262_000), None)
            },
            KnownModel {
                prices: usd(3.0, 0.3, 15.0),
                thinking: Some(dialect::EFFORT_FROM_LOW),
                ..model("kimi-k3", Some(1_048_576), Some(1_048_576))
            },
        ],
        ..paid("kimi", &dialect::KIMI)
    },
    Preset {
        base_urls: &["https://opencode.ai/zen/v1"],
        key_envs: &["OPENCODE_API_KEY"],
        default_model: Some("deepseek-v4-flash"),
        models: &[
            KnownModel {
                prices: usd(0.22, 0.007, 0.66),
                peak_hours: DEEPSEEK_PEAK,
                ..model("deepseek-v4-flash", None, None)
            },
            KnownModel { prices: usd(0.3, 0.06, 1.2), ..model("minimax-m3", None, None) },
        ],
        ..paid("zen", &dialect::ZEN)
    },
    Preset {
        base_urls: &["https://api.openai.com/v1"],
        key_envs: &["OPENAI_API_KEY"],
        default_model: Some("gpt-6-luna"),
        models: &[
            KnownModel {
                prices: usd(0.1, 0.01, 0.5),
                thinking: Some(dialect::EFFORT_ALWAYS_NONE),
                ..model("gpt-6-luna", Some(922_000), Some(128_000))
            },
            KnownModel {
                thinking: Some(dialect::EFFORT_ALWAYS_NONE),
                ..model("gpt-6-sol", None, None)
            },
            KnownModel {
                thinking: Some(dialect::EFFORT_ALWAYS_NONE),
                ..model("gpt-5.6", None, None)
            },
        ],
        ..paid("openai", &dialect::OPENAI)
    },
    Preset {
        base_urls: &["https://openrouter.ai/api/v1"],
        key_envs: &["OPENROUTER_API_KEY"],
        ..paid("openrouter", &dialect::GATEWAY)
    },
    Preset {
        base_urls: &["https://api.kilo.ai/api/gateway"],
        key_envs: &["KILO_API_KEY"],
        needs_key: false,
        hosting: Hosting::FreeGateway,
        default_model: Some("kilo-auto/free"),
        ..paid("kilo", &dialect::GATEWAY)
    },
    Preset {
        base_urls: &["https://integrate.api.nvidia.com/v1"],
        key_envs: &["NVIDIA_API_KEY"],
        hosting: Hosting::FreeGateway,
        default_model: Some("deepseek-ai/deepseek-v4.1-flash"),
        models: &[KnownModel {
            prices: Some(Prices::FREE),
            thinking: Some(dialect::EFFORT_FROM_NONE),
            ..model("deepseek-ai/deepseek-v4.1-flash", None, None)
        }],
        ..paid("nvidia", &dialect::PLAIN)
    },
    local("ollama", &dialect::OLLAMA, &["http://127.0.0.1:11434/v1"]),
    local(
        "llamacpp",
        &dialect::LLAMA_CPP,
        &["http://127.0.0.1:8080/v1", "http://127.0.0.1:9931/v1"],
    ),
    local("vllm", &dialect::VLLM, &["http://127.0.0.1:8000/v1"]),
    local("lmstudio", &dialect::LM_STUDIO, &["http://127.0.0.1:1234/v1"]),
];

const fn paid(id: &'static str, dialect: &'static Dialect) -> Preset {
    Preset {
        id,
        base_urls: &[],
        key_envs: &[],
        needs_key: true,
        hosting: Hosting::Paid,
        default_model: None,
        dialect,
        models: &[],
    }
}

const fn local(
    id: &'static str,
    dialect: &'static Dialect,
    base_urls: &'static [&'static str],
) -> Preset {
    Preset { base_urls, needs_key: false, hosting: Hosting::Local, ..paid(id, dialect) }
}

const fn model(id: &'static str, window: Option<u32>, max_output: Option<u32>) -> KnownModel {
    KnownModel {
        id,
        context_window: window,
        max_output,
        prices: None,
        peak_hours: &[],
        takes_images: true,
        harness: Harness::Normal,
        thinking: None,
    }
}

const fn usd(input: f64, cached: f64, output: f64) -> Option<Prices> {
    Some(Prices { input, cached, output })
}
