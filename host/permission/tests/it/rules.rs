use super::*;

#[test]
fn a_rule_prints_as_it_was_written() {
    for text in
        ["web_fetch", "docs__*", "run_command(git push)", "read(a (1).txt)", "host(*.a.org)"]
    {
        assert_eq!(rules(&[text])[0].to_string(), text);
    }
}

#[test]
fn a_bad_rule_names_its_fault() {
    for (text, cause) in [
        ("", "must start with a tool"),
        ("git push", "must start with a tool"),
        ("run_command(git push", "does not end with `)`"),
        ("run_command()", "empty"),
        ("run_command(git *)", "no wildcard"),
        ("command(a && b)", "one command"),
        ("edit_file(src/[a)", "unclosed character class"),
        ("read(!a)", "negated"),
        ("read(../a)", "cannot leave"),
        ("web_fetch(https://example.com)", "no scheme"),
    ] {
        let error = text.parse::<Rule>().unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn only_a_rule_without_a_pattern_denies_a_whole_tool() {
    let policy = policy(Mode::Auto, &[], &["web_fetch", "docs__*", "run_command(ls)", "*a*b*c"]);
    for tool in ["web_fetch", "docs__search", "abc", "xaxbxc"] {
        assert!(policy.denies_tool(tool), "{tool}");
    }
    for tool in ["run_command", "docs_", "bac", "web_fetch2"] {
        assert!(!policy.denies_tool(tool), "{tool}");
    }
}

#[test]
fn hosts_match_whole_names_in_any_case() {
    let policy = policy(Mode::Auto, &["host(*.example.com)"], &["web_fetch(bad.example.com)"]);
    for (name, expected) in [
        ("docs.example.com", "allow"),
        ("example.com", "ask"),
        ("docs.example.com.test", "ask"),
        ("BAD.example.com.", "deny"),
    ] {
        assert_eq!(
            verdict(&decide(&policy, "other", Effect::Host { name, port: 443, is_named: false })),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_host_with_a_port_is_that_origin_alone() {
    let policy = policy(Mode::Auto, &["host(a.org:80)", "host([::1]:80)", "host(::2)"], &[]);
    for (name, port, is_covered) in [
        ("a.org", 80, true),
        ("a.org", 81, false),
        ("[::1]", 80, true),
        ("[::1]", 81, false),
        ("[::2]", 81, true),
    ] {
        let decision = decide(&policy, "other", Effect::Host { name, port, is_named: false });
        let seen = [verdict(&decision) == "allow", policy.names_host(name, port)];
        assert_eq!(seen, [is_covered; 2], "{name} {port}");
    }
}

#[test]
fn a_grant_bounds_every_effect_and_its_denial_names_the_line() {
    let grant = Grant {
        read: vec!["src".into()],
        write: vec!["./docs/".into()],
        programs: vec!["git".into()],
        network: false,
        hosts: Vec::new(),
    };
    let decide = |effect: Effect<'_>| {
        policy(Mode::Auto, &[], &[]).decide(&Request {
            tool: "t",
            grant: &grant,
            read_only: false,
            effect,
        })
    };
    let [status, commit, make] =
        [["git", "status"], ["git", "commit"], ["make", "all"]].map(|it| it.map(String::from));
    let argv = |argv, network, unconfined| Effect::Command {
        program: Program::Argv(argv),
        network,
        unconfined,
    };
    for effect in [
        Effect::Read { path: "src/a", is_secret: false },
        Effect::Write { paths: &[plain("docs/a")] },
        argv(&status, false, false),
    ] {
        assert_eq!(verdict(&decide(effect)), "allow", "{effect:?}");
    }
    for (effect, line) in [
        (Effect::Read { path: "src2/a", is_secret: false }, r#"read = ["src2/a"]"#),
        (Effect::Write { paths: &[plain("src/a")] }, r#"write = ["src/a"]"#),
        (shell("git status"), r#"programs = ["*"]"#),
        (argv(&make, false, false), r#"programs = ["make"]"#),
        (argv(&commit, false, false), r#"write = ["."]"#),
        (argv(&status, true, false), "network = true"),
        (argv(&status, false, true), "may not leave the jail"),
    ] {
        let Decision::Deny { reason } = decide(effect) else { panic!("{effect:?} was not denied") };
        assert!(reason.contains(line), "{reason}");
    }
}
