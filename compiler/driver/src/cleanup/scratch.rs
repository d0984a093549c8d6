//! Temporary folders.

use crate::{Error, Leftover, Tracked};
use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;

/// A temporary folder, which goes when this is dropped or a signal comes.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _tracked: Tracked,
}

impl Scratch {
    /// A new folder among the system's temporary files.
    pub fn new() -> Result<Scratch, Error> {
        Scratch::within(&std::env::temp_dir(), "vouch-")
    }

    /// A new folder in `parent`, whose name begins with `prefix`. Its path is absolute.
    pub fn within(parent: &Path, prefix: &str) -> Result<Scratch, Error> {
        Scratch::made_by(|| Ok(TempDir::with_prefix_in(prefix, parent)?.keep()))
            .map_err(|cause| Error::io(parent, cause))
    }

    /// The folder at this path, which is made if need be. One that is there already must be the
    /// caller's own, since it too will be removed.
    pub fn at(path: &Path) -> Result<Scratch, Error> {
        Scratch::made_by(|| fs::create_dir_all(path).map(|()| path.into()))
            .map_err(|cause| Error::io(path, cause))
    }

    fn made_by(make: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Scratch> {
        let (tracked, path) =
            Tracked::new(|| make().map(|path| (Leftover::Folder(path.clone()), path)))?;
        Ok(Scratch {
            path,
            _tracked: tracked,
        })
    }

    /// Where the folder is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
