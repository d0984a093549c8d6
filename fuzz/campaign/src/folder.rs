//! A campaign's folder: the store, and the files that are derived from it. Each of those is written
//! in the scratch folder and renamed into place, so none is ever seen half made.

use crate::outcome::SeedOutcome;
use crate::store::Store;
use crate::{Bug, BugReport, CampaignSummary, Generator, html};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use vouch_driver::{Error, Scratch};
use vouch_finding::{CAMPAIGN_STORE, Record};
use vouch_reduce::replay_command;

/// The name of the HTML report in a campaign's folder.
pub const REPORT_FILE: &str = "report.html";
/// How many of a bug's programs its report names.
const MOST_LISTED: usize = 100;
const REPLAY: &str = "\n\nTo see it again: ";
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
        CampaignFolder::try_claim(path)?
            .ok_or_else(|| Error::Usage(format!("another campaign is using {}", path.display())))
    }

    /// The same, unless another process has the lock.
    pub fn try_claim(path: &Path) -> Result<Option<CampaignFolder>, Error> {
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
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        // First, since the store may need the room. The children of a killed run may still be dying
        // in there.
        let _ = fs::remove_dir_all(path.join(SCRATCH));
        let store = Store::open_or_create(path)?;
        Ok(Some(CampaignFolder {
            path: path.into(),
            store,
            scratch: Scratch::at(&path.join(SCRATCH))?,
            _lock: lock,
        }))
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Writes the files that a killed run did not, or that someone has deleted.
    pub fn restore(&self) -> Result<(), Error> {
        self.store
            .each_kept(|name, outcome| self.export_program(name, outcome).map(drop))?;
        self.store
            .bugs()?
            .iter()
            .try_for_each(|bug| self.export_bug(bug, false))
    }

    /// Gives a program that was kept its folder, and says what it shows.
    pub fn export_program(&self, name: &str, outcome: &SeedOutcome) -> Result<String, Error> {
        let target = self.path.join(name);
        let path = target.join(Record::PROGRAM);
        let program = outcome.program.clone().unwrap_or_default();
        let mut files = Vec::new();
        let (heading, report) = match &outcome.finding {
            Some(record) => {
                files.push((target.join(Record::FILE), record.to_json().into()));
                files.extend(
                    (!record.input.stdin.is_empty())
                        .then(|| (target.join(Record::STDIN), record.input.stdin.clone())),
                );
                let replay = replay_command(record, &path, &program);
                (
                    record.heading(),
                    format!("{}{REPLAY}{replay}", record.detail),
                )
            }
            None => (outcome.verdict.clone(), outcome.detail.clone()),
        };
        let report = (target.join("report.txt"), format!("{heading}\n{report}\n"));
        // The command names the folder, which may have moved.
        let before_replay = |text: &str| text.rsplit_once(REPLAY).map(|parts| parts.0.to_owned());
        let is_stale =
            |old: String| old != report.1 && before_replay(&old) == before_replay(&report.1);
        if outcome.finding.is_some() && fs::read_to_string(&report.0).is_ok_and(is_stale) {
            fs::remove_file(&report.0).map_err(|cause| Error::io(&report.0, cause))?;
        }
        files.push((report.0, report.1.into()));
        files.push((path.clone(), program));
        self.fill(&target, files, false)?;
        Ok(format!("{}: {heading}", path.display()))
    }

    /// Gives a bug its folder. With `replaces`, the files that are there are out of date.
    pub fn export_bug(&self, bug: &Bug, replaces: bool) -> Result<(), Error> {
        let target = bug.folder(&self.path);
        let files = bug
            .dossier
            .files(&target, &members(&BugReport::read(bug, &self.store)?));
        self.fill(&target, files, replaces)
    }

    /// Sums up the store, and writes the reports of that.
    pub fn publish(&self) -> Result<CampaignSummary, Error> {
        let summary = CampaignSummary::read(&self.path, &self.store)?;
        for report in summary
            .bugs
            .iter()
            .filter(|it| it.bug.is_open() && !it.programs.is_empty())
        {
            let target = report.bug.folder(&self.path);
            let own_report = report.bug.dossier.files(&target, &members(report)).pop();
            self.fill(&target, Vec::from_iter(own_report), true)?;
        }
        let path = self.path.join(REPORT_FILE);
        self.put(&path, html::report(&summary).as_bytes())
            .map_err(|cause| Error::io(&path, cause))?;
        Ok(summary)
    }

    /// A new folder appears whole. In an old one, what someone has added or changed stays, unless this `replaces` it.
    fn fill(
        &self,
        target: &Path,
        mut files: Vec<(PathBuf, Vec<u8>)>,
        replaces: bool,
    ) -> Result<(), Error> {
        let mut write = || {
            if target.exists() {
                files.retain(|(path, _)| replaces || path.symlink_metadata().is_err());
                return files
                    .iter()
                    .try_for_each(|(path, bytes)| self.put(path, bytes));
            }
            let draft = self.scratch().join("folder");
            fs::create_dir(&draft)?;
            for (path, bytes) in &files {
                write_durably(&draft.join(path.file_name().unwrap_or_default()), bytes)?;
            }
            fs::create_dir_all(target.parent().unwrap_or(target))?;
            fs::rename(&draft, target)
        };
        write().map_err(|cause| Error::io(target, cause))
    }

    fn put(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let draft = self.scratch().join("draft");
        write_durably(&draft, bytes)?;
        fs::rename(draft, path)
    }
}

/// A campaign may begin among other files, unless one has a name that it would take for its own.
fn check_has_room(path: &Path) -> Result<(), Error> {
    let is_finding = |name: &str| {
        name.rsplit_once('-').is_some_and(|(generator, seed)| {
            generator.parse::<Generator>().is_ok()
                && seed.split('.').all(|number| number.parse::<u64>().is_ok())
        })
    };
    // SQLite's journal and log have the store's name and a suffix.
    let is_sqlites = |name: &str| {
        name.strip_prefix(CAMPAIGN_STORE)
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

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// The lines that name a bug's programs in its report.
fn members(report: &BugReport) -> Vec<String> {
    let presumed = report
        .presumed
        .iter()
        .map(|name| format!("{name}: presumed, and not reduced"));
    let mut lines = Vec::from_iter(report.programs.iter().cloned().chain(presumed));
    if lines.len() > MOST_LISTED {
        let rest = lines.split_off(MOST_LISTED);
        lines.push(format!("and {} more", rest.len()));
    }
    lines
}
