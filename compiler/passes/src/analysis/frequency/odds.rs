//! Static branch prediction: guesses at which way a branch goes, from the shape of the code alone.
//!
//! The heuristics are among those of Ball and Larus, "Branch Prediction for Free" (1993): a branch
//! tends to stay in its loop, to avoid calls and early returns, and to find values unequal and not
//! negative. Each multiplies the odds of an edge, which are 1 for an ordinary one. Those about the
//! condition apply only after `isel`.
//!
//! Copies and accesses to the stack are ignored, so that the guesses stay the same from `isel` to
//! `layout`.

use super::{ASSUMED_TRIP_COUNT, WeightedCfg};
use vouch_ir::{Block, Function, Inst, Op, Operand, Reg, RvCond, RvLoad, RvOp, SecondaryMap};

const DEAD_END: f32 = 0.001;
const LEAVES_LOOP: f32 = 1.0 / (ASSUMED_TRIP_COUNT - 1.0);
const ENTERS_LOOP: f32 = 3.0;
const ENTERS_TABLE: f32 = 4.0;
const RETURNS_AT_ONCE: f32 = 0.5;
const CALLS: f32 = 0.33;
const EQUAL: f32 = 0.5;
const NEGATIVE: f32 = 0.4;

/// A return counts as immediate after at most this many instructions.
const MAX_BEFORE_RETURN: usize = 1;
/// How far back the definition of a branch's operand is looked for.
const MAX_LOOKBACK: usize = 6;

/// The odds that each block has by what it does, whatever leads to it.
pub struct Odds(SecondaryMap<Block, f32>);

impl Odds {
    pub fn new(function: &Function, cfg: &WeightedCfg) -> Odds {
        let mut odds = SecondaryMap::with_default(1.0);
        for &block in cfg.order().iter().rev() {
            let Some((last, body)) = function.blocks[block].insts.split_last() else {
                continue;
            };
            let is_empty = |most| {
                body.iter()
                    .filter(|inst| is_work(function, inst))
                    .nth(most)
                    .is_none()
            };
            let is_conditional = cfg.predecessors(block).len() == 1;
            odds[block] = match (last.op, cfg.successors(block)) {
                _ if cfg.is_dead_end(block) => DEAD_END,
                _ if is_conditional && body.iter().any(|inst| inst.op.is_call()) => CALLS,
                (Op::Return, _) if is_empty(MAX_BEFORE_RETURN) => RETURNS_AT_ONCE,
                (Op::JumpTable, _) => ENTERS_TABLE,
                (_, &[only]) if cfg.enters_loop(block, only) && is_conditional => ENTERS_LOOP,
                (_, &[only]) if is_empty(0) => odds[only],
                _ => 1.0,
            };
        }
        Odds(odds)
    }

    pub fn of_edge(&self, function: &Function, cfg: &WeightedCfg, from: Block, to: Block) -> f32 {
        let enters_loop = cfg.enters_loop(from, to);
        if !cfg.is_dead_end(to) && cfg.leaves_loop(from, to) {
            return LEAVES_LOOP;
        }
        let by_target = if enters_loop && !cfg.is_dead_end(to) {
            ENTERS_LOOP
        } else {
            self.0[to]
        };
        by_target * by_condition(function, from, to).unwrap_or(1.0)
    }
}

fn is_work(function: &Function, inst: &Inst) -> bool {
    !matches!(inst.op, Op::Copy | Op::ParallelCopy | Op::Phi)
        && function.args(inst).first() != Some(&Reg::SP.var().into())
}

fn by_condition(function: &Function, from: Block, to: Block) -> Option<f32> {
    let (last, body) = function.blocks[from].insts.split_last()?;
    let (Op::RvBranch(cond), &[a, b, if_true, _]) = (last.op, function.args(last)) else {
        return None;
    };
    let holds = if if_true == to.into() {
        cond
    } else {
        cond.inverse()
    };
    match (holds, a.as_signed(), b.as_signed()) {
        (RvCond::Beq, _, Some(0)) if is_flag(function, body, a) => None,
        (RvCond::Beq, ..) => Some(EQUAL),
        (RvCond::Blt, _, Some(0)) | (RvCond::Bge, Some(0), _) => Some(NEGATIVE),
        _ => None,
    }
}

/// Whether the value is a truth or a small number, which is zero far more often than a pointer is.
fn is_flag(function: &Function, body: &[Inst], value: Operand) -> bool {
    let mut recent = body.iter().rev().take(MAX_LOOKBACK);
    let definition = recent.find(|inst| {
        function
            .results(inst)
            .iter()
            .any(|&result| value == result.into())
    });
    definition.is_some_and(|inst| match inst.op {
        Op::Rv(op) => !matches!(op, RvOp::Add | RvOp::Addw | RvOp::Sub | RvOp::Subw),
        Op::RvLoad { op, .. } => op != RvLoad::Ld,
        op => op.is_call(),
    })
}
