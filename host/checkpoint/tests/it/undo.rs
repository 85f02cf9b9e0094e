use deepreef_checkpoint::{Direction, Error, Recorder};

use crate::scratch::{Scratch, joined, write};

#[test]
fn runs_go_back_one_by_one_and_forward_again_across_restarts() {
    let scratch = Scratch::new(
        "echo a > a; chmod 755 a; echo p > p; chmod 600 p; mkdir -p d/empty; echo x > d/x
         ln -s a link; echo out > .gitignore; mkdir out; echo o > out/o",
    );
    let start = scratch.picture();
    let history = scratch.run("first");
    write(&history, &scratch.tree, &[("a", "1"), ("p", "2"), ("new/deep/file", ""), ("out/o", "")]);
    assert_eq!(scratch.command(&history, "echo >> out/o; echo >> a"), "a out/o");
    let middle = scratch.picture();
    history.begin_run(&crate::scratch::task("second")).unwrap();
    scratch.command(&history, "rm -r d; echo f > d; rm a; mkdir a; mv p a; ln -sfn d link");
    history.begin_run(&crate::scratch::task("idle")).unwrap();
    scratch.command(&history, "true");
    let end = scratch.picture();

    scratch.undo();
    assert_eq!(scratch.picture(), middle);
    scratch.undo();
    assert_eq!(scratch.picture(), start);
    assert!(scratch.history().plan_undo().unwrap().is_none());
    scratch.redo();
    scratch.redo();
    assert_eq!(scratch.picture(), end);

    let notices = history.take_notices("session").unwrap();
    let told: Vec<_> = notices.iter().map(|it| (it.direction, it.label.as_str())).collect();
    let (undo, redo) = (Direction::Undo, Direction::Redo);
    assert_eq!(told, [(undo, "second"), (undo, "first"), (redo, "first"), (redo, "second")]);
    assert_eq!(notices[1].paths, ["a", "new/deep/file", "out/o", "p"]);
    assert_eq!(history.take_notices("session").unwrap(), []);
}

#[test]
fn what_the_user_saves_between_commands_stays() {
    let scratch = Scratch::new("echo 0 > a; echo 0 > b");
    let history = scratch.run("");
    scratch.command(&history, "mkdir d; touch d/made");
    scratch.sh("echo mine > a; echo mine > b; echo mine > d/note");
    scratch.command(&history, "echo agent >> b");
    scratch.undo();
    assert_eq!(["a", "b", "d/note"].map(|path| scratch.read(path)), ["mine\n"; 3]);
    assert_eq!(scratch.picture().len(), 4);
}

#[test]
fn a_file_that_the_user_has_edited_since_stops_the_whole_undo() {
    let scratch = Scratch::new("touch after between other");
    let history = scratch.run("");
    write(&history, &scratch.tree, &[("after", "1"), ("between", "1"), ("other", "1")]);
    let early = scratch.history().plan_undo().unwrap().unwrap();
    scratch.sh("echo mine >> between");
    assert!(history.commit(&early).is_err());
    write(&history, &scratch.tree, &[("between", "2")]);
    assert!(matches!(history.commit(&early), Err(Error::StalePlan)));
    scratch.sh("echo mine >> after");

    let before = scratch.picture();
    let plan = history.plan_undo().unwrap().unwrap();
    assert_eq!(joined(&plan.preview.conflicts), "after between");
    assert!(matches!(history.commit(&plan), Err(Error::Conflicts(_))));
    assert_eq!(scratch.picture(), before);
}

#[test]
fn the_preview_marks_what_is_inferred_and_what_is_not_covered() {
    let scratch = Scratch::new("echo 0 > a; dd if=/dev/null of=big bs=1024 seek=20000");
    let history = scratch.run("");
    write(&history, &scratch.tree, &[("a", "1\n")]);
    scratch.command(&history, "touch b; echo >> big");
    assert_eq!(
        history.plan_undo().unwrap().unwrap().preview.to_string().split_once("@@\n").unwrap().1,
        format!(
            "-1\n+0\ndiff --git a/b b/b\ndeleted file mode 100{:o}\n  change      a
  delete      b (inferred: it changed while a command ran)\n  not covered big\n",
            scratch.tree.stat("b".as_ref()).unwrap().unwrap().mode
        )
    );
}

#[test]
fn editing_ignore_rules_makes_undo_lose_nothing() {
    let scratch = Scratch::new(
        "printf 'out\\n*.db' > .gitignore; mkdir out src; echo 0 | tee out/o src/s x.db y.db",
    );
    let start = scratch.picture();
    let history = scratch.run("");
    scratch.command(&history, "echo src > .gitignore; cp y.db t; mv t y.db");
    scratch.command(&history, "rm -r src");
    scratch.undo();
    assert_eq!(scratch.picture(), start);
}

