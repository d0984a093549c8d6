//! Records what the source lets a compiler assume, beyond what the IR's own opcodes do: `nonnull`,
//! `restrict`, alignment and the types of accesses.
//!
//! vouch uses none of these assumptions, but another compiler may. So when a file is compared with
//! its rewrite, each becomes a [`Promise`] instruction, and the rewrite may promise nothing that
//! the original does not. A promise has a *subject*, usually a hash of a description, so that the
//! two files agree on it without sharing any table.

mod aliasing;
mod padding;
mod restrict;

use crate::lower::builder::word;
use crate::lower::{Lowerer, Value};
use crate::tree::{ExprId, ExprKind, Global, LocalId, SymbolAttributes};
use crate::types::Quals;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use vouch_ir::{Op, Operand, Promise, Type};

/// The members and the padding of a larger object are not recorded.
const MOST_DETAILED_BYTES: u64 = 256;

/// What a promise is made of when it concerns no pointer.
const NOWHERE: Operand = Operand::Const(Type::Ptr, 0);

/// A subject that stands for the description, and has `size` as its low byte.
fn subject(description: impl Hash, size: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(description) << 8 | size
}

impl Lowerer<'_> {
    fn promise(&mut self, promise: Promise, pointer: Operand, subject: u64) {
        if self.unit.options.records_promises {
            self.emit(Op::Promise(promise), &[], &[pointer, word(subject as i64)]);
        }
    }

    pub fn promise_parameter(&mut self, position: usize, local: LocalId, pointer: Operand) {
        let own = self.program.parameter_promises.get(&local);
        if is_nonnull(self.attributes, position) || own.is_some_and(|own| own.nonnull != 0) {
            self.promise(Promise::NonNull, pointer, 0);
        }
        for other in own.iter().flat_map(|own| &own.others) {
            self.promise(Promise::Opaque, pointer, subject(other, 0));
        }
        if self.program.locals[local].ty.has(Quals::RESTRICT) {
            self.promise(Promise::Restrict, pointer, position as u64);
        }
    }

    /// What the function says of itself.
    pub fn promise_entry(&mut self) {
        let others = self.attributes.promises.others.iter().map(String::as_str);
        for other in others.chain(self.attributes.noreturn.then_some("noreturn")) {
            self.promise(Promise::Opaque, NOWHERE, subject(other, 0));
        }
    }

    /// The pointers are the arguments that are pointers, with their positions.
    pub fn promise_call(&mut self, callee: &Global, pointers: &[(usize, Operand)]) {
        for &(_, pointer) in pointers
            .iter()
            .filter(|&&(position, _)| is_nonnull(&callee.attributes, position))
        {
            self.promise(Promise::NonNull, pointer, 0);
        }
        for other in &callee.attributes.promises.others {
            self.promise(
                Promise::Opaque,
                NOWHERE,
                subject((&callee.link_name, other), 0),
            );
        }
    }

    pub fn promise_result(&mut self, attributes: &SymbolAttributes, result: Value) {
        if let Value::Scalar(pointer) = result
            && attributes.promises.returns_nonnull
            && self.type_of(pointer) == Type::Ptr
        {
            self.promise(Promise::NonNull, pointer, 0);
        }
    }

    /// For `memcpy` or `memset`, whose pointers are never null and which clang takes to be as
    /// aligned as their types.
    pub fn promise_block(&mut self, args: &[ExprId], operands: [Operand; 3]) {
        for (&arg, pointer) in args.iter().zip(operands) {
            let typed = if let ExprKind::Convert(inner) = self.program.exprs[arg].kind {
                inner
            } else {
                arg
            };
            let Some(target) = self
                .types
                .pointee(self.ty(typed))
                .filter(|_| self.type_of(pointer) == Type::Ptr)
            else {
                continue;
            };
            if self
                .program
                .place_pointed_into(typed)
                .is_some_and(|place| self.is_named(place))
            {
                continue;
            }
            if operands[2].as_signed().is_none_or(|length| length == 0) {
                self.promise(Promise::NonNull, pointer, 0);
            }
            self.promise_alignment(pointer, self.types.align(target), 1);
        }
    }

    fn promise_alignment(&mut self, pointer: Operand, align: u64, taken_for_granted: u64) {
        for power in (taken_for_granted.ilog2()..align.ilog2()).rev() {
            self.promise(Promise::Opaque, pointer, subject(("aligned", power), 0));
        }
    }

    pub fn assume_aligned(&mut self, args: &[ExprId]) -> Value {
        let pointer = self.value(args[0]).scalar();
        let numbers: Vec<Option<i128>> =
            args[1..].iter().map(|&arg| self.program.int(arg)).collect();
        self.promise(
            Promise::Opaque,
            pointer,
            subject(("assume_aligned", numbers), 0),
        );
        Value::Scalar(pointer)
    }
}

fn is_nonnull(attributes: &SymbolAttributes, position: usize) -> bool {
    attributes.promises.nonnull >> position.min(63) & 1 == 1
}
