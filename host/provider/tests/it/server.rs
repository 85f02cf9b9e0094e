//! A small HTTP/1.1 server that answers from a script and records what it was asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

#[derive(Clone, Default)]
pub struct Asked {
    pub path: String,
    pub head: String,
    pub body: String,
    pub connection: usize,
}

impl Asked {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

#[derive(Clone, Default)]
pub struct Answer {
    pub status: u16,
    pub headers: String,
    /// Each is sent as one HTTP chunk.
    pub pieces: Vec<Vec<u8>>,
    pub delay: Duration,
    pub then: Then,
}

#[derive(Clone, Default)]
pub enum Then {
    #[default]
    End,
    Drop,
    StayOpen,
    RepeatForever(String),
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, pieces: vec![body.to_string().into_bytes()], ..Self::default() }
    }

    pub fn header(mut self, line: &str) -> Self {
        self.headers += &format!("{line}\r\n");
        self
    }

    pub fn then(self, then: Then) -> Self {
        Self { then, ..self }
    }
}

pub struct Server {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Server {
    pub fn new(answer: impl FnMut(&Asked) -> Answer + Send + 'static) -> Self {
        crate::support::use_ring();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let asked = Arc::new(Mutex::new(Vec::new()));
        let (log, answer) = (asked.clone(), Arc::new(Mutex::new(answer)));
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let (log, answer) = (log.clone(), answer.clone());
                thread::spawn(move || {
                    serve(&stream, |asked| {
                        log.lock().unwrap().push(Asked { connection, ..asked.clone() });
                        answer.lock().unwrap()(&asked)
                    })
                });
            }
        });
        Self { url, asked }
    }

    /// Answers chat requests in turn, repeating the last answer, and all else with 404.
    pub fn scripted(answers: impl Into<Vec<Answer>>) -> Self {
        let mut answers = answers.into();
        Self::new(move |asked| match answers.len() {
            _ if asked.path != "/v1/chat/completions" => Answer::new(404, "not found"),
            1 => answers[0].clone(),
            _ => answers.remove(0),
        })
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    pub fn chats(&self) -> Vec<Asked> {
        self.asked().into_iter().filter(|asked| asked.path.ends_with("/completions")).collect()
    }
}

fn serve(mut stream: &TcpStream, answer: impl Fn(Asked) -> Answer) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if reader.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        let path = head.split(' ').nth(1).unwrap().to_owned();
        let body = String::from_utf8(body).unwrap();
        let Answer { status, headers, pieces, delay, then } =
            answer(Asked { path, head, body, connection: 0 });
        thread::sleep(delay);
        let head = format!("HTTP/1.1 {status} X\r\ntransfer-encoding: chunked\r\n{headers}\r\n");
        stream.write_all(head.as_bytes())?;
        let mut send = |piece: &[u8]| {
            stream
                .write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat())
        };
        pieces.iter().filter(|piece| !piece.is_empty()).try_for_each(|piece| send(piece))?;
        match then {
            Then::End => send(b"")?,
            Then::Drop => return Ok(()),
            Then::StayOpen => {}
            Then::RepeatForever(piece) => loop {
                send(piece.as_bytes())?;
            },
        }
    }
}
