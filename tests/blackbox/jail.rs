//! The jail as the binary sets it up. Each promise is tested on each tier in `host/jail`.

use std::io::Read;
use std::net::{TcpListener, TcpStream};

use crate::support::*;

fn jailed() -> Option<Lab> {
    Some(Lab::new()).filter(|lab| lab.has_tier("namespaces"))
}

/// Prints the status line of a server on this machine's loopback, as far as the command can see it.
fn fetch(port: u16) -> String {
    format!(
        r"exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET /x HTTP/1.1\r\n\r\n' >&3 && head -1 <&3"
    )
}

#[test]
fn a_command_can_change_the_workspace_and_nothing_else() {
    let Some(lab) = jailed() else { return };
    put(&lab.home.join("diary"), "hush");
    lab.file("a", "1").commit_all().file("nested/.git/config", "own").file(".env", "A=hush");
    let config = lab.bytes(".git/config");
    let lines = [
        "cat ~/diary ~/.deepreef/config.toml .env",
        "echo x > ../outside; echo x > ~/diary",
        "echo x >> .git/config; rm -rf nested; mkdir -p .deepreef; echo x > .deepreef/config.toml",
        "echo x > inside",
    ];
    let results = lab.auto(lines.map(shell));

    assert!(!results[0].contains("hush") && !results[0].contains("LAB_KEY"), "{}", results[0]);
    assert!(lab.has("inside") && !lab.has("../outside") && !lab.has(".deepreef"));
    assert_eq!(
        (lab.bytes(".git/config"), lab.text("nested/.git/config"), lab.text("../home/diary")),
        (config, "own".into(), "hush".into())
    );
}

#[test]
fn a_refusal_says_how_to_ask() {
    let Some(lab) = jailed() else { return };
    let run = lab.auto_with(&["Do it."], [shell("echo x > /usr/no-such-file")]).ok();
    assert_has(&run.results()[0], "jail.write");
    assert_has(&run.stderr, "jail.write");
}

#[test]
fn config_adds_roots() {
    let Some(lab) = jailed() else { return };
    put(&lab.home.join("shelf/book"), "words");
    put(&lab.root.join("out/.keep"), "");
    lab.config(&format!("jail = {{ read = ['~/shelf'], write = ['{}/out'] }}", lab.root.display()));
    lab.auto([shell("cp ~/shelf/book ../out/; touch ~/shelf/new")]);
    assert!(lab.text("../out/book") == "words" && !lab.has("../home/shelf/new"));
}

#[test]
fn the_network_needs_approval_or_an_opened_port() {
    let Some(lab) = jailed() else { return };
    let other = Server::start();
    let networked =
        || call("run_command", json!({ "command": fetch(other.port), "network": true }));
    assert_has(&lab.auto([shell(&fetch(other.port)), networked()])[1], "nobody to ask");
    assert_eq!(other.visits(), 0);

    let mut terminal = Terminal::open(&lab, &[&AUTO[..], &["Do it."]].concat(), [networked()]);
    assert_has(&terminal.answer("y"), "network");
    assert_has(&terminal.finish(&lab).ok().results()[0], "404");
    assert_has(
        &lab.config(&format!("jail.host_ports = [{}]", other.port))
            .auto([shell(&fetch(other.port))])[0],
        "404",
    );
}

#[test]
fn a_server_started_by_one_command_answers_the_next_and_the_user_on_a_published_port() {
    let Some(lab) = jailed() else { return };
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    lab.config(&format!("jail.published_ports = [{port}]"));
    let listen = format!(
        "$s = IO::Socket::INET->new(LocalAddr => '127.0.0.1:{port}', Listen => 5); open F, '>', \"$ENV{{TMPDIR}}/up\"; while ($c = $s->accept) {{ print $c \"hello\\n\"; close $c }}"
    );
    let heard = lab.root.join("heard");
    let visit = move || {
        let mut text = String::new();
        TcpStream::connect(("127.0.0.1", port)).unwrap().read_to_string(&mut text).unwrap();
        put(&heard, text);
    };
    lab.file("serve.pl", format!("use IO::Socket::INET; {listen}"));
    let results = lab.auto([
        shell("perl serve.pl & until [ -e $TMPDIR/up ]; do sleep 0.01; done"),
        after(visit, shell(&format!("head -1 </dev/tcp/127.0.0.1/{port}"))),
    ]);
    assert_eq!(
        (results[1].as_str(), lab.text("../heard").as_str()),
        ("hello\n[exit status 0]", "hello\n")
    );
}

#[test]
fn git_commits_after_one_approval_with_its_config_still_read_only() {
    let Some(lab) = jailed() else { return };
    lab.file("a", "1").commit_all().file("a", "2");
    let script = [
        shell("git status --short && git diff --stat && git log --oneline"),
        shell("git commit -am second; git config core.pager x"),
    ];
    let mut terminal = Terminal::open(&lab, &[&AUTO[..], &["Do it."]].concat(), script);
    terminal.answer("y");
    assert_has(&terminal.finish(&lab).ok().results()[0], " M a");
    assert_has(&lab.git(&["log", "--oneline"]), "second");
    assert_lacks(&lab.text(".git/config"), "pager");
}

#[test]
fn leaving_the_jail_asks_every_time() {
    let Some(lab) = jailed() else { return };
    let leave = |file: &str| {
        call("run_command", json!({ "command": format!("touch ../{file}"), "unconfined": true }))
    };
    lab.config("permissions.allow = ['run_command']");
    let mut terminal =
        Terminal::open(&lab, &[&AUTO[..], &["Do it."]].concat(), [leave("first"), leave("second")]);
    assert_lacks(&terminal.answer("y"), "always");
    terminal.answer("n");
    terminal.finish(&lab).ok();
    assert!(lab.has("../first") && !lab.has("../second"));
}

#[test]
fn on_a_weaker_tier_commands_ask_until_it_is_accepted() {
    for tier in ["landlock", "none"] {
        let lab = Lab::new();
        let path = lab.config(&format!("jail.tier = '{tier}'")).state.join("config.toml");
        if !lab.has_tier(tier) {
            continue;
        }
        assert_eq!(lab.auto([shell("true")]), ["[exit status 0]"]);
        put(&path, std::fs::read_to_string(&path).unwrap().replace("accept = \"none\"", ""));

        assert_has(&lab.deepreef(&["doctor"]).stdout, "lacks: ");
        assert_has(&lab.auto([shell("true")])[0], "--accept-jail");
        let accepted =
            lab.auto_with(&["--accept-jail", "landlock", "Do it."], [shell("true")]).ok().results();
        assert_eq!(accepted[0] == "[exit status 0]", tier == "landlock");
    }
}
