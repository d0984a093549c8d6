//! The arithmetic between backquotes, which relates one constant of a template to another.
//!
//! It has C's binary operators, on integers that are wide enough not to wrap, and these forms.
//!
//! | Form | Gives |
//! |---|---|
//! | `A`, `sh` | The number that the hole `$A` or `$sh` gives |
//! | `A = e` | `e`, and binds `A` anew |
//! | `e; f` | `f`. With no `f`, it gives no text. |
//! | `a..b` | A number from `a` to `b`, inclusive |
//! | `~e` | `e` or one of its two neighbours |
//! | `random` | Any 64 bits |
//! | `bits(T)`, `size(T)`, `min(T)`, `max(T)` | That of a type, or of a hole that gives one |
//! | `fit(T, e)` | `e`, converted to the type |
//! | `ones(e)` | A mask of the low `e` bits |
//! | `amount(e)` | The nearest amount by which `T` may be shifted |
//! | `least(a, b)`, `most(a, b)` | The lesser and the greater |

use super::expander::{Expander, split_word};

/// The binary operators, from the loosest to the tightest.
const PRECEDENCE: &[&[&str]] = &[
    &[".."],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// From here up, a constant is more easily read as bits.
const LEAST_HEXADECIMAL: i128 = 1 << 14;

/// The formula's value as a C literal, or nothing if it ends in a semicolon.
pub fn evaluate(expander: &mut Expander, formula: &str) -> String {
    let mut result = String::new();
    for statement in formula.split(';') {
        result = match statement.split_once('=') {
            Some((name, expression)) => {
                let text = literal(value(expander, expression));
                expander.bind(name.trim(), &text);
                text
            }
            None if statement.trim().is_empty() => String::new(),
            None => literal(value(expander, statement)),
        };
    }
    result
}

fn value(expander: &mut Expander, expression: &str) -> i128 {
    let mut parser = Parser {
        expander,
        rest: expression,
    };
    let value = parser.binary(0);
    assert!(parser.rest.trim().is_empty(), "cannot read `{expression}`");
    value
}

/// C for the number, or for its low 64 bits if no type holds it. It is also a formula.
fn literal(value: i128) -> String {
    let is_minimum = value == i32::MIN.into() || value == i64::MIN.into();
    match value {
        // The magnitude alone would have a wider or an unsigned type.
        _ if is_minimum => format!("({} - 1)", value + 1),
        ..0 if value > i64::MIN.into() => format!("({value})"),
        0..LEAST_HEXADECIMAL => value.to_string(),
        _ => format!("{:#x}", value as u64),
    }
}

/// One of the prelude's types.
#[derive(Clone, Copy)]
struct Type {
    is_signed: bool,
    bits: u32,
}

impl Type {
    fn named(name: &str) -> Option<Type> {
        let bits = name.strip_prefix(['i', 'u', 'f', 'p'])?.parse().ok()?;
        Some(Type {
            is_signed: name.starts_with('i'),
            bits,
        })
    }

    fn min(self) -> i128 {
        -(i128::from(self.is_signed) << (self.bits - 1))
    }

    fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    fn fit(self, value: i128) -> i128 {
        self.min() + value.wrapping_sub(self.min()).rem_euclid(1 << self.bits)
    }
}

/// Evaluates as it reads.
struct Parser<'a, 'expander, 'dice, 'bytes> {
    expander: &'a mut Expander<'expander, 'dice, 'bytes>,
    rest: &'a str,
}

impl<'a> Parser<'a, '_, '_, '_> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn expect(&mut self, token: &str) {
        assert!(self.eat(token), "no `{token}` before `{}`", self.rest);
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) = split_word(self.rest.trim_start());
        self.rest = rest;
        word
    }

    /// An expression whose operators are at least as tight as those of this level.
    fn binary(&mut self, level: usize) -> i128 {
        let Some(operators) = PRECEDENCE.get(level) else {
            return self.unary();
        };
        let mut left = self.binary(level + 1);
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1);
            left = self.apply(operator, left, right);
        }
        left
    }

    fn apply(&mut self, operator: &str, left: i128, right: i128) -> i128 {
        match operator {
            ".." => {
                left + self
                    .expander
                    .dice
                    .within(0..=(right - left).max(0) as usize) as i128
            }
            "|" => left | right,
            "^" => left ^ right,
            "&" => left & right,
            "<<" => left << right.clamp(0, 64),
            ">>" => left >> right.clamp(0, 64),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left / right,
            "%" => left % right,
            _ => unreachable!("`{operator}` has no precedence"),
        }
    }

    fn unary(&mut self) -> i128 {
        if self.eat("-") {
            return -self.unary();
        }
        if self.eat("~") {
            return self.unary() + self.expander.dice.pick(&[0, 0, 1, -1]);
        }
        let word = self.word();
        if !self.eat("(") {
            return self.atom(word);
        }
        let value = self.call(word);
        self.expect(")");
        value
    }

    fn atom(&mut self, word: &str) -> i128 {
        let number = match word.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => word.parse(),
        };
        match number {
            Ok(number) => number,
            Err(_) if word == "random" => self.expander.dice.bits().into(),
            Err(_) => {
                let text = self.expander.hole(word);
                value(self.expander, &text)
            }
        }
    }

    /// Reads the arguments and applies the function. Plain parentheses have the empty name.
    fn call(&mut self, function: &str) -> i128 {
        match function {
            "" => self.binary(0),
            "bits" => self.type_argument().bits.into(),
            "size" => (self.type_argument().bits / 8).into(),
            "min" => self.type_argument().min(),
            "max" => self.type_argument().max(),
            "fit" => self.type_argument().fit(self.second_argument()),
            "ones" => (1 << self.binary(0).clamp(0, 64)) - 1,
            "amount" => self.binary(0).clamp(0, self.atom("W") - 1),
            "least" => self.binary(0).min(self.second_argument()),
            "most" => self.binary(0).max(self.second_argument()),
            _ => panic!("there is no function `{function}`"),
        }
    }

    fn second_argument(&mut self) -> i128 {
        self.expect(",");
        self.binary(0)
    }

    fn type_argument(&mut self) -> Type {
        let word = self.word();
        Type::named(word)
            .or_else(|| Type::named(&self.expander.hole(word)))
            .unwrap_or_else(|| panic!("`{word}` is not a type"))
    }
}
