//! `deepreef:plugin/workspace`.

use deepreef_capability::{self as capability, Digest, Edit, Kind, OpenFile};
use deepreef_protocol::{ToolError, ToolErrorKind};
use wasmtime::component::Resource;

use super::scan::GuestScanner;
use super::{Answer, answer};
use crate::bindings::deepreef::plugin::workspace::{
    Change, Entry, EntryKind, Hit, Host, HostFile, Listing, Phrases, ScanReport, Selection,
};
use crate::instance::State;

impl Host for State {
    async fn stat(&mut self, path: String) -> Answer<Entry> {
        answer(self.reach()?.call.stat(&path).await)
    }

    async fn open(&mut self, path: String) -> Answer<Resource<OpenFile>> {
        let opened = self.reach()?.call.open(&path).await;
        self.keep(opened)
    }

    async fn walk(&mut self, selection: Selection, limit: u32) -> Answer<Listing> {
        let listing = self.reach()?.call.walk(&selection.into(), limit as usize).await;
        answer(listing.map(|(entries, omitted)| Listing {
            entries: entries.into_iter().map(Entry::from).collect(),
            omitted,
        }))
    }

    async fn file_paths(&mut self, selection: Selection, limit: u32) -> Answer<Vec<String>> {
        answer(self.reach()?.call.file_paths(&selection.into(), limit as usize).await)
    }

    async fn scan(
        &mut self,
        selection: Selection,
        query: String,
        keep_bytes: u32,
    ) -> Answer<ScanReport> {
        self.scan_for(selection, Vec::new(), query, keep_bytes).await
    }

    async fn scan_for(
        &mut self,
        selection: Selection,
        alternatives: Vec<Phrases>,
        query: String,
        keep_bytes: u32,
    ) -> Answer<ScanReport> {
        let (reach, scanner) = (self.reach()?, GuestScanner::factory(&self.recipe, &query));
        answer(
            reach.call.scan(&selection.into(), &alternatives, keep_bytes as usize, scanner).await,
        )
    }

    async fn apply(&mut self, changes: Vec<Change>) -> Answer<()> {
        let reach = self.reach()?;
        answer(
            async {
                reach.call.apply(changes.into_iter().map(edit).collect::<Result<_, _>>()?).await
            }
            .await,
        )
    }

    async fn mark_seen(&mut self, path: String, bytes: Vec<u8>) -> Answer<()> {
        let reach = self.reach()?;
        answer(digest(bytes).and_then(|digest| reach.call.mark_seen(&path, digest)))
    }

    async fn last_seen(&mut self, path: String) -> Answer<Option<Vec<u8>>> {
        answer(self.reach()?.call.last_seen(&path).map(|seen| seen.map(|digest| digest.0.to_vec())))
    }
}

impl HostFile for State {
    async fn size(&mut self, file: Resource<OpenFile>) -> wasmtime::Result<u64> {
        Ok(self.table.get(&file)?.size())
    }

    async fn read(&mut self, file: Resource<OpenFile>, max: u32) -> Answer<Vec<u8>> {
        answer(self.table.get_mut(&file)?.read((max as usize).min(self.recipe.memory)))
    }

    async fn digest(&mut self, file: Resource<OpenFile>) -> Answer<Vec<u8>> {
        answer(self.table.get_mut(&file)?.digest().map(|digest| digest.0))
    }

    async fn drop(&mut self, file: Resource<OpenFile>) -> wasmtime::Result<()> {
        self.table.delete(file)?;
        Ok(())
    }
}

fn digest(bytes: Vec<u8>) -> Result<Digest, ToolError> {
    let bytes = bytes
        .try_into()
        .map_err(|_| ToolErrorKind::Failed.because("That digest is not from the host."))?;
    Ok(Digest(bytes))
}

/// The paths are as the plugin gave them. The capability resolves them.
fn edit(change: Change) -> Result<Edit, ToolError> {
    Ok(match change {
        Change::Create(new) => Edit::Create { path: new.path, contents: new.contents },
        Change::Replace(new) => Edit::Replace {
            path: new.path,
            expected: digest(new.expected)?,
            contents: new.contents,
        },
        Change::Delete(old) => Edit::Delete { path: old.path, expected: digest(old.expected)? },
        Change::Move(moved) => Edit::Move {
            source: moved.source,
            expected: digest(moved.expected)?,
            destination: moved.destination,
            contents: moved.contents,
        },
    })
}

impl From<Selection> for capability::Selection {
    fn from(Selection { path, glob, depth, ignored }: Selection) -> Self {
        Self { path, glob, depth: depth.map(|depth| depth as usize), ignored }
    }
}

impl From<capability::Entry> for Entry {
    fn from(capability::Entry { path, kind, size }: capability::Entry) -> Self {
        let kind = match kind {
            Kind::File => EntryKind::File,
            Kind::Folder => EntryKind::Directory,
            Kind::Link => EntryKind::Link,
            Kind::Other => EntryKind::Other,
        };
        Self { path, kind, size }
    }
}

impl From<capability::ScanReport> for ScanReport {
    fn from(
        capability::ScanReport { hits, total_count, total_files, unreadable }: capability::ScanReport,
    ) -> Self {
        let hits =
            hits.into_iter().map(|capability::Hit { path, count, text }| Hit { path, count, text });
        Self { hits: hits.collect(), total_count, total_files, unreadable }
    }
}
