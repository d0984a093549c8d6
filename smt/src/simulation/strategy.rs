//! The attempts that a proof gets. Each starts afresh, and tries harder than the one before.

use super::claims::Claims;
use super::pairing::Pairing;
use super::step::Stepper;
use super::{Guessing, LoopInvariant, Simulation};
use crate::model::{Model, NEW, OLD};
use crate::prover::Tier;
use crate::{Cause, Failure, Options};
use vouch_ir::{Block, Function, Globals, Witness};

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

pub fn prove(
    globals: &Globals,
    versions: [&Function; 2],
    strategy: Strategy,
    options: &Options,
) -> Result<(), Failure> {
    prove_and_read(globals, versions, strategy, options, |_| ())
}

pub fn loop_invariants(
    globals: &Globals,
    versions: [&Function; 2],
    strategy: Strategy,
    options: &Options,
) -> Result<Vec<LoopInvariant>, Failure> {
    prove_and_read(globals, versions, strategy, options, |proof| {
        proof.loop_invariants()
    })
}

/// `read` is given the simulation that has succeeded.
fn prove_and_read<T>(
    globals: &Globals,
    versions: [&Function; 2],
    strategy: Strategy,
    options: &Options,
    read: fn(&mut Simulation) -> T,
) -> Result<T, Failure> {
    let model = Model::new(versions[OLD], versions[NEW])?;
    let pairing = Pairing::new(versions, strategy);
    let claims = Claims::new(&model, strategy.witness, strategy.guessing);
    let cutsets = [OLD, NEW].map(|side| pairing.cutset(&model, side, &claims));
    let attempt = |tier: Tier| {
        let mut claims = claims.clone();
        let is_quick = tier <= Tier::Quick;
        claims.is_second_attempt = strategy.pairs_namesakes && !is_quick;
        let mut stepper = Stepper::new(globals, &model, &cutsets, &pairing, options);
        stepper.cx.prover.tier = tier;
        if strategy.guessing != Guessing::Nothing {
            // There are other strategies to try.
            stepper.cx.prover.most_waste /= 6;
            let no_slot_wraps = stepper.cx.terms().no_slot_wraps();
            no_slot_wraps
                .into_iter()
                .for_each(|fact| stepper.cx.prover.assume(fact));
        }
        if strategy.is_plain {
            stepper.cx.prover.allowance = PLAIN_ALLOWANCE * (versions[OLD].inst_count() + 100);
        }
        let presumes = is_quick && strategy.witness.pairs.is_empty();
        let mut simulation =
            Simulation::new(stepper, &claims, &cutsets, strategy.unrolled, presumes);
        let verdict = simulation.run();
        if simulation.stepper.cx.prover.ran_out_of_time {
            return Err(Failure::new(
                Cause::Clock,
                "no verdict is given, since it would depend on the machine",
            ));
        }
        verdict.map(|()| read(&mut simulation))
    };
    let retry = |failure: Failure, tier| {
        if failure.cause == Cause::Clock {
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
