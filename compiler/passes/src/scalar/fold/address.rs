//! Reassociates an address so that its constant part is outermost, where a load or a store can add
//! it at no cost.
//!
//! ```text
//! a + (i + 1) * 4    =>    (a + i * 4) + 4
//! ```
//!
//! `a[i - 1]`, `a[i]` and `a[i + 1]` then share one address computation, which `gvn` finds.

use super::{Folder, Operation};
use vouch_ir::{BinaryOp, Op, Operand, Type, UnaryOp};

/// How many operations of an index are looked into.
const DEPTH: u32 = 5;

/// One operation of an index that is linear in its arguments.
enum IndexTerm {
    Constant(i64),
    /// An addition or a subtraction.
    Sum(BinaryOp, Operand, Operand),
    Scaled(Operand, i64),
    Extended(Operand),
}

impl Folder<'_> {
    pub(super) fn constant_offset(&self, pointer: Operand, offset: u64) -> Option<Operation> {
        if offset == 0 {
            return Some(Operation::copy(pointer));
        }
        let (Op::PtrAdd, &[base, Operand::Const(ty, earlier)]) = self.definition(pointer)? else {
            return None;
        };
        Some(Operation::new(
            Op::PtrAdd,
            &[base, Operand::Const(ty, earlier.wrapping_add(offset))],
        ))
    }

    pub(super) fn with_offset_outermost(&mut self, operation: &Operation) -> Option<Operation> {
        let (Op::PtrAdd, &[pointer, index @ Operand::Var(_)]) = (operation.op, &operation.args[..])
        else {
            return None;
        };
        let field = self.split_pointer(pointer);
        let element = self.constant_part(index, DEPTH);
        let ((base, field), element) = [(field, element), ((pointer, 0), element), (field, 0)]
            .into_iter()
            .find(|&((_, field), element)| {
                (field, element) != (0, 0)
                    && self
                        .context
                        .target
                        .fits_immediate(field.wrapping_add(element))
            })?;
        let index = if element == 0 {
            index
        } else {
            self.variable_part(index, DEPTH)
        };
        let indexed = self.emit(Operation::new(Op::PtrAdd, &[base, index]), Type::Ptr);
        Some(Operation::new(
            Op::PtrAdd,
            &[
                indexed,
                Operand::int(Type::I64, field.wrapping_add(element)),
            ],
        ))
    }

    pub(super) fn split_pointer(&self, pointer: Operand) -> (Operand, i64) {
        match (pointer, self.definition(pointer)) {
            (Operand::Global(symbol, offset), _) => (Operand::Global(symbol, 0), offset),
            (Operand::Slot(slot, offset), _) => (Operand::Slot(slot, 0), offset),
            (_, Some((Op::PtrAdd, &[base, Operand::Const(_, offset)]))) => (base, offset as i64),
            _ => (pointer, 0),
        }
    }

    /// One level of an index. A narrow value stands for its sign extension, which distributes over
    /// an operation only if that is strict and so cannot overflow.
    fn index_term(&self, index: Operand, depth: u32) -> Option<IndexTerm> {
        if let Some(constant) = index.as_signed() {
            return Some(IndexTerm::Constant(constant));
        }
        let is_wide = self.type_of(index) == Type::I64;
        match self.definition(index).filter(|_| depth > 0)? {
            (
                Op::Unary {
                    op: UnaryOp::Sext, ..
                },
                &[narrow],
            ) => Some(IndexTerm::Extended(narrow)),
            (Op::Binary { op, strict }, &[a, b]) if strict || is_wide => {
                match (op, b.as_signed()) {
                    (BinaryOp::Add, Some(_)) => Some(IndexTerm::Sum(op, a, b)),
                    (BinaryOp::Add | BinaryOp::Sub, _) if self.is_used_once(index) => {
                        Some(IndexTerm::Sum(op, a, b))
                    }
                    (BinaryOp::Mul, Some(factor)) => Some(IndexTerm::Scaled(a, factor)),
                    (BinaryOp::Shl, Some(amount @ 0..64)) if is_wide => {
                        Some(IndexTerm::Scaled(a, 1 << amount))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn constant_part(&self, index: Operand, depth: u32) -> i64 {
        let part = |index: Operand| self.constant_part(index, depth - 1);
        match self.index_term(index, depth) {
            Some(IndexTerm::Constant(constant)) => constant,
            Some(IndexTerm::Sum(BinaryOp::Add, a, b)) => part(a).wrapping_add(part(b)),
            Some(IndexTerm::Sum(_, a, b)) => part(a).wrapping_sub(part(b)),
            Some(IndexTerm::Scaled(a, factor)) => part(a).wrapping_mul(factor),
            Some(IndexTerm::Extended(narrow)) => part(narrow),
            None => 0,
        }
    }

    /// The index less its constant part, as an `i64`.
    fn variable_part(&mut self, index: Operand, depth: u32) -> Operand {
        let operation = match self
            .index_term(index, depth)
            .filter(|_| self.constant_part(index, depth) != 0)
        {
            Some(IndexTerm::Constant(_)) => return Operand::int(Type::I64, 0),
            Some(IndexTerm::Sum(op, a, b)) => Operation::binary(
                op,
                self.variable_part(a, depth - 1),
                self.variable_part(b, depth - 1),
            ),
            Some(IndexTerm::Scaled(a, factor)) => Operation::binary(
                BinaryOp::Mul,
                self.variable_part(a, depth - 1),
                Operand::int(Type::I64, factor),
            ),
            Some(IndexTerm::Extended(narrow)) => return self.variable_part(narrow, depth - 1),
            None if self.type_of(index) == Type::I64 => return index,
            None => Operation::unary(UnaryOp::Sext, index),
        };
        self.emit(operation, Type::I64)
    }
}
