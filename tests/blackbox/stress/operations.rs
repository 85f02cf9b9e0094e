//! The operations that `blows` interrupts, and what must hold afterwards.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::tap::Call;
use crate::support::*;

pub trait Operation {
    /// Sets the scene, and gives the arguments that perform it.
    fn prepare(&self, lab: &Lab) -> Vec<&'static str>;

    fn includes(&self, _lab: &Lab, _call: &Call) -> bool {
        true
    }

    fn check(&self, lab: &Lab, interrupted: &Run);
}

type Picture = BTreeMap<PathBuf, (u32, String)>;

const PROMPT: &str = "The first request.";
const UNDO: [&str; 2] = ["undo", "--yes"];
const APPLY: [&str; 2] = ["apply", "--yes"];

fn start(is_locked: bool, words: &'static str) -> Vec<&'static str> {
    [if is_locked { &["run"][..] } else { &AUTO }, &[words]].concat()
}

/// The session goes on, with every step that the model had been told of.
fn resume(lab: &Lab, is_locked: bool, interrupted: &Run) {
    let resumed = lab.play(&start(is_locked, "--continue"), []).ok();
    assert!(resumed.requests[0].extends(interrupted.requests.last().unwrap()));
}

fn picture(lab: &Lab) -> Picture {
    let relative = |(path, (mode, bytes)): (PathBuf, _)| {
        (path.strip_prefix(&lab.work).unwrap().into(), (mode, String::from_utf8(bytes).unwrap()))
    };
    lab.snapshot().into_iter().map(relative).collect()
}

/// Before anything has recovered, each file is whole. Only one with hard links is written in place.
fn assert_none_torn(lab: &Lab, states: &[Picture]) {
    for (path, found) in picture(lab) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let is_whole = states.iter().any(|state| state.get(&path) == Some(&found));
        let is_exempt = name.starts_with(".deepreef-tmp-") || name.starts_with("linked");
        assert!(is_whole || is_exempt, "{path:?} is torn: {found:?}");
    }
}

/// Single files and patches, with every kind of change.
pub struct Writes {
    is_locked: bool,
    /// The files at the start and after each step.
    states: Vec<Picture>,
}

impl Writes {
    pub fn new(is_locked: bool) -> Self {
        let (mut writes, lab) = (Self { is_locked, states: Vec::new() }, Lab::new());
        writes.prepare(&lab);
        writes.states.push(picture(&lab));
        for step in Self::steps() {
            lab.auto([step]);
            assert_ne!(writes.states.last(), Some(&picture(&lab)));
            writes.states.push(picture(&lab));
        }
        writes
    }

    fn steps() -> [Reply; 5] {
        let patch = |body: &str| {
            call("apply_patch", json!({ "patch": format!("*** Begin Patch\n{body}*** End Patch") }))
        };
        let update = |path, old, new| format!("*** Update File: {path}\n-{old}\n+{new}\n");
        let all =
            |old, new| ["script", "d/a", "d/b", "d/c", "linked"].map(|it| update(it, old, new));
        let rest = "*** Delete File: gone\n*** Add File: e/new\n+new\n\
                    *** Update File: moved\n*** Move to: e/moved\n";
        [
            write("new/deep/file", "created\n"),
            patch(&(all("old", "the first").concat() + rest)),
            edit("linked", "kept", "edited"),
            patch(&all("the first", "2nd").concat()),
            edit("script", "kept", "edited"),
        ]
    }

    fn ends(&self) -> [Picture; 2] {
        [self.states[0].clone(), self.states.last().unwrap().clone()]
    }
}

impl Operation for Writes {
    fn prepare(&self, lab: &Lab) -> Vec<&'static str> {
        for path in ["script", "d/a", "d/b", "d/c", "linked", "gone", "moved"] {
            lab.file(path, format!("{path}\nold\nkept\n"));
        }
        lab.chmod("script", 0o755);
        // A private copy does not follow hard links.
        if !self.is_locked {
            fs::hard_link(lab.work.join("linked"), lab.work.join("linked too")).unwrap();
        }
        lab.server.script("worker", Self::steps());
        start(self.is_locked, PROMPT)
    }

    fn includes(&self, lab: &Lab, call: &Call) -> bool {
        (1..=Self::steps().len()).contains(&lab.server.visits()) && !call.is_on_the_log()
    }

    fn check(&self, lab: &Lab, interrupted: &Run) {
        let finished = interrupted.results().len();
        let either = &self.states[finished..self.states.len().min(finished + 2)];
        assert_none_torn(lab, if self.is_locked { &self.states[..1] } else { either });
        resume(lab, self.is_locked, interrupted);
        if self.is_locked {
            lab.deepreef(&APPLY).ok();
        }
        let found = picture(lab);
        assert!(either.contains(&found), "after {finished} steps: {found:#?}");
        if found != self.states[0] {
            lab.deepreef(&UNDO).ok();
            assert_eq!(picture(lab), self.states[0]);
        }
    }
}

