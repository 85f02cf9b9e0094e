//! The shell lines that permission is decided on. None of them is run.

use deepreef_permission::{Confinement, Decision, Effect, Grant, Policy, Program, Request};
use deepreef_protocol::Mode;

use super::Dice;

const SYNTAX: &[&str] = &[
    " ",
    " ",
    "\n",
    "\t",
    "a",
    "é",
    "1",
    "git ",
    "sh -c ",
    "eval ",
    "env -",
    "xargs ",
    "$",
    "$(",
    "${",
    "$((",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "[[ ",
    "'",
    "\"",
    "$'",
    "`",
    "\\",
    "<<",
    "<<-",
    "''",
    "<",
    ">",
    "&",
    "|",
    ";",
    "#",
    "=",
    "~",
    "*",
    ",",
    "..",
    "!",
    ":",
    "case ",
    " in ",
    "for ",
    "9999999999",
];
/// Ways to have the command at `@` run. At `%` it is quoted.
const FRAMES: &[&str] = &[
    "true && @\n",
    "{ @\n}",
    "( @\n)",
    "echo $( @\n)",
    "a=\"$( @\n)\"",
    "cat <( @\n)",
    "if @\nthen :; fi",
    "for a in 1; do @\ndone",
    "case a in a) @\n;; esac",
    "sh -c %",
    "eval %",
    "env A=1 bash -ec %",
];

pub fn check(bytes: &[u8]) {
    let dice = &mut Dice::new(bytes);
    let tail = dice.text(24, SYNTAX);
    let line = format!("rm a\n{tail}");
    assert!(matches!(decide(&line), Decision::Deny { .. }), "{line:?}");

    let program = dice.pick(&["rm", "r'm'", "\\rm", "/bin/rm", "A=1 rm", "nice rm", "r\\\nm"]);
    let mut line = format!("{program} {}", quoted(&dice.text(6, SYNTAX)));
    for frame in dice.several(3, |dice| dice.pick(FRAMES)) {
        line = match frame.split_once('%') {
            Some((shell, _)) => shell.to_owned() + &quoted(&line),
            None => frame.replace('@', &line),
        };
    }
    // A line that is past the parser's budget asks.
    assert!(!matches!(decide(&line), Decision::Allow { .. }), "{line:?}");
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// With `rm` denied and everything else allowed.
fn decide(line: &str) -> Decision {
    let (allow, deny) = (vec!["*".parse().unwrap()], vec!["command(rm)".parse().unwrap()]);
    let policy = Policy { allow, deny, ..Policy::new(Mode::Auto, Confinement::Full) };
    let (read, write, programs) = (vec![".".into()], vec![".".into()], vec!["*".into()]);
    let grant = &Grant { read, write, programs, network: false, hosts: Vec::new() };
    let effect =
        Effect::Command { program: Program::Shell(line), network: false, unconfined: false };
    policy.decide(&Request { tool: "run_command", grant, read_only: false, effect })
}
