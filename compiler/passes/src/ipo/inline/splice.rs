//! Puts a copy of a body in the place of a call. Both functions are in SSA form. The copy is
//! numbered as [`vouch_ir::Witness::entered`] says, so that the validator can pair it with the
//! callee.

use crate::ssa::edit::relabel_phis;
use vouch_ir::{
    Block, Function, Loc, Name, NameRef, Op, Operand, SecondaryMap, Slot, SlotData, Var,
};

/// A return of the callee, which becomes a jump to what followed the call.
struct Return {
    block: Block,
    values: Vec<Operand>,
    loc: Loc,
}

/// Copies the callee's code, and gives its blocks, variables and slots new numbers in the caller.
struct BodyCopier<'a> {
    caller: &'a mut Function,
    callee: &'a Function,
    blocks: SecondaryMap<Block, Option<Block>>,
    vars: SecondaryMap<Var, Option<Var>>,
    slots: SecondaryMap<Slot, Option<Slot>>,
    /// The copies of the slots, each with whether the callee marks its lifetime.
    new_slots: Vec<(Slot, bool)>,
}

/// Inlines the call at this index of the block. Returns the copies of the callee's blocks, in the
/// order of its layout.
pub fn splice(caller: &mut Function, block: Block, index: usize, callee: &Function) -> Vec<Block> {
    let rest = caller.add_block();
    let after = caller.blocks[block].insts.split_off(index + 1);
    let call = caller.blocks[block].insts.remove(index);
    caller.blocks[rest].insts = after;
    for next in caller.successors(rest).collect::<Vec<Block>>() {
        relabel_phis(caller, next, |from| if from == block { rest } else { from });
    }
    let arguments = caller.args(&call)[1..].to_vec();
    let results = caller.results(&call).to_vec();

    let copies: Vec<Block> = callee.layout.iter().map(|_| caller.add_block()).collect();
    let mut blocks = SecondaryMap::new();
    let vars = SecondaryMap::new();
    for (&original, &copy) in callee.layout.iter().zip(&copies) {
        blocks[original] = Some(copy);
    }
    let mut copier = BodyCopier {
        caller,
        callee,
        blocks,
        vars,
        slots: SecondaryMap::new(),
        new_slots: Vec::new(),
    };
    for (&param, argument) in callee.params.iter().zip(arguments) {
        let param = copier.var(param);
        copier
            .caller
            .push(block, Op::Copy, &[param], &[argument], call.loc);
    }
    let returns: Vec<_> = callee
        .layout
        .iter()
        .zip(&copies)
        .filter_map(|(&from, &to)| copier.block(from, to))
        .collect();

    let BodyCopier {
        caller,
        new_slots,
        vars,
        slots,
        ..
    } = copier;
    for &(slot, _) in new_slots.iter().filter(|(_, is_marked)| !is_marked) {
        caller.push(
            block,
            Op::LifetimeStart,
            &[],
            &[Operand::Slot(slot, 0)],
            call.loc,
        );
    }
    caller.push(block, Op::Jump, &[], &[copies[0].into()], call.loc);
    for ret in &returns {
        caller.push(ret.block, Op::Jump, &[], &[rest.into()], ret.loc);
    }
    crate::debug::inlined::adopt(caller, &copies, callee, call.loc, |operand| match operand {
        Operand::Var(var) => vars[var].map(Operand::Var),
        Operand::Slot(slot, offset) => slots[slot].map(|slot| Operand::Slot(slot, offset)),
        _ => Some(operand),
    });
    let mut arrival = Vec::new();
    for (position, &result) in results.iter().enumerate() {
        let inputs: Vec<Operand> = returns
            .iter()
            .flat_map(|ret| [ret.block.into(), ret.values[position]])
            .collect();
        arrival.push(caller.pool.inst(Op::Phi, &[result], &inputs, call.loc));
    }
    for &(slot, _) in &new_slots {
        arrival.push(
            caller
                .pool
                .inst(Op::LifetimeEnd, &[], &[Operand::Slot(slot, 0)], call.loc),
        );
    }
    caller.blocks[rest].insts.splice(0..0, arrival);
    copies
}

impl BodyCopier<'_> {
    /// Copies a block. If it ends in a return, that is left out and returned.
    fn block(&mut self, original: Block, copy: Block) -> Option<Return> {
        let callee = self.callee;
        let mut results = Vec::new();
        let mut args = Vec::new();
        for inst in &callee.blocks[original].insts {
            results.splice(.., callee.results(inst).iter().map(|&var| self.var(var)));
            args.splice(.., callee.args(inst).iter().map(|&arg| self.operand(arg)));
            let op = match (inst.op, &args[..]) {
                (Op::Return, _) => {
                    return Some(Return {
                        block: copy,
                        values: args,
                        loc: inst.loc,
                    });
                }
                (Op::Call(signature), _) => Op::Call(
                    self.caller
                        .signatures
                        .push(callee.signatures[signature].clone()),
                ),
                (Op::Asm(asm), _) => Op::Asm(self.caller.asms.push(callee.asms[asm].clone())),
                (Op::LifetimeStart | Op::LifetimeEnd, &[Operand::Slot(slot, _)]) => {
                    let position = self.new_slots.partition_point(|other| other.0 < slot);
                    self.new_slots[position].1 = true;
                    inst.op
                }
                (op, _) => op,
            };
            self.caller.push(copy, op, &results, &args, inst.loc);
        }
        None
    }

    fn operand(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Var(var) => self.var(var).into(),
            Operand::Block(block) => self.blocks[block]
                .expect("a target is in the layout")
                .into(),
            Operand::Slot(slot, offset) => Operand::Slot(self.slot(slot), offset),
            Operand::Const(..) | Operand::Global(..) => operand,
        }
    }

    fn var(&mut self, var: Var) -> Var {
        self.vars[var].unwrap_or_else(|| {
            let copy = self.caller.add_var(self.callee.vars[var].ty);
            self.caller.vars[copy].name = self.name(self.callee.vars[var].name);
            *self.vars[var].insert(copy)
        })
    }

    fn slot(&mut self, slot: Slot) -> Slot {
        self.slots[slot].unwrap_or_else(|| {
            let data = SlotData {
                name: self.name(self.callee.slots[slot].name),
                ..self.callee.slots[slot]
            };
            let copy = self.caller.slots.push(data);
            self.new_slots.push((copy, false));
            *self.slots[slot].insert(copy)
        })
    }

    fn name(&mut self, name: Option<NameRef>) -> Option<NameRef> {
        Some(self.caller.names.push(Name {
            text: self.callee.names[name?].text.clone(),
            verbatim: false,
        }))
    }
}
