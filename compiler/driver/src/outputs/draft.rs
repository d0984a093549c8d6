//! Changes to a folder that are taken back unless they are committed.

use super::FileMode;
use crate::{Error, Leftover, Tracked};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The next contents of a file, beside it.
pub struct Draft {
    tracked: Tracked,
    rename: Rename,
}

/// The step that puts a draft in its file's place.
pub struct Rename {
    from: PathBuf,
    to: PathBuf,
}

impl Draft {
    /// An executable gets the permissions that a linker gives. Any other file stays as private or
    /// as shared as it was.
    pub fn write(path: &Path, bytes: &[u8], mode: FileMode) -> io::Result<Draft> {
        let permissions = match mode {
            FileMode::Executable => 0o777,
            FileMode::Data => 0o666,
        };
        let create = || {
            let (file, from) = create_beside(path, permissions)?;
            Ok((Leftover::File(from.clone()), (file, from)))
        };
        let (tracked, (mut file, from)) = Tracked::new(create)?;
        if mode == FileMode::Data
            && let Ok(earlier) = path.metadata()
        {
            // Some file systems have no permissions to set.
            let _ =
                file.set_permissions(Permissions::from_mode(earlier.permissions().mode() & 0o666));
        }
        file.write_all(bytes)?;
        Ok(Draft {
            tracked,
            rename: Rename {
                from,
                to: path.into(),
            },
        })
    }

    pub fn into_parts(self) -> (Tracked, Rename) {
        (self.tracked, self.rename)
    }
}

impl Rename {
    pub fn apply(&self) -> Result<(), Error> {
        let applied = match fs::rename(&self.from, &self.to) {
            Err(error) if is_irreplaceable(&error, &self.to) => self.copy(),
            renamed => renamed,
        };
        applied.map_err(|cause| Error::io(&self.to, cause))
    }

    fn copy(&self) -> io::Result<()> {
        fs::write(&self.to, fs::read(&self.from)?)?;
        fs::remove_file(&self.from)
    }
}

/// A name that has been cleared for a tool to write to. What was there goes back, over whatever the
/// tool has left.
pub struct Reservation {
    tracked: Tracked,
    kept_at: Option<PathBuf>,
}

impl Reservation {
    /// Moves aside whatever is at the path.
    pub fn at(path: &Path) -> io::Result<Reservation> {
        let clear = || {
            if path.symlink_metadata().is_err() {
                return Ok((Leftover::File(path.into()), None));
            }
            let (_, kept_at) = create_beside(path, 0o600)?;
            fs::rename(path, &kept_at).inspect_err(|_| _ = fs::remove_file(&kept_at))?;
            Ok((
                Leftover::SetAside {
                    path: path.into(),
                    kept_at: kept_at.clone(),
                },
                Some(kept_at),
            ))
        };
        let (tracked, kept_at) = Tracked::new(clear)?;
        Ok(Reservation { tracked, kept_at })
    }

    /// Keeps what the tool wrote. It joins the leftovers that are about to be released, and returns
    /// the earlier file, which the caller then removes.
    pub fn keep_filled(self, released: &mut Vec<Tracked>) -> Option<PathBuf> {
        released.push(self.tracked);
        self.kept_at
    }
}

/// Whether the error says that a file which can be written cannot be replaced: its folder is not
/// ours to change, or it is a mount point.
pub fn is_irreplaceable(error: &io::Error, path: &Path) -> bool {
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied | ErrorKind::ResourceBusy | ErrorKind::ReadOnlyFilesystem
    ) && File::options().write(true).open(path).is_ok()
}

fn create_beside(path: &Path, mode: u32) -> io::Result<(File, PathBuf)> {
    let create = |temporary: &Path| {
        File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(temporary)
    };
    Ok(tempfile::Builder::new()
        .prefix(".vouch-")
        .make_in(path.parent().unwrap_or(path), create)?
        .keep()?)
}
