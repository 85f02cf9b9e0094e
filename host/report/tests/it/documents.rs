use deepreef_report::Format;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::log::{Log, alone};

/// A run with `text` in every place that takes text from outside.
fn everywhere(text: &str) -> Log {
    let patch = json!({ "path": text, "change": "added", "diff": text, "added": 1, "removed": 0, "omitted": 0 });
    let check = json!({ "command": text, "status": "passed", "output": text, "files_state": "0" });
    let mut log = Log::default();
    log.start(text, json!({ "worker": text }))
        .request("worker", text, None)
        .add("model_replied", json!({ "agent": "worker", "step": 1, "message": { "text": text } }))
        .start_call("worker", text, text)
        .effect("c", text)
        .end_call(text, text, Some("denied"))
        .add("notice", json!({ "text": text }))
        .add("check_finished", check)
        .add("files_changed", json!({ "since_run": 1, "patches": [patch] }))
        .finish("completed", Some("verified"), text);
    log
}

fn markup() -> Vec<String> {
    let bait = "<b id=\"bait\">[bait](http://bait) ![bait](bait) *bait*";
    let breakouts = [
        "",
        "`",
        "``",
        " ` ",
        "\n\n",
        "\r\r",
        "\r\n\r\n",
        "\n```\n",
        "\n````\n",
        "\n~~~\n",
        "|",
        "\\|",
        "\\",
        "\n# ",
        "\n</details>\n\n",
        "</pre></code></title>",
        "\">",
        "\x1b[2J\u{202e}",
    ];
    let long = format!("\n{}\n", "`".repeat(300));
    breakouts.into_iter().chain([&*long]).map(|it| format!("{it}{bait}{it}{bait}{it}")).collect()
}

#[test]
fn in_markdown_outside_text_is_only_ever_code() {
    for text in markup() {
        let markdown = everywhere(&text).export(Format::Markdown);
        let (mut is_fenced, mut seen) = (false, 0);
        for event in Parser::new_ext(&markdown, Options::all()) {
            let has_bait = format!("{event:?}").contains("bait");
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_fenced = true,
                Event::End(_) => is_fenced = false,
                Event::Code(_) => seen += usize::from(has_bait),
                _ => assert!(is_fenced || !has_bait, "{event:?} in:\n{markdown}"),
            }
        }
        assert!(seen >= 8, "{markdown}");
        assert!(
            !markdown.contains(['\x1b', '\r', '\u{202e}']) && !markdown.contains(&"`".repeat(80))
        );
    }
}

#[test]
fn on_the_page_outside_text_is_only_ever_text() {
    for text in markup() {
        let html = everywhere(&text).export(Format::Html);
        assert!(html.matches("bait").count() > 50);
        assert!(!html.contains("<b id") && !html.contains("\"bait\""), "{html}");
        assert!(!html.contains(['\x1b', '\r', '\u{202e}']));
    }
    assert!(everywhere("run `a<b`").export(Format::Html).contains("run <code>a&#60;b</code>"));
}

#[test]
fn any_line_may_be_missing() {
    for missing in 0..everywhere("x").events.len() {
        let mut log = everywhere("x");
        log.events.remove(missing);
        let is_last = missing == log.events.len();
        for format in [Format::Html, Format::Markdown] {
            let report = log.export(format);
            assert_eq!(
                (report.contains("unfinished"), report.contains("✓ verified")),
                (is_last, !is_last)
            );
        }
    }
    assert!(Log::default().export(Format::Html).contains("Nothing has been run"));
}

#[test]
fn what_the_user_does_after_a_run_is_not_the_runs() {
    let mut log = Log::default();
    log.start("Go.", alone()).request("worker", "cheap", Some(0.5)).effect("shell", "make");
    let markdown = log.export(Format::Markdown);
    let (run, after) = markdown.split_once("## After run 1").unwrap();
    assert!(run.contains("unfinished") && !run.contains("make"));
    assert!(after.contains("ran `make` for the user"));
}

#[test]
fn an_effect_is_laid_at_no_agents_door_unless_it_is_sure() {
    let mut log = Log::default();
    log.start("Go.", alone());
    for (agent, command) in [("explore-2", "one"), ("explore-3", "two")] {
        log.request(agent, "cheap", None).start_call(agent, "run_command", "").effect("c", command);
    }
    let markdown = log.export(Format::Markdown);
    assert!(
        markdown.contains("`one` for step 1, explore-2")
            && markdown.contains("`two` for a tool call")
    );
}

#[test]
fn a_price_that_is_partly_known_is_not_passed_off_as_the_whole() {
    let mut log = Log::default();
    log.start("Go.", alone())
        .request("planner", "dear", Some(0.25))
        .request("worker", "cheap", None);
    for format in [Format::Html, Format::Markdown] {
        let report = log.export(format);
        assert!(
            report.contains("$0.250 + unknown") && report.contains("No price is known for 1 of 2")
        );
    }
}

#[test]
fn a_long_run_keeps_every_effect_and_its_charts_stay_small() {
    let mut log = Log::default();
    log.start("Go.", alone());
    for step in 0..2000 {
        log.request("worker", "cheap", Some(0.01)).start_call("worker", "run_command", "");
        log.effect("c", &format!("job-{step}")).end_call("run_command", "ok", None);
    }
    let html = log.finish("step_limit", None, "enough").export(Format::Html);
    assert_eq!(html.matches("ran <code>job-").count(), 2000);
    assert!(html.contains("$20.00") && html.contains("A bar is the mean of 25 steps."));
    assert!(html.matches("<rect").count() < 1000);
}

#[test]
fn diff_lines_are_numbered_even_where_they_look_like_headers() {
    let diff = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -7,2 +9,2 @@\n--- old\n+++ new\n same\n";
    let patch = json!({ "path": "f", "change": "modified", "diff": diff, "added": 1, "removed": 1, "omitted": 0 });
    let mut log = Log::default();
    log.start("Go.", alone()).add("files_changed", json!({ "since_run": 1, "patches": [patch] }));
    let html = log.export(Format::Html);
    for line in [
        "<i>7</i><i></i><code>--- old",
        "<i></i><i>9</i><code>+++ new",
        "<i>8</i><i>10</i><code> same",
    ] {
        assert!(html.contains(line), "{line}");
    }
    assert!(!html.contains("a/f"));
}
