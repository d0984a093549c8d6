//! Constants at the edges of their types.

use super::scalar::Scalar::{self, F32, F64};
use super::{Writer, odds};
use crate::{Dice, Feature};

#[derive(Clone, Copy)]
pub enum Constant {
    Small,
    Limit,
    NearPowerOfTwo,
    Random,
}

impl Writer<'_, '_> {
    pub fn constant(&mut self, ty: Scalar) -> String {
        if ty.is_float() {
            let has_builtins = self.has(Feature::FloatBuiltins);
            ty.float_constant(&mut self.dice, has_builtins)
        } else {
            ty.literal(ty.integer_value(&mut self.dice))
        }
    }
}

impl Scalar {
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

    fn float_constant(self, dice: &mut Dice, has_builtins: bool) -> String {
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
                1 if has_builtins => format!("__builtin_inf{suffix}()"),
                2 | 3 if has_builtins => format!("__builtin_nan{suffix}(\"\")"),
                1 => format!("(1 / 0.0{suffix})"),
                2 | 3 => format!("(0 / 0.0{suffix})"),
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
