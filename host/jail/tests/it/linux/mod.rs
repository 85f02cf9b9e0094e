//! The Linux tiers, with this kernel's Landlock and with the version that Linux 6.8 has.

mod caches;
mod environment;
mod explain;
mod files;
mod git;
mod isolation;
mod lifetime;
mod locked;
mod network;
mod probe;
mod scene;

use deepreef_jail::Tier;
use libtest_mimic::{Arguments, Trial};

use scene::Scene;

#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    name: &'static str,
    tier: Tier,
    landlock: u8,
}

const KINDS: [Kind; 5] = [
    Kind { name: "namespaces", tier: Tier::Namespaces, landlock: u8::MAX },
    Kind { name: "namespaces_old_kernel", tier: Tier::Namespaces, landlock: 4 },
    Kind { name: "landlock", tier: Tier::Landlock, landlock: u8::MAX },
    Kind { name: "landlock_old_kernel", tier: Tier::Landlock, landlock: 4 },
    Kind { name: "none", tier: Tier::None, landlock: 0 },
];

const NAMESPACES: &[Tier] = &[Tier::Namespaces];
const LANDLOCK: &[Tier] = &[Tier::Landlock];
const BOTH: &[Tier] = &[Tier::Namespaces, Tier::Landlock];
const NONE: &[Tier] = &[Tier::None];
const ALL: &[Tier] = &[Tier::Namespaces, Tier::Landlock, Tier::None];

type Test = (&'static str, &'static [Tier], fn(Scene));

/// Lists a module's tests, each with the tiers that it runs on.
macro_rules! tests {
    ($($name:ident: $tiers:ident,)*) => {
        pub const TESTS: &[super::Test] = &[$((stringify!($name), super::$tiers, $name)),*];
    };
}
use tests;

pub fn main() {
    probe::run_if_asked();
    let tests = [
        caches::TESTS,
        environment::TESTS,
        explain::TESTS,
        files::TESTS,
        git::TESTS,
        isolation::TESTS,
        lifetime::TESTS,
        locked::TESTS,
        network::TESTS,
    ];
    let mut trials = Vec::new();
    for kind in KINDS {
        let lacking = Scene::new(kind).why_not();
        if let Some(cause) = &lacking {
            eprintln!("skipping {}: {cause}", kind.name);
        }
        for (name, tiers, test) in tests.concat() {
            if tiers.contains(&kind.tier) {
                let trial = Trial::test(format!("{name}::{}", kind.name), move || {
                    test(Scene::new(kind));
                    Ok(())
                });
                trials.push(trial.with_ignored_flag(lacking.is_some()));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
