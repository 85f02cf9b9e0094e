//! Commands get a short list of variables, and never wait for a person.

use deepreef_jail::Spec;

use super::scene::{Run, Scene, sh};

super::tests! {
    keys_are_not_inherited: ALL,
    proxies_come_only_with_network: BOTH,
    pagers_and_editors_do_not_wait: ALL,
}

fn keys_are_not_inherited(mut scene: Scene) {
    for name in ["OPENAI_API_KEY", "ANYTHING", "CARGO_REGISTRY_TOKEN", "SSH_AUTH_SOCK"] {
        scene.set_env(name, "private");
    }
    scene.set_env("PIP_INDEX_URL", "https://user:private@example.com/simple");
    scene.set_env("LC_TIME", "C");
    scene.set_env("WANTED", "yes");
    scene.layout.pass_env.push("WANTED".into());
    let variables = scene.start().passes(&Spec { network: true, ..sh("env") });
    assert!(!variables.contains("private"), "{variables}");
    assert!(variables.contains("LC_TIME=C\n") && variables.contains("WANTED=yes\n"));
}

fn proxies_come_only_with_network(mut scene: Scene) {
    scene.set_env("HTTPS_PROXY", "http://proxy.example.com:3128");
    let (jail, spec) = (scene.start(), sh("echo -n $HTTPS_PROXY"));
    assert_eq!(jail.passes(&spec), "");
    assert_eq!(jail.passes(&Spec { network: true, ..spec }), "http://proxy.example.com:3128");
}

fn pagers_and_editors_do_not_wait(scene: Scene) {
    scene.host("git init -q; git config core.editor 'sleep 90;'; git config core.pager 'sleep 90'");
    let jail = scene.start();
    assert_eq!(jail.passes(&sh("git var GIT_PAGER")), "cat\n");
    jail.fails(&Spec { git_write: true, ..sh("git commit --allow-empty") });
}
