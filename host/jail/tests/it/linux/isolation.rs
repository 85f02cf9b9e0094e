//! No way round the rules through the kernel or another process.

use deepreef_jail::{Spec, Tier};

use super::probe::probe;
use super::scene::{Run, Scene, sh};

super::tests! {
    no_capability_is_left: BOTH,
    risky_system_calls_are_refused: BOTH,
    agent_and_helper_are_out_of_reach: BOTH,
    commands_cannot_borrow_each_others_grant: BOTH,
    no_terminal_and_no_stray_descriptors: ALL,
}

fn no_capability_is_left(scene: Scene) {
    let jail = scene.start();
    let sets =
        jail.passes(&sh("grep -E '^Cap(Prm|Eff|Amb)|^NoNewPrivs' /proc/self/status | cut -f2"));
    assert_eq!(sets, format!("{}1\n", "0000000000000000\n".repeat(3)));
    jail.fails(&sh("mknod null c 1 3"));
    assert!(jail.fails(&probe("call fsopen")).contains("not permitted"));
}

fn risky_system_calls_are_refused(scene: Scene) {
    let jail = scene.start();
    for name in ["ptrace", "keyctl", "tiocsti", "unshare"] {
        assert!(jail.fails(&probe(&format!("call {name}"))).contains("not permitted"), "{name}");
    }
    assert!(jail.fails(&probe("call io_uring")).contains("not implemented"));
}

fn agent_and_helper_are_out_of_reach(scene: Scene) {
    let jail = scene.start();
    let agent = std::process::id();
    jail.passes(&sh("head -c1 /proc/$$/environ"));
    jail.fails(&sh(&format!("head -c1 /proc/{agent}/environ")));
    jail.fails(&sh("ls /proc/$PPID/root/ || readlink /proc/$PPID/fd/0"));
    if scene.kind.tier == Tier::Namespaces
        || !jail.gaps().iter().any(|gap| gap.to_string().contains("signal"))
    {
        jail.fails(&sh(&format!("kill -0 {agent}")));
    }
}

fn commands_cannot_borrow_each_others_grant(scene: Scene) {
    let jail = scene.start();
    let (_writer, mut output) = jail.begin(&sh("echo $$; exec sleep 90")).unwrap();
    let line = format!("echo x > /proc/{}/cwd/f", output.line());
    jail.fails(&Spec { write: Vec::new(), ..sh(&line) });
    assert!(!scene.path("f").exists());
}

fn no_terminal_and_no_stray_descriptors(scene: Scene) {
    // Unlike the standard library's descriptors, this one is inherited.
    let _stray = rustix::io::dup(std::fs::File::open("/dev/null").unwrap()).unwrap();
    let jail = scene.start();
    assert!(jail.fails(&sh("read v < /dev/tty")).contains("No such device"));
    assert_eq!(jail.passes(&sh("ls /proc/self/fd")), "0\n1\n2\n3\n");
}
