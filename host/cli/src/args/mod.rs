//! The command line, as typed. The service resolves it against config.

mod author;
mod plugin;
mod session;
mod subcommands;

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand};
use deepreef_config::{ModelName, WeakTier};
use deepreef_protocol::{Mode, TestChoice, Way};
use serde::de::DeserializeOwned;
pub use {author::*, plugin::*, session::*, subcommands::*};

/// A terminal coding agent that makes cheap and local models safe to leave alone.
#[derive(Parser)]
#[command(name = "deepreef", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArgs,
    /// Work in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,
    /// Trust the folder, this time only
    #[arg(long, global = true)]
    pub trust: bool,
    /// Write spans to FILE as JSON lines
    #[arg(long, value_name = "FILE", global = true)]
    pub trace: Option<PathBuf>,
    /// Put each full request in the trace
    #[arg(long, requires = "trace", global = true)]
    pub trace_requests: bool,
}

impl Cli {
    /// A flag such as `--mode` before a subcommand would otherwise be dropped without a word.
    pub fn parse_checked() -> Self {
        let mut cli = Self::try_parse().unwrap_or_else(|error| Self::explained(error).exit());
        if let Some(Command::Acp(terms)) = &mut cli.command
            && **terms == Terms::default()
        {
            **terms = std::mem::take(&mut cli.run.terms);
        }
        if cli.command.is_some() && cli.run != RunArgs::default() {
            let advice = match cli.command {
                Some(Command::Acp(_)) => "put the flags after `acp`",
                _ => "put the prompt and its flags after `run`",
            };
            Self::command().error(ErrorKind::ArgumentConflict, advice).exit();
        }
        cli
    }

    /// The second word of a prompt without quotes is taken for a subcommand or a stray argument.
    fn explained(error: clap::Error) -> clap::Error {
        let stray =
            error.get(ContextKind::InvalidSubcommand).or(error.get(ContextKind::InvalidArg));
        let is_word =
            matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument)
                && stray.is_some_and(|stray| !stray.to_string().starts_with('-'));
        let takes_prompt = || {
            let lenient = Self::command().ignore_errors(true).try_get_matches();
            lenient.is_ok_and(|it| it.subcommand_name().is_none_or(|name| name == "run"))
        };
        if is_word && takes_prompt() {
            let advice =
                "put a prompt of several words in quotes, as in: deepreef run \"fix the typo\"";
            return Self::command().error(error.kind(), advice);
        }
        error
    }
}

// Deferred, so that a start builds only the subcommand that is used.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Do a task: the answer goes to stdout, and progress to stderr
    Run(Box<RunArgs>),
    /// Revert the last run in this folder
    Undo {
        /// Do not ask
        #[arg(long)]
        yes: bool,
        /// Take back the last undo
        #[arg(long)]
        redo: bool,
    },
    /// Apply a locked session's changes to the real folder
    Apply {
        /// The session; by default this folder's last locked one with changes
        id: Option<String>,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Show, check or edit the config
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Store a provider's key, read from the terminal or stdin
    Login {
        provider: String,
        /// Forget the stored key
        #[arg(long)]
        remove: bool,
    },
    /// List the models that a provider offers
    Models {
        /// By default, every provider that is configured, has a key, or runs locally
        provider: Option<String>,
    },
    /// Say which folders may supply config and be changed in place
    Trust {
        #[command(subcommand)]
        command: Option<TrustCommand>,
    },
    /// Show or choose the tests that run in this folder when a task has no check
    Check {
        /// A command, `off`, or `auto` for those that deepreef finds
        #[arg(value_name = "COMMAND|off|auto", value_parser = test_choice)]
        choice: Option<TestChoice>,
    },
    /// Check the config, the jail, the plugins and each endpoint
    Doctor,
    /// List, show, replay, export, copy or delete saved sessions, and manage their goals
    #[command(subcommand)]
    Session(SessionCommand),
    /// Add, list or remove MCP servers
    #[command(subcommand)]
    Mcp(McpCommand),
    /// Use long-term memory, or serve it to other agents
    #[command(subcommand)]
    Memory(MemoryCommand),
    /// Run a set of tasks for several configurations, and compare them
    Eval(Box<deepreef_eval::EvalArgs>),
    /// Install, list or remove plugins
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Serve an editor, over the Agent Client Protocol on stdin and stdout
    Acp(Box<Terms>),
    /// Print a shell's completion script, or the man page
    Completions {
        #[arg(required_unless_present = "man")]
        shell: Option<clap_complete::Shell>,
        /// Print the man page
        #[arg(long, conflicts_with = "shell")]
        man: bool,
    },
}

#[derive(Args, Default, PartialEq)]
pub struct RunArgs {
    /// The task. Piped input is added to it, or is the task
    pub prompt: Option<String>,
    /// Print one JSON event per line
    #[arg(long)]
    pub json: bool,
    /// Keep going until the task is claimed, and shown, to be complete
    #[arg(long)]
    pub goal: bool,
    /// Send an image with the prompt (repeatable)
    #[arg(long, value_name = "FILE")]
    pub image: Vec<PathBuf>,
    /// Go on with this folder's last session
    #[arg(long = "continue", conflicts_with = "resume")]
    pub continue_last: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,
    #[command(flatten)]
    pub terms: Terms,
}

// What a session runs with, whichever client it has.
#[derive(Args, Default, PartialEq)]
pub struct Terms {
    /// What may happen without asking [default: ask if the folder is trusted, otherwise locked]
    #[arg(long, value_parser = one_of::<Mode>(Mode::ALL.map(Mode::name)))]
    pub mode: Option<Mode>,
    /// The Worker
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub model: Option<ModelName>,
    /// The Supervisor, which turns the workflow on
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub supervisor: Option<ModelName>,
    /// How the roles share the work
    #[arg(long, value_name = "WAY", value_parser = one_of::<Way>(["alone", "subagent", "loop"]))]
    pub workflow: Option<Way>,
    /// A command that must pass before the work counts as done (repeatable)
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    pub check: Vec<String>,
    /// Files that must not change (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = NonEmptyStringValueParser::new())]
    pub protect: Vec<String>,
    /// Stop once all roles together have used this many tokens
    #[arg(long, value_name = "N")]
    pub token_budget: Option<u64>,
    /// Stop once all roles together have cost this much
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub cost_budget: Option<f64>,
    /// Stop after this many model replies
    #[arg(long, value_name = "N")]
    pub max_steps: Option<NonZeroU32>,
    /// Let commands run unasked in a weaker jail, as in a throwaway container
    #[arg(long, value_name = "TIER", value_parser = one_of::<WeakTier>(["landlock", "seatbelt", "none"]))]
    pub accept_jail: Option<WeakTier>,
}

/// A choice that is spelled as in the config, whose types know nothing of clap.
fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: impl Into<PossibleValuesParser>,
) -> impl TypedValueParser<Value = T> {
    names.into().try_map(|name| serde_json::from_value(name.into()))
}

fn test_choice(text: &str) -> Result<TestChoice, &'static str> {
    TestChoice::parse(text).ok_or("it has no command, so it would pass whatever the files hold")
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok();
    amount
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("expected US dollars, above zero")
}
