//! Assignments, compound assignments, increments and decrements (C17 6.5.16), and their values.

use super::data::{Lvalue, LvalueKind};
use super::scalar::Scalar::{self, U64};
use super::{Writer, odds};

/// An expression that changes one scalar.
struct Update {
    /// What must hold for it to be defined.
    guard: Option<String>,
    text: String,
    ty: Scalar,
}

impl Update {
    /// As an expression that is always defined, and binds as tightly as a cast.
    fn value(&self) -> String {
        let Update { guard, text, ty } = self;
        match guard {
            Some(guard) => format!("({guard} ? ({ty})({text}) : 0)"),
            None => format!("({ty})({text})"),
        }
    }
}

/// The test that an integer is within a magnitude, unless it always is.
fn bound(place: &Lvalue, target: &str, ty: Scalar, magnitude: usize) -> Option<String> {
    (place.precision(ty).magnitude() > magnitude).then(|| {
        let limit = ty.literal(1 << magnitude);
        if ty.is_signed() {
            format!("{target} < {limit} && {target} > -{limit}")
        } else {
            format!("{target} < {limit}")
        }
    })
}

impl Writer<'_, '_> {
    pub fn assign(&mut self) {
        if let Some(place) = self.pick_lvalue(|it| it.kind != LvalueKind::ReadOnly) {
            self.assign_to(&place);
        }
    }

    pub fn assign_to(&mut self, place: &Lvalue) {
        let Some(ty) = place.scalar() else {
            let value = self.value(place.ty);
            return self.line(format!("{} = {value};", place.text));
        };
        let update = self.update(place, ty);
        if self.dice.chance(odds::ASSIGNMENT_VALUE) {
            let word = self.word(ty, &update.value());
            return self.observe(&[word]);
        }
        match update.guard {
            Some(guard) => self.line(format!("if ({guard}) {};", update.text)),
            None => self.line(format!("{};", update.text)),
        }
    }

    /// Two updates, between which an operator puts a sequence point.
    pub fn sequenced_updates(&mut self) {
        let [Some(first), Some(second)] = [(); 2].map(|()| self.any_update()) else {
            return;
        };
        let [a, b] = [first.value(), second.value()];
        let (truth, text) = match self.dice.pick(&["&&", "||", ",", "?"]) {
            "?" => ("!", format!("{} ? {a} : {b}", self.condition(0))),
            operator => ("!!", format!("{a} {operator} {b}")),
        };
        match self.dice.below(3) {
            0 => self.line(format!("{text};")),
            1 => self.line(format!("if ({text}) sum++;")),
            _ => self.observe(&[format!("({U64}){truth}({text})")]),
        }
    }

    fn any_update(&mut self) -> Option<Update> {
        let place =
            self.pick_lvalue(|it| it.kind != LvalueKind::ReadOnly && it.scalar().is_some())?;
        Some(self.update(&place, place.scalar()?))
    }

    fn update(&mut self, place: &Lvalue, ty: Scalar) -> Update {
        let target = self.lvalue_text(place);
        let operator = if !self.dice.chance(odds::COMPOUND_ASSIGNMENT) {
            ""
        } else if ty.is_float() {
            self.dice.pick(&["+", "-", "/", "++", "--"])
        } else if place.is_long_bit_field() {
            self.dice.pick(&["^", "&", "|", "+", "-", "*"])
        } else {
            self.dice.weighted(odds::COMPOUND_OPERATORS)
        };
        if let "++" | "--" = operator {
            return self.step(place, &target, ty, operator);
        }
        let (guard, value) = match operator {
            "" => (None, self.any_expression(ty)),
            _ if ty.is_float() => (None, self.assignable(ty)),
            // Whatever type the field is promoted to, these operators then give the same low bits.
            _ if place.is_long_bit_field() => (None, self.operand(ty.unsigned())),
            _ => self.integer_operand(place, &target, ty, operator),
        };
        let text = format!("{target} {operator}= {value}");
        Update { guard, text, ty }
    }

    fn step(&mut self, place: &Lvalue, target: &str, ty: Scalar, operator: &str) -> Update {
        let may_overflow = ty.is_signed() && place.precision(ty).bits >= 32;
        let limit = if operator == "++" {
            ty.least().wrapping_sub(1)
        } else {
            ty.least()
        };
        let guard = may_overflow.then(|| format!("{target} != {}", ty.literal(limit)));
        let text = if self.dice.pick(&[true, false]) {
            format!("{target}{operator}")
        } else {
            format!("{operator}{target}")
        };
        Update { guard, text, ty }
    }

    /// The guard and the right operand of a compound assignment to an integer.
    fn integer_operand(
        &mut self,
        place: &Lvalue,
        target: &str,
        ty: Scalar,
        operator: &str,
    ) -> (Option<String>, String) {
        let left = place.precision(ty);
        if matches!(operator, "*" | "/")
            && left.magnitude() < 128
            && self.dice.chance(odds::FLOAT_FACTOR)
            && let Some(float) = self.float_type()
        {
            // The target is finite as a float, and the result is nearer to zero, so it fits.
            let factor = if operator == "*" { "0.75" } else { "1.5" };
            return (None, format!("{factor}{}", float.float_suffix()));
        }
        let depth = self.dice.below(2);
        let right = self.any_integer(depth);
        if operator == "<<" && left.promoted().is_signed {
            let guard = (left.bits > 16 || left.is_signed)
                .then(|| format!("{target} >= 0 && {target} < 65536"));
            return (guard, format!("({} & 15)", right.text));
        }
        let magnitude = left.common(right.precision).safe_magnitude(operator);
        let guard = bound(place, target, ty, magnitude);
        (guard, right.right_of(operator, left))
    }
}
