//! The corner cases that a rule's placeholders stand for, and the terms of one choice among them.

use super::expression::Expression;
use crate::Builder;
use std::collections::BTreeMap;
use std::fmt;
use vouch_kernel::{Build, Kind, Term, mask};

/// What a placeholder stands for in one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Choice {
    Constant(u64),
    /// A symbol of so many bits.
    ZeroExtended(u32),
    SignExtended(u32),
    /// A symbol with these bits set.
    WithOnes(u64),
    /// A symbol with these bits clear.
    WithZeros(u64),
}

fn choices(placeholder: &str, width: u32) -> Vec<Choice> {
    let half = width / 2;
    let smallest = 1u64 << (width - 1);
    let half_sign = 1u64 << (half - 1);
    let constants = |values: &[u64]| {
        let constant = |value: &u64| Choice::Constant(value & mask(width));
        values.iter().map(constant).collect()
    };
    let with_neighbours = |value: u64| [value.wrapping_sub(1), value, value.wrapping_add(1)];
    let mut choices: Vec<Choice> = match placeholder {
        "c" => {
            let corners = [
                0,
                3,
                smallest,
                1 << half,
                half_sign,
                half_sign.wrapping_neg(),
            ];
            let mut values = corners.map(with_neighbours).concat();
            values.extend([!1, !2, 0x38, 0x28]);
            constants(&values)
        }
        "d" => constants(&[0, 1, 6, u64::MAX, smallest, smallest - 1]),
        "j" | "k" => {
            let amounts = [0, 1, 3, 7, half - 1, half, half + 1, width - 8, width - 1];
            constants(&amounts.map(u64::from))
        }
        _ => {
            let sizes = [1, half - 1, half, half + 1, width - 1];
            let mut shapes = vec![
                Choice::ZeroExtended(width),
                Choice::WithOnes(1),
                Choice::WithOnes(smallest),
                Choice::WithZeros(3),
            ];
            shapes.extend(sizes.map(Choice::ZeroExtended));
            shapes.extend(sizes.map(Choice::SignExtended));
            shapes
        }
    };
    choices.sort();
    choices.dedup();
    choices
}

/// A width, and a choice for each placeholder of an expression.
#[derive(Clone)]
pub struct Instance {
    width: u32,
    choices: BTreeMap<&'static str, Choice>,
}

impl Instance {
    /// Every combination of choices.
    pub fn all_of(expression: &Expression, width: u32) -> Vec<Instance> {
        let mut instances = vec![Instance {
            width,
            choices: BTreeMap::new(),
        }];
        for placeholder in ["c", "d", "j", "k", "u", "v"] {
            if !expression.mentions(placeholder) {
                continue;
            }
            for partial in std::mem::take(&mut instances) {
                for choice in choices(placeholder, width) {
                    let mut instance = partial.clone();
                    instance.choices.insert(placeholder, choice);
                    instances.push(instance);
                }
            }
        }
        instances
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at {} bits, with {:?}", self.width, self.choices)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// No rule is applied.
    Verbatim,
    /// Every operation goes through the builder.
    Simplified,
}

/// Makes the terms of one instance. They share their symbols.
pub struct Maker<'t, 'a> {
    pub terms: &'t mut Builder<'a>,
    pub instance: &'t Instance,
    symbols: BTreeMap<String, Term>,
}

impl<'t, 'a> Maker<'t, 'a> {
    pub fn new(terms: &'t mut Builder<'a>, instance: &'t Instance) -> Self {
        Maker {
            terms,
            instance,
            symbols: BTreeMap::new(),
        }
    }

    pub fn make(&mut self, expression: &Expression, mode: Mode) -> Term {
        match expression {
            Expression::Atom(name) => self.atom(name, mode),
            Expression::Operation { operator, operands } => {
                let args = self.operands(operator, operands, mode);
                self.operation(operator, &args, mode)
            }
        }
    }

    /// Whether the builder does more to the outermost operation than to swap its operands.
    pub fn rewrites_outermost(&mut self, expression: &Expression) -> bool {
        let Expression::Operation { operator, operands } = expression else {
            return false;
        };
        let args = self.operands(operator, operands, Mode::Simplified);
        let built = self.operation(operator, &args, Mode::Simplified);
        let written = self.operation(operator, &args, Mode::Verbatim);
        let node = self.terms.node(written);
        let is_swapped = |[a, b]: [Term; 2]| node.args() == [b, a];
        let same_kind = self.terms.matches(built, node.kind);
        built != written && !same_kind.is_some_and(is_swapped)
    }

    fn operands(&mut self, operator: &str, operands: &[Expression], mode: Mode) -> Vec<Term> {
        let mut args = Vec::new();
        for operand in operands {
            args.push(self.make(operand, mode));
        }
        if matches!(operator, "shl" | "lshr" | "ashr") {
            let amount_width = self.terms.width(args[0]).ilog2();
            args[1] = self.node(Kind::Extract(0), amount_width, &args[1..], mode);
        }
        args
    }

