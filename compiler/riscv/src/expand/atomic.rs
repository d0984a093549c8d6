//! Sequentially consistent atomics, by the mapping in the RISC-V psABI. The result is written last,
//! since it may share a register with an operand.

use super::{Expander, int};
use vouch_ir::Accesses::{Both, Reads, Writes};
use vouch_ir::{
    AtomicOp, AtomicTemporaries, Op, Operand, Part, Reg, RvLoad, RvOp, RvStore, Type, Var,
};

impl Expander<'_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, ty: Type, to: Option<Var>, args: Vec<Operand>) {
        let (ty, load, store) = match ty.bytes() {
            1 => (Type::I8, RvLoad::Lb, RvStore::Sb),
            2 => (Type::I16, RvLoad::Lh, RvStore::Sh),
            4 => (Type::I32, RvLoad::Lw, RvStore::Sw),
            _ => (Type::I64, RvLoad::Ld, RvStore::Sd),
        };
        let volatile = false;
        let Some(to) = to else {
            self.part(Part::Fence(Both, Writes), &[], &[]);
            let args = [args[0], int(0), args[1]];
            self.push(
                Op::RvStore {
                    op: store,
                    volatile,
                },
                &[],
                &args,
            );
            return self.part(Part::Fence(Both, Both), &[], &[]);
        };
        match op {
            AtomicOp::Load => {
                self.part(Part::Fence(Both, Both), &[], &[]);
                self.push(Op::RvLoad { op: load, volatile }, &[to], &[args[0], int(0)]);
                self.part(Part::Fence(Reads, Both), &[], &[]);
            }
            _ if ty.bytes() < 4 => self.within_word(op, ty, to, &args),
            AtomicOp::CompareSwap => self.compare_swap(ty, to, &args),
            _ => self.part(Part::Amo(op, ty), &[to], &args),
        }
    }

    fn compare_swap(&mut self, ty: Type, to: Var, args: &[Operand]) {
        let [spare, loaded] = AtomicTemporaries::REGISTERS.scratch.map(Reg::var);
        let retry = self.insts.len();
        if ty == Type::I32 {
            self.binary(RvOp::Addw, spare, args[1], int(0));
        } else {
            self.copy(spare, args[1]);
        }
        self.part(Part::LoadReserved(ty), &[loaded], &[args[0]]);
        let differs = self.skip_if_unequal(loaded, spare.into());
        self.part(Part::StoreConditional(ty), &[spare], &[args[0], args[2]]);
        self.retry_if_failed(spare, retry);
        self.land(differs);
        self.copy(to, loaded);
    }

    /// Changes a byte or a halfword inside its aligned word.
    fn within_word(&mut self, op: AtomicOp, ty: Type, to: Var, args: &[Operand]) {
        let temporaries = AtomicTemporaries::REGISTERS;
        let address = temporaries.address.var();
        let shift = temporaries.shift.var();
        let mask = temporaries.mask.var();
        let operand = temporaries.operand.var();
        let expected = temporaries.expected.var();
        let [old, new] = temporaries.scratch.map(Reg::var);
        self.binary(RvOp::And, address, args[0], int(-4));
        self.binary(RvOp::Sll, shift, args[0], int(3));
        self.integer(mask, (1 << ty.bits()) - 1);
        self.binary(RvOp::Sllw, mask, mask, shift);
        self.binary(RvOp::Sllw, operand, args[args.len() - 1], shift);
        self.binary(RvOp::Sllw, expected, args[1], shift);
        let retry = self.insts.len();
        self.part(Part::LoadReserved(Type::I32), &[old], &[address.into()]);
        let differs = (op == AtomicOp::CompareSwap).then(|| {
            self.binary(RvOp::Xor, new, old, expected);
            self.binary(RvOp::And, new, new, mask);
            self.skip_if_unequal(new, int(0))
        });
        match op {
            AtomicOp::Add => self.binary(RvOp::Add, new, old, operand),
            AtomicOp::And => self.binary(RvOp::And, new, old, operand),
            AtomicOp::Or => self.binary(RvOp::Or, new, old, operand),
            AtomicOp::Xor => self.binary(RvOp::Xor, new, old, operand),
            _ => self.copy(new, operand),
        }
        self.binary(RvOp::Xor, new, new, old);
        self.binary(RvOp::And, new, new, mask);
        self.binary(RvOp::Xor, new, new, old);
        let word = [address.into(), new.into()];
        self.part(Part::StoreConditional(Type::I32), &[new], &word);
        self.retry_if_failed(new, retry);
        if let Some(differs) = differs {
            self.land(differs);
        }
        let unused = int((64 - ty.bits()).into());
        self.binary(RvOp::Srlw, old, old, shift);
        self.binary(RvOp::Sll, old, old, unused);
        self.binary(RvOp::Sra, to, old, unused);
    }

    /// Gives the index of the branch, which [`Self::land`] completes.
    fn skip_if_unequal(&mut self, a: Var, b: Operand) -> usize {
        self.part(Part::Bne, &[], &[a.into(), b, int(0)]);
        self.insts.len() - 1
    }

    /// Makes the branch at this index lead to the next instruction.
    fn land(&mut self, branch: usize) {
        let distance = self.insts.len() - branch;
        self.pool.args_mut(&self.insts[branch])[2] = int(distance as i64);
    }

    fn retry_if_failed(&mut self, failed: Var, retry: usize) {
        let distance = self.insts.len() - retry;
        let args = [failed.into(), int(0), int(-(distance as i64))];
        self.part(Part::Bne, &[], &args);
    }
}
