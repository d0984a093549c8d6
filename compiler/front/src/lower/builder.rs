//! Appending instructions and blocks to the function being lowered.

use super::{Address, Lowerer};
use crate::types::Ty;
use vouch_ir::{
    BinaryOp, Block, BlockData, Cond, Loc, Op, Operand, SlotData, SlotKind, Type, UnaryOp, Var,
};

/// The most that the stack is aligned to.
pub const STACK_ALIGN: u64 = 16;

pub fn word(value: i64) -> Operand {
    Operand::int(Type::I64, value)
}

impl Lowerer<'_> {
    fn loc(&mut self) -> Loc {
        if self.located_span != self.span {
            self.located_span = self.span;
            self.last_loc = self.unit.loc(self.span);
        }
        if self.unit.options.describes_variables && self.span != self.body.name {
            self.last_loc.point = self.points.of(self.scope);
        }
        self.last_loc
    }

    /// Code after a terminator opens a block that nothing enters, and that tidying removes.
    pub fn emit(&mut self, op: Op, results: &[Var], args: &[Operand]) {
        let block = self.current.unwrap_or_else(|| self.function.add_block());
        let loc = self.loc();
        self.function.push(block, op, results, args, loc);
        self.current = (!op.is_terminator()).then_some(block);
    }

    pub fn compute(&mut self, op: Op, ty: Type, args: &[Operand]) -> Operand {
        let result = self.function.add_var(ty);
        self.emit(op, &[result], args);
        result.into()
    }

    /// A block that joins the layout when it is entered.
    pub fn new_block(&mut self) -> Block {
        self.function.blocks.push(BlockData::default())
    }

    pub fn enter(&mut self, block: Block) {
        self.jump(block);
        self.function.layout.push(block);
        self.lifetimes.place(block);
        self.current = Some(block);
    }

    pub fn jump(&mut self, target: Block) {
        if self.current.is_some() {
            self.emit(Op::Jump, &[], &[target.into()]);
        }
    }

    pub fn branch_on(&mut self, condition: Operand, yes: Block, no: Block) {
        match condition {
            Operand::Const(_, bits) => self.jump(if bits != 0 { yes } else { no }),
            _ => self.emit(Op::Branch, &[], &[condition, yes.into(), no.into()]),
        }
    }

    pub fn type_of(&self, operand: Operand) -> Type {
        self.function.type_of(operand).expect("a value has a type")
    }

    pub fn binary(&mut self, op: BinaryOp, strict: bool, a: Operand, b: Operand) -> Operand {
        self.compute(Op::Binary { op, strict }, self.type_of(a), &[a, b])
    }

    /// An operation that is never strict, for our own expansions. It is left out where an operand
    /// of zero decides its result.
    pub fn wrapping(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        use BinaryOp::*;
        match (op, a, b) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, kept, Operand::Const(_, 0))
            | (Add | Or | Xor, Operand::Const(_, 0), kept)
            | (Mul | And | Shl | LShr | AShr, kept @ Operand::Const(_, 0), _)
            | (Mul | And, _, kept @ Operand::Const(_, 0)) => kept,
            _ => self.binary(op, false, a, b),
        }
    }

    pub fn wrapping_by(&mut self, op: BinaryOp, a: Operand, constant: i64) -> Operand {
        let ty = self.type_of(a);
        match (op, a) {
            (BinaryOp::And, Operand::Const(_, bits)) => Operand::int(ty, bits as i64 & constant),
            (BinaryOp::Shl, Operand::Const(_, bits)) => Operand::int(ty, (bits as i64) << constant),
            _ => self.wrapping(op, a, Operand::int(ty, constant)),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, ty: Type, a: Operand) -> Operand {
        self.compute(Op::Unary { op, strict: false }, ty, &[a])
    }

    pub fn compare(&mut self, cond: Cond, ty: Type, a: Operand, b: Operand) -> Operand {
        self.compute(Op::Compare(cond), ty, &[a, b])
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, a: Operand, to: Type, signed: bool) -> Operand {
        let from = self.type_of(a);
        match a {
            _ if from == to => a,
            Operand::Const(_, bits) => {
                Operand::int(to, a.as_signed().filter(|_| signed).unwrap_or(bits as i64))
            }
            _ if from.bytes() > to.bytes() => self.unary(UnaryOp::Trunc, to, a),
            _ => self.unary(if signed { UnaryOp::Sext } else { UnaryOp::Zext }, to, a),
        }
    }

    pub fn offset_pointer(&mut self, pointer: Operand, offset: Operand) -> Operand {
        match (pointer, offset.as_signed()) {
            (_, Some(0)) => pointer,
            (Operand::Slot(slot, at), Some(by)) => Operand::Slot(slot, at.wrapping_add(by)),
            (Operand::Global(symbol, at), Some(by)) => Operand::Global(symbol, at.wrapping_add(by)),
            (Operand::Const(ty, at), Some(by)) => Operand::Const(ty, at.wrapping_add_signed(by)),
            _ => self.compute(Op::PtrAdd, Type::Ptr, &[pointer, offset]),
        }
    }

    pub fn pointer(&mut self, address: Address) -> Operand {
        self.offset_pointer(address.base, word(address.offset))
    }

    /// The next multiple of `align`, in the same object.
    pub fn round_up(&mut self, pointer: Operand, align: u64) -> Operand {
        let bits = self.unary(UnaryOp::PtrToInt, Type::I64, pointer);
        let negated = self.wrapping(BinaryOp::Sub, word(0), bits);
        let gap = self.wrapping_by(BinaryOp::And, negated, align as i64 - 1);
        self.offset_pointer(pointer, gap)
    }

    /// A new slot. One that must be aligned beyond the stack has room to spare, for
    /// [`Lowerer::aligned`].
    pub fn slot(&mut self, size: u64, align: u64, name: Option<&str>) -> Address {
        let name = name.map(|name| self.function.add_name(name));
        let size = size + align.saturating_sub(STACK_ALIGN);
        let slot = self.function.slots.push(SlotData {
            size,
            align: align.min(STACK_ALIGN) as u8,
            kind: SlotKind::Plain,
            pinned: false,
            name,
        });
        Address::new(Operand::Slot(slot, 0), align)
    }

    pub fn aligned(&mut self, address: Address) -> Address {
        match address.base {
            Operand::Slot(..) if address.align > STACK_ALIGN => {
                Address::new(self.round_up(address.base, address.align), address.align)
            }
            _ => address,
        }
    }

    pub fn temporary(&mut self, ty: Ty) -> Address {
        let size = self.types.size(ty);
        let slot = self.slot_for(ty, self.types.align(ty), None);
        self.begin_temporary(slot.base, size);
        self.aligned(slot)
    }
}
