//! Commands that are known to change nothing and to start nothing.

use super::{Word, git, listed, literals};

/// No argument makes one of these write or run anything.
const ALWAYS: &str = ": basename cat cd cmp column comm cut df diff dirname du echo egrep false \
    fgrep fold grep head id jq ls md5sum nl nproc od paste pwd readlink realpath rev seq sha1sum \
    sha256sum sha512sum sleep stat tac tail tr true type uname wc which whoami";

pub fn is_read_only(words: &[Word]) -> bool {
    let [Word::Literal(program), arguments @ ..] = words else { return false };
    if listed(ALWAYS, program) {
        return true;
    }
    if program == "printf" {
        return arguments.first().and_then(Word::literal).is_some_and(|it| !it.starts_with('-'));
    }
    let Some(arguments) = literals(arguments) else { return false };
    let lacks = |short: &str, long: &str| !arguments.iter().any(|it| is_option(it, short, long));
    match program.as_str() {
        "git" => git::only_reads(&arguments),
        // What `-exec` starts is a command of its own.
        "find" => !arguments.iter().any(|it| listed("-delete -fls -fprint -fprint0 -fprintf", it)),
        "sed" => sed_only_prints(&arguments),
        "date" => arguments.iter().all(|it| it.starts_with('+') || listed("-u -I -R", it)),
        "file" => lacks("CzZ", "--co --un"),
        "rg" => !arguments.iter().any(|it| listed("--pre --hostname-bin", name(it))),
        "set" => arguments
            .iter()
            .all(|it| listed("-e -u -x -o -eu -ex -eux -eo -euo -euxo pipefail", it)),
        "sort" => lacks("oT", "--o --co --t"),
        "test" | "[" => lacks("vR", ""),
        "tree" => lacks("oR", ""),
        // A second operand is the file to write.
        "uniq" => {
            arguments
                .iter()
                .skip_while(|it| it.starts_with('-') && it.len() > 1 && **it != "--")
                .count()
                <= 1
        }
        _ => false,
    }
}

fn name(option: &str) -> &str {
    option.split_once('=').map_or(option, |(name, _)| name)
}

/// Whether `word` holds one of the `short` letters, or starts like one of the `long` options.
fn is_option(word: &str, short: &str, long: &str) -> bool {
    if word.starts_with("--") {
        long.split_ascii_whitespace().any(|start| word.starts_with(start))
    } else {
        word.starts_with('-') && word.contains(|letter| short.contains(letter))
    }
}

/// Only `sed -n 10,20p`: a script in general can write files and run commands.
fn sed_only_prints(arguments: &[&str]) -> bool {
    let ["-n", script, files @ ..] = arguments else { return false };
    script.chars().all(|c| c.is_ascii_digit() || ",$+;pq ".contains(c))
        && !files.iter().any(|file| file.starts_with('-'))
}
