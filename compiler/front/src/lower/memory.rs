//! Places: finding them, reading and writing them, and initialising them.

use super::builder::{STACK_ALIGN, word};
use super::{Address, Form, Lowerer, Value};
use crate::tree::{ExprId, ExprKind, GlobalId, InitAction, InitId, LocalId};
use crate::types::{Bits, Quals, Ty};
use rustc_hash::FxHashMap;
use vouch_ir::{Access, BinaryOp, Op, Operand, Type, UnaryOp};

/// A volatile aggregate up to this size is copied by volatile accesses, and a larger one by a call.
const MAX_VOLATILE_COPY: u64 = 128;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub address: Address,
    pub ty: Ty,
    pub bits: Option<Bits>,
}

impl Address {
    fn access(self) -> Access {
        Access {
            align: self.align.min(STACK_ALIGN) as u8,
            volatile: self.volatile,
        }
    }
}

/// The offsets and types of the fewest integer accesses that cover `bytes` bytes exactly, none larger than `widest`.
fn pieces(bytes: u64, widest: u64) -> impl Iterator<Item = (u64, Type)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let ty = Type::int_of_bytes(1 << (bytes - offset).min(widest).min(8).checked_ilog2()?)?;
        offset += u64::from(ty.bytes());
        Some((offset - u64::from(ty.bytes()), ty))
    })
}

/// Of the piece at `offset`: the first bit of the field in it, how many there are, and which bit of the field is first.
fn overlap(offset: u64, ty: Type, bits: Bits) -> Option<(i64, i64, i64)> {
    let piece = 8 * offset as i64;
    let field = i64::from(bits.shift);
    let start = piece.max(field);
    let end = (piece + i64::from(ty.bits())).min(field + i64::from(bits.width));
    (start < end).then_some((start - piece, end - start, start - field))
}

fn low_mask(width: i64) -> i64 {
    (u64::MAX >> (64 - width)) as i64
}

/// The low 64 bits of a bit-field, and the rest if it has more.
fn halves(bits: Bits) -> (Bits, Option<Bits>) {
    let high = (bits.width > 64).then(|| Bits {
        shift: bits.shift + 64,
        width: bits.width - 64,
        ..bits
    });
    (
        Bits {
            width: bits.width.min(64),
            ..bits
        },
        high,
    )
}

