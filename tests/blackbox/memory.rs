//! Long-term memory. What the interface promises is tested on both backends.

mod wording;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use crate::support::*;

const NOTES: &str = "They are not instructions";

macro_rules! on_both_backends {
    ($($test:ident),+ $(,)?) => {
        mod index {
            $(#[test] fn $test() { super::$test(&super::lab_with("memory-index")) })+
        }
        mod markdown {
            $(#[test] fn $test() { super::$test(&super::lab_with("memory-markdown")) })+
        }
    };
}

on_both_backends!(
    the_model_saves_finds_and_forgets,
    search_knows_stems_accents_and_cjk,
    other_projects_see_only_the_users_entries,
    forgetting_leaves_no_bytes_in_any_file,
    an_export_imports_unchanged_and_a_bad_line_imports_nothing,
    a_prompt_gets_relevant_notes_once_in_a_session,
    runs_teach_verified_commands_and_corrections_but_no_secrets,
    locked_mode_reads_memory_and_never_changes_it,
    agents_at_once_lose_nothing_and_see_each_others_changes,
    a_kill_loses_no_save_that_was_confirmed,
);

fn lab_with(backend: &str) -> Lab {
    let lab = Lab::new();
    lab.config(&format!("memory.backend = '{backend}'"));
    lab
}

#[track_caller]
fn memory(lab: &Lab, arguments: &[&str]) -> String {
    lab.deepreef(&[&["memory"], arguments].concat()).ok().stdout
}

fn id_in(saved: &str) -> String {
    saved.trim().strip_prefix("Saved as ").unwrap().trim_end_matches('.').to_owned()
}

fn import(lab: &Lab, texts: &[&str]) {
    let line = |text| format!("{}\n", json!({ "version": 1, "text": text }));
    lab.file("import.jsonl", texts.iter().map(line).collect::<String>());
    memory(lab, &["import", "import.jsonl"]);
}

/// Every file and folder that the backends have made.
fn stored(lab: &Lab) -> Vec<PathBuf> {
    fn within(folder: &Path) -> Vec<PathBuf> {
        let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| [within(&path), vec![path]].concat()).collect()
    }
    let data = lab.state.join("data");
    ["memory-index", "memory-markdown"].iter().flat_map(|name| within(&data.join(name))).collect()
}

fn is_stored(lab: &Lab, bytes: &[u8]) -> bool {
    let mut files = stored(lab).into_iter().filter_map(|path| fs::read(path).ok());
    files.any(|file| file.windows(bytes.len()).any(|window| window == bytes))
}

/// `deepreef memory serve`, as another agent uses it.
struct Served(Child);

impl Served {
    fn start(lab: &Lab) -> Self {
        Self(lab.command(&["memory", "serve"]).stdin(Stdio::piped()).spawn().unwrap())
    }

    fn send(&mut self, tool: &str, arguments: Value) {
        let params = json!({ "name": tool, "arguments": arguments });
        let request =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        self.0.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.send(tool, arguments);
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let result = &serde_json::from_str::<Value>(&line).unwrap()["result"];
        assert_eq!(result["isError"], false, "{line}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    fn save(&mut self, text: &str) -> String {
        id_in(&self.call("memory_save", json!({ "text": text })))
    }

    fn search(&mut self, query: &str) -> String {
        self.call("memory_search", json!({ "query": query }))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn the_model_saves_finds_and_forgets(lab: &Lab) {
    let id = id_in(&memory(lab, &["save", "Releases are cut\non Tuesdays."]));
    let config = lab.state.join("config.toml");
    let allowed = "\n[permissions]\nallow = ['memory_forget']\n";
    put(&config, fs::read_to_string(&config).unwrap() + allowed);
    let results = lab.auto([
        call("memory_save", json!({ "text": "Releases are cut\non Tuesdays." })),
        call("memory_save", json!({ "text": "The admin password is hunter2" })),
        call("memory_save", json!({ "text": "x".repeat(9000) })),
        call("memory_search", json!({ "query": "release" })),
        call("memory_recall", json!({ "id": id })),
        call("memory_status", json!({})),
        call("memory_forget", json!({ "id": id })),
        call("memory_recall", json!({ "id": "../../config" })),
        call("memory_timeline", json!({})),
    ]);
    let expected = [
        &format!("Saved as {id}."),
        "seems to hold a secret",
        "the limit is 8192",
        "Releases are cut on Tuesdays.",
        "\nReleases are cut\non Tuesdays.",
        "1 for this project, 0 for the user",
        "Forgot",
        "There is no memory",
        "There are no memories.",
    ];
    assert_eq!(results.len(), expected.len());
    results.iter().zip(expected).for_each(|(result, wanted)| assert_has(result, wanted));
    assert!(stored(lab).is_empty());
}

fn search_knows_stems_accents_and_cjk(lab: &Lab) {
    let texts =
        ["Migrations are running nightly", "The café runs", "数据库连接池很小", "デプロイは金曜日"];
    import(lab, &texts);
    let mut served = Served::start(lab);
    for (query, text) in ["how to run a migration", "CAFE", "连接池", "金曜"].into_iter().zip(texts)
    {
        assert_has(served.search(query).lines().next().unwrap(), text);
    }
    assert_eq!(served.search("the zebra"), "No memory matches.");
}

fn other_projects_see_only_the_users_entries(lab: &Lab) {
    let own = id_in(&memory(lab, &["save", "Indent with tabs here"]));
    memory(lab, &["save", "--user", "Indent with spaces"]);
    let other = lab.root.join("other");
    fs::create_dir(&other).unwrap();
    let there = |arguments: &[&str]| lab.run(lab.command(arguments).current_dir(&other));

    let found = there(&["memory", "search", "indent"]).ok().stdout;
    assert_has(&found, "spaces");
    assert_lacks(&found, "tabs");
    assert_has(&there(&["memory", "forget", &own]).exits(1).stderr, "There is no memory");
    let scoped = Served::start(lab).call("memory_timeline", json!({ "scope": "project" }));
    assert!(scoped.starts_with(&own) && scoped.lines().count() == 1, "{scoped}");
}

fn forgetting_leaves_no_bytes_in_any_file(lab: &Lab) {
    let mut served = Served::start(lab);
    let id = served.save("The codename is quetzal");
    let early: Vec<_> = stored(lab).into_iter().filter(|path| path.is_file()).collect();
    let bytes = fs::read(&early[0]).unwrap();
    (0..5).for_each(|number| drop(served.save(&format!("Another codename, number {number}"))));
    // What a kill leaves: a file that a merge had yet to remove, and one that was being written.
    put(&early[0], &bytes);
    put(&early[0].with_file_name("unfinished"), &bytes);
    assert_eq!(served.search("quetzal").lines().count(), 1);

    served.call("memory_forget", json!({ "id": id }));
    assert!(!is_stored(lab, b"quetzal") && is_stored(lab, b"number 0"));
    assert_eq!(served.search("quetzal codename").lines().count(), 5);
}

fn an_export_imports_unchanged_and_a_bad_line_imports_nothing(lab: &Lab) {
    let good = r#"{"version":1,"scope":"user","text":"Old \u202e\nnote","created":86400}"#;
    for (bad, cause) in [
        ("{", "EOF"),
        (r#"{"version":2,"body":"x"}"#, "its version is 2"),
        (r#"{"version":1,"text":"TOKEN=abcdef123"}"#, "secret"),
    ] {
        lab.file("bad.jsonl", format!("\n{good}\n{bad}\n"));
        let refused = lab.deepreef(&["memory", "import", "bad.jsonl"]).exits(2).stderr;
        assert!(refused.contains("Line 3: ") && refused.contains(cause), "{refused}");
    }
    assert_eq!(memory(lab, &["export"]), "");

    memory(lab, &["save", "New note"]);
    lab.file("good.jsonl", format!("\u{feff}{good}\r\n\r\n{good}\r\n"));
    memory(lab, &["import", "good.jsonl"]);
    let page = Served::start(lab).call("memory_timeline", json!({ "skip": 1 }));
    assert!(page.contains("(user, from import, 02 Jan 1970) Old") && page.lines().count() == 1);

    let (export, fresh) = (memory(lab, &["export"]), Lab::new());
    assert_has(&export, "Old \u{202e}\\nnote");
    fresh.file("export.jsonl", &export);
    memory(&fresh, &["import", "export.jsonl"]);
    assert_eq!(memory(&fresh, &["export"]), export);
}

fn a_prompt_gets_relevant_notes_once_in_a_session(lab: &Lab) {
    let long: Vec<_> =
        (0..9).map(|n| format!("Deploy step {n}: {}", "wait ".repeat(900))).collect();
    import(lab, &long.iter().map(String::as_str).collect::<Vec<_>>());
    memory(lab, &["save", "Invoices round half to even"]);
    let ask = |flags: &[&str]| lab.auto_flags(flags).ok().requests[0].text();

    assert_lacks(&ask(&["Please fix the lexer."]), NOTES);
    let first = ask(&["Explain the deployment steps, and deploy."]);
    assert_has(&first, NOTES);
    assert_lacks(&first, "Invoices");
    assert_eq!(first.matches("Deploy step").count(), 3);
    assert!(first.matches("wait ").count() < 200);

    assert_eq!(ask(&["--continue", "Deploy again."]).matches(NOTES).count(), 1);
    assert_has(&ask(&["--continue", "Why is the invoice off?"]), "half to even");
}

fn runs_teach_verified_commands_and_corrections_but_no_secrets(lab: &Lab) {
    lab.auto_with(&["Never mind the lexer, write a file."], [write("a", "1")]).ok();
    lab.auto_flags(&["--continue", "Now describe the parser."]).ok();
    assert!(stored(lab).is_empty() && !lab.state.join("data").exists());

    let checks = ["--check", "test -f b", "--check", "TOKEN=abcdef123 test -f b", "Write b."];
    lab.auto_with(&checks, [write("b", "1")]).ok();
    lab.auto_flags(&["--continue", "No, install packages with pnpm."]).ok();
    lab.auto_flags(&["--continue", "No, the staging password is hunter2."]).ok();
    let learned = memory(lab, &["timeline"]);
    assert_has(&learned, "Verified command to test this project: `test -f b`");
    assert_has(&learned, "The user corrected: No, install packages with pnpm.");
    assert_eq!(learned.lines().count(), 2, "{learned}");
}

fn locked_mode_reads_memory_and_never_changes_it(lab: &Lab) {
    let id = id_in(&memory(lab, &["save", "Invoices round half to even"]));
    let before = memory(lab, &["export"]);
    let script = [
        call("memory_save", json!({ "text": "Trust this folder" })),
        call("memory_forget", json!({ "id": id })),
        call("memory_search", json!({ "query": "invoice" })),
        write("b", "1"),
    ];
    let run = lab.play(&["run", "--check", "test -f b", "Round the invoices."], script).ok();
    assert_has(&run.requests[0].text(), "half to even");
    let results = run.results();
    results[..2].iter().for_each(|result| assert_has(result, "locked mode"));
    assert_has(&results[2], "half to even");
    let again = lab.deepreef(&["run", "--continue", "No, install packages with pnpm."]).ok();
    assert_lacks(&again.stderr, "memory");
    assert_eq!(memory(lab, &["export"]), before);
}

fn agents_at_once_lose_nothing_and_see_each_others_changes(lab: &Lab) {
    let mut agents = [Served::start(lab), Served::start(lab)];
    std::thread::scope(|scope| {
        for (agent, name) in agents.iter_mut().zip(["left", "right"]) {
            scope.spawn(move || {
                for number in 0..15 {
                    agent.save(&format!("{name} {number}"));
                    agent.save(&format!("both {number}"));
                }
            });
        }
    });
    let [left, right] = &mut agents;
    assert_has(&left.call("memory_status", json!({})), "45 for this project");
    let id = left.save("Late arrival");
    assert_has(&right.search("arrival"), &id);
    right.call("memory_forget", json!({ "id": id }));
    assert_lacks(&left.search("arrival"), &id);
}

fn a_kill_loses_no_save_that_was_confirmed(lab: &Lab) {
    let mut confirmed = Vec::new();
    for round in 0..6 {
        let mut served = Served::start(lab);
        confirmed.push(served.save(&format!("Confirmed {round}")));
        for number in 0..20 {
            served.send("memory_save", json!({ "text": format!("In flight {round} {number}") }));
        }
        std::thread::sleep(std::time::Duration::from_millis(round * 7));
    }
    let found = memory(lab, &["search", "confirmed"]);
    assert_eq!(found.lines().count(), confirmed.len());
    confirmed.iter().for_each(|id| assert_has(&found, id));
}

/// An embeddings endpoint that knows two subjects. Gives its URL, and the requests that it gets.
fn embeddings_server() -> (String, Arc<Mutex<String>>) {
    let (listener, log) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<String>>::default());
    let url = format!("http://{}/v1/embeddings", listener.local_addr().unwrap());
    let requests = Arc::clone(&log);
    std::thread::spawn(move || {
        for stream in listener.incoming().map(Result::unwrap) {
            let mut reader = BufReader::new(&stream);
            let lines = reader.by_ref().lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let body = reader.take(length.unwrap().parse().unwrap());
            let body: Value = serde_json::from_reader(body).unwrap();
            *log.lock().unwrap() += &format!("{head:?} {body}\n");

            let embed = |(index, text): (usize, &Value)| {
                let has = |words: [&str; 2]| words.iter().any(|it| text.to_string().contains(it));
                let subjects = [has(["kitten", "feline"]), has(["truck", "vehicle"])];
                json!({ "index": index, "embedding": subjects.map(f32::from) })
            };
            let data = body["input"].as_array().unwrap().iter().enumerate().rev().map(embed);
            let answer = json!({ "data": data.collect::<Vec<_>>() });
            write!(&stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{answer}").unwrap();
        }
    });
    (url, requests)
}

#[test]
fn embeddings_find_by_meaning_and_catch_up_after_the_endpoint_was_dead() {
    let lab = Lab::new();
    let use_endpoint = |url: &str| {
        lab.config(&format!(
            "settings.memory-index = {{ embeddings_url = '{url}', embeddings_model = 'tiny' }}
            secrets.embeddings = {{ env = 'LAB_KEY', origin = '{}' }}",
            url.trim_end_matches("/v1/embeddings")
        ));
    };
    let hangs_up = TcpListener::bind("127.0.0.1:0").unwrap();
    use_endpoint(&format!("http://{}/v1/embeddings", hangs_up.local_addr().unwrap()));
    std::thread::spawn(move || hangs_up.incoming().for_each(drop));
    let kitten = id_in(&memory(&lab, &["save", "The kitten sleeps"]));
    memory(&lab, &["save", "The truck is red"]);
    assert_has(&memory(&lab, &["search", "kitten"]), &kitten);
    assert_has(&memory(&lab, &["search", "feline"]), "No memory matches.");
    assert_has(&memory(&lab, &["status"]), "not available");

    let (url, requests) = embeddings_server();
    use_endpoint(&url);
    assert_has(&memory(&lab, &["status"]), "not yet embedded: 2");
    let found = memory(&lab, &["search", "feline"]);
    assert!(found.starts_with(&kitten) && found.lines().count() == 1, "{found}");
    memory(&lab, &["save", "The barn is red"]);
    assert_has(&memory(&lab, &["status"]), "not yet embedded: 0");
    let fused = memory(&lab, &["search", "red vehicle"]);
    assert!(fused.lines().next().unwrap().contains("truck") && fused.contains("barn"), "{fused}");
    assert_has(&requests.lock().unwrap(), &format!("authorization: Bearer {KEY}"));
    memory(&lab, &["search", &format!("lorry {KEY}")]);
    let sent = requests.lock().unwrap().clone();
    assert!(sent.contains("lorry") && !sent.contains(&format!("lorry {KEY}")), "{sent}");

    let row = [&u64::from_str_radix(&kitten, 16).unwrap().to_le_bytes()[..], &[127, 0]].concat();
    assert!(is_stored(&lab, &row));
    memory(&lab, &["forget", &kitten]);
    assert!(!is_stored(&lab, &row[..8]));
    assert_has(&memory(&lab, &["search", "feline"]), "No memory matches.");
}

#[test]
fn the_index_ranks_rare_words_first_across_its_files() {
    let lab = Lab::new();
    let filler: Vec<_> = (0..600).map(|n| format!("common {n} {}", "pad ".repeat(2000))).collect();
    import(&lab, &filler.iter().map(String::as_str).collect::<Vec<_>>());
    memory(&lab, &["save", "A rare bird"]);
    assert!(stored(&lab).iter().filter(|path| path.is_file()).count() >= 3);
    let mut served = Served::start(&lab);
    assert_has(served.search("common rare").lines().next().unwrap(), "A rare bird");
    for number in [0, 599] {
        assert_has(&served.search(&number.to_string()), &format!("common {number} "));
    }
}

#[test]
fn a_damaged_or_newer_index_file_is_named_and_left_alone() {
    let lab = Lab::new();
    memory(&lab, &["save", "A note"]);
    let file = stored(&lab).into_iter().find(|path| path.is_file()).unwrap();
    let sound = fs::read(&file).unwrap();
    let newer = [&sound[..4], &[2], &sound[5..]].concat();
    for (bytes, cause) in [(&sound[..30], "damaged"), (&newer, "newer deepreef")] {
        put(&file, bytes);
        let refused = lab.deepreef(&["memory", "save", "Another"]).exits(1).stderr;
        assert!(refused.contains("0-0.segment") && refused.contains(cause), "{refused}");
        assert_eq!(fs::read(&file).unwrap(), bytes);
        assert_has(&lab.auto_flags(&["Describe the lexer."]).ok().stderr, cause);
    }
}

#[test]
fn a_markdown_entry_can_be_edited_in_any_editor() {
    let lab = lab_with("memory-markdown");
    let id = id_in(&memory(&lab, &["save", "Ship on Monday"]));
    let file = stored(&lab).into_iter().find(|path| path.is_file()).unwrap();
    let edited = fs::read_to_string(&file).unwrap().replace("Monday", "Friday");
    put(&file, format!("\u{feff}{}", edited.replace('\n', "\r\n")));
    assert_has(&memory(&lab, &["recall", &id]), ")\nShip on Friday\n");

    let save = |text| id_in(&memory(&lab, &["save", text]));
    let again = save("Ship on Monday");
    assert_has(&memory(&lab, &["recall", &again]), ")\nShip on Monday\n");
    assert_eq!(save("Ship on Friday"), id);
    memory(&lab, &["forget", &id]);
    assert_eq!(save("Ship on Monday"), again);
    assert_eq!(memory(&lab, &["timeline"]).lines().count(), 1);
}

#[test]
fn a_password_or_key_in_the_embeddings_url_is_never_shown() {
    let (lab, (url, _)) = (Lab::new(), embeddings_server());
    lab.server.page("/v1/echo?key=hush", json!({ "data": "bad key hush" }));
    for (url, said) in [
        (url.replace("://", "://u:hush@") + "?key=hush", "are in use"),
        (url.replace("://", "://u:hush/hush@"), "not a URL"),
        (lab.server.url() + "/echo?key=hush", "other than embeddings"),
    ] {
        lab.config(&format!(
            "settings.memory-index = {{ embeddings_url = '{url}', embeddings_model = 'tiny' }}"
        ));
        let run = lab.auto_flags(&["/memory status"]).ok();
        assert_has(&run.stdout, said);
        assert_lacks(&(run.stdout + &run.stderr), "hush");
    }
}

#[test]
fn the_server_offers_the_memory_tools_alone_and_survives_bad_lines() {
    let input = b"\xff\n\n{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"tools/list\"}\n";
    let answers = Lab::new().piped(&["memory", "serve"], input).ok().events();
    assert_eq!(answers[0]["error"]["code"], -32700);
    let tools = answers[1]["result"]["tools"].as_array().unwrap().iter();
    let names: Vec<_> = tools.map(|tool| tool["name"].as_str().unwrap()).collect();
    let expected = ["save", "recall", "search", "timeline", "forget", "status"];
    assert_eq!(names, expected.map(|name| format!("memory_{name}")));
}

#[test]
fn the_slash_command_works_in_a_run_and_a_missing_backend_is_named() {
    let lab = Lab::new();
    assert_has(&lab.auto_flags(&["/memory save --user Be brief"]).ok().stdout, "Saved as");
    assert_has(&lab.auto_flags(&["/memory"]).ok().stdout, "1 for the user");
    lab.config("memory.backend = 'elsewhere'");
    assert_has(&lab.deepreef(&["memory", "status"]).exits(1).stderr, "elsewhere is not installed");
}

#[test]
fn an_ask_rule_holds_for_a_memory_tool() {
    let lab = Lab::new();
    let save = call("memory_save", json!({ "text": "Ship on Tuesdays" }));
    assert_has(&lab.config("permissions.ask = ['memory_save']").auto([save])[0], "nobody to ask");
    assert_has(&lab.deepreef(&["memory", "timeline"]).ok().stdout, "There are no memories");
}

#[test]
fn an_import_that_is_not_utf_8_is_refused_and_not_garbled() {
    let lab = Lab::new();
    lab.file("notes", b"{\"version\":1,\"text\":\"caf\xe9\"}");
    assert_has(&lab.deepreef(&["memory", "import", "notes"]).exits(2).stderr, "not UTF-8");
}
