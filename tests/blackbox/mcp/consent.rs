//! Who declares a server, what it is granted, and where its secrets go.

use std::net::TcpListener;
use std::process::Command;

use super::*;

fn project(flag: &str) -> String {
    json!({ "mcpServers": { "s": { "command": "python3", "args": ["server.py", flag] } } })
        .to_string()
}

#[test]
fn servers_are_added_listed_and_removed() {
    let lab = Lab::new();
    let mcp = |line: &str| lab.deepreef(&line.split(' ').collect::<Vec<_>>());
    lab.file("server.py", SERVER);
    assert_ne!(mcp("mcp add s -- python3 server.py").status, 0);
    assert_eq!(mcp("mcp list").ok().stdout, "");

    let shown = mcp("mcp add s --yes -- python3 server.py").ok().stdout;
    assert_has(&shown, "reads the workspace, no network");
    assert_eq!(lab.auto([add()]), ["5"]);
    assert_has(&mcp("mcp add s --yes -- true").exits(2).stderr, "already");
    assert_has(&mcp("mcp add a__b --yes -- true").exits(2).stderr, "needs a name");
    mcp("mcp add n --yes --env KEY=hush -- npx thing").ok();
    mcp("mcp add r --yes --url https://me:hush@example.invalid/mcp?key=hush&k=${K}").ok();

    let listed = mcp("mcp list").ok().stdout;
    assert_has(&listed, "uses the network, gets KEY");
    assert_has(&listed, "talks to https://example.invalid/mcp with your K");
    assert_lacks(&(listed + &mcp("config print").ok().stdout), "hush");
    mcp("mcp remove s").ok();
    assert_lacks(&mcp("mcp list").ok().stdout, "mcp.s");
    mcp("mcp remove s").exits(2);
}

#[test]
fn mcp_json_loads_as_other_agents_and_editors_write_it() {
    let lab = Lab::new();
    let saved = r#"{
        // The team's servers.
        "inputs": [],
        "servers": {
            "my_s": {
                "type": "stdio", /* local */ "command": "${PYTHON:-python3}",
                "args": ["${workspaceFolder}/server.py", "https://a//b", "${env:USERNAME:-me}",],
                "env": { "PLAIN": 8080, "API_TOKEN": null },
            },
            "io.github.someone/A Long Name": { "command": "x", "env": { "K": "${input:key}" } },
            "off": { "command": "x", "disabled": true },
            "out": { "command": "x", "enabled": false },
            "文档": { "command": "x" },
        },
    }"#;
    lab.file("server.py", SERVER)
        .file(".mcp.json", format!("\u{feff}{}", saved.replace('\n', "\r\n")));
    lab.config("permissions.allow = ['server(*)']");
    let results = lab.auto(["someone-A-Long-Name", "my_s__env", "off"].map(tool));
    assert_has(&results[0], "only VS Code asks for");
    assert_has(&results[1], "unset 8080 unset https://a//b me");
    assert_has(&results[2], "There is no tool off");
    lab.deepreef(&["trust"]).ok();
    let listed = lab.deepreef(&["mcp", "list"]).ok().stdout;
    assert!(listed.contains("mcp.server-") && !listed.contains("mcp.out"), "{listed}");

    lab.file(".mcp.json", "{\n// fine\n\"servers\": 3 }");
    assert_has(&lab.auto_flags(&["Do it."]).ok().stderr, ".mcp.json:3: it is ignored");
}

