//! From typed functions to the `tools` interface.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::bindings::tools::exports::deepreef::plugin::tools;
use crate::{Failure, FailureKind, Result, schema};

/// A tool for the model. [`#[tool]`](crate::tool) implements this for a function.
pub trait Tool {
    /// What the model passes. Its schema is the tool's.
    type Arguments: DeserializeOwned + JsonSchema;
    /// Up to 64 letters, digits, `_` and `-`. No other plugin may have a tool of this name.
    const NAME: &str;
    /// What the model reads to decide whether to call it.
    const DESCRIPTION: &str;
    /// The host refuses such a tool every write, and may run it beside others.
    const READ_ONLY: bool;

    /// Runs one call. The model reads the text, or the failure's message.
    fn run(arguments: Self::Arguments) -> Result<String>;
}

/// The tools of a plugin that [`serves`](crate::declared), which are known only once it runs.
pub trait Router {
    /// An empty `name` asks for a list of the tools. `arguments` is a JSON object, and is empty when
    /// the model asks how to call the tool.
    fn call(name: &str, arguments: &str) -> Result<String>;
}

/// What the model is told of a tool.
pub fn describe<T: Tool>() -> tools::Tool {
    tools::Tool {
        name: T::NAME.to_owned(),
        description: T::DESCRIPTION.to_owned(),
        parameters: schema::compact::<T::Arguments>(),
        read_only: T::READ_ONLY,
    }
}

/// Runs a tool on its arguments as JSON.
pub fn call<T: Tool>(arguments: &str) -> Result<String> {
    let arguments = serde_json::from_str(arguments).map_err(|error| {
        FailureKind::InvalidArguments.because(format!("Bad arguments for {}: {error}.", T::NAME))
    })?;
    T::run(arguments)
}

/// The failure for a name that no tool has.
pub fn unknown(name: &str) -> Failure {
    FailureKind::NotFound.because(format!("This plugin has no tool named {name}."))
}
