//! The front end's only way to files.

use crate::limits;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Where headers come from.
pub trait FileSystem {
    /// The whole file. An error that says there is no such file lets the search for a header go on,
    /// and any other ends the translation.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The same for every path to one file.
    fn identity(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

/// The machine's own files.
pub struct Disk;

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        // A device may never end. One byte past the limit is enough to refuse it.
        let most = limits::SOURCE_BYTES as u64 + 1;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
        file.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }
}

/// Files in memory, as paths with their text. `MemoryFiles(&[])` leaves only our own headers.
pub struct MemoryFiles<'a>(pub &'a [(&'a str, &'a str)]);

impl FileSystem for MemoryFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.0.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(_, text)| text.as_bytes().to_vec())
            .ok_or(io::ErrorKind::NotFound.into())
    }
}
