//! Loads and stores.

use super::{KnownExtension, Selector, ZERO, class};
use vouch_ir::{Access, Function, Op, Operand, RvLoad, RvStore, Type, Var};

impl Selector<'_> {
    pub(super) fn load_part(
        &mut self,
        op: RvLoad,
        volatile: bool,
        address: [Operand; 2],
    ) -> Operand {
        self.compute(
            Op::RvLoad { op, volatile },
            class(op.ty()),
            KnownExtension::of_load(op),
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

/// Makes volatile each access that plainly lies outside its slot.
///
/// Such an access is undefined if it runs, but it may never run. Once the frame is laid out, the
/// validator would otherwise take it for a spill, or for the overwriting of a saved register.
pub(super) fn isolate_stray_accesses(function: &mut Function) {
    let Function {
        blocks,
        pool,
        slots,
        ..
    } = function;
    if slots.is_empty() {
        return;
    }
    for inst in blocks.values_mut().flat_map(|block| &mut block.insts) {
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
