use proptest::prelude::*;
use ratatui::style::{Color, Modifier};

use crate::markdown::Markdown;
use crate::text::style::PLAIN;
use crate::text::{Row, width};

const SAMPLE: &str = "# Title\n\nSome *light*, **bold\nacross lines** and `a ** b` with [a link](https://example.com).\n\n\n\
- one\n  - two, which is long enough that it has to wrap\n- [x] done\n1. first\n   ```rust\n   fn main() {} // **code**\n   ```\n\
> quoted text that is long enough to be wrapped here\n\n| Name | Size | Note |\n|---|--:|---|\n| `a\\|b` | 1 | a note of several words that wraps |\n| 語 | 200 |\n\n---\n<b>2 * 3</b>";

fn shown(rows: &[Row], columns: usize) -> String {
    let lines = rows.iter().flat_map(|row| row.lines(columns));
    lines.map(|line| format!("{}\n", line.to_string().trim_end())).collect()
}

#[test]
fn every_kind_of_block() {
    insta::assert_snapshot!("markdown_40", shown(&Markdown::render(SAMPLE, 40), 40));
    let narrow = shown(&Markdown::render(SAMPLE, 18), 18);
    assert!(narrow.contains("• Name: a|b\n  Size: 1\n"), "{narrow}");
}

#[test]
fn emphasis_and_code_are_styled() {
    let rows = Markdown::render(SAMPLE, 40);
    let style = |text: &str| {
        rows.iter().flat_map(Row::body).find(|span| span.content == text).unwrap().style
    };
    assert_eq!(style("light").add_modifier, Modifier::ITALIC);
    assert_eq!(style("bold across lines").add_modifier, Modifier::BOLD);
    assert_eq!(style("fn").fg, Some(Color::Magenta));
}

#[test]
fn unfinished_text_shows_no_signs() {
    let mut markdown = Markdown::default();
    assert_eq!(markdown.push("It is **very `go", 40), []);
    assert_eq!(shown(&markdown.preview(40), 40), "It is very go\n");
}

#[test]
fn an_endless_line_or_table_is_let_go_in_parts() {
    for text in ["word ".repeat(20_000), "語".repeat(20_000), "| a | b |\n".repeat(2_000)] {
        let mut markdown = Markdown::default();
        assert!(!markdown.push(&text, 80).is_empty());
        assert!(shown(&markdown.preview(80), 80).len() < 5_000);
    }
}

proptest! {
    #[test]
    fn chunks_make_no_difference(size in 1..40_usize) {
        let (mut markdown, mut rows) = (Markdown::default(), Vec::new());
        for chunk in SAMPLE.chars().collect::<Vec<_>>().chunks(size) {
            rows.extend(markdown.push(&String::from_iter(chunk), 40));
        }
        rows.extend(markdown.finish(40));
        prop_assert_eq!(rows, Markdown::render(SAMPLE, 40));
    }

    #[test]
    fn any_text_fits_and_is_inert(text in "[-a1 .語🦀|*`#>\\[\\]\\\\\n\r\t\x1b\u{301}]{0,120}", columns in 2..50_usize) {
        let mut markdown = Markdown::default();
        let rows = [markdown.push(&text, columns), markdown.preview(columns), markdown.finish(columns)].concat();
        for line in rows.iter().flat_map(|row| row.lines(columns)) {
            prop_assert!(line.iter().map(|span| width(&span.content)).sum::<usize>() <= columns);
            prop_assert!(!line.to_string().contains(char::is_control));
        }
    }

    #[test]
    fn wrapping_loses_only_spaces(text in "[a 語🦀，]{0,80}", columns in 2..20_usize) {
        let wrapped = shown(&[Row::of(&text, PLAIN).indented(2)], columns);
        prop_assert_eq!(wrapped.replace([' ', '\n'], ""), text.replace(' ', ""));
    }
}
