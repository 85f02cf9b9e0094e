//! Both formats of `apply_patch`.

use similar::TextDiff;

use super::Dice;
use crate::document::Document;
use crate::patch::{self, Action};

const LINES: &[&str] =
    &["a\n", "b\n", "c\n", "\n", "\tb\n", "  b\n", "é\n", "-- a\n", "++ b\n", "@@\n", "```\n"];
const SYNTAX: &[&str] = &[
    "\n",
    "\n ",
    "\n-",
    "\n+",
    "a",
    "b",
    "é",
    "\t",
    "\n@@",
    "\n@@ a",
    "\n@@ -2,1 +1 @@",
    "\n*** End of File",
    "\n\\ No newline at end of file",
    "\n*** Update File: f",
    "\n*** Add File: g",
    "\n*** Move to: g",
    "\n--- a/f\n+++ b/f\n@@",
    "\ndiff --git a/f b/f",
];

pub fn check(bytes: &[u8]) {
    let dice = &mut Dice::new(bytes);
    a_true_diff_gives_the_new_file(dice);
    an_envelope_needs_its_end_and_keeps_the_encoding(dice);
}

fn a_true_diff_gives_the_new_file(dice: &mut Dice) {
    let old = dice.words(12, LINES) + dice.pick(&["", "", "z"]);
    let mut new = String::new();
    for line in old.split_inclusive('\n') {
        if dice.one_in(5) {
            new += &dice.words(2, LINES);
        }
        if !dice.one_in(5) {
            new += line;
        }
    }
    let lines = TextDiff::from_lines(&old, &new);
    let diff = lines.unified_diff().context_radius(dice.up_to(3)).header("a/f", "b/f").to_string();

    let ending = if old.contains('\n') { dice.pick(&["\n", "\r\n"]) } else { "\n" };
    let found = patched(old.replace('\n', ending).as_bytes(), &diff)
        .map(|it| String::from_utf8(it).unwrap());
    // Counts are ignored, so these changed lines cannot be told from the header of another file.
    if old != new && !diff.contains("\n--- a\n+++ b\n@@") {
        assert_eq!(found, Some(new.replace('\n', ending)), "{old:?} with\n{diff}");
    }
}

fn an_envelope_needs_its_end_and_keeps_the_encoding(dice: &mut Dice) {
    let (text, body) = (dice.text(8, LINES).replace('\u{feff}', ""), dice.text(16, SYNTAX));
    let envelope = format!("*** Begin Patch\n*** Update File: f{body}\n*** End Patch");
    let cut = dice.beginning(&envelope);
    assert!(patch::parse(cut).is_err(), "{cut:?}");

    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    for patch in [envelope, body].map(|patch| patch.replace('\u{feff}', "")) {
        let plain = patched(text.as_bytes(), &patch).map(|it| String::from_utf8(it).unwrap());
        let wide = patched(&utf16(&text), &patch);
        assert_eq!(wide, plain.as_deref().map(utf16), "{text:?} with {patch:?}");
    }
}

/// `None` unless the patch changes this one file.
fn patched(file: &[u8], patch: &str) -> Option<Vec<u8>> {
    match &patch::parse(patch).ok()?[..] {
        [patch::FilePatch { action: Action::Update { hunks, .. }, .. }] => {
            Some(patch::apply(&Document::decode(file).ok()?, hunks).ok()?.applied_to(file.into()))
        }
        _ => None,
    }
}
