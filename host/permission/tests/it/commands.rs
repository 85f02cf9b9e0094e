use deepreef_permission::Access;

use super::*;

fn online(line: &str) -> Effect<'_> {
    Effect::Command { program: Program::Shell(line), network: true, unconfined: false }
}

fn access(decision: Decision) -> Option<Access> {
    match decision {
        Decision::Allow { access, .. } | Decision::Ask { access, .. } => Some(access),
        Decision::Deny { .. } => None,
    }
}

#[test]
fn the_modes_table() {
    let outside =
        Effect::Command { program: Program::Shell("ls"), network: false, unconfined: true };
    let (ro, rw, git) = (Some(Access::ReadOnly), Some(Access::Write), Some(Access::GitWrite));
    for (effect, verdicts, accesses) in [
        (shell("git status"), ["allow"; 4], [ro, rw, ro, rw]),
        (shell("make"), ["ask", "allow", "allow", "allow"], [rw, rw, ro, rw]),
        (shell("echo x > note.txt"), ["ask once", "allow", "allow", "allow"], [rw, rw, ro, rw]),
        (shell("git -C a commit -m x"), ["ask", "ask", "deny", "deny"], [git, git, None, None]),
        (online("npm install"), ["ask", "ask", "ask", "deny"], [rw, rw, ro, None]),
        (outside, ["ask once", "ask once", "deny", "deny"], [rw, rw, None, None]),
    ] {
        let decide = |mode| decide(&policy(mode, &[], &[]), "run_command", effect);
        assert_eq!(by_mode(decide), verdicts, "{effect:?}");
        assert_eq!(Mode::ALL.map(decide).map(access), accesses, "{effect:?}");
    }
    let generous = policy(Mode::Auto, &["*", "network", "command(ls)", "network(ls)"], &[]);
    assert_eq!(verdict(&decide(&generous, "run_command", outside)), "ask once");
}

#[test]
fn a_weaker_jail_asks_until_it_is_accepted() {
    let (weak, none) =
        (|accepted| Confinement::Weak { accepted }, |accepted| Confinement::None { accepted });
    for (confinement, line, expected) in [
        (weak(false), "make", ["ask once", "ask once", "ask once", "allow"]),
        (weak(false), "ls", ["ask once", "ask once", "ask once", "allow"]),
        (weak(true), "make", ["allow"; 4]),
        (none(false), "make", ["ask once", "ask once", "deny", "deny"]),
        (none(false), "ls", ["ask once", "ask once", "ask once", "deny"]),
        (none(true), "make", ["allow", "allow", "deny", "deny"]),
        (none(true), "ls", ["allow", "allow", "allow", "deny"]),
    ] {
        let decide =
            |mode| run(&Policy { confinement, ..policy(mode, &["command(make)"], &[]) }, line);
        assert_eq!(by_mode(decide), expected, "{confinement:?} {line}");
    }
}

#[test]
fn a_read_only_role_gets_a_read_only_jail() {
    let decide = |effect| {
        let request = Request { tool: "t", grant: &total_grant(), read_only: true, effect };
        access(policy(Mode::Auto, &["command(git)"], &[]).decide(&request))
    };
    assert_eq!(decide(shell("make")), Some(Access::ReadOnly));
    assert_eq!(decide(shell("git commit")), None);
}

#[test]
fn git_and_the_network_go_only_to_lines_that_are_wholly_covered() {
    let allow = ["run_command", "command(git add)", "command(git commit)", "network(npm install)"];
    let policy = policy(Mode::Auto, &allow, &[]);
    for (effect, expected) in [
        (
            shell("git add . && git commit -m \"$(cat <<'E'\nFix (it)\nE\n)\" && git status"),
            "allow",
        ),
        (shell("git add . && make"), "ask"),
        (shell("git stash"), "ask"),
        (shell("git add . && echo x > .git/HEAD"), "ask once"),
        (shell("git -c core.editor=x commit"), "ask once"),
        (shell("GIT_DIR=x git commit"), "ask once"),
        (shell("git rebase -x make main"), "ask once"),
        (online("cd a && npm install 2>&1 | tail"), "allow"),
        (online("npm install && curl x"), "ask"),
        (online("npm install; cat </dev/tcp/x/1"), "ask once"),
        (online("git commit"), "ask"),
        (online("ls"), "ask once"),
    ] {
        assert_eq!(verdict(&decide(&policy, "run_command", effect)), expected, "{effect:?}");
    }
}

#[test]
fn a_denied_network_leaves_the_command_itself_alone() {
    let policy = policy(Mode::Auto, &["network"], &["network(curl)"]);
    for (effect, expected) in
        [(online("curl x"), "deny"), (shell("curl x"), "allow"), (online("wget x"), "allow")]
    {
        assert_eq!(verdict(&decide(&policy, "run_command", effect)), expected, "{effect:?}");
    }
}

#[test]
fn a_lasting_yes_covers_one_job() {
    for (line, expected) in [
        ("cargo test --lib | tail -5", &["command(cargo test)"][..]),
        ("npm run build && pytest -x", &["command(npm run build)", "command(pytest)"]),
        ("timeout 60 python3 -m pytest a", &["command(python3 -m pytest)"]),
        ("bash scripts/ci.sh", &["command(bash scripts/ci.sh)"]),
        ("sh -c 'make lint'", &["command(make lint)"]),
        ("./gradlew test", &["command(./gradlew test)"]),
        ("python3.12 -c 'print(1)'", &[]),
        ("uv run python", &[]),
        ("npm run $job", &[]),
        ("node", &[]),
        ("sudo make install", &[]),
        ("/usr/bin/env make", &[]),
        ("export A=1 && make", &[]),
    ] {
        let mut policy = policy(Mode::Ask, &[], &[]);
        let Decision::Ask { remember, .. } = run(&policy, line) else {
            panic!("{line} did not ask")
        };
        assert_eq!(remember, rules(expected), "{line}");
        policy.remembered = remember;
        assert_eq!(verdict(&run(&policy, line)) == "allow", !expected.is_empty(), "{line}");
    }
}
