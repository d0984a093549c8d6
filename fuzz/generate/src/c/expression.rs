//! Expressions that have no effects and are defined whatever the variables hold.
//!
//! The text for a type has a value of that type, has that type once promoted, and binds as tightly
//! as a cast. A guard repeats only leaves, so the text stays short.

use super::function::FunctionState;
use super::scalar::Scalar::{self, Bool, F32, I16, I32, I64, U8, U16, U32};
use super::{Writer, odds};
use crate::Feature;

/// The kind of constant that an expression must be (C17 6.6).
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Constancy {
    #[default]
    None,
    Arithmetic,
    Integer,
}

#[derive(Clone, Copy)]
pub enum IntegerForm {
    Bitwise,
    Arithmetic,
    Division,
    Shift,
    Truth,
    Conversion,
    Unary,
    Choice,
    Builtin,
    /// An operation, and the same with its operands swapped.
    Mirror,
    /// An operation on operands of any two types.
    Mixed,
}

#[derive(Clone, Copy)]
pub enum FloatForm {
    Sum,
    Product,
    Conversion,
    Unary,
    Choice,
    /// An operation that may be the identity, on a value that may be `-0.0`.
    Identity,
    /// A sum with an integer or a narrower float.
    Mixed,
}

#[derive(Clone, Copy)]
pub enum Condition {
    Comparison,
    Bit,
    Logical,
    Negation,
    Nonzero,
    Range,
    /// A comparison or a logical operation on operands of any two types.
    Mixed,
}

/// Brings the result of arithmetic on promoted operands back into the type.
fn narrowed(ty: Scalar, text: String) -> String {
    if ty.is_narrow() {
        format!("({ty}){text}")
    } else {
        text
    }
}

impl Writer<'_, '_> {
    pub fn any_expression(&mut self, ty: Scalar) -> String {
        let depth = self.dice.within(odds::EXPRESSION_DEPTH);
        self.expression(ty, depth)
    }

    pub fn constant_expression(&mut self, ty: Scalar, constancy: Constancy) -> String {
        let depth = self.dice.within(odds::CONSTANT_DEPTH);
        self.apart(FunctionState::constant(constancy), |writer| {
            writer.expression(ty, depth)
        })
    }

    pub fn operand(&mut self, ty: Scalar) -> String {
        let depth = self.dice.pick(&[0, 0, 0, 1]);
        self.expression(ty, depth)
    }

    pub fn leaf(&mut self, ty: Scalar) -> String {
        if self.dice.chance(self.state.constant_leaves) {
            self.constant(ty)
        } else {
            self.variable(ty)
        }
    }

    /// A value that is known only at run time, if there is any.
    pub fn variable(&mut self, ty: Scalar) -> String {
        if !self.dice.chance(odds::CONVERTED_LEAF)
            && let Some(place) = self.pick_lvalue(|it| it.scalar() == Some(ty))
        {
            return self.read(&place);
        }
        match self.pick_lvalue(|it| {
            it.scalar()
                .is_some_and(|from| ty.is_float() || !from.is_float())
        }) {
            Some(place) if place.scalar() == Some(ty) => self.read(&place),
            Some(place) => format!("({ty}){}", self.read(&place)),
            None => self.constant(ty),
        }
    }

    pub fn expression(&mut self, ty: Scalar, depth: usize) -> String {
        match depth {
            _ if depth == 0 || self.dice.chance(odds::EARLY_LEAF) => self.leaf(ty),
            _ if ty == Bool => self.condition(depth - 1),
            _ if ty.is_float() => self.float(ty, depth - 1),
            _ => self.integer(ty, depth - 1),
        }
    }

