//! The workers. Each takes the next seed, so the programs judged are always a prefix of the range.

use crate::{Saved, Summary, csmith};
use indicatif::{ProgressBar, ProgressStyle};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use vouch_driver::gcc::scratch_dir;
use vouch_driver::{Error, Plan, Source, print_message};
use vouch_judge::{Comparison, Finding, Judgement, Kind, Prover, Report, Skip, Verdict};

pub struct Campaign<'a> {
    pub seeds: Range<u64>,
    /// No program starts after this long.
    pub time: Option<Duration>,
    /// Set it to end the campaign once the programs in hand are judged.
    pub stop: &'a AtomicBool,
    /// Each failing program gets a folder here.
    pub out: &'a Path,
    pub comparison: &'a Comparison<'a>,
    /// Proves each program too.
    pub prover: Option<&'a Prover<'a>>,
}

struct Progress {
    seeds: Mutex<Range<u64>>,
    summary: Mutex<Summary>,
    bar: ProgressBar,
}

impl Campaign<'_> {
    /// Has one worker on each thread of the current rayon pool.
    pub fn run(&self) -> Result<Summary, Error> {
        vouch_judge::check_tools()?;
        std::fs::create_dir_all(self.out).map_err(|cause| Error::io(self.out, cause))?;
        let progress =
            Progress { seeds: Mutex::new(self.seeds.clone()), summary: Mutex::default(), bar: self.progress_bar() };
        let start = Instant::now();
        let ends =
            rayon::broadcast(|_| self.work(&progress, start).inspect_err(|_| self.stop.store(true, Ordering::Relaxed)));
        progress.bar.finish_and_clear();
        ends.into_iter().collect::<Result<(), Error>>()?;
        let mut summary = progress.summary.into_inner().expect("no worker panicked");
        summary.findings.sort_by_key(|saved| saved.seed);
        Ok(summary)
    }

    fn progress_bar(&self) -> ProgressBar {
        let template = match self.time {
            Some(_) => "{spinner} {elapsed_precise} {pos} programs, {msg}",
            None => "{bar:30} {pos}/{len} programs, {msg}, {eta} left",
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        ProgressBar::new(self.seeds.end - self.seeds.start).with_style(style).with_message("0 compared, 0 failing")
    }

    fn work(&self, progress: &Progress, start: Instant) -> Result<(), Error> {
        while !self.stop.load(Ordering::Relaxed) && self.time.is_none_or(|time| start.elapsed() < time) {
            let Some(seed) = progress.seeds.lock().expect("no worker panicked").next() else { break };
            let scratch = scratch_dir()?;
            let (judgement, report, saved) = match csmith::generate(seed, scratch.path())? {
                Ok(source) => {
                    let (judgement, report) = self.judge(&source)?;
                    let saved = self.save(seed, &source, &judgement)?;
                    (judgement, report, saved)
                }
                Err(message) => (Judgement::Skipped(Skip::GeneratorFailed, message), Report::default(), None),
            };
            progress.record(seed, judgement, &report, saved);
        }
        Ok(())
    }

    fn judge(&self, source: &Source) -> Result<(Judgement, Report), Error> {
        let settings = self.comparison.settings;
        let module = source.translate_verified(settings).map(|translated| translated.result);
        let judgement = self.comparison.judge_translated(source, &module)?;
        let (Some(prover), Ok(mut module)) = (self.prover, module) else { return Ok((judgement, Report::default())) };
        let report = match prover.prove(&mut module, &Plan::new(settings.level), &source.name()) {
            // The comparison ran the same passes, and has this for its finding.
            Err(Error::Internal { .. }) if matches!(judgement, Judgement::Differed(_)) => Report::default(),
            report => report?,
        };
        let refutation = report.failures().find_map(|(function, result)| {
            let Verdict::Refuted(input) = &result.verdict else { return None };
            let detail = format!("in {}:\n{input}", function.name);
            Some(Finding { kind: Kind::Refuted, blame: Some(result.pass), level: Some(settings.level), detail })
        });
        match (judgement, refutation) {
            (judgement @ Judgement::Differed(_), _) | (judgement, None) => Ok((judgement, report)),
            (_, Some(finding)) => Ok((Judgement::Differed(finding), report)),
        }
    }

    /// Keeps a program that failed or seems undefined, with what was seen and the command that shows it again.
    fn save(&self, seed: u64, source: &Source, judgement: &Judgement) -> Result<Option<PathBuf>, Error> {
        let (heading, detail, by_proof) = match judgement {
            Judgement::Differed(finding) => (finding.to_string(), &finding.detail, finding.kind == Kind::Refuted),
            Judgement::Skipped(skip @ Skip::Undefined, detail) => (skip.to_string(), detail, false),
            _ => return Ok(None),
        };
        let folder = self.out.join(id(seed));
        let program = folder.join("program.c");
        let faults = self.comparison.injector.0.iter().map(|fault| format!("--inject={}", fault.name));
        let mut replay = vec!["vouch".to_owned(), if by_proof { "validate" } else { "diff" }.into()];
        replay.extend(self.comparison.flags.iter().cloned().chain(faults).chain([program.display().to_string()]));
        let replay = shlex::try_join(replay.iter().map(String::as_str)).expect("arguments hold no NUL");
        let detail = detail.replace(&source.name(), &program.display().to_string());
        let write = || {
            std::fs::create_dir_all(&folder)?;
            std::fs::write(&program, &source.bytes)?;
            std::fs::write(folder.join("report.txt"), format!("{heading}\n{detail}\n\nTo see it again: {replay}\n"))
        };
        write().map_err(|cause| Error::io(&folder, cause))?;
        Ok(Some(program))
    }
}

fn id(seed: u64) -> String {
    format!("csmith-{seed}")
}

impl Progress {
    fn record(&self, seed: u64, judgement: Judgement, report: &Report, saved: Option<PathBuf>) {
        let mut summary = self.summary.lock().expect("no worker panicked");
        summary.programs += 1;
        summary.coverage.add(report);
        let announce = |what: &dyn std::fmt::Display| {
            saved
                .iter()
                .for_each(|path| self.bar.suspend(|| print_message(format_args!("{}: {what}", path.display()))));
        };
        match judgement {
            Judgement::Agreed { not_interpreted } => {
                summary.compared += 1;
                summary.interpreted += u64::from(not_interpreted.is_none());
            }
            Judgement::Differed(finding) => {
                announce(&finding);
                summary.compared += 1;
                summary.findings.push(Saved { id: id(seed), seed, finding, program: saved.unwrap_or_default() });
            }
            Judgement::Skipped(skip, _) => {
                announce(&skip);
                *summary.skipped.entry(skip).or_default() += 1;
            }
        }
        self.bar.set_message(format!("{} compared, {} failing", summary.compared, summary.findings.len()));
        self.bar.inc(1);
    }
}
