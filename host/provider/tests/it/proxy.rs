//! Proxy variables belong to a process, so the test runs itself again with them set.

use std::env;
use std::process::Command;

use crate::server::Server;
use crate::support::*;

const IS_CHILD: &str = "DEEPREEF_TEST_BEHIND_PROXY";

#[tokio::test]
async fn only_remote_hosts_go_through_the_proxy() {
    let server = Server::new(|_| ok());
    if env::var_os(IS_CHILD).is_some() {
        let mut remote = custom(&server);
        remote.endpoint.base_url = "http://model.invalid/v1".parse().unwrap();
        hello(remote).await.reply();
        hello(custom(&server)).await.reply();
        return;
    }
    let child = Command::new(env::current_exe().unwrap())
        .arg("only_remote_hosts_go_through_the_proxy")
        .env_clear()
        .envs([(IS_CHILD, "1"), ("http_proxy", server.url.trim_end_matches("/v1"))])
        .output()
        .unwrap();
    assert!(child.status.success(), "{child:?}");
    let paths: Vec<_> = server.asked().into_iter().map(|asked| asked.path).collect();
    assert_eq!(paths, ["http://model.invalid/v1/chat/completions"]);
}
