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
/// What, before `key`, says that it is not a table's, a cache's or a sort's.
const SECRET_KEYS: &str = "api secret access private signing encryption master license licence \
                           auth admin deploy";
/// Words with a digit that say what form a credential has.
const FORMATS: &str = "base32 base58 base64 base64url utf8 utf16 sha1 sha256 sha512 hs256 rs256 \
                       es256 ed25519 aes256 argon2 argon2id pbkdf2 oauth2 uuid4 uuidv4";
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What it seems to hold, in words that do not repeat it.
pub fn found_in(text: &str) -> Option<String> {
    let is_in_key = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let shapes = [
        (text.contains("PRIVATE KEY-----"), "a private key"),
        (text.split(|c| !is_in_key(c)).any(is_known_key), "a word that begins like an API key"),
        (text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random), "a long random word"),
        (text.split("://").skip(1).any(has_login), "a password in a URL"),
        (text.lines().any(has_password_option), "a password in a command"),
    ];
    let shape = shapes.into_iter().find_map(|(is_there, shape)| is_there.then(|| shape.to_owned()));
    shape.or_else(|| label_with_value(text).map(|label| format!("the value after `{label}`")))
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
fn label_with_value(text: &str) -> Option<&'static str> {
    let lower = text.to_ascii_lowercase();
    LABELS.into_iter().find(|&label| {
        lower.match_indices(label).any(|(start, _)| {
            let (named, rest) = text.split_at(start + label.len());
            secret_after(label, rest)
                .is_some_and(|value| label != "key" || is_secret_key(named) || !is_name(value))
        })
    })
}

/// `named` ends in `key`. One in the environment, as in `STRIPE_KEY`, is taken for a credential.
fn is_secret_key(named: &str) -> bool {
    let lower = named.to_ascii_lowercase();
    let kind = lower.trim_end_matches("key").trim_end_matches([' ', '_', '-', '.']);
    named.ends_with("_KEY") || SECRET_KEYS.split(' ').any(|secret| kind.ends_with(secret))
}

/// Words joined by punctuation, as in `customer_id_v2` or `operator.itemgetter`.
fn is_name(value: &str) -> bool {
    let parts = || value.split(|c: char| !c.is_ascii_alphanumeric());
    let is_letters = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        is_letters(letters) && part.len() - letters.len() <= 3
    };
    parts().count() > 1
        && parts().all(is_word)
        && parts().any(|part| part.len() >= 4 && is_letters(part))
        && value.bytes().filter(u8::is_ascii_uppercase).count() * 5 <= value.len()
}

/// The value that `rest`, which follows the label, gives it, if that could be a credential.
fn secret_after<'a>(label: &str, rest: &'a str) -> Option<&'a str> {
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
    let is_given = is_set || (has_digit && !is_format(value));
    (value.len() >= shortest && is_literal(value) && !is_call(value) && is_given).then_some(value)
}

/// As in `base64url` or `SHA-256-hashed`.
fn is_format(value: &str) -> bool {
    let bare = value.to_ascii_lowercase().replace('-', "");
    let bare = bare.trim_end_matches("encoded").trim_end_matches("hashed");
    FORMATS.split(' ').any(|format| format == bare)
}

/// What is left of `getpass()` or `os.environ["NAME"]` as a value.
fn is_call(value: &str) -> bool {
    let is_in_path = |c: char| c.is_ascii_alphabetic() || "_.:".contains(c);
    value.strip_suffix(['(', '[']).is_some_and(|path| path.chars().all(is_in_path))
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
            assert!(found_in(text).is_some(), "{text}");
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
            assert_eq!(found_in(text), None, "{text}");
        }
    }
}