    fn integer(&mut self, ty: Scalar, depth: usize) -> String {
        match self.dice.weighted(odds::INTEGER_FORMS) {
            IntegerForm::Bitwise => {
                let op = self.dice.pick(&["^", "&", "|"]);
                format!(
                    "({} {op} {})",
                    self.expression(ty, depth),
                    self.expression(ty, depth)
                )
            }
            IntegerForm::Arithmetic => self.arithmetic(ty, depth),
            IntegerForm::Division => narrowed(ty, self.division(ty, depth)),
            IntegerForm::Shift => self.shift(ty, depth),
            IntegerForm::Truth => format!("({ty}){}", self.condition(depth)),
            IntegerForm::Conversion => self.conversion(ty, depth),
            IntegerForm::Unary => match (self.dice.pick(&["~", "-"]), self.expression(ty, depth)) {
                ("-", value) if ty.is_signed() => format!("({ty})-({}){value}", ty.unsigned()),
                (op, value) => narrowed(ty, format!("({op}{value})")),
            },
            IntegerForm::Choice => self.choice(ty, depth),
            IntegerForm::Builtin if self.has(Feature::Builtins) => {
                format!("({ty}){}", self.builtin(depth))
            }
            IntegerForm::Builtin | IntegerForm::Mixed => {
                format!("({ty}){}", self.mixed_operation(depth))
            }
            IntegerForm::Mirror => {
                let a = self.variable(ty.unsigned());
                let b = self.variable(ty.unsigned());
                let op = self.dice.pick(&["-", "-", "*", "<"]);
                format!("({ty})(({a} {op} {b}) & ~({b} {op} {a}))")
            }
        }
    }

    fn choice(&mut self, ty: Scalar, depth: usize) -> String {
        format!(
            "({} ? {} : {})",
            self.condition(0),
            self.expression(ty, depth),
            self.expression(ty, depth)
        )
    }

    fn arithmetic(&mut self, ty: Scalar, depth: usize) -> String {
        let op = self.dice.pick(&["+", "-", "*"]);
        let a = self.expression(ty, depth);
        let b = self.expression(ty, depth);
        let fits_int = ty.is_narrow() && (ty, op) != (U16, "*");
        if ty.wraps() || fits_int {
            narrowed(ty, format!("({a} {op} {b})"))
        } else if !ty.is_signed() || !self.dice.chance(odds::SIGNED_OPERATION) {
            format!("({ty})(({0}){a} {op} ({0}){b})", ty.unsigned())
        } else if op == "*" {
            let half = match ty.bits() {
                128 => I64,
                64 => I32,
                _ => I16,
            };
            format!("(({ty})({half}){a} * ({half}){b})")
        } else {
            format!("(({a} >> 1) {op} ({b} >> 1))")
        }
    }

    fn division(&mut self, ty: Scalar, depth: usize) -> String {
        let op = self.dice.pick(&["/", "%"]);
        if self.dice.chance(odds::CONSTANT_OPERAND) {
            let power = 1 << self.dice.below(ty.bits() - 1);
            let any = ty.integer_value(&mut self.dice);
            let divisor = self.dice.pick(&[power, any]);
            let divisor = if matches!(ty.wrap(divisor), 0 | -1) {
                3
            } else {
                divisor
            };
            return format!(
                "({} {op} {})",
                self.expression(ty, depth),
                ty.literal(divisor)
            );
        }
        let divisor = self.variable(ty);
        if !ty.is_signed() || ty.is_narrow() {
            return format!(
                "({divisor} ? {} {op} {divisor} : 1)",
                self.expression(ty, depth)
            );
        }
        let a = self.leaf(ty);
        let least = ty.literal(ty.least());
        format!(
            "({divisor} == 0 || ({a} == {least} && {divisor} == -1) ? {a} : {a} {op} {divisor})"
        )
    }

    fn shift(&mut self, ty: Scalar, depth: usize) -> String {
        let unsigned = ty.unsigned();
        let mask = unsigned.bits() - 1;
        let count = if self.dice.chance(odds::CONSTANT_OPERAND) {
            let any = self.dice.within(0..=mask);
            self.dice
                .pick(&[any, any, 1, mask, mask / 2 + 1])
                .to_string()
        } else {
            let count_type = self.dice.pick(&[I32, U8, U32, I64]);
            format!("({} & {mask})", self.variable(count_type))
        };
        match self.dice.below(5) {
            0..=2 => format!("({} >> {count})", self.expression(ty, depth)),
            3 => format!(
                "({ty})(({unsigned}){} << {count})",
                self.expression(ty, depth)
            ),
            _ => format!(
                "({ty})({0} << {count} | {0} >> (-{count} & {mask}))",
                self.variable(unsigned)
            ),
        }
    }

