use std::path::Path;

use deepreef_tree::Error;

use crate::scratch::Scratch;

#[test]
fn paths_that_stay_inside_resolve_to_their_real_path() {
    let scratch = Scratch::new(&[("real/cfg", "x")]);
    scratch.link("cfg", "real/cfg");
    scratch.link("absolute", scratch.at("real"));
    scratch.link("dangling", "real/new");
    scratch.link("../alias", "work");
    let aliased = scratch.outside.path().join("alias/cfg");
    let absolute = scratch.at("cfg");
    for (given, real) in [
        (".", ""),
        ("./cfg", "real/cfg"),
        ("absolute/../cfg", "real/cfg"),
        ("absolute/new/file", "real/new/file"),
        ("dangling", "real/new"),
        (absolute.to_str().unwrap(), "real/cfg"),
        (aliased.to_str().unwrap(), "real/cfg"),
    ] {
        assert_eq!(scratch.tree.resolve(given).unwrap(), Path::new(real), "{given}");
    }
    assert_eq!(scratch.tree.resolve_name("absolute/../cfg").unwrap(), Path::new("cfg"));
}

#[test]
fn paths_that_leave_are_refused() {
    let scratch = Scratch::new(&[("../workshop/file", "x")]);
    scratch.link("out", "../workshop");
    scratch.link("loop", "loop");
    let sibling = scratch.outside.path().join("workshop/file");
    for given in ["..", "missing/../../x", "out/file", "missing/../out", sibling.to_str().unwrap()]
    {
        assert!(matches!(scratch.tree.resolve(given), Err(Error::Outside(_))), "{given}");
    }
    assert!(matches!(scratch.tree.resolve("loop"), Err(Error::Io { .. })));
}

#[test]
fn opening_refuses_links_and_fifos() {
    let scratch = Scratch::new(&[("real/file", "x"), ("../file", "x")]);
    scratch.sh("mkfifo fifo; ln -s real folder; ln -s real/file link");
    for path in ["fifo", "link", "folder/file", "real"] {
        assert!(matches!(scratch.tree.open_file(path.as_ref()), Err(Error::NotAFile(_))), "{path}");
    }
    assert!(scratch.tree.open_file("../file".as_ref()).is_err());
    assert!(matches!(scratch.tree.read("real/file".as_ref(), 0), Err(Error::TooLarge { .. })));
}

#[test]
fn walks_honour_ignore_files_in_a_plain_folder_but_not_above_it() {
    let scratch = Scratch::new(&[
        ("../.gitignore", "*"),
        (".gitignore", "\u{feff}*.log\r\n/out/\r\n"),
        ("a.log", ""),
        ("out/x", ""),
        ("state/key", ""),
        ("sub/.ignore", "!keep.log"),
        ("sub/b.log", ""),
        ("sub/keep.log", ""),
    ]);
    scratch.sh("mkfifo sub/.gitignore; ln -s sub link; mkdir .git");
    let inner = ["sub/.gitignore", "sub/.ignore", "sub/keep.log"];
    assert_eq!(scratch.walk("", false), [&[".gitignore", "link", "sub"][..], &inner].concat());
    assert_eq!(scratch.walk("sub", false), inner);
    assert_eq!(scratch.walk("out", false), ["out/x"]);
    assert_eq!(scratch.walk("", true).len(), 10);
}

#[test]
fn a_workspace_inherits_the_rules_of_its_repository_and_a_nested_one_does_not() {
    let scratch = Scratch::new(&[
        ("../.git/HEAD", ""),
        ("../.git/info/exclude", "mine"),
        ("../.gitignore", "/work/built\n*.log"),
        ("built", ""),
        ("mine", ""),
        ("nested/.git/HEAD", ""),
        ("nested/a.log", ""),
    ]);
    assert_eq!(scratch.walk("", false), ["nested", "nested/a.log"]);
}

#[test]
fn a_walk_keeps_tracked_files_and_shows_a_folder_that_is_named() {
    for init in ["git init -q", "git init -q ..", "git init -q --object-format=sha256"] {
        let scratch = Scratch::new(&[("out/a/kept", ""), ("out.log", "")]);
        scratch.sh(&format!(
            "{init}; git add .; printf 'ou*\\n.gitignore' > .gitignore; mkdir ou; touch out/a/x out/y ou/z"
        ));
        let walked = |start: &str| {
            let walk = scratch.tree.walk(start.as_ref(), false).sort_by_file_name(Ord::cmp).build();
            let names = walk.skip(1).map(|it| it.unwrap().file_name().display().to_string());
            names.collect::<Vec<_>>().join(" ")
        };
        assert_eq!([walked(""), walked("out")], ["out a kept out.log", "a kept x y"], "{init}");
    }
}

#[test]
fn a_path_may_be_as_long_as_the_system_allows_with_the_workspaces_own() {
    let scratch = Scratch::new(&[]);
    let room = 4095 - scratch.tree.path().as_os_str().len() - 1;
    let longest = "d/".repeat((room - 1) / 2) + &"f".repeat(2 - room % 2);
    assert_eq!(scratch.tree.resolve(&longest).unwrap().as_os_str(), longest.as_str());
    assert!(scratch.tree.resolve(longest + "f").unwrap_err().to_string().contains("too long"));
}

#[test]
fn a_path_in_a_copy_that_lies_inside_the_workspace_names_the_workspaces_file() {
    let scratch = Scratch::new(&[("state/copy/a/f", "")]);
    let copy = scratch.tree.copied_to(&scratch.at("state/copy")).unwrap();
    assert_eq!(copy.resolve(copy.location().join("a/f")).unwrap().as_os_str(), "a/f");
}
