//! Reading single files, and remembering which version the model saw.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use deepreef_permission::Effect;
use deepreef_protocol::Subject;
use deepreef_tree::{Digest, Error as TreeError, Kind, Stat};

use super::name;
use crate::Call;
use crate::error::{Result, failed, from_tree};

pub struct Entry {
    pub path: String,
    pub kind: Kind,
    pub size: u64,
}

/// Hashes as it is read, so its digest is of the very bytes that the plugin got.
pub struct OpenFile {
    file: File,
    size: u64,
    hasher: blake3::Hasher,
}

impl OpenFile {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn read(&mut self, max: usize) -> Result<Vec<u8>> {
        let expected = self.size.saturating_sub(self.hasher.count());
        let mut bytes = Vec::with_capacity(max.min(expected as usize));
        (&self.file).take(max as u64).read_to_end(&mut bytes).map_err(cannot_read)?;
        self.hasher.update(&bytes);
        Ok(bytes)
    }

    pub fn digest(&mut self) -> Result<Digest> {
        while !self.read(1 << 20)?.is_empty() {}
        Ok(self.hasher.finalize().into())
    }
}

fn cannot_read(error: io::Error) -> deepreef_protocol::ToolError {
    failed(format!("The file cannot be read: {error}."))
}

impl Call {
    pub async fn stat(&self, path: &str) -> Result<Entry> {
        let (real, stat) = self.readable(path).await?;
        Ok(Entry { path: name(&real).into_owned(), kind: stat.kind, size: stat.size })
    }

    pub async fn open(&self, path: &str) -> Result<OpenFile> {
        let (real, _) = self.readable(path).await?;
        let (file, stat) = self.world.tree.open_file(&real).map_err(from_tree)?;
        // Another file may have taken its place since, and that one may be a secret.
        self.permit_read(&real, Some(&stat)).await?;
        Ok(OpenFile { file, size: stat.size, hasher: blake3::Hasher::new() })
    }

    pub fn mark_seen(&self, path: &str, digest: Digest) -> Result<()> {
        self.world.seen.lock().insert(self.resolve(path)?, digest);
        Ok(())
    }

    pub fn last_seen(&self, path: &str) -> Result<Option<Digest>> {
        let real = self.resolve(path)?;
        let seen = self.world.seen.lock().get(&real).copied();
        Ok(seen.filter(|_| self.may_read(&name(&real), false)))
    }

    /// The gate comes before "not found", so that a refusal does not tell what exists.
    pub(super) async fn readable(&self, path: &str) -> Result<(PathBuf, Stat)> {
        let real = self.resolve(path)?;
        let stat = self.world.tree.stat(&real).map_err(from_tree)?;
        self.permit_read(&real, stat.as_ref()).await?;
        match stat {
            Some(stat) => Ok((real, stat)),
            None => Err(from_tree(TreeError::NotFound(real))),
        }
    }

    async fn permit_read(&self, real: &Path, stat: Option<&Stat>) -> Result<()> {
        let path = name(real);
        // One yes covers the call, which may look at a file before it opens it.
        if self.permitted_reads.lock().contains(&(real.to_owned(), stat.map(Stat::identity))) {
            return Ok(());
        }
        let is_secret = stat.is_some_and(|stat| self.world.secrets.is_secret(real, stat));
        self.permit(Effect::Read { path: &path, is_secret }, || Subject::Read {
            path: path.to_string(),
        })
        .await?;
        self.permitted_reads.lock().insert((real.to_owned(), stat.map(Stat::identity)));
        Ok(())
    }
}
