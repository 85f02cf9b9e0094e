//! Whether a text seems to hold a credential. The host takes out the keys that it knows; this goes
//! by shape, for all the others.

/// How the keys of well-known services begin.
const PREFIXES: &str = "sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- \
                        xoxb- xoxp- xoxa- xapp- AKIA ASIA AIza ya29. hf_ npm_ pypi- gsk_ eyJ";
/// How the names of credentials end.
const LABELS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "key",
    "bearer",
    "authorization",
];

pub fn appear_in(text: &str) -> bool {
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    text.contains("PRIVATE KEY-----")
        || text.split(|c| !is_in_key(c)).any(is_known_key)
        || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
        || text.split("://").skip(1).any(has_login)
        || has_labelled_value(text)
}

fn is_known_key(word: &str) -> bool {
    let is_body = |body: &str| {
        body.len() >= 12 && body.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    };
    word.len() >= 16 && PREFIXES.split(' ').filter_map(|it| word.strip_prefix(it)).any(is_body)
}

/// Long, and changing between capitals, small letters and digits more often than a name does. A
/// commit's hash has only two of the three.
fn is_random(word: &str) -> bool {
    let kinds = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    let (bytes, kind) = (word.as_bytes(), |byte| kinds.iter().position(|is| is(byte)));
    bytes.len() >= 20
        && kinds.iter().all(|is| bytes.iter().any(is))
        && bytes.windows(2).filter(|pair| kind(&pair[0]) != kind(&pair[1])).count() * 2
            >= bytes.len()
}

/// `rest` is a URL after its scheme.
fn has_login(rest: &str) -> bool {
    let authority = rest.split(['/', ' ', '\n']).next().unwrap_or_default();
    let password = authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':'));
    password.is_some_and(|(_, password)| is_literal(password))
}

/// As in `TOKEN=…`, `"password": "…"`, `--api-key …` and `the password is …`.
fn has_labelled_value(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let is_quote = |c: char| " \t\"'`".contains(c);
    let is_given = |label: &str, rest: &str| {
        let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
        let assigned = rest.trim_start().strip_prefix(['=', ':']);
        let Some(value) = assigned.or(rest.strip_prefix(" is ")).or(rest.strip_prefix(' ')) else {
            return false;
        };
        let value = value.trim_start_matches(|c| is_quote(c) || c == ':');
        let value =
            value.split(|c: char| is_quote(c) || c.is_whitespace()).next().unwrap_or_default();
        let value = value.trim_end_matches(['.', ',', ';', ')']);
        // "Key" and "token" are everyday words, and so is whatever follows them in a sentence.
        let shortest = if label == "key" { 12 } else { 6 };
        let is_password = assigned.is_some() && label.starts_with("pass");
        let is_plain = !value.contains(|c: char| c.is_ascii_digit());
        let is_variable = rest.starts_with('=') && label != "key";
        value.len() >= shortest && is_literal(value) && (is_password || is_variable || !is_plain)
    };
    LABELS.iter().any(|label| {
        lower.match_indices(label).any(|(start, _)| is_given(label, &text[start + label.len()..]))
    })
}

/// Not a variable, a placeholder or a path.
fn is_literal(value: &str) -> bool {
    !value.is_empty() && !value.starts_with(['$', '<', '{', '[', '*', '~', '/', '.'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_known_by_their_shape() {
        for text in [
            concat!("use ghp", "_0123456789abcdefghij"),
            concat!("AWS=AKIA", "IOSFODNN7EXAMPLE"),
            concat!("-----BEGIN OPENSSH PRIVATE ", "KEY-----"),
            "it takes q7Zp2Lk9Xw4Rt8Vb1Nm6Hs3D",
            "postgres://app:swordfish@db/main",
            "DEPLOY_TOKEN=swordfish make ship",
            r#"{"password": "swordfish"}"#,
            "The staging password is hunter2.",
            "tool --api-key 0f3a9c1e5b7d2468",
            "Authorization: Bearer abc123def",
        ] {
            assert!(appear_in(text), "{text}");
        }
    }

    #[test]
    fn talk_of_credentials_is_not_one() {
        for text in [
            "The password is stored in the vault; the token expires hourly.",
            "DEPLOY_TOKEN=$TOKEN make ship",
            "The key is ~/.ssh/id_ed25519",
            "postgres://app:${PASSWORD}@db:5432/main and http://localhost:8080/a@b",
            "Broken since 730e6ac1f0b94c2d8e7a5b3c9d1f2e4a6b8c0d12",
            "Call Base64UrlSafeEncoderFactory from the sk-learn-compatible-wrapper",
            "The sort key: created_at",
        ] {
            assert!(!appear_in(text), "{text}");
        }
    }
}
