use deepreef_sdk::FailureKind::{Denied, InvalidArguments};
use deepreef_sdk::content::{Content, Reply};
use deepreef_sdk::hooks::{Event, Hooks, Verdict};
use deepreef_sdk::memory::{self, Draft, Scope};
use deepreef_sdk::serde_json::json;
use deepreef_sdk::testing::Host;
use deepreef_sdk::{Result, context, data_folder, input, log, session, tool, workspace};

use crate::assert_fails;

#[input]
struct Note {
    #[serde(rename = "note")]
    text: String,
}

/// Keep a note.
#[tool]
fn keep(Note { text }: Note) -> Result<String> {
    let draft = Draft { scope: Scope::Project, text, source: "model".into(), created: None };
    Ok(memory::save(&[draft])?.concat())
}

/// Keep a note and a file, having promised to change nothing.
#[tool(read_only)]
fn keep_as_reader(note: Note) -> Result<String> {
    assert_fails(workspace::write("a", ""), Denied, "read-only tool");
    keep(note)
}

/// Ask the user.
#[tool]
fn ask(Note { text }: Note) -> Result<String> {
    Ok(session::ask_user(&text)?.unwrap_or("nobody".into()))
}

struct Greeter;

impl Hooks for Greeter {
    fn handle(_: Event) -> Result<Verdict> {
        log::write(log::Level::Info, "heard");
        let Note { text } = deepreef_sdk::settings()?;
        Ok(if context::is_first_time("hello") {
            Verdict::AddContext(text)
        } else {
            Verdict::Proceed
        })
    }
}

impl Content for Greeter {
    fn run_command(_: &str, query: &str) -> Result<Reply> {
        Ok(Reply::Text(memory::search(query, None, 1)?.into_iter().map(|it| it.text).collect()))
    }
}

#[test]
fn a_tool_and_a_command_share_memory() {
    let host = Host::with_manifest("memory = true\nworkspace = { read = ['.'], write = ['.'] }");
    let save = |note| host.call::<keep>(json!({ "note": note })).unwrap();
    let id = save("Use tabs here");
    assert!(save("Use tabs here") == id && save("Use make") != id);
    assert_eq!(Greeter::run_command("find", "use tabs"), Ok(Reply::Text("Use tabs here".into())));

    assert_fails(host.call::<keep>(json!({})), InvalidArguments, "missing field `note`");
    assert_fails(host.call::<keep_as_reader>(json!({ "note": "" })), Denied, "read-only tool");
    assert_eq!((memory::forget(&id), memory::recall(&id)), (Ok(true), Ok(None)));
    assert_eq!(memory::status().unwrap().project_entries, 1);
}

#[test]
fn a_hook_hears_the_moments_in_its_manifest() {
    let host = Host::with_manifest("hooks = ['prompt']\nsettings = ['note']");
    host.settings(json!({ "note": "Hello." }));
    let prompt = || host.hook::<Greeter>(Event::Prompt("Hi".into())).unwrap();
    assert_eq!([prompt(), prompt()], [Verdict::AddContext("Hello.".into()), Verdict::Proceed]);
    assert_fails(host.hook::<Greeter>(Event::SessionEnd), Denied, r#"`hooks = ["session-end"]`"#);
    assert_eq!(host.log().len(), 2);
}

#[test]
fn the_session_is_scripted_and_recorded() {
    let host = Host::with_manifest("session = true");
    host.session(|session| session.answers.push_back("Yes".into()));
    let answers = ["Now?", "Why?"].map(|note| host.call::<ask>(json!({ "note": note })).unwrap());
    assert_eq!(answers, ["Yes", "nobody"]);
    assert_eq!(host.session(|session| session.questions.clone()), ["Now?", "Why?"]);
}

#[test]
fn memory_and_data_need_their_grants() {
    let host = Host::with_manifest("");
    assert_fails(memory::status(), Denied, "`memory = true`");
    assert_fails(context::lock_data(), Denied, "`data = true`");
    assert!(!data_folder().exists());
    drop(host);

    let host = Host::with_manifest("data = true");
    let file = data_folder().join("a");
    std::fs::write(&file, "").unwrap();
    drop(host);
    assert!(!file.exists());
}

#[test]
#[should_panic(expected = "would need `session = true`")]
fn the_session_needs_its_grant() {
    Host::with_manifest("").call::<ask>(json!({ "note": "" })).ok();
}

#[test]
#[should_panic(expected = "needs a `deepreef_sdk::testing::Host`")]
fn a_call_with_no_host_says_what_is_missing() {
    workspace::stat(".").ok();
}
