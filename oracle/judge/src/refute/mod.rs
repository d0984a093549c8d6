//! Looks for an input on which two versions of a function differ, by running both in the interpreter.
//!
//! The search is bounded and seeded. It only ever refutes, so missing an input costs nothing but a clearer report.

mod changes;
mod describe;
mod known_calls;
mod lost_register;
mod scene;
mod shrink;
mod value;

pub(crate) use lost_register::lost_register;

use crate::Origin;
use vouch_interp::replay::{
    self, Comparison, EventInput, Generator, Input, SlotInput, Stack, Version,
};
use vouch_ir::{Block, Function, Globals, Loc, Symbol, Witness};
use vouch_smt::{Candidate, Failure, Supplied};

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub inputs: u64,
    /// For each run.
    pub steps: u64,
    /// The blocks and accesses of all the runs, for functions whose every input takes long.
    pub work: usize,
}

impl Effort {
    pub const QUICK: Effort = Effort {
        inputs: 64,
        steps: 4000,
        work: 40_000,
    };
    pub const THOROUGH: Effort = Effort {
        inputs: 400,
        steps: 100_000,
        work: 2_000_000,
    };
}

/// The blocks that each version ran, up to the difference.
pub(crate) type Paths = [Vec<Block>; 2];

pub(crate) struct Counterexample {
    pub story: String,
    pub paths: Paths,
}

pub(crate) struct Pair<'a> {
    pub globals: &'a Globals,
    /// The same symbols, as the new version's file defines them. Only replay looks at these.
    pub new_globals: &'a Globals,
    pub old: &'a Function,
    pub new: &'a Function,
    /// A rewrite that no pass made has none.
    pub witness: Option<&'a Witness>,
    pub origin: &'a Origin<'a>,
    /// The versions use variables whose initialisers differ, so the program's start is a case of its own.
    pub starts_differ: bool,
}

impl<'a> Pair<'a> {
    pub fn of_pass(
        globals: &'a Globals,
        old: &'a Function,
        new: &'a Function,
        witness: &'a Witness,
        origin: &'a Origin<'a>,
    ) -> Pair<'a> {
        Pair {
            globals,
            new_globals: globals,
            old,
            new,
            witness: Some(witness),
            origin,
            starts_differ: false,
        }
    }

    pub fn name(&self) -> &'a str {
        &self.globals.symbols[self.old.symbol].name
    }

    /// Runs on boundary values and the code's own constants.
    pub fn runs(&self, effort: Effort) -> impl Iterator<Item = (Input, Comparison)> {
        let generator = Generator::new(self.globals, self.old).with_constants_of(self.new);
        let mut spent = 0;
        (0..effort.inputs).map_while(move |seed| {
            let at_start = self.starts_differ && seed % 2 == 0;
            let input = (spent <= effort.work).then(|| Input {
                max_steps: effort.steps,
                at_start,
                ..generator.input(seed)
            })?;
            let comparison = self.replay(&input);
            spent += work(&comparison);
            Some((input, comparison))
        })
    }

    pub fn sample(&self, effort: Effort) -> Option<Input> {
        self.runs(effort)
            .find_map(|(input, comparison)| self.confirm(input, &comparison))
    }

    /// As [`Pair::sample`], but the plainest of the first few: shrinking changes one number at a time, and so cannot undo
    /// a coincidence between two.
    pub fn plain_sample(&self, effort: Effort) -> Option<Input> {
        const MOST_COMPARED: usize = 32;
        let confirmed = self
            .runs(effort)
            .map(|(input, comparison)| self.confirm(input, &comparison));
        let plainness =
            |input: &Input| input.args.iter().map(|bits| bits.count_ones()).sum::<u32>();
        confirmed
            .skip_while(Option::is_none)
            .take(MOST_COMPARED)
            .flatten()
            .min_by_key(plainness)
    }

    /// What the solver proposes, for a difference that only a rare input shows.
    pub fn solve(&self, failure: &Failure, options: &vouch_smt::Options) -> Option<Input> {
        let mut found = None;
        vouch_smt::find_inputs(
            self.globals,
            [self.old, self.new],
            self.witness,
            failure,
            options,
            |candidate| {
                let input = self.input_from(candidate);
                let comparison = self.replay(&input);
                found = self.confirm(input, &comparison);
                found.is_some()
            },
        );
        found
    }

    /// The smallest input like this one, what each version does on it, and how their code differs near `suspect`.
    pub fn counterexample(&self, input: Input, suspect: Loc) -> Option<Counterexample> {
        let comparison = self.replay(&self.shrink(input));
        let difference = comparison.difference.as_ref()?;
        let paths = [&comparison.old, &comparison.new].map(|trace| {
            let length = trace
                .events
                .get(difference.event)
                .map_or(trace.path.len(), |event| event.path_length);
            trace.path[..length].to_vec()
        });
        let changes =
            self.changes_on_paths(&paths, &[suspect, difference.old_loc, difference.new_loc]);
        Some(Counterexample {
            story: self.describe(&comparison)? + &changes,
            paths,
        })
    }

    /// The step that failed, and the code that it covers.
    pub fn explain(&self, failure: &Failure) -> String {
        let mut text = self.origin.locate(failure.loc, failure);
        if let Some((old, new)) = failure.blocks {
            let [old, new] = [(self.old, old), (self.new, new)]
                .map(|(it, block)| vouch_ir::text::block_label(it, block));
            text += &format!("\nin the step from {old} (before) and {new} (after)");
        }
        text + "\nno input was found on which the versions differ" + &self.changes_near(failure)
    }

    fn input_from(&self, candidate: Candidate) -> Input {
        let mut supplied = candidate.supplied.into_iter();
        let entry = supplied.next().unwrap_or_default();
        let event = |event: Supplied| EventInput {
            results: event.values,
            writes: event.bytes.into_iter().collect(),
            jumps_to: None,
        };
        let symbol =
            |(symbol, address): (Symbol, u64)| (self.globals.symbols[symbol].name.clone(), address);
        let slot = |(slot, address)| {
            (
                slot,
                SlotInput {
                    address: Some(address),
                    ..SlotInput::default()
                },
            )
        };
        Input {
            args: entry.values,
            memory: entry.bytes.into_iter().collect(),
            events: supplied.map(event).enumerate().collect(),
            symbols: candidate.symbols.into_iter().map(symbol).collect(),
            slots: candidate.slots.into_iter().map(slot).collect(),
            stack: Stack {
                entry_sp: candidate.entry_sp,
                ..Input::default().stack
            },
            ..Input::default()
        }
    }

    pub fn replay(&self, input: &Input) -> Comparison {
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
        let mut comparison = replay::check(
            old,
            new,
            &Input {
                keeps_to_c: true,
                ..input.clone()
            },
        );
        if self.rests_on_known_call(&comparison) {
            comparison.difference = None;
        }
        comparison
    }
}

fn work(comparison: &Comparison) -> usize {
    [&comparison.old, &comparison.new]
        .iter()
        .map(|trace| trace.path.len() + trace.accesses.len())
        .sum()
}
