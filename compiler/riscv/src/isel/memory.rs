//! Loads, stores, their addressing modes, and small block copies and fills.

use super::value::Derived;
use super::{Known, Selector, ZERO, class, int, is_immediate};
use crate::target::constant;
use crate::target::symbol::Reach;
use smallvec::SmallVec;
use vouch_ir::{Access, Function, Goal, Helper, Op, Operand, RvLoad, RvOp, RvStore, Type, Var};

/// A block that takes more stores is left to the C library.
const MAX_INLINE_STORES: usize = 16;
const MAX_INLINE_STORES_FOR_SIZE: usize = 3;

/// How many constant additions an address is traced back through.
const MAX_FOLDED_ADDITIONS: usize = 4;

/// From this many accesses to a symbol in a block, its address is worth a register.
const ACCESSES_FOR_BASE: u32 = 3;

/// Offsets and types of the accesses that cover a block.
type Parts = SmallVec<[(i64, Type); MAX_INLINE_STORES]>;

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

    /// Adds the index before a field's offset, which a load or store can then take in.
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
            // What a phi takes stays in a register anyway, while its base had better die.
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

    /// The base and offset operands of an access at an old pointer plus `offset`. It is `alone` unless other accesses
    /// of the same instruction are near it.
    pub(super) fn address(&mut self, pointer: Operand, offset: i64, alone: bool) -> [Operand; 2] {
        let (base, offset) = self.trace(pointer, offset);
        let (base, offset) = match if base.as_var().is_some() {
            base
        } else {
            displaced(base, offset)
        } {
            whole @ Operand::Slot(..) => return [whole, ZERO],
            whole @ Operand::Global(symbol, offset) => {
                let accesses = self
                    .symbol_accesses
                    .get(&(self.origin, symbol))
                    .copied()
                    .unwrap_or(0);
                let rare = alone && self.preheader.is_none() && accesses < ACCESSES_FOR_BASE;
                if rare
                    && Reach::of(self.globals, symbol) == Reach::Direct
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

    pub(super) fn load_part(
        &mut self,
        op: RvLoad,
        volatile: bool,
        address: [Operand; 2],
    ) -> Operand {
        self.compute(
            Op::RvLoad { op, volatile },
            class(op.ty()),
            Known::of_load(op),
            &address,
        )
    }

    pub(super) fn store_part(
        &mut self,
        ty: Type,
        volatile: bool,
        [base, offset]: [Operand; 2],
        value: Operand,
    ) {
        let op = match ty {
            Type::I8 => RvStore::Sb,
            Type::I16 => RvStore::Sh,
            Type::I32 => RvStore::Sw,
            Type::I64 | Type::Ptr | Type::F128 => RvStore::Sd,
            Type::F32 => RvStore::Fsw,
            Type::F64 => RvStore::Fsd,
        };
        let value = self.register(value);
        self.push(Op::RvStore { op, volatile }, &[], &[base, offset, value]);
    }

    pub(super) fn load(&mut self, access: Access, result: Var, pointer: Operand) {
        let ty = self.source.ty(result.into());
        if let Some(part) = self.misaligned_part(access, pointer, ty) {
            return self.load_in_parts(part, result, pointer);
        }
        if ty == Type::F128 {
            let halves = [0, 8].map(|offset| {
                let address = self.address(pointer, offset, false);
                self.load_part(RvLoad::Ld, access.volatile, address)
            });
            return self.define_halves(result, halves);
        }
        let info = self.source.info(result);
        // A word takes one instruction to sign-extend, and two to zero-extend.
        let signed = match ty {
            Type::I32 => info.unsigned_uses == 0 || info.word_uses > 1 || info.feeds_phi,
            _ => self.source.prefers_sign(result),
        };
        let address = self.address(pointer, 0, true);
        let value = self.load_part(load_op(ty, signed), access.volatile, address);
        self.define(result, value);
    }

    pub(super) fn store(&mut self, access: Access, pointer: Operand, value: Operand) {
        if let Some(part) = self.misaligned_part(access, pointer, self.source.ty(value)) {
            return self.store_in_parts(part, pointer, value);
        }
        let (ty, value) = match (self.source.ty(value), self.low(value)) {
            (Type::F128, _) => {
                for (offset, half) in [0, 8].into_iter().zip(self.halves(value)) {
                    let address = self.address(pointer, offset, false);
                    self.store_part(Type::I64, access.volatile, address, half);
                }
                return;
            }
            (Type::F32, constant @ Operand::Const(..)) => {
                (Type::I32, self.bitcast(Type::F32, constant))
            }
            (Type::F64, Operand::Const(_, 0)) => (Type::I64, ZERO),
            other => other,
        };
        let address = self.address(pointer, 0, true);
        self.store_part(ty, access.volatile, address, value);
    }

    pub(super) fn mem_copy(
        &mut self,
        align: u8,
        destination: Operand,
        source: Operand,
        length: Operand,
    ) {
        let widest = self
            .widest_access(align, destination)
            .min(self.widest_access(align, source));
        let Some(parts) = self
            .constant(length)
            .and_then(|length| parts(length, widest, self.goal))
        else {
            self.helper(
                Helper::MemCopy,
                &[self.low(destination), self.low(source), self.low(length)],
            );
            return;
        };
        let alone = parts.len() == 1;
        let mut values = SmallVec::<[Operand; MAX_INLINE_STORES]>::new();
        for &(offset, ty) in &parts {
            let address = self.address(source, offset, alone);
            values.push(self.load_part(load_op(ty, ty == Type::I32), false, address));
        }
        for ((offset, ty), value) in parts.into_iter().zip(values) {
            let address = self.address(destination, offset, alone);
            self.store_part(ty, false, address, value);
        }
    }

    pub(super) fn mem_set(
        &mut self,
        align: u8,
        destination: Operand,
        byte: Operand,
        length: Operand,
    ) {
        let widest = self.widest_access(align, destination);
        let parts = self
            .constant(length)
            .and_then(|length| parts(length, widest, self.goal));
        let (Some(parts), Some(constant)) = (parts, self.constant(byte)) else {
            let byte = self.extended(byte, false);
            self.helper(
                Helper::MemSet,
                &[self.low(destination), byte, self.low(length)],
            );
            return;
        };
        let pattern = int(i64::from_le_bytes([constant as u8; 8]));
        for &(offset, ty) in &parts {
            let address = self.address(destination, offset, parts.len() == 1);
            let value = self.extend(pattern, parts[0].1.bits(), true);
            self.store_part(ty, false, address, value);
        }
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

pub(super) fn load_op(ty: Type, signed: bool) -> RvLoad {
    match (ty, signed) {
        (Type::I8, true) => RvLoad::Lb,
        (Type::I8, false) => RvLoad::Lbu,
        (Type::I16, true) => RvLoad::Lh,
        (Type::I16, false) => RvLoad::Lhu,
        (Type::I32, true) => RvLoad::Lw,
        (Type::I32, false) => RvLoad::Lwu,
        (Type::I64 | Type::Ptr | Type::F128, _) => RvLoad::Ld,
        (Type::F32, _) => RvLoad::Flw,
        (Type::F64, _) => RvLoad::Fld,
    }
}

/// Accesses that cover a small block in ascending order, the widest first.
fn parts(length: i64, widest: u32, goal: Goal) -> Option<Parts> {
    let most = if goal == Goal::Size {
        MAX_INLINE_STORES_FOR_SIZE
    } else {
        MAX_INLINE_STORES
    };
    let mut parts = Parts::new();
    let mut offset = 0;
    while offset < length && parts.len() < most {
        let width = 1 << (length - offset).min(widest.into()).ilog2();
        parts.push((offset, Type::int_of_bytes(width as u64)?));
        offset += width;
    }
    (offset == length).then_some(parts)
}

/// Makes volatile each access that plainly lies outside its slot. It is undefined if it runs, but it may never run, and
/// once the frame is laid out it would pass for a spill, or for the overwriting of a saved register.
pub(super) fn isolate_stray_accesses(function: &mut Function) {
    let Function {
        blocks,
        pool,
        slots,
        ..
    } = function;
    for inst in blocks
        .values_mut()
        .flat_map(|block| &mut block.insts)
        .take_while(|_| !slots.is_empty())
    {
        let &[Operand::Slot(slot, start), ..] = pool.args(inst) else {
            continue;
        };
        let (ty, volatile) = match &mut inst.op {
            Op::RvLoad { op, volatile } => (op.ty(), volatile),
            Op::RvStore { op, volatile } => (op.ty(), volatile),
            _ => continue,
        };
        *volatile |= u64::try_from(start).map_or(true, |start| {
            start + u64::from(ty.bytes()) > slots[slot].size
        });
    }
}
