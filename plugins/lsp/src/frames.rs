//! The protocol's framing: headers, a blank line, and that many bytes of JSON.

use serde_json::Value;

const MAX_HEADER_BYTES: usize = 8 << 10;
const MAX_BODY_MIB: usize = 32;

pub fn encode(message: &Value) -> Vec<u8> {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
}

/// Takes the first message out of `bytes`, if all of it has come. The error says what the server did.
pub fn take(bytes: &mut Vec<u8>) -> Result<Option<Value>, String> {
    let not_lsp = || "wrote something other than the language server protocol".to_owned();
    let Some(end) = bytes.windows(4).take(MAX_HEADER_BYTES).position(|it| it == b"\r\n\r\n") else {
        return if bytes.len() > MAX_HEADER_BYTES { Err(not_lsp()) } else { Ok(None) };
    };
    let length: usize = String::from_utf8_lossy(&bytes[..end])
        .to_ascii_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok())
        .ok_or_else(not_lsp)?;
    if length > MAX_BODY_MIB << 20 {
        return Err(format!("sent a message of over {MAX_BODY_MIB} MiB"));
    }
    let Some(body) = bytes[end + 4..].get(..length) else { return Ok(None) };
    let message =
        serde_json::from_slice(body).map_err(|error| format!("sent bad JSON ({error})"))?;
    bytes.drain(..end + 4 + length);
    Ok(Some(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_come_whole_however_the_bytes_are_split() {
        let sent = [Value::from("é茶"), Value::from(2)];
        let (mut buffer, mut taken) = (Vec::new(), Vec::new());
        for byte in sent.iter().flat_map(encode) {
            buffer.push(byte);
            taken.extend(take(&mut buffer).unwrap());
        }
        assert_eq!(taken, sent);
    }

    #[test]
    fn what_cannot_become_a_message_is_refused_at_once() {
        let endless = "y\n".repeat(MAX_HEADER_BYTES);
        for text in ["Content-Length: 99999999\r\n\r\n", "Hello\r\n\r\n", &endless] {
            assert!(take(&mut text.into()).is_err());
        }
    }
}
