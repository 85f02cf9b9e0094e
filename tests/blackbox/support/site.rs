//! A web server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// Serves one response for each path. `/to/URL` redirects, and `/endless` never ends.
pub struct Site {
    pub port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Site {
    pub fn start(pages: Vec<(&'static str, Vec<u8>)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), heads: Arc::default() };
        let heads = Arc::clone(&site.heads);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                serve(&stream, &pages, &heads);
            }
        });
        site
    }

    pub fn hello() -> Self {
        Self::start(vec![("/", page("text/plain", "hello"))])
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The same server as another host.
    pub fn by_name(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

fn serve(
    mut stream: &TcpStream,
    pages: &[(&str, Vec<u8>)],
    heads: &Mutex<Vec<String>>,
) -> Option<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
    heads.lock().unwrap().push(head.clone());
    let path = head.split([' ', '?']).nth(1)?;
    if path == "/endless" {
        stream.write_all(&page("text/plain", "")).ok()?;
        loop {
            stream.write_all("more and more\n".repeat(5000).as_bytes()).ok()?;
        }
    }
    let known = pages.iter().find(|(known, _)| *known == path).map(|(_, page)| page.clone());
    let response = path.strip_prefix("/to/").map(redirect).or(known);
    stream.write_all(&response.unwrap_or_else(|| response_of(404, "", "No such page"))).ok()
}

pub fn response_of(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} X\r\n{headers}Connection: close\r\n\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}

pub fn page(kind: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    response_of(200, &format!("Content-Type: {kind}\r\n"), body)
}

pub fn redirect(to: &str) -> Vec<u8> {
    response_of(302, &format!("Location: {to}\r\n"), "")
}
