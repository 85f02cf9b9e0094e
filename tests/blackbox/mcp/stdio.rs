//! What a server offers, and how its faults are borne.

use rustix::process::Signal;

use super::*;

#[test]
fn tools_resources_and_prompts_are_listed_and_used() {
    let results = serving(&[], "").auto([
        tool("s"),
        add(),
        call("s__read_resource", json!({ "uri": "note://1" })),
        call("s__get_prompt", json!({ "name": "greet", "arguments": { "who": "Ada" } })),
        tool("s__media"),
        tool("s__fail"),
    ]);
    for line in ["- s__add(a, b): Add two", "- s__drop()", "- note://1: The first", "- greet(who)"]
    {
        assert_has(&results[0], line);
    }
    assert_lacks(&results[0], "s__task");
    assert_eq!(results[1..4], ["5", "Text of note://1", "Greet Ada."]);
    assert_eq!(
        results[4],
        "{\"n\":1}\n[image: image/png, 4 bytes, not shown]\n\
        [A link to the resource note://1 (One)]\n[note://2: binary, 3 bytes, not shown]"
    );
    assert_eq!(results[5], "Error: no such row");
}

#[test]
fn missing_or_wrong_arguments_get_the_schema_and_run_nothing() {
    let results = serving(&[], "").auto([
        tool("s__add"),
        call("s__add", json!({ "a": 1 })),
        call("s", json!({ "search": "s__add" })),
        call("s__add", json!({ "a": 1, "b": "two" })),
        tool("s__seen"),
        call("s__add", json!({ "a": 1, "b": "2" })),
        tool("s__nothing"),
    ]);
    results[..4].iter().for_each(|result| assert_has(result, r#""required":["a","b"]"#));
    assert_has(&results[1], "`b` is missing");
    assert_has(&results[3], "`b` must be \"number\"");
    assert_lacks(&results[4], "add");
    assert_eq!(results[5], "3");
    assert_has(&results[6], "s has no tool nothing");
}

#[test]
fn awkward_names_are_distinct_stable_and_legal_and_map_back() {
    let lab = serving(&[], "");
    let listed = lab.auto([tool("s")]).remove(0);
    let names = listed.lines().filter_map(|line| line.strip_prefix("- ")?.strip_suffix("()"));
    let is_awkward =
        |name: &&str| ["s__a_", "s__xx", "s__read"].iter().any(|s| name.starts_with(s));
    let names: Vec<_> = names.filter(is_awkward).collect();
    for name in &names {
        assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
    }
    let long = "x".repeat(69);
    assert_eq!(
        lab.auto(names.into_iter().map(tool)),
        ["a.b", "a_b", "read_resource", &format!("{long}x"), &format!("{long}y")]
            .map(|name| format!("ran {name}"))
    );
    // The server's own spelling would get past a rule on the listed name.
    assert_has(&lab.auto([tool("s__a.b")])[0], "has no tool");
}

#[test]
fn paging_ends_and_a_changed_list_is_read_again() {
    for flag in ["endless", "circle"] {
        assert_eq!(serving(&[flag], "").auto([tool("s")])[0].matches("s__add(").count(), 1);
    }
    let results = serving(&[], "").auto([add(), tool("s__grow"), add(), tool("s__sprout")]);
    assert_eq!(results, ["5", "ran grow", "23", "ran sprout"]);
}

#[test]
fn four_big_servers_add_only_a_short_index() {
    let lab = Lab::new();
    let bare = lab.file("server.py", SERVER).auto_with(&["Do it."], []).ok().requests.remove(0);
    lab.config(&["a", "b", "c", "d"].map(|name| entry(name, &["big"], "")).concat());
    let looks = [json!({}), json!({ "page": 2 }), json!({ "search": "TOOL99" })];
    let run = lab.auto_with(&["Do it."], looks.map(|arguments| call("d", arguments))).ok();

    assert!(run.requests[0].tokens() <= bare.tokens() + 25);
    assert_eq!(run.requests[0].tools(), bare.tools());
    let results = run.results();
    assert!(results[0].len() < 7000);
    assert_has(&results[0], "Page 1 of 3");
    assert_has(&results[1], "d__tool50(query?)");
    assert_eq!(results[2].matches("\n- ").count(), 1);
}

#[test]
fn noise_long_messages_and_the_servers_own_requests_are_borne() {
    let long = call("s__length", json!({ "text": "x".repeat(150_000) }));
    let results = each(&serving(&[], ""), [tool("s__ask"), tool("s__junk"), tool("s__huge"), long]);
    assert_has(&results[0], r#""id": 3, "result": {}"#);
    assert_has(&results[0], r#""id": "s", "error": {"code": -32601"#);
    assert_eq!(results[1], "ran junk");
    assert_has(&results[2], "more than 8 MiB");
    assert_eq!(results[3], "150000");
}

#[test]
fn a_crash_is_explained_and_the_call_is_not_run_again() {
    let results = each(&serving(&[], ""), [tool("s__fork"), tool("s__crash"), tool("s__seen")]);
    for words in ["status 7", "out of cheese", "may have taken effect"] {
        assert_has(&results[1], words);
    }
    assert_lacks(&results[2], "crash");
}

#[test]
fn a_server_that_ended_between_calls_is_started_again() {
    let lab = Lab::new();
    let marker = lab.root.join("quitter").display().to_string();
    lab.file("server.py", SERVER).config(&entry("s", &[&marker], ""));
    let has_ended = move || eventually("the server to end", || !is_running(&marker));
    let results = lab.auto([tool("s__quit"), after(has_ended, add())]);
    assert_has(&results[1], "s had stopped, and was started again");
    assert!(results[1].ends_with("\n5"));
}

#[test]
fn a_call_that_times_out_is_cancelled() {
    let results = each(&serving(&[], "timeout = 4"), [tool("s__hang"), tool("s__seen")]);
    assert_has(&results[0], "did not answer within 4 s");
    let id = results[1].split(' ').find_map(|seen| seen.strip_prefix("hang:")).unwrap();
    assert_has(&results[1], &format!("cancelled:{id} "));
}

#[test]
fn a_server_that_cannot_start_is_fatal_only_if_required() {
    let lab = Lab::new();
    lab.config("mcp.s.command = 'echo no database >&2; exit 2'");
    assert_has(
        &lab.auto([add()])[0],
        "s did not start. It exited with status 2. It last printed:\nno database",
    );
    lab.config("mcp.s = { command = ['no-such-program'], required = true }");
    let run = lab.auto_with(&["Do it."], []).exits(3);
    assert_has(&run.stderr, "no-such-program");
    assert!(run.requests.is_empty());
    assert_has(&serving(&["ancient"], "").auto([add()])[0], "version \"1999-01-01\"");
}

#[test]
fn a_slow_server_holds_up_nothing_and_none_outlives_the_agent() {
    let lab = Lab::new();
    let marker = lab.root.join("sleeper").display().to_string();
    let (slow, quick) =
        (entry("t", &["slow", &marker], "timeout = 600"), entry("s", &[&marker], ""));
    lab.file("server.py", SERVER).config(&(slow + &quick));
    for ending in [None, Some(Signal::KILL)] {
        let wanted = format!("slow {marker}");
        let is_starting = move || eventually("the slow server", || is_running(&wanted));
        let last = if ending.is_some() { Reply::Hang(Vec::new()) } else { say("Done.") };
        lab.server.script("worker", [after(is_starting, tool("s__fork")), last]);
        let mut agent = lab.command(&[&AUTO[..], &["Do it."]].concat()).spawn().unwrap();
        eventually("the second request", || lab.server.requests().len() == 2);
        ending.into_iter().for_each(|ending| signal(&agent, ending));
        eventually("the agent to exit", || agent.try_wait().unwrap().is_some());
        assert_eq!(lab.finish(agent).results(), ["ran fork"]);
        eventually("the servers to end", || !is_running(&marker));
    }
}

#[test]
fn the_slash_command_shows_servers_and_uses_prompts() {
    let lab = Lab::new();
    assert_has(&lab.auto_flags(&["/mcp"]).ok().stdout, "no [mcp.NAME]");
    lab.file("server.py", SERVER).config(&(entry("s", &[], "") + "[mcp.t]\ncommand = 'exit 2'"));

    let all = lab.auto_flags(&["/mcp"]).ok().stdout;
    assert_has(
        &all,
        "s: running fixture 1.2; tools: 25, resources: 1, prompts: 1\nt did not start",
    );
    assert_eq!(lab.auto_flags(&["/mcp s"]).ok().stdout.lines().count(), 1);
    assert_has(&lab.auto_flags(&["/mcp s list"]).ok().stdout, "- s__add(a, b)");
    let run = lab.auto_flags(&["/mcp s prompt greet who='Ada L'"]).ok();
    assert_has(run.requests[0].last(), "Greet Ada L.");
    assert_has(&lab.auto_flags(&["/mcp s prompt greet"]).stderr, "`who` is missing");
}