#[test]
fn a_file_moved_out_of_an_ignored_folder_is_not_deleted() {
    let scratch = Scratch::new("echo out > .gitignore; mkdir out; echo only > out/data; touch a");
    let history = scratch.run("");
    scratch.command(&history, "mv out/data data; mv a b");
    let preview = history.plan_undo().unwrap().unwrap().preview;
    assert_eq!(
        (joined(&preview.paths()), joined(&preview.not_covered)),
        ("a b out/data".into(), "data".into())
    );
}

#[test]
fn hard_links_are_restored_together_only_where_they_changed_together() {
    let scratch = Scratch::new("echo 0 > a; ln a b; echo c > c; echo store > ../store");
    let start = scratch.picture();
    let history = scratch.run("");
    write(&history, &scratch.tree, &[("a", "1")]);
    scratch.command(&history, "echo >> a; ln -f ../store c");
    scratch.undo();
    assert_eq!((scratch.picture(), scratch.read("../store")), (start, "store\n".into()));
}

#[test]
fn the_state_returns_with_the_contents() {
    let scratch = Scratch::new("printf A > a; touch other");
    let history = scratch.run("");
    let first = history.state().unwrap();
    write(&history, &scratch.tree, &[("a", "B")]);
    let second = history.state().unwrap();
    assert_ne!(first, second);
    assert_eq!(history.changes()[0].after.content().unwrap().bytes, b"B");
    assert_eq!(scratch.command(&history, "touch a other"), "");
    assert_eq!(history.state().unwrap(), second);
    scratch.command(&history, "printf A > a");
    assert_eq!((history.state().unwrap(), history.changes()), (first, vec![]));
}

#[test]
fn a_run_that_is_undone_while_it_goes_on_starts_afresh() {
    let scratch = Scratch::new("true");
    let history = scratch.run("");
    write(&history, &scratch.tree, &[("a", "1")]);
    scratch.undo();
    write(&history, &scratch.tree, &[("b", "1")]);
    scratch.undo();
    assert!(scratch.picture().is_empty());
}

#[test]
fn starting_over_is_a_run_of_its_own_and_spares_what_may_be_the_users() {
    let scratch = Scratch::new("printf 0 | tee a notes");
    let history = scratch.run("");
    write(&history, &scratch.tree, &[("a", "first")]);
    scratch.command(&history, "printf mine > notes; mkdir d; touch d/mess; echo >> a");
    let first = scratch.picture();
    history.start_over().unwrap();
    assert_eq!(["a", "notes"].map(|path| scratch.read(path)), ["0", "mine"]);
    let clean = scratch.picture();
    assert_eq!(clean.len(), 2);

    write(&history, &scratch.tree, &[("a", "second")]);
    let changed: Vec<_> = history.changes().into_iter().map(|it| it.path).collect();
    assert_eq!(joined(&changed), "a notes");
    scratch.undo();
    assert_eq!(scratch.picture(), clean);
    scratch.undo();
    assert_eq!(scratch.picture(), first);
}

#[test]
fn starting_over_does_not_lose_a_moved_file() {
    let scratch = Scratch::new("printf only > a");
    let history = scratch.run("");
    scratch.command(&history, "mv a b");
    history.start_over().unwrap();
    assert_eq!(scratch.read("b"), "only");
}

#[test]
fn a_preview_cuts_a_long_diff_and_ends_every_line() {
    let scratch = Scratch::new("printf 'hi\\r' > cr");
    scratch.command(&scratch.run(""), "rm cr; seq 5000 > long");
    let entries = scratch.history().plan_undo().unwrap().unwrap().preview.entries;
    assert!(entries[0].diff.ends_with("+hi\r\n\\ No newline at end of file\n"));
    let cut = "-995\n[… 4005 more lines of this file's diff are not shown]\n";
    assert!(entries[1].diff.ends_with(cut));
}

#[test]
fn ignored_files_are_no_part_of_the_state_and_never_crowd_out_the_others() {
    let scratch = Scratch::new(
        "echo '*.db' > .gitignore; echo 0 > small.db
         for f in a b large.db; do (echo $f; head -c 9000000 /dev/zero) > $f; done",
    );
    let history = scratch.run("");
    scratch.command(&history, "true");
    let state = history.state().unwrap();
    assert_eq!(scratch.command(&history, "rm *.db"), "");
    assert_eq!((history.state().unwrap(), history.changes()), (state, vec![]));
    scratch.command(&history, "rm a b");
    assert_eq!(joined(&history.not_covered()), "large.db");
}
