//! Operations on operands of different types, with no cast to hide the promotions and the usual
//! arithmetic conversions.

use super::data::{Lvalue, LvalueKind};
use super::scalar::{Precision, Scalar};
use super::{Writer, odds};

/// An integer expression that binds as tightly as a cast.
pub struct Integer {
    pub text: String,
    pub precision: Precision,
}

impl Integer {
    /// Shifted down, if need be, to this magnitude. Its promoted type stays.
    pub fn within(&self, magnitude: usize) -> String {
        match self.precision.magnitude().saturating_sub(magnitude) {
            0 => self.text.clone(),
            excess => format!("({} >> {excess})", self.text),
        }
    }

    /// What it must become to be defined on the right of the operator.
    pub fn right_of(&self, operator: &str, left: Precision) -> String {
        let text = &self.text;
        match operator {
            // It is neither 0 nor -1.
            "/" | "%" => format!("({text} & ~1 | 2)"),
            "<<" | ">>" => format!("({text} & {})", left.promoted().bits - 1),
            _ => self.within(left.common(self.precision).safe_magnitude(operator)),
        }
    }
}

impl Writer<'_, '_> {
    /// Of any integer type. It is often a bare variable or bit-field.
    pub fn any_integer(&mut self, depth: usize) -> Integer {
        let suits =
            |it: &Lvalue| it.scalar().is_some_and(|ty| !ty.is_float()) && !it.is_long_bit_field();
        if self.dice.chance(odds::BARE_OPERAND)
            && let Some(place) = self.pick_lvalue(suits)
            && let Some(ty) = place.scalar()
        {
            return Integer {
                text: self.lvalue_text(&place),
                precision: place.precision(ty),
            };
        }
        let ty = self.integer_type();
        Integer {
            text: self.expression(ty, depth),
            precision: ty.precision(),
        }
    }

    /// It has some integer type.
    pub fn mixed_operation(&mut self, depth: usize) -> String {
        let left = self.any_integer(depth);
        let right = self.any_integer(depth);
        let operator = self.dice.weighted(odds::MIXED_OPERATORS);
        if operator == "?" {
            return format!("({} ? {} : {})", self.condition(0), left.text, right.text);
        }
        let common = left.precision.common(right.precision);
        let first = left.within(common.safe_magnitude(operator));
        format!(
            "({first} {operator} {})",
            right.right_of(operator, left.precision)
        )
    }

    pub fn mixed_condition(&mut self, depth: usize) -> String {
        let [left, right] = [(); 2].map(|()| match self.any_scalar_type() {
            ty if ty.is_float() => self.expression(ty, depth),
            _ => self.any_integer(depth).text,
        });
        let operator = self
            .dice
            .pick(&["<", "<=", ">", ">=", "==", "!=", "&&", "||"]);
        format!("({left} {operator} {right})")
    }

    /// An operand of the type, or one that assignment converts to it whatever its value.
    pub fn assignable(&mut self, to: Scalar) -> String {
        if !self.dice.chance(odds::IMPLICIT_CONVERSION) {
            return self.operand(to);
        }
        let takes_floats = to.is_float() || to == Scalar::Bool;
        let suits = |it: &Lvalue| it.kind == LvalueKind::Plain && it.scalar().is_some();
        match takes_floats.then(|| self.pick_lvalue(suits)).flatten() {
            Some(place) => place.text,
            None => self.any_integer(0).text,
        }
    }
}
