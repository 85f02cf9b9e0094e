//! The language server client, against a toy server in the jail.

use std::process::Command;

use crate::support::*;

fn lab_with(mode: &str, extra: &str) -> Lab {
    let lab = Lab::new();
    lab.file("server.py", include_str!("servers/language.py")).config(&format!(
        "lsp.toy.command = ['python3', 'server.py', '{mode}']\nlsp.toy.extensions = ['toy']\n{extra}"
    ));
    lab
}

fn diagnostics(path: &str) -> Reply {
    call("toy__diagnostics", json!({ "path": path }))
}

fn at(tool: &str, path: &str, line: u32, symbol: &str) -> Reply {
    call(&format!("toy__{tool}"), json!({ "path": path, "line": line, "symbol": symbol }))
}

fn hover(symbol: &str) -> Reply {
    at("hover", "a.toy", 1, symbol)
}

#[test]
fn usage_and_reading_start_nothing() {
    let lab = lab_with("push", "");
    lab.file("a.toy", "a");
    let script = [
        call("use_tool", json!({ "name": "toy" })),
        call("use_tool", json!({ "name": "toy__hover" })),
        call("toy__definition", json!({ "path": "a.toy" })),
        call("toy__rename", json!({})),
        diagnostics("server.py"),
        hover("missing"),
        read("a.toy"),
        write("other.txt", "BAD"),
    ];
    let run = lab.auto_with(&["--json", "Do it."], script).ok();
    let said = [
        "toy__symbols(path) or (query)",
        "For .toy files:\ntoy__hover(path, line, symbol)",
        "An argument is missing",
        "toy has no tool rename",
        "toy is for .toy files",
        "not written anywhere",
    ];
    for (result, said) in run.results().iter().zip(said) {
        assert_has(result, said);
    }
    assert_eq!(run.events_of("effect").len(), 1, "only the write");
    let command = |line| lab.deepreef(&["run", "--trust", line]).ok().stdout;
    assert_has(&command("/lsp"), "toy (.toy): not started");
    assert_has(&command("/lsp toy restart"), "toy (.toy): running");
}

#[test]
fn places_are_right_whatever_the_name_the_encoding_and_the_line_ends() {
    const PATH: &str = "c++ é#%41/a.toy";
    for (bom, end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let lab = lab_with("push", "");
        lab.file(PATH, format!("{bom}def sum odd{end}def summary{end}😀 summary sum BAD{end}"));
        let results = lab.auto([
            diagnostics(&format!("./{PATH}")),
            at("definition", PATH, 3, "sum"),
            at("references", PATH, 1, "sum"),
            at("hover", PATH, 7, "sum()"),
            call("toy__symbols", json!({ "path": PATH })),
            call("toy__symbols", json!({ "query": "summ" })),
        ]);
        let expected = [
            "P:3:15: error: BAD is wrong\n    😀 summary sum BAD\nP:1:9: warning: odd is wrong\n    def sum odd",
            "P:1: def sum odd",
            "P:1: def sum odd\nP:3: 😀 summary sum BAD",
            "[Taken from line 3: 😀 summary sum BAD]\nsum",
            "1: function sum\n2:   function summary",
            "P:2: function summary",
        ];
        assert_eq!(results, expected.map(|text| text.replace('P', PATH)));
    }
}

#[test]
fn an_edit_is_told_only_its_new_errors() {
    for mode in ["push", "pull"] {
        let lab = lab_with(mode, "");
        lab.file("a.toy", "one\nBADold\n");
        let results = lab.auto([
            read("a.toy"),
            edit("a.toy", "one", "two\nBADnew odd"),
            edit("a.toy", "two", "three\nfour"),
            edit("a.toy", "four", "BADold"),
            write("b.toy", &"BAD\n".repeat(30)),
        ]);
        let news =
            |index: usize| results[index].split_once("\n\nNew errors, says toy:\n").unwrap().1;
        assert_eq!(news(1), "a.toy:2:1: error: BADnew is wrong\n    BADnew odd");
        assert_eq!(results[2], "Edited a.toy at line 1.");
        assert_eq!(news(3).matches("BADold is wrong").count(), 1);
        assert!(news(4).ends_with("b.toy:10:1: error: BAD is wrong\n    BAD\n[20 more]"));
    }
}

#[test]
fn a_utf_16_file_is_not_sent_and_an_edit_says_so() {
    let lab = lab_with("push", "");
    let units = "\u{feff}one\n".encode_utf16();
    lab.file("a.toy", Vec::from_iter(units.flat_map(u16::to_le_bytes)));
    let results = lab.file("b.toy", b"log caf\xe9").auto([
        diagnostics("a.toy"),
        read("a.toy"),
        edit("a.toy", "one", "BAD"),
        at("hover", "b.toy", 1, "log"),
    ]);
    let why = "a.toy is UTF-16 or binary, and the language server takes UTF-8.";
    assert_has(&results[0], why);
    assert_eq!(results[2], format!("Edited a.toy at line 1.\n\nNot checked by toy: {why}"));
    assert_eq!(results[3].matches("didOpen").count(), 1, "only b.toy: {}", results[3]);
}

