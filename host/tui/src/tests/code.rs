use proptest::prelude::*;
use ratatui::style::{Color, Modifier};

use super::DIFF;
use crate::code::Highlighter;
use crate::terminal::Palette;
use crate::text::Row;
use crate::text::diff::Diff;
use crate::text::style::ACCENT;

/// Each coloured token between the first letter of its kind and a closing mark.
fn marked(row: &Row) -> String {
    let mark = |span: &crate::text::Span| {
        let kind = match span.style.fg {
            Some(Color::Magenta) => 'k',
            Some(Color::Blue) => 'f',
            Some(Color::Cyan) => 't',
            Some(Color::Green) => 's',
            Some(Color::Yellow) => 'n',
            _ if span.style.add_modifier.contains(Modifier::ITALIC) => 'c',
            _ => return span.content.to_string(),
        };
        format!("{kind}‹{}›", span.content)
    };
    row.body().iter().map(mark).collect()
}

#[test]
fn tokens_are_told_apart() {
    for (language, code, expected) in [
        (
            "rust",
            r#"fn f<'a>(x: &'a u8) { g('"', "\"", 1.5) } // y"#,
            r#"k‹fn› f‹f›<'a>(x: &'a t‹u8›) { f‹g›(s‹'"'›, s‹"\""›, n‹1.5›) } c‹// y›"#,
        ),
        ("rust", "/* a\nfn */ 0..n", "c‹/* a›\nc‹fn */› n‹0›..n"),
        (
            "src/a.py",
            "x = '''a\nif''' if a // 2 else None # b",
            "x = s‹'''a›\ns‹if'''› k‹if› a // n‹2› k‹else› n‹None› c‹# b›",
        ),
        ("TS", "const a: Row = `x` + b.type", "k‹const› a: t‹Row› = s‹`x`› + b.type"),
        (
            "sh",
            "cargo test --if ${#a} | grep $b 'c\\' # d",
            "f‹cargo› test --if ${#a} | f‹grep› t‹$b› s‹'c\\'› c‹# d›",
        ),
        ("yaml", "run-on: it's http://a#b or isn't", "t‹run-on›: it's http://a#b or isn't"),
        ("json", r#"{"a": ["b", true]}"#, r#"{t‹"a"›: [s‹"b"›, n‹true›]}"#),
        ("html", r#"<a href="x">it's "so"</a>"#, r#"<k‹a› t‹href›=s‹"x"›>it's "so"</k‹a›>"#),
        ("sql", "SELECT a from b", "k‹SELECT› a k‹from› b"),
        ("unknown", "if 'a' 1", "if 'a' 1"),
    ] {
        let mut highlighter = Highlighter::new(language);
        let rows: Vec<_> = code.lines().map(|line| marked(&highlighter.row(line))).collect();
        assert_eq!(rows.join("\n"), expected);
    }
}

#[test]
fn a_diff_is_highlighted_and_without_tints_is_red_and_green() {
    assert_eq!(marked(&Diff::new(DIFF).rows[3]), "    k‹return› a + b");
    let mut codes = String::new();
    Palette::default().select(ACCENT.bg(Color::Red), &mut codes);
    assert_eq!(codes, "\x1b[0;31m");
}

proptest! {
    #[test]
    fn highlighting_changes_no_text(
        language in "rs|py|js|lua|sh|yml|html|diff",
        lines in prop::collection::vec("[-ar1 ._語é'\"`/*#$@<!=:\\[\\]\\\\]{0,30}", 1..4),
    ) {
        let mut highlighter = Highlighter::new(&language);
        for line in lines {
            let row = highlighter.row(&line);
            prop_assert_eq!(row.body().iter().map(|span| &*span.content).collect::<String>(), line);
        }
    }
}
