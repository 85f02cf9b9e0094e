//! Where plugins come from. Every address here is a server that the test itself runs on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use super::*;
use crate::support::site::{Site, page, redirect, response_of};

#[test]
fn a_url_needs_its_digest() {
    let (lab, digest) = (Lab::new(), digest_of(&WASM));
    let site = Site::start(vec![
        ("/p.wasm", page("application/wasm", &*WASM)),
        ("/latest", redirect("/p.wasm")),
        ("/huge", response_of(200, "Content-Length: 999999999999\r\n", "")),
    ]);
    let install = |path: &str, digest: &str| {
        plugin(&lab, &["install", "--yes", &site.url(path), "--digest", digest])
    };
    assert_has(&plugin(&lab, &["install", &site.url("/p.wasm")]).exits(2).stderr, "--digest");
    assert!(site.heads().is_empty());
    assert_has(
        &install("/p.wasm", &digest_of(b"")).exits(1).stderr,
        &format!("digest is {digest}"),
    );
    assert_has(&install("/p.wasm", "abc").exits(2).stderr, "64 hex digits");
    assert_has(&install("/missing", &digest).exits(1).stderr, "404");
    assert_has(&install("/huge", &digest).exits(1).stderr, "limit of 128 MiB");
    assert_has(&install("/endless", &digest).exits(1).stderr, "limit of 128 MiB");

    install("/latest?token=hush", &digest[7..].to_uppercase()).ok();
    peek(lab.file("docs/a.md", ""), "docs/a.md").ok();
    assert_lacks(&fs::read_to_string(index_file(&lab)).unwrap(), "hush");
}

fn wanting(lab: &Lab, wasm: &[u8]) {
    let entry = format!("{{ source = 'tools/p.wasm', digest = '{}' }}", digest_of(wasm));
    lab.file(".deepreef/config.toml", format!("[plugins.wanted]\nunruly = {entry}\n"));
}

#[test]
fn a_project_can_want_a_plugin_which_the_user_then_installs_for_it_alone() {
    let lab = Lab::new();
    wanting(lab.file("docs/a.md", "public"), &WASM);
    let is_loaded = |flags: &[&str]| {
        let run = lab.play(&[&["run", "Go."], flags].concat(), []).ok();
        run.requests[0].text().contains("misbehave")
    };
    assert_has(&plugin(&lab, &["install", "--yes"]).exits(2).stderr, "is not trusted");
    lab.deepreef(&["trust"]).ok();
    assert_has(&lab.play(&["run", "Go."], []).ok().stderr, "wants the plugin unruly");

    lab.file("tools/p.wasm", patched("on purpose", "by mistake"));
    assert_has(&plugin(&lab, &["install", "--yes"]).exits(1).stderr, "its digest is");
    assert_has(&plugin(lab.file("tools/p.wasm", &*WASM), &["install"]).exits(3).stdout, "could:");
    plugin(&lab, &["install", "--yes"]).ok();
    assert!(is_loaded(&[]));
    assert!(!is_loaded(&["--mode", "locked"]));
    put(&lab.root.join("other/file"), "");
    assert!(!is_loaded(&["-C", "../other", "--trust"]));

    assert_has(&plugin(&lab, &["update", "unruly"]).exits(2).stderr, "this project pins");
    plugin(&lab, &["grant", "unruly", "--without", "write"]).ok();

    let next = patched("on purpose", "by mistake");
    wanting(lab.file("tools/p.wasm", &next), &next);
    assert!(!is_loaded(&[]) && !is_loaded(&["--trust"]));
    let shown = plugin(&lab, &["install", "--trust", "--yes"]).ok().stdout;
    assert_has(&shown, "read \"docs\"");
    assert_lacks(&shown, "docs/out");
    assert!(is_loaded(&["--trust"]));
}

struct Daemon(Child);

impl Daemon {
    fn start(command: &mut Command, port: u16) -> Self {
        let daemon = Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually("the server", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn output_of(folder: &Path, line: &str) -> String {
    let output = Command::new("sh").args(["-c", line]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs openssl"]
fn https_is_verified() {
    let (lab, port) = (Lab::new(), free_port());
    lab.file("p.wasm", &*WASM);
    output_of(
        &lab.work,
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
    let mut server = Command::new("openssl");
    server.args(["s_server", "-WWW", "-cert", "cert.pem", "-key", "key.pem", "-accept"]);
    let _server =
        Daemon::start(server.arg(format!("127.0.0.1:{port}")).current_dir(&lab.work), port);

    let (url, digest) = (format!("https://127.0.0.1:{port}/p.wasm"), digest_of(&WASM));
    let mut install = lab.command(&["plugin", "install", "--yes", &url, "--digest", &digest]);
    assert_has(&lab.run(&mut install).exits(1).stderr, "certificate");
    lab.run(install.env("SSL_CERT_FILE", lab.work.join("cert.pem"))).ok();
}

#[test]
#[ignore = "needs docker-registry, and htpasswd from apache2-utils"]
fn a_plugin_is_pushed_to_a_registry_and_installed_and_updated_from_it() {
    let (lab, port) = (Lab::new(), free_port());
    output_of(&lab.root, "htpasswd -Bbc users author open-sesame");
    let config = json!({
        "version": "0.1",
        "storage": { "filesystem": { "rootdirectory": lab.root.join("registry") } },
        "http": { "addr": format!("127.0.0.1:{port}") },
        "auth": { "htpasswd": { "realm": "test", "path": lab.root.join("users") } },
    });
    put(&lab.root.join("registry.yml"), config.to_string());
    let mut server = Command::new("docker-registry");
    let _server = Daemon::start(server.arg("serve").arg(lab.root.join("registry.yml")), port);

    let name = format!("oci://127.0.0.1:{port}/tools/unruly");
    let push = |wasm: &[u8], tag: &str| {
        plugin(lab.file("p.wasm", wasm), &["push", "p.wasm", &format!("{name}:{tag}")])
    };
    assert_has(&push(&WASM, "1").exits(1).stderr, "docker login");
    let login = output_of(&lab.root, "printf author:open-sesame | base64");
    let auths = json!({ "auths": { format!("127.0.0.1:{port}"): { "auth": login.trim() } } });
    put(&lab.home.join(".docker/config.json"), auths.to_string());
    assert_has(&push(b"text", "1").exits(1).stderr, "not a WebAssembly component");
    assert_has(&push(&WASM, "1").ok().stdout, &digest_of(&WASM));

    let install = |tag: &str| plugin(&lab, &["install", "--yes", &format!("{name}:{tag}")]);
    assert_has(&install("9").exits(1).stderr, "manifest unknown");
    assert_has(&install("1").ok().stdout, &digest_of(&WASM));
    peek(lab.file("docs/a.md", "").file("private", ""), "docs/a.md").ok();

    let wider = asking("read = [\"docs\"]", "read = [\".\"]");
    push(&wider, "1").ok();
    push(&wider, "2").ok();
    assert_has(&plugin(&lab, &["update", "unruly"]).exits(3).stdout, "the whole workspace");
    assert_has(&install("2").ok().stdout, "more than before");
    peek(&lab, "private").ok();
}
