//! Applies the table of rules.

use super::rules::{RULES, Rule, Term};
use super::{Folder, Operation};
use crate::evaluate;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use vouch_ir::{BinaryOp, Cond, Op, Operand, Type};

type Bindings = [Option<Operand>; Term::HOLES];

static RULES_BY_ROOT: LazyLock<FxHashMap<Op, Vec<&Rule>>> = LazyLock::new(|| {
    let mut by_root: FxHashMap<Op, Vec<&Rule>> = FxHashMap::default();
    for rule in RULES {
        if let Some((op, _)) = operation_of(&rule.from) {
            by_root.entry(op).or_default().push(rule);
        }
    }
    by_root
});

/// On integers and pointers.
pub fn is_commutative(op: Op) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Op::Binary { op: Add | Mul | SMulHigh | UMulHigh | And | Or | Xor, .. } | Op::Compare(Cond::Eq | Cond::Ne)
    )
}

fn relaxed(op: Op) -> Op {
    if let Op::Binary { op, .. } = op { Op::Binary { op, strict: false } } else { op }
}

fn operation_of(term: &Term) -> Option<(Op, &'static [Term; 2])> {
    match *term {
        Term::Binary(op, terms) => Some((Op::Binary { op, strict: false }, terms)),
        Term::Compare(cond, terms) => Some((Op::Compare(cond), terms)),
        Term::Value(_) | Term::Constant(_) | Term::Int(_) => None,
    }
}

impl Folder<'_> {
    pub(super) fn apply_rules(&self, operation: &Operation, result_type: Type) -> Option<Operation> {
        RULES_BY_ROOT.get(&relaxed(operation.op))?.iter().find_map(|rule| {
            let bindings = self.match_operation(&rule.from, operation.op, &operation.args, Bindings::default())?;
            let Some((op, [left, right])) = operation_of(&rule.to) else {
                return build(&rule.to, result_type, &bindings).map(Operation::copy);
            };
            let ty = self.type_of(operation.args[0]);
            Some(Operation::new(op, &[build(left, ty, &bindings)?, build(right, ty, &bindings)?]))
        })
    }

    fn match_operation(&self, term: &Term, op: Op, args: &[Operand], bindings: Bindings) -> Option<Bindings> {
        let (_, [left, right]) = operation_of(term).filter(|&(wanted, _)| wanted == relaxed(op))?;
        let in_order = |a, b| self.match_operand(right, b, self.match_operand(left, a, bindings)?);
        in_order(args[0], args[1]).or_else(|| is_commutative(op).then(|| in_order(args[1], args[0]))?)
    }

    fn match_operand(&self, term: &Term, operand: Operand, mut bindings: Bindings) -> Option<Bindings> {
        match *term {
            Term::Int(value) => (operand.as_signed()? == value).then_some(bindings),
            Term::Constant(_) if !matches!(operand, Operand::Const(..)) => None,
            Term::Value(hole) | Term::Constant(hole) => {
                (*bindings[hole].get_or_insert(operand) == operand).then_some(bindings)
            }
            Term::Binary(..) | Term::Compare(..) => {
                let (op, args) = self.definition(operand)?;
                self.match_operation(term, op, args, bindings)
            }
        }
    }
}

fn build(term: &Term, ty: Type, bindings: &Bindings) -> Option<Operand> {
    match *term {
        Term::Value(hole) | Term::Constant(hole) => bindings[hole],
        Term::Int(value) => Some(Operand::int(ty, value)),
        Term::Binary(op, [left, right]) => match (build(left, ty, bindings)?, build(right, ty, bindings)?) {
            (Operand::Const(_, left), Operand::Const(_, right)) => Some(evaluate::binary(op, ty, left, right)),
            _ => None,
        },
        Term::Compare(..) => None,
    }
}
