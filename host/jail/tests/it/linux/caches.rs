//! Downloads go to the project's caches, and the user's are only read.

use deepreef_jail::Spec;

use super::scene::{Run, Scene, sh};

super::tests! {
    caches_are_private_and_last: BOTH,
    lesser_grant_cannot_change_the_caches: BOTH,
    cargo_finds_the_users_downloads_and_its_own: BOTH,
}

fn caches_are_private_and_last(scene: Scene) {
    let each = "for d in $npm_config_cache $PIP_CACHE_DIR $UV_CACHE_DIR; do";
    let fill = sh(&format!("{each} mkdir -p $d && echo $d > $d/f; done"));
    scene.start().passes(&Spec { network: true, ..fill });
    let found = scene.start().passes(&sh(&format!("{each} cat $d/f; done")));
    let cache = scene.layout.cache.to_str().unwrap();
    assert_eq!(found.lines().filter(|folder| folder.starts_with(cache)).count(), 3);
}

fn lesser_grant_cannot_change_the_caches(scene: Scene) {
    let jail = scene.start();
    let shared = jail.passes(&sh("mkdir -p $npm_config_cache; echo -n $npm_config_cache"));
    let lesser = |line: &str| Spec { write: Vec::new(), network: true, ..sh(line) };
    jail.fails(&lesser(&format!("echo x > {shared}/f")));
    jail.passes(&lesser("mkdir -p $npm_config_cache $CARGO_HOME"));
}

fn cargo_finds_the_users_downloads_and_its_own(scene: Scene) {
    scene.write("Cargo.toml", "");
    scene.write("../.cargo/registry/index/r/config.json", "index ");
    scene.write("../.cargo/registry/cache/r/old.crate", "old ");
    let in_registry = |line: &str| sh(&format!("cd ${{CARGO_HOME:-~/.cargo}}/registry && {line}"));
    let before = scene.host("ls -R ~/.cargo; cat ~/.cargo/registry/*/r/*");

    let jail = scene.start();
    assert_eq!(jail.passes(&in_registry("cat cache/r/old.crate")), "old ");
    let download = in_registry("echo new > cache/r/new.crate && echo more >> index/r/config.json");
    jail.passes(&Spec { network: true, ..download });
    drop(jail);

    let found =
        scene.start().passes(&in_registry("cat cache/r/{old,new}.crate index/r/config.json"));
    assert_eq!(found, "old new\nindex more\n");
    assert_eq!(scene.host("ls -R ~/.cargo; cat ~/.cargo/registry/*/r/*"), before);
}
