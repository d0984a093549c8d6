//! Steps into callees, by putting a copy of the body in the place of the call.
//!
//! The result means what the caller and its callees mean together, so a proof about it is a proof about them.

use std::sync::Arc;
use vouch_ir::{
    Block, BlockData, EntityRef, Function, Globals, Inst, Op, Operand, Reg, Signature, Slot, SlotData, Stage, Symbol,
    Var,
};

/// No more bodies are entered once the function has grown by this many instructions.
const MOST_GROWTH: usize = 20_000;

/// `function` with the body of each callee that `body_of` offers, and of theirs in turn. A body that the linker may
/// replace is never entered. All the functions must be well-formed.
pub fn with_callees<'f>(
    globals: &Globals,
    function: &Function,
    body_of: impl Fn(Symbol) -> Option<&'f Function>,
) -> Function {
    let (mut whole, mut growth) = (function.clone(), 0);
    // Each block, with the callees that it is inside of.
    let mut pending: Vec<(Block, Vec<Symbol>)> =
        function.layout.iter().map(|&block| (block, vec![function.symbol])).collect();
    while let Some((block, enclosing)) =
        pending.pop().filter(|_| growth < MOST_GROWTH && function.stage == Stage::Generic)
    {
        let enterable = |(index, inst): (usize, &Inst)| {
            let (Op::Call(signature), &Operand::Global(symbol, 0)) = (inst.op, whole.args(inst).first()?) else {
                return None;
            };
            let callee = body_of(symbol).filter(|_| globals.is_final(symbol) && !enclosing.contains(&symbol))?;
            can_enter(callee, &whole.signatures[signature]).then_some((index, symbol, callee))
        };
        let Some((index, symbol, callee)) = whole.blocks[block].insts.iter().enumerate().find_map(enterable) else {
            continue;
        };
        let (body, rest) = enter(&mut whole, block, index, callee);
        growth += callee.inst_count();
        pending.extend(body.into_iter().map(|block| (block, [&enclosing[..], &[symbol]].concat())));
        pending.push((rest, enclosing));
    }
    whole
}

/// Whether the body means the same with no frame of its own.
fn can_enter(callee: &Function, called_as: &Arc<Signature>) -> bool {
    let needs_frame = |inst: &Inst| match inst.op {
        Op::Call(signature) => callee.signatures[signature].returns_twice,
        op => matches!(op, Op::VaStart | Op::Stack(_)),
    };
    callee.stage == Stage::Generic
        && callee.signature == *called_as
        && !called_as.returns_twice
        && !callee.insts().any(needs_frame)
}

/// How the callee's variables, blocks and slots are numbered in the caller.
struct Renumbering {
    var: usize,
    block: usize,
    slot: usize,
}

impl Renumbering {
    fn var(&self, var: Var) -> Var {
        Var::new(self.var + var.index() - Reg::COUNT)
    }

    fn block(&self, block: Block) -> Block {
        Block::new(self.block + block.index())
    }

    fn operand(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Var(var) => self.var(var).into(),
            Operand::Block(block) => self.block(block).into(),
            Operand::Slot(slot, offset) => Operand::Slot(Slot::new(self.slot + slot.index()), offset),
            Operand::Const(..) | Operand::Global(..) => operand,
        }
    }
}

/// Replaces one call. Gives the blocks of the body, and the block that holds what followed the call.
fn enter(caller: &mut Function, block: Block, index: usize, callee: &Function) -> (Vec<Block>, Block) {
    let (call, rest) = split_after(caller, block, index);
    let numbers = Renumbering { var: caller.vars.len(), block: caller.blocks.len(), slot: caller.slots.len() };
    for var in callee.own_vars() {
        caller.add_var(callee.vars[var].ty);
    }
    caller.blocks.extend(callee.blocks.values().map(|_| BlockData::default()));
    for data in callee.slots.values() {
        let name = data.name.map(|name| caller.add_name(&callee.names[name].text));
        caller.slots.push(SlotData { name, ..*data });
    }
    caller.is_ssa = false;

    let (arguments, results) = (caller.args(&call)[1..].to_vec(), caller.results(&call).to_vec());
    let params: Vec<Var> = callee.params.iter().map(|&param| numbers.var(param)).collect();
    caller.push(block, Op::ParallelCopy, &params, &arguments, call.loc);
    let (named, unmarked) = slots_of(callee);
    unmarked.iter().for_each(|&slot| caller.push(block, Op::LifetimeStart, &[], &[numbers.operand(slot)], call.loc));
    caller.push(block, Op::Jump, &[], &[numbers.block(callee.entry()).into()], call.loc);

    let body: Vec<Block> = callee.layout.iter().map(|&block| numbers.block(block)).collect();
    for (&original, &copy) in callee.layout.iter().zip(&body) {
        for inst in &callee.blocks[original].insts {
            let args: Vec<Operand> = callee.args(inst).iter().map(|&arg| numbers.operand(arg)).collect();
            let written: Vec<Var> = callee.results(inst).iter().map(|&var| numbers.var(var)).collect();
            let op = match inst.op {
                Op::Call(signature) => Op::Call(caller.signatures.push(callee.signatures[signature].clone())),
                Op::Asm(asm) => Op::Asm(caller.asms.push(callee.asms[asm].clone())),
                op => op,
            };
            if op == Op::Return {
                caller.push(copy, Op::ParallelCopy, &results, &args, inst.loc);
                named
                    .iter()
                    .for_each(|&slot| caller.push(copy, Op::LifetimeEnd, &[], &[numbers.operand(slot)], inst.loc));
                caller.push(copy, Op::Jump, &[], &[rest.into()], inst.loc);
            } else {
                caller.push(copy, op, &written, &args, inst.loc);
            }
        }
    }
    caller.layout.extend(&body);
    (body, rest)
}

/// Takes the instruction out of its block, and moves those after it to a new one.
fn split_after(function: &mut Function, block: Block, index: usize) -> (Inst, Block) {
    let rest = function.add_block();
    function.blocks[rest].insts = function.blocks[block].insts.split_off(index + 1);
    let phis: Vec<Inst> = function.successors(rest).flat_map(|next| function.phis(next)).copied().collect();
    for phi in phis {
        function.pool.args_mut(&phi).iter_mut().filter(|arg| **arg == block.into()).for_each(|arg| *arg = rest.into());
    }
    (function.blocks[block].insts.remove(index), rest)
}

/// The slots that the function names, and those of them that have no lifetime marker.
fn slots_of(function: &Function) -> (Vec<Operand>, Vec<Operand>) {
    let mut is_marked: Vec<Option<bool>> = vec![None; function.slots.len()];
    for inst in function.insts() {
        for &arg in function.args(inst) {
            if let Operand::Slot(slot, _) = arg {
                *is_marked[slot.index()].get_or_insert_default() |=
                    matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd);
            }
        }
    }
    let slots = |wanted: fn(&Option<bool>) -> bool| {
        function
            .slots
            .keys()
            .filter(|slot| wanted(&is_marked[slot.index()]))
            .map(|slot| Operand::Slot(slot, 0))
            .collect()
    };
    (slots(Option::is_some), slots(|marked| *marked == Some(false)))
}
