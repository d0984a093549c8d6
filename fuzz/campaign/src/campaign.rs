//! Deals the seeds that the store lacks to the workers, in order, and stores what comes back.

use crate::folder::CampaignFolder;
use crate::store::{self, BUILD, CampaignSettings};
use crate::worker::{Event, Worker};
use crate::{CampaignSummary, SeedTest, Shard};
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use vouch_driver::{Error, print_message};

/// The running executable, even once a rebuild has replaced its file.
pub const THIS_PROGRAM: &str = "/proc/self/exe";
const DEFAULT_PARENT: &str = "vouch-findings";
const REPORT_INTERVAL: Duration = Duration::from_secs(60);
/// How long a request to stop may go unnoticed.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

/// One run of a campaign, which is new or resumes an earlier one.
pub struct Campaign<'a> {
    /// What is done with each seed.
    pub seed_test: &'a SeedTest<'a>,
    /// Makes a command that [serves](crate::serve) the same test.
    pub worker: &'a dyn Fn() -> Command,
    /// How many workers run at once.
    pub jobs: usize,
    /// The seeds of the whole campaign, over all its shards.
    pub seeds: Range<u64>,
    /// The share of those that this run takes.
    pub shard: Shard,
    /// No program starts after this long.
    pub time: Option<Duration>,
    /// No program starts after a finding.
    pub stop_at_first: bool,
    /// Set it to end the campaign at once. The programs in hand are left for the next run.
    pub stop: &'a AtomicBool,
    /// By default a folder that is named after all the rest, so that only the same command resumes
    /// it.
    pub out: Option<&'a Path>,
}