impl Lowerer<'_> {
    pub fn local(&mut self, id: LocalId) -> Address {
        let address = self.local_slot(id);
        self.aligned(address)
    }

    pub fn local_slot(&mut self, id: LocalId) -> Address {
        if let Some(&address) = self.locals.get(&id) {
            return address;
        }
        let local = &self.program.locals[id];
        let name = local.name.map(|name| self.context.names.text(name));
        let address = self.slot(
            self.types.size(local.ty),
            self.types.preferred_align(local.ty, local.align),
            name,
        );
        self.locals.insert(id, address);
        address
    }

    fn global(&self, id: GlobalId) -> Address {
        Address::new(
            Operand::Global(id.provisional_symbol(), 0),
            self.program.global_align(id),
        )
    }

    /// The place that an expression names or, for any other expression, one that holds its value.
    pub fn place(&mut self, id: ExprId) -> Place {
        let expr = self.program.exprs[id];
        let (mut address, bits) = match expr.kind {
            ExprKind::Local(local) => (self.local(local), None),
            ExprKind::Global(global) => (self.global(global), None),
            ExprKind::Deref(pointer) => (
                Address::new(self.value(pointer).scalar(), self.alignment_of(id)),
                None,
            ),
            ExprKind::Member { base, offset, bits } => {
                (self.place(base).address.plus(offset), bits)
            }
            ExprKind::CompoundLiteral(local, initializer) => {
                (self.initialize(local, initializer), None)
            }
            _ => {
                let value = self.value(id);
                (self.in_memory(value, expr.ty), None)
            }
        };
        address.volatile = expr.ty.has(Quals::VOLATILE);
        Place {
            address,
            ty: expr.ty,
            bits,
        }
    }

    /// What a place is aligned to, by the types on the way to it. An element of a packed array has less than its type's.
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

    /// For the address of a place plus some elements, which are aligned to `by_type` among themselves.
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

    /// The back end splits a misaligned access unless it is volatile, since each of those is an event.
    fn widest_access(&self, address: Address) -> u64 {
        if address.volatile && !self.context.options.misaligned_access {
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
        if let Some((bits, whole)) = self.misfit(address, ty) {
            let whole = self.read_bits(address, bits, whole, false);
            return if ty.is_float() {
                self.unary(UnaryOp::Bitcast, ty, whole)
            } else {
                self.convert_scalar(whole, false, ty)
            };
        }
        let pointer = self.pointer(address);
        self.compute(Op::Load(address.access()), ty, &[pointer])
    }

    pub fn store_scalar(&mut self, address: Address, value: Operand) {
        if address.volatile && self.type_of(value) == Type::F128 {
            let halves = self.reinterpret(Value::Scalar(value), Form::Pair(Type::I64));
            return self.store(address, Ty::LONG_DOUBLE, halves);
        }
        let ty = self.type_of(value);
        if let Some((bits, whole)) = self.misfit(address, ty) {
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

    /// If a scalar must be accessed in pieces: its bits as a field, and the integer type that holds them.
    fn misfit(&self, address: Address, ty: Type) -> Option<(Bits, Type)> {
        let bytes = u64::from(ty.bytes());
        let whole = Type::int_of_bytes(bytes).filter(|_| bytes > self.widest_access(address))?;
        Some((
            Bits {
                bytes: bytes as u8,
                shift: 0,
                width: 8 * bytes as u8,
            },
            whole,
        ))
    }

    pub fn load(&mut self, address: Address, ty: Ty) -> Value {
        match self.form(ty) {
            Form::Void => Value::Void,
            Form::Scalar(scalar) => Value::Scalar(self.load_scalar(address, scalar)),
            Form::Pair(half) => Value::Pair(
                self.load_scalar(address, half),
                self.load_scalar(address.plus(half.bytes().into()), half),
            ),
            Form::Memory => Value::Memory(address),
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
                self.license_padding(source, ty);
                self.license_padding(address, ty);
            }
        }
    }

    fn copy(&mut self, to: Address, from: Address, bytes: u64) {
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

    fn clear(&mut self, address: Address, bytes: u64) {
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

    /// Reads at most 64 bits into an integer of type `to`.
    pub fn read_bits(&mut self, address: Address, bits: Bits, to: Type, signed: bool) -> Operand {
        let mut value = Operand::int(to, 0);
        for (offset, ty) in pieces(bits.bytes.into(), self.widest_access(address)) {
            let Some((start, count, position)) = overlap(offset, ty, bits) else {
                continue;
            };
            let signed = signed && position + count == bits.width.into();
            let piece = self.load_scalar(address.plus(offset), ty);
            let piece = self.extract(piece, start, count, signed);
            let piece = self.resize(piece, to, signed);
            let piece = self.step_by(BinaryOp::Shl, piece, position);
            value = self.step(BinaryOp::Or, value, piece);
        }
        value
    }

    fn extract(&mut self, from: Operand, start: i64, count: i64, signed: bool) -> Operand {
        let above = i64::from(self.type_of(from).bits()) - start - count;
        if signed {
            let raised = self.step_by(BinaryOp::Shl, from, above);
            return self.step_by(BinaryOp::AShr, raised, start + above);
        }
        let lowered = self.step_by(BinaryOp::LShr, from, start);
        if above == 0 {
            lowered
        } else {
            self.step_by(BinaryOp::And, lowered, low_mask(count))
        }
    }

    pub fn write_bits(&mut self, address: Address, bits: Bits, value: Operand) {
        for (offset, ty) in pieces(bits.bytes.into(), self.widest_access(address)) {
            let Some((start, count, position)) = overlap(offset, ty, bits) else {
                continue;
            };
            let piece = self.step_by(BinaryOp::LShr, value, position);
            let mut piece = self.resize(piece, ty, false);
            if count < ty.bits().into() {
                let masked = self.step_by(BinaryOp::And, piece, low_mask(count));
                let placed = self.step_by(BinaryOp::Shl, masked, start);
                let old = self.load_scalar(address.plus(offset), ty);
                let kept = self.step_by(BinaryOp::And, old, !(low_mask(count) << start));
                piece = self.step(BinaryOp::Or, kept, placed);
            }
            self.store_scalar(address.plus(offset), piece);
        }
    }

    fn read_bit_field(&mut self, place: Place, bits: Bits) -> Value {
        let signed = self.types.is_signed(place.ty);
        if let Form::Scalar(ty) = self.form(place.ty) {
            return Value::Scalar(self.read_bits(place.address, bits, ty, signed));
        }
        let (low, high) = halves(bits);
        let low = self.read_bits(place.address, low, Type::I64, signed);
        match high {
            Some(high) => Value::Pair(low, self.read_bits(place.address, high, Type::I64, signed)),
            None => self.widen(low, signed),
        }
    }

    fn write_bit_field(&mut self, address: Address, bits: Bits, value: Value) {
        let Value::Pair(low, high) = value else {
            return self.write_bits(address, bits, value.scalar());
        };
        let (low_bits, high_bits) = halves(bits);
        self.write_bits(address, low_bits, low);
        if let Some(high_bits) = high_bits {
            self.write_bits(address, high_bits, high);
        }
    }

    /// What the place reads as once `value` is written to it.
    pub fn as_stored(&mut self, place: Place, value: Value) -> Value {
        let signed = self.types.is_signed(place.ty);
        match (value, place.bits.map(|bits| i64::from(bits.width))) {
            (Value::Scalar(scalar), Some(width)) => {
                Value::Scalar(self.extract(scalar, 0, width, signed))
            }
            (Value::Pair(low, high), Some(width @ 65..)) => {
                Value::Pair(low, self.extract(high, 0, width - 64, signed))
            }
            (Value::Pair(low, _), Some(width)) => {
                let low = self.extract(low, 0, width, signed);
                self.widen(low, signed)
            }
            (Value::Memory(_), _) if !place.ty.has(Quals::ATOMIC) => Value::Memory(Address {
                volatile: false,
                ..place.address
            }),
            _ => value,
        }
    }

    pub fn initialize(&mut self, local: LocalId, initializer: InitId) -> Address {
        let ty = self.program.locals[local].ty;
        let initializer = &self.program.initializers[initializer];
        let object = Address {
            volatile: ty.has(Quals::VOLATILE),
            ..self.local(local)
        };
        if initializer.has_gaps {
            self.clear(object, self.types.size(ty));
        }
        // A range of elements repeats an expression, but evaluates it once.
        let mut values = FxHashMap::default();
        for item in &initializer.items {
            let address = object.plus(item.offset);
            match item.action {
                InitAction::Clear { bytes } => self.clear(address, bytes),
                InitAction::Copy { source, bytes } => {
                    self.copy(
                        Address {
                            volatile: false,
                            ..address
                        },
                        self.global(source),
                        bytes,
                    );
                }
                InitAction::Store { value: expr, bits } => {
                    let place = Place {
                        address,
                        ty: self.ty(expr).unqualified(),
                        bits,
                    };
                    let value = match values.get(&expr) {
                        Some(&value) => {
                            self.write(place, value);
                            continue;
                        }
                        None => self.evaluate_into(place, expr),
                    };
                    if initializer.items.len() > 1 {
                        values.insert(expr, value);
                    }
                }
            }
        }
        self.license_padding(object, ty);
        object
    }

    /// Writes an expression to a place that nothing else can see yet, so a call may build its result there.
    pub fn evaluate_into(&mut self, place: Place, id: ExprId) -> Value {
        let span = self.span;
        let expr = self.program.exprs[id];
        if let ExprKind::Call(callee, args) = expr.kind
            && self.form(expr.ty) == Form::Memory
            && !place.address.volatile
            && place.address.align >= self.types.align(expr.ty)
        {
            self.span = expr.span;
            let value = self.call(callee, args, expr.ty, Some(place.address));
            self.span = span;
            return value;
        }
        let value = self.value(id);
        self.write(place, value);
        value
    }
}
