//! One run of a campaign, from claiming its folder to summing it up.

use crate::build::{digest, identify};
use crate::dealer::Dealer;
use crate::folder::CampaignFolder;
use crate::menu::Menu;
use crate::plan::difference;
use crate::steering::Steering;
use crate::store::{self, Ending, Run, Store};
use crate::{CampaignSummary, Plan, SEED_COUNT, Shard};
use indicatif::{ProgressBar, ProgressStyle};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use vouch_driver::{Error, print_message};

const DEFAULT_PARENT: &str = "vouch-findings";
/// A run that takes up an unfinished one within this many milliseconds of its start is part of the same night.
const LONGEST_NIGHT: i64 = 18 * 60 * 60 * 1000;

/// One run of a campaign, which is new or goes on from earlier ones.
pub struct Campaign<'a> {
    /// What is done with each seed.
    pub plan: &'a Plan,
    /// Makes a command that [serves](crate::serve) the same plan.
    pub worker: &'a dyn Fn() -> Command,
    /// How many workers run at once.
    pub jobs: usize,
    /// The seeds of the whole campaign, over all its shards. If they reach [`SEED_COUNT`] they have no
    /// end: each run goes on at seeds that no build has had, and is steered.
    pub seeds: Range<u64>,
    /// The share of those that this run takes.
    pub shard: Shard,
    /// No job starts after this long.
    pub time: Option<Duration>,
    /// No program starts after a finding.
    pub stop_at_first: bool,
    /// Set it to end the campaign at once. The jobs in hand are left for the next run.
    pub stop: &'a AtomicBool,
    /// By default a folder that is named after the plan, the seeds and the shard, so that only the
    /// same command goes on in it.
    pub out: Option<&'a Path>,
}

impl Campaign<'_> {
    /// Replays the known bugs, tests the seeds that have no verdict, and sums up what the folder holds.
    /// It refuses a folder that another campaign is using, or that was made with other settings.
    pub fn run(&self) -> Result<CampaignSummary, Error> {
        let tools = &self.plan.setup.tools;
        tools.check()?;
        if let Some(command) = &self.plan.command {
            command
                .command()
                .map_err(|error| Error::Usage(format!("--generator-command: {error}")))?;
        }
        let menu = Menu::new(self.plan)?;
        let build = identify(tools)?;
        let folder = self.claim_folder()?;
        let run = folder
            .store
            .atomically(|| self.begin(&folder.store, build, &menu.lacks))?;
        folder.restore()?;
        let earlier = folder.publish()?.totals;
        if earlier.all.programs > 0 {
            print_message(format_args!(
                "resuming {}, which has {} programs",
                folder.path.display(),
                earlier.all.programs
            ));
        }
        if !menu.lacks.is_empty() {
            print_message(format_args!(
                "leaving out what does not build: {}",
                menu.lacks.join(", ")
            ));
        }

        let seeds = self.untested_range(&folder.store)?;
        let done = folder.store.seeds_among(&seeds, !self.is_endless())?;
        let bar = self.progress_bar(&seeds, done.len());
        let steering = self.is_endless().then(|| Steering::new(&earlier));
        let missing = self.shard.seeds(&seeds).filter(|seed| !done.contains(seed));
        let ended = Dealer::new(self, &folder, &run, &menu, steering, &bar)
            .and_then(|dealer| dealer.deal(missing));
        bar.finish_and_clear();

        let ending = *ended.as_ref().unwrap_or(&Ending::Failed);
        let recorded = folder.store.atomically(|| {
            folder.store.update_run(run.id, |run| {
                run.ending = ending;
                run.ended = Some(store::now());
            })?;
            folder.store.fold(run.id, 0)
        });
        let summary = recorded.and_then(|()| folder.publish());
        let summary = ended.and(summary).map_err(|error| {
            let path = folder.path.display();
            Error::Usage(format!(
                "{error}\nThe campaign so far is kept in {path}; the same command resumes it."
            ))
        })?;
        Ok(CampaignSummary {
            earlier: earlier.all,
            ..summary
        })
    }

    fn is_endless(&self) -> bool {
        self.seeds.end == SEED_COUNT
    }

    fn claim_folder(&self) -> Result<CampaignFolder, Error> {
        let settings = self.plan.settings();
        let name = format!(
            "{}-{}",
            self.plan.generator,
            digest((&settings, &self.seeds, self.shard))
        );
        let path = self
            .out
            .map_or_else(|| Path::new(DEFAULT_PARENT).join(name), Into::into);
        let folder = CampaignFolder::claim(&path)?;
        if let Some(difference) = folder
            .store
            .settings()?
            .and_then(|old| difference(&old, &settings))
        {
            return Err(Error::Usage(format!(
                "the campaign in {} has other settings; repeat them, or choose another --out:{difference}",
                path.display()
            )));
        }
        folder
            .store
            .atomically(|| folder.store.set_settings(&settings))?;
        Ok(folder)
    }

    /// Records the start of the run, and sets aside the verdicts of other builds.
    fn begin(&self, store: &Store, build: String, lacks: &[String]) -> Result<Run, Error> {
        let now = store::now();
        let runs = store.runs()?;
        let shard = self.shard.to_string();
        let last = runs.iter().rfind(|run| run.shard == shard);
        let unfinished = last.filter(|last| {
            last.ending != Ending::Finished && last.build == build && last.is_current
        });
        let resumed = unfinished.filter(|last| {
            last.started
                .is_some_and(|started| now - started < LONGEST_NIGHT)
        });
        // Another compiler may change in ways that none of its files shows, so it is new each night.
        let may_be_the_same = self.plan.setup.tools.cc.is_none() || resumed.is_some();
        for run in &runs {
            let ending = if run.ending == Ending::Running {
                Ending::Killed
            } else {
                run.ending
            };
            let is_current = run.is_current && run.build == build && may_be_the_same;
            if (ending, is_current) != (run.ending, run.is_current) {
                store.put_run(&Run {
                    ending,
                    is_current,
                    ..run.clone()
                })?;
            }
        }
        store.forget_ungenerated()?;
        let run = Run {
            id: store::fresh_id(),
            night: resumed.map_or_else(
                || runs.last().map_or(1, |last| last.night + 1),
                |resumed| resumed.night,
            ),
            started: Some(now),
            ended: None,
            ending: Ending::Running,
            build,
            is_current: true,
            shard,
            first_seed: self.seeds.start,
            folded_below: 0,
            folded: Default::default(),
            lacks: lacks.into(),
            news: Default::default(),
        };
        store.put_run(&run).map(|()| run)
    }

    /// The seeds, less those at their start that have been tested and whose rows may be gone.
    fn untested_range(&self, store: &Store) -> Result<Range<u64>, Error> {
        let shard = self.shard.to_string();
        let mut runs = store.runs()?;
        runs.retain(|run| self.is_endless() || run.is_current && run.shard == shard);
        runs.sort_by_key(|run| run.first_seed);
        let past = |start: u64, run: &Run| {
            if run.first_seed <= start {
                start.max(run.folded_below)
            } else {
                start
            }
        };
        Ok(runs.iter().fold(self.seeds.start, past).min(self.seeds.end)..self.seeds.end)
    }

    fn progress_bar(&self, seeds: &Range<u64>, done: usize) -> ProgressBar {
        let template = match self.time {
            Some(_) => "{spinner} {elapsed_precise} {pos} programs, {msg}",
            None => "{bar:30} {pos}/{len} programs, {msg}, {eta} left",
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        ProgressBar::new(self.shard.size(seeds).saturating_sub(done as u64))
            .with_style(style)
            .with_message("starting")
    }
}
