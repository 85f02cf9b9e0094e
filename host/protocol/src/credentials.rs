//! The passwords and tokens in git's configuration, which tools can read and no model may see.

use crate::REDACTED;

/// A shorter one may be an ordinary word, so it is replaced only where it stands as a credential.
const SHORTEST_ALONE: usize = 16;
/// A user name of this length with a digit in it is a token.
const SHORTEST_TOKEN_AS_USER: usize = 20;

/// Texts and what is to stand in their place, the longest first.
#[derive(Clone, Default)]
pub struct Credentials(Vec<(String, String)>);

impl Credentials {
    pub fn in_git_config(config: &str) -> Self {
        let mut found = Self::default();
        for line in config.lines() {
            line.split("://").skip(1).for_each(|url| found.add_from_url(url));
            found.add_from_header(line);
            // A credential helper that is written out.
            if let Some((_, rest)) = line.split_once("password=").filter(|_| !line.contains('$')) {
                found.add("password=", rest.split(ends_word).next().unwrap_or(rest), "");
            }
        }
        found.0.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        found
    }

    pub fn redact(&self, text: String) -> String {
        self.0.iter().fold(text, |text, (secret, instead)| text.replace(secret, instead))
    }

    /// `url` is what follows the scheme.
    fn add_from_url(&mut self, url: &str) {
        let authority = url.split(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or(url);
        let Some((login, _)) = authority.rsplit_once('@') else { return };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        self.add(":", password, "@");
        if user.len() >= SHORTEST_TOKEN_AS_USER && user.contains(|c: char| c.is_ascii_digit()) {
            self.add("", user, "");
        }
    }

    fn add_from_header(&mut self, line: &str) -> Option<()> {
        let (key, header) = line.split_once('=')?;
        key.trim_end().to_ascii_lowercase().ends_with("extraheader").then_some(())?;
        let header = header.split(" #").next()?.split(" ;").next()?.trim().trim_matches('"');
        let (before, secret) = header.split_at(header.rfind([' ', ':'])? + 1);
        self.add(before, secret, "");
        Some(())
    }

    fn add(&mut self, before: &str, secret: &str, after: &str) {
        if secret.len() >= SHORTEST_ALONE {
            self.0.push((secret.to_owned(), REDACTED.to_owned()));
        } else if !secret.is_empty() {
            self.0.push((format!("{before}{secret}{after}"), format!("{before}{REDACTED}{after}")));
        }
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || "\"';\\".contains(c)
}

impl std::fmt::Debug for Credentials {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(REDACTED)
    }
}
