//! Steps into callees, by putting a copy of the body in the place of the call.
//!
//! The result means what the caller and its callees mean together, so a proof about it is a proof about them.

use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vouch_ir::{
    Block, Bodies, Function, Globals, Inst, Linkage, Op, Operand, Promise, Slot, SlotData, Stage,
    Symbol, Var, verify,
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
    let mut whole = function.clone();
    let mut growth = 0;
    // Each block, with the callees that it is inside of.
    let mut pending: Vec<(Block, Vec<Symbol>)> = function
        .layout
        .iter()
        .map(|&block| (block, vec![function.symbol]))
        .collect();
    while let Some((block, enclosing)) = pending
        .pop()
        .filter(|_| growth < MOST_GROWTH && function.stage == Stage::Generic)
    {
        let enterable = |index: usize| {
            let callee = callee_at(globals, &whole, (block, index), &body_of)?;
            (globals.is_final(callee.symbol) && !enclosing.contains(&callee.symbol))
                .then_some((index, callee))
        };
        let Some((index, callee)) = (0..whole.blocks[block].insts.len()).find_map(enterable) else {
            continue;
        };
        let (body, rest) = enter(&mut whole, block, index, callee);
        growth += callee.inst_count();
        pending.extend(
            body.into_iter()
                .map(|block| (block, [&enclosing[..], &[callee.symbol]].concat())),
        );
        pending.push((rest, enclosing));
    }
    whole
}

/// `function` with the calls that a witness names entered, up to the first that cannot be; and the callees.
pub fn with_entered_calls(
    globals: &Globals,
    function: &Function,
    calls: &[(Block, usize)],
    bodies: &Bodies,
) -> (Function, Vec<Symbol>) {
    let mut whole = function.clone();
    let mut callees = Vec::new();
    let mut checked: FxHashMap<Symbol, bool> = FxHashMap::default();
    let mut is_well_formed = |it: &Function| {
        *checked
            .entry(it.symbol)
            .or_insert_with(|| verify::function(it, globals).is_ok())
    };
    let calls = if verify::function(function, globals).is_ok() {
        calls
    } else {
        &[]
    };
    for &(block, index) in calls {
        let callee = callee_at(globals, &whole, (block, index), &|symbol| {
            bodies[symbol].as_ref()
        });
        let Some(callee) = callee.filter(|callee| is_well_formed(callee)) else {
            break;
        };
        enter(&mut whole, block, index, callee);
        callees.push(callee.symbol);
    }
    (whole, callees)
}

/// The body that this call surely runs, if it means the same with no frame of its own.
fn callee_at<'f>(
    globals: &Globals,
    caller: &Function,
    (block, index): (Block, usize),
    body_of: &impl Fn(Symbol) -> Option<&'f Function>,
) -> Option<&'f Function> {
    let inst = caller.blocks.get(block)?.insts.get(index)?;
    let (Op::Call(signature), &Operand::Global(symbol, 0)) = (inst.op, caller.args(inst).first()?)
    else {
        return None;
    };
    // C lets a call use an inline definition in place of the external one.
    let is_fixed = globals.is_final(symbol) || globals.symbols[symbol].linkage == Linkage::Inline;
    let callee = body_of(symbol)?;
    let called_as = &caller.signatures[signature];
    let needs_frame =
        |inst: &Inst| callee.returns_twice(inst) || matches!(inst.op, Op::VaStart | Op::Stack(_));
    let are_generic = caller.stage == Stage::Generic && callee.stage == Stage::Generic;
    let is_plain = callee.signature == *called_as
        && !called_as.returns_twice
        && !callee.insts().any(needs_frame);
    (is_fixed && are_generic && is_plain && caller.codegen.subsumes(callee.codegen))
        .then_some(callee)
}

/// The caller's names for the callee's blocks, variables and slots.
struct Renaming {
    blocks: FxHashMap<Block, Block>,
    vars: FxHashMap<Var, Var>,
    slots: FxHashMap<Slot, Slot>,
}

impl Renaming {
    fn var(&mut self, caller: &mut Function, callee: &Function, var: Var) -> Var {
        *self
            .vars
            .entry(var)
            .or_insert_with(|| caller.add_var(callee.vars[var].ty))
    }

