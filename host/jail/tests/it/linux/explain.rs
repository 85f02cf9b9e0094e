//! A refusal comes with the way to ask.

use std::net::TcpListener;

use deepreef_jail::Spec;

use super::probe::probe;
use super::scene::{Run, Scene, paths, sh};

super::tests! {
    refusals_say_how_to_ask: BOTH,
    git_refusal_says_how_to_ask: NAMESPACES,
    ordinary_failures_are_not_blamed_on_the_jail: ALL,
}

fn refusals_say_how_to_ask(scene: Scene) {
    scene.write(".env", "");
    scene.write("../notes", "");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let jail = scene.start();
    let cases = [
        (sh("echo x > ~/new"), "jail.write"),
        (sh("cat ~/notes"), "jail.read"),
        (Spec { write: Vec::new(), hide: paths(&[".env"]), ..sh("cat .env") }, "hides .env"),
        (probe(&format!("fetch {}", server.local_addr().unwrap().port())), "`network: true`"),
    ];
    for (spec, advice) in cases {
        let explanation = jail.explain(&spec, &jail.fails(&spec)).unwrap();
        assert!(explanation.contains(advice), "{explanation}");
    }
}

fn git_refusal_says_how_to_ask(scene: Scene) {
    scene.host("git init -q");
    let (jail, spec) = (scene.start(), sh("git commit --allow-empty -m x"));
    assert!(jail.explain(&spec, &jail.fails(&spec)).unwrap().contains("git commit"));
}

fn ordinary_failures_are_not_blamed_on_the_jail(scene: Scene) {
    let jail = scene.start();
    let names = "echo ModuleNotFoundError FileNotFoundError filePermission zerofs; false";
    for spec in ["cat absent", "cat $PWD/absent", "echo 1 test failed; false", names].map(sh) {
        assert_eq!(jail.explain(&spec, &jail.fails(&spec)), None);
    }
}
