//! Where the code and the keys go when the user has not said.

use std::net::TcpListener;

use super::TOKEN;
use crate::support::*;

/// The lab's server stands in for both hosted providers, and `local` is the only place searched.
fn with_local(lab: &Lab, local: &str) {
    let hosted = |id| {
        format!("providers.{id} = {{ base_url = '{}', api_key_env = '{id}' }}\n", lab.server.url())
    };
    let config =
        [hosted("openai"), hosted("deepseek"), format!("discovery.servers.ollama = '{local}'")];
    put(&lab.state.join("config.toml"), config.concat());
}

fn serving(models: &[&str]) -> Server {
    let server = Server::start();
    let models = Vec::from_iter(models.iter().map(|id| json!({ "id": id })));
    server.page("/v1/models", json!({ "data": models }));
    server
}

fn hello(lab: &Lab, key: &str, flags: &[&str]) -> Run {
    lab.run(lab.command(&[&["run", "Hello."], flags].concat()).env(key, TOKEN))
}

#[test]
fn a_local_server_wins_over_every_key_but_deepseeks() {
    let (lab, local) = (Lab::new(), serving(&["large:120b-cloud", "tiny"]));
    with_local(&lab, &local.url());
    assert_has(&hello(&lab, "openai", &["--json"]).ok().stderr, "this run uses ollama/tiny");
    assert_eq!((local.take_requests().len(), lab.server.visits()), (1, 0));

    let visits = local.visits();
    assert_has(&hello(&lab, "deepseek", &[]).ok().stderr, "this run uses deepseek/");
    assert_eq!(local.visits(), visits);

    with_local(&lab, &serving(&[]).url());
    assert_has(&hello(&lab, "openai", &[]).ok().stderr, "this run uses openai/");
}

#[test]
fn one_that_is_too_busy_to_answer_is_not_passed_over() {
    let (lab, silent) = (Lab::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    with_local(&lab, &format!("http://{}/v1", silent.local_addr().unwrap()));
    assert_has(&hello(&lab, "openai", &[]).exits(2).stderr, "(ollama) is not ready");
    assert_eq!(lab.server.visits(), 0);
}

#[test]
fn a_presets_variable_goes_to_another_origin_only_when_it_is_named() {
    let lab = Lab::new();
    let run = |config: String| {
        hello(lab.config(&config), "DEEPSEEK_API_KEY", &["--model", "deepseek/deepseek-flash"])
    };
    let moved = format!("[providers.deepseek]\nbase_url = '{}'\n", lab.server.url());
    assert_has(&run(moved.clone()).exits(1).stderr, "set providers.deepseek.api_key_env");
    run(format!("discovery.servers.deepseek = '{}'", lab.server.url())).exits(2);
    assert_eq!(lab.server.visits(), 0);
    assert_has(&run(moved + "api_key_env = 'DEEPSEEK_API_KEY'").ok().requests[0].headers, TOKEN);
}

#[test]
fn a_key_command_may_neither_print_nor_run_without_end() {
    for (command, seconds, cause) in [
        ("yes", 900, "printed more than 64 KiB"),
        ("yes >&2", 900, "failed"),
        ("exec sleep 600", 1, "did not finish in 1 s"),
        ("exec sleep 600 >&-", 1, "did not finish in 1 s"),
    ] {
        let lab = Lab::new();
        let table = format!("api_key_env = 'UNSET'\napi_key_command = '{command}'");
        lab.config(&format!("[providers.lab]\n{table}\nidle_timeout = {seconds}"));
        assert_has(&lab.auto_flags(&["Do it."]).exits(2).stderr, cause);
    }
}

#[test]
fn a_session_that_found_a_local_model_keeps_it() {
    let (lab, local) = (Lab::new(), serving(&["tiny"]));
    with_local(&lab, &local.url());
    hello(&lab, "openai", &[]).ok();
    with_local(&lab, &serving(&[]).url());
    assert_has(&hello(&lab, "openai", &["--continue", "--json"]).stdout, "/tiny");
    assert_eq!(lab.server.visits(), 0);
}
