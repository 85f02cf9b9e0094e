//! What a task needs of the machine.

use std::fmt;

use serde::Deserialize;

/// A program without which a check would fail whatever the agent did: `node`, or `node >= 22.18`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Need {
    pub program: String,
    pub oldest: Option<Version>,
}

/// The numbers of a version, most significant first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(Vec<u32>);

/// An entry of `needs` that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is neither a program nor of the form `node >= 22.18`")]
pub(crate) struct MalformedNeed(String);

impl Need {
    pub fn any_version(program: &str) -> Self {
        Self { program: program.to_owned(), oldest: None }
    }
}

impl TryFrom<String> for Need {
    type Error = MalformedNeed;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let Some((program, version)) = text.split_once(">=") else {
            return Ok(Self::any_version(&text));
        };
        match (program.trim(), Version::parse(version.trim())) {
            ("", _) | (_, None) => Err(MalformedNeed(text)),
            (program, oldest) => Ok(Self { program: program.to_owned(), oldest }),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program)?;
        let Some(Version(numbers)) = &self.oldest else { return Ok(()) };
        let numbers: Vec<_> = numbers.iter().map(u32::to_string).collect();
        write!(f, " >= {}", numbers.join("."))
    }
}

impl Version {
    /// The first dotted number in what `--version` printed. A number with no dot may be part of a name.
    pub fn find_in(output: &str) -> Option<Self> {
        let numbers = output.split(|c: char| !c.is_ascii_digit() && c != '.');
        numbers.map(|it| it.trim_matches('.')).filter(|it| it.contains('.')).find_map(Self::parse)
    }

    fn parse(text: &str) -> Option<Self> {
        text.split('.').map(|number| number.parse().ok()).collect::<Option<_>>().map(Self)
    }
}
