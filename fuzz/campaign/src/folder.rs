//! A campaign's folder: the store, and the files that are derived from it. Each of those is written
//! in the scratch folder and renamed into place, so none is ever seen half made.

use crate::outcome::SeedOutcome;
use crate::store::{self, CampaignSettings, Store};
use crate::{CampaignSummary, Generator, html};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use vouch_driver::{Error, Scratch};
use vouch_finding::Record;

/// The name of the HTML report in a campaign's folder.
pub const REPORT_FILE: &str = "report.html";
const LOCK: &str = ".lock";
const SCRATCH: &str = ".scratch";

/// A campaign's folder, locked so that this process alone may write to it.
pub(crate) struct CampaignFolder {
    pub path: PathBuf,
    pub store: Store,
    scratch: Scratch,
    /// The kernel releases it however this process ends.
    _lock: File,
}

impl CampaignFolder {
    /// Locks the folder, and makes it and its store if need be.
    pub fn claim(path: &Path) -> Result<CampaignFolder, Error> {
        let failed = |cause| Error::io(path, cause);
        fs::create_dir_all(path).map_err(failed)?;
        if !Store::is_in(path)? {
            check_has_room(path)?;
        }
        let lock = File::options()
            .append(true)
            .create(true)
            .open(path.join(LOCK))
            .map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => {
                Error::Usage(format!("another campaign is using {}", path.display()))
            }
            TryLockError::Error(cause) => failed(cause),
        })?;
        // First, since the store may need the room. The children of a killed run may still be dying
        // in there.
        let _ = fs::remove_dir_all(path.join(SCRATCH));
        let store = Store::open_or_create(path)?;
        Ok(CampaignFolder {
            path: path.into(),
            store,
            scratch: Scratch::at(&path.join(SCRATCH))?,
            _lock: lock,
        })
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Sums up the store, and writes the folders that a killed run did not. `visit` sees each seed.
    pub fn load(&self, mut visit: impl FnMut(u64)) -> Result<CampaignSummary, Error> {
        let mut summary = CampaignSummary::new(&self.path);
        self.store.for_each(|outcome| {
            visit(outcome.seed);
            summary.add(&outcome);
            self.export(&outcome).map(drop)
        })?;
        Ok(summary)
    }

    /// Gives a program that was kept a folder, and says what it shows.
    pub fn export(&self, outcome: &SeedOutcome) -> Result<Option<String>, Error> {
        let Some(program) = &outcome.program else {
            return Ok(None);
        };
        let target = self.path.join(outcome.id());
        let draft = self.scratch().join(outcome.id());
        let program_path = target.join(Record::PROGRAM);
        let record = outcome.finding.as_ref();
        let heading = record.map_or(outcome.verdict.clone(), Record::heading);
        let detail = record.map_or(&outcome.detail, |record| &record.detail);
        let mut files = vec![(Record::PROGRAM, program.clone())];
        let replay =
            record.map(|record| format!("\nTo see it again: {}\n", replay(record, &program_path)));
        files.push((
            "report.txt",
            format!("{heading}\n{detail}\n{}", replay.unwrap_or_default()),
        ));
        files.extend(record.map(|record| (Record::FILE, record.to_json())));
        let mut write = || {
            if target.exists() {
                // What someone has deleted comes back, and what they have added or changed stays.
                files.retain(|(name, _)| target.join(name).symlink_metadata().is_err());
                return files
                    .iter()
                    .try_for_each(|(name, text)| self.put(&target.join(name), text));
            }
            fs::create_dir(&draft)?;
            files
                .iter()
                .try_for_each(|(name, text)| write_durably(&draft.join(name), text))?;
            fs::rename(&draft, &target)
        };
        write().map_err(|cause| Error::io(&target, cause))?;
        Ok(Some(format!("{}: {heading}", program_path.display())))
    }

    pub fn write_report(
        &self,
        settings: &CampaignSettings,
        summary: &CampaignSummary,
    ) -> Result<(), Error> {
        let path = self.path.join(REPORT_FILE);
        self.put(&path, &html::report(settings, summary))
            .map_err(|cause| Error::io(&path, cause))
    }

    fn put(&self, path: &Path, text: &str) -> io::Result<()> {
        let draft = self.scratch().join("draft");
        write_durably(&draft, text)?;
        fs::rename(draft, path)
    }
}

/// A campaign may begin among other files, unless one has a name that it would take for its own.
fn check_has_room(path: &Path) -> Result<(), Error> {
    let is_finding = |name: &str| {
        name.rsplit_once('-').is_some_and(|(generator, seed)| {
            generator.parse::<Generator>().is_ok() && seed.parse::<u64>().is_ok()
        })
    };
    // SQLite's journal and log have the store's name and a suffix.
    let is_sqlites = |name: &str| {
        name.strip_prefix(store::FILE)
            .is_some_and(|suffix| ["-journal", "-wal"].contains(&suffix))
    };
    let entries = fs::read_dir(path).map_err(|cause| Error::io(path, cause))?;
    let names = entries
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    match names
        .filter(|name| {
            name == REPORT_FILE || name == SCRATCH || is_finding(name) || is_sqlites(name)
        })
        .min()
    {
        Some(name) => Err(Error::Usage(format!(
            "{} is not a campaign's folder, and a campaign needs the name of its {name}; move that, or choose another --out",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn write_durably(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

/// The command that shows a finding again.
pub(crate) fn replay(record: &Record, program: &Path) -> String {
    let command = if record.kind.is_of_proof() {
        "validate"
    } else {
        "diff"
    };
    let mut words = vec!["vouch".to_owned(), command.into()];
    words.extend(record.flags.iter().cloned());
    for fault in &record.faults {
        words.extend(["--inject".into(), fault.clone()]);
    }
    if let Some(cc) = &record.cc {
        words.extend(["--cc".into(), cc.to_string()]);
    }
    words.push(program.display().to_string());
    shlex::Quoter::new()
        .allow_nul(true)
        .join(words.iter().map(String::as_str))
        .expect("NUL is allowed")
}
