use std::time::Duration;

use deepreef_sdk::FailureKind::{Denied, Failed, NotFound, TimedOut};
use deepreef_sdk::declared::{self, Entry};
use deepreef_sdk::process::{self, Channel, Command, Interest, Program, Readiness, Status};
use deepreef_sdk::testing::Host;

use crate::assert_fails;

const AMPLE: Duration = Duration::from_secs(600);

fn command(program: &str) -> Command {
    Command { program: Program::Argv(vec![program.into()]), network: false, unconfined: false }
}

#[test]
fn only_what_the_manifest_names_is_started() {
    let host = Host::with_manifest("process.programs = ['cat', 'no-such-program']");
    host.file("a", "text");
    assert_eq!(process::run(&["cat", "a"], AMPLE).unwrap(), "text");
    assert_fails(process::run(&["no-such-program"], AMPLE), NotFound, "no-such-program");
    for (command, line) in [
        (command("ls"), r#"`programs = ["ls"]`"#),
        (Command { program: Program::Shell("cat a".into()), ..command("") }, r#"["*"]"#),
        (Command { network: true, ..command("cat") }, "`network = true`"),
        (Command { unconfined: true, ..command("cat") }, "leave the jail"),
    ] {
        assert_fails(process::start(&command, false), Denied, line);
        assert_fails(process::spawn(&command), Denied, line);
    }
}

#[test]
fn a_run_says_how_it_ended_and_what_was_cut() {
    let _host = Host::with_manifest("process.programs = ['sh']");
    let run = |line, timeout| process::run(&["sh", "-c", line], timeout);
    assert_fails(run("echo out; echo err >&2; exit 3", AMPLE), Failed, "status 3.\nout\nerr");
    assert_fails(run("kill -9 $$", AMPLE), Failed, "signal 9");
    assert_fails(run("sleep 600", Duration::from_millis(1)), TimedOut, "stopped after 1ms");
    assert!(run("head -c 16484 /dev/zero", AMPLE).unwrap().contains("[… 100 bytes cut]"));
}

#[test]
fn a_declared_child_is_fed_and_read_at_once() {
    let host = Host::with_manifest("serves = 'mcp'");
    let (tools, extensions, timeout) = Default::default();
    host.declare(
        Entry { name: "echo".into(), is_remote: false, tools, extensions, timeout },
        "cat",
    );
    assert_eq!(declared::current().name, "echo");

    let (child, input) = (declared::start().unwrap(), vec![b'x'; 1 << 20]);
    let interest = |readiness| Interest { child: &child, readiness };
    let (mut sent, mut heard) = (0, Vec::new());
    while heard.len() < input.len() {
        match process::poll(&[interest(Readiness::Stdout), interest(Readiness::Stdin)], u32::MAX) {
            Some(0) => heard.extend(child.read(Channel::Stdout, 1 << 16).unwrap().unwrap()),
            _ => sent += child.write(&input[sent..]).unwrap() as usize,
        }
    }
    assert_eq!((heard, child.status()), (input, Status::Running));
    child.close_stdin();
    process::poll(&[interest(Readiness::Exit)], u32::MAX);
    assert_eq!((child.read(Channel::Stdout, 1), child.status()), (Ok(None), Status::Exited(0)));
}