    fn operand(&mut self, caller: &mut Function, callee: &Function, operand: Operand) -> Operand {
        match operand {
            Operand::Var(var) => self.var(caller, callee, var).into(),
            Operand::Block(block) => self.blocks[&block].into(),
            Operand::Slot(slot, offset) => {
                let copy = self.slots.entry(slot).or_insert_with(|| {
                    let name = callee.slots[slot]
                        .name
                        .map(|name| caller.add_name(&callee.names[name].text));
                    caller.slots.push(SlotData {
                        name,
                        ..callee.slots[slot]
                    })
                });
                Operand::Slot(*copy, offset)
            }
            Operand::Const(..) | Operand::Global(..) => operand,
        }
    }
}

/// Replaces one call. Gives the blocks of the body, and the block that holds what followed the call.
fn enter(
    caller: &mut Function,
    block: Block,
    index: usize,
    callee: &Function,
) -> (Vec<Block>, Block) {
    let (call, rest) = split_after(caller, block, index);
    let body: Vec<Block> = callee.layout.iter().map(|_| caller.add_block()).collect();
    let blocks = callee
        .layout
        .iter()
        .copied()
        .zip(body.iter().copied())
        .collect();
    let mut names = Renaming {
        blocks,
        vars: FxHashMap::default(),
        slots: FxHashMap::default(),
    };
    caller.is_ssa &= callee.is_ssa;
    for (position, &param) in callee.params.iter().enumerate() {
        let param = names.var(caller, callee, param);
        let argument = caller.args(&call)[1 + position];
        caller.push(block, Op::Copy, &[param], &[argument], call.loc);
    }

    let mut phi_inputs: Vec<Vec<Operand>> = vec![Vec::new(); callee.signature.results.len()];
    // Each slot, and whether it has a lifetime marker.
    let mut slots: BTreeMap<Operand, bool> = BTreeMap::new();
    for (&original, &copy) in callee.layout.iter().zip(&body) {
        for inst in &callee.blocks[original].insts {
            let written: Vec<Var> = callee
                .results(inst)
                .iter()
                .map(|&var| names.var(caller, callee, var))
                .collect();
            let args: Vec<Operand> = callee
                .args(inst)
                .iter()
                .map(|&arg| names.operand(caller, callee, arg))
                .collect();
            for arg in &args {
                if let Operand::Slot(slot, _) = *arg {
                    *slots.entry(Operand::Slot(slot, 0)).or_default() |=
                        matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd);
                }
            }
            let op = match inst.op {
                Op::Call(signature) => {
                    Op::Call(caller.signatures.push(callee.signatures[signature].clone()))
                }
                Op::Asm(asm) => Op::Asm(caller.asms.push(callee.asms[asm].clone())),
                Op::Promise(Promise::Restrict) => Op::Promise(Promise::LocalRestrict),
                op => op,
            };
            if op == Op::Return {
                phi_inputs
                    .iter_mut()
                    .zip(args)
                    .for_each(|(inputs, value)| inputs.extend([copy.into(), value]));
                caller.push(copy, Op::Jump, &[], &[rest.into()], inst.loc);
            } else {
                caller.push(copy, op, &written, &args, inst.loc);
            }
        }
    }

    for (&slot, _) in slots.iter().filter(|(_, is_marked)| !**is_marked) {
        caller.push(block, Op::LifetimeStart, &[], &[slot], call.loc);
    }
    caller.push(block, Op::Jump, &[], &[body[0].into()], call.loc);
    let following = std::mem::take(&mut caller.blocks[rest].insts);
    for (result, inputs) in caller.results(&call).to_vec().into_iter().zip(phi_inputs) {
        caller.push(rest, Op::Phi, &[result], &inputs, call.loc);
    }
    slots
        .keys()
        .for_each(|&slot| caller.push(rest, Op::LifetimeEnd, &[], &[slot], call.loc));
    caller.blocks[rest].insts.extend(following);
    (body, rest)
}

/// Takes the instruction out of its block, and moves those after it to a new one.
fn split_after(function: &mut Function, block: Block, index: usize) -> (Inst, Block) {
    let rest = function.add_block();
    function.blocks[rest].insts = function.blocks[block].insts.split_off(index + 1);
    let phis: Vec<Inst> = function
        .successors(rest)
        .flat_map(|next| function.phis(next))
        .copied()
        .collect();
    for phi in phis {
        function
            .pool
            .args_mut(&phi)
            .iter_mut()
            .filter(|arg| **arg == block.into())
            .for_each(|arg| *arg = rest.into());
    }
    (function.blocks[block].insts.remove(index), rest)
}
