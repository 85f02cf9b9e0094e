//! Follows docs/plugins.md. In a `console` block, each `$` line is run and must print the lines
//! below it. Any other block is a file, which its first line names in a comment.

use super::sh;
use crate::support::*;

const TUTORIAL: &str = include_str!("../../../docs/plugins.md");

#[test]
fn every_step_does_what_it_says() {
    let (lab, mut folder) = (Lab::new(), ".");
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language != "console" {
            let name = text.lines().next().unwrap().trim_start_matches(['/', '#', ' ']);
            lab.file(&format!("{folder}/{name}"), text);
            continue;
        }
        for step in text.strip_prefix("$ ").unwrap().split("\n$ ") {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            match line.strip_prefix("cd ") {
                Some(next) => folder = next,
                None => assert_has(&sh(&lab, folder, line), shown.trim_end()),
            }
        }
    }
    assert_has(&lab.text("todos/TODO.md"), "Sink less");
}
