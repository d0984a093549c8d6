//! Terms as linear arithmetic on integers, for division by constants, where bit-vectors are hopeless.
//!
//! Each term is its unsigned value. Any operation that is not linear may have any value, so only "unsatisfiable" means
//! anything.

use super::Query;
use crate::term::{Kind, MEMORY, Term, Terms, signed};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// A larger formula is not about one division.
const MOST_TERMS: usize = 120;

impl Query {
    /// Asks whether `formula` can hold, if it divides by a constant and also multiplies.
    pub fn of_integers(terms: &Terms, formula: Term) -> Option<Query> {
        let order = terms.subterms(&[formula]);
        let has = |kinds: &[Kind]| {
            order.iter().any(|&term| {
                kinds.contains(&terms.kind(term))
                    && terms.value(terms.node(term).args()[1]).is_some()
            })
        };
        let divides = has(&[Kind::UDiv, Kind::SDiv, Kind::URem, Kind::SRem]);
        (divides && has(&[Kind::Mul, Kind::UMulHigh, Kind::SMulHigh]) && order.len() <= MOST_TERMS)
            .then_some(())?;
        let mut writer = Writer {
            terms,
            text: String::new(),
            constraints: Vec::new(),
            names: FxHashMap::default(),
        };
        order
            .into_iter()
            .filter(|&term| terms.width(term) != MEMORY)
            .try_for_each(|term| writer.define(term))?;
        let text = &writer.text;
        let constraints = writer.constraints.join(" ");
        let formula = &writer.names[&formula];
        let text =
            format!("(set-logic QF_LIA)\n{text}(assert (and {constraints} (= {formula} 1)))\n");
        Some(Query {
            text,
            logic: "QF_LIA",
            probe_widths: Vec::new(),
        })
    }
}

struct Writer<'t, 'a> {
    terms: &'t Terms<'a>,
    text: String,
    constraints: Vec<String>,
    names: FxHashMap<Term, String>,
}

fn number(value: i128) -> String {
    if value < 0 {
        format!("(- {})", -value)
    } else {
        value.to_string()
    }
}

impl Writer<'_, '_> {
    fn unknown(&mut self) -> String {
        let name = format!("n{}", self.text.len());
        let _ = writeln!(self.text, "(declare-const {name} Int)");
        name
    }

    /// The quotient, rounded down, and the remainder.
    fn divide(&mut self, dividend: &str, divisor: i128) -> [String; 2] {
        let quotient = self.unknown();
        let remainder = self.unknown();
        self.constraints.push(format!(
            "(= {dividend} (+ (* {divisor} {quotient}) {remainder})) (<= 0 {remainder}) (< {remainder} {divisor})"
        ));
        [quotient, remainder]
    }

    fn signed(&self, term: Term) -> String {
        let name = &self.names[&term];
        let width = self.terms.width(term);
        match self.terms.value(term) {
            Some(bits) => number(signed(width, bits).into()),
            None if self.terms.is_non_negative(term) => name.clone(),
            None => format!(
                "(ite (< {name} {}) {name} (- {name} {}))",
                1i128 << (width - 1),
                1i128 << width
            ),
        }
    }

    fn define(&mut self, term: Term) -> Option<()> {
        let width = Some(self.terms.width(term)).filter(|&width| width <= 64)?;
        let name = match (self.terms.value(term), self.unwrapped(term)) {
            (Some(value), _) => value.to_string(),
            (None, Some(exact)) if self.cannot_wrap(term) => {
                let name = self.unknown();
                self.constraints.push(format!("(= {name} {exact})"));
                name
            }
            (None, Some(exact)) => {
                let [_, wrapped] = self.divide(&exact, 1 << width);
                wrapped
            }
            (None, None) => {
                let name = self.unknown();
                let (low, high) = self.terms.unsigned_bounds(term);
                self.constraints
                    .push(format!("(<= {low} {name}) (<= {name} {high})"));
                name
            }
        };
        self.names.insert(term, name);
        Some(())
    }

    fn cannot_wrap(&self, term: Term) -> bool {
        let node = self.terms.node(term);
        let [first, last] =
            [0, node.args().len() - 1].map(|at| self.terms.active_bits(node.args()[at]));
        match node.kind {
            Kind::Add => first.max(last) < node.width(),
            Kind::Mul => first + last <= node.width() && first.max(last) < node.width(),
            Kind::Extract(low) => first <= u32::from(low) + node.width(),
            Kind::SMulHigh | Kind::SDiv | Kind::SRem | Kind::Sext => false,
            _ => true,
        }
    }

    /// An integer that wraps to the term's value.
    fn unwrapped(&mut self, term: Term) -> Option<String> {
        let node = self.terms.node(term);
        let width = self.terms.width(term);
        let (&first, &last) = node.args().first().zip(node.args().last())?;
        let a = self.names.get(&first)?.clone();
        let b = self.names.get(&last)?.clone();
        let signed_a = self.signed(first);
        let signed_b = self.signed(last);
        let constant = self.terms.value(last).filter(|&bits| bits != 0);
        let truth = |condition: String| format!("(ite {condition} 1 0)");
        Some(match (node.kind, constant) {
            (Kind::Add, _) => format!("(+ {a} {b})"),
            (Kind::Mul, Some(_)) => format!("(* {signed_b} {signed_a})"),
            (Kind::UMulHigh, Some(_)) => {
                self.divide(&format!("(* {b} {a})"), 1 << width)[0].clone()
            }
            (Kind::SMulHigh, Some(_)) => {
                self.divide(&format!("(* {signed_b} {signed_a})"), 1 << width)[0].clone()
            }
            (Kind::UDiv | Kind::URem, Some(divisor)) => {
                self.divide(&a, divisor.into())[usize::from(node.kind == Kind::URem)].clone()
            }
            (Kind::SDiv | Kind::SRem, Some(bits)) => {
                let divisor = i128::from(signed(width, bits));
                let magnitude = format!("(ite (< {signed_a} 0) (- {signed_a}) {signed_a})");
                let [quotient, remainder] = self.divide(&magnitude, divisor.abs());
                let value = if node.kind == Kind::SDiv {
                    format!("(* {} {quotient})", number(divisor.signum()))
                } else {
                    remainder
                };
                format!("(ite (< {signed_a} 0) (- {value}) {value})")
            }
            (Kind::Extract(low), _) => self.divide(&a, 1 << low)[0].clone(),
            (Kind::Concat, _) => format!("(+ (* {} {a}) {b})", 1i128 << self.terms.width(last)),
            (Kind::Sext, _) => signed_a,
            (Kind::Eq, _) => truth(format!("(= {a} {b})")),
            (Kind::Ult, _) => truth(format!("(< {a} {b})")),
            (Kind::Slt, _) => truth(format!("(< {signed_a} {signed_b})")),
            (Kind::And, _) if width == 1 => truth(format!("(= (+ {a} {b}) 2)")),
            (Kind::Or, _) if width == 1 => truth(format!("(> (+ {a} {b}) 0)")),
            (Kind::Xor, _) if width == 1 => truth(format!("(distinct {a} {b})")),
            (Kind::Ite, _) => format!("(ite (= {a} 1) {} {b})", self.names[&node.args()[1]]),
            _ => return None,
        })
    }
}
