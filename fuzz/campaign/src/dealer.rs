//! Keeps the workers busy: with the known bugs first, and then with seeds and the sorting of what they find.

use crate::Campaign;
use crate::folder::CampaignFolder;
use crate::job::{Job, LONGEST_REDUCTION, Reply};
use crate::ledger::{Ledger, Subject, Urgency};
use crate::menu::Menu;
use crate::outcome::{GENERATOR_FAILED, SeedOutcome};
use crate::steering::Steering;
use crate::store::{Ending, ProgramKey};
use crate::worker::{Event, Worker};
use indicatif::ProgressBar;
use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use vouch_driver::{Error, print_message};

const REPORT_INTERVAL: Duration = Duration::from_secs(60);
/// How long a request to stop may go unnoticed.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

/// The most of a run's time limit that sorting may take.
const MOST_SORTING: f64 = 0.5;
/// The share of its time that may go on failures which are presumed to be known.
const IDLE_SORTING: f64 = 0.1;
/// One reduction gets half of the time limit, but no less than this.
const SHORTEST_REDUCTION: Duration = Duration::from_secs(20);

/// A worker with its job.
struct Busy {
    worker: Worker,
    job: Job,
    subject: Option<Subject>,
    since: Instant,
}

/// The state of one run.
pub(crate) struct Dealer<'a> {
    campaign: &'a Campaign<'a>,
    folder: &'a CampaignFolder,
    run: i64,
    menu: &'a Menu<'a>,
    ledger: Ledger<'a>,
    steering: Option<Steering>,
    bar: &'a ProgressBar,
    events: (Sender<Event>, Receiver<Event>),
    busy: HashMap<u32, Busy>,
    idle: Vec<Worker>,
    start: Instant,
    last_report: Instant,
    /// The workers' time on seeds, and on failures.
    testing: Duration,
    sorting: Duration,
    /// Whether a failure has come that may fail the night.
    has_failed: bool,
    /// Its first failure is shown, and the rest only counted.
    has_told_of_generator: bool,
}

