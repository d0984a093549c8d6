//! Proves that one module refines another that someone else rewrote, function by function and with
//! no witness.
//!
//! 1. The two modules get one table of symbols ([`joint`]).
//! 2. Each function is proved against its namesake. A call is an event that both versions must make
//!    alike, so the proof has *premises*: that each symbol which the function can reach means the
//!    same in both files.
//! 3. Code may have moved between a function and its callees. So a function that is not proved
//!    alone, or that has a premise which is not, is tried again with its callees inlined
//!    ([`version`]).
//! 4. A proof stands only if no chain of premises leads from it to a function that is not proved. A
//!    cycle of premises does no harm: by induction on the depth of calls, functions that each agree
//!    provided that the others do, all agree.
//! 5. All else that the modules hold must be alike ([`outside`]).

mod joint;
mod outside;
mod version;

use crate::refute::Effort;
use crate::{Cause, Error, FunctionReport, Pair, PassResult, Prover, Report, SourceNames, Verdict};
use joint::JointSymbols;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use version::FileVersion;
use vouch_driver::map_largest_first;
use vouch_ir::{Function, Global, Linkage, Module, Symbol};
use vouch_search::Budget;

/// What stands for the pass's name in the results of [`Prover::prove_against`].
pub const REWRITE: &str = "rewrite";

/// How many callees are inlined before a function is judged.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inlining {
    /// Helpers; and all the others only if the function is not proved without.
    AsNeeded,
    All,
}

/// A verdict that holds if its premises do.
struct ConditionalVerdict {
    verdict: Verdict,
    /// The symbols that it takes to mean the same in both files.
    premises: BTreeSet<Symbol>,
}

type Verdicts = BTreeMap<Symbol, ConditionalVerdict>;

/// The two files, ready to be compared.
struct Rewrite<'a> {
    prover: &'a Prover<'a>,
    joint: &'a JointSymbols,
    old: FileVersion<'a>,
    new: FileVersion<'a>,
    old_path: &'a str,
    /// The source files that the locations of both versions refer to.
    files: &'a [String],
}

impl Prover<'_> {
    /// Judges whether each function of `after` refines its namesake in `before`. The paths are
    /// where the two modules came from, for messages.
    pub fn prove_against(
        &self,
        before: &Module,
        after: &Module,
        [old_path, new_path]: [&str; 2],
    ) -> Result<Report, Error> {
        let joint = JointSymbols::new(before, after);
        let files = [&before.files[..], &after.files].concat();
        let adopted: Vec<Function> = after
            .functions
            .iter()
            .map(|it| joint.adopt(it, before.files.len()))
            .collect();
        let rewrite = Rewrite {
            prover: self,
            joint: &joint,
            old: FileVersion::new(&joint.globals, &before.functions, &adopted),
            new: FileVersion::new(&joint.new_globals, &adopted, &before.functions),
            old_path,
            files: &files,
        };
        let named_by_data = joint.named_by_data();
        let inlined =
            &rewrite.old.fully_inlined(&named_by_data) | &rewrite.new.fully_inlined(&named_by_data);
        let chosen = after
            .functions
            .iter()
            .zip(&adopted)
            .filter(|(it, _)| self.is_chosen(after.name_of(it)));
        let needed = rewrite.reachable_from(chosen.map(|(_, new)| new.symbol).collect());
        let to_judge = adopted
            .iter()
            .filter(|new| needed.contains(&new.symbol) && !inlined.contains(&new.symbol));
        let mut verdicts = rewrite.judge_module(to_judge.collect())?;

        let mut functions = Vec::new();
        for (function, new) in after.functions.iter().zip(&adopted) {
            if let Some(judged) = verdicts.remove(&new.symbol) {
                functions.push(report(after, function, new_path, judged.verdict));
            }
        }
        for old in &before.functions {
            if !rewrite.new.bodies.contains_key(&old.symbol) && !inlined.contains(&old.symbol) {
                functions.push(report(before, old, old_path, missing_from(new_path)));
            }
        }
        functions.retain(|function| self.is_chosen(&function.name));
        Ok(Report {
            object: None,
            functions,
            doubts: outside::differences(&joint, before, after),
        })
    }
}

