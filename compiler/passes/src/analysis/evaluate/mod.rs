//! Constant evaluation: what an operation gives on constants and on the addresses of slots and
//! symbols.
//!
//! All the passes share it, and neither the validator nor the interpreter does, so that a mistake
//! here is caught. Every operation is total. Where a strict one is undefined, it may be given its
//! total value.

mod address;
mod arithmetic;
mod exception;

pub use address::displaced;
pub use arithmetic::{binary, ones};
use vouch_ir::{
    Access, Block, Codegen, Cond, Function, Globals, Op, Operand, PrimaryMap, Slot, SlotData, Type,
};

/// What evaluation needs to know of a function and its module.
pub struct Evaluator<'a> {
    pub slots: &'a PrimaryMap<Slot, SlotData>,
    pub globals: &'a Globals,
    pub codegen: Codegen,
}

impl<'a> Evaluator<'a> {
    pub fn new(function: &'a Function, globals: &'a Globals) -> Self {
        Evaluator {
            slots: &function.slots,
            globals,
            codegen: function.codegen,
        }
    }

    /// The result, of type `ty`, if the arguments determine it and the operation need not run for
    /// the sake of its floating-point flags.
    pub fn value(&self, op: Op, ty: Type, args: &[Operand]) -> Option<Operand> {
        let value = self.result(op, ty, args)?;
        (!exception::must_run(self.codegen.float_environment, op, args, value)).then_some(value)
    }

    fn result(&self, op: Op, ty: Type, args: &[Operand]) -> Option<Operand> {
        let truth = |holds: bool| Operand::Const(ty, holds.into());
        match (op, args) {
            (_, [Operand::Var(_), ..] | [_, Operand::Var(_)]) => None,
            (Op::Binary { op, .. }, &[Operand::Const(_, left), Operand::Const(_, right)]) => {
                Some(binary(op, ty, left, right))
            }
            (Op::Unary { op, .. }, &[Operand::Const(from, bits)]) => {
                arithmetic::unary(op, from, ty, bits)
            }
            (Op::Compare(cond), &[Operand::Const(of, left), Operand::Const(_, right)]) => {
                Some(truth(arithmetic::compare(cond, of, left, right)))
            }
            (Op::Compare(Cond::Eq), &[left, right]) => self.are_equal(left, right).map(truth),
            (Op::Compare(Cond::Ne), &[left, right]) => {
                self.are_equal(left, right).map(|equal| truth(!equal))
            }
            (Op::PtrAdd, &[pointer, Operand::Const(_, offset)]) => {
                address::displaced(pointer, offset as i64)
            }
            (
                Op::Load(Access {
                    volatile: false, ..
                }),
                &[Operand::Global(symbol, offset)],
            ) => self.constant_data(symbol, offset, ty),
            _ => None,
        }
    }

    /// Whether an integer or a pointer is other than zero, if that is known.
    pub fn truth(&self, operand: Operand) -> Option<bool> {
        match operand {
            Operand::Const(_, bits) => Some(bits != 0),
            _ => self
                .are_equal(operand, Operand::Const(Type::Ptr, 0))
                .map(|is_null| !is_null),
        }
    }
}

/// Where the branch or switch with these arguments goes when it tests `test`.
pub fn target_for(evaluator: &Evaluator, op: Op, test: Operand, args: &[Operand]) -> Option<Block> {
    match (op, test) {
        (Op::Branch, _) => args[if evaluator.truth(test)? { 1 } else { 2 }].as_block(),
        (Op::Switch, Operand::Const(..)) => args[2..]
            .chunks_exact(2)
            .find(|case| case[0] == test)
            .map_or(args[1], |case| case[1])
            .as_block(),
        _ => None,
    }
}
