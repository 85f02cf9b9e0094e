//! `deepreef eval`: honest figures, hidden checks that stay hidden, and nothing left behind.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustix::process::Signal;

use crate::support::*;

const MANIFEST: &str = "prompt = 'Make the sum right.'\ncheck = 'sh tests/hidden.sh'\n";
const BUILT_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../eval/tasks");

/// Tasks that fail until `-` becomes `+`.
fn suite(names: &[&str]) -> Lab {
    let lab = Lab::new();
    for name in names {
        lab.file(&format!("tasks/{name}/task.toml"), MANIFEST)
            .file(&format!("tasks/{name}/files/sum.sh"), "echo $(($1 - $2))\n")
            .file(
                &format!("tasks/{name}/hidden/tests/hidden.sh"),
                "test $(sh sum.sh 2 3) = 5 # MARKER\n",
            );
    }
    fs::create_dir(lab.root.join("temp")).unwrap();
    lab
}

fn fix() -> Reply {
    edit("sum.sh", " - ", " + ")
}

fn command(lab: &Lab, flags: &[&str]) -> std::process::Command {
    let mut command = lab.command(&[&["eval", "tasks", "--json"], flags].concat());
    command.env("TMPDIR", lab.root.join("temp"));
    command
}

fn eval(lab: &Lab, flags: &[&str], worker: impl IntoIterator<Item = Reply>) -> Run {
    lab.server.script("worker", worker);
    lab.run(&mut command(lab, flags))
}

fn report(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap()
}

fn column(run: &Run, list: &str, field: &str) -> Value {
    report(run)[list].as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[track_caller]
fn assert_tidy(lab: &Lab) {
    for folder in [lab.state.join("sessions"), lab.state.join("projects"), lab.root.join("temp")] {
        let left: Vec<_> = fs::read_dir(folder).into_iter().flatten().collect();
        assert!(left.is_empty(), "{left:?}");
    }
}

#[test]
fn compares_each_model_alone_and_the_pair() {
    let lab = suite(&["sum"]);
    lab.config(
        "agents.supervisor.model = 'lab/boss'
        models.'lab/boss'.price = { input = 1000000, output = 0 }",
    );
    let before = lab.bytes("tasks/sum/files/sum.sh");
    let weak_check = "test -f done";
    lab.server.script("boss", [fix(), say("Fixed."), plan(&[weak_check]), approve(weak_check)]);
    let run = eval(&lab, &[], [say("All is well."), write("done", ""), say("Done.")]).ok();

    let of = |field| column(&run, "configurations", field);
    assert_eq!(of("configuration"), json!(["lab/worker", "lab/boss", "lab/worker+lab/boss"]));
    assert_eq!(of("pass_rate"), json!([0.0, 1.0, 0.0]));
    let falsely = |v, u| json!({ "verified": v, "reviewed": 0, "unchecked": u });
    assert_eq!(of("false_completions"), json!([falsely(0, 1), falsely(0, 0), falsely(1, 0)]));
    let tokens: usize = run.of("boss")[..2].iter().map(|request| request.tokens()).sum();
    let usage = of("usage");
    assert_eq!(usage[1]["input_tokens"], tokens);
    assert!((usage[1]["cost"].as_f64().unwrap() - tokens as f64).abs() < 0.01);
    assert_eq!(usage[2]["cost"], Value::Null, "half of the pair has no price");
    assert_eq!(lab.text("deepreef-eval/report.json"), run.stdout);
    assert_has(&lab.text("deepreef-eval/logs/sum/lab_boss.1/events.jsonl"), "Fixed.");
    assert_eq!(lab.bytes("tasks/sum/files/sum.sh"), before);
    assert_tidy(&lab);

    let again = lab.deepreef(&["eval", "tasks"]).ok();
    assert!(again.requests.is_empty());
    let pair = again.stdout.lines().find(|line| line.starts_with("lab/worker+")).unwrap();
    assert_has(pair, "0/1 (0%)");
    assert_has(pair, "1 (1/0/0)");
}

#[test]
fn an_outage_is_not_a_failed_task_and_the_next_run_makes_it_up() {
    let lab = suite(&["a", "b", "c", "d"]);
    let down = || error(503, "overloaded");
    let run = eval(&lab, &[], [fix(), say("Fixed."), fix(), down(), down()]).exits(1);
    assert_eq!(column(&run, "attempts", "task"), json!(["a"]));
    assert_eq!(run.requests.len(), 5, "the fourth task is not tried");
    assert_has(&run.stderr, "b with lab/worker: not counted");
    assert_has(&run.stderr, "3 attempt(s) have no result yet");
    assert_tidy(&lab);

    let torn = lab.text("deepreef-eval/results.jsonl") + r#"{"format":1,"task":"b","#;
    lab.file("deepreef-eval/results.jsonl", torn);
    let run = eval(&lab, &[], [fix(), say("Fixed.")]).ok();
    assert_eq!(column(&run, "attempts", "passed"), json!([true, true, false, false]));
    assert!(eval(&lab, &[], []).ok().requests.is_empty());
}

#[test]
fn a_run_that_gives_up_is_a_failed_task_and_no_false_completion() {
    let lab = suite(&["sum"]);
    lab.server.script("boss", vec![say("Hm."); 3]);
    let run = eval(&lab, &["--with", "lab/worker+lab/boss"], []).ok();
    assert_eq!(column(&run, "attempts", "status"), json!(["failed"]));
    assert_lacks(&run.stderr, "false completion");
}

#[test]
fn a_changed_task_and_a_further_repeat_are_attempted() {
    let lab = suite(&["a", "b"]);
    assert_eq!(eval(&lab, &[], []).ok().requests.len(), 2);
    lab.file("tasks/b/hidden/tests/hidden.sh", "true\n");
    let run = eval(&lab, &[], []).ok();
    assert_eq!((run.requests.len(), column(&run, "attempts", "passed")), (1, json!([false, true])));
    assert_eq!(eval(&lab, &["--repeat", "2", "--only", "a"], []).ok().requests.len(), 1);
}

#[test]
fn a_cancel_records_nothing_and_cleans_up() {
    let lab = suite(&["sum"]);
    lab.server.script("worker", [fix(), Reply::Hang(Vec::new())]);
    let child = command(&lab, &[]).spawn().unwrap();
    eventually("the second request", || lab.server.requests().len() == 2);
    let rival = command(&lab, &[]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&rival.stderr), "another eval is using it");

    signal(&child, Signal::INT);
    let run = lab.finish(child);
    assert_ne!(run.status, 0);
    assert_eq!(report(&run)["missing"], 1);
    assert_eq!(lab.text("deepreef-eval/results.jsonl"), "");
    assert_tidy(&lab);
}