    fn conversion(&mut self, to: Scalar, depth: usize) -> String {
        let from = self.scalar_type();
        if !from.is_float() || to.is_float() {
            return format!("({to}){}", self.expression(from, depth));
        }
        // Each bound is a power of two, so it is exact. Only the greatest is beyond a `float`.
        let value = self.variable(from);
        let magnitude = to.bits() - usize::from(to.is_signed());
        let limit = format!(
            "0x1p{magnitude}{}",
            if magnitude == 128 && from == F32 {
                ""
            } else {
                from.float_suffix()
            }
        );
        let lower = if to.is_signed() {
            format!(">= -{limit}")
        } else {
            "> -1".into()
        };
        format!(
            "({value} {lower} && {value} < {limit} ? ({to}){value} : {})",
            self.leaf(to)
        )
    }

    fn float(&mut self, ty: Scalar, depth: usize) -> String {
        let suffix = ty.float_suffix();
        match self.dice.weighted(odds::FLOAT_FORMS) {
            FloatForm::Sum => self.sum(ty, ty, depth),
            FloatForm::Mixed => {
                let other = self.any_scalar_type();
                let is_wider = other.is_float() && other.bits() > ty.bits();
                self.sum(ty, if is_wider { ty } else { other }, depth)
            }
            FloatForm::Product => {
                let op = self.dice.pick(&["*", "/"]);
                let product = format!(
                    "{} {op} {}",
                    self.expression(ty, depth),
                    self.expression(ty, depth)
                );
                self.rounded(ty, &product)
            }
            FloatForm::Conversion => self.conversion(ty, depth),
            FloatForm::Unary => {
                let value = self.expression(ty, depth);
                // gcc 12 does not fold the builtin if its operand divides by zero.
                let may_call = self.state.constancy == Constancy::None;
                if may_call && self.uses(Feature::FloatBuiltins, odds::ABSOLUTE_VALUE) {
                    format!("__builtin_fabs{suffix}({value})")
                } else {
                    format!("(-{value})")
                }
            }
            FloatForm::Choice => self.choice(ty, depth),
            FloatForm::Identity => {
                let condition = self.condition(0);
                let value = self.variable(ty);
                let operation = self.dice.pick(&["+ 0.0", "+ 0.0", "- 0.0", "* 1.0"]);
                format!("(({condition} ? {value} : -0.0{suffix}) {operation}{suffix})")
            }
        }
    }

    /// One operand is opaque, because gcc 12 folds `0.0 - (double)i` and its like to a negation,
    /// which is wrong for 0.
    fn sum(&mut self, ty: Scalar, other: Scalar, depth: usize) -> String {
        let opaque = match self.pick_lvalue(|it| it.scalar() == Some(ty)) {
            Some(place) => self.read(&place),
            None => {
                let value = self.expression(ty, depth);
                self.rounded(ty, &value)
            }
        };
        let op = self.dice.pick(&["+", "-"]);
        let other = self.expression(other, depth);
        if self.dice.pick(&[true, false]) {
            format!("({opaque} {op} {other})")
        } else {
            format!("({other} {op} {opaque})")
        }
    }

    fn rounded(&mut self, ty: Scalar, value: &str) -> String {
        if self.state.constancy != Constancy::None {
            return format!("({value})");
        }
        let name = format!("rounded{}", ty.bits());
        self.require(format!(
            "static {ty} {name}({ty} x) {{ volatile {ty} y = x; return y; }}"
        ));
        format!("{name}({value})")
    }

    /// An `int` that is 0 or 1, in parentheses.
    pub fn condition(&mut self, depth: usize) -> String {
        let ty = self.scalar_type();
        match self.dice.weighted(odds::CONDITIONS) {
            Condition::Comparison => {
                let op = self
                    .dice
                    .pick(&["<", "<=", ">", ">=", "<", "<=", ">", ">=", "==", "!="]);
                let left = if depth == 0 {
                    self.variable(ty)
                } else {
                    self.expression(ty, depth)
                };
                format!("({left} {op} {})", self.expression(ty, depth))
            }
            Condition::Bit => format!(
                "(({} & {}) != 0)",
                self.variable(U32),
                1 << self.dice.below(4)
            ),
            Condition::Range => self.range(),
            Condition::Mixed => self.mixed_condition(depth),
            Condition::Logical if depth > 0 => {
                let op = self.dice.pick(&["&&", "||"]);
                format!(
                    "({} {op} {})",
                    self.condition(depth - 1),
                    self.condition(depth - 1)
                )
            }
            Condition::Negation if depth > 0 => format!("(!{})", self.condition(depth - 1)),
            _ => format!("({}{})", self.dice.pick(&["!", "!!"]), self.variable(ty)),
        }
    }
}
