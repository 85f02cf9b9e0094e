//! Staying inside the window.

use crate::support::*;

const WINDOW: usize = 8192;
const SMALL: &str = "providers.lab.context_window = 8192";

fn is_summary(request: &Request) -> bool {
    request.tools().is_empty()
}

/// A server that refuses what does not fit, as real ones do.
fn within(window: usize, request: &Request, reply: impl FnOnce() -> Reply) -> Reply {
    if request.tokens() + request.body["max_tokens"].as_u64().unwrap_or(0) as usize > window {
        return error(400, &format!("This model's maximum context length is {window} tokens."));
    }
    reply()
}

/// Each step adds text that no dropping of output can remove.
fn wordy_step(step: usize) -> Reply {
    write(&format!("f{step}"), &(0..150).map(|word| format!("w{step}x{word} ")).collect::<String>())
}

#[test]
fn hello_in_a_small_window_compacts_nothing_and_clamps_the_output() {
    let lab = Lab::new();
    let run = lab.config(SMALL).auto_with(&["--json", "Hello."], []).ok();
    let request = &run.requests[0];
    assert!(run.requests.len() == 1 && run.events_of("compacted").is_empty());
    assert!(
        (WINDOW - 1000..=WINDOW)
            .contains(&(request.tokens() + request.body["max_tokens"].as_u64().unwrap() as usize))
    );
}

#[test]
fn five_hundred_steps_finish_in_a_small_window() {
    let lab = Lab::new();
    for file in 0..500 {
        lab.file(
            &format!("f{file}"),
            format!("file {file}\n{}", "an ordinary line of text 語\n".repeat(30)),
        );
    }
    let mut files = 0..500;
    lab.server.respond("worker", move |request| {
        within(WINDOW, request, || match is_summary(request) {
            true => say("Read many files."),
            false => {
                files.next().map_or_else(|| say("All read."), |file| read(&format!("f{file}")))
            }
        })
    });
    let run = lab.config(SMALL).auto_flags(&["--json", "Read every file."]).ok();

    let steps: Vec<_> = run.requests.iter().filter(|request| !is_summary(request)).collect();
    assert_eq!(steps.len(), 501, "no request was refused");
    assert!(steps.iter().all(|request| request.text().contains("Read every file.")));
    assert!(
        (1..)
            .zip(&steps[1..])
            .all(|(step, request)| request.text().contains(&format!("file {}\n", step - 1)))
    );
    let compactions = run.events_of("compacted");
    assert_eq!(compactions[0]["method"], "dropped_output");
    assert_eq!(
        steps.windows(2).filter(|pair| !pair[1].extends(pair[0])).count(),
        compactions.len()
    );
}

#[test]
fn a_huge_result_near_the_end_of_a_window_that_is_smaller_than_was_thought_is_survived() {
    let lab = Lab::new();
    lab.file("huge", (0..1900).map(|line| format!("line {line} of many\n")).collect::<String>());
    let mut script = (0..18).map(wordy_step).chain([read("huge")]);
    lab.server.respond("worker", move |request| {
        within(WINDOW, request, || {
            if is_summary(request) {
                say("Wrote files.")
            } else {
                script.next().unwrap_or_else(|| say("Done."))
            }
        })
    });
    let run = lab.auto_flags(&["Do it."]).ok();
    assert_has(run.results().last().unwrap(), "line 0 of many");
    assert_has(&run.stderr, "Summarised");
}

#[test]
fn the_history_survives_a_failed_summary() {
    let lab = Lab::new();
    let mut steps = 0..;
    lab.server.respond("worker", move |request| {
        if is_summary(request) {
            error(400, "no summaries")
        } else {
            wordy_step(steps.next().unwrap())
        }
    });
    assert_has(
        &lab.config(SMALL).auto_flags(&["Do it."]).exits(1).stderr,
        "could not be summarised",
    );
    assert_has(&lab.config("").auto_with(&["--continue"], []).ok().requests[0].raw, "w0x149");
}

#[test]
fn after_a_compaction_the_request_is_word_for_word_and_the_last_one_is_done() {
    let lab = Lab::new();
    lab.config(SMALL).file("AGENTS.md", "Use tabs.");
    lab.auto_with(&["Task A: never touch the lock file."], []).ok();
    let todo = call("todo", json!({ "items": [{ "text": "the hard part" }] }));
    let mut script = [todo].into_iter().chain((0..30).map(wordy_step));
    lab.server.respond("worker", move |request| {
        if is_summary(request) {
            say("A summary.")
        } else {
            script.next().unwrap_or_else(|| say("Done."))
        }
    });
    let run =
        lab.auto_flags(&["--continue", "--check", "true", "Task B, in these exact words."]).ok();

    let last = run.requests.last().unwrap();
    for kept in [
        "A summary.",
        "(done; do not do it again)\nTask A: never touch the lock file.",
        "# Current request\nTask B, in these exact words.",
        "- true",
        "[ ] the hard part",
        "Use tabs.",
    ] {
        assert_has(&last.text(), kept);
    }
    assert!(lab.auto_with(&["--continue", "More."], []).ok().requests[0].extends(last));
}

#[test]
fn ollamas_real_window_is_kept_to_and_the_user_is_told_how_to_enlarge_it() {
    let lab = Lab::new();
    lab.server.page(
        "/api/ps",
        json!({ "models": [{ "name": "worker", "model": "worker", "context_length": 4096 }] }),
    );
    lab.config(&format!(
        "providers.ollama.base_url = '{}'\nagents.worker.model = 'ollama/worker'",
        lab.server.url()
    ));
    let mut script = (0..20).map(wordy_step);
    lab.server.respond("worker", move |request| {
        if is_summary(request) {
            say("Wrote files.")
        } else {
            script.next().unwrap_or_else(|| say("Done."))
        }
    });
    let run = lab.auto_flags(&["Do it."]).ok();
    assert!(run.requests.iter().all(|request| request.tokens() < 4096));
    assert_eq!(run.stderr.matches("OLLAMA_CONTEXT_LENGTH").count(), 1);
}

#[test]
fn a_request_that_cannot_fit_is_refused_and_not_truncated() {
    let lab = Lab::new();
    let run = lab.config(SMALL).piped(&AUTO, "語".repeat(9000).as_bytes()).exits(1);
    assert_has(&run.stderr, "holds 8192");
    assert!(run.requests.is_empty());
}

#[test]
fn agents_files_load_from_the_root_down_and_only_when_trusted() {
    let lab = Lab::new();
    put(&lab.state.join("AGENTS.md"), "Mine.");
    put(&lab.root.join("AGENTS.md"), "Above the repository.");
    lab.file("AGENTS.md", "\u{feff}Root.\r\nTwo.\r\n")
        .file("a/b/AGENTS.md", "Nearest.")
        .file("other/AGENTS.md", "Beside.")
        .commit_all();
    let system = |flags: &[&str]| {
        lab.deepreef(&[&["run", "-C", "a/b", "Hello."], flags].concat()).ok().requests[0].messages()
            [0]["content"]
            .as_str()
            .unwrap()
            .to_owned()
    };

    assert!(
        system(&["--trust"])
            .ends_with("Mine.\n\n# AGENTS.md\nRoot.\nTwo.\n\n# AGENTS.md\nNearest.")
    );
    assert!(system(&[]).ends_with("Mine."));
    assert!(system(&["--trust", "--mode", "locked"]).ends_with("Mine."));
}
