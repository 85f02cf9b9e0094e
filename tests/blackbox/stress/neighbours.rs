//! Two agents in one folder.

use std::sync::Mutex;

use crate::support::*;

const UNDO: [&str; 2] = ["undo", "--yes"];

/// Gives an action that runs a second agent to its end.
pub fn neighbour(
    lab: &Lab,
    script: impl IntoIterator<Item = Reply>,
) -> impl Fn() + Send + Sync + 'static {
    lab.server.script("other", script);
    let command =
        Mutex::new(lab.command(&[&AUTO[..], &["--model", "lab/other", "Second."]].concat()));
    move || assert!(command.lock().unwrap().output().unwrap().status.success())
}

#[test]
fn neither_overwrites_the_other_and_undo_goes_all_the_way_back() {
    let lab = Lab::new();
    let second = neighbour(&lab, [edit("f", "b", "B")]);
    let results = lab.file("f", "a b c").auto([
        read("f"),
        edit("f", "a", "A"),
        after(second, write("f", "A b C")),
        read("f"),
        edit("f", "c", "C"),
    ]);
    assert_has(&results[2], "changed");
    for text in ["A B C", "A B c", "A b c"] {
        assert_eq!(lab.text("f"), text);
        lab.deepreef(&UNDO).ok();
    }
    assert_eq!(lab.text("f"), "a b c");
}

#[test]
fn a_command_is_not_blamed_for_what_the_other_agent_edits_meanwhile() {
    let lab = Lab::new();
    lab.file(".gitignore", "*.flag").file("theirs", "old").file("both", "1");
    let second = neighbour(
        &lab,
        [edit("theirs", "old", "new"), write("d/new", "x"), edit("both", "1", "2")],
    );
    let line = "touch mine ready.flag; until [ -e go.flag ]; do sleep .02; done; echo 3 >> both";
    lab.server.script("worker", [shell(line)]);
    let first = lab.command(&[&AUTO[..], &["--json", "First."]].concat()).spawn().unwrap();
    eventually("the command", || lab.has("ready.flag"));
    second();
    let files = lab.file("go.flag", "").finish(first).ok().ending()["receipt"]["files"].take();
    assert_eq!(
        Vec::from_iter(files.as_array().unwrap().iter().map(|it| &it["path"])),
        ["both", "mine"]
    );

    assert_has(&lab.deepreef(&UNDO).ok().stdout, "First.");
    assert!(
        lab.text("theirs") == "new"
            && lab.text("both") == "2"
            && lab.has("d/new")
            && !lab.has("mine")
    );
    assert_has(&lab.deepreef(&UNDO).ok().stdout, "Second.");
    assert!(lab.text("theirs") == "old" && lab.text("both") == "1" && !lab.has("d"));
}

#[test]
fn of_many_edits_to_one_file_at_once_each_is_made_or_refused() {
    let lab = Lab::new();
    let lines = |agent| (0..20).map(move |line| format!("{agent} {line} old\n"));
    let original: String = lines("one").chain(lines("two")).collect();
    lab.file("f", &original);
    let agents = ["one", "two"].map(|agent| {
        lab.server
            .script(agent, lines(agent).map(|line| edit("f", &line, &line.replace("old", "new"))));
        let model = format!("lab/{agent}");
        lab.command(&[&AUTO[..], &["--model", &model, "Edit."]].concat()).spawn().unwrap()
    });
    for agent in agents {
        agent.wait_with_output().unwrap();
    }
    let (requests, text) = (lab.server.take_requests(), lab.text("f"));
    for agent in ["one", "two"] {
        let results = requests.iter().rfind(|it| it.body["model"] == agent).unwrap().results();
        for (line, result) in lines(agent).zip(results) {
            assert_eq!(text.contains(&line), result.starts_with("Error"), "{line}: {result}");
        }
    }
    while lab.deepreef(&UNDO).status == 0 {}
    assert_eq!(lab.text("f"), original);
}
