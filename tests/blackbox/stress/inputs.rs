//! Files as Windows saves them, and input without end.

use std::fs::File;

use crate::support::*;

#[test]
fn a_string_of_several_lines_is_the_same_with_windows_line_endings() {
    let lab = Lab::new();
    let print = |text: &str| {
        put(&lab.state.join("config.toml"), text);
        lab.deepreef(&["config", "print", "--json"]).ok().stdout
    };
    let clean = "workflow.checks = ['''\nmake a\nmake b''']\n";
    assert_eq!(print(&clean.replace('\n', "\r\n")), print(clean));
}

#[test]
fn a_file_in_another_encoding_is_named() {
    let in_code_page = b"# Notes\n# caf\xe9\n".to_vec();
    let unmarked_utf16 = "# Notes\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, line) in [(in_code_page, 2), (unmarked_utf16, 1)] {
        let not_utf8 = format!(":{line}: this is not UTF-8 text");
        for (path, status, cause) in [
            (".deepreef/config.toml", 2, not_utf8.as_str()),
            ("AGENTS.md", 2, &not_utf8),
            (".mcp.json", 0, &not_utf8),
            (".agents/skills/a/SKILL.md", 0, " is left out: it is not text in UTF-8"),
        ] {
            let run = Lab::new().file(path, &bytes).auto_with(&["Do it."], []);
            assert_has(&run.exits(status).stderr, &format!("{path}{cause}"));
        }
    }
}

#[test]
fn input_without_end_is_refused() {
    let lab = Lab::new();
    for (arguments, limit) in [
        (&["run", "Read this."][..], "8 MiB"),
        (&["login", "lab"], "64 KiB"),
        (&["memory", "import", "/dev/zero"], "128 MiB"),
        (&["memory", "serve"], "1 MiB"),
    ] {
        let run = lab.run(lab.command(arguments).stdin(File::open("/dev/zero").unwrap()));
        assert_ne!(run.status, 0);
        assert_has(&run.stderr, &format!("limit of {limit}"));
    }
}

#[test]
fn an_mcp_json_with_its_servers_under_another_key_says_so() {
    let server = json!({ "db": { "command": "true" } });
    for file in [json!({ "mcpservers": server }), server] {
        let run = Lab::new().file(".mcp.json", file.to_string()).auto_with(&["Do it."], []);
        assert_has(&run.ok().stderr, "it has no key `mcpServers`");
    }
}

#[test]
fn changed_lines_that_look_like_a_files_header_are_lines() {
    let lab = Lab::new();
    lab.file("f", "-- a\nkeep\nx\n").file("g", "1\n");
    // The second hunk is miscounted, and what follows it is a header all the same.
    let patch = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n--- a\n+++ b\n@@ -3,2 +3,2 @@\n-x\n+y\n\
                 --- a/g\n+++ b/g\n@@ -1 +1 @@\n-1\n+2\n";
    let results = lab.auto([call("apply_patch", json!({ "patch": patch }))]);
    assert_eq!([lab.text("f"), lab.text("g")], ["++ b\nkeep\ny\n", "2\n"], "{results:?}");
}
