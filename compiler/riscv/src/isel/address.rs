//! Pointer arithmetic and addressing modes. A load or a store adds a 12-bit offset to its base, so
//! constant additions are folded into it.
use super::value::Derived;
use super::{Selector, ZERO, int, is_immediate};
use crate::target::constant;
use crate::target::symbol::Addressing;
use vouch_ir::{Op, Operand, RvOp, Var};

/// How many constant additions an address is traced back through.
const MAX_FOLDED_ADDITIONS: usize = 4;

/// From this many accesses to a symbol in a block, its address is worth a register.
const ACCESSES_FOR_BASE: u32 = 3;

impl Selector<'_> {
    pub(super) fn pointer_add(&mut self, result: Var, pointer: Operand, offset: Operand) {
        let base = self.low(pointer);
        let step = self.constant(offset);
        let value = match (base, step) {
            (_, Some(0)) => base,
            (Operand::Var(_), Some(step)) => self.add_constant(RvOp::Add, base, step),
            (_, Some(step)) => displaced(base, step),
            (_, None) => self.indexed(result, pointer, self.low(offset)),
        };
        self.define(result, value);
        if let (Operand::Var(base), Some(step), true) =
            (base, step, self.source.info(result).feeds_phi)
        {
            self.stepped
                .insert((self.origin, base), (self.low(result.into()), step));
        }
    }

    /// Adds the index to the base before a field's offset, so that a load or a store can add that
    /// offset itself.
    fn indexed(&mut self, result: Var, pointer: Operand, index: Operand) -> Operand {
        let is_local = |var| self.source.info(var).block == self.origin;
        match self.trace(pointer, 0) {
            (base @ Operand::Var(_), offset)
                if offset != 0
                    && is_immediate(offset)
                    && pointer.as_var().is_some_and(is_local) =>
            {
                let sum = self.rv(RvOp::Add, base, index);
                self.field_offsets.insert(result, (sum, offset));
                self.rv(RvOp::Add, sum, int(offset))
            }
            _ => self.rv(RvOp::Add, self.low(pointer), index),
        }
    }

    pub(super) fn count_symbol_accesses(&mut self) {
        for inst in self.source.insts(self.origin) {
            if let (Op::Load(_) | Op::Store(_), [Operand::Global(symbol, _), ..]) =
                (inst.op, self.source.pool.args(inst))
            {
                *self
                    .symbol_accesses
                    .entry((self.origin, *symbol))
                    .or_default() += 1;
            }
        }
    }

    /// A machine operand and a constant whose sum is the old pointer plus `offset`.
    fn trace(&self, mut pointer: Operand, mut offset: i64) -> (Operand, i64) {
        for _ in 0..MAX_FOLDED_ADDITIONS {
            let (Operand::Var(var), Some((Op::PtrAdd, &[base, step]))) =
                (pointer, self.source.definition(pointer))
            else {
                break;
            };
            let Some(sum) = self.constant(step).map(|step| step.wrapping_add(offset)) else {
                break;
            };
            let info = self.source.info(var);
            // What a phi takes stays in a register anyway, and using its base would keep that live
            // too.
            if info.feeds_phi || !(is_immediate(sum) || info.block == self.origin) {
                break;
            }
            pointer = base;
            offset = sum;
        }
        let foldable = pointer
            .as_var()
            .filter(|&var| !self.source.info(var).feeds_phi);
        let (base, offset) = match foldable.and_then(|var| self.field_offsets.get(&var)) {
            Some(&(sum, field)) => (sum, offset.wrapping_add(field)),
            None => (self.low(pointer), offset),
        };
        match base
            .as_var()
            .and_then(|var| self.stepped.get(&(self.origin, var)))
        {
            Some(&(stepped, step)) if is_immediate(offset.wrapping_sub(step)) => {
                (stepped, offset.wrapping_sub(step))
            }
            _ => (base, offset),
        }
    }

    /// The base and offset operands of an access at an old pointer plus `offset`. It is `alone`
    /// unless other accesses of the same instruction are near it.
    pub(super) fn address(&mut self, pointer: Operand, offset: i64, alone: bool) -> [Operand; 2] {
        let (base, offset) = self.trace(pointer, offset);
        let whole = if base.as_var().is_some() {
            base
        } else {
            displaced(base, offset)
        };
        let (base, offset) = match whole {
            Operand::Slot(..) => return [whole, ZERO],
            Operand::Global(symbol, offset) => {
                let accesses = self
                    .symbol_accesses
                    .get(&(self.origin, symbol))
                    .copied()
                    .unwrap_or(0);
                let rare = alone && self.preheader.is_none() && accesses < ACCESSES_FOR_BASE;
                if rare
                    && Addressing::of(self.globals, symbol) == Addressing::Direct
                    && self.is_movable(whole)
                {
                    return [whole, ZERO];
                }
                (Operand::Global(symbol, 0), offset)
            }
            Operand::Const(_, address) => (ZERO, address as i64),
            _ => (base, offset),
        };
        let near = constant::low_immediate(offset);
        let base = match (base, offset.wrapping_sub(near)) {
            (_, 0) => self.register(base),
            (Operand::Var(_), far) => {
                let home = self.preheader.and_then(|_| self.cheaper_home(base));
                self.shared(Derived::Offset(base, far), home, |this| {
                    this.rv(RvOp::Add, base, int(far))
                })
            }
            (_, far) => self.register(displaced(base, far)),
        };
        [base, int(near)]
    }
}

/// A constant or a constant address, plus an offset.
fn displaced(constant: Operand, by: i64) -> Operand {
    match constant {
        Operand::Slot(slot, offset) => Operand::Slot(slot, offset.wrapping_add(by)),
        Operand::Global(symbol, offset) => Operand::Global(symbol, offset.wrapping_add(by)),
        Operand::Const(_, bits) => int((bits as i64).wrapping_add(by)),
        Operand::Var(_) | Operand::Block(_) => unreachable!("{constant:?} is not a constant"),
    }
}
