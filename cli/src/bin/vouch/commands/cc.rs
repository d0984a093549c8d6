//! `vouch cc`: the compiler, which writes no output unless it is proved.

use crate::{Status, proof_report, solver_report};
use std::collections::HashMap;
use std::ffi::OsString;
use vouch_driver::gcc::{self, CommandLine};
use vouch_driver::print_message;
use vouch_ir::Module;
use vouch_prove::{Error, FunctionReport, Prover, Remedy, Report, Validator};
use vouch_record::{Account, Build};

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

/// What may be built though it is not proved.
#[derive(Default)]
struct Waivers<'a> {
    everything: bool,
    /// By their names. A build's files share their flags, so a file need not have each.
    functions: Vec<&'a str>,
}

impl<'a> Waivers<'a> {
    /// Takes the argument if it is a waiver, and says whether it was.
    fn take(&mut self, arg: &'a OsString) -> Result<bool, vouch_driver::Error> {
        match arg.to_str().and_then(|arg| arg.strip_prefix(ALLOW_UNKNOWN)) {
            Some("") => self.everything = true,
            Some("=") => {
                let message = format!("missing function after '{ALLOW_UNKNOWN}='");
                return Err(vouch_driver::Error::Usage(message));
            }
            Some(rest) if let Some(names) = rest.strip_prefix('=') => {
                self.functions.extend(names.split(','));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn cover(&self, proof: &Report) -> bool {
        let is_covered = |it: &FunctionReport| {
            it.output_is_proved()
                || (!it.has_unproved_object && self.functions.contains(&&*it.name))
        };
        self.everything || (proof.doubts.is_empty() && proof.functions.iter().all(is_covered))
    }
}

/// What the record says of a module, whose report lists only the functions on which something failed.
fn describe_build(module: &Module, proof: &Report, audited: bool) -> Build {
    let data_proved = proof.doubts.is_empty() && proof.functions.iter().all(|it| it.is_function);
    let failed: HashMap<&str, _> = proof.functions.iter().map(|it| (&*it.name, it)).collect();
    let mut accounts = HashMap::new();
    for function in module.emitted_functions() {
        let report = failed.get(module.name_of(function));
        let passes = |remedy: Option<Remedy>| {
            let failures = report.into_iter().flat_map(|it| it.failures());
            Vec::from_iter(
                failures
                    .filter(|it| it.remedy == remedy)
                    .map(|it| it.pass.to_owned()),
            )
        };
        let account = Account {
            waived: !data_proved || report.is_some_and(|it| !it.output_is_proved()),
            unknown: passes(None),
            undone: passes(Some(Remedy::Undone)),
            plainest: !passes(Some(Remedy::PlainTranslation)).is_empty(),
            assembly: function.assembly_statements().next().is_some(),
        };
        accounts.insert(module.globals.link_name(function.symbol).into(), account);
    }
    Build {
        audited,
        data_proved,
        accounts,
    }
}

pub fn cc(args: &[OsString]) -> Result<Status, Error> {
    let injects =
        |arg: &OsString| arg == "--inject" || arg.as_encoded_bytes().starts_with(b"--inject=");
    if args.iter().any(injects) {
        let message =
            "vouch cc plants no faults; --inject works with validate, run, ir, diff and fuzz";
        return Err(vouch_driver::Error::Usage(message.into()).into());
    }
    let is_audited = args.iter().any(|arg| arg == AUDIT);
    let mut waivers = Waivers::default();
    let mut gcc_args = Vec::new();
    for arg in args {
        if !waivers.take(arg)? && arg != AUDIT {
            gcc_args.push(arg.clone());
        }
    }
    let mut line = CommandLine::parse(gcc_args)?;
    line.settings.front.describe_types = true;
    let prover = Prover {
        validator: Validator::new()?.with_audit(is_audited),
        ..Prover::new()?
    };
    let built = gcc::run("vouch cc", &line, &mut |module, pipeline, file| {
        let mut proof = prover
            .prove_output(module, pipeline, file)
            .map_err(Refusal::Error)?;
        let failures =
            proof_report::failures(&proof) + &solver_report::contradictions(&prover.validator);
        failures.lines().for_each(print_message);
        if proof.is_refuted() || prover.validator.is_contradicted() {
            return Err(Refusal::Unproved(Status::WRONG));
        }
        let Some(object) = proof.object.take().filter(|_| waivers.cover(&proof)) else {
            print_message(format_args!(
                "vouch cc: error: {file} is not proved; {ALLOW_UNKNOWN} builds it all the same, and {ALLOW_UNKNOWN}=FUNCTION waives one function"
            ));
            return Err(Refusal::Unproved(Status::UNKNOWN));
        };
        let recorded = vouch_record::attach(object, describe_build(module, &proof, is_audited));
        let unfit = |why| vouch_driver::Error::Invalid(format!("the object of {file}: {why}"));
        Ok(Some(recorded.map_err(unfit)?))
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
