//! Places: finding their addresses, and reading and writing them.

use super::builder::{STACK_ALIGN, word};
use super::{Address, Lowerer, Repr, Value};
use crate::tree::{ExprId, ExprKind, GlobalId};
use crate::types::{BitRange, Quals, Ty};
use crate::warning::Topic;
use vouch_ir::{Access, Op, Operand, Type, UnaryOp};

/// A volatile aggregate up to this size is copied by volatile accesses, and a larger one by a call.
const MAX_VOLATILE_COPY: u64 = 128;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub address: Address,
    pub ty: Ty,
    pub bits: Option<BitRange>,
}

impl Address {
    fn access(self) -> Access {
        Access {
            align: self.align.min(STACK_ALIGN) as u8,
            volatile: self.volatile,
        }
    }
}

/// The offsets and types of the fewest integer accesses that cover `bytes` bytes exactly, none
/// larger than `widest`.
pub(super) fn pieces(bytes: u64, widest: u64) -> impl Iterator<Item = (u64, Type)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let ty = Type::int_of_bytes(1 << (bytes - offset).min(widest).min(8).checked_ilog2()?)?;
        offset += u64::from(ty.bytes());
        Some((offset - u64::from(ty.bytes()), ty))
    })
}

impl Lowerer<'_> {
    pub(super) fn global(&self, id: GlobalId) -> Address {
        Address::new(
            Operand::Global(id.provisional_symbol(), 0),
            self.program.global_align(id),
        )
    }

    /// The place that an expression names or, for any other expression, one that holds its value.
    pub fn place(&mut self, id: ExprId) -> Place {
        let expr = self.program.exprs[id];
        let mut address = match expr.kind {
            ExprKind::Local(local) => self.local(local),
            ExprKind::Global(global) => self.global(global),
            ExprKind::Deref(pointer) => {
                Address::new(self.value(pointer).scalar(), self.alignment_of(id))
            }
            ExprKind::Member { base, offset, .. } => self.place(base).address.plus(offset),
            ExprKind::CompoundLiteral(local, initializer) => self.initialize(local, initializer),
            _ => {
                let value = self.value(id);
                self.in_memory(value, expr.ty)
            }
        };
        let bits = match expr.kind {
            ExprKind::Member { bits, .. } => bits,
            _ => None,
        };
        address.volatile = expr.ty.has(Quals::VOLATILE);
        Place {
            address,
            ty: expr.ty,
            bits,
        }
    }

    /// What a place is aligned to, by the types on the way to it. An element of a packed array has
    /// less than its type's.
    fn alignment_of(&self, place: ExprId) -> u64 {
        let expr = self.program.exprs[place];
        let by_type = self.types.align(expr.ty);
        match expr.kind {
            ExprKind::Member { base, offset, .. } => {
                1 << (self.alignment_of(base) | offset).trailing_zeros()
            }
            ExprKind::Deref(pointer) => self.alignment_behind(pointer, by_type).unwrap_or(by_type),
            _ => by_type,
        }
    }

    /// For the address of a place plus some elements, which are aligned to `by_type` among
    /// themselves.
    fn alignment_behind(&self, pointer: ExprId, by_type: u64) -> Option<u64> {
        match self.program.exprs[pointer].kind {
            ExprKind::AddressOf(place) => Some(self.alignment_of(place)),
            ExprKind::Offset(base, bytes) => {
                let step = self
                    .program
                    .int(bytes)
                    .map_or(by_type, |bytes| bytes as u64);
                Some(1 << (self.alignment_behind(base, by_type)? | step).trailing_zeros())
            }
            _ => None,
        }
    }

    /// The back end splits a misaligned access unless it is volatile, since each of those is an
    /// event.
    pub(super) fn widest_access(&self, address: Address) -> u64 {
        if address.volatile && !self.unit.options.misaligned_access {
            address.align
        } else {
            u64::MAX
        }
    }

    pub fn in_memory(&mut self, value: Value, ty: Ty) -> Address {
        if let Value::Memory(address) = value {
            address
        } else {
            self.spill(value, ty)
        }
    }

    /// A copy of the value in a new temporary.
    pub fn spill(&mut self, value: Value, ty: Ty) -> Address {
        let address = self.temporary(ty);
        self.store(address, ty, value);
        address
    }

    /// The value, safe from later changes to memory.
    pub fn detach(&mut self, value: Value, ty: Ty) -> Value {
        if let Value::Memory(_) = value {
            Value::Memory(self.spill(value, ty))
        } else {
            value
        }
    }

    pub fn read(&mut self, place: Place) -> Value {
        match place.bits {
            Some(bits) => self.read_bit_field(place, bits),
            None if place.ty.has(Quals::ATOMIC) => self.atomic_load(place),
            None => self.load(place.address, place.ty),
        }
    }

    pub fn write(&mut self, place: Place, value: Value) {
        match place.bits {
            Some(bits) => self.write_bit_field(place.address, bits, value),
            None if place.ty.has(Quals::ATOMIC) => self.atomic_store(place, value),
            None => self.store(place.address, place.ty, value),
        }
    }

    pub fn load_scalar(&mut self, address: Address, ty: Type) -> Operand {
        if address.volatile && ty == Type::F128 {
            let halves = [0, 8].map(|offset| self.load_scalar(address.plus(offset), Type::I64));
            return self.compute(Op::JoinF128, ty, &halves);
        }
        if let Some((bits, whole)) = self.split_access(address, ty) {
            let whole = self.read_bits(address, bits, whole, false);
            return if ty.is_float() {
                self.unary(UnaryOp::Bitcast, ty, whole)
            } else {
                self.convert_scalar(whole, false, ty)
            };
        }
        let pointer = self.pointer(address);
        let loaded = self.function.add_var(ty);
        self.emit(Op::Load(address.access()), &[loaded], &[pointer]);
        if self.unit.topics.has(Topic::Uninitialized) && matches!(pointer, Operand::Slot(..)) {
            self.flow.reads.insert(loaded, self.span);
        }
        loaded.into()
    }

    pub fn store_scalar(&mut self, address: Address, value: Operand) {
        if address.volatile && self.type_of(value) == Type::F128 {
            let halves = self.reinterpret(Value::Scalar(value), Repr::Pair(Type::I64));
            return self.store(address, Ty::LONG_DOUBLE, halves);
        }
        let ty = self.type_of(value);
        if let Some((bits, whole)) = self.split_access(address, ty) {
            let whole = if ty.is_float() {
                self.unary(UnaryOp::Bitcast, whole, value)
            } else {
                self.convert_scalar(value, false, whole)
            };
            return self.write_bits(address, bits, whole);
        }
        let pointer = self.pointer(address);
        self.emit(Op::Store(address.access()), &[], &[pointer, value]);
    }

    /// If a scalar must be accessed in pieces: its bits as a field, and the integer type that holds
    /// them.
    fn split_access(&self, address: Address, ty: Type) -> Option<(BitRange, Type)> {
        let bytes = u64::from(ty.bytes());
        let whole = Type::int_of_bytes(bytes).filter(|_| bytes > self.widest_access(address))?;
        Some((
            BitRange {
                bytes: bytes as u8,
                shift: 0,
                width: 8 * bytes as u8,
            },
            whole,
        ))
    }

    pub fn load(&mut self, address: Address, ty: Ty) -> Value {
        match self.repr(ty) {
            Repr::Void => Value::Void,
            Repr::Scalar(scalar) => Value::Scalar(self.load_scalar(address, scalar)),
            Repr::Pair(half) => Value::Pair(
                self.load_scalar(address, half),
                self.load_scalar(address.plus(half.bytes().into()), half),
            ),
            Repr::Memory => Value::Memory(address),
        }
    }

    pub fn store(&mut self, address: Address, ty: Ty, value: Value) {
        match value {
            Value::Void => {}
            Value::Scalar(scalar) => self.store_scalar(address, scalar),
            Value::Pair(first, second) => {
                self.store_scalar(address, first);
                self.store_scalar(address.plus(self.types.size(ty) / 2), second);
            }
            Value::Memory(source) => {
                self.copy(address, source, self.types.size(ty));
                // A copy may read the source's padding or not, so that is no difference either.
                self.mark_padding(source, ty);
                self.mark_padding(address, ty);
            }
        }
    }

    pub(super) fn copy(&mut self, to: Address, from: Address, bytes: u64) {
        let volatile = to.volatile || from.volatile;
        if bytes == 0 || volatile && bytes <= MAX_VOLATILE_COPY {
            for (offset, ty) in pieces(bytes, self.widest_access(to).min(self.widest_access(from)))
            {
                let piece = self.load_scalar(from.plus(offset), ty);
                self.store_scalar(to.plus(offset), piece);
            }
            return;
        }
        let args = [self.pointer(to), self.pointer(from), word(bytes as i64)];
        if volatile {
            let [to, from, bytes] = args.map(Value::Scalar);
            let args = [
                (to, Ty::VOID_POINTER),
                (from, Ty::VOID_POINTER),
                (bytes, Ty::ULONG),
            ];
            self.call_routine("memmove", Ty::VOID_POINTER, &args);
        } else {
            self.emit(
                Op::MemCopy {
                    align: to.access().align.min(from.access().align),
                },
                &[],
                &args,
            );
        }
    }

    pub(super) fn clear(&mut self, address: Address, bytes: u64) {
        if bytes > 0 {
            let args = [
                self.pointer(address),
                Operand::int(Type::I8, 0),
                word(bytes as i64),
            ];
            self.emit(
                Op::MemSet {
                    align: address.access().align,
                },
                &[],
                &args,
            );
        }
    }
}
