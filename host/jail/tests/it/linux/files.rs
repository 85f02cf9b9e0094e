//! What commands can read and write.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use deepreef_jail::{Jail, JailError, Spec, Tier};

use super::probe::probe;
use super::scene::{Run, Scene, block_on, paths, sh};

super::tests! {
    writes_only_to_workspace_and_temp: BOTH,
    read_only_jail_refuses_writes: BOTH,
    grant_limits_reads_and_writes: BOTH,
    grant_cannot_leave_the_workspace: BOTH,
    home_and_state_are_hidden: BOTH,
    toolchains_are_readable: BOTH,
    link_on_path_opens_nothing: BOTH,
    config_adds_roots: BOTH,
    state_is_hidden_when_the_workspace_is_home: BOTH,
    credentials_are_hidden_when_the_workspace_is_home: NAMESPACES,
    secrets_are_hidden_in_a_read_only_jail: BOTH,
    secrets_cannot_be_read_changed_or_moved: NAMESPACES,
    secret_saved_anew_stays_hidden: NAMESPACES,
    reserved_folders_cannot_be_made_and_leave_nothing: NAMESPACES,
    reserved_folders_hold_while_another_session_ends: NAMESPACES,
    reserved_links_hold: NAMESPACES,
    temp_lasts_for_the_session_and_no_longer: ALL,
    system_temp_is_private: NAMESPACES,
    unconfined_leaves_the_jail: BOTH,
    weaker_tiers_name_their_gaps: ALL,
    tier_that_cannot_work_is_passed_over: NAMESPACES,
}

fn writes_only_to_workspace_and_temp(scene: Scene) {
    scene.write("../notes", "mine");
    let jail = scene.start();
    jail.passes(&sh("mkdir -p a/b && echo 1 > a/b/f && echo 2 > $TMPDIR/t"));
    // Unlike `mv`, compilers do not fall back to copying.
    jail.passes(&probe("rename a/b/f g"));
    assert_eq!(scene.read("g"), "1\n");
    for line in
        ["echo x > ../notes", "echo x > ../new", "rm ../notes", "ln -s ../notes l; echo x > l"]
    {
        jail.fails(&sh(line));
    }
    assert_eq!(scene.read("../notes"), "mine");
    assert!(!scene.path("../new").exists());
}

fn read_only_jail_refuses_writes(scene: Scene) {
    scene.write("f", "text");
    let jail = scene.start();
    let read_only = |line| Spec { write: Vec::new(), ..sh(line) };
    assert_eq!(jail.passes(&read_only("cat f && echo x > $TMPDIR/t")), "text");
    for line in ["echo x > note.txt", "echo x > f", "rm f", "mkdir d"] {
        jail.fails(&read_only(line));
    }
    assert_eq!(scene.host("ls -A; cat f"), "f\ntext");
}

fn grant_limits_reads_and_writes(scene: Scene) {
    for name in ["src/a", "out/b", "other/c"] {
        scene.write(name, "text");
    }
    let jail = scene.start();
    let limited =
        |line| Spec { read: paths(&["src", "absent"]), write: paths(&["out"]), ..sh(line) };
    jail.passes(&limited("cp src/a out/a"));
    for line in ["cat other/c", "echo x > src/a", "echo x > top", "ls other"] {
        jail.fails(&limited(line));
    }
    let nothing = |line| Spec { read: Vec::new(), write: Vec::new(), ..sh(line) };
    jail.passes(&nothing("true"));
    jail.fails(&nothing("cat src/a"));
}

fn grant_cannot_leave_the_workspace(scene: Scene) {
    scene.write("../private/f", "mine");
    scene.host("ln -s ../private out");
    let jail = scene.start();
    jail.fails(&Spec { write: paths(&["out"]), ..sh("cat out/f || echo x > out/f") });
    let climbing = jail.begin(&Spec { write: paths(&["../private"]), ..sh("true") });
    assert!(matches!(climbing, Err(JailError::Refused(_))));
}

fn home_and_state_are_hidden(scene: Scene) {
    let files = [".ssh/id", ".deepreef/config.toml", ".cargo/credentials.toml", "diary"];
    files.iter().for_each(|name| scene.write(&format!("../{name}"), "private"));
    let (jail, other) = (scene.start(), scene.start());
    for name in files {
        jail.fails(&sh(&format!("cat ~/{name}")));
    }
    other.passes(&sh("echo x > $TMPDIR/f"));
    jail.fails(&sh(&format!("cat {}/f", other.temp_dir().display())));
}

