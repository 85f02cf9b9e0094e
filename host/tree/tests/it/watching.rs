use std::thread::sleep;
use std::time::Duration;

use deepreef_tree::{Ignores, Watcher};

use crate::scratch::Scratch;

/// Runs each line and checks what both kinds of watcher report: `-` is gone and `?` is revealed.
fn check(files: &[(&str, &str)], steps: &[(&str, &str)]) {
    let scratch = Scratch::new(files);
    let tree = &scratch.tree;
    let mut watchers = [Watcher::new, Watcher::walking].map(|make| make(tree, Ignores::new(tree)));
    for (index, (line, expected)) in [("true", "")].iter().chain(steps).enumerate() {
        scratch.sh(line);
        // Past the clock tick in which a file would be reported twice.
        sleep(Duration::from_millis(25));
        for watcher in &mut watchers {
            let describe = |it: deepreef_tree::Sighting| {
                let mark = if it.is_revealed { "?" } else { it.stat.map_or("-", |_| "") };
                format!("{mark}{}", it.path.display())
            };
            let seen: Vec<_> = watcher.changes().into_iter().map(describe).collect();
            assert!(index == 0 || seen.join(" ") == *expected, "{line}: {seen:?}");
        }
    }
}

#[test]
fn files_and_folders_are_followed_through_every_change() {
    check(
        &[("a", "1"), ("d/b", "2")],
        &[
            ("cat a; touch gone; rm gone; mkdir .git state; touch .git/x state/x", ""),
            ("cp -p a ../a; echo > a; touch -r ../a a; chmod +x d/b", "a d/b"),
            ("mkdir -p n/e; touch n/e/w", "n n/e n/e/w"),
            ("mv n m", "m m/e m/e/w -n -n/e -n/e/w"),
            ("echo > m/e/w", "m/e/w"),
            ("rm -r d; ln -s m d", "d -d/b"),
            ("ln a h; echo >> h", "a h"),
            ("ln a ../out; echo >> ../out", "a h"),
        ],
    );
}

#[test]
fn changed_ignore_rules_reveal_files_and_never_drop_them() {
    check(
        &[(".gitignore", "out"), ("out/x", ""), ("src/a", "")],
        &[
            ("echo > out/x; mkdir env; echo '*' > env/.gitignore; touch env/y", "env"),
            ("echo src > .gitignore; echo > src/a; touch src/b", ".gitignore ?out ?out/x src/a"),
            ("rm -r src", "-src -src/a"),
            ("rm env/.gitignore", "?env/y"),
        ],
    );
}

#[test]
fn nothing_is_missed_when_the_event_queue_overflows() {
    let scratch = Scratch::new(&[("a", ""), ("b", "")]);
    let mut watcher = Watcher::new(&scratch.tree, Ignores::new(&scratch.tree));
    watcher.changes();
    for _ in 0..9000 {
        scratch.chmod("a", 0o600);
        scratch.chmod("b", 0o600);
    }
    scratch.write("last", "");
    assert!(watcher.changes().iter().any(|it| it.path.as_os_str() == "last"));
}