impl Campaign<'_> {
    /// Tests the seeds that have no outcome yet, and sums up all that the folder holds. It refuses
    /// a folder that another campaign is using, or that was made with other settings.
    pub fn run(&self) -> Result<CampaignSummary, Error> {
        vouch_diff::check_tools()?;
        if let Some(cc) = self.seed_test.diff_test.cc {
            cc.command()?;
        }
        let settings = self.settings()?;
        let name = || {
            format!(
                "{}-{}",
                self.seed_test.generator,
                digest((&settings, &self.seeds, self.shard))
            )
        };
        let path = self
            .out
            .map_or_else(|| Path::new(DEFAULT_PARENT).join(name()), Into::into);
        let folder = CampaignFolder::claim(&path)?;
        if let Some(difference) = folder
            .store
            .settings()?
            .and_then(|old| store::difference(&old, &settings))
        {
            return Err(Error::Usage(format!(
                "the campaign in {} has other settings; repeat them, or choose another --out:{difference}",
                path.display()
            )));
        }
        folder
            .store
            .atomically(|| folder.store.set_settings(&settings))?;

        let mut done = HashSet::new();
        let is_ours = |seed| self.seeds.contains(&seed) && self.shard.holds(seed);
        let mut summary = folder.load(|seed| done.extend(is_ours(seed).then_some(seed)))?;
        summary.earlier = summary.total;
        if summary.total.programs > 0 {
            print_message(format_args!(
                "resuming {}, which has {} programs",
                path.display(),
                summary.total.programs
            ));
        }
        let bar = self.progress_bar(done.len());
        let seeds = self
            .shard
            .seeds(&self.seeds)
            .filter(|seed| !done.contains(seed));
        let ended = self.distribute(seeds, &folder, &settings, &mut summary, &bar);
        bar.finish_and_clear();
        let reported = folder.write_report(&settings, &summary);
        ended.and(reported).map_err(|error| {
            Error::Usage(format!(
                "{error}\nThe campaign so far is kept in {}; the same command resumes it.",
                path.display()
            ))
        })?;
        Ok(summary)
    }

    /// Keeps the workers busy until the seeds, the time or the user's patience run out.
    fn distribute(
        &self,
        mut seeds: impl Iterator<Item = u64>,
        folder: &CampaignFolder,
        settings: &CampaignSettings,
        summary: &mut CampaignSummary,
        bar: &ProgressBar,
    ) -> Result<(), Error> {
        let start = Instant::now();
        let mut last_report = Instant::now();
        let earlier_findings = summary.findings.len();
        let (sender, events) = mpsc::channel();
        let mut busy = HashMap::new();
        let mut idle = Vec::new();
        loop {
            let is_over = self.time.is_some_and(|time| start.elapsed() >= time)
                || self.stop_at_first && summary.findings.len() > earlier_findings;
            let free = if is_over { 0 } else { self.jobs - busy.len() };
            for seed in seeds.by_ref().take(free) {
                let spawn = || Worker::spawn((self.worker)(), folder.scratch(), sender.clone());
                let mut worker = idle.pop().map_or_else(spawn, Ok)?;
                worker.assign(seed);
                busy.insert(worker.id(), worker);
            }
            if busy.is_empty() {
                return Ok(());
            }
            let event = events.recv_timeout(SIGNAL_DELAY);
            // A scheduler signals every process of a job, so an outcome that arrives now may be
            // only the signal's work.
            if self.stop.load(Ordering::Relaxed) {
                summary.interrupted = true;
                return Ok(());
            }
            let Ok(Event { worker, reply }) = event else {
                continue;
            };
            let Some(worker) = busy.remove(&worker) else {
                continue;
            };
            let (outcome, survivor) = worker.finish(reply, self.seed_test)?;
            idle.extend(survivor);
            folder.store.insert(&outcome)?;
            summary.add(&outcome);
            if let Some(news) = folder.export(&outcome)? {
                bar.suspend(|| print_message(news));
            }
            bar.set_message(format!(
                "{} compared, {} failing",
                summary.total.compared,
                summary.findings.len()
            ));
            bar.inc(1);
            if last_report.elapsed() >= REPORT_INTERVAL {
                folder.write_report(settings, summary)?;
                last_report = Instant::now();
            }
        }
    }

    /// All that decides a seed's outcome. The build of vouch is part of it, or a campaign that was
    /// resumed after a change would pass off old verdicts as the new compiler's.
    fn settings(&self) -> Result<CampaignSettings, Error> {
        let SeedTest {
            generator,
            diff_test,
            faults,
            prover,
        } = self.seed_test;
        let executable =
            std::fs::read(THIS_PROGRAM).map_err(|cause| Error::io(THIS_PROGRAM, cause))?;
        let sorted = |mut names: Vec<String>| {
            names.sort_unstable();
            names.join(", ")
        };
        let proved = match prover {
            Some(prover) if prover.only.is_empty() => "all".into(),
            Some(prover) => sorted(prover.only.iter().map(ToString::to_string).collect()),
            None => String::new(),
        };
        let settings = [
            (
                BUILD,
                format!("{} {}", env!("CARGO_PKG_VERSION"), digest(executable)),
            ),
            ("generator", generator.to_string()),
            ("flags", diff_test.flags.join(" ")),
            (
                "faults",
                sorted(faults.iter().map(|fault| fault.name.into()).collect()),
            ),
            (
                "cc",
                diff_test.cc.map(ToString::to_string).unwrap_or_default(),
            ),
            ("passes proved", proved),
            ("timeout", diff_test.cpu_time.as_secs_f64().to_string()),
            ("steps", diff_test.max_steps.to_string()),
        ];
        Ok(settings
            .into_iter()
            .map(|(name, value)| (name.into(), value))
            .collect())
    }

    fn progress_bar(&self, done: usize) -> ProgressBar {
        let template = match self.time {
            Some(_) => "{spinner} {elapsed_precise} {pos} programs, {msg}",
            None => "{bar:30} {pos}/{len} programs, {msg}, {eta} left",
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        ProgressBar::new(self.shard.size(&self.seeds) - done as u64)
            .with_style(style)
            .with_message("starting")
    }
}

fn digest(value: impl Hash) -> String {
    format!(
        "{:012x}",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(value) >> 16
    )
}