impl Rewrite<'_> {
    /// These symbols, and all that either file's code or data leads to from them. So it holds every
    /// premise of their proofs, and every premise of those.
    fn reachable_from(&self, mut pending: Vec<Symbol>) -> BTreeSet<Symbol> {
        let mut reached = BTreeSet::new();
        while let Some(symbol) = pending.pop() {
            if reached.insert(symbol) {
                let bodies = [&self.old, &self.new].map(|file| file.bodies.get(&symbol).copied());
                pending.extend(self.joint.reached_by(bodies.into_iter().flatten()));
            }
        }
        reached
    }

    /// The verdicts on these functions of the new file, with no proof left that has a false
    /// premise.
    fn judge_module(&self, mut functions: Vec<&Function>) -> Result<Verdicts, Error> {
        let mut verdicts = self.judge_each(&functions, Inlining::AsNeeded)?;
        // What a callee does differently may not show in this caller, or may refute it.
        let unfounded = unfounded_proofs(&verdicts);
        functions.retain(|new| unfounded.contains_key(&new.symbol));
        verdicts.extend(self.judge_each(&functions, Inlining::All)?);
        for (symbol, callee) in unfounded_proofs(&verdicts) {
            let reason = format!(
                "its proof rests on {}, which is not proved",
                self.name(callee)
            );
            verdicts
                .entry(symbol)
                .and_modify(|it| it.verdict = Verdict::unknown(Cause::UnprovedCallee, reason));
        }
        Ok(verdicts)
    }

    fn judge_each(&self, functions: &[&Function], inlining: Inlining) -> Result<Verdicts, Error> {
        let judge = |new: &&Function| Ok((new.symbol, self.judge_function(new, inlining)?));
        map_largest_first(functions, |function| function.inst_count(), judge)
            .into_iter()
            .collect()
    }

    fn judge_function(
        &self,
        new: &Function,
        inlining: Inlining,
    ) -> Result<ConditionalVerdict, Error> {
        let Some(&old) = self.old.bodies.get(&new.symbol) else {
            return Ok(ConditionalVerdict {
                verdict: missing_from(self.old_path),
                premises: BTreeSet::new(),
            });
        };
        let source_names = SourceNames::new(self.files, &self.joint.declared, old);
        let judge = |[old, new]: &[Function; 2]| self.judge_bodies(old, new, &source_names);
        let deep = || {
            [
                self.old.with_all_callees(old),
                self.new.with_all_callees(new),
            ]
        };
        if inlining == Inlining::All {
            return judge(&deep());
        }
        let shallow = [self.old.with_helpers(old), self.new.with_helpers(new)];
        let judged = judge(&shallow)?;
        if judged.verdict == Verdict::Proved {
            return Ok(judged);
        }
        let deep = deep();
        let has_more = deep
            .iter()
            .zip(&shallow)
            .any(|(deep, shallow)| deep.inst_count() != shallow.inst_count());
        if has_more { judge(&deep) } else { Ok(judged) }
    }

    /// Judges two bodies, in which all that is to be inlined has been.
    fn judge_bodies(
        &self,
        old: &Function,
        new: &Function,
        source_names: &SourceNames,
    ) -> Result<ConditionalVerdict, Error> {
        let premises = self.joint.reached_by([old, new]);
        let redefined = premises.intersection(&self.joint.redefined).next();
        // What rules out a proof, whatever the code.
        let obstacle = if old.signature != new.signature {
            Some("its signature differs between the two files".into())
        } else {
            redefined.map(|&symbol| {
                format!(
                    "it uses {}, which the two files define differently",
                    self.name(symbol)
                )
            })
        };
        let pair = Pair {
            globals: &self.joint.globals,
            new_globals: &self.joint.new_globals,
            old,
            new,
            witness: None,
            source_names,
            starts_differ: redefined.is_some(),
        };
        let verdict = match obstacle {
            Some(obstacle) => match pair.refute_by_sampling(Effort::THOROUGH) {
                Some(counterexample) => Verdict::Refuted(counterexample.with_heading(&obstacle)),
                None => Verdict::unknown(Cause::DifferentContext, obstacle),
            },
            None if old.same_code(new) => Verdict::Proved,
            // A proof of a wrong rewrite can take many seconds to fail, and most show on the first
            // few inputs.
            None => match pair.refute_by_sampling(Effort::QUICK) {
                Some(counterexample) => Verdict::Refuted(counterexample),
                None => self
                    .prover
                    .validator
                    .judge(&pair, Budget::Full, Budget::Full)?,
            },
        };
        let verdict = self.withdraw_doubtful_refutation(verdict, &premises);
        for listener in self.prover.listeners {
            listener.rewrite_judged(&pair, &verdict);
        }
        Ok(ConditionalVerdict { verdict, premises })
    }

    /// A difference in replay may come only from how the two files' symbols were paired, and then
    /// refutes nothing.
    fn withdraw_doubtful_refutation(
        &self,
        verdict: Verdict,
        premises: &BTreeSet<Symbol>,
    ) -> Verdict {
        let Verdict::Refuted(counterexample) = &verdict else {
            return verdict;
        };
        if let Some(&guessed) = premises
            .iter()
            .find(|symbol| self.joint.guessed.contains(symbol))
        {
            let detail = format!(
                "it is not clear which static of the second file stands for {}; with the first that could:\n{}",
                self.name(guessed),
                counterexample.description
            );
            return Verdict::unknown(Cause::AmbiguousStatic, detail);
        }
        let is_helper = |symbol: &&Symbol| {
            self.old.helpers.contains(symbol) || self.new.helpers.contains(symbol)
        };
        if let Some(&helper) = premises.iter().find(is_helper) {
            let detail = format!(
                "it uses {}, which only one file defines and which cannot be entered",
                self.name(helper)
            );
            return Verdict::unknown(Cause::OnlyInOneFile, detail);
        }
        verdict
    }

    fn name(&self, symbol: Symbol) -> &str {
        &self.joint.globals.symbols[symbol].name
    }
}

