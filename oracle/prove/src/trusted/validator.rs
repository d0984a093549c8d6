//! The verdict on one pair of versions.

use crate::{Cause, Error, SourceNames, Verdict};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use vouch_driver::catch_panic;
use vouch_ir::{Function, Globals, Witness};
use vouch_kernel::{Failure, Options, Outcome, Proved, Refinement, Tally};
use vouch_search::Budget;

/// Two versions of a function, of which the new should refine the old.
pub struct Pair<'a> {
    /// The symbols that both versions name.
    pub globals: &'a Globals,
    /// The same symbols, as the new version's file defines them. Only replay looks at these.
    pub(crate) new_globals: &'a Globals,
    /// The version that says what is right.
    pub old: &'a Function,
    /// The version in question.
    pub new: &'a Function,
    /// The hints of the pass that made the new version. A rewrite that no pass made has none.
    pub witness: Option<&'a Witness>,
    pub(crate) source_names: &'a SourceNames<'a>,
    /// The versions use variables whose initialisers differ, so replay must also try the state at
    /// the program's start.
    pub(crate) starts_differ: bool,
}

impl<'a> Pair<'a> {
    /// The versions before and after a pass.
    pub fn of_pass(
        globals: &'a Globals,
        old: &'a Function,
        new: &'a Function,
        witness: &'a Witness,
        source_names: &'a SourceNames<'a>,
    ) -> Pair<'a> {
        Pair {
            globals,
            new_globals: globals,
            old,
            new,
            witness: Some(witness),
            source_names,
            starts_differ: false,
        }
    }

    /// The function's name.
    pub fn name(&self) -> &'a str {
        &self.globals.symbols[self.old.symbol].name
    }
}

/// The translation validator, with the cache of queries that all its proofs share.
pub struct Validator {
    options: Options,
    audit: Mutex<AuditTotals>,
}

/// What became of the lemmas of all a validator's proofs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AuditTotals {
    /// Those of the proofs that stand.
    pub tally: Tally,
    /// Each lemma that Z3 contradicted: its function and its rule, in words. It is a bug in vouch,
    /// even if the function was then proved in another way.
    pub contradictions: BTreeSet<String>,
}

impl Validator {
    /// Fails if the Z3 that was loaded is not the pinned one.
    pub fn new() -> Result<Validator, Error> {
        vouch_kernel::check_solver().map_err(Error::WrongSolver)?;
        Ok(Validator {
            options: Options::default(),
            audit: Mutex::default(),
        })
    }

    /// Sets Z3's resource limit for one query. A smaller one can only lose proofs.
    pub fn with_budget(mut self, budget: u32) -> Validator {
        self.options.budget = budget;
        self
    }

    /// Sets whether Z3 checks each conclusion of the validator's own rules.
    pub fn with_audit(mut self, is_audited: bool) -> Validator {
        self.options.is_audited = is_audited;
        self
    }

    /// What the audit has found so far, if there is one.
    pub fn audit(&self) -> Option<AuditTotals> {
        let totals = || {
            self.audit
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone()
        };
        self.options.is_audited.then(totals)
    }

    /// The same, and it starts again from nothing. What Z3 has answered stays in the cache.
    pub fn take_audit(&self) -> Option<AuditTotals> {
        let mut totals = self.audit.lock().unwrap_or_else(PoisonError::into_inner);
        self.options
            .is_audited
            .then(|| std::mem::take(&mut *totals))
    }

    /// Whether Z3 has contradicted a lemma of any proof.
    pub fn is_contradicted(&self) -> bool {
        self.audit()
            .is_some_and(|totals| !totals.contradictions.is_empty())
    }

    /// Has the kernel check what `search` finds, and counts its lemmas.
    pub(super) fn validate(
        &self,
        globals: &Globals,
        versions: [&Function; 2],
        search: impl FnOnce(&Refinement) -> Result<Proved, Failure>,
    ) -> Outcome {
        let outcome = vouch_kernel::validate(globals, versions, &self.options, search);
        if self.options.is_audited {
            let mut totals = self.audit.lock().unwrap_or_else(PoisonError::into_inner);
            match &outcome {
                Outcome::Proved(proved) => totals.tally.add(proved.audit()),
                Outcome::Unknown(failure) if failure.cause == vouch_kernel::Cause::Contradicted => {
                    let name = &globals.symbols[versions[0].symbol].name;
                    totals
                        .contradictions
                        .insert(format!("{failure}, in a proof of {name}"));
                }
                Outcome::Unknown(_) => {}
            }
        }
        outcome
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    /// Whether the validator proves the pair, with no search for a counterexample. An error is a
    /// panic.
    pub fn proves(&self, pair: &Pair) -> Result<bool, vouch_driver::Error> {
        Ok(self.attempt(pair, Budget::Full, &|| false)?.is_proved())
    }

    /// Asks for a proof and, failing that, looks for a counterexample, each within its budget. The only
    /// error is the solver's clock.
    pub(super) fn judge(
        &self,
        pair: &Pair,
        budget: Budget,
        for_input: Budget,
    ) -> Result<Verdict, Error> {
        let failure = match self.attempt(pair, budget, &|| pair.differs_on_a_quick_sample()) {
            Ok(Outcome::Proved(_)) => return Ok(Verdict::Proved),
            Ok(Outcome::Unknown(failure)) => failure,
            Err(panic) => return Ok(Verdict::unknown(Cause::Panic, panic.to_string())),
        };
        let cause = match failure.cause {
            vouch_kernel::Cause::Clock => return Err(Error::OutOfTime(pair.name().into())),
            vouch_kernel::Cause::Contradicted => {
                return Ok(Verdict::unknown(Cause::Contradicted, failure.to_string()));
            }
            vouch_kernel::Cause::Mismatch => Cause::Mismatch,
            vouch_kernel::Cause::Budget => Cause::Budget,
            vouch_kernel::Cause::Unmodelled => Cause::Unmodelled,
            vouch_kernel::Cause::IllFormed => Cause::IllFormed,
        };
        Ok(
            match pair.refute_failure(&failure, cause, self, for_input) {
                Ok(counterexample) => Verdict::Refuted(counterexample),
                Err(unknown) => Verdict::Unknown(unknown),
            },
        )
    }

    /// `is_hopeless` may spare the validator its slowest attempt. An error is a panic.
    fn attempt(
        &self,
        pair: &Pair,
        budget: Budget,
        is_hopeless: &dyn Fn() -> bool,
    ) -> Result<Outcome, vouch_driver::Error> {
        let Pair {
            globals, old, new, ..
        } = *pair;
        let search = |refinement: &Refinement| match pair.witness {
            Some(witness) => vouch_search::prove_within(refinement, witness, budget, is_hopeless),
            None => vouch_search::prove_rewrite(refinement),
        };
        catch_panic("the validator", pair.name(), || {
            self.validate(globals, [old, new], search)
        })
    }
}
