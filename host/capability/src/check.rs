//! Runs a check, or a line that the user typed, to its end or to its limits.

use std::path::Path;
use std::time::{Duration, Instant};

use deepreef_protocol::{CheckOptions, CheckRun, CheckStatus, CheckedFiles};
use deepreef_tree::{Content, Form};

use crate::error::{Result, from_tree};
use crate::scratch::{Contents, Scratch, Site};
use crate::{Call, Command, World};

impl Call {
    pub(crate) async fn run_to_end(
        &self,
        command: Command,
        limits: &CheckOptions,
    ) -> Result<CheckRun> {
        let job = self.start(command, false).await?;
        let started = Instant::now();
        let silence_limit = limits.silence_limit.unwrap_or(Duration::MAX);
        let stopped = loop {
            let time_left = limits.time_limit.saturating_sub(started.elapsed());
            let silence_left = silence_limit.saturating_sub(self.silence(job)?);
            if time_left.is_zero() {
                break Some(format!("stopped after {} s", limits.time_limit.as_secs()));
            } else if silence_left.is_zero() {
                break Some(format!(
                    "stopped after printing nothing for {} s",
                    silence_limit.as_secs()
                ));
            } else if self.await_exit(job, time_left.min(silence_left)).await? {
                break None;
            }
        };
        let duration = started.elapsed();
        // Also what it left running, which could otherwise change the files after they passed.
        let (report, full_output) = self.stop_and_collect(job).await?;

        let output = report.output;
        let cut = if output.omitted > 0 {
            format!("\n[… {} bytes cut]\n", output.omitted)
        } else {
            String::new()
        };
        let timed_out = stopped.is_some();
        let has_passed = !timed_out && report.status.is_some_and(|status| status.success());
        let ending = stopped.or(report.status.map(|status| status.to_string().replace(':', "")));
        let note = report.note.map(|note| format!("\n[{note}]")).unwrap_or_default();
        let printed = [output.head, cut, output.tail].concat();
        let output = format!("{}\n[{}]{note}", printed.trim_end(), ending.unwrap_or_default());
        Ok(CheckRun {
            status: if has_passed { CheckStatus::Passed } else { CheckStatus::Failed },
            output: output.trim_start().to_owned(),
            full_output: full_output.unwrap_or(printed),
            timed_out,
            duration,
        })
    }
}

impl World {
    /// Readies the files that a check is to run on.
    pub(crate) fn site_for(&self, files: &CheckedFiles) -> Result<Site> {
        let contents = match files {
            CheckedFiles::Workspace => return Ok(Site::Workspace),
            CheckedFiles::BeforeWork => self.contents_before_work(),
            CheckedFiles::With(texts) => {
                let with_text = |(path, text): (&String, &String)| {
                    let path = self.tree.resolve(path).map_err(from_tree)?;
                    let content = self.file_with(&path, text)?;
                    Ok((path, Some(content)))
                };
                texts.iter().map(with_text).collect::<Result<_>>()?
            }
        };
        let mut slot = self.scratch.lock();
        let scratch = match slot.take() {
            Some(scratch) => slot.insert(scratch),
            None => slot.insert(Scratch::new(self)?),
        };
        scratch.show(self, contents)?;
        Ok(scratch.site.clone())
    }

    /// A secret stays as it is: the jail hides it by its present path, which an old one may not have.
    fn contents_before_work(&self) -> Contents {
        let changes = self.recorder.changes().into_iter();
        let before = changes.filter_map(|change| match change.before {
            deepreef_checkpoint::Side::Absent => Some((change.path, None)),
            deepreef_checkpoint::Side::Kept(content)
                if !self.secrets.would_be_secret(&change.path, &content.bytes)
                    && !self.fences.unreadable()(&change.path, false) =>
            {
                Some((change.path, Some(content)))
            }
            _ => None,
        });
        before.collect()
    }

    /// The file at `path` with another text, and its own mode.
    fn file_with(&self, path: &Path, text: &str) -> Result<Content> {
        let form = self.tree.stat(path).map_err(from_tree)?.and_then(|stat| stat.form());
        Ok(Content { form: form.unwrap_or(Form::File { mode: 0o644 }), bytes: text.into() })
    }
}