#[cfg(target_os = "linux")]
#[test]
fn the_agent_does_not_outlive_a_killed_eval() {
    let lab = suite(&["sum"]);
    lab.server.script("worker", [Reply::Hang(Vec::new())]);
    let child = command(&lab, &[]).spawn().unwrap();
    eventually("the request", || lab.server.requests().len() == 1);
    let workspace = lab.root.join("temp").display().to_string();
    assert!(is_running(&workspace));
    signal(&child, Signal::KILL);
    lab.finish(child);
    eventually("the agent's end", || !is_running(&workspace));
}

#[test]
fn the_agent_and_the_check_have_time_limits() {
    let lab = suite(&["sum"]);
    let endless = write("sum.sh", "while :; do echo noise >&2; sleep 0.1; done\n");
    let script = [read("sum.sh"), endless, Reply::Hang(Vec::new())];
    let run = eval(&lab, &["--time-limit", "5", "--check-time-limit", "2"], script).ok();
    assert_has(&run.stderr, "failed (timed out)");
    assert_eq!(column(&run, "configurations", "timed_out"), json!([1]));
    assert_has(&lab.text("deepreef-eval/logs/sum/lab_worker.1/check.txt"), "stopped after 2 s");
    assert_tidy(&lab);
}

#[test]
fn a_spent_token_budget_stops_the_agent_after_that_replys_calls() {
    let lab = suite(&["sum"]);
    // Each scripted reply counts as 10 tokens.
    let script = [read("sum.sh"), fix(), Reply::Hang(Vec::new())];
    let run = eval(&lab, &["--token-budget", "15"], script).ok();
    assert_has(&run.stderr, "passed (out of tokens)");
    let of = |field| column(&run, "configurations", field);
    assert_eq!((of("out_of_tokens"), of("timed_out")), (json!([1]), json!([0])));
    assert_eq!(of("usage")[0]["output_tokens"], 20);
    assert_has(&lab.text("deepreef-eval/logs/sum/lab_worker.1/events.jsonl"), "run_finished");
    assert_tidy(&lab);

    assert_has(&eval(&lab, &["--token-budget", "15"], []).ok().stderr, "1 of 1 attempts");
    for flags in [&["--token-budget", "10"][..], &[]] {
        let run = eval(&lab, flags, [say("All is well.")]).ok();
        assert_eq!(column(&run, "attempts", "status"), json!(["completed"]), "{flags:?}");
    }
}

