//! Reading and writing bit-fields. The layout says which bytes an access may touch, and they are
//! covered by the fewest integer accesses.

use super::memory::{Place, pieces};
use super::{Address, Lowerer, Repr, Value};
use crate::types::{BitRange, Quals};
use vouch_ir::{BinaryOp, Operand, Type};

/// The part of a bit-field that lies in one access.
struct Overlap {
    /// Its lowest bit, counted in the access.
    start: i64,
    count: i64,
    /// Its lowest bit, counted in the field.
    position: i64,
}

/// The bits of the field that an access of type `ty` at `offset` covers.
fn overlap(offset: u64, ty: Type, bits: BitRange) -> Option<Overlap> {
    let piece = 8 * offset as i64;
    let field = i64::from(bits.shift);
    let start = piece.max(field);
    let end = (piece + i64::from(ty.bits())).min(field + i64::from(bits.width));
    (start < end).then_some(Overlap {
        start: start - piece,
        count: end - start,
        position: start - field,
    })
}

fn low_mask(width: i64) -> i64 {
    (u64::MAX >> (64 - width)) as i64
}

/// The low 64 bits of a bit-field, and the rest if it has more.
fn halves(bits: BitRange) -> (BitRange, Option<BitRange>) {
    let high = (bits.width > 64).then(|| BitRange {
        shift: bits.shift + 64,
        width: bits.width - 64,
        ..bits
    });
    (
        BitRange {
            width: bits.width.min(64),
            ..bits
        },
        high,
    )
}

impl Lowerer<'_> {
    /// Reads at most 64 bits into an integer of type `to`.
    pub fn read_bits(
        &mut self,
        address: Address,
        bits: BitRange,
        to: Type,
        signed: bool,
    ) -> Operand {
        let mut value = Operand::int(to, 0);
        for (offset, ty) in pieces(bits.bytes.into(), self.widest_access(address)) {
            let Some(Overlap {
                start,
                count,
                position,
            }) = overlap(offset, ty, bits)
            else {
                continue;
            };
            let signed = signed && position + count == bits.width.into();
            let piece = self.load_scalar(address.plus(offset), ty);
            let piece = self.extract(piece, start, count, signed);
            let piece = self.resize(piece, to, signed);
            let piece = self.wrapping_by(BinaryOp::Shl, piece, position);
            value = self.wrapping(BinaryOp::Or, value, piece);
        }
        value
    }

    fn extract(&mut self, from: Operand, start: i64, count: i64, signed: bool) -> Operand {
        let above = i64::from(self.type_of(from).bits()) - start - count;
        if signed {
            let raised = self.wrapping_by(BinaryOp::Shl, from, above);
            return self.wrapping_by(BinaryOp::AShr, raised, start + above);
        }
        let lowered = self.wrapping_by(BinaryOp::LShr, from, start);
        if above == 0 {
            lowered
        } else {
            self.wrapping_by(BinaryOp::And, lowered, low_mask(count))
        }
    }

    pub fn write_bits(&mut self, address: Address, bits: BitRange, value: Operand) {
        for (offset, ty) in pieces(bits.bytes.into(), self.widest_access(address)) {
            let Some(Overlap {
                start,
                count,
                position,
            }) = overlap(offset, ty, bits)
            else {
                continue;
            };
            let piece = self.wrapping_by(BinaryOp::LShr, value, position);
            let mut piece = self.resize(piece, ty, false);
            if count < ty.bits().into() {
                let masked = self.wrapping_by(BinaryOp::And, piece, low_mask(count));
                let placed = self.wrapping_by(BinaryOp::Shl, masked, start);
                let old = self.load_scalar(address.plus(offset), ty);
                let kept = self.wrapping_by(BinaryOp::And, old, !(low_mask(count) << start));
                piece = self.wrapping(BinaryOp::Or, kept, placed);
            }
            self.store_scalar(address.plus(offset), piece);
        }
    }

    pub(super) fn read_bit_field(&mut self, place: Place, bits: BitRange) -> Value {
        let signed = self.types.is_signed(place.ty);
        if let Repr::Scalar(ty) = self.repr(place.ty) {
            return Value::Scalar(self.read_bits(place.address, bits, ty, signed));
        }
        let (low, high) = halves(bits);
        let low = self.read_bits(place.address, low, Type::I64, signed);
        match high {
            Some(high) => Value::Pair(low, self.read_bits(place.address, high, Type::I64, signed)),
            None => self.widen(low, signed),
        }
    }

    pub(super) fn write_bit_field(&mut self, address: Address, bits: BitRange, value: Value) {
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
}
