//! The loop that joins the state to the terminal and the service. It sleeps unless something happens.

use std::io;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use deepreef_protocol::{Operation, Task, Update};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::sleep_until;

use crate::app::{App, Request};
use crate::pager::{Archive, Pager, Pages};
use crate::terminal::{self, Frame, Keyboard, Modes, Palette, Screen, Size, Stoppable};
use crate::text::style::FAINT;
use crate::text::{Line, Row};
use crate::view;
use crate::words::{Words, fill};

/// Updates are drawn no more often than this. A key is drawn at once.
const FRAME: Duration = Duration::from_millis(16);
const ANIMATION: Duration = Duration::from_millis(100);

pub struct Client {
    app: App,
    operations: UnboundedSender<Operation>,
    modes: Modes,
    palette: Palette,
    rewraps: bool,
    screen: Screen,
    archive: Archive,
    /// While it is open, finished rows wait.
    pager: Option<(Pager, Screen)>,
    drawn: Instant,
}

impl Client {
    pub fn new(operations: UnboundedSender<Operation>, first: Option<Task>) -> io::Result<Self> {
        let now = Instant::now();
        Ok(Self {
            app: App::new(first, Words::of_locale(), Size::of_terminal(), now),
            operations,
            modes: Modes::take()?,
            palette: Palette::from_environment(),
            rewraps: terminal::rewraps(),
            screen: Screen::default(),
            archive: Archive::default(),
            pager: None,
            drawn: now,
        })
    }

