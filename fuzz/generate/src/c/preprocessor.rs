//! Random conditions for `#if` (C17 6.10.1), and random macros (C17 6.10.3).

use super::scalar::Scalar::{I64, U64};
use super::{Writer, odds};

/// An expression of `#if`, with its value. Knowing the value keeps it defined, and lets a test of
/// equality observe all of it.
struct Term {
    text: String,
    bits: u64,
    is_signed: bool,
    /// That of its outermost operator.
    precedence: usize,
}

/// The binary operators, loosest first.
const OPERATORS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const PRIMARY: usize = OPERATORS.len();

impl Term {
    fn primary(text: String, bits: u64, is_signed: bool) -> Term {
        Term {
            text,
            bits,
            is_signed,
            precedence: PRIMARY,
        }
    }

    /// With parentheses only if an operator of this precedence needs them.
    fn operand(&self, precedence: usize) -> String {
        if self.precedence < precedence {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    fn value(&self, is_signed: bool) -> i128 {
        if is_signed {
            (self.bits as i64).into()
        } else {
            self.bits.into()
        }
    }

    /// The value and its signedness, unless the operation is undefined.
    fn apply(&self, operator: &str, right: &Term) -> Option<(u64, bool)> {
        let is_shift = matches!(operator, "<<" | ">>");
        let is_signed = self.is_signed && (is_shift || right.is_signed);
        let a = self.value(is_signed);
        let b = right.value(is_signed);
        let truth = |holds: bool| Some((holds.into(), true));
        let exact = match operator {
            "||" => return truth(a != 0 || b != 0),
            "&&" => return truth(a != 0 && b != 0),
            "==" => return truth(a == b),
            "!=" => return truth(a != b),
            "<" => return truth(a < b),
            "<=" => return truth(a <= b),
            ">" => return truth(a > b),
            ">=" => return truth(a >= b),
            "|" => a | b,
            "^" => a ^ b,
            "&" => a & b,
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" | "%" if b == 0 || b == -1 => return None,
            "/" => a / b,
            "%" => a % b,
            "<<" if a >= 0 && right.bits < 64 => a << b,
            ">>" if right.bits < 64 => a >> b,
            _ => return None,
        };
        (!is_signed || i64::try_from(exact).is_ok()).then_some((exact as u64, is_signed))
    }
}

impl Writer<'_, '_> {
    /// A condition that holds if an expression has the value and the signedness that it should.
    pub fn preprocessor_condition(&mut self) -> String {
        let Term {
            text,
            bits,
            is_signed,
            ..
        } = self.term(odds::CONDITION_DEPTH);
        let sign = if is_signed { "<" } else { ">" };
        format!("({text}) == {bits:#x}u && (0 ? ({text}) : -1) {sign} 0")
    }

    fn term(&mut self, depth: usize) -> Term {
        if depth == 0 {
            return self.primary_term();
        }
        let left = self.term(depth - 1);
        let right_depth = self.dice.below(depth);
        let right = self.term(right_depth);
        let precedence = self.dice.below(PRIMARY + 3);
        let Some(operators) = OPERATORS.get(precedence) else {
            return self.unary_or_conditional(left, right);
        };
        let operator = self.dice.pick(operators);
        let Some((bits, is_signed)) = left.apply(operator, &right) else {
            // What is not evaluated need not be defined.
            let text = format!(
                "(1 || {} {operator} {})",
                left.operand(PRIMARY),
                right.operand(PRIMARY)
            );
            return Term::primary(text, 1, true);
        };
        let text = format!(
            "{} {operator} {}",
            left.operand(precedence),
            right.operand(precedence + 1)
        );
        Term {
            text,
            bits,
            is_signed,
            precedence,
        }
    }

    fn unary_or_conditional(&mut self, first: Term, second: Term) -> Term {
        let operator = self.dice.pick(&["~", "!", "-", "+", "?", "?"]);
        let text = format!("{operator} {}", first.operand(PRIMARY));
        match operator {
            "~" => Term::primary(text, !first.bits, first.is_signed),
            "!" => Term::primary(text, (first.bits == 0).into(), true),
            "-" if first.bits != 1 << 63 => {
                Term::primary(text, first.bits.wrapping_neg(), first.is_signed)
            }
            "+" => Term::primary(text, first.bits, first.is_signed),
            _ => {
                let test = self.primary_term();
                let text = format!("({} ? {} : {})", test.text, first.text, second.text);
                let bits = if test.bits != 0 {
                    first.bits
                } else {
                    second.bits
                };
                Term::primary(text, bits, first.is_signed && second.is_signed)
            }
        }
    }

    fn primary_term(&mut self) -> Term {
        let ty = self.dice.pick(&[I64, I64, U64]);
        let value = ty.integer_value(&mut self.dice);
        let small = self.dice.below(64) as u64;
        let named = self.dice.pick(&[
            ("defined __LINE__", 1),
            ("defined(UNDEFINED)", 0),
            ("UNDEFINED", 0),
            ("0xffffffff", 0xffff_ffff),
            ("017", 15),
        ]);
        match self.dice.below(5) {
            0 => Term::primary(small.to_string(), small, true),
            1 => Term::primary(named.0.into(), named.1, true),
            _ => Term::primary(ty.literal(value), value as u64, ty.is_signed()),
        }
    }

    /// Defines macros that call one another and themselves, and returns a use of them.
    pub fn define_macros(&mut self) -> String {
        let names = [(); 3].map(|()| self.name("M"));
        let [object, functions @ ..] = &names;
        let body = self.tokens(&names, &[], 1);
        self.line(format!("#define {object} {body}"));
        for (name, (last, spelling)) in functions.iter().zip([("y", "y"), ("...", "__VA_ARGS__")]) {
            let body = self.tokens(&names, &["x", spelling], 1);
            self.line(format!("#define {name}(x, {last}) {body}"));
        }
        let callee = self.dice.pick(functions);
        format!(
            "{callee}({}, {})",
            self.tokens(&names, &[], 1),
            self.tokens(&names, &[], 0)
        )
    }

    /// They start with a word or a number, if with anything, so pasting after a word is valid. A
    /// function-like macro is only named in a whole call, since what else it may take for
    /// arguments is unspecified.
    fn tokens(&mut self, macros: &[String; 3], parameters: &[&str], depth: usize) -> String {
        let count = self.dice.within(odds::MACRO_TOKENS);
        let token = |_| match (self.dice.below(9), self.dice.pick_any(parameters)) {
            (1 | 2, Some(parameter)) => parameter.into(),
            (3, Some(parameter)) => format!("s #{parameter}"),
            (4, Some(parameter)) => {
                format!("{} ## {parameter}", self.dice.pick(&["p", "1", "p ## q"]))
            }
            (5 | 6, _) if depth > 0 => {
                let callee = self.dice.pick(&macros[1..]);
                let arguments = self.list(2, |writer| writer.tokens(macros, parameters, depth - 1));
                format!("{callee}({arguments})")
            }
            (7, _) => macros[0].clone(),
            _ => self
                .dice
                .pick(&["a", "7", "b + c", "d (e, f)", "g \"\\n\"", "h '\"'"])
                .into(),
        };
        (0..count).map(token).collect::<Vec<String>>().join(" ")
    }
}
