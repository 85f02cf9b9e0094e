//! Choosing files by folder, glob and ignore rules, and listing them.

use std::path::{Path, PathBuf};

use deepreef_protocol::ToolErrorKind;
use ignore::DirEntry;
use ignore::overrides::{Override, OverrideBuilder};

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

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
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
        let filter = self.select(selection).await?;
        let (tree, mut entries, mut omitted) = (&self.world.tree, Vec::new(), 0);
        let mut builder = tree.walk(&filter.base, selection.ignored);
        let walked =
            builder.max_depth(selection.depth).sort_by_file_name(Ord::cmp).build().flatten();
        for entry in walked.take_while(|_| !self.abort.is_cancelled()) {
            let real = tree.relative(entry.path());
            let path = name(real);
            if (entry.depth() == 0 && is_folder(&entry))
                || !filter.admits(real)
                || !self.may_read(&path, false)
            {
                continue;
            }
            if entries.len() == limit {
                omitted += 1;
            } else if let Ok(Some(stat)) = tree.stat(real) {
                entries.push(Entry { path: path.into_owned(), kind: stat.kind, size: stat.size });
            }
        }
        self.check_abort()?;
        Ok((entries, omitted))
    }

    pub(super) fn check_abort(&self) -> Result<()> {
        if self.abort.is_cancelled() {
            Err(ToolErrorKind::Cancelled.because("Cancelled."))
        } else {
            Ok(())
        }
    }
}