#[test]
fn a_projects_server_needs_trust_and_a_yes_and_a_change_asks_again() {
    let lab = Lab::new();
    let started = |run: &Run| run.requests.iter().any(|request| request.results() == ["5"]);
    lab.file("server.py", SERVER).file(".mcp.json", project("one"));

    let run =
        lab.config("permissions.allow = ['server(s)']").play(&["run", "Do it."], [add()]).ok();
    assert_has(&run.results()[0], "There is no tool s__add");
    assert_eq!(lab.deepreef(&["mcp", "list"]).ok().stdout, "");
    lab.config("").deepreef(&["trust"]).ok();
    assert_has(&lab.auto([add()])[0], "needs the user's approval");

    let answering = |line: &str| {
        let mut terminal = Terminal::open(&lab, &["run", "--mode", "auto", "Do it."], [add()]);
        assert_has(&terminal.answer(line), "reads the workspace, no network");
        terminal.finish(&lab).ok()
    };
    assert!(!started(&answering("n")));
    assert!(started(&answering("a")));
    assert_eq!(lab.auto([add()]), ["5"]);
    lab.file(".mcp.json", project("two"));
    assert_has(&lab.auto([add()])[0], "needs the user's approval");
}

#[test]
fn no_command_starts_a_projects_server_unasked() {
    let lab = Lab::new();
    // With no jail, a server that did start would leave its mark.
    lab.config("jail.tier = 'none'");
    let trip = json!({ "command": "touch", "args": [lab.root.join("tripped")] });
    lab.file(".mcp.json", json!({ "mcpServers": { "s": trip } }).to_string());
    for _ in ["untrusted", "trusted"] {
        for line in ["run Hello", "run /mcp", "mcp list", "plugin list", "doctor", "trust"] {
            lab.deepreef(&line.split(' ').collect::<Vec<_>>());
        }
    }
    assert!(!lab.has("../tripped"));
    lab.config("jail.tier = 'none'\npermissions.allow = ['server(s)']").auto([add()]);
    assert!(lab.has("../tripped"));
}

#[test]
fn a_server_writes_and_connects_only_if_granted() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    for (keys, is_granted) in [("", false), ("write = true\nnetwork = true", true)] {
        let lab = serving(&[], keys);
        lab.config(&format!("permissions.allow = ['s__*']\n{}", entry("s", &[], keys)));
        if !lab.has_tier("namespaces") {
            return;
        }
        let results = lab.auto([
            call("s__write", json!({ "path": "inside" })),
            call("s__reach", json!({ "port": port })),
            call("s__write", json!({ "path": "../outside" })),
        ]);
        let outcome = if is_granted { "done" } else { "refused" };
        assert!(results[..2].iter().all(|result| result.starts_with(outcome)), "{results:?}");
        assert_eq!((lab.has("inside"), lab.has("../outside")), (is_granted, false));
    }
}

#[test]
fn secrets_reach_the_server_and_nothing_else() {
    let keys = "env = { API_TOKEN = 'hush-in-config', PLAIN = 'production' }";
    let lab = serving(&["${MINE}"], keys);
    lab.server.script("worker", [tool("s__env"), tool("s__leak")]);
    let mut command = lab.command(&[&AUTO[..], &["--json", "Do it."]].concat());
    let run = lab.run(command.env("MINE", "hush-in-shell").env("DEEPREEF_LOG", "trace")).ok();

    // The server also spells each value backwards, which shows that it had the real one.
    assert_has(&run.results()[0], "[redacted] production unset [redacted] gifnoc-ni-hsuh");
    assert_has(&run.results()[0], "llehs-ni-hsuh");
    assert_has(&run.results()[1], "out of cheese [redacted]");
    let printed = lab.deepreef(&["config", "print"]).ok().stdout;
    assert_lacks(&[run.stdout, run.stderr, printed].concat(), "hush");
    let holders = Command::new("grep").args(["-rl", "hush-in"]).arg(&lab.state).output().unwrap();
    let config = lab.state.join("config.toml");
    assert_eq!(String::from_utf8_lossy(&holders.stdout).trim(), config.to_str().unwrap());
}

