//! Atomic accesses, all sequentially consistent. An object of 1, 2, 4 or 8 bytes uses the IR's
//! atomic operations, and any other calls libatomic.

use super::builder::word;
use super::memory::Place;
use super::{Address, Lowerer, Repr, Value};
use crate::tree::{ExprId, Intrinsic};
use crate::types::Ty;
use vouch_ir::{AtomicOp, Cond, Op, Operand, Type};

const COMPARE_EXCHANGE: &str = "__atomic_compare_exchange";
const SEQUENTIALLY_CONSISTENT: (Value, Ty) = (Value::Scalar(Operand::int(Type::I32, 5)), Ty::INT);

impl Lowerer<'_> {
    /// The type in which the machine moves such an object at once.
    fn carrier(&self, ty: Ty) -> Option<Type> {
        if self.types.is_pointer(ty) {
            Some(Type::Ptr)
        } else {
            Type::int_of_bytes(self.types.size(ty))
        }
    }

    fn pack(&mut self, value: Value, ty: Ty, carrier: Type) -> Operand {
        match self.repr(ty) {
            Repr::Scalar(scalar) if scalar == carrier => value.scalar(),
            Repr::Scalar(_) => self.reinterpret(value, Repr::Scalar(carrier)).scalar(),
            _ => {
                let address = self.in_memory(value, ty);
                self.load_scalar(address, carrier)
            }
        }
    }

    fn unpack(&mut self, bits: Operand, ty: Ty) -> Value {
        match self.repr(ty) {
            Repr::Scalar(scalar) if !scalar.is_float() => Value::Scalar(bits),
            repr @ Repr::Scalar(_) => self.reinterpret(Value::Scalar(bits), repr),
            _ => {
                let address = self.spill(Value::Scalar(bits), ty);
                self.load(address, ty)
            }
        }
    }

    /// Calls a routine that takes a size, the addresses, and memory orders.
    fn call_libatomic(&mut self, name: &'static str, ty: Ty, addresses: &[Address]) -> Value {
        let mut args = vec![(Value::Scalar(word(self.types.size(ty) as i64)), Ty::ULONG)];
        for &address in addresses {
            args.push((Value::Scalar(self.pointer(address)), Ty::VOID_POINTER));
        }
        args.push(SEQUENTIALLY_CONSISTENT);
        if name != COMPARE_EXCHANGE {
            return self.call_routine(name, Ty::VOID, &args);
        }
        // It has a second order for when it fails.
        args.push(SEQUENTIALLY_CONSISTENT);
        self.call_routine(name, Ty::BOOL, &args)
    }

    pub fn atomic_load(&mut self, Place { address, ty, .. }: Place) -> Value {
        let Some(carrier) = self.carrier(ty) else {
            let result = self.temporary(ty);
            self.call_libatomic("__atomic_load", ty, &[address, result]);
            return self.load(result, ty);
        };
        let pointer = self.pointer(address);
        let bits = self.compute(
            Op::Atomic {
                op: AtomicOp::Load,
                ty: carrier,
            },
            carrier,
            &[pointer],
        );
        self.unpack(bits, ty)
    }

    pub fn atomic_store(&mut self, Place { address, ty, .. }: Place, value: Value) {
        if let Some(carrier) = self.carrier(ty) {
            let args = [self.pointer(address), self.pack(value, ty, carrier)];
            self.emit(
                Op::Atomic {
                    op: AtomicOp::Store,
                    ty: carrier,
                },
                &[],
                &args,
            );
        } else {
            let value = self.in_memory(value, ty);
            self.call_libatomic("__atomic_store", ty, &[address, value]);
        }
    }

    /// Only `Swap` comes here with an object that the machine cannot move at once.
    fn atomic_fetch(&mut self, op: AtomicOp, address: Address, ty: Ty, value: Value) -> Value {
        let Some(carrier) = self.carrier(ty) else {
            let value = self.in_memory(value, ty);
            let result = self.temporary(ty);
            self.call_libatomic("__atomic_exchange", ty, &[address, value, result]);
            return self.load(result, ty);
        };
        let args = [self.pointer(address), self.pack(value, ty, carrier)];
        let bits = self.compute(Op::Atomic { op, ty: carrier }, carrier, &args);
        self.unpack(bits, ty)
    }

    /// Whether it stored, as a `_Bool`, and what was there before.
    fn compare_swap(
        &mut self,
        address: Address,
        ty: Ty,
        expected: Value,
        desired: Value,
    ) -> (Operand, Value) {
        let Some(carrier) = self.carrier(ty) else {
            let seen = self.spill(expected, ty);
            let desired = self.in_memory(desired, ty);
            let stored = self.call_libatomic(COMPARE_EXCHANGE, ty, &[address, seen, desired]);
            return (stored.scalar(), self.load(seen, ty));
        };
        let args = [
            self.pointer(address),
            self.pack(expected, ty, carrier),
            self.pack(desired, ty, carrier),
        ];
        let seen = self.compute(
            Op::Atomic {
                op: AtomicOp::CompareSwap,
                ty: carrier,
            },
            carrier,
            &args,
        );
        (
            self.compare(Cond::Eq, Type::I8, seen, args[1]),
            self.unpack(seen, ty),
        )
    }

    /// The old and new values, once a swap has found the old one still there.
    pub fn atomic_update(
        &mut self,
        place: Place,
        update: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        let [attempt, retry, done] = [(); 3].map(|()| self.new_block());
        let old = self.variable(place.ty);
        let first = self.atomic_load(place);
        self.set_variable(old, first, place.ty);
        self.enter(attempt);
        let new = update(self, old);
        let (stored, seen) = self.compare_swap(place.address, place.ty, old, new);
        self.branch_on(stored, done, retry);
        self.enter(retry);
        self.set_variable(old, seen, place.ty);
        self.jump(attempt);
        self.enter(done);
        (old, new)
    }

    pub fn atomic_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        address: Address,
        args: &[ExprId],
    ) -> Value {
        let first = self.value(args[0]);
        if let Intrinsic::AtomicFetch(op) = intrinsic {
            return self.atomic_fetch(op, address, self.ty(args[0]), first);
        }
        let desired = self.value(args[1]);
        let ty = self.ty(args[1]);
        if intrinsic == Intrinsic::CompareSwap {
            return self.compare_swap(address, ty, first, desired).1;
        }
        let [failed, done] = [(); 2].map(|()| self.new_block());
        let expected_at = Address::new(first.scalar(), self.types.align(ty));
        let expected = self.load(expected_at, ty);
        let (stored, seen) = self.compare_swap(address, ty, expected, desired);
        self.branch_on(stored, done, failed);
        self.enter(failed);
        self.store(expected_at, ty, seen);
        self.enter(done);
        Value::Scalar(stored)
    }
}
