use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const GENEROUS: &[&str] = &[
    "*",
    "command",
    "network",
    "command(git)",
    "network(git push)",
    "write(**)",
    "write(key)",
    "read(key)",
];

/// Ways to put a command inside another.
const FRAMES: &[&str] = &[
    "true && @",
    "@ | cat",
    "{ @; }",
    "( @ )",
    "echo $( @ )",
    "a=\"$( @ )\"",
    "if @; then :; fi",
    "f() { @; }",
    "cat <( @ )",
];

fn any_policy(deny: &'static [&str]) -> impl Strategy<Value = Policy> {
    let confinement = prop_oneof![
        Just(Confinement::Full),
        any::<bool>().prop_map(|accepted| Confinement::Weak { accepted }),
        any::<bool>().prop_map(|accepted| Confinement::None { accepted }),
    ];
    let some_rules = || subsequence(rules(GENEROUS), 0..=GENEROUS.len());
    (
        select(&Mode::ALL[..]),
        confinement,
        some_rules(),
        some_rules(),
        some_rules(),
        select(rules(deny)),
    )
        .prop_map(|(mode, confinement, allow, ask, remembered, deny)| Policy {
            mode,
            confinement,
            allow,
            ask,
            remembered,
            deny: vec![deny],
        })
}

fn any_tool() -> impl Strategy<Value = &'static str> {
    select(&["run_command", "read_file", "search_files", "write_file", "apply_patch", "other"][..])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_overrides_a_denied_command(
        policy in any_policy(&["run_command(git push)", "command(git)", "command"]),
        tool in any_tool(),
        command in select(&["git push", "A=1 /bin/git -C a push", "nice g'i't push -f"][..]),
        frames in prop::collection::vec(select(FRAMES), 0..4),
        (network, unconfined) in any::<(bool, bool)>(),
    ) {
        let line = frames.iter().fold(command.to_owned(), |line, frame| frame.replace('@', &line));
        let effect = Effect::Command { program: Program::Shell(&line), network, unconfined };
        prop_assert_eq!(verdict(&decide(&policy, tool, effect)), "deny", "{}", line);
    }

    #[test]
    fn nothing_overrides_a_denied_path(
        reads in any_policy(&["read_file(key)", "read(a/**)", "*(a)", "read"]),
        writes in any_policy(&["edit_file(key)", "write(a/**)", "*_file(a)", "write"]),
        tool in any_tool(),
        (is_secret, linked_outside) in any::<(bool, bool)>(),
    ) {
        let path = "a/key";
        prop_assert_eq!(verdict(&decide(&reads, tool, Effect::Read { path, is_secret })), "deny");
        let paths = &[plain("b"), WrittenPath { path, is_secret, linked_outside }];
        prop_assert_eq!(verdict(&decide(&writes, tool, Effect::Write { paths })), "deny");
    }
}
