//! Makes a module of methods that were written without their class.

use deepreef_parser_kit::text::{indentation, lines};

/// Lets indented code follow. Unlike taking the indentation away, this changes no string.
const OPENING: &str = "if True:\n";

pub fn all(code: &str) -> Vec<String> {
    let mut definitions = lines(code).filter(|(_, line)| starts_definition(line));
    let Some((start, first)) = definitions.next() else {
        return vec![format!("{OPENING}{code}")];
    };
    let (before, after) = code.split_at(start);
    if !indentation(first).is_empty() {
        return vec![format!("{before}{OPENING}{after}"), format!("{OPENING}{code}")];
    }
    // The first line alone may have lost its indentation, which a later definition then shows.
    let mut margins: Vec<_> = definitions.map(|(_, line)| indentation(line)).collect();
    margins.retain(|margin| !margin.is_empty());
    margins.sort_unstable();
    margins.dedup();
    margins.iter().map(|margin| format!("{before}{OPENING}{margin}{after}")).collect()
}

fn starts_definition(line: &str) -> bool {
    ["def ", "async def ", "class ", "@"].iter().any(|word| line.trim_start().starts_with(word))
}
