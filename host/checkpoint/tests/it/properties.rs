use proptest::prelude::*;

use crate::private::{apply, on_both};
use crate::scratch::{Scratch, picture};

const SETUP: &str = "mkdir -p d/e; echo 1 > a; echo 2 > b; echo 3 > d/e/a";

fn line() -> impl Strategy<Value = String> {
    let path = || prop::sample::select(&["a", "b", "d", "d/a", "d/e", "d/e/a", "n", "n/a"][..]);
    let form = prop::sample::select(
        &[
            "echo 2 > 1",
            "echo x >> 1",
            "rm -r 1",
            "mkdir -p 1",
            "mv 1 2",
            "cp -R 1 2",
            "ln -s x 1",
            "chmod 700 1",
        ][..],
    );
    let fill = |(form, one, two): (&str, &str, &str)| {
        format!("{} || true", form.replace('1', one).replace('2', two))
    };
    prop::collection::vec((form, path(), path()).prop_map(fill), 1..5).prop_map(|all| all.join(";"))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        failure_persistence: None,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_commands_can_be_undone_and_redone(lines in prop::collection::vec(line(), 1..4)) {
        let scratch = Scratch::new(SETUP);
        let start = scratch.picture();
        let history = scratch.run("");
        scratch.command(&history, "touch marker");
        for line in &lines {
            scratch.command(&history, line);
        }
        let end = scratch.picture();
        scratch.undo();
        prop_assert_eq!(scratch.picture(), start);
        scratch.redo();
        prop_assert_eq!(scratch.picture(), end);
    }

    #[test]
    fn a_patch_carries_over_any_commands(lines in prop::collection::vec(line(), 1..4)) {
        on_both(SETUP, |scratch, mut session, _| {
            for line in &lines {
                session.command(&format!("({line}) 2>/dev/null"));
            }
            let wanted = picture(&session.copy.tree().unwrap());
            drop(session);
            apply(scratch).unwrap();
            assert_eq!(scratch.picture(), wanted);
        });
    }
}
