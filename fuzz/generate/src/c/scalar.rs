//! The arithmetic types, and constants at their edges.

use super::odds;
use crate::Dice;
use Scalar::{Bool, F32, F64, F128, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    I128,
    U128,
    F32,
    F64,
    F128,
}

#[derive(Clone, Copy)]
pub enum Constant {
    Small,
    Limit,
    NearPowerOfTwo,
    Random,
}

impl Scalar {
    pub fn bits(self) -> usize {
        match self {
            Bool => 1,
            I8 | U8 => 8,
            I16 | U16 => 16,
            I32 | U32 | F32 => 32,
            I64 | U64 | F64 => 64,
            I128 | U128 | F128 => 128,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64 | F128)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64 | I128)
    }

    /// Whether it is promoted to `int`.
    pub fn is_narrow(self) -> bool {
        self.bits() < 32
    }

    /// The unsigned type of its promoted width.
    pub fn unsigned(self) -> Scalar {
        match self.bits() {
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
            U32 => "U",
            I64 => "L",
            U64 => "UL",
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

    pub fn integer_value(self, dice: &mut Dice) -> u128 {
        let nudge = |dice: &mut Dice| dice.pick(&[0, u128::MAX, 1]);
        match dice.weighted(odds::CONSTANTS) {
            Constant::Small => dice.pick(&[0, 1, -1, 2, 3, -2, 5, 7, 8, 10, -7, 100i128]) as u128,
            Constant::Limit => {
                (dice.pick(&[1u128 << (self.bits() - 1), 0])).wrapping_add(nudge(dice))
            }
            Constant::NearPowerOfTwo => {
                // 11 and 12 are the edges of an immediate operand.
                let anywhere = dice.below(self.bits());
                let power = 1u128
                    << (dice.pick(&[anywhere, anywhere, 7, 8, 11, 12, 15, 16, 31, 32])
                        % self.bits());
                dice.pick(&[power, power.wrapping_neg()])
                    .wrapping_add(nudge(dice))
            }
            Constant::Random => u128::from(dice.bits()).wrapping_mul(1 << 64 | 1),
        }
    }

    pub fn constant(self, dice: &mut Dice) -> String {
        if self.is_float() {
            self.float_constant(dice)
        } else {
            self.literal(self.integer_value(dice))
        }
    }

    pub fn float_suffix(self) -> &'static str {
        match self {
            F32 => "f",
            F128 => "l",
            _ => "",
        }
    }

    fn float_constant(self, dice: &mut Dice) -> String {
        let suffix = self.float_suffix();
        let (greatest, least) = match self {
            F32 => ("0x1.fffffep127", "0x1p-149"),
            F64 => ("0x1.fffffffffffffp1023", "0x1p-1074"),
            _ => ("0x1.ffffffffffffffffffffffffffffp16383", "0x1p-16494"),
        };
        let magnitude = match dice.weighted(odds::CONSTANTS) {
            Constant::Small => format!(
                "{}{suffix}",
                dice.pick(&["0.0", "0.0", "1.0", "0.5", "2.5", "0.1", "100.75"])
            ),
            Constant::Limit => match dice.below(6) {
                0 => format!("0.0{suffix}"),
                1 => format!("__builtin_inf{suffix}()"),
                2 | 3 => format!("__builtin_nan{suffix}(\"\")"),
                _ => format!("{}{suffix}", dice.pick(&[greatest, least])),
            },
            Constant::NearPowerOfTwo => {
                let digits = dice.pick(&["1", "0.ffffff", "0.fffffffffffff8", "1.000002", "1.8"]);
                format!(
                    "0x{digits}p{}{suffix}",
                    dice.pick(&[7, 8, 15, 16, 24, 31, 32, 53, 63, 64])
                )
            }
            Constant::Random => format!(
                "0x1.{:x}p{}{suffix}",
                dice.bits(),
                dice.below(48) as i32 - 8
            ),
        };
        if dice.pick(&[false, true]) {
            format!("(-{magnitude})")
        } else {
            magnitude
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Bool => "_Bool",
            I8 => "signed char",
            U8 => "unsigned char",
            I16 => "short",
            U16 => "unsigned short",
            I32 => "int",
            U32 => "unsigned",
            I64 => "long",
            U64 => "unsigned long",
            I128 => "__int128",
            U128 => "unsigned __int128",
            F32 => "float",
            F64 => "double",
            F128 => "long double",
        })
    }
}
