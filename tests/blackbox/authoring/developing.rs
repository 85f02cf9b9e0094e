//! `plugin dev`, beside a running agent.

use super::with_rust;
use crate::support::*;
use crate::tui::driver::Tui;

#[test]
fn a_saved_change_reaches_a_running_agent_but_a_wider_manifest_asks() {
    let lab = Lab::new();
    lab.file("a", "one\n").deepreef(&["plugin", "new", "p"]).ok();
    let mut command = lab.command(&["plugin", "dev", "p", "--yes"]);
    with_rust(&mut command);
    let mut dev = Terminal::start(command);
    dev.wait_for("Watching");

    let count = || call("p_lines", json!({ "path": "a" }));
    let tui = Tui::open(&lab, "auto", [count(), say("First."), count(), say("Second.")]);
    tui.enter("Go").settle("First.");
    let source = lab.text("p/src/lib.rs");
    lab.file("p/src/lib.rs", source.replace("text.lines()", "mistake"));
    assert_has(&dev.wait_for("Watching"), "cannot find value `mistake`");
    lab.file("p/src/lib.rs", source.replace("{} lines", "{} rows"));
    dev.wait_for("Watching");
    tui.enter("Again").settle("Second.");
    assert_eq!(lab.server.requests().pop().unwrap().results(), ["1 lines", "1 rows"]);

    lab.file("p/plugin.toml", format!("session = true\n{}", lab.text("p/plugin.toml")));
    assert_has(&dev.wait_for("[l]ess: "), "more than before");
    dev.press("n\n");
    dev.wait_for("Watching");
    dev.press("\x03");
    dev.finish(&lab);
    assert_lacks(&lab.deepreef(&["plugin", "inspect", "p"]).ok().stdout, "session");
}
