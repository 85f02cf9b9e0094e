//! Markdown with front matter. People write `description: Use when: asked`, which a YAML parser
//! refuses, so this reads the one thing that is needed: the text of each top-level key.

use deepreef_sdk::content::Summary;
use deepreef_sdk::{FailureKind, Result};

const FENCE: &str = "---";
/// Of a first line that stands in for a description.
const FIRST_LINE_CHARS: usize = 200;

pub struct Document {
    /// Each key, with its lines as written.
    fields: Vec<(String, String)>,
    pub body: String,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let (text, mut fields) = (text.trim(), Vec::<(String, String)>::new());
        let mut lines = text.lines();
        match lines.next().map(str::trim_end) {
            None => return Err(FailureKind::Failed.because("it is empty")),
            Some(FENCE) => {}
            Some(_) => return Ok(Self { fields, body: text.to_owned() }),
        }
        // The keys may all be indented alike.
        let first =
            lines.clone().find(|line| key_of(line.trim_start()).is_some()).unwrap_or_default();
        let margin = &first[..first.len() - first.trim_start().len()];
        while let Some(line) = lines.next() {
            let line = line.strip_prefix(margin).unwrap_or(line);
            if line.trim_end() == FENCE {
                let body = lines.collect::<Vec<_>>().join("\n").trim().to_owned();
                return Ok(Self { fields, body });
            }
            match (key_of(line), fields.last_mut()) {
                (Some((key, value)), _) => fields.push((key.to_owned(), value.to_owned())),
                (None, Some((_, value))) if !line.starts_with('#') => value.extend(["\n", line]),
                (None, _) => {}
            }
        }
        Err(FailureKind::Failed.because("its front matter has no closing `---`"))
    }

    /// The value on one line, unless it is missing or empty.
    pub fn field(&self, key: &str) -> Option<String> {
        let (_, written) = self.fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(key))?;
        let line = scalar(written.trim()).split_whitespace().collect::<Vec<_>>().join(" ");
        (!line.is_empty()).then_some(line)
    }

    /// Whether the key is there, and one of YAML's words for true.
    pub fn flag(&self, key: &str) -> bool {
        self.field(key).is_some_and(|it| ["true", "yes", "on"].contains(&&*it.to_lowercase()))
    }

    /// `own_name` is that of its file or folder. It is used unless `name` can be typed as one word.
    pub fn summary(&self, own_name: &str) -> Summary {
        let name = self.field("name").filter(|name| !name.contains(' '));
        let first_line = || {
            let line = self.body.lines().next().unwrap_or_default();
            line.trim_start_matches(['#', ' ']).chars().take(FIRST_LINE_CHARS).collect()
        };
        Summary {
            name: name.unwrap_or_else(|| own_name.replace(char::is_whitespace, "-")),
            description: self.field("description").unwrap_or_else(first_line),
        }
    }
}

fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_key = key.starts_with(char::is_alphabetic)
        && key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    is_key.then_some((key, value))
}

fn scalar(written: &str) -> String {
    let (first, rest) = written.split_once('\n').unwrap_or((written, ""));
    let header = without_comment(first);
    let is_block = header.strip_prefix(['|', '>']).is_some_and(|indicators| {
        indicators.chars().all(|c| c.is_ascii_digit() || "+-".contains(c))
    });
    if is_block {
        return rest.to_owned();
    }
    unquoted(written)
        .unwrap_or_else(|| written.lines().map(without_comment).collect::<Vec<_>>().join(" "))
}

/// YAML would also cut at ` #12`, which in a description is far more often a number.
fn without_comment(line: &str) -> &str {
    line.split_once(" # ").map_or(line, |(text, _)| text).trim_end()
}

/// `None` unless all of it is one quoted string.
fn unquoted(written: &str) -> Option<String> {
    let (mut chars, mut text) = (written.chars(), String::new());
    let quote = chars.next().filter(|first| ['"', '\''].contains(first))?;
    loop {
        match (quote, chars.next()?) {
            ('"', '\\') => text.push(escaped(&mut chars)?),
            ('\'', '\'') if chars.as_str().starts_with('\'') => text.extend(chars.next()),
            (_, c) if c != quote => text.push(c),
            _ => return without_comment(chars.as_str()).is_empty().then_some(text),
        }
    }
}

fn escaped(chars: &mut std::str::Chars) -> Option<char> {
    let digits = match chars.next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        'n' | 'r' | 't' => return Some(' '),
        other => return Some(other),
    };
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_read_however_it_is_written() {
        for (written, meant) in [
            ("Use when: asked", "Use when: asked"),
            ("Fix #12 # a comment", "Fix #12"),
            ("one\n  two: three", "one two: three"),
            ("\n  one\n  two", "one two"),
            (">-\n  one\n\n  two # three", "one two # three"),
            ("|2 # why\n  one\n  two", "one two"),
            (r#""a \"b\"\n\u00e9" # why"#, "a \"b\" é"),
            ("'it''s\n  so'", "it's so"),
            (r#""Deck" or "slides""#, r#""Deck" or "slides""#),
            ("'tis open", "'tis open"),
        ] {
            let text =
                format!("---\nmetadata:\n  name: no\ndescription: {written}\n# x\na: b\n---\nGo.");
            let document = Document::parse(&text).unwrap();
            let Summary { name, description } = document.summary("own");
            assert_eq!([name, description, document.body], ["own", meant, "Go."]);
        }
    }

    #[test]
    fn with_no_front_matter_the_first_line_describes() {
        let summary = Document::parse("\n# Ship it\n---\nGo.").unwrap().summary("my skill");
        assert_eq!([summary.name, summary.description], ["my-skill", "Ship it"]);
    }
}
