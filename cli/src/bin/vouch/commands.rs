//! Each command: hands its arguments to the crate that does the work, and the result to a report.

use crate::args::{Corrupt, Diff, Ir, Run, Validate};
use crate::input::{function_names, load, load_after};
use crate::{Status, progress, report};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;
use vouch_driver::gcc::{self, CommandLine};
use vouch_driver::{Error, Source, print_message, start_timing, time_report};
use vouch_faults::FAULTS;
use vouch_ir::Module;
use vouch_judge::process::Ending;
use vouch_judge::{Audit, Comparison, Injector, Judgement, Prover, Report, Skip};

/// Why `vouch cc` stops.
enum Refusal {
    Unproved(Status),
    Error(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        Refusal::Error(error)
    }
}

pub fn cc(args: &[OsString]) -> Result<Status, Error> {
    const ALLOW_UNKNOWN: &str = "--allow-unknown";
    let allow_unknown = args.iter().any(|arg| arg == ALLOW_UNKNOWN);
    if args
        .iter()
        .any(|arg| arg == "--inject" || arg.as_encoded_bytes().starts_with(b"--inject="))
    {
        return Err(Error::Usage(
            "vouch cc plants no faults; --inject works with validate, run, ir, diff and fuzz"
                .into(),
        ));
    }
    let mut line = CommandLine::parse(args.iter().filter(|&arg| arg != ALLOW_UNKNOWN).cloned())?;
    line.settings.front.describe_types = true;
    let prover = Prover {
        undo_unknown: true,
        ..Prover::new(&[], Injector(&[]))?
    };
    let built = gcc::run("vouch cc", &line, &mut |module, plan, file| {
        let proof = prover.prove_output(module, plan, file)?;
        report::failures(&proof).lines().for_each(print_message);
        if proof.is_refuted() {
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
    if line.settings.reports_time {
        print_message(prover.validator.solver_report());
    }
    match built {
        Ok(()) => Ok(Status::GOOD),
        Err(Refusal::Unproved(status)) => Ok(status),
        Err(Refusal::Error(error)) => Err(error),
    }
}

pub fn validate(args: &Validate) -> Result<Status, Error> {
    let mut settings = args.compile.flags.settings()?;
    settings.front.records_promises = args.against.is_some();
    let plan = settings.plan();
    let spinner = progress::spinner();
    let injector = Injector::within(&args.compile.faults, &plan)?;
    let prover = Prover {
        progress: &progress::proving(&spinner),
        ..Prover::new(&args.passes, injector)?
    };
    let load = |path: &Path| spinner.suspend(|| load(path, &settings));
    if settings.reports_time {
        start_timing();
    }
    // A folder that cannot be made should stop the run before its proofs, not after.
    args.emit_smt
        .iter()
        .try_for_each(|folder| prover.validator.write_queries(folder).map(drop))?;
    let mut proof = match (&args.against, &args.files[..]) {
        (Some(after), [before]) => {
            let paths = [&*before.to_string_lossy(), &*after.to_string_lossy()];
            spinner.set_message(format!("proving {} against {}", paths[1], paths[0]));
            prover
                .validator
                .prove_against(&load(before)?, &load(after)?, paths)?
        }
        (Some(_), _) => {
            return Err(Error::Usage(
                "--against compares one file with one other".into(),
            ));
        }
        (None, files) => {
            let mut proof = Report::default();
            for file in files {
                let Report { functions, doubts } =
                    prover.prove(&mut load(file)?, &plan, &file.to_string_lossy())?;
                proof.functions.extend(functions);
                proof.doubts.extend(doubts);
            }
            proof
        }
    };
    spinner.finish_and_clear();
    args.functions.check(
        &proof
            .functions
            .iter()
            .map(|function| function.name.as_str())
            .collect::<Vec<_>>(),
    )?;
    proof
        .functions
        .retain(|function| args.functions.includes(&function.name));
    if let Some(table) = time_report() {
        print_message(format_args!(
            "{table}\n{}",
            prover.validator.solver_report()
        ));
    }
    if let Some(folder) = &args.emit_smt {
        let count = prover.validator.write_queries(folder)?;
        print_message(format_args!(
            "vouch: queries written to {}: {count}",
            folder.display()
        ));
    }
    let text = if args.json {
        report::proof_json(&proof)
    } else {
        report::proof(&proof, !args.passes.is_empty())
    };
    report::print(&text, Status::of(proof.is_refuted(), !proof.is_proved()))
}

pub fn corrupt(args: &Corrupt) -> Result<Status, Error> {
    let settings = args.compile.flags.settings()?;
    let plan = settings.plan();
    let Injector(chosen) = Injector::within(&args.compile.faults, &plan)?;
    let faults = if args.named {
        FAULTS.iter().collect()
    } else {
        chosen.to_vec()
    };
    let modules = vouch_judge::programs_in(&args.paths)?
        .into_iter()
        .map(|path| load(&path, &settings));
    let audit = Audit::new(
        modules.collect::<Result<_, _>>()?,
        &plan,
        &args.passes,
        args.max_size,
    )?
    .with_budget(args.budget);
    let bar = if faults.is_empty() {
        ProgressBar::new(args.seeds.end - args.seeds.start)
    } else {
        progress::spinner()
    };
    let findings = match faults[..] {
        [] => audit.corrupt(args.seeds.clone(), || bar.inc(1)),
        _ => audit.plant(&faults, || bar.inc(1)),
    };
    bar.finish_and_clear();
    let folders: Vec<_> = findings
        .lapses
        .iter()
        .map(|lapse| lapse.save(&args.out))
        .collect::<Result<_, _>>()?;
    let render = if args.json {
        report::audit_json
    } else {
        report::audit
    };
    report::print(
        &render(&findings, &folders),
        Status::of(!folders.is_empty(), findings.total.trials == 0),
    )
}

pub fn run(args: &Run) -> Result<Status, Error> {
    let modules = args
        .files
        .iter()
        .map(|file| load_after(file, args.after, &args.compile));
    let modules: Vec<Module> = modules.collect::<Result<_, _>>()?;
    let mut options = vouch_interp::Options {
        max_steps: args.steps,
        ..Default::default()
    };
    options.args.extend(args.args.iter().cloned());
    options.max_output_bytes = u64::MAX;
    let (outcome, _) = vouch_interp::run_streamed(
        &Vec::from_iter(&modules),
        &options,
        &mut io::stdout().lock(),
        &mut io::stderr(),
    );
    Ok(match Ending::of(&outcome) {
        Some(Ending::Exit(status)) => Status(status),
        ending => {
            let hint = if outcome == vouch_interp::Outcome::OutOfSteps {
                "; --steps gives it more"
            } else {
                ""
            };
            print_message(format_args!("vouch run: {outcome}{hint}"));
            if let Some(Ending::Signal(signal)) = ending {
                Status(128 + signal as u8)
            } else {
                Status::NOT_RUN
            }
        }
    })
}

pub fn ir(args: &Ir) -> Result<Status, Error> {
    let module = load_after(&args.file, args.after, &args.compile)?;
    args.functions.check(&function_names(&module))?;
    let chosen = module
        .functions
        .iter()
        .filter(|function| args.functions.includes(module.name_of(function)));
    let text = match (args.dot, args.functions.names.is_empty()) {
        (true, _) => chosen
            .map(|function| vouch_ir::dot::cfg(function, &module.globals))
            .collect(),
        (false, true) => vouch_ir::text::print_module(&module),
        (false, false) => chosen
            .map(|function| vouch_ir::text::print_function(function, &module.globals))
            .collect(),
    };
    report::print(&text, Status::GOOD)
}

pub fn diff(args: &Diff) -> Result<Status, Error> {
    let programs = vouch_judge::programs_in(&args.paths)?;
    vouch_judge::check_tools()?;
    let flags = &args.compile.flags;
    let settings = flags.settings()?;
    let comparison = Comparison {
        settings: &settings,
        flags: &flags.0,
        levels: &flags.levels()?,
        injector: Injector::within(&args.compile.faults, &settings.plan())?,
        cc: args.cc.as_ref(),
        cpu_time: Duration::from_secs(args.timeout.unsigned_abs()),
        max_steps: args.steps,
    };
    let bar = ProgressBar::new(programs.len() as u64);
    let judge = |path| {
        comparison
            .judge(&Source::read(path)?)
            .inspect(|_| bar.inc(1))
    };
    let judgements: Vec<Judgement> = programs
        .par_iter()
        .map(|path| judge(path))
        .collect::<Result<_, Error>>()?;
    bar.finish_and_clear();
    let any = |test: fn(&Judgement) -> bool| judgements.iter().any(test);
    let status = match Status::of(
        any(|j| matches!(j, Judgement::Differed(_))),
        any(|j| matches!(j, Judgement::Skipped(..))),
    ) {
        Status::UNKNOWN if any(|j| matches!(j, Judgement::Skipped(Skip::GccFailed, _))) => {
            Status::BAD_INPUT
        }
        status => status,
    };
    let render = if args.json {
        report::comparisons_json
    } else {
        report::comparisons
    };
    report::print(&render(&programs, &judgements), status)
}
