//! Recognises a refusal by the jail in a failed command's output, and says how to ask.

use crate::{Spec, Tier};

#[rustfmt::skip]
const NO_NETWORK: &[&str] = &[
    "network is unreachable", "could not resolve", "couldn't resolve", "name resolution",
    "name or service not known", "failed to lookup address", "eai_again", "enotfound",
    "enetunreach", "enotcached", "offline mode", "--offline", "network was disabled",
    "network connectivity is disabled", "no matching distribution found",
    "could not be found in registry index",
];
const NO_SERVER: &[&str] =
    &["connection refused", "econnrefused", "couldn't connect to server", "failed to connect"];
const NO_SOCKETS: &[&str] = &["address family not supported", "eafnosupport"];
const READ_ONLY: &[&str] = &["read-only file system", "erofs", "resource busy", "ebusy"];
const DENIED: &[&str] = &["permission denied", "eacces", "operation not permitted", "eperm"];

/// `is_outside` tells whether a path exists for the user and not for commands.
pub(crate) fn explain(
    tier: Tier,
    locked: bool,
    spec: &Spec,
    output: &str,
    is_outside: impl Fn(&str) -> bool,
) -> Option<String> {
    let says = |line: &str, signs: &[&str]| {
        let line = line.to_lowercase();
        signs.iter().any(|sign| has_words(&line, sign))
    };
    let refusal = |cause: &str, remedy: &str| {
        let remedy = if locked { "In locked mode that cannot be lifted." } else { remedy };
        Some(format!("{cause} {remedy}"))
    };

    if !spec.network && (says(output, NO_NETWORK) || says(output, NO_SOCKETS)) {
        let remedy = if locked {
            "In locked mode that cannot be lifted, and what other modes cached is not used. The \
             user can get the dependencies outside deepreef, as with `cargo fetch`."
        } else {
            "To ask for it, call run_command again with `network: true`."
        };
        return Some(format!("The jail gives this command no network. {remedy}"));
    }
    let refused = output.lines().filter(|line| says(line, READ_ONLY) || says(line, DENIED));
    let refused = refused.collect::<Vec<_>>().join("\n");
    if locked && refused.contains("pyvenv.cfg") {
        return Some(
            "This names the virtualenv in the real folder, and commands see only a copy. Start \
             the copy's Python by a relative path, as in `.venv/bin/python -m pytest`."
                .into(),
        );
    }
    let mut hidden = spec.hide.iter().filter_map(|path| Some((path, path.file_name()?.to_str()?)));
    if let Some((path, _)) = hidden.find(|(_, name)| refused.contains(name)) {
        return refusal(
            &format!(
                "The jail hides {}, as it does secret files and denied paths.",
                path.display()
            ),
            "If the command needs it, ask with `unconfined: true`.",
        );
    }
    if refused.contains(".git/") || refused.contains(".git'") || refused.contains(".deepreef") {
        return refusal(
            "The jail keeps .git and .deepreef read-only, and git's config and hooks even for an \
             approved git command.",
            "Run a command such as `git commit` by itself to ask, or ask with `unconfined: true`.",
        );
    }
    if says(&refused, READ_ONLY) && spec.write.is_empty() {
        return Some("The jail is read-only for this command: only $TMPDIR is writable.".into());
    }
    if says(&refused, READ_ONLY) || (tier != Tier::Namespaces && !refused.is_empty()) {
        return refusal(
            "The jail may have refused this: commands write only to the workspace, if granted, and \
             to $TMPDIR, and cannot move secret files or read the home folder.",
            "Ask with `unconfined: true`, or the user can add a path to `jail.read` or `jail.write`.",
        );
    }
    let missing =
        output.lines().filter(|line| says(line, &["no such file", "not found", "enoent"]));
    let mut words = missing.flat_map(|line| line.split([' ', '\'', '"', '`', ':', ',', '‘', '’']));
    if let Some(path) = words.find(|word| word.starts_with('/') && is_outside(word)) {
        return refusal(
            &format!("The jail does not show {path} to commands."),
            "Ask with `unconfined: true`, or the user can add the path to `jail.read`.",
        );
    }
    if tier == Tier::Namespaces && !spec.network && says(output, NO_SERVER) {
        return refusal(
            "The jail has its own loopback, so servers on the user's machine are out of reach.",
            "Ask with `network: true`, or the user can add the port to `jail.host_ports`.",
        );
    }
    None
}

/// Whole words only: `ModuleNotFoundError` does not say `ENOTFOUND`.
fn has_words(text: &str, words: &str) -> bool {
    text.match_indices(words).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphabetic)
            && !text[at + words.len()..].starts_with(char::is_alphabetic)
    })
}
