//! Passwords that follow a short flag, which means that only to certain programs.

use std::ops::Range;

use super::labels::{is_literal, line, quoted, split_quote, word};

/// As in `curl -u ann:…`, `mysql -p…` and `sshpass -p …`, where `program` is a word of `text`.
pub fn passwords_in_flags(text: &str, program: Range<usize>) -> Option<Range<usize>> {
    let (flags, is_login): (&[&str], _) = match text[program.clone()].trim_start_matches('-') {
        "curl" => (&[" -u ", " -u", " --user ", " --proxy-user "], true),
        "mysql" | "mysqldump" | "mysqladmin" | "mariadb" => (&[" -p"], false),
        "sshpass" => (&[" -p ", " -p"], false),
        "redis-cli" => (&[" -a "], false),
        _ => return None,
    };
    let end = program.end;
    let command = line(&text[end..]).split([';', '|', '&']).next()?.split(r"\n").next()?;
    let start = flags.iter().find_map(|flag| Some(end + command.find(flag)? + flag.len()))?;
    let (quote, rest) = split_quote(&text[start..]);
    let argument = quoted(rest, quote).unwrap_or_else(|| word(rest, ";)"));
    let password = if is_login { argument.split_once(':')?.1 } else { argument };
    // `docker run mysql -p3306:3306` has a port there, and `docker exec … -u 1:1` a group.
    let is_number = password.bytes().all(|byte| byte.is_ascii_digit() || byte == b':');
    let end = start + quote.len() + argument.len();
    (is_literal(password) && !is_number).then(|| end - password.len()..end)
}
