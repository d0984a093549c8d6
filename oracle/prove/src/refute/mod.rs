//! Looks for an input on which two versions of a function differ, and describes it.
//!
//! A failed proof does not show that code is wrong: the validator may just be too weak. Only a
//! *replay* refutes, in which the interpreter runs both versions on one input and sees them differ.
//! The inputs come from [`search`], the one that is found is made small by [`shrink`], and
//! [`describe`] and [`changes`] tell it.
//!
//! The search is bounded and seeded. Nothing here can make a proof, so to miss an input only leaves
//! a verdict unknown.

mod changes;
mod clobbered_read;
mod describe;
mod known_calls;
mod memory_names;
mod patient;
mod search;
mod shrink;
mod value;

pub use search::Effort;

use crate::{Cause, Pair, SourceNames, Unknown, Validator};
use vouch_driver::catch_panic;
use vouch_interp::replay::{self, Comparison, Input, Version};
use vouch_ir::text::block_label;
use vouch_ir::{Block, Function, Globals, Loc, Symbol};
use vouch_kernel::Failure;
use vouch_search::Budget;

/// What an error calls this work, should it panic.
const PHASE: &str = "the search for an input";

/// The blocks that the old and the new version ran, up to the difference.
pub type Paths = [Vec<Block>; 2];

/// An input on which the interpreter saw two versions differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// The input, what each version did with it, and the IR that differs there. It has several
    /// lines.
    pub description: String,
    /// The way that each version took.
    pub paths: Paths,
    /// The source where the difference shows.
    pub loc: Loc,
}

impl Counterexample {
    pub(crate) fn with_heading(mut self, heading: &str) -> Counterexample {
        self.description = format!("{heading}\n{}", self.description);
        self
    }
}

/// Looks for an input on which the function misses the definition of `lost`.
pub fn refute_removal(
    globals: &Globals,
    function: &Function,
    lost: Symbol,
    source_names: &SourceNames,
) -> Option<Counterexample> {
    let mut new_globals = globals.clone();
    new_globals.undefine(&[lost]);
    let pair = Pair {
        globals,
        new_globals: &new_globals,
        old: function,
        new: function,
        witness: None,
        source_names,
        starts_differ: true,
    };
    pair.refute_by_sampling(Effort::THOROUGH)
}

/// A datum starts with another byte at this offset than it should, which takes no search to show.
pub fn wrong_byte(name: &str, offset: u64, [before, after]: [u8; 2]) -> Counterexample {
    Counterexample {
        description: format!(
            "input:  a read of byte {offset} of {name}, as the program starts\nbefore: gives {before:#04x}\nafter:  gives {after:#04x}"
        ),
        paths: Paths::default(),
        loc: Loc::default(),
    }
}

impl Pair<'_> {
    /// Whether the versions differ on one of a few dozen inputs, as most wrong code does.
    pub fn differs_on_a_quick_sample(&self) -> bool {
        self.sample(Effort::QUICK).is_some()
    }

    /// A counterexample from sampling alone. A panic counts as finding none.
    pub(crate) fn refute_by_sampling(&self, effort: Effort) -> Option<Counterexample> {
        let refute = || self.counterexample(self.sample(effort)?, Loc::default());
        catch_panic(PHASE, self.name(), refute).ok().flatten()
    }

    /// After a proof has failed for this cause: a counterexample, or else all that can be said of
    /// the failure.
    pub(crate) fn refute_failure(
        &self,
        failure: &Failure,
        cause: Cause,
        validator: &Validator,
        budget: Budget,
    ) -> Result<Counterexample, Unknown> {
        let loc = failure.loc;
        if cause == Cause::IllFormed {
            let detail = self.source_names.locate(loc, failure);
            return Err(Unknown { cause, detail, loc });
        }
        if let Some(reg) = clobbered_read::clobbered_read(self.old) {
            let name = reg.name();
            return Err(Unknown {
                cause: Cause::OldVersionWrong,
                loc,
                detail: format!(
                    "the old version reads {name} after it has been overwritten, so it is wrong already"
                ),
            });
        }
        let refute = || {
            let effort = match budget {
                Budget::Least => Effort::QUICK,
                Budget::Small => Effort::BRISK,
                Budget::Full => Effort::THOROUGH,
            };
            let solve =
                || (budget != Budget::Least).then(|| self.solve(failure, validator, budget))?;
            let input = self.plain_sample(effort).or_else(solve)?;
            self.counterexample(input, failure.loc)
        };
        let detail = match catch_panic(PHASE, self.name(), refute) {
            Ok(Some(counterexample)) => return Ok(counterexample),
            Ok(None) => self.describe_failure(failure),
            Err(panic) => format!("{}\n{panic}", self.describe_failure(failure)),
        };
        Err(Unknown { cause, detail, loc })
    }

    /// The smallest input like this one, what each version does on it, and how their code differs
    /// near `suspect`.
    fn counterexample(&self, input: Input, suspect: Loc) -> Option<Counterexample> {
        let comparison = self.replay(&self.shrink(input));
        let difference = comparison.difference.as_ref()?;
        let paths = [&comparison.old, &comparison.new].map(|trace| {
            let event = trace.events.get(difference.event);
            let length = event.map_or(trace.path.len(), |event| event.path_length);
            trace.path[..length].to_vec()
        });
        let changes =
            self.changes_on_paths(&paths, &[suspect, difference.old_loc, difference.new_loc]);
        let description = self.describe(&comparison)? + &changes;
        let loc = describe::loc_of(difference);
        Some(Counterexample {
            description,
            paths,
            loc,
        })
    }

    /// The step of the proof that failed, and the code that it covers.
    fn describe_failure(&self, failure: &Failure) -> String {
        let mut text = self.source_names.locate(failure.loc, failure);
        if let Some((old, new)) = failure.blocks {
            let old = block_label(self.old, old);
            let new = block_label(self.new, new);
            text += &format!("\nin the step from {old} (before) and {new} (after)");
        }
        text + "\nno input was found on which the versions differ" + &self.changes_near(failure)
    }

    /// Runs both versions on the input.
    fn replay(&self, input: &Input) -> Comparison {
        let old = Version {
            globals: self.globals,
            function: self.old,
        };
        let new = Version {
            globals: self.new_globals,
            function: self.new,
        };
        // A pass must be right by the rules of the IR. A rewrite may count on all that C says.
        if self.witness.is_some() {
            return replay::check(old, new, input);
        }
        let input = Input {
            keeps_to_c: true,
            ..input.clone()
        };
        let mut comparison = replay::check(old, new, &input);
        if self.rests_on_known_call(&comparison) {
            comparison.difference = None;
        }
        comparison
    }
}

/// What a replay cost, in blocks run and accesses made, or by its steps if those went on long copies.
/// Unlike time, it is the same on every machine.
fn work(comparison: &Comparison) -> usize {
    [&comparison.old, &comparison.new]
        .iter()
        .map(|trace| (trace.path.len() + trace.accesses.len()).max(trace.steps as usize / 4))
        .sum()
}
