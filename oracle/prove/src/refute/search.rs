//! Finds an input on which two versions differ: by sampling, or from the solver's models.

use super::work;
use crate::{Pair, Validator};
use vouch_interp::replay::{Comparison, EventInput, Generator, Input, SlotInput, Stack};
use vouch_ir::Symbol;
use vouch_kernel::{Failure, Refinement};
use vouch_search::{Budget, Candidate, Supplied};

/// How hard to sample.
#[derive(Clone, Copy)]
pub struct Effort {
    pub inputs: u64,
    /// The interpreter's budget for each run.
    pub steps: u64,
    /// A bound on the blocks and accesses of all the runs together, for functions whose every input
    /// takes long.
    pub work: usize,
}

impl Effort {
    pub const QUICK: Effort = Effort {
        inputs: 64,
        steps: 4000,
        work: 40_000,
    };
    pub const BRISK: Effort = Effort {
        inputs: 400,
        steps: 10_000,
        work: 200_000,
    };
    pub const THOROUGH: Effort = Effort {
        inputs: 400,
        steps: 100_000,
        work: 2_000_000,
    };
}

impl Pair<'_> {
    /// Runs on boundary values and the code's own constants.
    pub(super) fn runs(&self, effort: Effort) -> impl Iterator<Item = (Input, Comparison)> {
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

    pub(super) fn sample(&self, effort: Effort) -> Option<Input> {
        self.runs(effort)
            .find_map(|(input, comparison)| self.confirm(input, &comparison))
    }

    /// As [`Pair::sample`], but the plainest of the first few: shrinking changes one number at a
    /// time, and so cannot undo a coincidence between two.
    pub(super) fn plain_sample(&self, effort: Effort) -> Option<Input> {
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
    pub(super) fn solve(
        &self,
        failure: &Failure,
        validator: &Validator,
        budget: Budget,
    ) -> Option<Input> {
        let mut found = None;
        let refinement =
            Refinement::new(self.globals, [self.old, self.new], validator.options()).ok()?;
        vouch_search::find_inputs(&refinement, self.witness, failure, budget, |candidate| {
            let input = self.input_from(candidate);
            let comparison = self.replay(&input);
            found = self.confirm(input, &comparison);
            found.is_some()
        });
        found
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
}
