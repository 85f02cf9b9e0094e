use rustix::process::Signal;

use crate::support::*;

/// A `sleep` that no other test, and no other run of this one, has.
fn marked_sleep(lab: &Lab) -> String {
    format!("sleep 9{}.{}", lab.server.port, std::process::id())
}

#[test]
fn the_agent_reads_searches_edits_and_runs_to_make_a_test_pass() {
    let lab = Lab::new();
    lab.file("sum.sh", "echo $(($1 - $2))\n")
        .file("Makefile", "test:\n\ttest $$(sh sum.sh 2 3) = 5\n")
        .commit_all();
    let script = [
        shell("make test"),
        call("search_files", json!({ "pattern": r"\$1" })),
        read("sum.sh"),
        edit("sum.sh", " - ", " + "),
        shell("make test"),
        say("Fixed the sign."),
    ];
    let run = lab.auto_with(&["make the failing test pass"], script).ok();

    assert_has(&run.results()[0], "[exit status 2]");
    assert_has(&run.results()[4], "[exit status 0]");
    assert_eq!(run.stdout, "Fixed the sign.\n");
    assert_eq!(lab.git(&["status", "--short"]), " M sum.sh\n");
    assert!(run.requests.windows(2).all(|pair| pair[1].extends(&pair[0])));
}

#[test]
fn nothing_waits_for_a_terminal_or_takes_the_users_keys() {
    let lab = Lab::new();
    lab.file("a", "1").commit_all().file("a", "2");
    lab.config("permissions.allow = ['run_command(git commit)']");
    let script =
        ["cat", "read v </dev/tty", "git -c core.pager=less log", "git commit -a"].map(shell);
    let mut terminal = Terminal::open(&lab, &[&AUTO[..], &["Do it."]].concat(), script);
    terminal.press("typed by the user\n");
    let results = terminal.finish(&lab).ok().results();
    assert_eq!(results[0], "[exit status 0]");
    assert_has(&results[1], "[exit status 1]");
    assert_has(&results[2], "first");
    assert_has(&results[3], "[exit status 1]");
}

#[test]
fn a_command_returns_when_its_shell_does_and_nothing_outlives_the_agent() {
    let lab = Lab::new();
    let sleep = marked_sleep(&lab);
    let marker = sleep.clone();
    let results = lab.auto([
        shell(&format!("{sleep} & echo up")),
        after(move || eventually("the sleep", || is_running(&marker)), say("Done.")),
    ]);
    assert_eq!(results[0], "up\n[exit status 0]");
    assert!(!is_running(&sleep));
}

#[test]
fn nothing_outlives_an_agent_that_is_killed() {
    let lab = Lab::new();
    let sleep = marked_sleep(&lab);
    lab.server.script("worker", [shell(&format!("(setsid {sleep} &); {sleep}"))]);
    let agent = lab.command(&[&AUTO[..], &["Do it."]].concat()).spawn().unwrap();
    eventually("the sleep", || is_running(&sleep));
    signal(&agent, Signal::KILL);
    lab.finish(agent);
    eventually("the sleep to end", || !is_running(&sleep));
}

#[test]
fn two_gigabytes_of_output_leave_a_head_a_tail_and_a_capped_spill() {
    let lab = Lab::new();
    let results = lab.auto([
        shell("echo START; yes | head -c 2147483648; echo END; exit 7"),
        shell("wc -c < $TMPDIR/output-*"),
    ]);
    assert!(
        results[0].starts_with("START\ny\n")
            && results[0].ends_with("y\nEND\n[exit status 7]")
            && results[0].len() < 20_000
    );
    assert_has(&results[0], "bytes cut; commands can read more in /");
    assert_has(&results[1], &(16 << 20).to_string());
}

#[test]
fn output_that_is_not_utf8_is_lossy_and_a_split_character_is_whole() {
    let results = Lab::new()
        .auto([shell(r"printf 'a\377b'"), shell(r"printf '\350\252'; sleep 0.05; printf '\236'")]);
    assert_eq!(results, ["a\u{FFFD}b\n[exit status 0]", "語\n[exit status 0]"]);
}

#[test]
fn a_timeout_ends_every_descendant_and_keeps_the_output() {
    let lab = Lab::new();
    let sleep = marked_sleep(&lab);
    let command = format!("echo partial; sh -c 'trap \"\" TERM; {sleep}' | cat");
    let witness = lab.work.join("survived");
    let check = move || {
        if is_running(&sleep) {
            put(&witness, "")
        }
    };
    let results = lab.auto([
        call("run_command", json!({ "command": command, "timeout": 1 })),
        after(check, say("Done.")),
    ]);
    assert_has(&results[0], "Stopped after 1 s");
    assert_has(&results[0], "partial");
    assert!(!lab.has("survived"));
}

#[test]
fn a_background_job_is_polled_without_stalling_and_stopped() {
    let lab = Lab::new();
    let poll = || call("job", json!({ "id": 1, "timeout": 0.5 }));
    let start = call(
        "run_command",
        json!({ "command": "echo one; until [ -e go ]; do sleep 0.01; done; echo two; touch went; sleep 90", "background": true }),
    );
    let go = shell("touch go; until [ -e went ]; do sleep 0.01; done");
    let results = lab.auto([
        start,
        poll(),
        poll(),
        poll(),
        poll(),
        poll(),
        go,
        call("job", json!({ "id": 1, "action": "stop" })),
    ]);
    assert_has(&results[..2].concat(), "one\n[job 1 is running");
    assert_eq!(results[7], "two\n[ended by signal 15]");
}

#[test]
fn an_argv_gets_no_shell_and_the_environment_holds_no_keys() {
    let lab = Lab::new();
    lab.config("jail.env = ['WANTED']");
    lab.server.script(
        "worker",
        [
            call("run_command", json!({ "command": ["echo", "$HOME; x"] })),
            shell("env"),
            call("run_command", json!({ "command": ["no-such-program"] })),
        ],
    );
    let results = lab
        .run(
            lab.command(&[&AUTO[..], &["Do it."]].concat())
                .env("WANTED", "yes")
                .env("AWS_SECRET_ACCESS_KEY", "hush"),
        )
        .ok()
        .results();
    assert_eq!(results[0], "$HOME; x\n[exit status 0]");
    assert_has(&results[1], "WANTED=yes");
    assert!(!results[1].contains(KEY) && !results[1].contains("hush"));
    assert_has(&results[2], "not found");
}
