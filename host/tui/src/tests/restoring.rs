use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::process::Command;
use std::ptr::null_mut;

use rustix::termios::{LocalModes, tcgetattr};

use crate::terminal::Modes;

const IS_CHILD: &str = "DEEPREEF_TEST_PANIC";

/// The test starts itself again on a terminal of its own, and panics there.
#[test]
fn a_panic_gives_the_terminal_back_before_it_is_reported() {
    if std::env::var_os(IS_CHILD).is_some() {
        let modes = Modes::take().unwrap();
        modes.set_full_screen(true).unwrap();
        modes.write("\x1b[?25l").unwrap();
        std::mem::forget(modes);
        panic!("on purpose");
    }
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the two pointers are valid, and the descriptors that it fills in are ours alone.
    let (mut display, device) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    let stream = || device.try_clone().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["a_panic_gives_the_terminal_back", "--nocapture"])
        .envs([(IS_CHILD, "1"), ("RUST_BACKTRACE", "0")])
        .stdin(stream())
        .stdout(stream())
        .stderr(stream())
        .spawn()
        .unwrap();
    drop(device);
    let mut bytes = Vec::new();
    display.read_to_end(&mut bytes).ok();
    assert!(!child.wait().unwrap().success());

    let mut terminal = vt100::Parser::default();
    terminal.process(&bytes);
    let screen = terminal.screen();
    assert!(screen.contents().contains("on purpose"), "{}", screen.contents());
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
    assert!(
        tcgetattr(&display).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    );
}
