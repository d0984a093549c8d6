//! Terms as arithmetic on integers, for divisions, overflows and extensions, where bit-vectors are
//! slow or hopeless.
//!
//! Each term becomes an integer that is congruent to it modulo two to its width. Sums and products
//! keep that up with no more ado, and an integer is reduced only where its very value matters.
//! Bounds on each integer tell how often it may have wrapped, which is mostly never or once.
//!
//! A term that is not arithmetic, such as the `xor` of two variables or a byte of memory, may have
//! any value. So only "unsatisfiable" means anything.

use super::Query;
use crate::term::{Kind, Term, Terms, mask, signed};
use rustc_hash::FxHashMap;
use std::fmt::Write;
use z3::{Params, Tactic};

const LINEAR: &str = "QF_LIA";
const NONLINEAR: &str = "QF_NIA";

/// An integer that may have wrapped in up to this many ways is reduced by cases, and not by division.
const MOST_CASES: i128 = 4;

impl Query {
    /// Asks whether `formula` can hold, of integers.
    pub fn of_integers(terms: &Terms, formula: Term) -> Query {
        let mut writer = Writer {
            terms,
            declarations: String::new(),
            constraints: Vec::new(),
            congruent: FxHashMap::default(),
            values: FxHashMap::default(),
            logic: LINEAR,
        };
        for term in terms.subterms_above(&[formula], |term| !is_arithmetic(terms, term)) {
            let integer = writer.translate(term);
            let integer = writer.named(integer);
            writer.congruent.insert(term, integer);
        }
        let holds = writer.is_set(formula);
        let constraints = writer.constraints.join("\n");
        let body = format!(
            "{}(assert (and true\n{constraints}\n{holds}))\n",
            writer.declarations
        );
        Query {
            body,
            logic: writer.logic,
            probe_widths: Vec::new(),
        }
    }

    /// How Z3 is to solve it, if it is of integers. Z3's own tactics for those logics change their
    /// strategy by the clock.
    pub(super) fn integer_tactic(&self) -> Option<Tactic> {
        /// The older of Z3's two solvers, which is quicker on small linear problems.
        const SIMPLEX: u32 = 2;
        let mut params = Params::new();
        match self.logic {
            LINEAR => params.set_u32("arith.solver", SIMPLEX),
            NONLINEAR => {}
            _ => return None,
        }
        let tactic = Tactic::new("simplify")
            .and_then(&Tactic::new("propagate-values"))
            .and_then(&Tactic::new("solve-eqs"));
        Some(tactic.and_then(&Tactic::new("smt").with(&params)))
    }
}

/// Whether the integers have the term's operator with its exact meaning. Z3 sees no widths here, so an ill-typed term has
/// no meaning but is an unknown.
pub fn is_arithmetic(terms: &Terms, term: Term) -> bool {
    use Kind::*;
    let node = terms.node(term);
    let width = node.width();
    let is_integer = |term: &Term| (1..=64).contains(&terms.width(*term));
    if node.args().is_empty() || !is_integer(&term) || !node.args().iter().all(is_integer) {
        return false;
    }
    let [first, second, third] = node.padded_args().map(|arg| terms.width(arg));
    match node.kind {
        And | Or | Xor if width > 1 && terms.value(node.args()[1]).is_none() => false,
        Add | Sub | Mul | UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem | And | Or | Xor => {
            first == width && second == width
        }
        Eq | Ult | Slt | AddOverflows | SubOverflows | MulOverflows => {
            width == 1 && first == second
        }
        Extract(low) => u32::from(low) + width <= first,
        Concat => width == first + second,
        Sext => width >= first,
        Ite => first == 1 && second == width && third == width,
        _ => false,
    }
}

/// An expression of SMT-LIB.
#[derive(Clone)]
struct Integer {
    text: String,
    /// The least and the greatest that it can be, unless those are too large to work out.
    bounds: Option<[i128; 2]>,
}