/// Each function whose proof rests on one that is not proved, however indirectly, with the premise
/// that leads there.
fn unfounded_proofs(verdicts: &Verdicts) -> BTreeMap<Symbol, Symbol> {
    let mut dependants: HashMap<Symbol, Vec<Symbol>> = HashMap::new();
    let mut pending = Vec::new();
    for (&symbol, judged) in verdicts {
        if judged.verdict == Verdict::Proved {
            for &premise in &judged.premises {
                dependants.entry(premise).or_default().push(symbol);
            }
        } else {
            pending.push(symbol);
        }
    }
    let mut unfounded = BTreeMap::new();
    while let Some(failed) = pending.pop() {
        for symbol in dependants.remove(&failed).unwrap_or_default() {
            unfounded.entry(symbol).or_insert(failed);
            pending.push(symbol);
        }
    }
    unfounded
}

fn missing_from(path: &str) -> Verdict {
    Verdict::unknown(Cause::OnlyInOneFile, format!("{path} does not define it"))
}

fn report(module: &Module, function: &Function, path: &str, verdict: Verdict) -> FunctionReport {
    let result = PassResult {
        pass: REWRITE,
        changed: true,
        verdict,
        remedy: None,
    };
    FunctionReport {
        results: vec![result],
        ..FunctionReport::new(module, function, path)
    }
}

/// Whether code outside the module can reach a definition.
fn is_exported(global: &Global) -> bool {
    global.used
        || global.section.is_some()
        || !matches!(global.linkage, Linkage::Internal | Linkage::Inline)
}
