//! `deepreef:plugin/process`.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use deepreef_capability::{self as capability, Conversation};
use futures_util::future::select_all;
use wasmtime::component::Resource;

use super::{Answer, answer};
use crate::bindings::deepreef::plugin::process::{
    Channel, Command, Host, HostChild, Interest, JobReport, Output, Program, Readiness, Status,
};
use crate::instance::State;

impl Host for State {
    async fn start(&mut self, command: Command, background: bool) -> Answer<u32> {
        answer(self.reach()?.call.start(command.into(), background).await)
    }

    async fn wait(&mut self, job: u32, timeout_ms: u32) -> Answer<JobReport> {
        answer(self.reach()?.call.wait(job, Duration::from_millis(timeout_ms.into())).await)
    }

    async fn stop(&mut self, job: u32) -> Answer<JobReport> {
        answer(self.reach()?.call.stop(job).await)
    }

    async fn spawn(&mut self, command: Command) -> Answer<Resource<Conversation>> {
        let spawned = self.reach()?.call.converse(command.into()).await;
        self.keep(spawned)
    }

    async fn poll(
        &mut self,
        interests: Vec<Interest>,
        timeout_ms: u32,
    ) -> wasmtime::Result<Option<u32>> {
        let reach = self.reach()?;
        let mut waits = Vec::new();
        for Interest { child, readiness } in &interests {
            let readiness = match readiness {
                Readiness::Stdin => capability::Readiness::Stdin,
                Readiness::Stdout => capability::Readiness::Output(capability::Channel::Stdout),
                Readiness::Stderr => capability::Readiness::Output(capability::Channel::Stderr),
                Readiness::Exit => capability::Readiness::Exit,
            };
            waits.push(Box::pin(self.table.get(child)?.ready(readiness)));
        }
        if waits.is_empty() {
            return Ok(None);
        }
        let first =
            reach.call.within(Duration::from_millis(timeout_ms.into()), select_all(waits)).await;
        Ok(first.map(|((), index, _)| index as u32))
    }
}

impl HostChild for State {
    async fn write(&mut self, child: Resource<Conversation>, bytes: Vec<u8>) -> Answer<u32> {
        answer(self.table.get(&child)?.write(&bytes).map(|written| written as u32))
    }

    async fn close_stdin(&mut self, child: Resource<Conversation>) -> wasmtime::Result<()> {
        self.table.get_mut(&child)?.close_stdin();
        Ok(())
    }

    async fn read(
        &mut self,
        child: Resource<Conversation>,
        channel: Channel,
        max: u32,
    ) -> Answer<Option<Vec<u8>>> {
        let channel = match channel {
            Channel::Stdout => capability::Channel::Stdout,
            Channel::Stderr => capability::Channel::Stderr,
        };
        answer(self.table.get(&child)?.read(channel, max as usize))
    }

    async fn status(&mut self, child: Resource<Conversation>) -> wasmtime::Result<Status> {
        Ok(status(self.table.get(&child)?.status()))
    }

    async fn drop(&mut self, child: Resource<Conversation>) -> wasmtime::Result<()> {
        self.table.delete(child)?.end().await;
        Ok(())
    }
}

fn status(status: Option<ExitStatus>) -> Status {
    let Some(status) = status else { return Status::Running };
    status
        .code()
        .map_or_else(|| Status::Signalled(status.signal().unwrap_or_default()), Status::Exited)
}

impl From<Command> for capability::Command {
    fn from(Command { program, network, unconfined }: Command) -> Self {
        let program = match program {
            Program::Shell(line) => capability::Program::Shell(line),
            Program::Argv(argv) => capability::Program::Argv(argv),
        };
        Self { program, network, unconfined }
    }
}

impl From<capability::JobReport> for JobReport {
    fn from(report: capability::JobReport) -> Self {
        let capability::Output { head, omitted, tail, spill } = report.output;
        Self {
            status: status(report.status),
            output: Output { head, omitted, tail, spill },
            note: report.note,
        }
    }
}
