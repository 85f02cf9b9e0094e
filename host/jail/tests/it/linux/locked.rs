//! Commands on a private view leave the real folder alone.

use std::fs::{self, File};
use std::io::{Write, read_to_string};

use deepreef_jail::{Jail, JailError, Spec, Tier, View};
use rustix::fs::{Mode, OFlags, openat};

use super::probe::probe;
use super::scene::{Run, Scene, paths, sh};

super::tests! {
    overlay_is_shared_with_the_host_and_lasts: NAMESPACES,
    overlay_keeps_secrets_and_git_closed: NAMESPACES,
    overlay_without_namespaces_is_a_distinct_error: LANDLOCK,
    overlay_of_home_hides_state: NAMESPACES,
    copy_takes_the_workspaces_place: BOTH,
    locked_commands_cannot_ask_for_more: BOTH,
    locked_runs_nothing_without_a_jail: NONE,
}

fn overlaid(mut scene: Scene) -> Scene {
    let folder = scene.layout.state.join("sessions/a, b:c");
    scene.layout.view = View::Overlay { upper: folder.join("upper"), work: folder.join("work") };
    scene
}

fn copied(mut scene: Scene) -> Scene {
    scene.write("f", "real");
    scene.write("../.deepreef/copy/f", "copy");
    scene.layout.view = View::Copy(scene.layout.state.join("copy"));
    scene
}

/// An overlay also needs a temp folder whose file system can hold one.
fn start_overlay(scene: &Scene) -> Option<Jail> {
    match Jail::start(scene.layout.clone()) {
        Err(JailError::NoOverlay(cause)) if cause.contains("extended attribute") => {
            eprintln!("skipping: {cause}");
            None
        }
        started => Some(started.unwrap()),
    }
}

fn overlay_is_shared_with_the_host_and_lasts(scene: Scene) {
    let scene = overlaid(scene);
    scene.write("f", "real");
    scene.write("d/gone", "real");
    let Some(jail) = start_overlay(&scene) else { return };
    let open = |name, flags| {
        File::from(openat(jail.view().unwrap(), name, flags | OFlags::CLOEXEC, Mode::RWXU).unwrap())
    };
    jail.passes(&sh("echo -n command > f; rm -r d"));
    assert_eq!(read_to_string(open("f", OFlags::RDONLY)).unwrap(), "command");
    open("g", OFlags::WRONLY | OFlags::CREATE).write_all(b" host").unwrap();
    assert_eq!(jail.passes(&sh("cat f g")), "command host");
    drop(jail);

    assert_eq!(scene.start().passes(&sh("ls; cat f g")), "f\ng\ncommand host");
    assert_eq!(scene.host("ls -A; cat f d/gone"), "d\nf\nrealreal");
    assert_eq!(scene.host("ls -A ~/.deepreef/sessions/*/upper"), "d\nf\ng\n");
}

fn overlay_keeps_secrets_and_git_closed(scene: Scene) {
    let scene = overlaid(scene);
    scene.write("app/.env", "KEY=1");
    scene.host("git init -q");
    let Some(jail) = start_overlay(&scene) else { return };
    for line in ["cat app/.env", "mv app/.env x", "echo x > .git/config", "mkdir .deepreef/x"] {
        jail.fails(&Spec { hide: paths(&["app/.env"]), ..sh(line) });
    }
}

fn overlay_without_namespaces_is_a_distinct_error(scene: Scene) {
    let scene = overlaid(scene);
    assert!(matches!(Jail::start(scene.layout.clone()), Err(JailError::NoOverlay(_))));
}

fn overlay_of_home_hides_state(scene: Scene) {
    let mut scene = overlaid(scene);
    scene.layout.workspace = scene.layout.home.clone();
    scene.write(".deepreef/keys", "private");
    let Some(jail) = start_overlay(&scene) else { return };
    jail.passes(&sh("echo x > new && echo x > $TMPDIR/f"));
    jail.fails(&sh("cat .deepreef/keys"));
    assert!(!scene.path("new").exists());
}

fn copy_takes_the_workspaces_place(scene: Scene) {
    let scene = copied(scene);
    let jail = scene.start();
    assert_eq!(jail.passes(&sh("cat f; echo x > f")), "copy");
    assert_eq!(fs::read_to_string(scene.layout.state.join("copy/f")).unwrap(), "x\n");
    assert_eq!(scene.read("f"), "real");
    if scene.kind.tier == Tier::Namespaces {
        assert_eq!(jail.passes(&sh("cat ~/project/f")), "x\n");
    } else {
        jail.fails(&sh("cat ~/project/f"));
        jail.fails(&probe("serve 0"));
        jail.fails(&probe("own-unix $TMPDIR/socket"));
    }
}

fn locked_commands_cannot_ask_for_more(scene: Scene) {
    let mut scene = copied(scene);
    scene.write("../out/f", "");
    scene.layout.write.push(scene.layout.home.join("out"));
    let jail = scene.start();
    jail.fails(&sh("echo x > ~/out/f"));
    for spec in [Spec { network: true, ..sh("true") }, Spec { unconfined: true, ..sh("true") }] {
        assert!(matches!(jail.begin(&spec), Err(JailError::Refused(_))));
    }
}

fn locked_runs_nothing_without_a_jail(scene: Scene) {
    assert!(matches!(copied(scene).start().begin(&sh("true")), Err(JailError::Refused(_))));
}
