//! What a body and its calls would cost in machine instructions.

use crate::analysis::{FlowGraph, dead_ends};
use vouch_ir::{
    Block, EntityRef, Function, Inst, Op, Operand, SecondaryMap, Stage, Symbol, UnaryOp, Var,
};

#[derive(Clone, Copy)]
pub struct Call {
    pub block: Block,
    pub index: usize,
    pub callee: Symbol,
}

pub fn direct_calls<'a>(
    function: &'a Function,
    blocks: &'a [Block],
) -> impl Iterator<Item = Call> + 'a {
    blocks.iter().flat_map(move |&block| {
        let as_call = move |(index, inst): (usize, &Inst)| match (inst.op, function.args(inst)) {
            (Op::Call(_), &[Operand::Global(callee, 0), ..]) => Some(Call {
                block,
                index,
                callee,
            }),
            _ => None,
        };
        function.blocks[block]
            .insts
            .iter()
            .enumerate()
            .filter_map(as_call)
    })
}

pub fn cost(function: &Function, inst: &Inst) -> u32 {
    let args = function.args(inst);
    match inst.op {
        Op::Copy
        | Op::Phi
        | Op::Jump
        | Op::LifetimeStart
        | Op::LifetimeEnd
        | Op::Return
        | Op::Unreachable => 0,
        Op::Unary {
            op:
                UnaryOp::Trunc | UnaryOp::Sext | UnaryOp::Zext | UnaryOp::PtrToInt | UnaryOp::IntToPtr,
            ..
        } => 0,
        // These go into an address and a branch.
        Op::PtrAdd if args[1].as_var().is_none() => 0,
        Op::Compare(_) => 0,
        Op::Call(_) | Op::MemCopy { .. } | Op::MemSet { .. } => 1 + args.len() as u32,
        Op::Switch => 4 + args.len() as u32 / 2,
        Op::Asm(asm) => 1 + function.asms[asm].clobbers.iter().count() as u32,
        _ => 1,
    }
}

#[derive(Clone, Default)]
pub struct BodyCost {
    pub size: u32,
    pub stack_bytes: u64,
    /// It means the same without a frame of its own.
    pub is_inlinable: bool,
    pub returns_twice: bool,
    /// For each parameter, about how much of the body would fold away if it were a constant.
    pub savings: Vec<u32>,
}

impl BodyCost {
    pub fn new(function: &Function) -> BodyCost {
        let returns_twice = function.has_second_returns();
        let needs_frame = returns_twice
            || function
                .insts()
                .any(|inst| matches!(inst.op, Op::VaStart | Op::Stack(_)));
        let mut sizes = SecondaryMap::new();
        for arg in function.insts().flat_map(|inst| function.args(inst)) {
            if let Operand::Slot(slot, _) = *arg {
                sizes[slot] = function.slots[slot].size;
            }
        }
        BodyCost {
            size: function.insts().map(|inst| cost(function, inst)).sum(),
            stack_bytes: sizes
                .values()
                .fold(0, |sum: u64, &size| sum.saturating_add(size)),
            is_inlinable: function.stage == Stage::Generic && function.is_ssa && !needs_frame,
            returns_twice,
            savings: savings(function),
        }
    }
}

fn savings(function: &Function) -> Vec<u32> {
    const BRANCH: u32 = 5;
    const INDIRECT_CALL: u32 = 12;
    // The parameter that each variable is computed from, with nothing else but constants.
    let mut sources: Vec<Option<usize>> = vec![None; function.vars.len()];
    for (position, param) in function.params.iter().enumerate() {
        sources[param.index()] = Some(position);
    }
    let mut savings = vec![0; function.params.len()];
    for inst in function.insts() {
        let args = function.args(inst);
        let deciding = if matches!(inst.op, Op::Call(_)) {
            &args[..1]
        } else {
            args
        };
        let mut origins = deciding
            .iter()
            .filter_map(|arg| arg.as_var())
            .map(|var: Var| sources[var.index()]);
        let Some(source) = origins
            .next()
            .flatten()
            .filter(|&first| origins.all(|other| other == Some(first)))
        else {
            continue;
        };
        savings[source] += match inst.op {
            Op::Branch => BRANCH,
            Op::Switch => 2 * cost(function, inst),
            Op::Call(_) => INDIRECT_CALL,
            Op::Binary { .. } | Op::Unary { .. } | Op::Compare(_) | Op::PtrAdd | Op::Copy => {
                sources[function.results(inst)[0].index()] = Some(source);
                cost(function, inst)
            }
            _ => 0,
        };
    }
    savings
}

/// How often a block is likely to run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Hotness {
    /// Every way on from it ends in a call that never returns.
    Cold,
    #[default]
    Ordinary,
    InLoop,
}

pub fn hotness_of_blocks(function: &Function) -> SecondaryMap<Block, Hotness> {
    let FlowGraph { cfg, forest, .. } = FlowGraph::new(function);
    let is_dead_end = dead_ends(function, &cfg);
    let mut hotness = SecondaryMap::new();
    for &block in cfg.reverse_postorder() {
        if is_dead_end[block] {
            hotness[block] = Hotness::Cold;
        } else if forest.innermost(block).is_some() {
            hotness[block] = Hotness::InLoop;
        }
    }
    hotness
}
