//! `--verify`: a task tells models apart only if it fails as given and can be passed.

use deepreef_protocol::CancellationToken;

use crate::files::Files;
use crate::report::{self, Progress};
use crate::scratch::Scratch;
use crate::task::Task;
use crate::{EvalArgs, EvalError, Host, signals};

/// Of a failed check's output.
const SHOWN_LINES: usize = 15;

pub(crate) async fn run(tasks: &[Task], args: &EvalArgs, host: &Host) -> Result<(), EvalError> {
    let cancel = signals::cancellation()?;
    Scratch::new("probe", host, args, &cancel)?.inspect(tasks, &[]).await?;
    let progress = Progress::new(tasks.len());
    let mut unsound = 0;
    for task in tasks {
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
    let judge = async |layers: &[&Files]| {
        let scratch = Scratch::new(&task.name, host, args, cancel)?;
        layers.iter().try_for_each(|files| scratch.place(files))?;
        scratch.judge(task).await
    };
    if judge(&[&task.files]).await?.passed {
        return Ok(Some("it passes as given".to_owned()));
    }
    if task.solution.is_empty() {
        return Ok(Some("it has no reference solution".to_owned()));
    }
    let solved = judge(&[&task.files, &task.solution]).await?;
    let lines: Vec<_> = solved.output.lines().collect();
    let end = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n    ");
    Ok((!solved.passed).then(|| format!("its reference solution fails:\n    {end}")))
}
