//! Terms as SMT-LIB. Memory has been lowered to uninterpreted functions before it gets here.

use crate::term::{Kind, MEMORY, Term, Terms};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// A question for the solver.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    /// Declarations and one assertion.
    pub(super) body: String,
    pub(super) logic: &'static str,
    pub(super) probe_widths: Vec<u32>,
}

impl Query {
    /// The length of its text.
    pub fn size(&self) -> usize {
        self.body.len()
    }

    /// The query in SMT-LIB, all but its `check-sat`.
    pub fn text(&self) -> String {
        format!("(set-logic {})\n{}", self.logic, self.body)
    }

    /// Asks whether `formula` can hold. A solution gives the values of `probes`.
    pub fn new(terms: &Terms, formula: Term, probes: &[Term]) -> Query {
        let mut writer = Writer {
            terms,
            text: String::new(),
            bindings: String::new(),
            names: FxHashMap::default(),
            functions: Vec::new(),
        };
        for term in terms.subterms(&[&[formula], probes].concat()) {
            writer.define(term);
        }
        let mut assertion = writer.boolean(formula);
        for (index, &probe) in probes.iter().enumerate() {
            let _ = writeln!(
                writer.text,
                "(declare-const p{index} (_ BitVec {}))",
                terms.width(probe)
            );
            assertion = format!("(and (= p{index} {}) {assertion})", writer.bits(probe));
        }
        let logic = if writer.functions.is_empty() {
            "QF_BV"
        } else {
            "QF_UFBV"
        };
        let Writer { text, bindings, .. } = &writer;
        let closing = ")".repeat(writer.names.len());
        let body = format!("{text}(assert\n{bindings}{assertion}{closing})\n");
        Query {
            body,
            logic,
            probe_widths: probes.iter().map(|&probe| terms.width(probe)).collect(),
        }
    }
}

/// What tells uninterpreted functions apart: the kind, the memory if it reads one, and the widths.
type FunctionKey = (Kind, Option<Term>, Vec<u32>, u32);

struct Writer<'t> {
    terms: &'t Terms,
    text: String,
    /// An open `let` for each term. Z3 would read as many `define-fun`s in quadratic time.
    bindings: String,
    names: FxHashMap<Term, usize>,
    functions: Vec<FunctionKey>,
}

