//! A choice between two integers that gives the lesser or the greater.

use vouch_ir::{Cond, Operand};

/// Which of two values is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extremum {
    /// Otherwise it is the minimum.
    pub is_maximum: bool,
    /// The order in which they are compared.
    pub is_signed: bool,
}

impl Extremum {
    /// What `left cond right ? yes : no` is of `yes` and `no`, if it is either.
    pub fn of(
        cond: Cond,
        [left, right]: [Operand; 2],
        [yes, no]: [Operand; 2],
    ) -> Option<Extremum> {
        let (is_signed, is_strict) = match cond {
            Cond::Slt => (true, true),
            Cond::Sle => (true, false),
            Cond::Ult => (false, true),
            Cond::Ule => (false, false),
            _ => return None,
        };
        let number = |operand: Operand| match operand {
            Operand::Const(_, bits) if !is_signed => Some(i128::from(bits)),
            _ => operand.as_signed().map(i128::from),
        };
        // `x < 256` is `x <= 255`, so either constant may be the one that is chosen.
        let stands_for = |compared: Operand, chosen: Operand, step: i128| {
            compared == chosen
                || number(compared)
                    .zip(number(chosen))
                    .is_some_and(|(a, b)| a + step == b)
        };
        let step = if is_strict { 1 } else { -1 };
        let is_choice = |lesser: Operand, greater: Operand| {
            (left == lesser && stands_for(right, greater, -step))
                || (right == greater && stands_for(left, lesser, step))
        };
        let is_maximum = is_choice(no, yes);
        (is_maximum || is_choice(yes, no)).then_some(Extremum {
            is_maximum,
            is_signed,
        })
    }
}