#[test]
fn the_token_budget_counts_every_role() {
    let lab = suite(&["sum"]);
    lab.server.script("boss", [plan(&["test -f done"])]);
    let flags = ["--with", "lab/worker+lab/boss", "--token-budget", "20"];
    let run = eval(&lab, &flags, [read("sum.sh"), Reply::Hang(Vec::new())]).ok();
    assert_has(&run.stderr, "failed (out of tokens)");
    assert_eq!(column(&run, "configurations", "tokens_per_solved"), json!([null]));
}

#[test]
fn a_solved_task_bears_the_tokens_and_time_of_the_failed_ones() {
    let lab = suite(&["a", "b", "c"]);
    let run = eval(&lab, &[], [fix(), say("Fixed."), fix(), say("Fixed."), say("No.")]).ok();
    // The scripted server reports 100 cached tokens and 10 written ones for each request.
    let tokens: usize = run.requests.iter().map(|request| request.tokens() - 100 + 10).sum();
    let of = |field| column(&run, "configurations", field)[0].as_f64().unwrap();
    assert_eq!(of("tokens_per_solved"), tokens as f64 / 2.0);
    assert!((of("seconds_per_solved") * 2.0 - of("seconds")).abs() < 1e-9);
    let table = lab.deepreef(&["eval", "tasks"]).ok().stdout;
    assert_has(&table, &format!(" {:.0} ", tokens as f64 / 2.0));
}

#[test]
fn results_of_the_first_release_are_reused() {
    let lab = suite(&["a", "b"]);
    lab.file("deepreef-eval/results.jsonl", include_str!("../fixtures/eval-results-v1.jsonl"));
    let run = eval(&lab, &[], []).ok();
    assert!(run.requests.is_empty());
    assert_eq!(column(&run, "attempts", "passed"), json!([true, false]));
}

#[test]
fn hidden_files_are_out_of_reach_and_the_check_is_jailed() {
    let lab = suite(&["sum"]);
    if !lab.has_tier("namespaces") {
        return;
    }
    let original = lab.work.join("tasks/sum/hidden/tests/hidden.sh").display().to_string();
    let outside = lab.work.join("outside");
    fs::create_dir(&outside).unwrap();
    let script = [
        read(&original),
        shell(&format!("cat {original} tests/hidden.sh; ls -R")),
        shell(&format!(
            "ln -s {0} tests; echo 'touch {0}/escaped; echo 5' > sum.sh",
            outside.display()
        )),
    ];
    let run = eval(&lab, &[], script).ok();
    assert_eq!(column(&run, "attempts", "passed"), json!([true]));
    assert_has(&run.results()[1], "sum.sh");
    assert_lacks(&run.requests.last().unwrap().raw, "MARKER");
    assert_eq!(fs::read_dir(outside).unwrap().count(), 0);

    lab.config(&format!("jail.read = ['{}']", lab.work.join("tasks").display()));
    assert_has(&eval(&lab, &[], []).exits(2).stderr, "commands could read");
}

#[test]
fn a_tasks_own_config_is_not_obeyed() {
    let lab = suite(&["sum"]);
    lab.file("tasks/sum/files/.deepreef/config.toml", "workflow.protect = ['sum.sh']")
        .file("tasks/sum/files/.git/config", "[core]\nfsmonitor = planted\n");
    let run = eval(&lab, &[], [shell("cat .git/config .deepreef/config.toml"), fix()]).ok();
    assert_eq!(column(&run, "attempts", "passed"), json!([true]));
    assert_lacks(&run.results()[0], "planted");
    assert_lacks(&run.results()[0], "protect");
}

