//! Whether a text seems to hold a credential. The host takes out the keys that it knows; this goes
//! by shape, for all the others.

/// How the keys of well-known services begin.
const PREFIXES: &str = "sk- sk_live_ sk_test_ rk_live_ ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- \
                        xoxb- xoxp- xoxa- xapp- AKIA ASIA AIza ya29. hf_ npm_ pypi- gsk_ eyJ";
/// How the names of credentials end.
const LABELS: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "_pass",
    "pwd",
    "secret",
    "token",
    "key",
    "bearer",
    "authorization",
];
const QUOTES: [char; 3] = ['"', '\'', '`'];

pub fn appear_in(text: &str) -> bool {
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    text.contains("PRIVATE KEY-----")
        || text.split(|c| !is_in_key(c)).any(is_known_key)
        || text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
        || text.split("://").skip(1).any(has_login)
        || has_labelled_value(text)
        || text.lines().any(has_password_option)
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

/// Options whose names do not say that they take one: `curl -u NAME:…`, `mysql -p…`, `sshpass -p …`.
fn has_password_option(line: &str) -> bool {
    let words = Vec::from_iter(line.split_whitespace().map(|word| word.trim_matches(QUOTES)));
    let runs = |program| words.iter().any(|word| word.starts_with(program));
    let password = |at: usize| match words[at..] {
        ["-u" | "--user", login, ..] if runs("curl") => Some(login.split_once(':')?.1),
        ["sshpass", "-p", password, ..] => Some(password),
        [option, ..] if runs("mysql") => option.strip_prefix("-p"),
        _ => None,
    };
    (0..words.len()).filter_map(password).any(|it| is_literal(it.trim_start_matches(QUOTES)))
}

/// As in `TOKEN=…`, `"password": "…"`, `--api-key …` and `the password for staging is …`.
fn has_labelled_value(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    LABELS.iter().any(|label| {
        lower
            .match_indices(label)
            .any(|(start, _)| gives_value(label, &text[start + label.len()..]))
    })
}

/// `rest` is what follows the label.
fn gives_value(label: &str, rest: &str) -> bool {
    let rest = rest.trim_start_matches(QUOTES);
    let assigned = rest.trim_start().strip_prefix(['=', ':']);
    let after_purpose = || Some(rest.strip_prefix(" for ")?.split_once(" is ")?.1);
    let stated = || rest.strip_prefix(" is ").or_else(after_purpose).or(rest.strip_prefix(' '));
    let value =
        assigned.or_else(stated).unwrap_or_default().trim_start().trim_start_matches(QUOTES);
    let value = value.split(|c: char| c.is_whitespace() || QUOTES.contains(&c)).next();
    let value = value.unwrap_or_default().trim_end_matches(['.', ',', ';', ')']);

    let is_password = label.starts_with("pass");
    let shortest = match label {
        "key" => 12,
        _ if is_password => 5,
        _ => 8,
    };
    // In a sentence, a plain word after the label is only the next word.
    let is_set = rest.starts_with('=') || (is_password && assigned.is_some());
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    value.len() >= shortest && is_literal(value) && (is_set || has_digit)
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
            "The password for the test box is `hunter2`",
            "API_KEY=abcdefghijklmnop",
            "tool --api-key 0f3a9c1e5b7d2468",
            "Authorization: Bearer abc123def",
            "DB_PASS=swordfish make test",
            "Check with `curl -u bob:swordfish localhost`",
            "mysql -uroot -pswordfish app",
            "sshpass -p swordfish ssh box",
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
            "Encode the token base64 first",
            "The sort key: created_at",
            "curl -u bob:$PASSWORD localhost; mysql -u root -p",
            "docker run -u 1000:1000 -p8080:80 app",
            "If the tests pass: everything ships",
        ] {
            assert!(!appear_in(text), "{text}");
        }
    }
}
