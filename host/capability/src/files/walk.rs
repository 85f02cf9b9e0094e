//! Choosing files by folder, glob and ignore rules, and listing them.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use deepreef_protocol::ToolErrorKind;
use deepreef_tree::{Stat, Visitor, in_parallel};
use ignore::overrides::{Override, OverrideBuilder};

use parking_lot::Mutex;

use super::{Entry, name};
use crate::Call;
use crate::error::Result;

pub struct Selection {
    pub path: String,
    pub glob: Option<String>,
    pub depth: Option<usize>,
    pub ignored: bool,
}

pub(super) struct Filter {
    /// The real path that was selected.
    pub base: PathBuf,
    glob: Override,
}

impl Filter {
    /// Models write a glob from the folder they named or from the workspace, and mean the same.
    pub fn admits(&self, path: &Path) -> bool {
        if self.glob.is_empty() {
            return true;
        }
        let verdicts = [path.strip_prefix(&self.base).unwrap_or(path), path]
            .map(|path| self.glob.matched(path, false));
        verdicts.iter().any(|verdict| verdict.is_whitelist())
            || verdicts.iter().all(|verdict| !verdict.is_ignore())
    }
}

/// One thread's share of a listing. It opens nothing.
struct Lister<'a> {
    call: &'a Call,
    filter: &'a Filter,
    wants_folders: bool,
    own: Vec<PathBuf>,
    all: &'a Mutex<Vec<PathBuf>>,
}

impl Visitor for Lister<'_> {
    fn notice(&mut self, path: &Path, is_folder: bool) -> ControlFlow<()> {
        if (self.wants_folders || !is_folder)
            && self.filter.admits(path)
            && self.call.may_read(&name(path), false)
        {
            self.own.push(path.to_owned());
        }
        if self.call.abort.is_cancelled() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn wants(&self, _: &Path, _: impl FnOnce() -> Option<Stat>) -> bool {
        false
    }

    fn visit(&mut self, _: &Path, _: deepreef_tree::Result<(File, Stat)>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn finish(mut self) {
        self.all.lock().append(&mut self.own);
    }
}

impl Call {
    pub(super) async fn select(&self, selection: &Selection) -> Result<Filter> {
        let (base, _) = self.readable(&selection.path).await?;
        let mut glob = OverrideBuilder::new("");
        let added = selection
            .glob
            .iter()
            .try_for_each(|text| glob.add(text.trim_start_matches("./")).map(drop));
        let glob = added.and_then(|()| glob.build()).map_err(|error| {
            ToolErrorKind::InvalidArguments.because(format!("Bad glob: {error}."))
        })?;
        Ok(Filter { base, glob })
    }

    /// The first `limit` entries in path order, and how many more there are.
    pub async fn walk(&self, selection: &Selection, limit: usize) -> Result<(Vec<Entry>, u64)> {
        let (mut paths, omitted) = self.first_paths(selection, limit, true).await?;
        paths.sort_unstable();
        let entries = in_parallel(&paths, |path| {
            let Stat { kind, size, .. } = self.world.tree.stat(path).ok()??;
            Some(Entry { path: name(path).into_owned(), kind, size })
        });
        Ok((entries.into_iter().flatten().collect(), omitted as u64))
    }

    /// The first `limit` entries that are not folders, in no order.
    pub async fn file_paths(&self, selection: &Selection, limit: usize) -> Result<Vec<String>> {
        let (paths, _) = self.first_paths(selection, limit, false).await?;
        Ok(paths.into_iter().map(|path| name(&path).into_owned()).collect())
    }

    async fn first_paths(
        &self,
        selection: &Selection,
        limit: usize,
        wants_folders: bool,
    ) -> Result<(Vec<PathBuf>, usize)> {
        let (filter, all) = (&self.select(selection).await?, Mutex::default());
        let (tree, depth) = (&self.world.tree, selection.depth.unwrap_or(usize::MAX));
        let lister = || Lister { call: self, filter, wants_folders, own: Vec::new(), all: &all };
        tree.crawl(&filter.base, selection.ignored, depth, lister);
        self.check_abort()?;

        let mut paths = all.into_inner();
        let omitted = paths.len().saturating_sub(limit);
        if omitted > 0 {
            paths.select_nth_unstable(limit);
            paths.truncate(limit);
        }
        Ok((paths, omitted))
    }

    pub(super) fn check_abort(&self) -> Result<()> {
        if self.abort.is_cancelled() {
            Err(ToolErrorKind::Cancelled.because("Cancelled."))
        } else {
            Ok(())
        }
    }
}
