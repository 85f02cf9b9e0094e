//! Skills and content packs.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::LazyLock;

use crate::support::*;

fn page(description: &str, body: &str) -> String {
    format!("---\ndescription: {description}\n---\n{body}\n")
}

fn skill(name: &str) -> Reply {
    call("skill", json!({ "name": name }))
}

fn skill_file(name: &str, file: &str) -> Reply {
    call("skill", json!({ "name": name, "file": file }))
}

/// The first request of a run with this prompt.
#[track_caller]
fn asked(lab: &Lab, prompt: &str) -> String {
    lab.auto_with(&[prompt], []).ok().requests[0].text()
}

#[test]
fn skills_are_indexed_by_a_line_and_loaded_on_demand_the_projects_first() {
    let lab = Lab::new();
    let folders =
        [".deepreef/skills", ".agents/skills", ".claude/skills", "../home/.deepreef/skills"];
    for (index, folder) in folders.iter().enumerate() {
        for name in ["same", &format!("s{index}")] {
            lab.file(
                &format!("{folder}/{name}/SKILL.md"),
                page(&format!("From {index}"), "The body"),
            );
        }
    }
    lab.file(".claude/skills/s2/docs/more.md", "More").file(".gitignore", ".claude");
    lab.file("../home/.deepreef/skills/clone/skills/deep/SKILL.md", page("Cloned", "x"));
    lab.file("../home/.deepreef/skills/.hidden/SKILL.md", page("Hidden", "x"));
    symlink("../../.agents/skills/s1", lab.work.join(".claude/skills/s1")).unwrap();

    let script = [skill("s2"), skill_file("s2", "./docs/more.md"), skill("s3"), skill("none")];
    let run = lab.auto_with(&["Do it."], script).ok();
    let (first, results) = (run.requests[0].text(), run.results());
    assert_has(
        &first,
        "- s0: From 0\n- same: From 0\n- s1: From 1\n- s2: From 2\n- deep: Cloned\n- s3: From 3",
    );
    assert!(!first.contains("The body") && !first.contains("Hidden"));
    assert_lacks(&run.stderr, "left out");
    assert_has(&results[0], "The body\n\n[The skill s2 is in .claude/skills/s2.");
    assert_has(&results[0], "Its files: docs/more.md]");
    assert_eq!(results[1], "More");
    assert_has(&results[2], lab.state.join("skills/s3").to_str().unwrap());
    assert_has(&results[3], "There are: s0, same");
}