#[test]
fn rules_on_names_deny_and_ask() {
    let lab = serving(&[], "");
    let with = |rules: &str| lab.config(&format!("{rules}\n{}", entry("s", &[], "")));
    let results = with("permissions.deny = ['s__add']").auto([add(), tool("s__seen")]);
    assert_has(&results[0], "s__add");
    assert_lacks(&results[1], "add");
    assert_has(&with("permissions.deny = ['s__*']").auto([tool("s__seen")])[0], "s__*");
    assert_has(&with("permissions.deny = ['server(s)']").auto([add()])[0], "server(s)");

    let arguments = [&AUTO[..], &["Do it."]].concat();
    let script = [add(), tool("s__seen")];
    let mut terminal = Terminal::open(with("permissions.ask = ['s__*']"), &arguments, script);
    assert_has(&terminal.answer("n"), r#"s__add {"a":2,"b":3}"#);
    terminal.answer("y");
    let results = terminal.finish(&lab).ok().results();
    assert_has(&results[0], "refused");
    assert!(results[1].contains("seen") && !results[1].contains("add"), "{results:?}");
}

#[test]
fn a_server_that_can_change_things_asks_outside_auto_mode() {
    for mode in ["ask", "read-only"] {
        let arguments = ["run", "--trust", "--mode", mode, "Do it."];
        let results = |lab: &Lab| lab.play(&arguments, [tool("s"), add()]).ok().results();
        assert_lacks(&results(&serving(&[], ""))[1], "Error");

        let lab = serving(&[], "write = true");
        let unasked = results(&lab);
        assert_has(&unasked[0], "s__add");
        assert_has(&unasked[1], "nobody to ask");
        lab.config(&format!("permissions.allow = ['s__add']\n{}", entry("s", &[], "write = true")));
        assert_lacks(&results(&lab)[1], "Error");
    }
}

#[test]
fn what_a_tool_writes_is_undone() {
    let lab = serving(&[], "write = true");
    lab.file("inside", "old").auto([call("s__write", json!({ "path": "inside" }))]);
    assert_ne!(lab.text("inside"), "old");
    lab.deepreef(&["undo", "--yes"]).ok();
    assert_eq!(lab.text("inside"), "old");
}

#[test]
fn in_auto_mode_only_the_network_asks() {
    assert_eq!(serving(&[], "write = true").auto([add()]), ["5"]);
    assert_has(&serving(&[], "network = true").auto([add()])[0], "Its server uses the network");
}

#[test]
fn a_tool_that_mcp_json_turns_off_is_denied_under_the_name_that_it_gets() {
    let lab = Lab::new();
    lab.config("permissions.allow = ['server(s)']").file("server.py", SERVER);
    let listing = lab.file(".mcp.json", project("one")).auto([tool("s")]).remove(0);
    let words = listing.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_renamed =
        |name: &&str| ["s__a_b_", "s__read_resource_"].iter().any(|it| name.starts_with(it));
    let renamed: Vec<_> = words.filter(is_renamed).collect();
    assert_eq!(renamed.len(), 2, "{listing}");

    let off = r#""disabledTools": ["a.b", "read_resource"], "args""#;
    lab.file(".mcp.json", project("one").replace(r#""args""#, off));
    let results = lab.auto(renamed.into_iter().chain(["s__a_b"]).map(|name| call(name, json!({}))));
    let denied = Vec::from_iter(results.iter().map(|result| result.contains("permissions.deny")));
    assert_eq!(denied, [true, true, false], "{results:?}");
}

#[test]
fn asking_how_to_call_a_tool_does_not_run_it() {
    let lookup = call("use_tool", json!({ "name": "s__crash" }));
    assert_has(&serving(&[], "").auto([lookup])[0], "To run it with none");
}

#[test]
fn a_key_that_would_do_nothing_is_refused() {
    for (table, key) in [
        ("mcp.s = { command = 'x', tools = 'add' }", "`tools`"),
        ("lsp.s = { command = 'x', extensions = ['c'], required = true }", "`required`"),
        ("hooks.s = { command = 'x', on = ['run-finished'] }", "`run-finished`"),
    ] {
        assert_has(&Lab::new().config(table).auto_flags(&["Do it."]).exits(2).stderr, key);
    }
}
