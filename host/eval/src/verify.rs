//! `--verify`: a task tells models apart only if it fails as given and can be passed.

use deepreef_protocol::CancellationToken;

use crate::files::Files;
use crate::report::{self, Progress};
use crate::scratch::{Ran, Scratch};
use crate::task::Task;
use crate::{EvalArgs, EvalError, Host, signals, suite};

/// Of a failed check's output.
const SHOWN_LINES: usize = 15;

pub(crate) async fn run(tasks: &[Task], args: &EvalArgs, host: &Host) -> Result<(), EvalError> {
    let cancel = signals::cancellation()?;
    let probe = Scratch::new("probe", host, args, &cancel)?;
    probe.inspect(&[]).await?;
    let tasks = suite::runnable(tasks, args, &probe).await?;
    drop(probe);
    let progress = Progress::new(tasks.len());
    let mut unsound = 0;
    for task in &tasks {
        progress.start(&task.name);
        let fault = fault(task, args, host, &cancel).await?;
        unsound += usize::from(fault.is_some());
        progress.finish(&format!("{}: {}", task.name, fault.as_deref().unwrap_or("sound")));
    }
    drop(progress);
    report::print(&format!("{} of {} tasks are sound.\n", tasks.len() - unsound, tasks.len()));
    if unsound > 0 { Err(EvalError::Unsound(unsound)) } else { Ok(()) }
}

async fn fault(
    task: &Task,
    args: &EvalArgs,
    host: &Host,
    cancel: &CancellationToken,
) -> Result<Option<String>, EvalError> {
    let workspace = |layers: &[&Files]| {
        let scratch = Scratch::new(&task.name, host, args, cancel)?;
        layers.iter().try_for_each(|files| scratch.place(files)).map(|()| scratch)
    };
    let (given, solved) = ([&task.files], [&task.files, &task.solution]);
    if workspace(&given)?.judge(task).await?.passed {
        return Ok(Some("it passes as given".to_owned()));
    }
    if task.solution.is_empty() {
        return Ok(Some("it has no reference solution".to_owned()));
    }
    if let Some(output) = failure(&workspace(&solved)?.judge(task).await?) {
        return Ok(Some(format!("its reference solution fails:{output}")));
    }

    let Some(tests) = &task.tests else { return Ok(None) };
    if workspace(&given)?.run(tests).await?.passed {
        return Ok(Some("its visible tests pass as given".to_owned()));
    }
    let output = failure(&workspace(&solved)?.run(tests).await?);
    Ok(output.map(|output| format!("its reference solution fails the visible tests:{output}")))
}

/// The last lines that a failed command printed, indented under a heading.
fn failure(ran: &Ran) -> Option<String> {
    let lines: Vec<_> = ran.output.lines().collect();
    let end = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n    ");
    (!ran.passed).then(|| format!("\n    {end}"))
}
