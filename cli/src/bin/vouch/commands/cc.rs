//! `vouch cc`: the compiler, which writes no output unless it is proved.

use crate::{Status, proof_report, solver_report};
use std::ffi::OsString;
use vouch_driver::gcc::{self, CommandLine};
use vouch_driver::print_message;
use vouch_prove::{Error, Prover, Validator};

const ALLOW_UNKNOWN: &str = "--allow-unknown";
const AUDIT: &str = "--audit";

/// Why the build stops.
enum Refusal {
    Unproved(Status),
    Error(Error),
}

impl From<vouch_driver::Error> for Refusal {
    fn from(error: vouch_driver::Error) -> Refusal {
        Refusal::Error(error.into())
    }
}

pub fn cc(args: &[OsString]) -> Result<Status, Error> {
    let allow_unknown = args.iter().any(|arg| arg == ALLOW_UNKNOWN);
    let injects =
        |arg: &OsString| arg == "--inject" || arg.as_encoded_bytes().starts_with(b"--inject=");
    if args.iter().any(injects) {
        let message =
            "vouch cc plants no faults; --inject works with validate, run, ir, diff and fuzz";
        return Err(vouch_driver::Error::Usage(message.into()).into());
    }
    let gcc_args = args
        .iter()
        .filter(|&arg| arg != ALLOW_UNKNOWN && arg != AUDIT);
    let mut line = CommandLine::parse(gcc_args.cloned())?;
    line.settings.front.describe_types = true;
    let prover = Prover {
        validator: Validator::new()?.with_audit(args.iter().any(|arg| arg == AUDIT)),
        ..Prover::new()?
    };
    let built = gcc::run("vouch cc", &line, &mut |module, pipeline, file| {
        let proof = prover
            .prove_output(module, pipeline, file)
            .map_err(Refusal::Error)?;
        let failures =
            proof_report::failures(&proof) + &solver_report::contradictions(&prover.validator);
        failures.lines().for_each(print_message);
        if proof.is_refuted() || prover.validator.is_contradicted() {
            return Err(Refusal::Unproved(Status::WRONG));
        }
        if !proof.is_complete() || !(allow_unknown || proof.output_is_proved()) {
            print_message(format_args!(
                "vouch cc: error: {file} is not proved; {ALLOW_UNKNOWN} builds it all the same"
            ));
            return Err(Refusal::Unproved(Status::UNKNOWN));
        }
        Ok(())
    });
    if prover
        .validator
        .audit()
        .is_some_and(|totals| totals.counts().lemmas > 0)
    {
        print_message(format_args!(
            "vouch cc: {}",
            solver_report::summary(&prover.validator)
        ));
    }
    if line.settings.reports_time {
        print_message(prover.validator.solver_report());
    }
    match built {
        Ok(()) => Ok(Status::GOOD),
        Err(Refusal::Unproved(status)) => Ok(status),
        Err(Refusal::Error(error)) => Err(error),
    }
}
