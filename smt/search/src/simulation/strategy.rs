//! The attempts that a proof gets. Each starts afresh, and tries harder than the one before.

use super::claims::Claims;
use super::pairing::{CutPoints, Pairing};
use super::{Guessing, Outline, Simulation, twins};
use crate::order::Order;
use crate::session::Reasoning;
use crate::{Budget, audit};
use std::cell::Cell;
use vouch_ir::{Block, EntityRef, Slot, Witness};
use vouch_kernel::{
    Cause, Failure, Model, NEW, OLD, Privacy, Proof, Proved, Refinement, Trace, Twins,
};
use vouch_rules::{RuleSet, Tier};

/// With more private slots than this, an attempt is first made to do with them in shared memory.
const MOST_PRIVATE_SLOTS: usize = 100;

/// How to go about a proof. No choice here can make one wrong.
#[derive(Clone, Copy)]
pub struct Strategy<'a> {
    pub witness: &'a Witness,
    /// Whether blocks of the same number belong together.
    pub pairs_namesakes: bool,
    pub guessing: Guessing,
    pub unrolled: Option<Unrolled>,
    pub budget: Budget,
    /// Asked before the thorough attempt, which is slow to fail.
    pub is_hopeless: &'a dyn Fn() -> bool,
    /// Is given an account of the proof, if one is found.
    pub outline: Option<&'a Cell<Outline>>,
}

impl Strategy<'_> {
    pub fn of_pass(witness: &Witness) -> Strategy<'_> {
        Strategy {
            witness,
            pairs_namesakes: true,
            guessing: Guessing::Nothing,
            unrolled: None,
            budget: Budget::Full,
            is_hopeless: &|| false,
            outline: None,
        }
    }
}

/// A loop of one version that may do extra rounds of the other's in each of its own.
#[derive(Clone, Copy)]
pub struct Unrolled {
    pub side: usize,
    pub head: Block,
    pub rounds: u32,
    /// The extra rounds come just once, before the loop.
    pub is_peeled: bool,
}

pub fn prove(refinement: &Refinement, strategy: Strategy) -> Result<Proved, Failure> {
    let model = Model::new(refinement)?;
    if !strategy.pairs_namesakes {
        let search = Search::new(&model, strategy);
        return search.attempt(Tier::Standard, &search.cutsets(&[]), None);
    }
    let in_earnest = || Search::new(&model, strategy).escalate();
    if !has_crowded_states(&model) {
        return in_earnest();
    }
    let least = Strategy {
        budget: Budget::Least,
        ..strategy
    };
    let with_shared_slots = Model::with_privacy(refinement, Privacy::OfOneVersion)
        .and_then(|model| Search::new(&model, least).escalate());
    or_else(with_shared_slots, |_| in_earnest())
}

/// Makes another attempt, unless the last has ended the matter.
fn or_else(
    outcome: Result<Proved, Failure>,
    next: impl FnOnce(Failure) -> Result<Proved, Failure>,
) -> Result<Proved, Failure> {
    outcome.or_else(|failure| {
        if failure.cause.is_final() {
            Err(failure)
        } else {
            next(failure)
        }
    })
}

/// Whether there are so many private slots that to carry them through every block would cost more than all else.
fn has_crowded_states(model: &Model) -> bool {
    let private = (0..model.slots.len()).filter_map(|slot| model.private(Slot::new(slot)));
    let kept = private.filter(|slot| slot.pieces.iter().any(|piece| piece.is_read_by_new));
    kept.count() > MOST_PRIVATE_SLOTS
}

/// What the attempts on one pair share.
struct Search<'a> {
    model: &'a Model<'a>,
    strategy: Strategy<'a>,
    pairing: Pairing<'a>,
    claims: Claims<'a>,
    orders: [Order; 2],
}

