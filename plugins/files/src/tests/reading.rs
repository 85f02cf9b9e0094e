use deepreef_sdk::Result;

use super::utf16;
use crate::page::{MAX_BYTES, Pager};

/// Reads in large chunks and in small ones, which must agree.
fn read(
    file: &[u8],
    offset: Option<u64>,
    limit: Option<u64>,
    column: Option<u64>,
) -> Result<String> {
    let [large, small] = [1 << 18, 1 + file.len() / 50].map(|size| {
        let mut pager = Pager::new(offset, limit, column);
        let mut chunks = file.chunks(size);
        while pager.feed(chunks.next().unwrap_or_default()) {}
        pager.finish(file.len() as u64)
    });
    assert_eq!(large.as_ref().ok(), small.as_ref().ok());
    large
}

fn whole(file: &[u8]) -> String {
    read(file, None, None, None).unwrap()
}

#[test]
fn any_form_of_a_file_reads_as_the_clean_one() {
    let clean = "k=é\n\n\t語";
    let windows = clean.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}").into_bytes();
    for file in
        [clean.into(), marked, utf16(&windows, u16::to_le_bytes), utf16(clean, u16::to_be_bytes)]
    {
        assert_eq!(whole(&file), clean);
    }
    assert_eq!(whole(b"Z\xFCrich\n"), "Z\u{fffd}rich\n");
    assert_eq!(whole(b""), "[The file is empty.]");
    assert_eq!(whole(b"\0\x01\x02"), "[A binary file of 3 bytes, which cannot be shown.]");
}

#[test]
fn a_page_says_how_to_go_on() {
    let page = |offset, limit| read(b"a\nb\nc\n", Some(offset), Some(limit), None);
    assert_eq!(page(2, 1).unwrap(), "b\n[Lines 2-2 of 3. Go on with offset=3.]");
    assert_eq!(page(2, 2).unwrap(), "b\nc\n");
    assert_eq!(page(0, 0).unwrap(), "a\nb\nc\n");
    assert!(page(u64::MAX, u64::MAX).unwrap_err().message.contains("the last line is 3"));
}

#[test]
fn pages_are_bounded_and_add_up_to_the_file() {
    for width in [1, 100] {
        let file = String::from_iter((0..2500).map(|number| format!("{number:width$}\n")));
        let (mut text, mut offset) = (String::new(), Some(1));
        while offset.is_some() {
            let page = read(file.as_bytes(), offset, None, None).unwrap();
            let (lines, note) = page.split_once('[').unwrap_or((&page, ""));
            assert!(lines.len() <= MAX_BYTES && lines.lines().count() <= 2000);
            text += lines;
            offset = note
                .split_once("offset=")
                .map(|(_, next)| next.trim_end_matches(".]").parse().unwrap());
        }
        assert_eq!(text, file);
    }
}

#[test]
fn a_long_line_is_a_window_that_can_move() {
    let half = "é".repeat(100_000);
    let file = format!("{half}needle{half}\r\nnext\n");
    let from = |column| read(file.as_bytes(), None, None, Some(column)).unwrap();
    let cut = "[Line cut: it has 200006 characters. Go on with offset=1, column=2001.]";
    assert_eq!(from(1), format!("{}{cut}\nnext\n", "é".repeat(2000)));
    assert!(from(100_001).starts_with("[100000 characters cut]needleé"));
    assert_eq!(from(200_006), "[200005 characters cut]é\nnext\n");
    assert_eq!(from(u64::MAX), "[200006 characters cut]\nnext\n");
}
