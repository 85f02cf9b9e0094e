//! Providers as the binary reaches them. The wire formats are tested in `host/provider`.

use crate::support::*;

const HELLO: [&str; 3] = ["run", "--trust", "Hello."];

fn bare_config(lab: &Lab, text: &str) {
    put(&lab.state.join("config.toml"), text);
}

#[test]
fn a_passing_fault_is_retried_after_the_time_the_server_asks_for() {
    let lab = Lab::new();
    let busy =
        || Reply::Status(429, "Retry-After: 1\r\n", json!({ "error": { "message": "slow down" } }));
    assert_has(&lab.play(&HELLO, [busy()]).exits(1).stderr, "slow down");

    lab.config("providers.lab.max_retries = 1");
    let run = lab.auto_with(&["--json", "Hello."], [busy()]).ok();
    assert!(run.events_of("retrying")[0]["delay_ms"].as_u64().unwrap() >= 1000);
    assert_eq!(run.requests[0].raw, run.requests[1].raw);
}

#[test]
fn a_silent_server_is_given_up_on_after_the_idle_timeout() {
    let lab = Lab::new();
    lab.config("providers.lab.idle_timeout = 1");
    assert_eq!(
        lab.auto_with(&["--json", "Hello."], [Reply::Hang(Vec::new())]).exits(1).ending()["status"],
        "failed"
    );
}

#[test]
fn errors_name_the_cause_and_never_hold_the_key() {
    let lab = Lab::new();
    let run = lab.play(&HELLO, [error(401, &format!("the key {KEY} is wrong"))]).exits(1);
    assert_has(&run.requests[0].headers, &format!("Bearer {KEY}"));
    assert_has(&run.stderr, "LAB_KEY");
    assert_lacks(
        &(run.stderr + &std::fs::read_to_string(lab.session_file("events.jsonl")).unwrap()),
        KEY,
    );
    assert_has(&lab.run(lab.command(&HELLO).env_remove("LAB_KEY")).exits(2).stderr, "set LAB_KEY");
}

#[test]
fn a_key_comes_from_a_command_or_from_login_and_goes_only_to_its_origin() {
    let lab = Lab::new();
    let config = |url: &str, more: &str| {
        bare_config(
            &lab,
            &format!(
                "agents.worker.model = 'own/m'\n[providers.own]\nbase_url = '{url}'\ncontext_window = 9000\n{more}"
            ),
        )
    };
    config(&lab.server.url(), "api_key_command = 'echo from-command; echo second line'");
    assert_has(&lab.deepreef(&HELLO).ok().requests[0].headers, "Bearer from-command\r\n");

    config(&lab.server.url(), "");
    assert_lacks(&lab.piped(&["login", "own"], b"from-login\r\n").ok().stdout, "from-login");
    assert_eq!(lab.mode("../home/.deepreef/keys.json"), 0o600);
    assert_eq!(lab.mode("../home/.deepreef"), 0o700);
    assert_has(&lab.deepreef(&HELLO).ok().requests[0].headers, "Bearer from-login\r\n");

    let other = Server::start();
    config(&other.url(), "");
    lab.deepreef(&HELLO).ok();
    assert_lacks(&other.requests()[0].headers, "from-login");
    lab.deepreef(&["login", "own", "--remove"]).ok();
    assert_lacks(&lab.text("../home/.deepreef/keys.json"), "from-login");
}

#[test]
fn with_no_model_named_a_key_in_the_environment_picks_deepseek_flash_without_thinking() {
    let lab = Lab::new();
    bare_config(
        &lab,
        &format!(
            "discovery.servers = {{}}\n[providers.deepseek]\nbase_url = '{}'\napi_key_env = 'DEEPSEEK_API_KEY'",
            lab.server.url()
        ),
    );
    let run = lab.run(lab.command(&HELLO).env("DEEPSEEK_API_KEY", KEY)).ok();
    assert_eq!(run.requests[0].body["model"], "deepseek-flash");
    assert_eq!(run.requests[0].body["thinking"]["type"], "disabled");
    assert_has(&run.stderr, "$0.0");
}

#[test]
fn with_no_key_a_local_server_is_found_and_asked_for_its_window() {
    let lab = Lab::new();
    lab.server.page("/v1/models", json!({ "data": [{ "id": "tiny" }] }));
    lab.server.page("/props", json!({ "default_generation_settings": { "n_ctx": 4096 } }));
    bare_config(&lab, &format!("discovery.servers.llamacpp = '{}'", lab.server.url()));
    let run = lab.deepreef(&HELLO).ok();
    assert_has(&run.stderr, "llamacpp/tiny");
    assert!((2000..4096).contains(&run.requests[0].body["max_tokens"].as_u64().unwrap()));
    assert_has(&lab.deepreef(&["models"]).ok().stdout, "llamacpp/tiny");
}