#[test]
fn bad_input_is_refused_before_any_request() {
    let refused = |lab: &Lab, flags: &[&str], why: &str| {
        let run = eval(lab, flags, []).exits(2);
        assert_has(&run.stderr, why);
        assert!(run.requests.is_empty());
    };
    let lab = suite(&["sum"]);
    refused(&lab, &["--only", "product"], "no task's name starts with `product`");
    refused(&lab, &["--with", "nowhere/model"], "nowhere");
    for (extra, why) in [
        ("format = 2\nnew = 1", "it has format 2"),
        ("chek = 'true'", "chek"),
        ("tests = ' '", "its tests must be"),
        ("needs = ['sh >= new']", "`sh >= new` is neither"),
        ("needs = ['no-such-program']", "sum needs `no-such-program`"),
    ] {
        refused(lab.file("tasks/sum/task.toml", format!("{MANIFEST}{extra}")), &[], why);
    }
    lab.file("tasks/sum/task.toml", format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n")));
    refused(lab.config("jail = { tier = 'none', accept = 'landlock' }"), &[], "jail.accept");
    refused(lab.config("").file("deepreef-eval/results.jsonl", "{\"format\":2}"), &[], "later");
    assert_eq!(lab.text("deepreef-eval/results.jsonl"), "{\"format\":2}");
    symlink(lab.state.join("config.toml"), lab.work.join("tasks/sum/files/notes")).unwrap();
    refused(&lab, &[], "only plain files");
}

/// Verifies the built-in tasks that `is_wanted`, with the programs that this test's own `PATH` has.
fn verify_built_in(is_wanted: impl Fn(&str) -> bool) -> Run {
    let lab = Lab::new();
    let mut command = lab.command(&["eval", BUILT_IN, "--verify"]);
    for task in fs::read_dir(BUILT_IN).unwrap() {
        let name = task.unwrap().file_name().into_string().unwrap();
        if is_wanted(&name) {
            command.args(["--only", &name]);
        }
    }
    // A version manager's shims for cargo and python3 do not work in the lab's empty home folder.
    let cargo = Path::new(env!("CARGO")).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap();
    let node = env::split_paths(&path).find(|folder| folder.join("node").exists());
    let system = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from);
    let folders = [cargo].into_iter().chain(node).chain(system);
    lab.run(command.env("PATH", env::join_paths(folders).unwrap())).ok()
}

#[test]
fn each_built_in_task_fails_as_given_and_passes_when_solved() {
    let run = verify_built_in(|name| !name.starts_with("typescript-"));
    assert_eq!(run.stdout, "19 of 19 tasks are sound.\n");
}

#[test]
#[ignore = "needs Node 22.18 or later"]
fn each_typescript_task_fails_as_given_and_passes_when_solved() {
    let run = verify_built_in(|name| name.starts_with("typescript-"));
    assert_eq!(run.stdout, "3 of 3 tasks are sound.\n");
}

#[test]
fn the_default_is_the_built_in_tasks_that_the_machine_can_check() {
    let lab = Lab::new();
    let bin = lab.home.join("bin");
    fs::create_dir(&bin).unwrap();
    for program in ["sh", "python3"] {
        let places = ["/usr/local/bin", "/usr/bin", "/bin"].map(|it| Path::new(it).join(program));
        symlink(places.iter().find(|path| path.exists()).unwrap(), bin.join(program)).unwrap();
    }
    let solution = fs::read_to_string(format!("{BUILT_IN}/sql-report/solution/report.sql"));
    lab.server.respond("worker", move |request| match request.results().len() {
        _ if !request.text().contains("report.sql") => say("Done."),
        0 => read("report.sql"),
        1 => write("report.sql", solution.as_ref().unwrap()),
        _ => say("Done."),
    });
    let run = lab.run(lab.command(&["eval"]).env("PATH", &bin)).ok();
    assert_has(&run.stdout, "1/13 (8%)");
    // Three of the twelve have failing tests, so doing nothing does not complete them.
    assert_has(&run.stdout, "9 (0/0/9)");
    assert_has(&run.stderr, "cannot find `node >= 22.18`: typescript-clock, typescript-retry");

    let named =
        lab.run(lab.command(&["eval", "--only", "rust-", "--only", "python-"]).env("PATH", &bin));
    assert_has(&named.exits(2).stderr, "rust-invoice needs `cargo >= 1.70`");
}

