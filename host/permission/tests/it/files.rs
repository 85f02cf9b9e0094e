use deepreef_protocol::Scope;

use super::*;

fn write(policy: &Policy, tool: &str, paths: &[WrittenPath]) -> Decision {
    decide(policy, tool, Effect::Write { paths })
}

fn read(policy: &Policy, tool: &str, path: &str, is_secret: bool) -> Decision {
    let decision = decide(policy, tool, Effect::Read { path, is_secret });
    assert_eq!(
        policy.may_read(tool, &total_grant(), path, is_secret),
        verdict(&decision) == "allow"
    );
    decision
}

#[test]
fn reads_are_free_and_edits_follow_the_mode() {
    assert_eq!(
        by_mode(|mode| read(&policy(mode, &[], &[]), "read_file", "a", false)),
        ["allow"; 4]
    );
    let edit = |mode| write(&policy(mode, &[], &[]), "edit_file", &[plain("a")]);
    assert_eq!(by_mode(edit), ["ask", "allow", "deny", "allow"]);

    let Decision::Ask { scopes, remember, .. } = edit(Mode::Ask) else { panic!() };
    assert_eq!(scopes, [Scope::Once, Scope::Run, Scope::Session]);
    let later = Policy { remembered: remember, ..policy(Mode::Ask, &[], &[]) };
    assert_eq!(verdict(&write(&later, "write_file", &[plain("b/.c")])), "allow");
}

#[test]
fn a_read_only_tool_never_writes() {
    let effect = Effect::Write { paths: &[plain("a")] };
    let request = Request { tool: "t", grant: &total_grant(), read_only: true, effect };
    assert_eq!(by_mode(|mode| policy(mode, &["*"], &[]).decide(&request)), ["deny"; 4]);
}

#[test]
fn the_repository_and_the_project_config_are_never_written() {
    let policy = policy(Mode::Auto, &["write", "write(.git/config)"], &[]);
    for path in [".git", ".git/config", "a/.GIT/x", ".deepreef/config.toml", "a/b/.DeepReef"] {
        assert_eq!(verdict(&write(&policy, "write_file", &[plain("a"), plain(path)])), "deny");
    }
    assert_eq!(verdict(&write(&policy, "write_file", &[plain(".gitignore")])), "allow");
}

#[test]
fn a_secret_needs_a_rule_that_spells_its_name() {
    for rule in ["read_file", "read", "*", "read(**)", "read(app)", "read(app/*)", "read(.*)"] {
        assert_eq!(
            by_mode(|mode| read(&policy(mode, &[rule], &[]), "read_file", "app/.env", true)),
            ["deny"; 4]
        );
    }
    for rule in ["read_file(.env)", "read(app/.env)", "read(*/.env)"] {
        let decide = |mode| read(&policy(mode, &[rule], &[]), "read_file", "app/.env", true);
        assert_eq!(by_mode(decide), ["allow", "allow", "allow", "deny"]);
    }
    let secret = [WrittenPath { is_secret: true, ..plain(".env") }];
    for (rule, expected) in
        [("read(.env)", "deny"), ("write(**)", "deny"), ("write(.env)", "allow")]
    {
        assert_eq!(
            verdict(&write(&policy(Mode::Ask, &[rule], &[]), "edit_file", &secret)),
            expected
        );
    }
}

#[test]
fn a_hard_link_that_may_lead_outside_always_asks() {
    let linked = [WrittenPath { linked_outside: true, ..plain("a") }];
    let decide = |mode| write(&policy(mode, &["write(a)"], &[]), "edit_file", &linked);
    assert_eq!(by_mode(decide), ["ask once", "ask once", "deny", "allow"]);
}

#[test]
fn globs_mean_what_they_mean_in_gitignore() {
    for (glob, matching, other) in [
        ("*.lock", "a/b.lock", "a.locks"),
        ("build", "a/build/x", "a/builder"),
        ("build/", "a/build/x", "a/build"),
        ("/top", "top/x", "a/top"),
        ("./top", "top", "a/top"),
        ("src/*.rs", "src/a.rs", "src/b/a.rs"),
        ("src/**", "src/b/a.rs", "lib/src/a.rs"),
    ] {
        let policy = policy(Mode::Auto, &[], &[&format!("read({glob})")]);
        assert_eq!(verdict(&read(&policy, "t", matching, false)), "deny", "{glob}");
        assert_eq!(verdict(&read(&policy, "t", other, false)), "allow", "{glob}");
    }
}

#[test]
fn a_denied_path_is_denied_to_every_tool_with_that_effect() {
    let policy = policy(Mode::Auto, &[], &["edit_file(x)", "read_file(./y)", "write_file"]);
    assert_eq!(verdict(&write(&policy, "apply_patch", &[plain("a"), plain("x")])), "deny");
    assert_eq!(verdict(&read(&policy, "search_files", "y", false)), "deny");
    assert_eq!(verdict(&read(&policy, "read_file", "x", false)), "allow");
    assert_eq!(verdict(&write(&policy, "edit_file", &[plain("a")])), "allow");
    assert_eq!(Vec::from_iter(policy.denied_reads()), ["/y"]);
    assert_eq!(Vec::from_iter(policy.denied_writes()), ["x"]);
}

#[test]
fn an_ask_rule_on_an_editing_tool_does_not_ask_about_its_read() {
    let policy = Policy { ask: rules(&["edit_file"]), ..policy(Mode::Auto, &[], &[]) };
    assert_eq!(verdict(&read(&policy, "edit_file", "a", false)), "allow");
    assert_eq!(verdict(&write(&policy, "edit_file", &[plain("a")])), "ask once");
}

#[test]
fn every_path_must_be_allowed_and_an_ask_rule_outranks_an_allow_rule() {
    let policy =
        Policy { ask: rules(&["write_file(*.sql)"]), ..policy(Mode::Ask, &["write(src/**)"], &[]) };
    for (path, expected) in [("src/b", "allow"), ("b", "ask"), ("src/b.sql", "ask once")] {
        assert_eq!(
            verdict(&write(&policy, "apply_patch", &[plain("src/a"), plain(path)])),
            expected
        );
    }
}
