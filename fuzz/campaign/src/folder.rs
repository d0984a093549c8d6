//! A campaign's folder: the store, and the files that are derived from it. Each of those is written in the scratch
//! folder and renamed into place, so none is ever seen half made.

use crate::outcome::Outcome;
use crate::store::{Settings, Store};
use crate::{Summary, heading, html};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use vouch_driver::Error;
use vouch_judge::{Kind, Record};

pub const REPORT_FILE: &str = "report.html";
const LOCK: &str = ".lock";
const SCRATCH: &str = ".scratch";

/// This process alone may write to it.
pub(crate) struct Folder {
    pub path: PathBuf,
    pub store: Store,
    /// The kernel releases it however this process ends.
    _lock: File,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Folder, Error> {
        let failed = |cause| Error::io(path, cause);
        fs::create_dir_all(path).map_err(failed)?;
        let lock = File::create(path.join(LOCK)).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Usage(format!("another campaign is using {}", path.display())),
            TryLockError::Error(cause) => failed(cause),
        })?;
        // First, since the store may need the room. The children of a killed run may still be dying in there.
        let _ = fs::remove_dir_all(path.join(SCRATCH));
        let folder = Folder { path: path.into(), store: Store::open_or_create(path)?, _lock: lock };
        fs::create_dir_all(folder.scratch()).map_err(failed)?;
        Ok(folder)
    }

    pub fn scratch(&self) -> PathBuf {
        self.path.join(SCRATCH)
    }

    /// Sums up the store, and writes the folders that a killed run did not. `visit` sees each seed.
    pub fn load(&self, mut visit: impl FnMut(u64)) -> Result<Summary, Error> {
        let mut summary = Summary::new(&self.path);
        self.store.for_each(|outcome| {
            visit(outcome.seed);
            summary.add(&outcome);
            self.export(&outcome).map(drop)
        })?;
        Ok(summary)
    }

    /// Gives a program that was kept a folder, and says what it shows.
    pub fn export(&self, outcome: &Outcome) -> Result<Option<String>, Error> {
        let Some(program) = &outcome.program else { return Ok(None) };
        let (target, draft) = (self.path.join(outcome.id()), self.scratch().join(outcome.id()));
        let (program_path, record) = (target.join(Record::PROGRAM), outcome.finding.as_ref());
        let (heading, detail) =
            record.map_or((outcome.verdict.clone(), &outcome.detail), |it| (heading(it), &it.detail));
        let mut files = vec![(Record::PROGRAM, program.clone())];
        let replay = record.map(|record| format!("\nTo see it again: {}\n", replay(record, &program_path)));
        files.push(("report.txt", format!("{heading}\n{detail}\n{}", replay.unwrap_or_default())));
        files.extend(record.map(|record| (Record::FILE, record.to_json())));
        let mut write = || {
            if target.exists() {
                // What someone has deleted comes back, and what they have added or changed stays.
                files.retain(|(name, _)| !target.join(name).exists());
                return files.iter().try_for_each(|(name, text)| self.put(&target.join(name), text));
            }
            fs::create_dir(&draft)?;
            files.iter().try_for_each(|(name, text)| write_durably(&draft.join(name), text))?;
            fs::rename(&draft, &target)
        };
        write().map_err(|cause| Error::io(&target, cause))?;
        Ok(Some(format!("{}: {heading}", program_path.display())))
    }

    pub fn write_report(&self, settings: &Settings, summary: &Summary) -> Result<(), Error> {
        let path = self.path.join(REPORT_FILE);
        self.put(&path, &html::report(settings, summary)).map_err(|cause| Error::io(&path, cause))
    }

    fn put(&self, path: &Path, text: &str) -> io::Result<()> {
        let draft = self.scratch().join("draft");
        write_durably(&draft, text)?;
        fs::rename(draft, path)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.scratch());
    }
}

fn write_durably(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

/// The command that shows a finding again.
pub(crate) fn replay(record: &Record, program: &Path) -> String {
    let command = if matches!(record.kind, Kind::Refuted | Kind::Unproved) { "validate" } else { "diff" };
    let mut words = vec!["vouch".to_owned(), command.into()];
    words.extend(record.flags.iter().cloned());
    words.extend(record.faults.iter().flat_map(|fault| ["--inject".into(), fault.clone()]));
    words.extend(record.cc.iter().flat_map(|cc| ["--cc".into(), cc.to_string()]));
    words.push(program.display().to_string());
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).expect("NUL is allowed")
}
