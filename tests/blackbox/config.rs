use crate::support::*;

#[test]
fn a_bad_key_or_value_is_an_error_with_file_and_line() {
    let lab = Lab::new();
    for (line, cause) in [
        ("permissions.mod = 'ask'", "unknown field `mod`"),
        ("permissions.mode = 'wild'", "read-only"),
        ("permissions.deny = ['run_command(']", "run_command("),
        ("agents.worker.model = 'bare'", "PROVIDER/MODEL"),
        ("providers.p.base_url = 'localhost:8080'", "http://"),
        ("providers.p.context_window = 0", "nonzero"),
        ("providers.p.api_key_env = 'sk-pasted-0123456789'", "deepreef login"),
        ("providers.p.api_key = 'sk-pasted-0123456789'", "api_key_env"),
        ("jail.read = ['relative']", "starts with /"),
        ("not toml", ""),
        (r"permissions.deny = ['read(keys\prod.txt)']", "not by a backslash"),
        ("permissions.mode = “ask”", "curly quote"),
        ("permissions.mode\u{a0}= 'ask'", "no-break space"),
    ] {
        put(&lab.state.join("config.toml"), format!("# one\n\n{line}\n"));
        for command in [&["config", "validate"][..], &["run", "x"]] {
            let stderr = lab.deepreef(command).exits(2).stderr;
            assert_has(&stderr, "config.toml:3: ");
            assert_has(&stderr, cause);
            assert_lacks(&stderr, "sk-pasted");
        }
    }
    put(&lab.state.join("config.toml"), "format = 2\nfuture = true");
    assert_has(&lab.deepreef(&["config", "validate"]).exits(2).stderr, "upgrade");
}

#[test]
fn a_config_saved_on_windows_is_the_same_config() {
    let lab = Lab::new();
    let print = |bytes: &[u8]| {
        put(&lab.state.join("config.toml"), bytes);
        lab.deepreef(&["config", "print"]).ok().stdout
    };
    let clean = print("[workflow]\nchecks = ['échec']\n".as_bytes());
    let windows = "\u{feff}[workflow]\r\nchecks = ['échec']\r\n";
    assert_has(&clean, "échec");
    assert_eq!(print(windows.as_bytes()), clean);
    assert_eq!(
        print(&windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        clean
    );
}

#[test]
fn print_shows_the_layers_merged_and_no_secret() {
    let lab = Lab::new();
    lab.config("permissions.deny = ['a']\nworkflow.rounds = 2\n[providers.p]\nbase_url = 'https://me:hush1@example.invalid/v1?key=hush2'\napi_key_command = 'echo hush3'");
    lab.file(
        ".deepreef/config.toml",
        "permissions.deny = ['b']\nworkflow.rounds = 3\nworkflow.checks = ['true']",
    );
    let print = |flags: &[&str]| {
        serde_json::from_str::<Value>(
            &lab.deepreef(&[&["config", "print", "--json"], flags].concat()).ok().stdout,
        )
        .unwrap()
    };

    assert_eq!(print(&[])["workflow"]["rounds"], 2);
    let merged = print(&["--trust"]);
    assert_eq!(
        (&merged["permissions"]["deny"], &merged["workflow"]["rounds"]),
        (&json!(["a", "b"]), &json!(3))
    );
    assert_lacks(&(merged.to_string() + &lab.deepreef(&["config", "print"]).ok().stdout), "hush");
}

#[test]
fn every_template_is_valid_and_none_overwrites() {
    for (template, key, value) in [
        ("local-first", "/agents/worker/harness", json!("strict")),
        ("safe-readonly", "/permissions/mode", json!("read-only")),
        ("autonomous-coding", "/workflow/rounds", json!(10)),
    ] {
        for which in [&[][..], &["--project"]] {
            let lab = Lab::new();
            std::fs::remove_dir_all(&lab.state).unwrap();
            let init = [&["config", "init", "--template", template], which].concat();
            lab.deepreef(&init).ok();
            let printed = lab.deepreef(&["config", "print", "--json", "--trust"]).ok();
            assert_eq!(
                serde_json::from_str::<Value>(&printed.stdout).unwrap().pointer(key),
                Some(&value)
            );
            assert_eq!(printed.stderr, "");
            assert_has(&lab.deepreef(&init).exits(2).stderr, "exists");
        }
    }
}

#[test]
fn path_follows_deepreef_home_and_edit_checks_what_was_saved() {
    let lab = Lab::new();
    let elsewhere = lab.root.join("elsewhere");
    let run = |arguments: &[&str], editor: &str| {
        lab.run(lab.command(arguments).env("DEEPREEF_HOME", &elsewhere).env("EDITOR", editor))
    };
    assert_eq!(
        run(&["config", "path"], "").ok().stdout,
        format!("{}/config.toml\n", elsewhere.display())
    );
    run(&["config", "edit"], "echo 'undo.max_size_mb = 5' >>").ok();
    assert_has(
        &run(&["config", "edit"], "echo 'oops = 1' >>").exits(2).stderr,
        "unknown field `oops`",
    );
}

#[test]
fn a_plugins_settings_are_faulted_with_file_and_line() {
    let lab = Lab::new();
    let validate = |line: &str| {
        put(&lab.state.join("config.toml"), format!("\n\n{line}"));
        lab.deepreef(&["config", "validate"])
    };
    let stderr = validate("settings.web.search_url = 'example.invalid'").exits(2).stderr;
    assert_has(&stderr, "config.toml:3: settings.web.search_url must start with http://");
    let stderr = validate("settings.webb.search = 'brave'").ok().stderr;
    assert_has(&stderr, "config.toml:3: settings.webb is ignored");
}