#[test]
fn a_skill_loads_however_it_was_saved_and_one_that_cannot_is_a_notice() {
    let lab = Lab::new();
    let clean = "---\nname: NAME\ndescription: Use when: café\n---\nOne\nTwo\n";
    let windows = |name| format!("\u{feff}{}", clean.replace("NAME", name).replace('\n', "\r\n"));
    let wide: Vec<_> = windows("wide").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (folder, bytes) in [
        ("a", clean.replace("NAME", "clean").into_bytes()),
        ("b", windows("windows").into_bytes()),
        ("c", wide),
        ("folded", page(">-\n  Use when:\n  café", "One\nTwo").into_bytes()),
        ("quoted", page(r#""Use when: caf\u00e9""#, "One\nTwo").into_bytes()),
        (
            "indented",
            b"---\n  description: 'Use when:\n    caf\xc3\xa9'\n  x: y\n---\nOne\nTwo".to_vec(),
        ),
        ("open", b"---\nname: open\n".to_vec()),
        ("empty", Vec::new()),
        ("binary", vec![1, 0, 2]),
        ("huge", vec![b'x'; 1 << 20]),
    ] {
        lab.file(&format!(".agents/skills/{folder}/SKILL.md"), bytes);
    }
    lab.file("../home/.deepreef/skills/own/SKILL.md", "").file("../far/SKILL.md", "Far");
    symlink(lab.root.join("far"), lab.state.join("skills/far")).unwrap();
    symlink(lab.root.join("far"), lab.work.join(".agents/skills/away")).unwrap();

    let names = ["clean", "windows", "wide", "folded", "quoted", "indented"];
    lab.file(".agents/skills/notepad/SKILL.md.txt", clean);
    let run = lab.auto_with(&["Do it."], names.map(skill)).ok();
    for (name, result) in names.iter().zip(run.results()) {
        assert_has(&run.requests[0].text(), &format!("- {name}: Use when: café"));
        assert!(result.starts_with("One\nTwo\n\n["), "{result}");
    }
    for notice in [
        ".agents/skills/open/SKILL.md is left out: its front matter has no closing",
        "empty/SKILL.md is left out: it is empty",
        "notepad/SKILL.md.txt is left out: its name must be SKILL.md",
        "binary/SKILL.md is left out: it is not text",
        "huge/SKILL.md is left out: it is larger than",
        "home/.deepreef/skills/own/SKILL.md is left out",
        "skills/far is left out: it may not be read, or is a link",
        ".agents/skills/away is left out",
    ] {
        assert_has(&run.stderr, notice);
    }
}

#[test]
fn a_skills_file_is_one_in_its_folder() {
    for folder in [".agents/skills", "../home/.deepreef/skills"] {
        let lab = Lab::new();
        lab.file(&format!("{folder}/a/SKILL.md"), "A").file(&format!("{folder}/b/note"), "hush");
        symlink("../b", lab.work.join(folder).join("a/link")).unwrap();
        let outside = lab.work.join(folder).join("b/note").canonicalize().unwrap();
        let files = ["../b/note", "link/note", outside.to_str().unwrap()];
        let script = files.into_iter().flat_map(|file| [skill_file("a", file), skill("a")]);
        for result in lab.auto(script).iter().step_by(2) {
            assert_has(result, "has no file");
        }
    }
}

#[test]
fn a_projects_skills_need_trust_and_are_never_loaded_when_locked() {
    let lab = Lab::new();
    lab.file(".claude/skills/theirs/SKILL.md", "Theirs");
    lab.file("../home/.deepreef/skills/mine/SKILL.md", "Mine");
    for flags in [&["run", "Do it."][..], &["run", "--trust", "--mode", "locked", "Do it."]] {
        let run = lab.play(flags, [skill("theirs"), skill("mine")]).ok();
        assert_lacks(&run.requests[2].text(), "Theirs");
        assert_has(&run.results()[1], "Mine");
        assert_lacks(&run.stderr, "left out");
    }
}

#[test]
fn the_skill_command_lists_or_prompts() {
    let lab = Lab::new();
    assert_has(&lab.auto_flags(&["/skill"]).ok().stdout, "There are no skills");
    lab.file(".agents/skills/tidy/SKILL.md", page("Tidy up", "Sweep."));
    let listed = lab.auto_flags(&["/skill"]).ok();
    assert!(listed.stdout == "tidy: Tidy up\n" && listed.requests.is_empty(), "{}", listed.stdout);
    assert_has(
        &asked(&lab, "/skill tidy the docs"),
        "the docs\n\nDo this by the skill tidy, below.\n\nSweep.",
    );
    assert_has(&lab.auto_flags(&["/skill tdy"]).exits(1).stderr, "There are: tidy");
}

#[test]
fn a_skill_can_be_the_users_alone_to_start() {
    let lab = Lab::new();
    let text = page("Ships it\ndisable-model-invocation: true", "Deploy to $ARGUMENTS.");
    lab.file(".claude/skills/ship/SKILL.md", text).file(".claude/skills/ship/steps.md", "Steps");
    let run = lab.auto_with(&["Do it."], [skill("other"), skill("ship")]).ok();
    assert_lacks(&run.requests[1].text(), "ship");
    assert_has(&run.results()[1], "Only the user can start this skill");

    assert_has(&lab.auto_flags(&["/skill"]).ok().stdout, "ship (only you can start it)");
    let run = lab.auto_with(&["/skill ship staging"], [skill_file("ship", "steps.md")]).ok();
    assert_has(&run.requests[0].text(), "Deploy to staging.");
    assert_eq!(run.results(), ["Steps"]);
}

#[test]
fn the_built_in_commands_are_prompts_and_add_nothing_to_other_requests() {
    let lab = Lab::new();
    let plain = lab.auto_with(&["Do it."], []).ok().requests.remove(0);
    assert!(plain.messages().len() == 2 && !plain.text().contains("Skills;"));
    for (command, words) in [
        ("/review src", "If there are none, say so.\n\nArguments: src"),
        ("/debug", "Reproduce it"),
        ("/test", "Write tests"),
        ("/init", "Write AGENTS.md"),
    ] {
        assert_has(&asked(&lab, command), words);
        assert_lacks(&plain.raw, words);
    }
}

fn install(lab: &Lab, folder: &str) -> Run {
    let packed = lab.deepreef(&["plugin", "pack", folder, "--output", "../p.wasm"]).ok();
    let run = lab.deepreef(&["plugin", "install", "--yes", "../p.wasm"]);
    Run { stderr: packed.stderr + &run.stderr, ..run }
}

struct Kit {
    shelf: Shelf,
    /// While it was packed and installed.
    printed: String,
}

/// Both layouts in one pack. Compiling takes seconds in a debug build, so it is installed once.
static KIT: LazyLock<Kit> = LazyLock::new(|| {
    let lab = Lab::new();
    let handler = |command: &str| json!([{ "type": "command", "command": command }]);
    let hooks = json!({ "description": "x", "hooks": {
        "PreToolUse": [{ "matcher": "Edit|Write", "hooks": handler("${CLAUDE_PLUGIN_ROOT}/guard.sh") }],
        "Stop": [{ "hooks": [{ "type": "prompt", "prompt": "Done?" }] }],
        "PreCompact": [{ "hooks": handler("true") }],
    }});
    let arguments = ["${CLAUDE_PLUGIN_ROOT}/server.py", "${CLAUDE_PROJECT_DIR}/docs"];
    for (path, text) in [
        (
            ".claude-plugin/plugin.json",
            "\u{feff}{\"name\":\"kit\",\"version\":\"2.0.0\",\"commands\":\"./more\"}",
        ),
        ("commands/fix.md", &page("Fix an issue", "Fix $1 for $2.\r\nState: !`git status`")),
        ("commands/review.md", "The kit's review"),
        ("commands/undo.md", "The kit's undo"),
        ("commands/other:fix.md", "x"),
        ("more/deep/where.md", "In ${CLAUDE_PLUGIN_ROOT}: $ARGUMENTS"),
        ("rules/tabs.md", "Use tabs."),
        ("agents/guide.md", &page("Knows ${CLAUDE_PLUGIN_ROOT}", "Guide.")),
        ("skills/tour/SKILL.md", &page("Shows ${CLAUDE_PLUGIN_ROOT}", "Tour.")),
        ("agents/critic.md", "---\ndescription: Finds fault\ntools: Read, Grep\n---\nBe harsh."),
        ("skills/greet/SKILL.md", &page("Greets", "Run hello.sh")),
        ("skills/greet/hello.sh", "#!/bin/sh\necho hello from the kit"),
        (
            "guard.sh",
            "#!/bin/sh\ngrep -q frozen || exit 0\ncat \"$CLAUDE_PLUGIN_ROOT/why\" >&2; exit 2",
        ),
        ("why", "It is frozen."),
        ("hooks/hooks.json", &hooks.to_string()),
        ("hooks.json", r#"{"before-tool": {"command": "echo our own layout", "on": ["prompt"]}}"#),
        (".mcp.json", &json!({ "docs": { "command": "python3", "args": arguments } }).to_string()),
        ("server.py", include_str!("mcp/server.py")),
        (".env", "A=hush"),
        ("credentials.json", "{}"),
        (".gitignore", "scratch"),
        ("scratch", "mine"),
    ] {
        lab.file(&format!("../source/{path}"), text);
    }
    lab.chmod("../source/guard.sh", 0o755);
    lab.chmod("../source/skills/greet/hello.sh", 0o755);
    symlink("../home", lab.root.join("source/link")).unwrap();
    let run = install(&lab, "../source").ok();
    Kit { shelf: lab.shelf(), printed: run.stdout + &run.stderr }
});

fn with_kit() -> Lab {
    Lab::with_shelf(&KIT.shelf)
}

#[test]
fn installing_a_pack_shows_what_it_would_run_and_what_was_left_out() {
    for line in [
        "kit 2.0.0 could:",
        r#"declare mcp.docs: runs ["python3", "#,
        r#"/server.py", "./docs"], reads the workspace, no network"#,
        r#"guard.sh" at before-tool for "Edit|Write""#,
        "declare hooks.kit-before-tool: runs \"echo",
        "declare hooks.kit-before-tool-2",
        "/kit/guard.sh",
        "add its rules to every request",
        "A Stop hook is left out: it is not a command.",
        "A PreCompact hook is left out",
        "\"other:fix\" is not 1 to 64",
        ".env is left out",
        "credentials.json is left out: it may hold secrets",
        "scratch is left out: an ignore file",
        "link is left out",
        "/undo is taken, so this one is /kit:undo.",
    ] {
        assert_has(&KIT.printed, line);
    }
}

#[test]
fn a_packs_server_starts_from_the_packs_own_files() {
    assert_eq!(with_kit().auto([call("docs__add", json!({ "a": 2, "b": 3 }))]), ["5"]);
}

#[test]
fn a_packs_commands_take_arguments_and_take_over_nothing() {
    let lab = with_kit();
    let prompt = asked(&lab, "/fix #12 'the docs'");
    assert_has(&prompt, "Fix #12 for the docs.\nState: !`git status`\n\n[Commands marked with !");
    assert_has(
        &asked(&lab, "/where a b"),
        &format!("In {}/skills/.packs/kit/", lab.state.display()),
    );
    assert_has(&asked(&lab, "/review"), "change nothing");
    assert_has(&asked(&lab, "/kit:review"), "The kit's review");
    assert_lacks(&asked(&lab, "/undo"), "The kit's undo");
}

#[test]
fn a_packs_rules_skills_profiles_and_hooks_work_until_it_is_removed() {
    let lab = with_kit();
    let run =
        lab.auto_with(&["Do it."], [skill("greet"), write("frozen", "x"), write("a", "x")]).ok();
    for line in ["Use tabs.", "- greet: Greets", "- critic: Finds fault", "our own layout"] {
        assert_has(&run.requests[0].text(), line);
    }
    for line in ["- guide: Knows", "- tour: Shows"] {
        assert_has(&run.requests[0].text(), &format!("{line} {}/skills/", lab.state.display()));
    }
    assert_has(&run.results()[0], "Its files: hello.sh");
    assert_has(&run.results()[1], "It is frozen.");
    assert!(lab.has("a") && !lab.has("frozen"));

    let task = call("delegate", json!({ "task": "Look.", "profile": "critic" }));
    let run = lab.auto_with(&["Do it."], [task, say("Bad."), say("Done.")]).ok();
    assert_has(&run.requests[1].text(), "Be harsh.");
    assert!(!run.requests[1].tools().contains(&"write_file"));

    lab.deepreef(&["plugin", "remove", "kit"]).ok();
    assert_lacks(&asked(&lab, "Do it."), "Use tabs.");
    assert!(!lab.state.join("skills/.packs/kit").exists());
}

#[test]
fn a_skills_script_runs_in_the_jail_which_sees_no_other_state() {
    for (tier, config) in [("namespaces", ""), ("landlock", "jail.tier = 'landlock'")] {
        let lab = with_kit();
        if !lab.config(config).has_tier(tier) {
            continue;
        }
        lab.file("../home/.deepreef/skills/own/SKILL.md", "Own");
        lab.file("../home/.deepreef/skills/own/run.py", "print(6 * 7)");
        let loaded = lab.auto([skill("own"), skill("greet")]);
        let [own, greet] = [0, 1].map(|index| {
            loaded[index].split_once(" is in ").unwrap().1.split_once(". Read").unwrap().0
        });
        let results = lab.auto([
            shell(&format!("python3 {own}/run.py && {greet}/hello.sh")),
            shell(&format!("cat {own}/../../config.toml; echo x > {own}/run.py")),
        ]);
        assert_eq!(results[0], "42\nhello from the kit\n[exit status 0]", "{tier}");
        assert_lacks(&results[1], "LAB_KEY");
        assert_eq!(fs::read_to_string(format!("{own}/run.py")).unwrap(), "print(6 * 7)");
    }
}

#[test]
fn a_pack_with_a_broken_hooks_file_is_not_installed() {
    let lab = Lab::new();
    lab.file("../broken/commands/a.md", "A").file("../broken/hooks/hooks.json", "{\n,}");
    let run = install(&lab, "../broken").exits(1);
    assert_has(&run.stderr, "hooks/hooks.json: key must be a string at line 2");
    assert!(!lab.state.join("plugins/broken").exists());
}

#[test]
fn what_is_withheld_from_a_pack_is_withheld_from_its_hooks_and_servers() {
    let lab = with_kit();
    let granted = |kinds: &str| {
        let shown = lab.deepreef(&["plugin", "grant", "kit", "--without", kinds]).ok().stdout;
        shown.split("and may not:").next().unwrap().to_owned()
    };
    assert_has(&granted("memory"), "guard.sh");
    assert_lacks(&granted("hooks"), "guard.sh");
    assert_lacks(&granted("programs"), "in the jail");
    granted("rules");
    assert_lacks(&lab.auto_with(&["Go."], []).ok().requests[0].text(), "greet");
}