    pub async fn run(mut self, mut updates: UnboundedReceiver<Update>) -> io::Result<()> {
        let (mut terminate, mut hang_up) =
            (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
        tokio::select! {
            result = self.attend(&mut updates) => result?,
            _ = terminate.recv() => {}
            _ = hang_up.recv() => return Ok(()),
        }
        self.close()
    }

    async fn attend(&mut self, updates: &mut UnboundedReceiver<Update>) -> io::Result<()> {
        let listen = |number| signal(SignalKind::from_raw(number));
        let signals = || {
            io::Result::Ok([listen(libc::SIGINT)?, listen(libc::SIGQUIT)?, listen(libc::SIGCONT)?])
        };
        let ([mut interrupt, mut quit, mut go_on], mut stop) = (signals()?, listen(libc::SIGTSTP)?);
        let mut has_stopped_itself = false;
        let mut due = self.draw()?;
        let mut keyboard = Keyboard::default();
        if !self.palette.is_colourless() {
            self.modes.write(terminal::QUESTION)?;
        }
        loop {
            tokio::select! {
                biased;
                _ = interrupt.recv() => return Ok(()),
                _ = quit.recv() => return Ok(()),
                _ = stop.recv() => {
                    self.step_aside()?;
                    terminal::stop_process()?;
                    (has_stopped_itself, due) = (true, Some(self.drawn));
                }
                _ = go_on.recv() => {
                    if !std::mem::take(&mut has_stopped_itself) {
                        self.start_afresh();
                    }
                    due = Some(self.drawn);
                }
                events = keyboard.read() => {
                    self.look_around();
                    self.palette = self.palette.themed(keyboard.theme());
                    events?.into_iter().for_each(|event| self.input(event));
                    due = Some(self.drawn);
                }
                () = sleep_until(due.unwrap_or(self.drawn).into()), if due.is_some() => {}
                update = updates.recv() => {
                    let Some(update) = update else { return Ok(()) };
                    self.look_around();
                    self.app.update(update);
                    while self.app.replay() {
                        self.flush();
                    }
                    due = Some(self.drawn + FRAME);
                }
            }
            self.flush();
            match self.app.outbox.request.take() {
                Some(Request::Exit) => return Ok(()),
                Some(Request::Suspend) => {
                    self.step_aside()?;
                    terminal::stop_job()?;
                    has_stopped_itself = true;
                }
                Some(Request::Editor) => {
                    drop(keyboard);
                    self.edit().await?;
                    // Ctrl+C in the editor was meant for the editor.
                    (keyboard, [interrupt, quit, go_on]) = (Keyboard::default(), signals()?);
                }
                Some(Request::ClearScreen) => {
                    self.modes.write(&(self.screen.clear() + "\x1b[H\x1b[2J"))?;
                }
                Some(Request::Pager) | None => {}
            }
            if due.is_some_and(|due| due <= Instant::now()) {
                due = self.draw()?;
            }
        }
    }

    fn look_around(&mut self) {
        self.app.now = Instant::now();
        self.app.resize(Size::of_terminal());
    }

    fn input(&mut self, event: Event) {
        let pages = Pages { archive: &self.archive, size: self.app.size };
        match (event, &mut self.pager) {
            (
                Event::Key(KeyEvent {
                    code: KeyCode::Char('z'),
                    modifiers: KeyModifiers::CONTROL,
                    ..
                }),
                _,
            ) => {
                self.app.outbox.request = Some(Request::Suspend);
            }
            (Event::Key(key), Some(_)) => {
                _ = self.pager.take_if(|(pager, _)| !pager.key(key, pages))
            }
            (Event::Paste(text), Some((pager, _))) => pager.paste(&text),
            (Event::Key(key), None) => self.app.key(key),
            (Event::Paste(text), None) => self.app.paste(&text),
            _ => {}
        }
        if self.app.outbox.request.take_if(|request| *request == Request::Pager).is_some() {
            self.pager = Some(Default::default());
        }
    }

    /// A service that has gone also closes the updates, which ends the loop.
    fn flush(&mut self) {
        for operation in self.app.outbox.operations.drain(..) {
            self.operations.send(operation).ok();
        }
        self.archive.append(&std::mem::take(&mut self.app.paper().archived));
    }

    /// Returns when the next frame is due, if time alone will change it.
    fn draw(&mut self) -> io::Result<Option<Instant>> {
        self.look_around();
        if self.modes.retake()? {
            self.screen = Screen::default();
        }
        let mut bytes = if self.pager.is_some() { self.draw_pager()? } else { self.draw_inline()? };
        if std::mem::take(&mut self.app.outbox.rings) {
            bytes.push('\x07');
        }
        self.modes.write(&bytes)?;
        self.drawn = self.app.now;
        Ok((self.pager.is_none() && self.app.is_animated()).then(|| self.drawn + ANIMATION))
    }

    fn draw_inline(&mut self) -> io::Result<String> {
        self.modes.set_full_screen(false)?;
        self.app.reveal();
        let (finished, lines) = (self.finished(), view::live_area(&mut self.app));
        Ok(self.screen.draw(&finished, self.frame(lines, view::has_cursor(&self.app))))
    }

    fn draw_pager(&mut self) -> io::Result<String> {
        self.app.conceal();
        if !self.screen.is_clear() {
            self.modes.write(&self.screen.clear())?;
        }
        self.modes.set_full_screen(true)?;
        let (empty, is_needed) = (self.frame(Vec::new(), false), !self.app.panels.is_empty());
        let Some((pager, screen)) = &mut self.pager else { return Ok(String::new()) };
        let pages = Pages { archive: &self.archive, size: self.app.size };
        let lines = pager.view(pages, self.app.words(), is_needed);
        Ok(format!("\x1b[H{}", screen.draw(&[], Frame { lines, ..empty })))
    }

    fn finished(&mut self) -> Vec<Line> {
        let rows = std::mem::take(&mut self.app.paper().printed);
        rows.iter().flat_map(|row| row.printed(self.app.size.columns)).collect()
    }

    fn frame(&self, lines: Vec<Line>, has_cursor: bool) -> Frame {
        let theme = self.app.status.as_ref().map(|status| status.theme).unwrap_or_default();
        let (size, palette) = (self.app.size, self.palette.themed(theme));
        Frame { lines, has_cursor, size, palette, rewraps: self.rewraps }
    }

    /// Leaves the terminal as a shell or an editor expects it. The next frame takes it back.
    fn step_aside(&mut self) -> io::Result<()> {
        self.pager = None;
        self.app.conceal();
        self.modes.set_full_screen(false)?;
        let (finished, empty) = (self.finished(), self.frame(Vec::new(), false));
        self.modes.write(&(self.screen.draw(&finished, empty) + &self.screen.clear()))?;
        self.modes.lend();
        Ok(())
    }

    /// After a SIGSTOP, which gives no warning, a shell may have changed the screen and the modes.
    fn start_afresh(&mut self) {
        self.pager = None;
        self.app.conceal();
        self.modes.lend();
    }

    async fn edit(&mut self) -> io::Result<()> {
        self.step_aside()?;
        // The shell sees a Ctrl+Z in the editor only if we stop too.
        let _stoppable = Stoppable::new();
        match terminal::edit(&self.app.composer.text()).await {
            Ok(text) => self.app.composer.set(&text),
            Err(error) => {
                let message = fill(self.app.words().editor_failed, &[&error]);
                self.app.paper().error(&message);
            }
        }
        Ok(())
    }

    fn close(mut self) -> io::Result<()> {
        if let Some(session) = self.app.status.as_ref().and_then(|status| status.session.clone()) {
            let hint = fill(self.app.words().resume_with, &[&session]);
            self.app.paper().begin_paragraph();
            self.app.paper().brief([Row::of(hint, FAINT).native()]);
        }
        self.step_aside()
    }
}
