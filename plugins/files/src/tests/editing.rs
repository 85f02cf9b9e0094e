use deepreef_sdk::Result;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{shown, utf16};
use crate::document::Document;
use crate::edit::edit;

fn edited(file: &[u8], old: &str, new: &str) -> Result<Vec<u8>> {
    Ok(edit(&Document::decode(file)?, old, new, false)?.splice.applied_to(file.into()))
}

#[track_caller]
fn check(file: &[u8], old: &str, new: &str, expected: &[u8]) {
    assert_eq!(shown(&edited(file, old, new).unwrap()), shown(expected));
}

#[track_caller]
fn check_refused(file: &[u8], old: &str, new: &str, expected: &str) {
    let message = edited(file, old, new).unwrap_err().message;
    assert!(message.contains(expected), "{message}");
}

#[test]
fn line_endings_are_the_files_own() {
    check(b"x=1\r\ny=2\r\n", "x=1\n", "x=1\nz=3\n", b"x=1\r\nz=3\r\ny=2\r\n");
    check(b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc");
    check(b"a\nb\n", "a\r\nb", "a\r\nc\r\nb", b"a\nc\nb\n");
    check(b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nC\nD", b"A\r\nb\nC\r\nD\n");
    check(b"a\nb\r\n", "b", "b\nc", b"a\nb\r\nc\r\n");
    check(b"u\nv", "u", "w", b"w\nv");
    check(b"u\nv\n\n", "u", "w", b"w\nv\n\n");
    check(b"u\nv", "v\n", "w\n", b"u\nw");
}

#[test]
fn encodings_and_marks_are_kept() {
    let marked = "\u{feff}k=é\n".as_bytes();
    check(marked, "k=é", "k=è", "\u{feff}k=è\n".as_bytes());
    check(marked, "\u{feff}k", "\u{feff}j", "\u{feff}j=é\n".as_bytes());
    check(b"\xFF\xFEo\0k\0", "ok", "no", b"\xFF\xFEn\0o\0");
    let big_endian = |text| utf16(text, u16::to_be_bytes);
    check(&big_endian("😀\r\nb\r\n"), "b", "語\nc", &big_endian("😀\r\n語\r\nc\r\n"));
    check(b"\xFF\xFE\0\xD8a\0b", "a", "c", b"\xFF\xFE\0\xD8c\0b");
    check(b"\xFF\xFEa\0\0\xD8b", "a\u{fffd}", "c", b"\xFF\xFEc\0");
}

#[test]
fn bytes_that_are_not_text_survive() {
    let file = b"n=1\n# Z\xFCrich\nm=1\n";
    check(file, "n=1", "n=2", b"n=2\n# Z\xFCrich\nm=1\n");
    check(file, "1\n# Z\u{fffd}rich\nm", "2\n# Z\u{fffd}rich!\nk", b"n=2\n# Z\xFCrich!\nk=1\n");
    check_refused(file, "m=1", "Z\u{fffd}rich", "would destroy");
    check_refused(b"a\0b", "a", "c", "binary");
}

#[test]
fn overwriting_keeps_the_files_form() {
    let cases: [(&[u8], &str, &[u8]); 7] = [
        (b"\xEF\xBB\xBFa\n", "b\n", b"\xEF\xBB\xBFb\n"),
        (b"\xEF\xBB\xBFa\n", "\u{feff}b\n", b"\xEF\xBB\xBFb\n"),
        (b"a\r\n", "b\nc\n", b"b\r\nc\r\n"),
        (b"a\n", "a\r\n", b"a\r\n"),
        (b"\xFF\xFEo\0", "n\n", b"\xFF\xFEn\0\n\0"),
        (b"a\n\xFC\nb\n", "c\n\u{fffd}\nd\n", b"c\n\xFC\nd\n"),
        (b"", "a\n", b"a\n"),
    ];
    for (file, content, expected) in cases {
        assert_eq!(
            shown(
                &Document::decode(file)
                    .unwrap()
                    .overwrite(content)
                    .unwrap()
                    .applied_to(file.into())
            ),
            shown(expected)
        );
    }
}

#[test]
fn wrong_tabs_and_spaces_are_forgiven_and_the_real_ones_kept() {
    check(b"all:\n\techo a\n", "    echo a", "    echo b", b"all:\n\techo b\n");
    check(b"f\n\ta  \n", "f\n  a\n", "f\n  a\n  if\n    b\n", b"f\n\ta  \n\tif\n\t\tb\n");
    check(b"    a\n", "\ta", "\tb\n\t\tc", b"    b\n        c\n");
    check(b"    a\n      b\n", "a\n  b", "a\n  c\n    d", b"    a\n      c\n        d\n");
    check_refused(b"\ta\n\t\ta\n", "  a", "  b", "occurs 2 times");
    check_refused(b"\ta\n", "  a", "\ta", "Nothing would change");
}

#[test]
fn copied_line_numbers_stay_out_of_the_file() {
    check(b"a\n\tb\n", "     1\ta\n     2\t\tb", "     1\ta\n     2\t\tc\nd", b"a\n\tc\nd\n");
    check(b"a\n  b\n", "2:   b", "2:   c", b"a\n  c\n");
    check(b"1: a\n", "1: a", "2: a", b"2: a\n");
}

#[test]
fn a_failed_match_shows_the_real_lines() {
    let file = b"fn one() {\n    total += 1;\n}\nfn two() {\n    total += 1;\n}\n";
    check_refused(file, "fn two() {\n    total += 2;", "", "line 4:\nfn two() {\n    total += 1;");
    check_refused(
        file,
        "total",
        "",
        "[At line 2:]\nfn one() {\n    total += 1;\n[At line 5:]\nfn two",
    );
    check_refused(file, "xyzzy", "", "Nothing in the file is like it");
    check_refused(file, "", "a", "empty");
    check_refused(b"aaa", "aa", "b", "occurs 2 times");
    let long = "語".repeat(100_000);
    assert!(edited(long.as_bytes(), "語", "a").unwrap_err().message.len() < 2000);
}

#[test]
fn replace_all_replaces_each_once() {
    let file = b"aaa\r\naa\n";
    let edited = edit(&Document::decode(file).unwrap(), "aa", "b\nc", true).unwrap();
    assert_eq!(shown(&edited.splice.applied_to(file.into())), shown(b"b\r\nca\r\nb\nc\n"));
    assert_eq!(edited.place, "in 2 places");
}

const BYTES: &[&[u8]] = &[
    b"a",
    b" ",
    b"\t",
    b"\n",
    b"\r\n",
    b"\r",
    b"\xFC",
    b"\xE8\xAA",
    b"\xF0\x9F\x98\x80",
    b"\xEF\xBF\xBD",
];
const UNITS: &[u16] = &[0x61, 0x0A, 0x0D, 0x0D00, 0x8A9E, 0xD83D, 0xDE00];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_edit_changes_no_byte_outside_its_span(
        bytes in [vec(select(BYTES), 0..20), vec(select(BYTES), 0..20)],
        units in [vec(select(UNITS), 0..20), vec(select(UNITS), 0..20)],
        (old, new) in ("<[ab語\n\t]{0,12}>", "[ab😀\n ]{0,12}"),
        (form, ending) in (0..4, select(&["\n", "\r\n"][..])),
    ) {
        let to_bytes = if form == 2 { u16::to_le_bytes } else { u16::to_be_bytes };
        let encode = |text: &str| if form < 2 { text.into() } else { utf16(text, to_bytes).split_off(2) };
        let [before, after] = match form {
            0 | 1 => bytes.map(|pieces| pieces.concat()),
            _ => units.map(|units| Vec::from_iter(units.into_iter().flat_map(to_bytes))),
        };
        let before = [encode(if form == 0 { "" } else { "\u{feff}" }), before].concat();
        let file = [&*before, &encode(&old.replace('\n', ending)), &after].concat();

        let result = edited(&file, &old, &new).unwrap();
        let span = result.strip_prefix(&*before).and_then(|rest| rest.strip_suffix(&*after));
        prop_assert!(span.is_some(), "{} became {}", shown(&file), shown(&result));
        let span = [encode("\u{feff}"), span.unwrap().to_vec()].concat();
        prop_assert_eq!(Document::decode(&span).unwrap().text, new);
    }
}