impl Integer {
    fn constant(value: i128) -> Integer {
        let text = if value < 0 {
            format!("(- {})", value.unsigned_abs())
        } else {
            value.to_string()
        };
        Integer {
            text,
            bounds: Some([value; 2]),
        }
    }

    fn truth(condition: String) -> Integer {
        Integer {
            text: format!("(ite {condition} 1 0)"),
            bounds: Some([0, 1]),
        }
    }

    /// An operation whose extremes lie at the corners of its operands' bounds.
    fn combine(
        &self,
        operator: &str,
        other: &Integer,
        op: fn(i128, i128) -> Option<i128>,
    ) -> Integer {
        let bounds = self.bounds.zip(other.bounds).and_then(|([a, b], [c, d])| {
            let corners = [op(a, c)?, op(a, d)?, op(b, c)?, op(b, d)?];
            Some([corners.into_iter().min()?, corners.into_iter().max()?])
        });
        Integer {
            text: format!("({operator} {self} {other})"),
            bounds,
        }
    }

    fn plus(&self, other: &Integer) -> Integer {
        self.combine("+", other, i128::checked_add)
    }

    fn minus(&self, other: &Integer) -> Integer {
        self.combine("-", other, i128::checked_sub)
    }

    fn times(&self, other: &Integer) -> Integer {
        self.combine("*", other, i128::checked_mul)
    }

    fn scaled(&self, factor: i128) -> Integer {
        Integer::constant(factor).times(self)
    }

    fn choice(condition: &str, then: &Integer, otherwise: &Integer) -> Integer {
        let bounds = then
            .bounds
            .zip(otherwise.bounds)
            .map(|([a, b], [c, d])| [a.min(c), b.max(d)]);
        Integer {
            text: format!("(ite {condition} {then} {otherwise})"),
            bounds,
        }
    }

    fn negated_if_negative(&self, sign: &Integer) -> Integer {
        match sign.bounds {
            Some([low, _]) if low >= 0 => self.clone(),
            Some([_, high]) if high < 0 => self.scaled(-1),
            _ => Integer::choice(&format!("(< {sign} 0)"), &self.scaled(-1), self),
        }
    }

    fn magnitude(&self) -> Integer {
        let bounds = self
            .bounds
            .map(|[low, high]| [low.max(-high).max(0), high.max(-low)]);
        Integer {
            bounds,
            ..self.negated_if_negative(self)
        }
    }
}

impl std::fmt::Display for Integer {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text)
    }
}

/// The least and the greatest value of a width.
fn limits(width: u32, is_signed: bool) -> [i128; 2] {
    let least = if is_signed { -(1 << (width - 1)) } else { 0 };
    [least, least + (1 << width) - 1]
}

struct Writer<'t> {
    terms: &'t Terms,
    declarations: String,
    constraints: Vec<String>,
    congruent: FxHashMap<Term, Integer>,
    /// The signed or the unsigned value of a term.
    values: FxHashMap<(Term, bool), Integer>,
    logic: &'static str,
}

