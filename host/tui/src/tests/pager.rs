use super::*;
use crate::pager::{Archive, Pager, Pages};
use crate::text::Row;
use crate::text::diff::Diff;
use crate::text::style::{BOLD, PLAIN};

fn numbered(archive: &mut Archive, count: usize) {
    for number in 0..count {
        archive.append(&[Row::of("Line ", BOLD).then(format!("{number}."), PLAIN)]);
    }
}

#[test]
fn rows_come_back_with_their_styles() {
    let (mut archive, rows) = (Archive::default(), Diff::new(DIFF).rows);
    archive.append(&rows);
    assert_eq!(archive.rows(0), rows);
}

#[test]
fn a_full_archive_keeps_the_newest_rows_whole() {
    let mut archive = Archive::with_capacity(500);
    numbered(&mut archive, 1_234);
    assert!((15..30).contains(&archive.blocks().len()) && archive.blocks().end == 1_234);
    for block in archive.blocks() {
        assert_eq!(archive.rows(block)[0].lines(80)[0].to_string(), format!("Line {block}."));
    }
}

#[test]
fn it_opens_at_the_end_scrolls_and_searches() {
    let (mut archive, mut pager) = (Archive::default(), Pager::default());
    numbered(&mut archive, 300);
    let pages = Pages { archive: &archive, size: Size { columns: 40, rows: 4 } };
    let mut after = |keys: &str| {
        let code = |c| if c == '\n' { KeyCode::Enter } else { KeyCode::Char(c) };
        assert!(keys.chars().all(|c| pager.key(code(c).into(), pages)));
        pager.view(pages, &ENGLISH, false).iter().map(ToString::to_string).collect::<String>()
    };
    assert!(after("").starts_with("Line 297.Line 298.Line 299."));
    assert!(after("gj ").starts_with("Line 4."));
    assert!(after("G/LINE 12\n").starts_with("Line 128.Line 129."));
    assert!(after("nnN").starts_with("Line 127.Line 128."));
    assert!(after("/absent\n").ends_with("Not found: absent"));
}
