//! A tool for each interface, which calls all of its functions and reports what they gave.

use crate::deepreef::plugin::memory_types::{Draft, Scope};
use crate::deepreef::plugin::types::Failure;
use crate::deepreef::plugin::{context, http, log, memory, process, session, workspace};

type Report = Result<String, Failure>;
type Tool = (&'static str, fn() -> Report);

pub const TOOLS: [Tool; 7] = [
    ("old_context", context),
    ("old_workspace", workspace),
    ("old_process", process),
    ("old_http", http),
    ("old_memory", memory),
    ("old_session", session),
    ("old_question", || Ok(format!("{:?}", session::ask_user("Go on?")?))),
];
const PATIENCE_MS: u32 = 600_000;

macro_rules! report {
    ($($value:expr),+ $(,)?) => { Ok([$(format!("{:?}", $value)),+].join(" ")) };
}

fn context() -> Report {
    log::write(log::Level::Info, "frozen");
    let _lock = context::lock_data()?;
    report![
        context::real_path(".") == Some(context::workspace_path()),
        context::session_id().is_empty(),
        context::settings().contains("url"),
        [context::is_locked(), context::was_sent_back(), context::is_cancelled()],
        [context::is_first_time("key"), context::is_first_time("key")],
    ]
}

fn workspace() -> Report {
    let new = workspace::Creation { path: "old/a".into(), contents: b"ice ice".into() };
    workspace::apply(&[workspace::Change::Create(new)])?;
    let file = workspace::open("old/a")?;
    let (start, digest) = (file.read(2)?, file.digest()?);
    workspace::mark_seen("old/a", &digest)?;
    let all = workspace::Selection { path: "old".into(), glob: None, depth: None, ignored: false };
    report![
        String::from_utf8_lossy(&start),
        [file.size(), workspace::stat("old/a")?.size],
        workspace::last_seen("old/a")? == Some(digest),
        workspace::walk(&all, 9)?.entries[0].path,
        workspace::scan(&all, "ice", 99)?.total_count,
    ]
}

fn process() -> Report {
    let command = |line: &str| process::Command {
        program: process::Program::Argv(line.split(' ').map(String::from).collect()),
        network: false,
        unconfined: false,
    };
    let echoed = process::wait(process::start(&command("echo ice"), false)?, PATIENCE_MS)?;
    let stopped = process::stop(process::start(&command("sleep 600"), false)?)?;

    let child = process::spawn(&command("cat"))?;
    let written = child.write(b"ice")?;
    child.close_stdin();
    let exit = process::Interest { child: &child, readiness: process::Readiness::Exit };
    report![
        echoed.output.head + &echoed.output.tail,
        matches!(stopped.status, process::Status::Running),
        written,
        process::poll(&[exit], PATIENCE_MS),
        child.read(process::Channel::Stdout, 9)?.map(String::from_utf8),
        child.status(),
    ]
}

fn http() -> Report {
    let url = context::settings().split('"').nth(3).unwrap_or_default().to_owned();
    let (headers, body, secret) = Default::default();
    let method = "GET".into();
    let request = http::Request { method, url, headers, body, secret, timeout_ms: PATIENCE_MS };
    let response = http::send(&request)?;
    report![
        response.status(),
        response.url() == request.url,
        response.header("content-type"),
        response.read(PATIENCE_MS)?.map(String::from_utf8),
    ]
}

fn memory() -> Report {
    let draft = Draft { scope: Scope::User, text: "ice".into(), source: "t".into(), created: None };
    report![
        memory::save(&[draft])?,
        memory::recall("id")?.map(|entry| entry.text),
        memory::search("query", None, 1)?[0].text,
        memory::timeline(Some(Scope::Project), 2, 3)?[0].text,
        memory::forget("id")?,
        memory::status()?.details,
    ]
}

fn session() -> Report {
    session::set_todo(&[session::TodoItem { text: "Thaw".into(), done: true }])?;
    report![
        session::get_goal().is_some(),
        session::claim_goal(&session::Claim::Blocked("Ice".into())).is_ok(),
        session::send("nobody", "Hello").is_ok(),
        session::read_mail().len(),
        session::skills().iter().any(|(name, _)| name == "skating"),
        session::load_skill("skating", None)?,
        session::call_tool("read_file", r#"{"path":"old/a"}"#)?.text.contains("ice ice"),
        session::delegate(&session::Subagent::Explore, "Look.")?.text,
    ]
}
