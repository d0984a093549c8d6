//! The integer and floating types.

use super::Ty;

/// In order of rank, each signed type before its unsigned one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum IntKind {
    Bool,
    Char,
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    Int128,
    UInt128,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum FloatKind {
    Float,
    Double,
    LongDouble,
}

/// What arithmetic needs to know of an integer or a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct IntShape {
    pub bits: u32,
    pub signed: bool,
}

impl IntShape {
    /// The value of this shape with the low bits of `value`. One of 128 unsigned bits may come out
    /// negative.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits;
        if self.signed {
            value << unused >> unused
        } else {
            ((value as u128) << unused >> unused) as i128
        }
    }

    pub fn holds(self, value: i128) -> bool {
        self.wrap(value) == value
    }
}

impl IntKind {
    pub(super) const ALL: [IntKind; 14] = {
        use IntKind::*;
        [
            Bool, Char, SChar, UChar, Short, UShort, Int, UInt, Long, ULong, LongLong, ULongLong,
            Int128, UInt128,
        ]
    };

    pub const fn ty(self) -> Ty {
        Ty::basic(2 + self as u32)
    }

    pub fn bytes(self) -> u64 {
        use IntKind::*;
        match self {
            Bool | Char | SChar | UChar => 1,
            Short | UShort => 2,
            Int | UInt => 4,
            Long | ULong | LongLong | ULongLong => 8,
            Int128 | UInt128 => 16,
        }
    }

    pub fn unsigned(self) -> IntKind {
        use IntKind::*;
        match self {
            Char | SChar => UChar,
            Short => UShort,
            Int => UInt,
            Long => ULong,
            LongLong => ULongLong,
            Int128 => UInt128,
            unsigned => unsigned,
        }
    }

    /// The smallest integer of the shape's signedness that holds its values.
    pub fn holding(shape: IntShape) -> IntKind {
        let bytes = u64::from(shape.bits).div_ceil(8).next_power_of_two();
        IntKind::of_size(bytes, shape.signed).expect("no shape has more than 128 bits")
    }

    /// The integer of 1, 2, 4, 8 or 16 bytes.
    pub fn of_size(bytes: u64, signed: bool) -> Option<IntKind> {
        use IntKind::*;
        let kind = [SChar, Short, Int, Long, Int128]
            .into_iter()
            .find(|kind| kind.bytes() == bytes)?;
        Some(if signed { kind } else { kind.unsigned() })
    }
}

impl FloatKind {
    pub const fn ty(self) -> Ty {
        Ty::basic(16 + self as u32)
    }

    pub fn bytes(self) -> u64 {
        4 << self as u32
    }
}
