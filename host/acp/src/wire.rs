//! Messages as lines on stdin and stdout. The library's own reader has no limit on a line's length,
//! and gives up the connection at the first byte that is not UTF-8.

use std::io;

use agent_client_protocol::{Channel, Error, ErrorCode, TransportFrame};
use deepreef_protocol::CancellationToken;
use futures_util::{FutureExt, Stream, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

/// Room for the largest image, in base64.
const MESSAGE_MIB: u64 = 32;
const READ_BYTES: usize = 64 << 10;
/// Each write is a trip to another thread, so messages that are ready share one.
const MESSAGES_PER_WRITE: usize = 256;

/// Ends when the connection has said its last. The connection sees its input end when either pipe
/// closes, or at `stop`.
pub fn carry(
    theirs: Channel,
    ours: &Channel,
    stop: CancellationToken,
) -> impl Future<Output = ()> + use<> {
    let ((mut outgoing, incoming), refusals) = (theirs.into_parts(), ours.tx.clone());
    let reading = async move {
        let deliver = |frame| drop(incoming.unbounded_send(frame));
        let refuse = |frame| drop(refusals.unbounded_send(frame));
        stop.run_until_cancelled(read(deliver, refuse)).await;
    };
    async move {
        tokio::select! {
            never = reading.then(|()| std::future::pending()) => never,
            _ = write(&mut outgoing) => {}
        }
        outgoing.for_each(async |_| {}).await;
    }
}

async fn write(frames: impl Stream<Item = TransportFrame> + Unpin) -> io::Result<()> {
    let (mut stdout, mut batches) = (tokio::io::stdout(), frames.ready_chunks(MESSAGES_PER_WRITE));
    while let Some(batch) = batches.next().await {
        let lines: String =
            batch.iter().flat_map(TransportFrame::to_json).map(|json| json + "\n").collect();
        stdout.write_all(lines.as_bytes()).await?;
        stdout.flush().await?;
    }
    Ok(())
}

async fn read(deliver: impl Fn(TransportFrame), refuse: impl Fn(TransportFrame)) -> io::Result<()> {
    let mut stdin = BufReader::with_capacity(READ_BYTES, tokio::io::stdin());
    let limit = MESSAGE_MIB << 20;
    let mut is_skipping = false;
    loop {
        let mut line = Vec::new();
        let length = (&mut stdin).take(limit + 1).read_until(b'\n', &mut line).await? as u64;
        if length == 0 {
            return Ok(());
        }
        let is_cut = length > limit && !line.ends_with(b"\n");
        if std::mem::replace(&mut is_skipping, is_cut) {
            continue;
        }
        if is_cut {
            let why = format!("the message is larger than the limit of {MESSAGE_MIB} MiB");
            refuse(refusal(&line, Error::new(ErrorCode::INVALID_REQUEST, why)));
            continue;
        }
        match str::from_utf8(&line).map(|text| text.trim_start_matches('\u{feff}').trim()) {
            Ok("") => {}
            Ok(text) => deliver(TransportFrame::parse_json(text)),
            Err(_) => refuse(refusal(
                &line,
                Error::new(ErrorCode::PARSE_ERROR, "the message is not UTF-8"),
            )),
        }
    }
}

/// It has the request's id if that comes before the parameters, so that the editor is not left waiting.
fn refusal(line: &[u8], error: Error) -> TransportFrame {
    let head = String::from_utf8_lossy(&line[..line.len().min(READ_BYTES)]);
    let envelope = head.split_once("\"params\"").and_then(|(before, _)| {
        serde_json::from_str::<Value>(&format!("{before}\"params\":null}}")).ok()
    });
    let envelope = envelope.unwrap_or_default();
    let id = Some(&envelope["id"]).filter(|id| id.is_string() || id.is_i64());
    TransportFrame::parse_json(&json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string())
}