impl Writer<'_> {
    fn declare(&mut self, bounds: Option<[i128; 2]>) -> Integer {
        let text = format!("n{}", self.declarations.len());
        let _ = writeln!(self.declarations, "(declare-const {text} Int)");
        Integer { text, bounds }
    }

    /// Any integer within the bounds.
    fn unknown(&mut self, bounds: Option<[i128; 2]>) -> Integer {
        let unknown = self.declare(bounds);
        if let Some([low, high]) = bounds.map(|ends| ends.map(Integer::constant)) {
            self.constraints
                .push(format!("(<= {low} {unknown}) (<= {unknown} {high})"));
        }
        unknown
    }

    /// The same integer, short enough to be repeated.
    fn named(&mut self, integer: Integer) -> Integer {
        if integer.text.matches(' ').count() <= 1 {
            return integer;
        }
        let name = self.declare(integer.bounds);
        self.constraints.push(format!("(= {name} {integer})"));
        name
    }

    /// The quotient, rounded down, and the remainder. The divisor is positive, and has bounds.
    fn divide(&mut self, dividend: &Integer, divisor: &Integer) -> [Integer; 2] {
        let quotient = self.unknown(
            dividend
                .combine("div", divisor, i128::checked_div_euclid)
                .bounds,
        );
        let remainder = self.unknown(divisor.bounds.map(|[_, most]| [0, most - 1]));
        self.constraints.push(format!(
            "(= {dividend} (+ (* {divisor} {quotient}) {remainder})) (< {remainder} {divisor})"
        ));
        [quotient, remainder]
    }

    fn shifted_right(&mut self, integer: &Integer, amount: u32) -> Integer {
        if amount == 0 {
            return integer.clone();
        }
        let [quotient, _] = self.divide(integer, &Integer::constant(1 << amount));
        quotient
    }

    /// The integer within the limits of the width that is congruent to this one.
    fn reduced(&mut self, integer: &Integer, width: u32, is_signed: bool) -> Integer {
        let [least, most] = limits(width, is_signed);
        let period = 1i128 << width;
        let above_least = integer.minus(&Integer::constant(least));
        let wraps = above_least.bounds.map(|ends| ends.map(|end| end >> width));
        let unwrapped = |count: i128| integer.minus(&Integer::constant(period).scaled(count));
        let reduced = match wraps {
            Some([0, 0]) => return integer.clone(),
            Some([fewest, most_wraps]) if fewest == most_wraps => unwrapped(fewest),
            Some([fewest, most_wraps]) if most_wraps - fewest < MOST_CASES => (fewest..most_wraps)
                .rev()
                .fold(unwrapped(most_wraps), |otherwise, count| {
                    let is_this_often =
                        format!("(<= {} {})", unwrapped(count), Integer::constant(most));
                    Integer::choice(&is_this_often, &unwrapped(count), &otherwise)
                }),
            _ => {
                let [_, remainder] = self.divide(&above_least, &Integer::constant(period));
                remainder.plus(&Integer::constant(least))
            }
        };
        let bounds = reduced.bounds.map_or([least, most], |[low, high]| {
            [low.max(least), high.min(most)]
        });
        self.named(Integer {
            bounds: Some(bounds),
            ..reduced
        })
    }

    fn value(&mut self, term: Term, is_signed: bool) -> Integer {
        let width = self.terms.width(term);
        if let Some(bits) = self.terms.value(term) {
            return Integer::constant(if is_signed {
                signed(width, bits).into()
            } else {
                bits.into()
            });
        }
        if let Some(value) = self.values.get(&(term, is_signed)) {
            return value.clone();
        }
        let value = self.reduced(&self.congruent[&term].clone(), width, is_signed);
        self.values.insert((term, is_signed), value.clone());
        value
    }

    fn is_set(&mut self, condition: Term) -> String {
        format!("(= {} 1)", self.value(condition, false))
    }

    fn translate(&mut self, term: Term) -> Integer {
        use Kind::*;
        let node = self.terms.node(term);
        if node.kind == Const {
            return self.value(term, node.width() > 1);
        }
        if !is_arithmetic(self.terms, term) {
            return self.unknown(Some(limits(node.width(), node.width() >= 32)));
        }
        let first = node.args()[0];
        let last = node.args()[node.args().len() - 1];
        let width = self.terms.width(first);
        let [a, b] = [first, last].map(|arg| self.congruent[&arg].clone());
        match node.kind {
            Add => a.plus(&b),
            Sub => a.minus(&b),
            Mul if self.terms.value(last).is_some() => b.times(&a),
            Mul => self.product(first, last, true),
            UMulHigh | SMulHigh => {
                let product = self.product(first, last, node.kind == SMulHigh);
                let high = self.shifted_right(&product, width);
                Integer {
                    bounds: high.bounds.or(Some(limits(width, node.kind == SMulHigh))),
                    ..high
                }
            }
            UDiv | URem | SDiv | SRem => self.division(node.kind, first, last),
            Extract(low) => self.shifted_right(&a, low.into()),
            Concat => a
                .scaled(1 << self.terms.width(last))
                .plus(&self.value(last, false)),
            Sext => self.value(first, true),
            Eq => Integer::truth(format!("(= 0 {})", self.reduced(&a.minus(&b), width, true))),
            Ult | Slt => {
                let [a, b] = [first, last].map(|arg| self.value(arg, node.kind == Slt));
                Integer::truth(format!("(< {a} {b})"))
            }
            AddOverflows | SubOverflows | MulOverflows => self.overflows(node.kind, first, last),
            Ite => Integer::choice(&self.is_set(first), &self.congruent[&node.args()[1]], &b),
            And | Or | Xor if width == 1 => {
                let connective = format!("{:?}", node.kind).to_lowercase();
                Integer::truth(format!(
                    "({connective} {} {})",
                    self.is_set(first),
                    self.is_set(last)
                ))
            }
            And => self.masked(&a, last),
            Or => a.plus(&b).minus(&self.masked(&a, last)),
            Xor => a.plus(&b).minus(&self.masked(&a, last).scaled(2)),
            kind => unreachable!("{kind:?} is not arithmetic"),
        }
    }

    /// The true product of two values.
    fn product(&mut self, a: Term, b: Term, is_signed: bool) -> Integer {
        if self.terms.value(a).or(self.terms.value(b)).is_none() {
            self.logic = NONLINEAR;
        }
        self.value(a, is_signed).times(&self.value(b, is_signed))
    }

    fn overflows(&mut self, kind: Kind, a: Term, b: Term) -> Integer {
        let exact = match kind {
            Kind::AddOverflows => self.value(a, true).plus(&self.value(b, true)),
            Kind::SubOverflows => self.value(a, true).minus(&self.value(b, true)),
            _ => self.product(a, b, true),
        };
        let [least, most] = limits(self.terms.width(a), true).map(Integer::constant);
        Integer::truth(format!("(or (< {exact} {least}) (< {most} {exact}))"))
    }

    /// The bits of the integer that are set in a constant, as a sum over the constant's runs of ones.
    fn masked(&mut self, integer: &Integer, constant: Term) -> Integer {
        let mut bits = self
            .terms
            .value(constant)
            .expect("only a constant mask is arithmetic");
        let mut sum = Integer::constant(0);
        while bits != 0 {
            let low = bits.trailing_zeros();
            let count = (bits >> low).trailing_ones();
            let shifted = self.shifted_right(integer, low);
            sum = sum.plus(&self.reduced(&shifted, count, false).scaled(1 << low));
            bits &= !(mask(count) << low);
        }
        sum
    }

    /// A quotient or a remainder, which is worked out on the magnitudes.
    fn division(&mut self, kind: Kind, dividend: Term, divisor: Term) -> Integer {
        let is_signed = matches!(kind, Kind::SDiv | Kind::SRem);
        let [a, b] = [dividend, divisor].map(|arg| self.value(arg, is_signed));
        let is_zero = format!("(= {b} 0)");
        let (positive, may_be_zero) = match b.magnitude().bounds {
            Some([low, high]) if self.terms.value(divisor).is_some() => {
                (Integer::constant(high.max(1)), low == 0)
            }
            bounds => {
                self.logic = NONLINEAR;
                let positive = Integer::choice(&is_zero, &Integer::constant(1), &b.magnitude());
                (
                    Integer {
                        bounds: bounds.map(|[_, high]| [1, high.max(1)]),
                        ..positive
                    },
                    true,
                )
            }
        };
        let [quotient, remainder] = self.divide(&a.magnitude(), &positive);
        let (by_zero, result) = match kind {
            Kind::UDiv | Kind::SDiv => (
                Integer::constant(-1),
                quotient.negated_if_negative(&a).negated_if_negative(&b),
            ),
            _ => (a.clone(), remainder.negated_if_negative(&a)),
        };
        if may_be_zero {
            Integer::choice(&is_zero, &by_zero, &result)
        } else {
            result
        }
    }
}
