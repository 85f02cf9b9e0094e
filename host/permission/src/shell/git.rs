//! Git's command line: its global options, and which commands read or write the repository.

use super::{Reader, Word, base_name, listed, literals};

const READERS: &str = "blame cat-file check-attr check-ignore count-objects describe diff \
    diff-files diff-index diff-tree for-each-ref grep log ls-files ls-tree merge-base name-rev \
    rev-list rev-parse shortlog show show-ref status version";

const WRITERS: &str = "add am bisect branch checkout cherry-pick clone commit fetch gc init merge \
    mv notes prune pull push rebase reflog remote repack replace reset restore revert rm \
    sparse-checkout stage stash submodule switch symbolic-ref tag update-index update-ref worktree";

impl Reader {
    /// Lists the command again without git's global options, and says whether it had any.
    pub(super) fn git(&mut self, program: &str, arguments: &[Word]) -> bool {
        let mut rest = arguments;
        let mut has_alias = false;
        while let [Word::Literal(option), after @ ..] = rest
            && option.starts_with('-')
            && !listed("--version --help", option)
        {
            let takes_value = listed(
                "-C -c --git-dir --work-tree --namespace --config-env --attr-source",
                option,
            );
            let value =
                after.first().filter(|_| takes_value).map_or(Some(&**option), Word::literal);
            has_alias |= value.is_none_or(|value| value.to_ascii_lowercase().contains("alias."));
            if !listed("-C -P --no-pager --no-optional-locks --literal-pathspecs", option) {
                self.side_effect();
            }
            rest = after.get(usize::from(takes_value)..).unwrap_or_default();
        }
        let program = Word::Literal(program.to_owned());
        if has_alias {
            self.push(&[program.clone(), Word::Unknown], false);
        }
        if runs_commands(rest) {
            self.unknown();
        }
        let has_options = rest.len() < arguments.len();
        if has_options {
            self.push(&[&[program], rest].concat(), false);
        }
        has_options
    }
}

fn runs_commands(arguments: &[Word]) -> bool {
    let mut words = arguments.iter().filter_map(Word::literal);
    match words.next() {
        Some("rebase") => words.any(|word| word.starts_with("--ex") || has_flag(word, 'x')),
        Some("bisect") => words.any(|word| word == "run"),
        Some("submodule") => words.any(|word| word == "foreach"),
        Some("clone" | "fetch" | "pull" | "push") => {
            words.any(|word| ["--upl", "--rece", "--exe"].iter().any(|it| word.starts_with(it)))
        }
        _ => false,
    }
}

fn has_flag(word: &str, flag: char) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains(flag)
}

pub fn writes_repository(words: &[Word]) -> bool {
    let [Word::Literal(program), Word::Literal(command), rest @ ..] = words else { return false };
    if base_name(program) != "git" {
        return false;
    }
    if command == "apply" {
        return rest
            .iter()
            .filter_map(Word::literal)
            .any(|it| listed("--index --cached --3way -3", it));
    }
    listed(WRITERS, command) && !literals(&words[1..]).is_some_and(|words| only_reads(&words))
}

pub fn only_reads(arguments: &[&str]) -> bool {
    let Some((&command, rest)) = arguments.split_first() else { return false };
    // Git takes any unambiguous start of a long option.
    let acts = |word: &&str| {
        ["--ou", "--op", "--ext"].iter().any(|it| word.starts_with(it)) || has_flag(word, 'O')
    };
    let first_is = |list| rest.first().is_some_and(|first| listed(list, first));
    !rest.iter().any(acts)
        && match command {
            "--version" => true,
            "branch" | "tag" => only_lists(rest),
            "config" => first_is("--get --get-all --get-regexp --list -l get list"),
            "reflog" => rest.first().is_none_or(|it| *it == "show" || it.starts_with('-')),
            "remote" => matches!(rest, [] | ["-v" | "--verbose"] | ["get-url", ..]),
            "stash" | "notes" => first_is("list show"),
            "submodule" => first_is("status"),
            "worktree" => first_is("list"),
            _ => listed(READERS, command),
        }
}

/// Without an option that implies a list, a name makes a branch or a tag.
fn only_lists(arguments: &[&str]) -> bool {
    const LISTS: &str = "-l --list --contains --no-contains --merged --no-merged --points-at";
    const SHAPES: &str = "-a -r -v -vv -av -avv -n --all --remotes --verbose --show-current --sort \
        --format --color --no-color";
    let takes_names = arguments.iter().any(|word| listed(LISTS, word));
    arguments.iter().all(|word| {
        let name = word.split_once('=').map_or(*word, |(name, _)| name);
        listed(LISTS, name) || listed(SHAPES, name) || takes_names && !word.starts_with('-')
    })
}
