//! 200 kills and 60 full disks, each at a different system call inside an operation.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::operations::{Apply, Compaction, MemorySaves, Operation, Undo, Writes};
use super::tap::{self, Call, Fate, Kind};
use crate::support::*;

const SEED: u64 = 1;

#[test]
fn kills_during_writes() {
    strike(&Writes::new(false), Blow::Kill, 60);
}

#[test]
fn kills_during_writes_to_a_private_copy() {
    strike(&Writes::new(true), Blow::Kill, 25);
}

#[test]
fn kills_during_undo() {
    strike(&Undo::new(), Blow::Kill, 30);
}

#[test]
fn kills_during_apply() {
    strike(&Apply::new(), Blow::Kill, 35);
}

#[test]
fn kills_during_compaction() {
    strike(&Compaction::default(), Blow::Kill, 20);
}

#[test]
fn kills_during_memory_saves() {
    strike(&MemorySaves, Blow::Kill, 30);
}

#[test]
fn the_disk_fills_during_each_of_them() {
    strike(&Writes::new(false), Blow::FullDisk, 24);
    strike(&Writes::new(true), Blow::FullDisk, 10);
    strike(&Undo::new(), Blow::FullDisk, 8);
    strike(&Apply::new(), Blow::FullDisk, 8);
    strike(&Compaction::default(), Blow::FullDisk, 5);
    strike(&MemorySaves, Blow::FullDisk, 5);
}

#[derive(Clone, Copy)]
enum Blow {
    Kill,
    FullDisk,
}

impl Blow {
    fn fates(self, call: &Call) -> &'static [Fate] {
        match (self, call.kind) {
            (Self::FullDisk, Kind::Grow) => &[Fate::NoSpace],
            (Self::FullDisk, _) => &[],
            (Self::Kill, _) if call.can_tear() => &[Fate::Kill, Fate::TearAndKill],
            (Self::Kill, _) => &[Fate::Kill],
        }
    }
}

/// Lists the operation's calls in one undisturbed run, and then strikes at `count` of them.
/// `DEEPREEF_TEST_EVERY_POINT=1` strikes at them all.
fn strike(operation: &dyn Operation, blow: Blow, count: usize) {
    if !tap::is_available() {
        return;
    }
    let mut points = Vec::new();
    let undisturbed = perform(operation, &Lab::new(), |number, call| {
        points.extend(blow.fates(call).iter().map(|fate| (number, *fate)));
        Fate::Proceed
    });
    undisturbed.ok();
    eprintln!("There are {} points.", points.len());
    assert!(points.len() >= count);
    points.sort_by_key(|&(number, fate)| {
        let mut hasher = DefaultHasher::new();
        (SEED, number, fate as u8).hash(&mut hasher);
        hasher.finish()
    });
    if std::env::var_os("DEEPREEF_TEST_EVERY_POINT").is_none() {
        points.truncate(count);
    }

    for (point, fate) in points {
        let (lab, mut has_landed) = (Lab::new(), false);
        let run = perform(operation, &lab, |number, call| {
            if number != point {
                return Fate::Proceed;
            }
            eprintln!("{fate:?} at call {point}: {:?} {}", call.kind, call.path.display());
            has_landed = true;
            fate
        });
        assert!(has_landed, "call {point} never came");
        match blow {
            Blow::Kill => assert_eq!(run.status, -1, "{}", run.stderr),
            // All that was left to write may have been a record that can be done without.
            Blow::FullDisk if run.status == 0 => {}
            Blow::FullDisk => assert_has(&run.stderr, "No space left on device"),
        }
        operation.check(&lab, &run);
    }
}

/// Numbers the calls inside the operation. A sync is none: a kill there is one at the next call.
fn perform(
    operation: &dyn Operation,
    lab: &Lab,
    mut decide: impl FnMut(usize, &Call) -> Fate,
) -> Run {
    let arguments = operation.prepare(lab);
    let (mut numbers, mut is_full) = (0.., false);
    tap::run(lab, &arguments, |call| {
        if is_full {
            return if call.kind == Kind::Grow { Fate::NoSpace } else { Fate::Proceed };
        }
        if call.kind == Kind::Sync || !operation.includes(lab, call) {
            return Fate::Proceed;
        }
        let fate = decide(numbers.next().unwrap(), call);
        is_full = fate == Fate::NoSpace;
        fate
    })
}
