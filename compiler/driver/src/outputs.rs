//! What a build writes. All of it is held back until the whole build has succeeded, and each file appears at once.

use crate::{Error, STANDARD_STREAM};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// Each file with its contents and its mode before the umask.
#[derive(Debug, Default)]
pub struct Outputs(Vec<(PathBuf, Vec<u8>, u32)>);

impl Outputs {
    pub fn add(&mut self, path: PathBuf, bytes: Vec<u8>) {
        self.0.push((path, bytes, 0o666));
    }

    pub fn add_executable(&mut self, path: PathBuf, bytes: Vec<u8>) {
        self.0.push((path, bytes, 0o777));
    }

    /// Writes everything, unless that would overwrite one of the inputs.
    pub fn publish(self, inputs: &[&Path]) -> Result<(), Error> {
        let real = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
        let inputs: Vec<PathBuf> = inputs.iter().filter_map(|path| real(path)).collect();
        if let Some((path, ..)) = self.0.iter().find(|(path, ..)| real(path).is_some_and(|path| inputs.contains(&path)))
        {
            return Err(Error::Usage(format!("input file '{}' is the same as output file", path.display())));
        }
        self.0.into_iter().try_for_each(|(path, bytes, mode)| write(&path, &bytes, mode))
    }
}

fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    let failed = |cause| Error::io(path, cause);
    if path == Path::new(STANDARD_STREAM) {
        let mut stdout = io::stdout().lock();
        return stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(failed);
    }
    // Renaming over `/dev/null`, a pipe or a link would replace it.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes).map_err(failed);
    }
    write_atomically(path, bytes, mode)
}

/// Replaces the file at one stroke, so that an interruption leaves the old contents or the new.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: u32) -> Result<(), Error> {
    let write = || {
        let create = |temporary: &Path| File::options().write(true).create_new(true).mode(mode).open(temporary);
        let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(|cause| Error::io(path, cause))
}
