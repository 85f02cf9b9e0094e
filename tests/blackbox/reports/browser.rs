//! The page in a real browser.

use std::fs;
use std::process::Command;

use super::*;

/// Frames the page, which may run no script itself, and measures it folded and unfolded.
const PROBE: &str = r#"<body><iframe src="page.html"></iframe><script>
onload = () => {
  const frame = document.querySelector("iframe"), page = frame.contentDocument, root = page.documentElement;
  const overflows = () => [360, 1200].filter(width => (frame.width = width, root.scrollWidth > root.clientWidth));
  const folded = overflows();
  page.querySelectorAll("details").forEach(details => details.open = true);
  document.body.textContent = JSON.stringify({
    overflows: [...folded, ...overflows()],
    background: frame.contentWindow.getComputedStyle(page.body).backgroundColor,
    active: page.querySelectorAll("script, img, iframe, link, [style], [onerror], [href]:not([href^='#'])").length,
    charts: [...page.querySelectorAll("figure g")].some(bar => bar.getBoundingClientRect().height > 50),
    is_text: page.body.textContent.includes("\x3cscript\x3e"),
  });
}</script>"#;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --allow-file-access-from-files --dump-dom";

fn measure(lab: &Lab, is_dark: bool) -> Value {
    lab.file("page.html", export(lab, "--html")).file("probe.html", PROBE);
    let profile = tempfile::tempdir().unwrap();
    let output = Command::new("chromium")
        .args(FLAGS.split_whitespace())
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("file://{}/probe.html", lab.work.display()))
        .output()
        .unwrap();
    let dom = String::from_utf8(output.stdout).unwrap();
    serde_json::from_str(dom.split_once("<body>").unwrap().1.split_once("</body>").unwrap().0)
        .unwrap()
}

/// Repeats the log's first step that runs a command.
fn lengthen(lab: &Lab, steps: usize) {
    let path = lab.session_file("events.jsonl");
    let mut events = lab.deepreef(&["session", "show", "--json"]).events();
    let end = events.iter().position(|it| it["command_failed"] == true).unwrap();
    let start = events[..end].iter().rposition(|it| it["type"] == "usage_recorded").unwrap();
    let step = events[start..=end].to_vec();
    events.splice(start..start, step.iter().cycle().take(steps * step.len()).cloned());
    fs::write(path, String::from_iter(events.iter().map(|event| format!("{event}\n")))).unwrap();
}

#[test]
#[ignore = "needs chromium on PATH"]
fn the_page_is_styled_fits_the_screen_and_loads_nothing() {
    let lab = Lab::new();
    let url = lab.server.url();
    let markup = format!("<script>fetch('{url}')</script><img src='{url}'>{}", "wide".repeat(200));
    supervised(&lab, &markup);
    lab.auto_with(&["--continue", "--workflow", "alone", &markup], [error(401, &markup)]).exits(1);
    let visits = lab.server.visits();

    for (steps, is_dark) in [(0, false), (0, true), (5000, false)] {
        lengthen(&lab, steps);
        // With a wrong hash in the policy there would be no style, and no background.
        let background = if is_dark { "rgb(15, 21, 25)" } else { "rgb(255, 255, 255)" };
        let wanted = json!({ "overflows": [], "background": background, "active": 0, "charts": true, "is_text": true });
        assert_eq!(measure(&lab, is_dark), wanted);
    }
    assert_eq!(lab.server.visits(), visits);
}
