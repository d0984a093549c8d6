//! The arithmetic types, and the conversions between them (C17 6.3.1).

use crate::Feature;
use Scalar::*;
use strum::{Display, EnumString};

/// It displays and parses as C spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
pub enum Scalar {
    #[strum(serialize = "_Bool")]
    Bool,
    #[strum(serialize = "char")]
    Char,
    #[strum(serialize = "signed char")]
    I8,
    #[strum(serialize = "unsigned char")]
    U8,
    #[strum(serialize = "short")]
    I16,
    #[strum(serialize = "unsigned short")]
    U16,
    #[strum(serialize = "int")]
    I32,
    #[strum(serialize = "unsigned")]
    U32,
    #[strum(serialize = "enum sign")]
    SignedEnum,
    #[strum(serialize = "enum bit")]
    UnsignedEnum,
    #[strum(serialize = "long")]
    I64,
    #[strum(serialize = "unsigned long")]
    U64,
    #[strum(serialize = "long long")]
    LongLong,
    #[strum(serialize = "unsigned long long")]
    UnsignedLongLong,
    #[strum(serialize = "__int128")]
    I128,
    #[strum(serialize = "unsigned __int128")]
    U128,
    #[strum(serialize = "float")]
    F32,
    #[strum(serialize = "double")]
    F64,
    #[strum(serialize = "long double")]
    F128,
}

/// The values that an integer type or a bit-field holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Precision {
    pub bits: usize,
    pub is_signed: bool,
}

impl Precision {
    /// No value is further from zero than two to this power.
    pub fn magnitude(self) -> usize {
        self.bits - usize::from(self.is_signed)
    }

    pub fn promoted(self) -> Precision {
        if self.bits < 32 {
            I32.precision()
        } else {
            self
        }
    }

    /// That of the usual arithmetic conversions.
    pub fn common(self, other: Precision) -> Precision {
        std::cmp::max_by_key(self.promoted(), other.promoted(), |it| it.magnitude())
    }

    /// The magnitude of operands on which `+`, `-` or `*` cannot overflow it.
    pub fn safe_magnitude(self, operator: &str) -> usize {
        match operator {
            "+" | "-" if self.is_signed => self.magnitude() - 1,
            "*" if self.is_signed => self.magnitude() / 2,
            _ => self.bits,
        }
    }
}

impl Scalar {
    pub fn bits(self) -> usize {
        match self {
            Bool => 1,
            Char | I8 | U8 => 8,
            I16 | U16 => 16,
            I32 | U32 | SignedEnum | UnsignedEnum | F32 => 32,
            I64 | U64 | LongLong | UnsignedLongLong | F64 => 64,
            I128 | U128 | F128 => 128,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64 | F128)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | SignedEnum | I64 | LongLong | I128)
    }

    pub fn precision(self) -> Precision {
        Precision {
            bits: self.bits(),
            is_signed: self.is_signed(),
        }
    }

    /// Whether it is an integer whose arithmetic is modular.
    pub fn wraps(self) -> bool {
        !self.is_float() && !self.is_signed() && !self.is_narrow()
    }

    pub fn feature(self) -> Option<Feature> {
        match self {
            I128 | U128 => Some(Feature::Int128),
            F32 | F64 => Some(Feature::Floats),
            F128 => Some(Feature::LongDouble),
            _ => None,
        }
    }

    /// What must come before its name is used.
    pub fn definition(self) -> Option<&'static str> {
        match self {
            SignedEnum => Some("enum sign { MINUS = -1, PLUS = 1 };"),
            UnsignedEnum => Some("enum bit { CLEAR, SET };"),
            _ => None,
        }
    }

    /// Whether it is promoted to `int`.
    pub fn is_narrow(self) -> bool {
        self.bits() < 32
    }

    /// The unsigned type of its promoted width.
    pub fn unsigned(self) -> Scalar {
        match self.bits() {
            _ if matches!(self, LongLong | UnsignedLongLong) => UnsignedLongLong,
            128 => U128,
            64 => U64,
            _ => U32,
        }
    }

    /// The type that it has as a variadic argument.
    pub fn promoted(self) -> Scalar {
        match self {
            F32 => F64,
            _ if self.is_narrow() => I32,
            _ => self,
        }
    }

    /// The bit pattern of its least value. One less is its greatest.
    pub fn least(self) -> u128 {
        if self.is_signed() {
            1 << (self.bits() - 1)
        } else {
            0
        }
    }

    /// The low bits, extended as the type extends them.
    pub fn wrap(self, value: u128) -> i128 {
        let spare = 128 - self.bits();
        if self.is_signed() {
            (value << spare) as i128 >> spare
        } else {
            (value << spare >> spare) as i128
        }
    }

    /// An integer constant of the promoted type.
    pub fn literal(self, value: u128) -> String {
        let value = self.wrap(value);
        let suffix = match self {
            I128 | U128 => {
                return format!(
                    "({self})(({U128}){:#x}UL << 64 | {:#x}UL)",
                    (value >> 64) as u64,
                    value as u64
                );
            }
            U32 | UnsignedEnum => "U",
            I64 => "L",
            U64 => "UL",
            LongLong => "LL",
            UnsignedLongLong => "ULL",
            _ => "",
        };
        match value {
            ..0 if value == self.wrap(self.least()) && !self.is_narrow() => {
                format!("({}{suffix} - 1)", value + 1)
            }
            ..0 => format!("({value}{suffix})"),
            0x10000.. => format!("{value:#x}{suffix}"),
            _ => format!("{value}{suffix}"),
        }
    }

    pub fn float_suffix(self) -> &'static str {
        match self {
            F32 => "f",
            F128 => "l",
            _ => "",
        }
    }
}
