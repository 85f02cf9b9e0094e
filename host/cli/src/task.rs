//! The task on the command line: the argument, whatever is piped in, any images, and its limits.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::num::NonZeroU32;
use std::path::Path;

use deepreef_protocol::{Budget, Image, Task, UserMessage};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::args::{RunArgs, Terms};
use crate::failure::{Failure, Result};
use crate::terminal;

const PIPED_MIB: u64 = 8;

pub fn from(args: &RunArgs) -> Result<Task> {
    Ok(Task { prompt: prompt(args)?, persist: args.goal, ..limits(&args.terms) })
}

pub fn limits(terms: &Terms) -> Task {
    Task {
        max_steps: terms.max_steps.map(NonZeroU32::get),
        budget: Budget { tokens: terms.token_budget, cost: terms.cost_budget },
        ..Task::default()
    }
}

fn prompt(args: &RunArgs) -> Result<Option<UserMessage>> {
    let piped = piped()?;
    let parts = [args.prompt.as_deref().unwrap_or_default().trim(), piped.trim_end()];
    let text = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    if text.is_empty() {
        return if args.image.is_empty() {
            Ok(None)
        } else {
            Err(Failure::usage("--image needs a prompt"))
        };
    }
    Ok(Some(UserMessage {
        text,
        images: args.image.iter().map(|path| image(path)).collect::<Result<_>>()?,
    }))
}

fn piped() -> Result<String> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(String::new());
    }
    if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec { tv_sec: 2, tv_nsec: 0 }))
        == Ok(0)
    {
        terminal::note("Waiting for piped input. If there is none, run with </dev/null.");
    }
    let bytes = read_up_to(stdin, PIPED_MIB)
        .map_err(|error| Failure::usage(format!("cannot read the piped input: {error}")))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
}

fn image(path: &Path) -> Result<Image> {
    let unusable =
        |why: String| Failure::usage(format!("cannot use the image {}: {why}", path.display()));
    let bytes = File::open(path)
        .and_then(|file| read_up_to(file, Image::MAX_BYTES >> 20))
        .map_err(|error| unusable(error.to_string()))?;
    Image::new(&bytes).ok_or_else(|| unusable("it is not a PNG, JPEG, GIF or WebP file".to_owned()))
}

pub fn read_up_to(source: impl Read, mib: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take((mib << 20) + 1).read_to_end(&mut bytes)? as u64 > mib << 20 {
        return Err(io::Error::other(format!("it is larger than the limit of {mib} MiB")));
    }
    Ok(bytes)
}
