//! Builds sequences of instructions that compute addresses, take values apart into bytes and put
//! them together again. No value is an `f128`.

use crate::analysis::alias::Affine;
use vouch_ir::{Access, BinaryOp, Function, Inst, Loc, Op, Operand, Type, UnaryOp, Var};

/// Appends new instructions to a list, all with one source location.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    pub insts: &'a mut Vec<Inst>,
    pub loc: Loc,
}

/// The integer type of the same size.
pub fn integer(ty: Type) -> Type {
    Type::int_of_bytes(ty.bytes().into()).unwrap_or(Type::I64)
}

/// The widest integer type of at most `room` bytes that is aligned at `offset`.
pub fn widest(offset: i64, room: i64) -> Type {
    [Type::I8, Type::I16, Type::I32, Type::I64]
        [room.ilog2().min(offset.trailing_zeros()).min(3) as usize]
}

/// A plain access at an offset from an address with this alignment.
pub fn access(align: u8, offset: i64) -> Access {
    Access {
        align: align.min(1 << offset.trailing_zeros().min(4)),
        volatile: false,
    }
}

/// Passes each instruction to `replace`. If that returns true, what it has built takes the
/// instruction's place.
pub fn rewrite(function: &mut Function, mut replace: impl FnMut(&mut Builder, Inst) -> bool) {
    let mut insts = Vec::new();
    for block in function.layout.clone() {
        std::mem::swap(&mut insts, &mut function.blocks[block].insts);
        let mut rewritten = std::mem::take(&mut function.blocks[block].insts);
        for inst in insts.drain(..) {
            let first = function.pool.next_id();
            let mut builder = Builder {
                function,
                insts: &mut rewritten,
                loc: inst.loc,
            };
            if replace(&mut builder, inst) {
                function.pool.record_expansion(first, &inst);
            } else {
                rewritten.push(inst);
            }
        }
        function.blocks[block].insts = rewritten;
    }
}

impl Builder<'_> {
    pub fn emit(&mut self, op: Op, results: &[Var], args: &[Operand]) {
        self.insts
            .push(self.function.pool.inst(op, results, args, self.loc));
    }

    /// Emits an instruction with a new variable of type `ty` for its result.
    pub fn compute(&mut self, op: Op, ty: Type, args: &[Operand]) -> Operand {
        let result = self.function.add_var(ty);
        self.emit(op, &[result], args);
        result.into()
    }

    pub fn type_of(&self, value: Operand) -> Type {
        self.function.type_of(value).expect("a value has a type")
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.compute(
            Op::Binary { op, strict: false },
            self.type_of(left),
            &[left, right],
        )
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, value: Operand) -> Operand {
        match value {
            _ if self.type_of(value) == ty => value,
            Operand::Const(_, bits) => Operand::int(ty, bits as i64),
            _ => self.compute(Op::Unary { op, strict: false }, ty, &[value]),
        }
    }

    /// The pointer plus a constant, with no instruction if none is needed.
    pub fn displace(&mut self, pointer: Operand, by: i64) -> Operand {
        match crate::analysis::evaluate::displaced(pointer, by) {
            Some(constant) => constant,
            None if by == 0 => pointer,
            None => self.compute(
                Op::PtrAdd,
                Type::Ptr,
                &[pointer, Operand::int(Type::I64, by)],
            ),
        }
    }

    /// Computes the address that an affine form stands for.
    pub fn address(&mut self, address: Affine) -> Operand {
        let mut pointer = address.base.unwrap_or(Operand::Const(Type::Ptr, 0));
        if let Some((index, scale)) = address.index {
            let index = self.unary(UnaryOp::Sext, Type::I64, index.into());
            let scaled = self.binary(BinaryOp::Mul, index, Operand::int(Type::I64, scale));
            pointer = self.compute(Op::PtrAdd, Type::Ptr, &[pointer, scaled]);
        }
        self.displace(pointer, address.offset)
    }

    /// The same bits as another type of their size. A pointer keeps its object only if the type
    /// stays.
    pub fn cast(&mut self, value: Operand, ty: Type) -> Operand {
        let from = self.type_of(value);
        if from == ty {
            return value;
        }
        let to_bits = if from == Type::Ptr {
            UnaryOp::PtrToInt
        } else {
            UnaryOp::Bitcast
        };
        let from_bits = if ty == Type::Ptr {
            UnaryOp::IntToPtr
        } else {
            UnaryOp::Bitcast
        };
        let bits = self.unary(to_bits, integer(from), value);
        self.unary(from_bits, ty, bits)
    }

    /// The bytes of the value moved up by `by`, or down if it is negative, in an integer of type
    /// `ty` filled with zeros.
    pub fn shifted(&mut self, value: Operand, by: i64, ty: Type) -> Operand {
        let from = integer(self.type_of(value));
        let mut bits = self.cast(value, from);
        if let Operand::Const(_, bits) = bits {
            let moved = if by < 0 {
                bits >> (-8 * by)
            } else {
                bits << (8 * by)
            };
            return Operand::int(ty, moved as i64);
        }
        if by < 0 {
            bits = self.binary(BinaryOp::LShr, bits, Operand::int(from, -8 * by));
        }
        let resize = if from.bytes() > ty.bytes() {
            UnaryOp::Trunc
        } else {
            UnaryOp::Zext
        };
        bits = self.unary(resize, ty, bits);
        if by > 0 {
            self.binary(BinaryOp::Shl, bits, Operand::int(ty, 8 * by))
        } else {
            bits
        }
    }

    /// What a load of type `ty` finds at this offset into the stored value.
    pub fn slice(&mut self, value: Operand, offset: i64, ty: Type) -> Operand {
        if self.type_of(value).bytes() == ty.bytes() {
            return self.cast(value, ty);
        }
        let bits = self.shifted(value, -offset, integer(ty));
        self.cast(bits, ty)
    }
}
