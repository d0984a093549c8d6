//! The attempts that a proof gets. Each starts afresh, and tries harder than the one before.

use super::claims::Claims;
use super::pairing::Pairing;
use super::{Guessing, Outline, Simulation};
use crate::audit;
use crate::session::Reasoning;
use std::cell::Cell;
use vouch_ir::{Block, Witness};
use vouch_kernel::{Cause, Failure, Model, NEW, OLD, Proof, Proved, Refinement, Trace};
use vouch_rules::{RuleSet, Tier};

/// For each instruction, how many ranges a plain attempt may work out. One that needs more has lost its way.
const PLAIN_ALLOWANCE: usize = 4;

/// How to go about a proof. No choice here can make one wrong.
#[derive(Clone, Copy)]
pub struct Strategy<'a> {
    pub witness: &'a Witness,
    /// Whether blocks of the same number belong together.
    pub pairs_namesakes: bool,
    pub guessing: Guessing,
    pub unrolled: Option<Unrolled>,
    /// Whether to make one attempt only, with no solver.
    pub is_plain: bool,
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
            is_plain: false,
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
    let pairing = Pairing::new(model.functions, strategy);
    let claims = Claims::new(&model, strategy.witness, strategy.guessing);
    let cutsets = [OLD, NEW].map(|side| pairing.cutset(&model, side, &claims));
    let attempt = |tier: Tier| {
        let mut claims = claims.clone();
        let is_quick = tier <= Tier::Quick;
        claims.is_second_attempt = strategy.pairs_namesakes && !is_quick;
        let (mut proof, mut entry) = Proof::new(
            &model,
            cutsets.each_ref().map(|it| &it.cutset),
            RuleSet::new(&model, tier),
            strategy.outline.map(|_| Trace::default()),
        )?;
        if strategy.guessing != Guessing::Nothing {
            // There are other strategies to try.
            proof.prover().most_waste /= 6;
            proof.assume_slots_do_not_wrap(&mut entry);
        }
        if strategy.is_plain {
            proof.prover().allowance = PLAIN_ALLOWANCE * (model.functions[OLD].inst_count() + 100);
        }
        let mut simulation = Simulation {
            proof,
            pairing: &pairing,
            claims: &claims,
            cutsets: &cutsets,
            unrolled: strategy.unrolled,
            presumes: is_quick && strategy.witness.pairs.is_empty(),
            nodes: Vec::new(),
            node_at: Default::default(),
            visits: Vec::new(),
            waiting: Default::default(),
            stale: Vec::new(),
        };
        let explored = simulation.run(entry);
        if simulation.proof.prover().ran_out_of_time {
            return Err(Failure::of_clock());
        }
        explored?;
        let proved = audit::run(simulation.proof.finish()?)?;
        if let Some(outline) = strategy.outline {
            outline.set(simulation.outline());
        }
        Ok(proved)
    };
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
        Strategy { is_plain: true, .. } => attempt(Tier::NoSolver),
        // What a pass has done nearly always yields to the quick attempt.
        _ => attempt(Tier::Quick)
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
            }),
    }
}