#[test]
fn the_server_learns_of_changes_on_disk_and_results_are_bounded() {
    let lab = lab_with("push", "");
    lab.file("a.toy", "x log").file("b.toy", "x").file("c.toy", "x");
    let results = lab.auto([
        diagnostics("b.toy"),
        diagnostics("c.toy"),
        shell("rm c.toy; yes x | head -500 > b.toy; yes '#' | head -99999 >> b.toy"),
        at("references", "a.toy", 1, "x"),
        hover("log"),
    ]);
    assert_eq!(results[0], "No problems in b.toy.");
    assert!(results[3].ends_with("b.toy:99: x\n[401 more]"), "{}", results[3]);
    assert_has(&results[4], "didChangeWatchedFiles textDocument/didChange textDocument/didClose");
    assert_has(&results[4], "unanswered=0");
}

#[test]
fn a_crash_is_explained_and_the_next_call_starts_afresh() {
    let lab = lab_with("push", "");
    let results = lab.file("a.toy", "crash fine").auto([hover("crash"), hover("fine")]);
    assert_has(&results[0], "exited with status 1");
    assert_has(&results[0], "out of cheese");
    assert_eq!(results[1], "fine");
}

#[test]
fn a_server_that_is_broken_or_silent_never_fails_an_edit() {
    let lab = lab_with("push", "");
    lab.file("server.py", "exit('cannot start')");
    let script = (0..5).map(|number| write(&format!("{number}.toy"), "BAD"));
    let run = lab.auto_with(&["--json", "Do it."], script).ok();
    assert!(run.results().iter().all(|result| result.ends_with(".toy.")), "{:?}", run.results());
    let is_start = |effect: &&Value| effect.to_string().contains("server.py");
    assert_eq!(run.events_of("effect").iter().filter(is_start).count(), 3);
    assert_has(&run.stdout, "cannot start");

    let lab = lab_with("never", "lsp.toy.timeout = 1");
    assert_has(&lab.auto([write("a.toy", "BAD")])[0], "Created a.toy.\n\ntoy has not finished");
}

#[test]
fn a_request_that_hangs_is_cancelled_by_its_limit_or_by_the_user() {
    let lab = lab_with("push", "lsp.toy.timeout = 2\nlsp.toy.write = true");
    lab.file("a.toy", "hang log");
    // The first call is there to take the time that starting needs.
    let results = lab.auto([hover("log"), hover("hang"), hover("log")]);
    assert_has(&results[1], "did not answer in time");
    assert_has(&results[2], "textDocument/hover $/cancelRequest");

    let lab = lab_with("push", "lsp.toy.timeout = 600\nlsp.toy.write = true");
    lab.file("a.toy", "hang");
    lab.server.script("worker", [hover("hang")]);
    let child = lab.command(&[&AUTO[..], &["Do it."]].concat()).spawn().unwrap();
    eventually("the request", || lab.has("hanging"));
    signal(&child, rustix::process::Signal::INT);
    lab.finish(child).exits(130);
}

#[test]
fn in_locked_mode_the_server_sees_the_private_copy() {
    for (tier, config) in [("namespaces", ""), ("landlock", "jail.tier = 'landlock'")] {
        let lab = lab_with("push", config);
        if lab.has_tier(tier) {
            let results = lab.play(&["run", "Do it."], [write("a.toy", "BAD")]).ok().results();
            assert_has(&results[0], "a.toy:1:1: error: BAD is wrong");
            assert!(!lab.has("a.toy"));
        }
    }
}

#[test]
#[ignore = "needs npm, and downloads pyright"]
fn pyright_works_in_the_jail() {
    let lab = Lab::new();
    let mut npm = Command::new("npm");
    assert!(
        npm.args(["install", "--prefix"]).arg(&lab.work).arg("pyright").status().unwrap().success()
    );
    lab.config("lsp.toy = { command = 'node_modules/.bin/pyright-langserver --stdio', extensions = ['py'] }")
        .file("é lib/m.py", "\u{feff}def add(a: int) -> int:\r\n    return a\r\n\r\n'😀', add(1)\r\n")
        .file("sums.py", "def twice(a: int) -> int:\n    return old\n")
        .file("main.py", "from sums import twice\n\ntwice(1)\n");
    let results = lab.auto([
        diagnostics("main.py"),
        read("sums.py"),
        edit("sums.py", "a: int) -> int:", "a: str) -> int:\n    new"),
        diagnostics("main.py"),
        at("definition", "main.py", 3, "twice"),
        at("references", "sums.py", 1, "twice"),
        at("hover", "é lib/m.py", 4, "add"),
        call("toy__symbols", json!({ "path": "sums.py" })),
        call("toy__symbols", json!({ "query": "twice" })),
        write("extra.py", "more = 1\n"),
        write("user.py", "from extra import more\n"),
        shell("echo 'x = 1' > made.py"),
        write("uses.py", "from made import x\n"),
        shell("echo 'y = 1' > made.py"),
        diagnostics("uses.py"),
    ]);
    println!("{}", results.join("\n---\n"));
    assert_eq!(results[0], "No problems in main.py.");
    assert_has(&results[2], "sums.py:2:5: error: \"new\" is not defined");
    assert_lacks(&results[2], "old");
    assert_has(&results[3], "main.py:3:7: error: Argument of type");
    assert_eq!(results[4], "sums.py:1: def twice(a: str) -> int:");
    assert_has(&results[5], "main.py:3: twice(1)");
    assert_has(&results[6], "def add(a: int) -> int");
    assert_has(&results[7], "1: function twice");
    assert_has(&results[8], "sums.py:1: function twice");
    assert_eq!([&results[10], &results[12]], ["Created user.py.", "Created uses.py."]);
    assert_has(&results[14], "uses.py:1:18: error");
}
