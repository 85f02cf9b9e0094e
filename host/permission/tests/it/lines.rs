use super::*;

/// Checks every line, and reports all that are wrong.
#[track_caller]
fn expect(policy: &Policy, expected: &str, lines: &[&str]) {
    let verdicts = lines.iter().map(|line| (line, verdict(&run(policy, line))));
    let wrong = Vec::from_iter(verdicts.filter(|(_, verdict)| !verdict.starts_with(expected)));
    assert!(wrong.is_empty(), "not {expected}: {wrong:#?}");
}

fn denying_push() -> Policy {
    policy(Mode::Auto, &["*"], &["run_command(git push)", "command(cargo publish)"])
}

#[test]
fn a_denied_command_is_found_wherever_it_stands() {
    let lines = [
        "true && git push",
        "A=1 git push origin",
        "/usr/bin/git push",
        r#"g"i"t pu\sh"#,
        "$'git' 'push'",
        "git \\\n pu\\\nsh",
        "ls | git push &",
        "! (git push)",
        "( ( git push ) )",
        "if a; then b; elif c; then d; else git push; fi",
        "while git push; do a; done",
        "for a in $(git push); do b; done",
        "for ((i=0; i<1; i++)); do git push; done",
        "case a in b) c;; *) git push;; esac",
        "f() { git push; }",
        "coproc git push",
        "[[ -n $(git push) ]]",
        "echo \"a `git push`\"",
        "echo `echo \\`git push\\``",
        "echo $((1 + $(git push)))",
        "diff <(git push) a",
        "ls > >(git push)",
        "ls > \"$(git push)\"",
        "a=$(git push)",
        "a=(b $(git push))",
        "echo ${a:-$(git push)}",
        "echo \"${a[$(git push)]}\"",
        "cat <<E\n'$(git push)'\nE",
        "cat <<<$(git push)",
        "env -u A B=1 git push",
        "sudo -Eu root -- git push",
        "time nice -n 5 nohup timeout -s KILL 5 git push",
        "command exec git push",
        "xargs -n1 git push",
        "bash -euo pipefail -c 'a; git push'",
        "eval 'git' push",
        "trap 'git push' EXIT",
        r"find . -name a -exec git push {} \;",
        "git -C x -c a=b --no-pager push",
        "cargo +nightly -q publish",
        "git push\n)",
    ];
    expect(&denying_push(), "deny", &lines);
    let argv = ["sh", "-c", "git push"].map(String::from);
    let effect =
        Effect::Command { program: Program::Argv(&argv), network: false, unconfined: false };
    assert_eq!(verdict(&decide(&denying_push(), "another_tool", effect)), "deny");
}

#[test]
fn what_might_be_a_denied_command_asks() {
    let lines = [
        "$git push",
        "git $a",
        "git {push,a}",
        "gi? push",
        r"git $'\x70ush'",
        "echo push | xargs git",
        "xargs -I% git %",
        "echo a | sh",
        "sh -c \"$a\"",
        "eval $a",
        "source <(a)",
        "env -S 'git push'",
        "env --uns A git push",
        "cat <<E; echo $(git pu$a)\nE",
        "git -c alias.p=push p",
        "cargo --color never publish",
        "echo ${a:-<(git push)}",
        "cat <<E\n$(a # )\ngit push)\nE",
        "a='b[$(git push)]'; echo $((a))",
        "echo 'unclosed",
    ];
    expect(&denying_push(), "ask once", &lines);
}

#[test]
fn what_cannot_be_a_denied_command_runs() {
    let lines = [
        "echo git push",
        "git pushd",
        "git log push $a *.rs",
        "ls # git push",
        "echo '$(git push)' \"\\$(git push)\"",
        "cat <<'E'\n$(git push)\nE",
        "cat > a <<E\n${a} (b) $(date)\nE",
        "cargo test publish",
        "grep -n '<<<<<<<' a",
        "for f in *.rs; do wc -l \"$f\"; done",
        "[ -f a ] && command -v git",
        "awk '{ print $(NF) }' a",
        "python3 -c \"print(len(open('a').read()))\"",
        "",
    ];
    expect(&denying_push(), "allow", &lines);
}

#[test]
fn an_allow_rule_covers_those_words_and_no_others() {
    let policy = policy(Mode::Ask, &["run_command(cargo test)", "run_command(tail)"], &[]);
    let covered = [
        "cargo test 2>&1 | tail -5",
        "cd sub && cargo test $name >/dev/null",
        "RUST_BACKTRACE=1 timeout 60 cargo 'test'",
        "bash -c 'set -e; cargo test'",
    ];
    expect(&policy, "allow", &covered);
    let others = [
        "cargo testify",
        "cargo $a",
        "./cargo test",
        "./env cargo test",
        "PATH=. cargo test",
        "PATH=.; cargo test",
        "env LD_PRELOAD=a cargo test",
        "export PATH=.; cargo test",
        "for PATH in .; do cargo test; done",
        "echo $((PATH=0)); cargo test",
        "cargo() { tail a; }; cargo test",
        "cargo test; rm a",
        "cargo test $(rm a)",
        "cargo test > src/lib.rs",
        "sudo cargo test",
        "cargo test 'unclosed",
    ];
    expect(&policy, "ask", &others);
}

#[test]
fn known_read_only_commands_run_unasked() {
    let policy = policy(Mode::Ask, &[], &[]);
    let readers = [
        "ls -la *.rs; cat a | grep -n b | sort -u | uniq -c | head",
        "git --no-pager log --oneline -5 && git diff HEAD@{1} && git branch -a && git stash list",
        "git tag --list 'v*'",
        r"find . -name '*.rs' -exec wc -l {} +",
        "sed -n '1,20p' a",
        "rg -n a 2>/dev/null | xargs wc -l < a",
    ];
    expect(&policy, "allow", &readers);
    let others = [
        "ls > a",
        "ls >& a",
        "ls &>> a",
        "{ ls; } > a",
        "find . -delete",
        r"find . -exec rm {} \;",
        "sed -i s/a/b/ a",
        "sed -n 1p -i a",
        "sed -n 'w b' a",
        "sort -uo b a",
        "sort --out=b a",
        "uniq a b",
        "rg --pre ./x a",
        "printf -v PATH .",
        "git -c core.pager=x log",
        "git diff --output=a",
        "git grep -Ovi a",
        "git branch new",
        "git branch --list -D old",
        "git config a.b c",
        "./ls",
    ];
    expect(&policy, "ask", &others);
}

#[test]
fn lines_too_long_or_too_deep_are_unknown_and_not_parsed() {
    for opener in
        ["(", "$(", "\"$(", "$((", "${a:-", "${a[", "a[", "{ ", "case a in a) ", "eval ", "env "]
    {
        for count in [40, 3_000, 100_000] {
            for lead in ["", "a=$(", "cat <<E\n$("] {
                let line = format!("{lead}{}a\nE", opener.repeat(count));
                assert_eq!(
                    verdict(&run(&denying_push(), &line)),
                    "ask once",
                    "{lead}{opener} {count}"
                );
            }
        }
    }
    expect(&denying_push(), "ask once", &["ls 99999999999>a", "$(cat <<'' ", "$(cat <<E)\nE"]);
}