#[test]
fn a_need_may_name_the_oldest_version() {
    let lab = suite(&["sum"]);
    let tool = lab.home.join("bin/tool9");
    put(&tool, "#!/bin/sh\necho tool9 v2.10.1-beta\n");
    fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", lab.home.join("bin").display());
    for (oldest, status) in [("2", 0), ("2.9", 0), ("2.10.1", 0), ("2.10.2", 2), ("3", 2)] {
        lab.file("tasks/sum/task.toml", format!("{MANIFEST}needs = ['tool9 >= {oldest}']"));
        let run = lab.run(command(&lab, &[]).env("PATH", &path)).exits(status);
        assert_eq!(run.stderr.contains(&format!("needs `tool9 >= {oldest}`")), status == 2);
    }
}

#[test]
fn verify_holds_the_visible_tests_to_the_same_rule() {
    let lab = suite(&["green", "red", "right"]);
    for (name, tests) in
        [("green", "true"), ("red", "echo no luck; false"), ("right", "test $(sh sum.sh 1 1) = 2")]
    {
        lab.file(&format!("tasks/{name}/task.toml"), format!("{MANIFEST}tests = '{tests}'"))
            .file(&format!("tasks/{name}/solution/sum.sh"), "echo $(($1 + $2))\n");
    }
    let run = lab.deepreef(&["eval", "tasks", "--verify"]).exits(1);
    assert_has(&run.stderr, "green: its visible tests pass as given");
    assert_has(&run.stderr, "red: its reference solution fails the visible tests:\n    no luck");
    assert_has(&run.stderr, "right: sound");
}

#[test]
fn verify_names_tasks_that_prove_nothing() {
    let lab = suite(&["easy", "impossible"]);
    lab.file("tasks/easy/files/sum.sh", "echo 5\n")
        .file("tasks/impossible/solution/sum.sh", "echo 6\n");
    let run = lab.deepreef(&["eval", "tasks", "--verify"]).exits(1);
    assert_has(&run.stderr, "easy: it passes as given");
    assert_has(&run.stderr, "impossible: its reference solution fails");
}

#[test]
fn a_polyglot_exercise_keeps_its_tests_and_example_from_the_agent() {
    let lab = suite(&[]);
    let solved = "def double(n):\n    return n + n\n";
    let roles = json!({ "files": {
        "solution": ["twice.py"], "test": ["twice_test.py"], "example": [".meta/example.py"],
    }});
    let test = "import unittest, twice\nclass T(unittest.TestCase):
    def test(self): self.assertEqual(twice.double(2), 4)\n";
    for (path, text) in [
        (".meta/config.json", roles.to_string().as_str()),
        (".meta/example.py", solved),
        (".approaches/adding/snippet.txt", solved),
        (".docs/instructions.md", "Double a number.\n"),
        (".docs/instructions.append.md", "Mind the sign.\n"),
        ("twice.py", "def double(n):\n    pass\n"),
        ("twice_test.py", test),
    ] {
        lab.file(&format!("tasks/python/exercises/practice/twice/{path}"), text);
    }
    lab.deepreef(&["eval", "tasks", "--verify"]).ok();

    let script = [shell("find . -type f"), read("twice.py"), write("twice.py", solved)];
    let run = eval(&lab, &[], script).ok();
    assert_has(&run.requests[0].text(), "Double a number.\n\nMind the sign.");
    assert_eq!(run.results()[0], "./twice.py\n[exit status 0]");
    assert_eq!(column(&run, "attempts", "task"), json!(["python/twice"]));
    assert_eq!(column(&run, "attempts", "passed"), json!([true]));

    // Offline, its check would fail whatever the model wrote.
    lab.file("tasks/python/exercises/practice/twice/Cargo.toml", "dependencies.rand = '0.8'");
    assert_has(&eval(&lab, &[], []).exits(2).stderr, "pass --check-network");
}