pub struct Undo(Writes);

impl Undo {
    pub fn new() -> Self {
        Self(Writes::new(false))
    }
}

impl Operation for Undo {
    fn prepare(&self, lab: &Lab) -> Vec<&'static str> {
        lab.deepreef(&self.0.prepare(lab)).ok();
        UNDO.into()
    }

    fn check(&self, lab: &Lab, _: &Run) {
        let [before, after] = &self.0.ends();
        assert_none_torn(lab, &self.0.ends());
        let again = lab.deepreef(&UNDO).ok();
        assert_eq!(&picture(lab), before, "{}", again.stdout);
        assert_has(lab.auto_with(&["--continue", "More."], []).ok().requests[0].last(), "undid");
        lab.deepreef(&["undo", "--yes", "--redo"]).ok();
        assert_eq!(&picture(lab), after);
    }
}

pub struct Apply(Writes);

impl Apply {
    pub fn new() -> Self {
        Self(Writes::new(true))
    }
}

impl Operation for Apply {
    fn prepare(&self, lab: &Lab) -> Vec<&'static str> {
        lab.deepreef(&self.0.prepare(lab)).ok();
        APPLY.into()
    }

    fn check(&self, lab: &Lab, _: &Run) {
        let [before, after] = &self.0.ends();
        assert_none_torn(lab, &self.0.ends());
        lab.deepreef(&APPLY).ok();
        lab.play(&["run", "--continue", "More."], []).ok();
        // Any run would take back a transaction that was still open.
        lab.auto([]);
        assert_eq!(&picture(lab), after);
        lab.deepreef(&UNDO).ok();
        assert_eq!(&picture(lab), before);
    }
}

/// From the request for a summary to the next request for a step.
#[derive(Default)]
pub struct Compaction {
    is_going: Arc<AtomicBool>,
}

impl Compaction {
    fn words(step: usize) -> String {
        (0..300).map(|word| format!("w{step}x{word} ")).collect()
    }
}

impl Operation for Compaction {
    fn prepare(&self, lab: &Lab) -> Vec<&'static str> {
        let (mut steps, is_going) = (0..56, Arc::clone(&self.is_going));
        is_going.store(false, Ordering::SeqCst);
        lab.config("providers.lab.context_window = 8192").server.respond(
            "worker",
            move |request| {
                is_going.store(request.tools().is_empty(), Ordering::SeqCst);
                if request.tools().is_empty() {
                    return say("The summary.");
                }
                steps
                    .next()
                    .map_or(say("Done."), |step| write(&format!("f{step}"), &Self::words(step)))
            },
        );
        start(false, PROMPT)
    }

    fn includes(&self, _: &Lab, call: &Call) -> bool {
        self.is_going.load(Ordering::SeqCst) && call.is_on_the_log()
    }

    fn check(&self, lab: &Lab, interrupted: &Run) {
        let is_step = |request: &&Request| !request.tools().is_empty();
        let steps = interrupted.requests.iter().rev().skip_while(is_step).filter(is_step).count();
        assert!((0..steps).all(|step| lab.text(&format!("f{step}")) == Self::words(step)));
        let resumed = lab.auto_with(&["--continue"], []).ok();
        let sent = &resumed.requests.last().unwrap().raw;
        assert_has(sent, PROMPT);
        assert_has(sent, &Self::words(steps - 1));
    }
}

/// Enough saves that their files are merged.
pub struct MemorySaves;

impl MemorySaves {
    fn note(number: usize) -> String {
        format!("Harbour {number} is dredged in spring")
    }
}

impl Operation for MemorySaves {
    fn prepare(&self, lab: &Lab) -> Vec<&'static str> {
        let save = |number| call("memory_save", json!({ "text": Self::note(number) }));
        lab.server.script("worker", (0..12).map(save));
        start(false, PROMPT)
    }

    fn includes(&self, lab: &Lab, call: &Call) -> bool {
        lab.server.visits() > 0 && call.path.starts_with(lab.state.join("data"))
    }

    fn check(&self, lab: &Lab, interrupted: &Run) {
        resume(lab, false, interrupted);
        lab.deepreef(&["memory", "save", "One more"]).ok();
        let exported = lab.deepreef(&["memory", "export"]).ok().events();
        let mut texts = Vec::from_iter(exported.iter().map(|it| it["text"].as_str().unwrap()));
        let finished = interrupted.results().len();
        texts.retain(|text| *text != Self::note(finished));
        texts.sort_unstable();
        let mut confirmed =
            Vec::from_iter((0..finished).map(Self::note).chain(["One more".into()]));
        confirmed.sort();
        assert_eq!(texts, confirmed);
    }
}
