//! Processes end when they should, and not before.

use std::io::{self, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use deepreef_jail::{JailError, Spec, Tier};

use super::scene::{Output, Run, Scene, block_on, sh};

super::tests! {
    status_is_reported: ALL,
    missing_program_is_a_clear_error: ALL,
    terminate_ends_every_descendant: ALL,
    terminate_sends_term_first_and_spares_other_commands: ALL,
    descendants_last_until_the_session_ends: ALL,
    later_command_can_stop_an_earlier_one: ALL,
    killing_the_supervisor_frees_nothing: ALL,
    killing_the_spawner_frees_nothing: LANDLOCK,
    nothing_outlives_a_killed_agent: ALL,
    jail_outlives_the_thread_that_started_it: ALL,
}

/// Prints `up` once a descendant has left the session, lost its parent and turned TERM off.
const STUBBORN: &str = r#"(setsid bash -c 'trap "" TERM; echo up; exec sleep 90' &)"#;

fn status_is_reported(scene: Scene) {
    let jail = scene.start();
    let (child, _output) = jail.begin(&sh("exit 7")).unwrap();
    let (first, second) = block_on(async { tokio::join!(child.wait(), child.wait()) });
    assert_eq!(
        [first.unwrap(), second.unwrap(), child.status().unwrap()].map(|s| s.code()),
        [Some(7); 3]
    );
    block_on(child.terminate()).unwrap();
    assert_eq!(child.status().unwrap().code(), Some(7));
    assert_eq!(jail.run(&sh("kill -USR1 0")).0.signal(), Some(libc::SIGUSR1));
}

fn missing_program_is_a_clear_error(scene: Scene) {
    scene.write("plain", "");
    let jail = scene.start();
    let error =
        |program: &str| jail.begin(&Spec { argv: vec![program.into()], ..sh("") }).err().unwrap();
    assert_eq!(error("no-such-tool").to_string(), "no-such-tool: program not found");
    assert!(matches!(error("./absent"), JailError::NotFound(_)));
    assert!(error("./plain").to_string().contains("./plain: Permission denied"));
    assert_eq!(scene.host("ls -A"), "plain\n");
}

fn terminate_ends_every_descendant(scene: Scene) {
    let jail = scene.start();
    let (child, mut output) = jail.begin(&sh(&format!("{STUBBORN}; sleep 90 | cat"))).unwrap();
    assert_eq!(output.line(), "up");
    assert_eq!(child.status(), None);
    block_on(child.terminate()).unwrap();
    assert!(output.is_closed());
    assert_eq!(child.status().unwrap().signal(), Some(libc::SIGTERM));
}

fn terminate_sends_term_first_and_spares_other_commands(scene: Scene) {
    let jail = scene.start();
    let (other, _output) = jail.begin(&sh("sleep 90")).unwrap();
    let (child, mut output) =
        jail.begin(&sh("trap 'exit 3' TERM; sleep 90 & echo up; wait")).unwrap();
    assert_eq!(output.line(), "up");
    block_on(child.terminate()).unwrap();
    assert_eq!(child.status().unwrap().code(), Some(3));
    assert_eq!(other.status(), None);
}

fn descendants_last_until_the_session_ends(scene: Scene) {
    let jail = scene.start();
    scene.host("mkfifo go");
    let (child, mut output) =
        jail.begin(&sh("(read < go; echo alive; sleep 90) & echo up")).unwrap();
    assert!(block_on(child.wait()).unwrap().success());
    drop(child);
    jail.passes(&sh("echo > go"));
    assert_eq!([output.line(), output.line()], ["up", "alive"]);
    drop(jail);
    assert!(output.is_closed());
    assert_eq!(scene.host("ls -A"), "go\n");
}

fn later_command_can_stop_an_earlier_one(scene: Scene) {
    let jail = scene.start();
    let (child, mut output) = jail.begin(&sh("echo $$; exec sleep 90")).unwrap();
    jail.passes(&sh(&format!("kill {}", output.line())));
    assert_eq!(block_on(child.wait()).unwrap().signal(), Some(libc::SIGTERM));
}

fn killing_the_supervisor_frees_nothing(scene: Scene) {
    let jail = scene.start();
    let (other, _output) = jail.begin(&sh("sleep 90")).unwrap();
    for signal in ["KILL", "STOP"] {
        let line = format!("{STUBBORN}; kill -{signal} $PPID; sleep 90");
        let (child, output) = jail.begin(&sh(&line)).unwrap();
        assert_eq!(block_on(child.wait()).unwrap().signal(), Some(libc::SIGKILL));
        assert!(output.is_closed());
    }
    assert_eq!(other.status(), None);
}

fn killing_the_spawner_frees_nothing(scene: Scene) {
    let jail = scene.start();
    let line = format!("{STUBBORN}; kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat) $PPID; sleep 90");
    let (_child, output) = jail.begin(&sh(&line)).unwrap();
    assert!(output.closes());
    jail.passes(&sh("true"));
}

fn nothing_outlives_a_killed_agent(scene: Scene) {
    let (reader, writer) = io::pipe().unwrap();
    let mut agent = Command::new(std::env::current_exe().unwrap())
        .args(["--probe", "agent", scene.kind.name])
        .arg(&scene.root)
        .arg(format!("{STUBBORN}; sleep 90"))
        .stdin(Stdio::piped())
        .stdout(writer)
        .spawn()
        .unwrap();
    let mut output = Output(BufReader::new(reader));
    assert_eq!(output.line(), "up");
    assert_eq!(scene.path(".git").exists(), scene.kind.tier == Tier::Namespaces);
    agent.kill().unwrap();
    agent.wait().unwrap();
    assert!(output.closes());
    block_on(async {
        while !scene.host("ls -A ~/.deepreef/tmp").is_empty() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    });
    assert_eq!(scene.host("ls -A"), "");
}

fn jail_outlives_the_thread_that_started_it(scene: Scene) {
    let jail = std::thread::scope(|scope| scope.spawn(|| scene.start()).join().unwrap());
    assert_eq!(jail.passes(&sh("echo x")), "x\n");
}