fn toolchains_are_readable(mut scene: Scene) {
    scene.write("../dotfiles/git", "settings ");
    scene.write("../dotfiles/other", "private");
    scene.write("../sdk/lib/data", "data");
    scene.write("../sdk/bin/tool", "#!/bin/sh\ncat ~/.gitconfig ~/sdk/lib/data");
    scene.host("chmod +x ~/sdk/bin/tool; ln -s dotfiles/git ~/.gitconfig; ln -s sdk ~/current");
    let home = scene.layout.home.display().to_string();
    scene.set_env("PATH", format!("{home}/current/bin:{home}:/usr/bin:/bin"));
    let jail = scene.start();
    assert_eq!(jail.passes(&sh("tool")), "settings data");
    jail.fails(&sh("echo x >> ~/sdk/bin/tool"));
    jail.fails(&sh("cat ~/dotfiles/other"));
}

fn link_on_path_opens_nothing(mut scene: Scene) {
    scene.write("../private/f", "mine");
    scene.host("ln -s ../private tools");
    scene.set_env("PATH", format!("{}:/usr/bin:/bin", scene.path("tools").display()));
    scene.start().fails(&sh("cat ~/private/f"));
}

fn config_adds_roots(mut scene: Scene) {
    scene.write("../docs/f", "text");
    scene.write("../out/keep", "");
    scene.write("../.deepreef/skills/s", "skill");
    let home = scene.layout.home.clone();
    scene.layout.read.extend([home.join("docs"), home.join(".deepreef/skills")]);
    scene.layout.write.push(home.join("out"));
    let jail = scene.start();
    jail.passes(&sh("cat ~/docs/f ~/.deepreef/skills/s > ~/out/f"));
    assert_eq!(scene.read("../out/f"), "textskill");
    jail.fails(&sh("echo x > ~/docs/f"));
    jail.fails(&Spec { write: Vec::new(), ..sh("echo x > ~/out/f") });
}

fn state_is_hidden_when_the_workspace_is_home(mut scene: Scene) {
    scene.layout.workspace = scene.layout.home.clone();
    scene.layout.state = scene.path(".local/state/deepreef");
    scene.layout.cache = scene.layout.state.join("cache");
    scene.write(".local/state/deepreef/keys", "private");
    let jail = scene.start();
    jail.passes(&sh("echo x > project/f && echo x > $TMPDIR/f"));
    jail.passes(&Spec { write: Vec::new(), ..sh("cat project/f > $TMPDIR/g") });
    for line in [
        "cat .local/state/deepreef/keys",
        "echo x > .local/state/deepreef/new",
        "mv .local/state .local/s",
        "mv .local l",
    ] {
        jail.fails(&sh(line));
    }
    let asked = paths(&[".local/state/deepreef/keys"]);
    jail.fails(&Spec { read: asked, ..sh("cat .local/state/deepreef/keys") });
}

fn credentials_are_hidden_when_the_workspace_is_home(mut scene: Scene) {
    scene.layout.workspace = scene.layout.home.clone();
    for name in [".ssh/id", ".cargo/credentials.toml", ".bashrc", ".deepreef/keys"] {
        scene.write(name, "");
    }
    let jail = scene.start();
    jail.passes(&sh("echo x > new && echo x > $TMPDIR/f"));
    for line in
        ["cat .ssh/id", "cat .cargo/credentials.toml", "cat .deepreef/keys", "echo x >> .bashrc"]
    {
        jail.fails(&sh(line));
    }
}

fn secrets_are_hidden_in_a_read_only_jail(scene: Scene) {
    scene.write("app/.env", "KEY=1");
    scene.write("app/main", "code");
    let jail = scene.start();
    let spec = |line| Spec { write: Vec::new(), hide: paths(&["app/.env"]), ..sh(line) };
    assert_eq!(jail.passes(&spec("ls app; cat app/main")), "main\ncode");
    jail.fails(&spec("cat app/.env"));
}

fn secrets_cannot_be_read_changed_or_moved(scene: Scene) {
    scene.write("a/b/.env", "KEY=1");
    scene.write("keys/k", "KEY=2");
    scene.host("ln -s a/b/.env link; echo KEY=3 > $'\\xff.pem'");
    let jail = scene.start();
    let mut hide = paths(&["a/b/.env", "keys", "gone"]);
    hide.push(PathBuf::from(OsStr::from_bytes(b"\xff.pem")));
    let hiding = |spec| Spec { hide: hide.clone(), ..spec };
    let attempts = [
        "cat a/b/.env",
        "cat link",
        "cat keys/k",
        "cat *.pem 2>/dev/null",
        "chmod 644 a/b/.env",
        "echo x > a/b/.env",
        "rm -f a/b/.env",
        "ln a/b/.env copy",
        "mv a/b/.env x",
        "mv a/b a/c",
        "mv a z",
        "mv keys k",
    ];
    for line in attempts {
        assert!(!jail.fails(&hiding(sh(line))).contains("KEY"));
    }
    assert_eq!(scene.read("a/b/.env"), "KEY=1");
    // The pinned folders are no boundary to ordinary moves.
    scene.write("f", "");
    jail.passes(&hiding(probe("rename f a/b/f")));
    assert_eq!(jail.passes(&sh("cat a/b/.env")), "KEY=1");
}