#[test]
fn with_nothing_to_find_it_says_what_to_do_and_never_picks_a_free_gateway() {
    let lab = Lab::new();
    bare_config(
        &lab,
        &format!("discovery.servers = {{}}\nproviders.kilo.base_url = '{}'", lab.server.url()),
    );
    assert_has(
        &lab.run(lab.command(&HELLO).env("KILO_API_KEY", KEY)).exits(2).stderr,
        "DEEPSEEK_API_KEY",
    );
    assert_eq!(lab.server.visits(), 0);
}

#[test]
fn each_role_has_its_own_thinking_level_in_the_providers_dialect() {
    let lab = Lab::new();
    lab.config("providers.lab.dialect = 'deepseek'\nagents.supervisor = { model = 'lab/boss', thinking = 'max' }");
    lab.server.script("boss", [plan(&[]), approve("f")]);
    let run = lab.auto_with(&["Do it."], [write("f", "x")]).ok();
    assert_eq!(run.of("boss")[0].body["reasoning_effort"], "max");
    assert_eq!(run.of("worker")[0].body["thinking"]["type"], "disabled");
}

#[test]
fn a_model_profile_sets_the_window_the_output_cap_and_the_price() {
    let lab = Lab::new();
    lab.config("[models.'lab/worker']\nmax_output = 777\nprice = { input = 0, cached = 1000, output = 100000 }");
    let run = lab.auto_with(&["--json", "Hello."], []).ok();
    assert_eq!(run.requests[0].body["max_tokens"], 777);
    assert!(
        (run.ending()["receipt"]["usage"]["worker"]["cost"].as_f64().unwrap() - 1.1).abs() < 1e-9
    );

    lab.config("models.'lab/worker'.context_window = 3000");
    assert!(lab.deepreef(&HELLO).ok().requests[0].body["max_tokens"].as_u64().unwrap() < 3000);
}

#[test]
fn images_reach_a_model_that_takes_them() {
    let lab = Lab::new();
    lab.file("shot.png", b"\x89PNG\r\n\x1a\n").file("notes.png", "text");
    assert_has(
        &lab.auto_with(&["--image", "shot.png", "Look."], []).ok().requests[0].raw,
        "data:image/png;base64,iVBORw0KGgo=",
    );
    assert_has(&lab.auto_with(&["--image", "notes.png", "Look."], []).exits(2).stderr, "not a PNG");
}

#[test]
fn a_proxy_is_taken_from_the_usual_variable() {
    let lab = Lab::new();
    lab.config("providers.lab.base_url = 'http://model.invalid/v1'");
    let run = lab
        .run(lab.command(&HELLO).env("http_proxy", format!("http://127.0.0.1:{}", lab.server.port)))
        .ok();
    assert!(run.requests[0].headers.starts_with("POST http://model.invalid/v1/chat/completions"));
}

#[test]
fn models_and_doctor_ask_each_endpoint() {
    let lab = Lab::new();
    assert_has(&lab.deepreef(&["doctor"]).exits(1).stdout, "✗ lab");
    lab.server.page(
        "/v1/models",
        json!({ "data": [{ "id": "a", "max_model_len": 8192 }, { "id": "b" }] }),
    );
    assert_eq!(lab.deepreef(&["models", "lab"]).ok().stdout, "lab/a\t8192 tokens\nlab/b\n");
    assert_has(&lab.deepreef(&["doctor"]).ok().stdout, "2 model(s)");
}

/// Run it with `DEEPREEF_TEST_URL=http://127.0.0.1:8080/v1 cargo test --workspace real_model -- --ignored`.
#[test]
#[ignore = "needs a llama.cpp server"]
fn a_real_model_calls_a_tool_and_its_prompt_stays_cached() {
    let lab = Lab::new();
    let url = std::env::var("DEEPREEF_TEST_URL").unwrap();
    bare_config(&lab, &format!("discovery.servers.llamacpp = '{url}'\njail.accept = 'none'"));
    lab.file("notes.txt", "The password is walrus.\n");
    let trace = lab.root.join("trace");
    let run = lab.auto_flags(&[
        "--json",
        "--max-steps",
        "3",
        "--trace",
        trace.to_str().unwrap(),
        "--trace-requests",
        "Call read_file on notes.txt, then tell me the password.",
    ]);

    assert_has(&std::fs::read_to_string(trace).unwrap(), "max_tokens");
    assert!(
        run.events_of("tool_finished").iter().any(|result| result["error"].is_null()),
        "{}",
        run.stdout
    );
    let usage: Vec<_> =
        run.events_of("usage_recorded").into_iter().map(|event| event["usage"].clone()).collect();
    println!("{usage:#?}\n{}", run.ending());
    assert!(usage.len() >= 2);
    for pair in usage.windows(2) {
        assert!(
            pair[1]["cached_tokens"].as_f64().unwrap()
                >= 0.9 * pair[0]["input_tokens"].as_f64().unwrap()
        );
    }
}
