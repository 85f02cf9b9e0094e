//! A plugin's manifest, in the custom section of a component.

use super::Dice;
use crate::manifest::{Manifest, SECTION};

const COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";
const PATHS: &[&str] = &["a", "/", ".", "..", "../", "é"];
const LINES: &[&str] = &[
    "\n",
    "resident = true\n",
    "version = '1'\n",
    "hooks = ['before-tool']\n",
    "[http]\nhosts = ['*']\n",
    "[process]\nprograms = ['sh']\n",
    "[wake]\n",
    "# a remark\n",
];

pub fn check(bytes: &[u8]) {
    Manifest::of(&[COMPONENT, bytes].concat()).ok();

    let dice = &mut Dice::new(bytes);
    let name = dice.text(3, &["a", "b", "-", "_", "/", "."]);
    let (lines, read, write) = (dice.text(4, LINES), dice.text(4, PATHS), dice.text(4, PATHS));
    let text =
        format!("name = '{name}'\n{lines}\n[workspace]\nread = ['{read}']\nwrite = ['{write}']");
    // A string of several lines keeps its line endings, and no key has a use for one.
    let is_plain = !text.contains("'''") && !text.contains("\"\"\"");
    let Some(manifest) = of(&[&text]).filter(|_| is_plain) else { return };

    // The name becomes a file's, and the paths become a grant.
    assert!(!manifest.name.is_empty() && !manifest.name.contains(['/', '.']), "{text}");
    let grant = manifest.grant();
    let stays_inside =
        |path: &String| !path.starts_with('/') && !path.split('/').any(|it| it == "..");
    assert!(grant.read.iter().chain(&grant.write).all(stays_inside), "{text}");

    // Consent is given to the manifest as it is stored again, which must be the one in force.
    let stored = toml::to_string(&manifest).unwrap();
    let windows = format!("\u{feff}{}", text.replace("\r\n", "\n").replace('\n', "\r\n"));
    for sections in [&[stored.as_str()][..], &[&windows], &["name = 'earlier'", &text]] {
        assert_eq!(of(sections).as_ref(), Some(&manifest), "{sections:?}");
    }
}

fn of(sections: &[&str]) -> Option<Manifest> {
    let mut wasm = COMPONENT.to_vec();
    for text in sections {
        let size = 1 + SECTION.len() + text.len();
        wasm.extend([0, size as u8 | 0x80, (size >> 7) as u8, SECTION.len() as u8]);
        wasm.extend(SECTION.bytes().chain(text.bytes()));
    }
    Manifest::of(&wasm).ok()
}
