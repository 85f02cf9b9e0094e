//! `deepreef session show` and `replay`: the log, through the renderer that a live run uses.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use deepreef_engine::Stored;
use deepreef_report::{Beat, Playback};

use crate::failure::Result;
use crate::headless::Renderer;

pub fn show(session: &Stored) -> Result {
    play(session, Renderer::saved(), |_| {})
}

pub fn run(session: &Stored, speed: f64) -> Result {
    if !io::stdout().is_terminal() {
        return show(session);
    }
    play(session, Renderer::replayed(), |pause| thread::sleep(pause.div_f64(speed)))
}

fn play(session: &Stored, mut renderer: Renderer, wait: impl Fn(Duration)) -> Result {
    let mut playback = Playback::default();
    let show = |event| {
        for Beat { pause, event } in playback.beats(event) {
            wait(pause);
            renderer.show(&event);
        }
    };
    super::read(session, |_| true, show)?;
    renderer.end();
    Ok(())
}
