//! One seed, from its generator to its outcome.

use crate::clock::CpuClock;
use crate::compile::prove_and_compile;
use crate::outcome::{AGREED, GENERATOR_FAILED, SeedOutcome};
use crate::{CpuSeconds, Generator, opcodes};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use vouch_diff::{BuildPurpose, DiffOutcome, DiffTest, Runtime, SkipReason};
use vouch_driver::{Error, Level, Source, Unobserved};
use vouch_faults::Fault;
use vouch_finding::{Finding, Record};
use vouch_ir::Module;
use vouch_prove::{LemmaCounts, Prover, Report, Validator};

/// One seed in so many has its proofs audited, which costs about ten times as much. It is prime, so
/// that every generator and every shard gets its share.
const AUDIT_EVERY: u64 = 31;

/// What is done with each seed: its program is generated, compared with gcc's build, and proved.
pub struct SeedTest<'a> {
    /// Makes the seed's program.
    pub generator: Generator,
    /// How the program is built and compared.
    pub diff_test: &'a DiffTest<'a>,
    /// The faults that the differential test's settings plant, for the records.
    pub faults: &'a [&'static Fault],
    /// Proves the build at the level of the differential test's settings. Without it nothing is
    /// proved.
    pub prover: Option<&'a Prover<'a>>,
}

/// What our builds of one program showed.
#[derive(Default)]
struct BuildNotes {
    proof: Report,
    is_audited: bool,
    audit: Option<LemmaCounts>,
    proof_tried: bool,
    proof_abandoned: bool,
    opcodes: BTreeSet<String>,
}

impl SeedTest<'_> {
    /// Writes the program into the empty folder `scratch` before anything reads it. An error is the
    /// machine's fault.
    pub(crate) fn run(&self, seed: u64, scratch: &Path) -> Result<SeedOutcome, Error> {
        let mut clock = CpuClock::start();
        let generated = self.generator.generate(seed, scratch)?;
        let generator = clock.lap().total();
        let mut outcome = match generated {
            Ok(bytes) => {
                let source = Source {
                    path: scratch.join(Record::PROGRAM),
                    bytes,
                    is_ir: false,
                };
                std::fs::write(&source.path, &source.bytes)
                    .map_err(|cause| Error::io(&source.path, cause))?;
                let (compared, notes) = self.compare_and_prove(seed, &source)?;
                self.outcome(seed, &source, compared, notes)
            }
            Err(message) => SeedOutcome::new(self.generator, seed, GENERATOR_FAILED, message),
        };
        outcome.cpu = CpuSeconds {
            generator,
            ..clock.lap()
        };
        Ok(outcome)
    }

    /// The outcome of a seed whose program has a finding.
    pub(crate) fn failure(&self, seed: u64, finding: &Finding, program: String) -> SeedOutcome {
        let record = Record::new(self.diff_test, self.faults, finding);
        SeedOutcome::failed(self.generator, seed, record, program)
    }

    fn compare_and_prove(
        &self,
        seed: u64,
        source: &Source,
    ) -> Result<(DiffOutcome, BuildNotes), Error> {
        let translated = source.translate_verified(self.diff_test.settings);
        let module = translated.map(|translated| translated.result);
        let notes = RefCell::new(BuildNotes {
            is_audited: seed.is_multiple_of(AUDIT_EVERY),
            ..BuildNotes::default()
        });
        let run_passes = |module: &mut Module, level, purpose| {
            self.run_passes(
                module,
                level,
                purpose,
                &source.name(),
                &mut notes.borrow_mut(),
            )
        };
        let compare = |runtime| {
            self.diff_test
                .run_with(source, &module, runtime, &run_passes)
        };
        let compared = match compare(Runtime::Bare)? {
            usual @ (DiffOutcome::Agreed { .. }
            | DiffOutcome::Skipped(SkipReason::DoesNotEnd, _)) => usual,
            // A finding must be one that `vouch diff` shows again.
            _ => compare(Runtime::Libc)?,
        };
        Ok((compared, notes.into_inner()))
    }

    /// A program is proved once, in the first build at the settings' level that is to be compared.
    fn run_passes(
        &self,
        module: &mut Module,
        level: Level,
        purpose: BuildPurpose,
        file: &str,
        notes: &mut BuildNotes,
    ) -> Result<(), Error> {
        let settings = self.diff_test.settings;
        let pipeline = settings.pipeline_at(level).verified();
        let is_due =
            purpose == BuildPurpose::Compare && level == settings.level && !notes.proof_tried;
        if let Some(prover) = self.prover.filter(|_| is_due) {
            notes.proof_tried = true;
            let original = module.clone();
            let proof = if notes.is_audited {
                Validator::new().and_then(|validator| {
                    let auditor = Prover {
                        validator: validator.with_audit(true),
                        ..*prover
                    };
                    let proof = prove_and_compile(module, &pipeline, &auditor, file)?;
                    notes.audit = auditor.validator.audit().map(|totals| totals.counts());
                    Ok(proof)
                })
            } else {
                prove_and_compile(module, &pipeline, prover, file)
            };
            match proof {
                Ok(proof) => notes.proof = proof,
                Err(vouch_prove::Error::Driver(error)) => return Err(error),
                // The machine's load is no reason to end a campaign.
                Err(vouch_prove::Error::OutOfTime(_)) => {
                    notes.proof_abandoned = true;
                    *module = original;
                    pipeline.run(module, &Unobserved)?;
                }
                Err(vouch_prove::Error::WrongSolver(message)) => return Err(Error::Usage(message)),
            }
        } else {
            pipeline.run(module, &Unobserved)?;
        }
        notes.opcodes.extend(opcodes::in_module(module));
        Ok(())
    }

    fn outcome(
        &self,
        seed: u64,
        source: &Source,
        compared: DiffOutcome,
        mut notes: BuildNotes,
    ) -> SeedOutcome {
        let program = || String::from_utf8_lossy(&source.bytes).into_owned();
        let portable = |detail: &str| detail.replace(&source.name(), Record::PROGRAM);
        let failure = |finding: Finding| {
            let detail = portable(&finding.detail);
            self.failure(seed, &Finding { detail, ..finding }, program())
        };
        let failed_proof = Finding::of_proof(&notes.proof, self.diff_test.settings.level);
        // A wrong run that is blamed on something says the most, and a failed proof comes next.
        let mut outcome = match (compared, failed_proof) {
            (DiffOutcome::Differed(discrepancy), _) if discrepancy.blame.is_some() => {
                failure(discrepancy.into())
            }
            (_, Some(finding)) => failure(finding),
            (DiffOutcome::Differed(discrepancy), None) => failure(discrepancy.into()),
            (DiffOutcome::Agreed { not_interpreted }, None) => {
                let detail = portable(not_interpreted.as_deref().unwrap_or_default());
                SeedOutcome {
                    interpreted: not_interpreted.is_none(),
                    ..SeedOutcome::new(self.generator, seed, AGREED, detail)
                }
            }
            (DiffOutcome::Skipped(reason, detail), None) => {
                notes.opcodes.clear();
                SeedOutcome {
                    program: (reason == SkipReason::Undefined).then(program),
                    ..SeedOutcome::new(self.generator, seed, reason, portable(&detail))
                }
            }
        };
        let coverage = notes.proof.coverage();
        outcome.passes = coverage
            .passes()
            .map(|(pass, counts)| (pass.into(), counts))
            .collect();
        outcome.audit = notes.audit;
        outcome.proof_abandoned = notes.proof_abandoned;
        outcome.opcodes = notes.opcodes.into_iter().collect();
        outcome
    }
}
