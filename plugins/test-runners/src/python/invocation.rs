//! Recognises a command that starts a Python test runner.

use crate::command::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Pytest,
    Unittest,
    Django,
}

/// A command, split where the runner's own arguments begin.
pub struct Invocation<'c> {
    pub runner: Runner,
    /// Starts the interpreter that the runner uses.
    pub interpreter: Command,
    /// Starts the runner.
    pub start: Command,
    pub arguments: &'c [String],
}

impl<'c> Invocation<'c> {
    pub fn of(command: &'c Command) -> Option<Self> {
        let program =
            command.program(|name| pattern!(r"^(?:python[\d.]*|pytest)$").is_match(name))?;
        let (runner, interpreter, end) = match command.words[program].strip_suffix("pytest") {
            // The interpreter is taken to lie beside the `pytest` script.
            Some(folder) => {
                let interpreter = command.truncated(program).with([format!("{folder}python3")]);
                (Runner::Pytest, interpreter, program + 1)
            }
            None => {
                let options = command.words[program + 1..].iter();
                let options =
                    options.take_while(|word| pattern!(r"^-(?:[BOsu]+|[WX].+)$").is_match(word));
                let module = program + 1 + options.count();
                let runner = match [command.words.get(module)?, command.words.get(module + 1)?]
                    .map(String::as_str)
                {
                    ["-m", "pytest"] => Runner::Pytest,
                    ["-m", "unittest"] => Runner::Unittest,
                    ["manage.py", "test"] => Runner::Django,
                    _ => return None,
                };
                (runner, command.truncated(module), module + 2)
            }
        };
        Some(Self {
            runner,
            interpreter,
            start: command.truncated(end),
            arguments: &command.words[end..],
        })
    }
}
