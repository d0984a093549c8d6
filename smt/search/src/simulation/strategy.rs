//! The attempts that a proof gets. Each starts afresh, and tries harder than the one before.

use super::claims::Claims;
use super::pairing::{CutPoints, Pairing};
use super::{Guessing, Outline, Simulation, twins};
use crate::order::Order;
use crate::session::Reasoning;
use crate::{Budget, audit};
use std::cell::Cell;
use vouch_ir::{Block, Witness};
use vouch_kernel::{
    Cause, Failure, Model, NEW, OLD, Privacy, Proof, Proved, Refinement, SlotModel, Trace, Twins,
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
    if strategy.pairs_namesakes && has_crowded_states(&model) {
        let least = Strategy {
            budget: Budget::Least,
            ..strategy
        };
        match Model::with_privacy(refinement, Privacy::OfOneVersion)
            .and_then(|model| prove_in(model, least))
        {
            Err(failure) if !failure.cause.is_final() => {}
            outcome => return outcome,
        }
    }
    prove_in(model, strategy)
}

/// Whether both versions keep so many private slots that to carry them through every block would cost more than all else.
fn has_crowded_states(model: &Model) -> bool {
    let is_kept = |slot: &&SlotModel| matches!(slot, SlotModel::Private(private) if private.pieces.iter().any(|piece| piece.is_read_by_new));
    model.slots.iter().filter(is_kept).count() > MOST_PRIVATE_SLOTS
}

fn prove_in(model: Model, strategy: Strategy) -> Result<Proved, Failure> {
    let pairing = Pairing::new(model.functions, strategy);
    let claims = Claims::new(&model, strategy.witness, strategy.guessing);
    let orders = model.functions.map(Order::new);
    let has_other_names = !model.names_are_hints() || model.widens();
    let cut = |head_of: &[Option<Block>]| {
        [OLD, NEW].map(|side| pairing.cutset(&model, side, &orders[side], &claims, head_of))
    };
    let attempt_with =
        |tier: Tier, cutsets: &[CutPoints; 2], twins: Option<(&Twins, &[Option<Block>])>| {
            let mut claims = claims.clone();
            let is_quick = tier <= Tier::Quick;
            claims.is_second_attempt = strategy.pairs_namesakes && !is_quick;
            let (mut proof, mut entry) = Proof::new(
                &model,
                cutsets.each_ref().map(|it| &it.cutset),
                RuleSet::new(&model, tier),
                strategy.outline.map(|_| Trace::default()),
            )?;
            proof.prover().allowance = strategy.budget.allowance(&model, tier);
            if strategy.guessing != Guessing::Nothing {
                proof.assume_slots_do_not_wrap(&mut entry);
            }
            let mut simulation = Simulation {
                proof,
                pairing: &pairing,
                claims: &claims,
                cutsets,
                twins,
                unrolled: strategy.unrolled,
                presumes: is_quick && strategy.witness.pairs.is_empty(),
                guesses_variants: tier == Tier::NoSolver && has_other_names,
                assignments: Default::default(),
                nodes: Vec::with_capacity(orders[NEW].blocks.len()),
                node_at: Default::default(),
                visits: Vec::with_capacity(orders[NEW].blocks.len()),
                waiting: Default::default(),
                stale: Vec::new(),
                visits_made: 0,
            };
            let explored = simulation.run(entry);
            if simulation.proof.prover().ran_out_of_time {
                return Err(Failure::of_clock());
            }
            explored?;
            // The audit has a budget of its own.
            simulation.proof.prover().allowance = u64::MAX;
            let proved = audit::run(simulation.proof.finish()?)?;
            if let Some(outline) = strategy.outline {
                outline.set(simulation.outline());
            }
            Ok(proved)
        };
    if strategy.pairs_namesakes
        && strategy.outline.is_none()
        && let Some(head_of) = twins::choose(&model, &orders, strategy.witness, &claims)
        && let Ok(twins) = Twins::new(&model, &head_of)
    {
        match attempt_with(Tier::NoSolver, &cut(&head_of), Some((&twins, &head_of))) {
            // Any other failure would mostly recur, which only a stronger tier could help.
            Err(failure)
                if !failure.cause.is_final()
                    && (strategy.budget != Budget::Least || failure.step == Twins::CLAIM) => {}
            outcome => return outcome,
        }
    }
    let cutsets = cut(&[]);
    let attempt = |tier: Tier| attempt_with(tier, &cutsets, None);
    let retry = |failure: Failure, tier| {
        if failure.cause.is_final() {
            Err(failure)
        } else {
            attempt(tier)
        }
    };
    match strategy {
        Strategy {
            pairs_namesakes: false,
            ..
        } => attempt(Tier::Standard),
        Strategy {
            budget: Budget::Least,
            ..
        } => attempt(Tier::NoSolver),
        // What a pass has done nearly always yields to the quick attempt.
        _ => {
            // Only an attempt with no solver guesses at the loops, since a wrong guess makes a step fail.
            let guessed =
                (has_other_names && strategy.outline.is_none()).then(|| attempt(Tier::NoSolver));
            guessed
                .map_or_else(
                    || attempt(Tier::Quick),
                    |outcome| outcome.or_else(|failure| retry(failure, Tier::Quick)),
                )
                .or_else(|failure| retry(failure, Tier::Standard))
                .or_else(|failure| {
                    if (strategy.is_hopeless)() {
                        return Err(failure);
                    }
                    // That the search ran out of budget is no excuse for a step that has failed.
                    retry(failure.clone(), Tier::Thorough).map_err(|last| {
                        if last.cause == Cause::Budget {
                            failure
                        } else {
                            last
                        }
                    })
                })
        }
    }
}
