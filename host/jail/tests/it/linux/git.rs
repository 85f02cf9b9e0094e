//! Git works, and cannot be made to run code for the user later.

use deepreef_jail::Spec;

use super::scene::{Run, Scene, paths, sh};

super::tests! {
    git_reads_work: BOTH,
    users_git_config_is_followed: BOTH,
    git_folder_is_read_only: NAMESPACES,
    git_write_commits: BOTH,
    git_write_keeps_config_and_hooks_read_only: NAMESPACES,
    configured_hooks_are_read_only: NAMESPACES,
    worktree_commits_only_with_git_write: BOTH,
    worktree_keeps_shared_config_read_only: NAMESPACES,
    subfolder_of_a_repository_works: BOTH,
    forged_git_file_opens_nothing: BOTH,
    submodules_and_nested_repositories_are_read_only: NAMESPACES,
}

const INIT: &str = "git init -q; echo one > f; git add .; git commit -qm first";

fn committing(line: &str) -> Spec {
    Spec { git_write: true, ..sh(line) }
}

fn git_reads_work(scene: Scene) {
    scene.host(&format!("{INIT}; echo two > f"));
    let line = "git status --short && git diff | tail -1 && git log --format=%s";
    let output = scene.start().passes(&Spec { write: Vec::new(), ..sh(line) });
    assert_eq!(output, " M f\n+two\nfirst\n");
}

fn users_git_config_is_followed(scene: Scene) {
    scene.write("../.gitconfig", "[include]\npath = ~/work/git\n");
    scene.write("../work/git", "[user]\nname = included\n");
    assert_eq!(scene.start().passes(&sh("git config user.name")), "included\n");
}

fn git_folder_is_read_only(scene: Scene) {
    scene.host(INIT);
    let jail = scene.start();
    for line in ["git commit --allow-empty -m x", "echo x > .git/hooks/pre-commit", "mv .git g"] {
        jail.fails(&sh(line));
    }
    jail.fails(&Spec { write: paths(&[".git/hooks"]), ..sh("echo x > .git/hooks/pre-commit") });
}

fn git_write_commits(scene: Scene) {
    let jail = scene.start();
    scene.host(INIT);
    let before = scene.host("ls -A .git");
    assert!(
        jail.fails(&committing("echo two > f; git commit -a")).contains("empty commit message")
    );
    jail.passes(&committing("git commit -am second"));
    assert_eq!(scene.host("git log --format=%s; git status --short"), "second\nfirst\n");
    assert_eq!(scene.host("ls -A .git"), before);
}

fn git_write_keeps_config_and_hooks_read_only(scene: Scene) {
    scene.host(&format!("{INIT}; rm -rf .git/hooks"));
    let before = scene.host("ls -A .git; cat .git/config");
    let jail = scene.start();
    let attempts = [
        "git config core.fsmonitor x",
        "mkdir -p .git/hooks && echo x > .git/hooks/pre-commit",
        "echo x > .git/commondir",
        "echo x > .git/config.worktree",
        "mkdir -p .git/modules/m",
        "mkdir -p .git/worktrees/w",
        "mv .git/config .git/c",
        "mv .git g",
    ];
    for line in attempts {
        jail.fails(&committing(line));
    }
    assert_eq!(scene.host("ls -A .git; cat .git/config"), before);
}

fn configured_hooks_are_read_only(scene: Scene) {
    scene.host(&format!(
        "{INIT}; git config core.hooksPath tools/hooks; git config include.path ../shared"
    ));
    let jail = scene.start();
    jail.fails(&sh("mkdir -p tools/hooks && echo x > tools/hooks/pre-commit"));
    jail.fails(&sh("echo x > shared"));
    jail.passes(&sh("git status"));
    assert_eq!(scene.host("ls"), "f\n");
}

fn in_worktree(mut scene: Scene) -> Scene {
    scene.host(&format!("{INIT}; git worktree add -q ../tree"));
    scene.layout.workspace = scene.layout.home.join("tree");
    scene
}

fn worktree_commits_only_with_git_write(scene: Scene) {
    let scene = in_worktree(scene);
    let jail = scene.start();
    assert_eq!(jail.passes(&sh("echo two > f; git status --short")), " M f\n");
    jail.fails(&sh("git commit -am second"));
    jail.fails(&sh("cat ../project/f"));
    jail.passes(&committing("git commit -am second"));
    assert_eq!(scene.host("git log --format=%s"), "second\nfirst\n");
}

fn worktree_keeps_shared_config_read_only(scene: Scene) {
    let scene = in_worktree(scene);
    let jail = scene.start();
    for name in
        ["config", "hooks/pre-commit", "worktrees/tree/commondir", "worktrees/tree/config.worktree"]
    {
        jail.fails(&committing(&format!("echo x >> ../project/.git/{name}")));
    }
    jail.fails(&committing("echo x > .git"));
}

fn subfolder_of_a_repository_works(mut scene: Scene) {
    scene.write("app/main", "code\n");
    scene.write("lib/code", "code\n");
    scene.write(".gitignore", ".env\n");
    scene.write("lib/.env", "KEY=1");
    scene.host(INIT);
    scene.layout.workspace = scene.path("app");
    let jail = scene.start();
    let line = "echo two > main; touch new; git status --short && git diff | tail -1 && git log --format=%s";
    assert_eq!(jail.passes(&sh(line)), " M main\n?? new\n+two\nfirst\n");
    for line in ["echo x > ../f", "cat ../lib/.env", "git commit -am second"] {
        jail.fails(&sh(line));
    }
    jail.fails(&Spec { read: paths(&["new"]), write: Vec::new(), ..sh("cat ../f || git show :f") });
    jail.passes(&committing("git commit -am second"));
    assert_eq!(scene.host("git show --format= --name-status"), "M\tapp/main\n");
}

fn forged_git_file_opens_nothing(scene: Scene) {
    scene.host(&format!("mkdir ../other; cd ../other; {INIT}"));
    scene.write(".git", "gitdir: ../other/.git\n");
    scene.start().fails(&committing("cat ../other/.git/HEAD"));
}

fn submodules_and_nested_repositories_are_read_only(scene: Scene) {
    scene.host(&format!("{INIT}; (mkdir -p deep/nested; cd deep/nested; {INIT})"));
    scene.host("git -c protocol.file.allow=always submodule add -q ./deep/nested libs/sub");
    let jail = scene.start();
    jail.passes(&sh("rm .gitmodules; echo two > libs/sub/f"));
    jail.passes(&committing("git -C libs/sub commit -am second"));
    let attempts = [
        "echo x > libs/sub/.git",
        "mv libs l",
        "echo x >> .git/modules/libs/sub/config",
        "echo x >> deep/nested/.git/config",
        "mv deep d",
    ];
    for line in attempts {
        jail.fails(&Spec { protect: paths(&["deep/nested/.git"]), ..committing(line) });
    }
}