    fn atom(&mut self, name: &str, mode: Mode) -> Term {
        let width = self.instance.width;
        if let Some(&choice) = self.instance.choices.get(name) {
            return self.placeholder(name, choice, mode);
        }
        match name {
            "x" | "y" | "z" => self.symbol(name, width),
            "a" | "b" => self.symbol(name, width / 2),
            "p" | "q" => self.symbol(name, 1),
            "true" => Term::TRUE,
            "false" => Term::FALSE,
            number => {
                let value: i64 = number.parse().expect("any other atom is a number");
                self.terms.constant(width, value as u64)
            }
        }
    }

    fn placeholder(&mut self, name: &str, choice: Choice, mode: Mode) -> Term {
        let width = self.instance.width;
        let (operator, symbol_width, constant) = match choice {
            Choice::Constant(value) => return self.terms.constant(width, value),
            Choice::ZeroExtended(bits) => ("zext", bits, None),
            Choice::SignExtended(bits) => ("sext", bits, None),
            Choice::WithOnes(ones) => ("or", width, Some(ones)),
            Choice::WithZeros(zeros) => ("and", width, Some(!zeros)),
        };
        let mut args = vec![self.symbol(name, symbol_width)];
        args.extend(constant.map(|value| self.terms.constant(width, value)));
        self.operation(operator, &args, mode)
    }

    fn symbol(&mut self, name: &str, width: u32) -> Term {
        let entry = self.symbols.entry(name.to_owned());
        *entry.or_insert_with(|| self.terms.fresh(width))
    }

    fn operation(&mut self, operator: &str, args: &[Term], mode: Mode) -> Term {
        let word = self.instance.width;
        let first = self.terms.width(args[0]);
        let last = self.terms.width(args[args.len() - 1]);
        let (kind, width) = match operator {
            "sub" | "not" | "zext" => return self.derived_operation(operator, args, mode),
            "add" => (Kind::Add, first),
            "mul" => (Kind::Mul, first),
            "umulh" => (Kind::UMulHigh, first),
            "smulh" => (Kind::SMulHigh, first),
            "udiv" => (Kind::UDiv, first),
            "sdiv" => (Kind::SDiv, first),
            "urem" => (Kind::URem, first),
            "srem" => (Kind::SRem, first),
            "and" => (Kind::And, first),
            "or" => (Kind::Or, first),
            "xor" => (Kind::Xor, first),
            "shl" => (Kind::Shl, first),
            "lshr" => (Kind::LShr, first),
            "ashr" => (Kind::AShr, first),
            "eq" => (Kind::Eq, 1),
            "ult" => (Kind::Ult, 1),
            "slt" => (Kind::Slt, 1),
            "add-overflows" => (Kind::AddOverflows, 1),
            "sub-overflows" => (Kind::SubOverflows, 1),
            "mul-overflows" => (Kind::MulOverflows, 1),
            "ite" => (Kind::Ite, last),
            "concat" => (Kind::Concat, first + last),
            "sext" => (Kind::Sext, word),
            "low" => (Kind::Extract(0), first / 2),
            "high" => (Kind::Extract(first as u8 / 2), first / 2),
            "slice" => {
                let ends = [args[1], args[2]].map(|end| self.terms.value(end).expect("a constant"));
                let low = ends[0].min(ends[1]) as u8;
                let count = ends[0].abs_diff(ends[1]) as u32 + 1;
                return self.node(Kind::Extract(low), count, &args[..1], mode);
            }
            unknown => panic!("there is no operator `{unknown}`"),
        };
        self.node(kind, width, args, mode)
    }

    /// An operation that the builder offers, but that has no kind of term of its own.
    fn derived_operation(&mut self, operator: &str, args: &[Term], mode: Mode) -> Term {
        let word = self.instance.width;
        let width = self.terms.width(args[0]);
        let ones = self.terms.constant(width, u64::MAX);
        match (operator, mode) {
            ("sub", Mode::Simplified) => self.terms.sub(args[0], args[1]),
            ("sub", Mode::Verbatim) => {
                let negation = self.node(Kind::Mul, width, &[args[1], ones], mode);
                self.node(Kind::Add, width, &[args[0], negation], mode)
            }
            ("not", Mode::Simplified) => self.terms.not(args[0]),
            ("not", Mode::Verbatim) => self.node(Kind::Xor, width, &[args[0], ones], mode),
            (_, Mode::Simplified) => self.terms.extend(args[0], word, false),
            (_, Mode::Verbatim) if width == word => args[0],
            (_, Mode::Verbatim) => {
                let zeros = self.terms.constant(word - width, 0);
                self.node(Kind::Concat, word, &[zeros, args[0]], mode)
            }
        }
    }

    fn node(&mut self, kind: Kind, width: u32, args: &[Term], mode: Mode) -> Term {
        match mode {
            Mode::Verbatim => self.terms.verbatim(kind, width, args),
            Mode::Simplified => self.terms.apply(kind, width, args),
        }
    }
}