impl<'a> Dealer<'a> {
    pub fn new(
        campaign: &'a Campaign,
        folder: &'a CampaignFolder,
        run: &crate::store::Run,
        menu: &'a Menu,
        steering: Option<Steering>,
        bar: &'a ProgressBar,
    ) -> Result<Dealer<'a>, Error> {
        Ok(Dealer {
            campaign,
            folder,
            run: run.id,
            menu,
            ledger: Ledger::open(folder, run.id, run.night)?,
            steering,
            bar,
            events: mpsc::channel(),
            busy: HashMap::new(),
            idle: Vec::new(),
            start: Instant::now(),
            last_report: Instant::now(),
            testing: Duration::ZERO,
            sorting: Duration::ZERO,
            has_failed: false,
            has_told_of_generator: false,
        })
    }

    /// Goes on until the work, the time or the user's patience runs out.
    pub fn deal(mut self, mut seeds: impl Iterator<Item = u64>) -> Result<Ending, Error> {
        // Sorting goes by which bugs are still there, so it waits for all the replays.
        if self.work(&mut |dealer| {
            Ok(dealer
                .ledger
                .next_replay()
                .map(|(job, bug)| (job, Some(bug))))
        })? == Ending::Interrupted
        {
            return Ok(Ending::Interrupted);
        }
        self.ledger.recall_failures()?;
        self.sorting = Duration::ZERO;
        self.work(&mut |dealer| dealer.next_job(&mut seeds))
    }

    fn work(&mut self, next: &mut NextJob<'_, 'a>) -> Result<Ending, Error> {
        loop {
            while self.busy.len() < self.campaign.jobs
                && let Some((job, subject)) = next(self)?
            {
                self.assign(job, subject)?;
            }
            if self.busy.is_empty() {
                return Ok(Ending::Finished);
            }
            let event = self.events.1.recv_timeout(SIGNAL_DELAY);
            // A scheduler signals every process of a job, so a reply that arrives now may be only the
            // signal's work.
            if self.campaign.stop.load(Ordering::Relaxed) {
                return Ok(Ending::Interrupted);
            }
            if let Ok(event) = event {
                self.receive(event)?;
            }
            if self.last_report.elapsed() >= REPORT_INTERVAL {
                self.fold()?;
                self.folder.publish()?;
                self.last_report = Instant::now();
            }
        }
    }

    fn next_job(
        &mut self,
        seeds: &mut impl Iterator<Item = u64>,
    ) -> Result<Option<(Job, Option<Subject>)>, Error> {
        let Campaign {
            time,
            jobs,
            stop_at_first,
            ..
        } = *self.campaign;
        if time.is_some_and(|time| self.start.elapsed() >= time) {
            return Ok(None);
        }
        let in_hand = self.busy.values().filter(|busy| busy.subject.is_some());
        let sorting = self.sorting + in_hand.map(|busy| busy.since.elapsed()).sum::<Duration>();
        if time.is_none_or(|time| sorting < time.mul_f64(MOST_SORTING * jobs as f64)) {
            let has_time = sorting < self.testing.mul_f64(IDLE_SORTING);
            let least = if has_time {
                Urgency::Any
            } else {
                Urgency::MayBeNew
            };
            let limit = time.map_or(LONGEST_REDUCTION, |time| {
                (time / 2).clamp(SHORTEST_REDUCTION, LONGEST_REDUCTION)
            });
            if let Some((job, failure)) = self.ledger.next_job(least, limit)? {
                return Ok(Some((job, Some(failure))));
            }
        }
        if stop_at_first && self.has_failed {
            return Ok(None);
        }
        let recipe = seeds
            .next()
            .map(|seed| self.menu.recipe(seed))
            .transpose()?;
        let steer = |recipe| match &self.steering {
            Some(steering) => steering.steer(recipe),
            None => recipe,
        };
        Ok(recipe.map(|recipe| (Job::Test(steer(recipe)), None)))
    }

    fn assign(&mut self, job: Job, subject: Option<Subject>) -> Result<(), Error> {
        let spawn = || {
            Worker::spawn(
                (self.campaign.worker)(),
                self.folder.scratch(),
                self.events.0.clone(),
            )
        };
        let mut worker = self.idle.pop().map_or_else(spawn, Ok)?;
        worker.assign(&job);
        self.busy.insert(
            worker.id(),
            Busy {
                worker,
                job,
                subject,
                since: Instant::now(),
            },
        );
        Ok(())
    }

    fn receive(&mut self, Event { worker, reply }: Event) -> Result<(), Error> {
        let Some(Busy {
            worker,
            job,
            subject,
            since,
        }) = self.busy.remove(&worker)
        else {
            return Ok(());
        };
        let (reply, survivor) = worker.finish(&job, reply, self.campaign.plan)?;
        self.idle.extend(survivor);
        let lines = match (subject, reply) {
            (Some(subject), reply) => {
                self.sorting += since.elapsed();
                self.ledger.conclude(&job, subject, reply)?
            }
            (None, Reply::Tested(outcome)) => {
                self.testing += since.elapsed();
                self.store(&outcome)?
            }
            (None, _) => unreachable!("a test has an outcome"),
        };
        self.bar.suspend(|| lines.iter().for_each(print_message));
        self.bar
            .set_message(format!("{} bugs", self.ledger.open_bugs()));
        Ok(())
    }

    /// Gives a line for the user if the program is kept and no bug that is marked as known explains it.
    fn store(&mut self, outcome: &SeedOutcome) -> Result<Vec<String>, Error> {
        let store = &self.folder.store;
        let key = ProgramKey {
            run: self.run,
            seed: outcome.recipe.seed,
        };
        let (name, matters) = store.atomically(|| {
            let name = store.insert(self.run, outcome)?;
            let size = outcome.program.as_ref().map_or(0, Vec::len);
            let matters = outcome
                .finding
                .as_ref()
                .map(|record| self.ledger.add_failure(key, record, size));
            Ok((name, matters.transpose()?))
        })?;
        self.has_failed |= matters == Some(true);
        self.steering
            .iter_mut()
            .for_each(|steering| steering.note(outcome));
        self.bar.inc(1);
        if outcome.verdict == GENERATOR_FAILED
            && !std::mem::replace(&mut self.has_told_of_generator, true)
        {
            let SeedOutcome { recipe, detail, .. } = outcome;
            return Ok(vec![format!(
                "the generator failed on seed {}: {detail}",
                recipe.seed
            )]);
        }
        let line = name
            .map(|name| self.folder.export_program(&name, outcome))
            .transpose()?;
        Ok(Vec::from_iter(line.filter(|_| matters != Some(false))))
    }

    fn fold(&self) -> Result<(), Error> {
        let in_hand = self.busy.values().filter_map(|busy| match &busy.job {
            Job::Test(recipe) => Some(recipe.seed),
            _ => None,
        });
        let open_from = in_hand.min().unwrap_or(crate::SEED_COUNT);
        self.folder
            .store
            .atomically(|| self.folder.store.fold(self.run, open_from))
    }
}

/// Gives the next job and what it is about, if there is one to start now.
type NextJob<'f, 'a> =
    dyn FnMut(&mut Dealer<'a>) -> Result<Option<(Job, Option<Subject>)>, Error> + 'f;
