//! What a submitted draft becomes: a task, steering, a shell line or a command.

use std::path::Path;

use deepreef_protocol::{Change, Operation, Role, Task, UserMessage};

use super::{App, Unheard};
use crate::commands;
use crate::composer::images;
use crate::panel::Wanted;
use crate::transcript::{Call, SHELL};

impl App {
    pub fn send(&mut self, operation: Operation) {
        self.outbox.operations.push(operation);
    }

    /// The status that follows is shown where it differs.
    pub fn alter(&mut self, operation: Operation) {
        self.announces += 1;
        self.send(operation);
    }

    /// A value that is in force is still saved, since it may have come from a flag.
    pub fn configure(&mut self, change: Change, is_in_force: bool) {
        // A mode is for now: `auto` must not carry over to the next folder unasked.
        let save = !matches!(change, Change::Mode(_));
        let operation = Operation::Configure { change, save };
        if is_in_force {
            let words = self.words();
            self.paper().note(words.already_so);
            self.send(operation);
        } else {
            self.alter(operation);
        }
    }

    /// Jobs that were waiting for the run are dropped with it. Settings are not.
    pub fn cancel(&mut self) {
        self.deferred.retain(|operation| match operation {
            Operation::Command { name, .. } => commands::outlives_a_stop(name),
            other => matches!(other, Operation::Goal(_)),
        });
        self.is_stopping = true;
        self.panels.retain(|panel| panel.request.is_none());
        self.send(Operation::Cancel);
    }

    pub(super) fn submit(&mut self) {
        let typed = self.composer.take();
        let text = typed.trim();
        match text.strip_prefix('!').map(str::trim) {
            _ if text.is_empty() || text == "!" => {}
            Some(line) => self.begin(Operation::Shell(line.to_owned())),
            None if commands::is_command(text) => {
                self.transcript.echo(text);
                commands::run(self, text);
            }
            None => self.tell(Task { talk_to: self.talk_to, ..Task::default() }, text, text),
        }
    }

    /// Starts `task` with `text` as its prompt, or steers the run in progress.
    pub fn tell(&mut self, task: Task, text: &str, typed: &str) {
        let workspace = Path::new(self.status.as_ref().map_or("", |status| &status.workspace));
        let mut message = match images::named_in(text, workspace, self.words()) {
            Ok(images) => UserMessage { text: text.to_owned(), images },
            Err(why) => {
                self.paper().error(&why);
                return self.composer.set(typed);
            }
        };
        let lacks_model = self.status.as_ref().is_some_and(|status| status.worker.is_none());

        if self.is_busy() && !self.is_stopping && !task.persist {
            self.unheard.push(Unheard { text: text.to_owned(), typed: typed.to_owned() });
            self.send(Operation::Steer(message));
        } else if let Some(held) = self.held.as_mut().and_then(|held| held.prompt.as_mut()) {
            held.text.extend(["\n\n", text]);
            held.images.append(&mut message.images);
        } else if lacks_model || self.status.is_none() || !self.panels.is_empty() {
            self.held = Some(Task { prompt: Some(message), ..task });
        } else {
            self.start(Task { prompt: Some(message), ..task }, typed);
        }
        if lacks_model && self.choosing.is_none() {
            self.choose(Wanted::Model(Role::Worker));
        }
    }

    pub fn start(&mut self, task: Task, typed: &str) {
        if let Some(prompt) = &task.prompt {
            self.unheard.push(Unheard { text: prompt.text.clone(), typed: typed.to_owned() });
        }
        self.begin(Operation::Start(task));
    }

    /// During a run, it waits for the end of that.
    pub fn begin(&mut self, job: Operation) {
        if self.is_busy() {
            return self.deferred.push(job);
        }
        if let Operation::Shell(line) = &job {
            self.transcript.run.calls.push(Call::new(SHELL, self.words().call_run, line, self.now));
        }
        self.busy_since = Some(self.now);
        self.send(job);
    }
}
