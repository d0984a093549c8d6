//! One seed, from its generator to its outcome.

use crate::compile::compile;
use crate::outcome::{AGREED, Outcome};
use crate::{Cpu, Generator, Proofs, opcodes};
use rustix::time::{ClockId, clock_gettime};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use vouch_driver::{Error, Level, Source};
use vouch_ir::Module;
use vouch_judge::target::{GCC, QEMU, Runtime};
use vouch_judge::{
    Comparison, Finding, Judgement, PassCounts, Prover, Record, Report, Skip, process,
};

/// What is done with each seed.
pub struct Trial<'a> {
    pub generator: Generator,
    pub comparison: &'a Comparison<'a>,
    /// Proves the build at the comparison's own level.
    pub prover: Option<&'a Prover<'a>>,
}

/// What the builds of one program showed.
#[derive(Default)]
struct Notes {
    proof: Report,
    proof_tried: bool,
    proof_abandoned: bool,
    opcodes: BTreeSet<String>,
}

impl Trial<'_> {
    /// Writes the program into the empty folder `scratch` before anything reads it. An error is the machine's fault.
    pub(crate) fn run(&self, seed: u64, scratch: &Path) -> Result<Outcome, Error> {
        let mut clock = Clock::start();
        let generated = self.generator.generate(seed, scratch)?;
        let generator = clock.lap().total();
        let outcome = match generated {
            Ok(bytes) => {
                let source = Source {
                    path: scratch.join(Record::PROGRAM),
                    bytes,
                    is_ir: false,
                };
                std::fs::write(&source.path, &source.bytes)
                    .map_err(|cause| Error::io(&source.path, cause))?;
                let (judgement, notes) = self.judge(&source)?;
                self.outcome(seed, &source, judgement, notes)
            }
            Err(message) => Outcome::new(self.generator, seed, Skip::GeneratorFailed, message),
        };
        Ok(Outcome {
            cpu: Cpu {
                generator,
                ..clock.lap()
            },
            ..outcome
        })
    }

    fn judge(&self, source: &Source) -> Result<(Judgement, Notes), Error> {
        let settings = self.comparison.settings;
        let file = source.name();
        let module = source
            .translate_verified(settings)
            .map(|translated| translated.result);
        let state = RefCell::new(Notes::default());
        let injector = self.comparison.injector;
        let passes = |module: &mut Module, level: Level, reference_ends: bool| {
            let notes = &mut *state.borrow_mut();
            let original = module.clone();
            let is_due = reference_ends
                && level == settings.level
                && !std::mem::replace(&mut notes.proof_tried, true);
            let prover = self.prover.filter(|_| is_due);
            match compile(module, settings.plan_at(level), injector, prover, &file) {
                Ok(proof) => notes.proof.functions.extend(proof.functions),
                // That is the machine's load, which is no reason to end the night's work.
                Err(Error::OutOfTime(_)) => {
                    notes.proof_abandoned = true;
                    *module = original;
                    compile(module, settings.plan_at(level), injector, None, &file)?;
                }
                Err(error) => return Err(error),
            }
            notes.opcodes.extend(opcodes::in_module(module));
            Ok(())
        };
        let judge = |runtime| {
            self.comparison
                .judge_with(source, &module, runtime, &passes)
        };
        let judgement = match judge(Runtime::Bare)? {
            usual @ (Judgement::Agreed { .. } | Judgement::Skipped(Skip::DoesNotEnd, _)) => usual,
            // A finding must be one that `vouch diff` shows again.
            _ => judge(Runtime::Libc)?,
        };
        let notes = state.into_inner();
        Ok(match (judgement, notes.proof.finding(settings.level)) {
            (judgement @ Judgement::Differed(Finding { blame: Some(_), .. }), _)
            | (judgement, None) => (judgement, notes),
            (_, Some(finding)) => (Judgement::Differed(finding), notes),
        })
    }

    fn outcome(&self, seed: u64, source: &Source, judgement: Judgement, notes: Notes) -> Outcome {
        let program = || String::from_utf8_lossy(&source.bytes).into_owned();
        let portable = |detail: &str| detail.replace(&source.name(), Record::PROGRAM);
        let opcodes = if matches!(judgement, Judgement::Skipped(..)) {
            BTreeSet::new()
        } else {
            notes.opcodes
        };
        let outcome = match judgement {
            Judgement::Agreed { not_interpreted } => Outcome {
                interpreted: not_interpreted.is_none(),
                ..Outcome::new(
                    self.generator,
                    seed,
                    AGREED,
                    portable(&not_interpreted.unwrap_or_default()),
                )
            },
            Judgement::Differed(finding) => {
                let record = Record {
                    detail: portable(&finding.detail),
                    ..Record::new(self.comparison, &finding)
                };
                Outcome::failed(self.generator, seed, record, program())
            }
            Judgement::Skipped(skip, detail) => Outcome {
                program: (skip == Skip::Undefined).then(program),
                ..Outcome::new(self.generator, seed, skip, portable(&detail))
            },
        };
        let counts = |(
            pass,
            PassCounts {
                ran,
                changed,
                proved,
                unknown,
                refuted,
            },
        ): (&str, _)| {
            (
                pass.to_owned(),
                Proofs {
                    ran,
                    changed,
                    proved,
                    unknown,
                    refuted,
                },
            )
        };
        Outcome {
            passes: notes.proof.coverage().passes().map(counts).collect(),
            proof_abandoned: notes.proof_abandoned,
            opcodes: opcodes.into_iter().collect(),
            ..outcome
        }
    }
}

/// The CPU time of this process and its children.
struct Clock(f64);

impl Clock {
    fn start() -> Clock {
        let mut clock = Clock(0.0);
        clock.lap();
        clock
    }

    /// The time since the last lap, none of which is put down to the generator.
    fn lap(&mut self) -> Cpu {
        let now = clock_gettime(ClockId::ProcessCPUTime);
        let now = now.tv_sec as f64 + now.tv_nsec as f64 * 1e-9;
        let mut cpu = Cpu {
            vouch: now - std::mem::replace(&mut self.0, now),
            ..Cpu::default()
        };
        for (program, time) in process::take_cpu_times() {
            *match program {
                _ if program.ends_with(GCC.program) => &mut cpu.gcc,
                _ if program.ends_with(QEMU.program) => &mut cpu.qemu,
                _ => &mut cpu.vouch,
            } += time.as_secs_f64();
        }
        cpu
    }
}
