//! The verdicts on the pass `encode`.
//!
//! The decoder says whether the object is the module. Nothing else can prove it: code that differs is
//! never proved, even if it does the same. It is refuted if it decodes to IR, and a replay of that
//! shows a difference.

use crate::refute::{self, Effort};
use crate::{
    Cause, Error, FunctionReport, Pair, PassResult, Prover, Report, SourceNames, Unknown, Verdict,
};
use std::collections::HashMap;
use vouch_decode::{CodeDifference, OtherDifference, Problem};
use vouch_driver::{Pass, Pipeline, catch_panic, timed_proof};
use vouch_ir::{Function, Module, Witness, verify};

/// What a report calls the file, where no one symbol is at fault.
const WHOLE_FILE: &str = "the object file";

/// A wrong encoding may strike every function, and to search them all would take minutes.
const MOST_SEARCHED: usize = 20;

impl Prover<'_> {
    /// Makes the object of a module that has been through the other passes, and adds it to the report
    /// with its verdicts. If `lists_all` is not set, only the functions that fail are added.
    pub(super) fn prove_encoding(
        &self,
        module: &Module,
        pipeline: &Pipeline,
        file: &str,
        report: &mut Report,
        lists_all: bool,
    ) -> Result<(), Error> {
        let object = pipeline.encode(module, file)?;
        self.judge_object(module, &object, file, report, lists_all);
        report.object = Some(object);
        Ok(())
    }

    /// As [`Self::prove_encoding`], for a caller that wants only verdicts, and may lack the assembler.
    pub(super) fn prove_encoding_if_chosen(
        &self,
        module: &Module,
        pipeline: &Pipeline,
        file: &str,
        report: &mut Report,
    ) -> Result<(), Error> {
        let is_chosen = self.only.is_empty() || self.only.iter().any(|it| it.pass == Pass::ENCODE);
        let is_ready = module.functions.iter().all(Pass::ENCODE.accepts) && report.is_complete();
        if !is_chosen || !is_ready || !pipeline.passes.contains(&Pass::ENCODE) {
            return Ok(());
        }
        use vouch_driver::Error::{Missing, ToolFailed};
        match self.prove_encoding(module, pipeline, file, report, true) {
            Err(Error::Driver(error @ (Missing { .. } | ToolFailed { .. }))) => {
                let detail = format!("there is no object to check, since {error}");
                // Text that the assembler refuses may be our printer's fault, so a campaign reports it.
                let cause = match error {
                    Missing { .. } => Cause::Unmodelled,
                    _ => Cause::Mismatch,
                };
                let verdict = Verdict::unknown(cause, detail);
                report.doubt_object(file, WHOLE_FILE, verdict);
                Ok(())
            }
            proved => proved,
        }
    }

    /// The verdicts on an object that is said to be this module's, whoever made it.
    pub fn prove_object(&self, module: &Module, object: &[u8], file: &str) -> Report {
        let mut report = Report::default();
        self.judge_object(module, object, file, &mut report, true);
        report
    }

    fn judge_object(
        &self,
        module: &Module,
        object: &[u8],
        file: &str,
        report: &mut Report,
        lists_all: bool,
    ) {
        let check = || {
            catch_panic("the decoder", WHOLE_FILE, || {
                vouch_decode::check(module, object)
            })
        };
        let differences = match timed_proof(Pass::ENCODE, check) {
            Ok(differences) => differences,
            Err(panic) => {
                let verdict = Verdict::unknown(Cause::Panic, panic.to_string());
                return report.doubt_object(file, WHOLE_FILE, verdict);
            }
        };
        let in_code: HashMap<_, _> = differences
            .functions
            .iter()
            .map(|it| (it.symbol, it))
            .collect();
        let mut searches = MOST_SEARCHED;
        let names = report
            .functions
            .iter()
            .map(|function| function.name.clone());
        let listed: HashMap<String, usize> = names.zip(0..).collect();
        // A decoder that could not read the file has said nothing of any function.
        let emitted = module
            .emitted_functions()
            .filter(|_| differences.has_read_code);
        for function in emitted.filter(|it| self.is_chosen(module.name_of(it))) {
            let name = module.name_of(function);
            let verdict = match in_code.get(&function.symbol) {
                None if !lists_all => continue,
                None => Verdict::Proved,
                Some(difference) => judge_code(module, function, difference, &mut searches),
            };
            for listener in self.listeners {
                listener.encoding_judged(name, &verdict);
            }
            let index = listed.get(name).copied().unwrap_or_else(|| {
                report
                    .functions
                    .push(FunctionReport::new(module, function, file));
                report.functions.len() - 1
            });
            report.functions[index].record(result(verdict));
        }
        for OtherDifference { symbol, problem } in differences.others {
            let name = symbol.map_or(WHOLE_FILE, |it| &module.globals.symbols[it].name);
            let verdict = match problem {
                Problem::Byte {
                    offset,
                    expected,
                    found,
                } => Verdict::Refuted(refute::wrong_byte(name, offset, [expected, found])),
                Problem::Other(message) => Verdict::unknown(Cause::Mismatch, message),
            };
            report.doubt_object(file, name, verdict);
        }
    }
}

fn result(verdict: Verdict) -> PassResult {
    PassResult {
        pass: Pass::ENCODE.name,
        changed: true,
        verdict,
        remedy: None,
    }
}

/// `searches` is how many more functions may get more than a quick sample of inputs.
fn judge_code(
    module: &Module,
    function: &Function,
    difference: &CodeDifference,
    searches: &mut usize,
) -> Verdict {
    let globals = &module.globals;
    let source_names = SourceNames::new(&module.files, &module.declared, function);
    let is_well_formed = |version: &Function| verify::function(version, globals).is_ok();
    let decoded = difference.decoded.as_deref();
    let counterexample = decoded
        .filter(|it| is_well_formed(it) && is_well_formed(function))
        .and_then(|decoded| {
            let effort = if *searches > 0 {
                Effort::BRISK
            } else {
                Effort::QUICK
            };
            *searches = searches.saturating_sub(1);
            Pair::of_pass(
                globals,
                function,
                decoded,
                &Witness::default(),
                &source_names,
            )
            .refute_by_sampling(effort)
        });
    match counterexample {
        Some(counterexample) => Verdict::Refuted(counterexample.with_heading(&difference.message)),
        None => Verdict::Unknown(Unknown {
            cause: Cause::Mismatch,
            detail: source_names.locate(difference.loc, &difference.message),
            loc: difference.loc,
        }),
    }
}

impl Report {
    /// Notes a failure of `encode` outside any function's code. A function may rest on any datum, and
    /// a relocation may reach into any code, so none is proved.
    fn doubt_object(&mut self, file: &str, name: &str, verdict: Verdict) {
        self.functions.push(FunctionReport {
            file: file.into(),
            name: name.into(),
            results: vec![result(verdict)],
            is_function: false,
            ..FunctionReport::default()
        });
        // Those before the last were marked with the first such failure.
        let unmarked = self.functions.iter_mut().rev();
        for function in unmarked.take_while(|it| !it.has_unproved_object) {
            function.has_unproved_object = true;
        }
    }
}
