//! Config values that are checked as they are read, so that an error has a line.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use deepreef_protocol::REDACTED;
use serde::{Deserialize, Serialize, Serializer};
use url::Url;

/// `provider/model`. The model may hold slashes of its own.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ModelName {
    pub provider: String,
    pub model: String,
}

impl FromStr for ModelName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().split_once('/') {
            Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
                Ok(Self { provider: provider.to_owned(), model: model.to_owned() })
            }
            _ => Err(format!("{name:?} is not PROVIDER/MODEL, such as deepseek/deepseek-flash")),
        }
    }
}

impl TryFrom<String> for ModelName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<ModelName> for String {
    fn from(name: ModelName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}

/// An HTTP or HTTPS URL. It is shown and serialised without the parts that can hold a secret.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct BaseUrl(pub Url);

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match Url::parse(&text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            _ => Err("expected a URL that starts with http:// or https://"),
        }
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0.origin().ascii_serialization(), self.0.path())?;
        self.0.query().map_or(Ok(()), |_| write!(f, "?{REDACTED}"))
    }
}

impl fmt::Debug for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for BaseUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The name of an environment variable. People paste the key itself here, so errors never quote it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct EnvName(pub String);

impl TryFrom<String> for EnvName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let name = name.trim_start_matches('$');
        let is_word =
            |word: &str| word.len() <= 20 && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !name.is_empty() && name.split('_').all(is_word) {
            Ok(Self(name.to_owned()))
        } else {
            Err(
                "expected the name of an environment variable, such as MY_KEY; `deepreef login` stores a key",
            )
        }
    }
}

/// A path that is absolute, or starts with `~`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct Root(PathBuf);

impl Root {
    pub fn under(&self, home: &Path) -> PathBuf {
        home.join(self.0.strip_prefix("~").unwrap_or(&self.0))
    }
}

impl TryFrom<PathBuf> for Root {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        let is_rooted = path.is_absolute() || path.starts_with("~");
        is_rooted.then_some(Self(path)).ok_or("expected a path that starts with / or ~/")
    }
}

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Price(pub f64);

impl TryFrom<f64> for Price {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        let is_valid = dollars.is_finite() && dollars >= 0.0;
        is_valid
            .then_some(Self(dollars))
            .ok_or("expected US dollars per million tokens, zero or more")
    }
}

pub fn redacted<T, S: Serializer>(secret: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
    secret.as_ref().map(|_| REDACTED).serialize(serializer)
}
