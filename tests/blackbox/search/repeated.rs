//! A later search leaves files unread, and must find what a first one would.

use std::fs::{self, File, FileTimes};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use deepreef_tree::Tree;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use super::search;
use crate::support::*;

/// Writes each line of its input to the start of a file through one lasting map, and echoes it.
const MAPPER: &str = "
import mmap, os, sys
view = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 0)
for line in sys.stdin.buffer:
    view[:len(line)] = line
    print(flush=True)
";

/// A workspace large enough to be sketched.
fn large_lab() -> Lab {
    let lab = Lab::new();
    lab.file("hay", "some hay in the stack\n".repeat(400_000));
    lab
}

/// Waits until every file is at rest. False where the system cannot tell, and so sketches nothing.
fn rest(lab: &Lab) -> bool {
    let tree = Tree::open(&lab.work, &[]).unwrap();
    for entry in fs::read_dir(&lab.work).unwrap().flatten() {
        File::open(entry.path()).unwrap().sync_all().unwrap();
        eventually("the file to rest", || {
            !tree.knows_rest() || tree.open_at_rest(entry.file_name().as_ref()).is_some()
        });
    }
    if !tree.knows_rest() {
        eprintln!("skipped in part: no file is sketched on this system");
    }
    tree.knows_rest()
}

/// The results of `script`, played once a first search has had the files sketched and `then` has run.
fn once_sketched(
    lab: &Lab,
    is_sketching: bool,
    then: impl Fn() + Send + Sync + 'static,
    script: impl IntoIterator<Item = Reply>,
) -> Vec<String> {
    let trace = lab.root.join("trace");
    let flags = ["--trace", &trace.to_string_lossy(), "Do it."].map(str::to_owned);
    let wait = move || {
        eventually("the sketches", || {
            !is_sketching || fs::read_to_string(&trace).unwrap().contains("sketched")
        });
        then();
    };
    let mut script = script.into_iter();
    let opening = [search("a first search"), after(wait, script.next().unwrap())];
    let run =
        lab.auto_with(&flags.each_ref().map(String::as_str), opening.into_iter().chain(script));
    run.ok().results().split_off(1)
}

#[test]
fn every_pattern_finds_what_it_did_and_a_file_without_it_stays_shut() {
    let lab = large_lab();
    let lines =
        ["fn get_unchecked()", "DeprecateD ſince", "colour", "color", "ababab end", "Ünïcödé"];
    for (number, line) in lines.iter().enumerate() {
        lab.file(&number.to_string(), format!("first\r\n{line}"));
    }
    lab.file("marked", "\u{feff}opening words").file("wide", b"\xFF\xFEw\0i\0d\0e\0n\0");
    lab.file("latin", b"caf\xE9 noir");
    let patterns = [
        r"fn \w+_unchecked\(",
        "(?i)deprecated since",
        "^colou?r$",
        "colo(u|)r",
        "(ab){2,}ab end",
        "bab[ab]+ end|(?:nowhere)*abab",
        "(?i)üNÏCÖDÉ",
        "^opening",
        "wide[mn]",
        r"caf(?-u:\xE9) noir",
        "(?x) get _un checked",
        "(?i)[a-d]eprecated [ſk][a-z]nce|absent",
    ];
    let unsketched = lab.auto(patterns.map(search));
    for (pattern, found) in patterns.iter().zip(&unsketched) {
        assert!(found.contains(":1:") || found.contains(":2:"), "{pattern}: {found}");
    }

    let is_sketching = rest(&lab);
    let openings = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
    let (queue, hay) = (openings.try_clone().unwrap(), lab.work.join("hay"));
    let watch = move || _ = inotify::add_watch(&queue, &hay, WatchFlags::OPEN).unwrap();
    assert_eq!(once_sketched(&lab, is_sketching, watch, patterns.map(search)), unsketched);
    assert_eq!(rustix::io::read(&openings, &mut [0; 256]).is_err(), is_sketching);
}

#[test]
fn a_change_is_found_however_it_was_made() {
    let lab = large_lab();
    for name in ["backdated", "clean-map", "dirty-map", "linked", "removed", "replaced"] {
        lab.file(name, "before\n");
    }
    lab.file(".gitignore", "uncovered\n").file("uncovered", "needle\n").file("removed", "needle\n");
    fs::hard_link(lab.work.join("linked"), lab.root.join("outside")).unwrap();
    let mappers = ["clean-map", "dirty-map"].map(|name| {
        let mut mapper = Command::new("python3");
        mapper.args(["-c", MAPPER]).arg(lab.work.join(name));
        mapper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    });
    let mappers = Arc::new(Mutex::new(mappers));
    let write_mapped = {
        let mappers = mappers.clone();
        move |which: usize, line: &str| {
            let mapper = &mut mappers.lock().unwrap()[which];
            writeln!(mapper.stdin.as_ref().unwrap(), "{line}").unwrap();
            BufReader::new(mapper.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        }
    };
    write_mapped(0, "mapped");
    write_mapped(1, "mapped");
    let is_sketching = rest(&lab);
    // Its page stays dirty, so the next write to it moves no time.
    write_mapped(1, "dirty!");
    std::thread::sleep(std::time::Duration::from_millis(2100));

    let (work, root) = (lab.work.clone(), lab.root.clone());
    let change = move || {
        let file = File::options().write(true).open(work.join("backdated")).unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        file.write_all_at(b"needle", 0).unwrap();
        file.set_times(FileTimes::new().set_modified(modified)).unwrap();
        write_mapped(0, "needle");
        write_mapped(1, "needle");
        fs::write(root.join("outside"), "needle\n").unwrap();
        fs::write(root.join("other"), "needle\n").unwrap();
        fs::rename(root.join("other"), work.join("replaced")).unwrap();
        fs::remove_file(work.join("removed")).unwrap();
        fs::write(work.join("new"), "needle\n").unwrap();
        fs::write(work.join(".gitignore"), "").unwrap();
    };
    let found =
        once_sketched(&lab, is_sketching, change, [search("needle"), search("nowhere\\nat all")]);
    let names = ["backdated", "clean-map", "dirty-map", "linked", "new", "replaced", "uncovered"];
    assert_eq!(found[0], names.map(|name| format!("{name}:1:needle")).join("\n"));
    assert_has(&found[1], "not a usable regex");
    for mapper in &mut *mappers.lock().unwrap() {
        assert!(mapper.wait().unwrap().success());
    }
}
