//! What a worker can be asked to do, and how it does it.

use crate::Plan;
use crate::compile::Provers;
use crate::generator::Recipe;
use crate::outcome::SeedOutcome;
use crate::seed_test::SeedTest;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::time::{Duration, Instant};
use vouch_driver::Source;
use vouch_finding::{Record, Signature};
use vouch_prove::Error;
use vouch_reduce::{Diagnosis, Setup};
use vouch_triage::{Dossier, Failure, InputOptions};

/// No edit is tried after so long.
pub(crate) const LONGEST_REDUCTION: Duration = Duration::from_secs(300);

/// A program, and how it failed when it was last seen to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Specimen {
    pub record: Record,
    pub program: Vec<u8>,
    pub is_ir: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Job {
    Test(Recipe),
    /// Finds out whether a program still fails, and with what signature.
    Examine(Specimen),
    /// Reduces it, held to this one of its causes, for at most about this long.
    Reduce(Specimen, Option<String>, Duration),
    /// Finds out whether the reduced program of a bug still shows it.
    Replay(Specimen),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Tested(Box<SeedOutcome>),
    /// The record has a signature.
    Examined(Box<Record>),
    Reduced(Box<Dossier>),
    /// The bug is still there, and has this signature now.
    StillFails(Signature),
    /// The bug is gone, but its program shows this other one.
    FailsOtherwise(Box<Dossier>),
    Passes,
    /// There is no verdict on the program, for this reason.
    Undecided(String),
}

impl Job {
    /// `scratch` is an empty folder. An error is the machine's fault.
    pub fn run(
        &self,
        plan: &Plan,
        provers: Option<&Provers>,
        scratch: &Path,
    ) -> Result<Reply, Error> {
        let specimen = match self {
            Job::Test(recipe) => {
                let prover = provers.map(|provers| provers.for_seed(recipe.seed));
                return Ok(Reply::Tested(
                    SeedTest { plan, recipe }.run(prover, scratch)?.into(),
                ));
            }
            Job::Examine(specimen) | Job::Reduce(specimen, ..) | Job::Replay(specimen) => specimen,
        };
        let started = Instant::now();
        let failure = match specimen.examine(plan)? {
            Ok(failure) => failure,
            Err(Diagnosis::Unknown(why) | Diagnosis::Invalid(why)) => {
                return Ok(Reply::Undecided(why));
            }
            Err(_) => return Ok(Reply::Passes),
        };
        let reduce = |cause: Option<&String>, deadline| {
            let causes = &failure.signature().causes;
            let cause = cause
                .filter(|cause| causes.contains(cause))
                .or(causes.first());
            Dossier::reduce(&failure, cause.map(String::as_str), deadline).map(Box::new)
        };
        Ok(match self {
            Job::Reduce(_, cause, time) => {
                Reply::Reduced(reduce(cause.as_ref(), Some(started + *time))?)
            }
            Job::Replay(_) => match failure.as_before(&specimen.record) {
                Some(signature) => Reply::StillFails(signature),
                None => Reply::FailsOtherwise(reduce(None, Some(started + LONGEST_REDUCTION))?),
            },
            _ => Reply::Examined(failure.record.into()),
        })
    }
}

impl Specimen {
    /// With the flags that it records, and the campaign's tools.
    fn examine(&self, plan: &Plan) -> Result<Result<Failure, Diagnosis>, Error> {
        let options = InputOptions {
            setup: Setup {
                flags: Vec::new(),
                faults: Vec::new(),
                ..plan.setup.clone()
            },
            no_inject: false,
            together: false,
        };
        let source = Source {
            is_ir: self.is_ir,
            ..Source::of_c(Record::PROGRAM, self.program.clone())
        };
        let reproducer = options.recorded(Record::PROGRAM.as_ref(), self.record.clone(), source);
        // It may name a fault or a flag that this build no longer has.
        match reproducer.and_then(|it| it.case.setup.settings().map(|_| it)) {
            Ok(reproducer) => reproducer.examine(),
            Err(error) => Ok(Err(Diagnosis::Invalid(error.to_string()))),
        }
    }
}
