//! Tells the scripts that a check consists of from the program that it tests.

/// What may stand before a script's name in the command that runs it.
const LAUNCHERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "source", ".", "pipefail", "python", "node", "ruby", "perl",
    "php", "deno", "bun", "npx", "tsx", "uv", "poetry", "run", "env", "exec", "time", "timeout",
    "nice", "xvfb-run", "if", "then", "do",
];
const CHECKING_WORDS: &[&str] = &["check", "verify", "validate", "lint", "test", "ci"];
/// A file, in lower case, and the program whose whole behaviour it decides.
const RECIPES: &[(&str, &str)] =
    &[("makefile", "make"), ("gnumakefile", "make"), ("justfile", "just"), (".justfile", "just")];

/// Whether the file at `path` decides what `check` does.
pub fn is_part_of(check: &str, path: &str) -> bool {
    let lower = path.to_lowercase();
    let name = lower.rsplit('/').next().unwrap_or_default();
    let is_named_so = |part: &str| {
        let mut endings = CHECKING_WORDS
            .iter()
            .filter_map(|word| part.trim_start_matches("run").strip_prefix(word));
        endings.any(|ending| matches!(ending, "" | "s" | "er" | "ing"))
    };
    let exists_to_check = lower.split(|c: char| !c.is_alphabetic()).any(is_named_so);
    // The check may have gone into a folder first.
    let is_path = |word: &str| {
        let word = word.trim_start_matches("./");
        path.strip_suffix(word).is_some_and(|above| above.is_empty() || above.ends_with('/'))
    };

    let lists = check.replace("||", ";").replace("2>&1", "");
    lists.split([';', '&', '\n']).any(|list| {
        // Nothing looks at what it prints, so its own status is the verdict.
        let is_read = list.contains('|')
            || list.contains("$(")
            || (list.contains('>') && !lists.ends_with(list));
        let is_verdict = name.ends_with(".sh") && !is_read;
        list.split(['|', '(', ')', '{', '}']).filter_map(program).any(|program| {
            RECIPES.contains(&(name, program))
                || (is_path(program) && (exists_to_check || is_verdict))
        })
    })
}

/// What a simple command runs, past variables, launchers and their options.
fn program(command: &str) -> Option<&str> {
    let is_preamble = |word: &str| {
        word.is_empty()
            || word.contains('=')
            || word.starts_with('-')
            || word.trim_end_matches(['s', 'm']).parse::<f32>().is_ok()
            || LAUNCHERS.iter().any(|launcher| {
                let version = word.rsplit('/').next().and_then(|name| name.strip_prefix(launcher));
                version.is_some_and(|version| version.chars().all(|c| c == '.' || c.is_numeric()))
            })
    };
    command.split([' ', '\t', '"', '\'']).find(|word| !is_preamble(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_found_however_the_check_starts_it() {
        for (check, path, expected) in [
            ("./check.sh", "check.sh", true),
            ("bash -eo pipefail \"check.sh\"; exit $?", "check.sh", true),
            ("true && CI=1 timeout 60s ./check.sh | tee log", "check.sh", true),
            ("(cd sub && /bin/sh run.sh)", "sub/run.sh", true),
            (".venv/bin/python3.12 -u scripts/verify.py", "scripts/verify.py", true),
            ("sh -c 'make -s all'", "GNUmakefile", true),
            ("python3 app.py", "app.py", false),
            ("python3 circle.py && python3 checkout.py", "checkout.py", false),
            ("sh greet.sh > out && grep hello out", "greet.sh", false),
            ("sh greet.sh | grep hello", "greet.sh", false),
            ("test \"$(sh sum.sh 2 3)\" = 5", "sum.sh", false),
            ("grep -q ok check.sh", "check.sh", false),
            ("sh check.sh", "recheck.sh", false),
        ] {
            assert_eq!(is_part_of(check, path), expected, "{check}");
        }
    }
}