impl Writer<'_> {
    fn is_boolean(&self, term: Term) -> bool {
        use Kind::*;
        self.terms.width(term) == 1
            && matches!(
                self.terms.kind(term),
                Eq | Ult | Slt | And | Or | Xor | AddOverflows | SubOverflows | MulOverflows
            )
    }

    fn bits(&self, term: Term) -> String {
        match self.terms.value(term) {
            Some(value) => format!("(_ bv{value} {})", self.terms.width(term)),
            None if self.is_boolean(term) => format!("(ite t{} #b1 #b0)", self.names[&term]),
            None => format!("t{}", self.names[&term]),
        }
    }

    fn boolean(&self, term: Term) -> String {
        match self.terms.value(term) {
            Some(value) => (value == 1).to_string(),
            None if self.is_boolean(term) => format!("t{}", self.names[&term]),
            None => format!("(= t{} #b1)", self.names[&term]),
        }
    }

    fn define(&mut self, term: Term) {
        let kind = self.terms.kind(term);
        let width = self.terms.width(term);
        let name = self.names.len();
        if kind == Kind::Const || width == MEMORY {
            return;
        }
        let body = if matches!(kind, Kind::Symbol | Kind::Base) {
            let _ = writeln!(self.text, "(declare-const v{name} (_ BitVec {width}))");
            format!("v{name}")
        } else {
            self.body(term)
        };
        let _ = writeln!(self.bindings, "(let ((t{name} {body}))");
        self.names.insert(term, name);
    }

    fn body(&mut self, term: Term) -> String {
        let node = self.terms.node(term);
        let args = node.args();
        let width = node.width();
        match node.kind {
            Kind::Float { .. }
            | Kind::FloatRun { .. }
            | Kind::ObjectAt
            | Kind::Mark { .. }
            | Kind::Accessible { .. }
            | Kind::Aligned(_)
            | Kind::Promised(_) => {
                return self.application(node.kind, None, args, width);
            }
            Kind::Cell => return self.application(node.kind, Some(args[0]), &args[1..], width),
            Kind::Ite => {
                return format!(
                    "(ite {} {} {})",
                    self.boolean(args[0]),
                    self.bits(args[1]),
                    self.bits(args[2])
                );
            }
            Kind::And | Kind::Or | Kind::Xor if width == 1 => {
                let name = format!("{:?}", node.kind).to_lowercase();
                return format!(
                    "({name} {} {})",
                    self.boolean(args[0]),
                    self.boolean(args[1])
                );
            }
            _ => {}
        }
        let first = args[0];
        let last = args[args.len() - 1];
        let a = self.bits(first);
        let b = self.bits(last);
        let from = self.terms.width(first);
        let plain = |name: &str| format!("({name} {a} {b})");
        let widened = |name: &str, how: &str, extra: u32| {
            format!("({name} ((_ {how} {extra}) {a}) ((_ {how} {extra}) {b}))")
        };
        let high_half = |how: &str| {
            format!(
                "((_ extract {} {width}) {})",
                2 * width - 1,
                widened("bvmul", how, width)
            )
        };
        let overflows = |name: &str, extra: u32| {
            format!(
                "(distinct {} ((_ sign_extend {extra}) {}))",
                widened(name, "sign_extend", extra),
                plain(name)
            )
        };
        let shift = |name: &str| {
            let kept = self.terms.width(last).min(width.ilog2());
            format!(
                "({name} {a} ((_ zero_extend {}) ((_ extract {} 0) {b})))",
                width - kept,
                kept - 1
            )
        };
        match node.kind {
            Kind::Add => plain("bvadd"),
            Kind::Sub => plain("bvsub"),
            Kind::Mul => plain("bvmul"),
            Kind::UMulHigh => high_half("zero_extend"),
            Kind::SMulHigh => high_half("sign_extend"),
            Kind::UDiv => plain("bvudiv"),
            Kind::URem => plain("bvurem"),
            // Only here does SMT-LIB differ from RISC-V on a zero divisor.
            Kind::SDiv => format!(
                "(ite (= {b} (_ bv0 {width})) (bvnot {b}) {})",
                plain("bvsdiv")
            ),
            Kind::SRem => plain("bvsrem"),
            Kind::And => plain("bvand"),
            Kind::Or => plain("bvor"),
            Kind::Xor => plain("bvxor"),
            Kind::Shl => shift("bvshl"),
            Kind::LShr => shift("bvlshr"),
            Kind::AShr => shift("bvashr"),
            Kind::Extract(low) => format!("((_ extract {} {low}) {a})", u32::from(low) + width - 1),
            Kind::Concat | Kind::Pair => plain("concat"),
            Kind::Sext => format!("((_ sign_extend {}) {a})", width - from),
            Kind::Eq => plain("="),
            Kind::Ult => plain("bvult"),
            Kind::Slt => plain("bvslt"),
            Kind::AddOverflows => overflows("bvadd", 1),
            Kind::SubOverflows => overflows("bvsub", 1),
            Kind::MulOverflows => overflows("bvmul", from),
            kind => unreachable!("{kind:?} is lowered before it is written"),
        }
    }

    fn application(
        &mut self,
        kind: Kind,
        memory: Option<Term>,
        args: &[Term],
        width: u32,
    ) -> String {
        let key = (
            kind,
            memory,
            args.iter().map(|&arg| self.terms.width(arg)).collect(),
            width,
        );
        let index = self
            .functions
            .iter()
            .position(|known| *known == key)
            .unwrap_or_else(|| {
                let domain: Vec<String> = key
                    .2
                    .iter()
                    .map(|width| format!("(_ BitVec {width})"))
                    .collect();
                let _ = writeln!(
                    self.text,
                    "(declare-fun f{} ({}) (_ BitVec {width}))",
                    self.functions.len(),
                    domain.join(" ")
                );
                self.functions.push(key);
                self.functions.len() - 1
            });
        let args: Vec<String> = args.iter().map(|&arg| self.bits(arg)).collect();
        format!("(f{index} {})", args.join(" "))
    }
}
