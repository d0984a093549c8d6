//! Where the name of an output leads.

use super::{FileId, FileMode};
use crate::STANDARD_STREAM;
use rustix::io::Errno;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub enum Destination {
    /// An ordinary file, or the place for one. The path is no link.
    File(PathBuf),
    /// Through our own descriptor, since to open it again would lose its position and truncate a
    /// log.
    StandardOutput,
    StandardError,
    /// What a rename would destroy or miss: a device, a pipe, or a file that someone holds open for
    /// us.
    InPlace,
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Destination> {
        /// As many as Linux follows.
        const MOST_LINKS: usize = 40;
        if path == Path::new(STANDARD_STREAM) {
            return Ok(Destination::StandardOutput);
        }
        if path.is_dir() || path.as_os_str().as_bytes().ends_with(b"/") {
            return Err(Errno::ISDIR.into());
        }
        let mut path = path.to_path_buf();
        for _ in 0..MOST_LINKS {
            let kind = match path.symlink_metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Ok(Destination::File(path));
                }
                metadata => metadata?.file_type(),
            };
            if !kind.is_symlink() {
                return Ok(if kind.is_file() {
                    Destination::File(path)
                } else {
                    Destination::InPlace
                });
            }
            let folder = path.parent().unwrap_or(&path);
            if FileId::of(folder).is_some_and(|id| FileId::of("/proc/self/fd".as_ref()) == Some(id))
            {
                return Ok(match path.file_name().unwrap_or_default().as_bytes() {
                    b"1" => Destination::StandardOutput,
                    b"2" => Destination::StandardError,
                    _ => Destination::InPlace,
                });
            }
            path = folder.join(path.read_link()?);
        }
        Err(Errno::LOOP.into())
    }

    pub fn write_directly(&self, path: &Path, bytes: &[u8], mode: FileMode) -> io::Result<()> {
        let mut file = match self {
            Destination::StandardOutput => io::stdout().as_fd().try_clone_to_owned()?.into(),
            Destination::StandardError => io::stderr().as_fd().try_clone_to_owned()?.into(),
            Destination::File(_) | Destination::InPlace => File::create(path)?,
        };
        file.write_all(bytes)?;
        let metadata = file.metadata()?;
        let bits = metadata.permissions().mode();
        // Whoever may read it may run it.
        let runnable = bits | (bits & 0o444) >> 2;
        if mode == FileMode::Executable && metadata.is_file() && runnable != bits {
            file.set_permissions(Permissions::from_mode(runnable))?;
        }
        Ok(())
    }
}
