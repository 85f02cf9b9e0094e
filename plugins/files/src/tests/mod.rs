//! A `cdylib` cannot be linked from `tests/`, so the tests live here.

mod editing;
mod listing;
mod patching;
mod reading;

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

/// Bytes in a form that makes a failed comparison readable.
fn shown(bytes: &[u8]) -> String {
    bytes.escape_ascii().to_string()
}
