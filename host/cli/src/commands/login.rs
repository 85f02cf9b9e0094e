//! `deepreef login`.

use std::io::{self, BufRead, IsTerminal, Read};

use deepreef_config::KeyFile;
use deepreef_protocol::Secret;
use deepreef_provider::Url;

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::providers::Providers;
use crate::terminal::say;

const KEY_KIB: u64 = 64;

pub fn run(place: &Place, provider: &str, remove: bool) -> Result {
    let keys = KeyFile::new(&place.home);
    if remove {
        if !keys.remove(provider)? {
            return Err(Failure::usage(format!("no key is stored for {provider}")));
        }
        say(format_args!("Forgot the key for {provider}."));
        return Ok(());
    }

    locate(place, provider)?;
    let typed = match io::stdin().is_terminal() {
        true => rpassword::prompt_password(format!("Key for {provider} (not shown): ")),
        false => piped_key(),
    };
    let typed = typed.map_err(|error| Failure::failed(format!("cannot read the key: {error}")))?;
    say(format_args!("Stored. It is sent only to {}.", store(place, provider, &typed)?));
    Ok(())
}

fn piped_key() -> io::Result<String> {
    let (mut line, mut input) = (String::new(), io::stdin().lock().take((KEY_KIB << 10) + 2));
    input.read_line(&mut line)?;
    if input.limit() == 0 {
        return Err(io::Error::other(format!("it is longer than the limit of {KEY_KIB} KiB")));
    }
    Ok(line)
}

fn locate(place: &Place, provider: &str) -> Result<Url> {
    let config = place.config_with(None)?.config;
    Ok(Providers { home: &place.home, config: &config }.locate(provider)?.base_url)
}

/// Returns the origin that the key is bound to.
pub fn store(place: &Place, provider: &str, typed: &str) -> Result<String> {
    let url = locate(place, provider)?;
    let key = typed.trim_start_matches('\u{feff}').trim();
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Failure::usage("a key is one word of printable ASCII; nothing was stored"));
    }
    KeyFile::new(&place.home).set(provider, &url, &Secret::new(key))?;
    Ok(url.origin().ascii_serialization())
}
