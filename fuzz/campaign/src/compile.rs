//! Takes a program through the passes once, to both prove and build it, and notes what they did.

use crate::opcodes;
use crate::outcome::{AGREED, FAILED, SeedOutcome};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use vouch_diff::BuildPurpose;
use vouch_driver::{Level, Pipeline, Runs, Settings, Unobserved};
use vouch_finding::{Finding, Record};
use vouch_ir::{Module, RuleLog};
use vouch_prove::{Error, LemmaCounts, Prover, Report, Validator};

/// One seed in so many has its proofs audited, which costs several times as much. It is prime, so
/// that every shard gets its share.
const AUDIT_EVERY: u64 = 127;

/// A worker's provers. They last from one program to the next, since most questions for Z3 recur.
pub(crate) struct Provers<'a> {
    plain: Prover<'a>,
    audited: Prover<'a>,
}

impl<'a> Provers<'a> {
    /// For these runs, or for all if there are none.
    pub fn new(only: &'a [Runs]) -> Result<Provers<'a>, Error> {
        let prover = |is_audited| {
            Ok::<_, Error>(Prover {
                only,
                validator: Validator::new()?.with_audit(is_audited),
                ..Prover::new()?
            })
        };
        Ok(Provers {
            plain: prover(false)?,
            audited: prover(true)?,
        })
    }

    pub fn for_seed(&self, seed: u64) -> &Prover<'a> {
        match seed.is_multiple_of(AUDIT_EVERY) {
            true => &self.audited,
            false => &self.plain,
        }
    }
}

/// Our compiler, at work on the builds of one program.
pub(crate) struct Compiler<'a> {
    settings: &'a Settings,
    /// It proves the build at the settings' level.
    prover: Option<&'a Prover<'a>>,
    rules: Arc<RuleLog>,
    notes: RefCell<Notes>,
}

#[derive(Default)]
struct Notes {
    proof: Report,
    audit: Option<LemmaCounts>,
    /// How many modules have been proved, and how many of those in this round of builds.
    proved: usize,
    built: usize,
    proof_abandoned: bool,
    opcodes: BTreeSet<String>,
}

impl<'a> Compiler<'a> {
    pub fn new(settings: &'a Settings, prover: Option<&'a Prover<'a>>) -> Compiler<'a> {
        Compiler {
            settings,
            prover,
            rules: Arc::default(),
            notes: RefCell::default(),
        }
    }

    pub fn level(&self) -> Level {
        self.settings.level
    }

    /// The program is about to be built, perhaps again. No module is proved twice.
    pub fn begin_program(&self) {
        self.notes.borrow_mut().built = 0;
    }

    pub fn run_passes(
        &self,
        module: &mut Module,
        pipeline: &Pipeline,
        purpose: BuildPurpose,
    ) -> Result<Option<Vec<u8>>, vouch_driver::Error> {
        let mut object = None;
        let notes = &mut *self.notes.borrow_mut();
        let pipeline = Pipeline {
            rule_log: Some(self.rules.clone()),
            ..pipeline.clone()
        };
        notes.built +=
            usize::from(purpose == BuildPurpose::Compare && pipeline.level == self.level());
        if let Some(prover) = self.prover.filter(|_| notes.built > notes.proved) {
            notes.proved += 1;
            let original = module.clone();
            let proof = prove_and_compile(module, &pipeline, prover);
            if let Some(totals) = prover.validator.take_audit() {
                *notes.audit.get_or_insert_default() += totals.counts();
            }
            match proof {
                Ok(proof) => {
                    notes.proof.functions.extend(proof.functions);
                    object = proof.object;
                }
                Err(Error::Driver(error)) => return Err(error),
                // The machine's load is no reason to end a campaign.
                Err(Error::OutOfTime(_)) => {
                    notes.proof_abandoned = true;
                    *module = original;
                    pipeline.run(module, &Unobserved)?;
                }
                Err(Error::WrongSolver(message)) => {
                    return Err(vouch_driver::Error::Usage(message));
                }
            }
        } else {
            pipeline.run(module, &Unobserved)?;
        }
        notes.opcodes.extend(opcodes::in_module(module));
        Ok(object)
    }

    /// Adds the notes to the outcome of the comparison. It also gives the proof's finding, if that has one.
    pub fn finish(&self, outcome: SeedOutcome) -> (SeedOutcome, Option<Finding>) {
        let notes = self.notes.take();
        let is_compared = [AGREED, FAILED].contains(&outcome.verdict.as_str());
        let coverage = notes.proof.coverage();
        let outcome = SeedOutcome {
            passes: coverage
                .passes()
                .map(|(pass, counts)| (pass.into(), counts))
                .collect(),
            rules: self.rules.take().into_iter().map(Into::into).collect(),
            audit: notes.audit,
            proof_abandoned: notes.proof_abandoned,
            opcodes: notes.opcodes.into_iter().filter(|_| is_compared).collect(),
            ..outcome
        };
        (outcome, Finding::of_proof(&notes.proof, self.level()))
    }
}

/// Runs the whole pipeline on the module, and proves as much of it as the
/// prover does. Ill-formed IR after any pass is an internal error.
fn prove_and_compile(
    module: &mut Module,
    pipeline: &Pipeline,
    prover: &Prover,
) -> Result<Report, Error> {
    let proves_all = prover.only.is_empty();
    // The validator verifies all that it is given.
    let proved = Pipeline {
        verify: !proves_all,
        ..pipeline.clone()
    };
    let report = prover.prove_until_refuted(module, &proved, Record::PROGRAM)?;
    let ill_formed = report.functions.iter().find(|function| function.halted);
    if let Some(last) = ill_formed.and_then(|function| function.failures().last()) {
        let message = last.verdict.detail().unwrap_or_default();
        return Err(vouch_driver::Error::internal(last.pass, message).into());
    }
    if !proves_all {
        let done = pipeline.through(prover.only)?.passes.len();
        pipeline.slice(done..).verified().run(module, &Unobserved)?;
    }
    Ok(report)
}
