//! What a command writes. All of it is held back until the whole has succeeded, and each file
//! appears at once.
//!
//! All that can be foreseen to fail is done first, in drafts beside the files that they will
//! replace. Only then is anything written that cannot be taken back, and last the drafts are
//! renamed.

mod destination;
mod draft;

use crate::{Error, STANDARD_STREAM, Scratch, Tracked};
use destination::Destination;
use draft::Draft;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// What a file or folder is, by whatever name or link it is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    /// The identity of what the path leads to, if anything is there.
    pub fn of(path: &Path) -> Option<FileId> {
        path.metadata().ok().map(|metadata| FileId {
            device: metadata.dev(),
            inode: metadata.ino(),
        })
    }
}

/// Which permissions an output gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileMode {
    /// Those of the file that it replaces, or else the default.
    Data,
    /// Whoever may read it may run it.
    Executable,
}

#[derive(Debug)]
struct Output {
    path: PathBuf,
    bytes: Vec<u8>,
    mode: FileMode,
}

/// Files to be written together. Nothing is written until they are published.
#[derive(Debug, Default)]
pub struct Outputs(Vec<Output>);

impl Outputs {
    /// Adds a file, or standard output for `-`.
    pub fn add(&mut self, path: PathBuf, bytes: Vec<u8>) {
        self.0.push(Output {
            path,
            bytes,
            mode: FileMode::Data,
        });
    }

    /// Writes everything, unless that would overwrite one of the `inputs`.
    pub fn publish(self, inputs: &[&Path]) -> Result<(), Error> {
        self.stage(inputs)?.commit()
    }

    /// As [`Outputs::publish`], with one more output, which `tool` writes to the path that it is
    /// given. Wherever a file can be replaced that is `path` itself, since a linker puts the name
    /// in maps, rules, messages and libraries.
    pub fn publish_with(
        self,
        inputs: &[&Path],
        path: &Path,
        tool: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        check_is_no_input(path, inputs)?;
        let mut staged = self.stage(inputs)?;
        let failed = |cause| Error::io(path, cause);
        let destination = Destination::of(path).map_err(failed)?;
        let Destination::File(file) = &destination else {
            return staged.commit_with_copy(path, destination, tool);
        };
        let reservation = match draft::Reservation::at(path) {
            Err(error) if draft::is_irreplaceable(&error, file) => {
                return staged.commit_with_copy(path, Destination::InPlace, tool);
            }
            reservation => reservation.map_err(failed)?,
        };
        tool(path)?;
        // With `-Wl,--version` the linker succeeds and makes nothing.
        if !path.exists() {
            return staged.commit();
        }
        if file == path {
            staged.filled = Some(reservation);
        } else {
            // The link goes back, and what the tool made goes where that leads.
            staged.add(Output::read(path, path)?, destination)?;
            drop(reservation);
        }
        staged.commit()
    }

    fn stage(self, inputs: &[&Path]) -> Result<Staged, Error> {
        let mut staged = Staged::default();
        for output in self.0 {
            check_is_no_input(&output.path, inputs)?;
            let destination =
                Destination::of(&output.path).map_err(|cause| Error::io(&output.path, cause))?;
            staged.add(output, destination)?;
        }
        Ok(staged)
    }
}

impl Output {
    /// The output for `path` that a tool has left in the file `made`.
    fn read(path: &Path, made: &Path) -> Result<Output, Error> {
        let failed = |cause| Error::io(made, cause);
        let is_executable = made.metadata().map_err(failed)?.mode() & 0o111 != 0;
        let mode = if is_executable {
            FileMode::Executable
        } else {
            FileMode::Data
        };
        Ok(Output {
            path: path.into(),
            bytes: fs::read(made).map_err(failed)?,
            mode,
        })
    }
}

/// Outputs that are ready. To drop them leaves all as it was.
#[derive(Default)]
struct Staged {
    drafts: Vec<Draft>,
    /// Those that can only be written where they are.
    direct: Vec<(Output, Destination)>,
    /// The place of an output that a tool has written.
    filled: Option<draft::Reservation>,
}

impl Staged {
    fn add(&mut self, output: Output, destination: Destination) -> Result<(), Error> {
        let Destination::File(file) = &destination else {
            self.direct.push((output, destination));
            return Ok(());
        };
        match Draft::write(file, &output.bytes, output.mode) {
            Ok(draft) => self.drafts.push(draft),
            Err(error) if draft::is_irreplaceable(&error, file) => {
                self.direct.push((output, Destination::InPlace))
            }
            Err(error) => return Err(Error::io(&output.path, error)),
        }
        Ok(())
    }

    /// A tool cannot seek in a pipe, so it writes a file of the same name elsewhere.
    fn commit_with_copy(
        mut self,
        path: &Path,
        destination: Destination,
        tool: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let scratch = Scratch::new()?;
        let made = scratch.path().join(path.file_name().unwrap_or_default());
        tool(&made)?;
        if made.exists() {
            self.add(Output::read(path, &made)?, destination)?;
        }
        self.commit()
    }

    fn commit(self) -> Result<(), Error> {
        for (Output { path, bytes, mode }, destination) in &self.direct {
            destination
                .write_directly(path, bytes, *mode)
                .map_err(|cause| Error::io(path, cause))?;
        }
        let (mut tracked, renames): (Vec<_>, Vec<_>) =
            self.drafts.into_iter().map(Draft::into_parts).unzip();
        let earlier = self
            .filled
            .and_then(|reservation| reservation.keep_filled(&mut tracked));
        Tracked::release(tracked, || {
            renames.iter().try_for_each(draft::Rename::apply)?;
            if let Some(path) = earlier {
                let _ = fs::remove_file(path);
            }
            Ok(())
        })
    }
}

/// Fails if to write `output` would change one of the inputs. A device may be both.
pub fn check_is_no_input(output: &Path, inputs: &[&Path]) -> Result<(), Error> {
    if output == Path::new(STANDARD_STREAM) || !output.is_file() {
        return Ok(());
    }
    let id = FileId::of(output);
    let id_of = |input: &Path| {
        FileId::of(if input == Path::new(STANDARD_STREAM) {
            "/dev/stdin".as_ref()
        } else {
            input
        })
    };
    match inputs.iter().find(|input| id_of(input) == id) {
        Some(input) => Err(Error::Usage(format!(
            "input file '{}' is the same as output file '{}', and an input is never overwritten",
            input.display(),
            output.display()
        ))),
        None => Ok(()),
    }
}

/// The file that `path` leads to, for an output that is written again and again, as a stream cannot
/// be.
pub fn ordinary_file(path: &Path) -> Result<PathBuf, Error> {
    match Destination::of(path).map_err(|cause| Error::io(path, cause))? {
        Destination::File(file) => Ok(file),
        _ => Err(Error::Usage(format!(
            "{} is not an ordinary file",
            path.display()
        ))),
    }
}

/// Replaces the file at one stroke, so that an interruption leaves the old contents or the new. A
/// link there is replaced, not followed.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: FileMode) -> Result<(), Error> {
    let draft = Draft::write(path, bytes, mode).map_err(|cause| Error::io(path, cause))?;
    Staged {
        drafts: vec![draft],
        ..Staged::default()
    }
    .commit()
}