impl<'a> Search<'a> {
    fn new(model: &'a Model<'a>, strategy: Strategy<'a>) -> Search<'a> {
        let pairing = Pairing::new(model.functions, strategy);
        let mut claims = Claims::new(model, strategy.witness, strategy.guessing);
        for &gathering in &pairing.gatherings {
            claims.inherit(gathering);
        }
        Search {
            model,
            strategy,
            pairing,
            claims,
            orders: model.functions.map(Order::new),
        }
    }

    fn cutsets(&self, head_of: &[Option<Block>]) -> [CutPoints<'_>; 2] {
        [OLD, NEW].map(|side| {
            self.pairing
                .cutset(self.model, side, &self.orders[side], &self.claims, head_of)
        })
    }

    /// Whether the versions' variables must be paired by their values.
    fn has_other_names(&self) -> bool {
        !self.model.names_are_hints() || self.model.widens()
    }

    /// The attempts on what a pass has made, from the cheapest.
    fn escalate(&self) -> Result<Proved, Failure> {
        let is_least = self.strategy.budget == Budget::Least;
        // An account of a proof is to show every step.
        let may_cut_corners = self.strategy.outline.is_none();
        match may_cut_corners.then(|| self.attempt_with_twins()).flatten() {
            // Any other failure would mostly recur, which only a stronger tier could help.
            Some(Err(failure))
                if !failure.cause.is_final() && (!is_least || failure.step == Twins::CLAIM) => {}
            Some(outcome) => return outcome,
            None => {}
        }
        let cutsets = self.cutsets(&[]);
        let attempt = |tier: Tier| self.attempt(tier, &cutsets, None);
        if is_least {
            return attempt(Tier::NoSolver);
        }
        let quick = match may_cut_corners && self.has_other_names() {
            true => or_else(attempt(Tier::NoSolver), |_| attempt(Tier::Quick)),
            false => attempt(Tier::Quick),
        };
        let standard = or_else(quick, |_| attempt(Tier::Standard));
        or_else(standard, |failure| {
            if (self.strategy.is_hopeless)() {
                return Err(failure);
            }
            // That the search ran out of budget is no excuse for a step that has failed.
            attempt(Tier::Thorough).map_err(|last| {
                if last.cause == Cause::Budget {
                    failure
                } else {
                    last
                }
            })
        })
    }

    /// Nothing, if there is too little to skip.
    fn attempt_with_twins(&self) -> Option<Result<Proved, Failure>> {
        let head_of = twins::choose(
            self.model,
            &self.orders,
            self.strategy.witness,
            &self.claims,
        )?;
        let twins = Twins::new(self.model, &head_of).ok()?;
        Some(self.attempt(
            Tier::NoSolver,
            &self.cutsets(&head_of),
            Some((&twins, &head_of)),
        ))
    }

    fn attempt(
        &self,
        tier: Tier,
        cutsets: &[CutPoints; 2],
        twins: Option<(&Twins, &[Option<Block>])>,
    ) -> Result<Proved, Failure> {
        let Search {
            model, strategy, ..
        } = *self;
        let is_quick = tier <= Tier::Quick;
        let mut claims = self.claims.clone();
        claims.is_second_attempt = strategy.pairs_namesakes && !is_quick;
        let (mut proof, mut entry) = Proof::new(
            model,
            cutsets.each_ref().map(|it| &it.cutset),
            RuleSet::new(model, tier),
            strategy.outline.map(|_| Trace::default()),
        )?;
        proof.prover().allowance = strategy.budget.allowance(model, tier);
        if strategy.guessing != Guessing::Nothing {
            proof.assume_slots_do_not_wrap(&mut entry);
        }
        let blocks = self.orders[NEW].blocks.len();
        let mut simulation = Simulation {
            proof,
            pairing: &self.pairing,
            claims: &claims,
            cutsets,
            twins,
            unrolled: strategy.unrolled,
            presumes: is_quick && strategy.witness.pairs.is_empty(),
            // A wrong guess makes a step fail, so it is for an attempt that has others after it.
            guesses_variants: tier == Tier::NoSolver && self.has_other_names(),
            assignments: Default::default(),
            nodes: Vec::with_capacity(blocks),
            node_at: Default::default(),
            visits: Vec::with_capacity(blocks),
            waiting: Default::default(),
            stale: Vec::new(),
            visits_made: 0,
        };
        let explored = simulation.run(entry);
        let prover = simulation.proof.prover();
        if prover.ran_out_of_time {
            return Err(Failure::of_clock());
        }
        explored?;
        // The audit has a budget of its own.
        prover.allowance = u64::MAX;
        let proved = audit::run(simulation.proof.finish()?)?;
        if let Some(outline) = strategy.outline {
            outline.set(simulation.outline());
        }
        Ok(proved)
    }
}
