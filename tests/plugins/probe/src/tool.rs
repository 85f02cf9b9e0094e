//! The one tool. The black-box tests also run this file natively, in the SDK's test kit.

use std::fs;

use deepreef_sdk::http::{self, Request};
use deepreef_sdk::process::{self, Command, Program};
use deepreef_sdk::workspace::{self, Change, Creation};
use deepreef_sdk::{FailureKind, Result, context, input, session, tool};

#[input]
pub struct Arguments {
    right: Right,
    /// A path, a program or a URL.
    on: String,
}

#[input]
#[serde(rename_all = "snake_case")]
enum Right {
    Read,
    Write,
    Program,
    Shell,
    Network,
    Unconfined,
    Host,
    Secret,
    Data,
    Session,
    Mount,
}

/// Use one right.
#[tool]
pub fn attempt(Arguments { right, on }: Arguments) -> Result<String> {
    let argv = Program::Argv(vec![on.clone()]);
    let start = |program, network, unconfined| {
        process::spawn(&Command { program, network, unconfined }).map(drop)
    };
    match right {
        Right::Read => drop(workspace::stat(&on)?),
        Right::Write => {
            workspace::apply(&[Change::Create(Creation { path: on, contents: Vec::new() })])?;
        }
        Right::Program => start(argv, false, false)?,
        Right::Shell => start(Program::Shell(on), false, false)?,
        Right::Network => start(argv, true, false)?,
        Right::Unconfined => start(argv, true, true)?,
        Right::Host => drop(http::send(&Request::new("GET", on))?),
        Right::Secret => drop(http::send(&Request::new("GET", on).bearer("api"))?),
        Right::Data => context::lock_data().map(drop)?,
        Right::Session => drop(session::get_goal()),
        Right::Mount => {
            fs::read_dir(on).map_err(|_| FailureKind::NotFound.because("It is not mounted."))?;
        }
    }
    Ok("done".to_owned())
}
