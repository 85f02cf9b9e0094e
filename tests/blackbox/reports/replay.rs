use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::*;

fn stamps(path: &Path) -> Vec<(PathBuf, SystemTime)> {
    let own = (path.to_owned(), path.symlink_metadata().unwrap().modified().unwrap());
    let inner = path.read_dir().into_iter().flatten().flat_map(|it| stamps(&it.unwrap().path()));
    inner.chain([own]).collect()
}

#[test]
fn it_shows_what_the_live_run_did_and_neither_writes_nor_asks() {
    let lab = Lab::new();
    let script = [write("f", "x"), shell("echo ran >> log; false"), say("All \x1b[2Jdone.")];
    let live = lab.auto_with(&["--check", "test -f f", "Go."], script).ok();
    let before = (stamps(&lab.root), lab.server.visits());

    let piped = lab.deepreef(&["session", "replay", "--speed", "0.1"]).ok();
    let progress = piped.stdout.replacen("\n> Go.\n\n", "", 1).replacen(&live.stdout, "", 1);
    assert_eq!(progress, live.stderr);
    assert_has(&progress, "· check test -f f");

    let arguments = ["session", "replay", &lab.session(), "--speed", "50"];
    let mut terminal = Terminal::open(&lab, &arguments, []);
    let screen = terminal.wait_for("\x1b[32m\r\n✓ verified");
    terminal.finish(&lab).ok();
    assert_eq!(screen.matches("All \\u001b[2Jdone.").count(), 1);
    assert_eq!((stamps(&lab.root), lab.server.visits()), before);
}

#[test]
fn a_speed_that_makes_no_sense_is_refused() {
    for speed in ["0", "nan", "inf", "fast"] {
        let run = Lab::new().deepreef(&["session", "replay", "--speed", speed]).exits(2);
        assert_has(&run.stderr, "from 0.1 to 1000");
    }
}