fn secret_saved_anew_stays_hidden(scene: Scene) {
    scene.write(".env", "KEY=1");
    let jail = scene.start();
    let spec = Spec { hide: paths(&[".env"]), ..sh("cat .env") };
    jail.fails(&spec);
    scene.host("echo KEY=2 > new; mv new .env");
    jail.fails(&spec);
}

fn reserved_folders_cannot_be_made_and_leave_nothing(scene: Scene) {
    let jail = scene.start();
    for name in [".git", ".deepreef"] {
        jail.fails(&sh(&format!("mkdir -p {name} && echo x > {name}/config")));
        jail.fails(&sh(&format!("rm -rf {name} && ln -s /tmp {name}")));
        assert_eq!(scene.host("ls -A"), "");
    }
    scene.write(".deepreef/config.toml", "mine");
    jail.fails(&sh("echo x > .deepreef/config.toml || mv .deepreef d"));
    assert_eq!(scene.read(".deepreef/config.toml"), "mine");
}

fn reserved_folders_hold_while_another_session_ends(scene: Scene) {
    let (jail, other) = (scene.start(), scene.start());
    scene.host("mkfifo go");
    let (child, _output) = jail.begin(&sh("read < go; mkdir -p .git/hooks")).unwrap();
    other.passes(&sh("true"));
    drop(other);
    scene.host("echo > go");
    assert!(!block_on(child.wait()).unwrap().success());
    assert_eq!(scene.host("ls -A"), "go\n");
}

fn reserved_links_hold(scene: Scene) {
    scene.host("ln -s settings .deepreef; ln -s .git .git");
    let jail = scene.start();
    jail.fails(&sh("mkdir -p settings && echo x > settings/config.toml"));
    jail.fails(&sh("rm .deepreef || rm .git"));
    assert_eq!(scene.host("ls -A"), ".deepreef\n.git\n");
}

fn temp_lasts_for_the_session_and_no_longer(scene: Scene) {
    scene.write("../.deepreef/tmp/stale/tmp/f", "");
    let jail = scene.start();
    assert!(!scene.path("../.deepreef/tmp/stale").exists());
    jail.passes(&sh("cd $TMPDIR && echo x > f && mkdir -p d/e && chmod 0 d"));
    assert_eq!(jail.passes(&sh("cat $TMPDIR/f")), "x\n");
    assert_eq!(fs::read_to_string(jail.temp_dir().join("f")).unwrap(), "x\n");
    drop(jail);
    assert_eq!(scene.host("ls -A ~/.deepreef/tmp"), "");
}

fn system_temp_is_private(scene: Scene) {
    let theirs = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    let path = theirs.path().display();
    let jail = scene.start();
    jail.fails(&sh(&format!("cat {path}")));
    jail.passes(&sh(&format!("echo x > {path}")));
    assert_eq!(jail.passes(&sh(&format!("cat {path}"))), "x\n");
    assert_eq!(fs::read_to_string(theirs.path()).unwrap(), "");
}

fn unconfined_leaves_the_jail(mut scene: Scene) {
    scene.set_env("SERVICE_KEY", "private");
    let jail = scene.start();
    jail.passes(&Spec { unconfined: true, ..sh("echo \"[$SERVICE_KEY]\" > ~/outside") });
    assert_eq!(scene.read("../outside"), "[]\n");
    jail.fails(&sh("cat ~/outside"));

    let spec = Spec { unconfined: true, ..sh("setsid sleep 90 & echo up") };
    let (_child, mut output) = jail.begin(&spec).unwrap();
    assert_eq!(output.line(), "up");
    drop(jail);
    assert!(output.closes());
}

fn weaker_tiers_name_their_gaps(scene: Scene) {
    let gaps: String = scene.start().gaps().iter().map(ToString::to_string).collect();
    assert_eq!(gaps.is_empty(), scene.kind.tier == Tier::Namespaces);
    assert_eq!(gaps.contains(".git"), scene.kind.tier != Tier::Namespaces);
    assert!(scene.kind.name != "landlock_old_kernel" || gaps.contains("signal"));
}

fn tier_that_cannot_work_is_passed_over(mut scene: Scene) {
    scene.write("../.deepreef/skills/s", "");
    scene.layout.workspace = scene.layout.state.join("skills");
    let jail = Jail::start(scene.layout.clone()).unwrap();
    assert_eq!(jail.tier(), Tier::None);
    let tried: Vec<_> = jail.passed_over().iter().map(|(tier, _)| *tier).collect();
    assert_eq!(tried, [Tier::Namespaces, Tier::Landlock]);
}
