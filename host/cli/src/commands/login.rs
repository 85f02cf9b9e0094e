//! `deepreef login`.

use std::io::{self, IsTerminal};

use deepreef_config::KeyFile;
use deepreef_protocol::Secret;

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::providers::Providers;
use crate::terminal::say;

pub fn run(place: &Place, provider: &str, remove: bool) -> Result {
    let keys = KeyFile::new(&place.home);
    if remove {
        if !keys.remove(provider)? {
            return Err(Failure::usage(format!("no key is stored for {provider}")));
        }
        say(format_args!("Forgot the key for {provider}."));
        return Ok(());
    }

    let config = place.config_with(None)?.config;
    let url = Providers { home: &place.home, config: &config }.locate(provider)?.base_url;
    let typed = match io::stdin().is_terminal() {
        true => rpassword::prompt_password(format!("Key for {provider} (not shown): ")),
        false => io::stdin().lines().next().unwrap_or_else(|| Ok(String::new())),
    };
    let typed = typed.map_err(|error| Failure::failed(format!("cannot read the key: {error}")))?;
    let key = typed.trim_start_matches('\u{feff}').trim();
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Failure::usage("a key is one word of printable ASCII; nothing was stored"));
    }
    keys.set(provider, &url, &Secret::new(key))?;
    say(format_args!("Stored. It is sent only to {}.", url.origin().ascii_serialization()));
    Ok(())
}
