//! `deepreef:plugin/test-runner`, as the engine's [`TestRunners`] port.

use std::time::Duration;

use deepreef_protocol::{
    BoxFuture, Check, LineCoverage, Location, Suite, TestFailure, TestReport, TestRunners,
    TestSelection,
};

use crate::PluginToolbox;
use crate::bindings::deepreef::plugin::types::Failure;
use crate::bindings::export;
use crate::bindings::exports::deepreef::plugin::test_runner as wit;
use crate::hooks::Unattended;
use crate::instance::Export;

impl PluginToolbox {
    /// The first answer that is not empty, from the last plugin back, so that installed ones come
    /// first. Test output shows the workspace, so only a plugin that may read all of it is asked.
    async fn ask_runners<T, E>(&self, export: impl Fn() -> E, is_empty: fn(&T) -> bool) -> T
    where
        T: Default + Send + 'static,
        E: Export<Result<T, Failure>>,
    {
        for unit in self.host.units.iter().rev() {
            if unit.plugin.descriptor.has_test_runner && unit.plugin.grant.reads(".") {
                match unit.call(&self.host, Unattended::reading(), export()).await {
                    Ok(answer) if !is_empty(&answer) => return answer,
                    Ok(_) => {}
                    Err(error) => {
                        tracing::warn!(plugin = unit.name(), %error, "no answer on tests")
                    }
                }
            }
        }
        T::default()
    }
}

impl TestRunners for PluginToolbox {
    fn find(&self) -> BoxFuture<'_, Vec<Suite>> {
        Box::pin(async {
            let found = self.ask_runners(|| export!(test_runner.call_find()), Vec::is_empty).await;
            let suite = |wit::Suite { command, silence_limit }| Suite {
                command,
                silence_limit: Duration::from_secs(silence_limit.into()),
            };
            found.into_iter().map(suite).filter(|it| !Check::is_blank(&it.command)).collect()
        })
    }

    fn read_report<'a>(&'a self, output: &'a str) -> BoxFuture<'a, Option<TestReport>> {
        let call = || {
            let output = output.to_owned();
            export!(test_runner.call_read_report(&output))
        };
        Box::pin(async move {
            let wit::Report { passed, failures, is_unavailable } =
                self.ask_runners(call, Option::is_none).await?;
            let failures = failures.into_iter().map(failure).collect();
            Some(TestReport { passed, failures, is_unavailable })
        })
    }

    fn narrow<'a>(
        &'a self,
        command: &'a str,
        selection: TestSelection,
    ) -> BoxFuture<'a, Option<String>> {
        let selection = match selection {
            TestSelection::Tests(names) => wit::Selection::Tests(names),
            TestSelection::Files(paths) => wit::Selection::Files(paths),
        };
        let call = move || {
            let (command, selection) = (command.to_owned(), selection.clone());
            export!(test_runner.call_narrow(&command, &selection))
        };
        Box::pin(self.ask_runners(call, Option::is_none))
    }

    fn trace<'a>(
        &'a self,
        command: &'a str,
        failing: Vec<String>,
    ) -> BoxFuture<'a, Option<String>> {
        let call = move || {
            let (command, failing) = (command.to_owned(), failing.clone());
            export!(test_runner.call_trace(&command, &failing))
        };
        Box::pin(self.ask_runners(call, Option::is_none))
    }

    fn read_trace<'a>(&'a self, output: &'a str) -> BoxFuture<'a, Vec<LineCoverage>> {
        let call = || {
            let output = output.to_owned();
            export!(test_runner.call_read_trace(&output))
        };
        let line = |it: wit::LineCoverage| LineCoverage {
            location: location(it.location),
            failing: it.failing,
            passing: it.passing,
        };
        Box::pin(async move {
            self.ask_runners(call, Vec::is_empty).await.into_iter().map(line).collect()
        })
    }
}

fn failure(failure: wit::TestFailure) -> TestFailure {
    let wit::TestFailure { name, is_build_error, title, message, frames, missing } = failure;
    let frames = frames.into_iter().map(location).collect();
    TestFailure { name, is_build_error, title, message, frames, missing }
}

fn location(wit::Location { path, line }: wit::Location) -> Location {
    Location { path, line }
}
