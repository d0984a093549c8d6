//! Applies the table of rules.

use super::rules::{RULES, Rule, Term};
use super::{Folder, Operation};
use crate::analysis::{is_commutative, relaxed};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use vouch_ir::{Op, Operand, Type};

type Bindings = [Option<Operand>; Term::HOLES];

/// What must still match once a term has. It may refuse, and then the term tries its operands the other way round.
type Rest<'a> = &'a dyn Fn(Bindings) -> Option<Bindings>;

static RULES_BY_ROOT: LazyLock<FxHashMap<Op, Vec<&Rule>>> = LazyLock::new(|| {
    let mut by_root: FxHashMap<Op, Vec<&Rule>> = FxHashMap::default();
    for rule in RULES {
        if let Some((op, _)) = operation_of(&rule.from) {
            by_root.entry(op).or_default().push(rule);
        }
    }
    by_root
});

fn operation_of(term: &Term) -> Option<(Op, &'static [Term; 2])> {
    match *term {
        Term::Binary(op, terms) => Some((Op::Binary { op, strict: false }, terms)),
        Term::Compare(cond, terms) => Some((Op::Compare(cond), terms)),
        _ => None,
    }
}

impl Folder<'_> {
    pub(super) fn apply_rules(
        &mut self,
        operation: &Operation,
        result_type: Type,
    ) -> Option<Operation> {
        let ty = self.type_of(operation.args[0]);
        let (rule, bindings) =
            RULES_BY_ROOT
                .get(&relaxed(operation.op))?
                .iter()
                .find_map(|rule| {
                    let is_allowed = |bindings: Bindings| {
                        self.constant(&rule.condition, ty, &bindings)
                            .filter(|&truth| truth != Operand::Const(ty, 0))?;
                        Some(bindings)
                    };
                    let bindings = self.match_operation(
                        &rule.from,
                        operation.op,
                        &operation.args,
                        Default::default(),
                        &is_allowed,
                    );
                    Some((rule, bindings?))
                })?;
        match operation_of(&rule.to) {
            Some(_) => self.build_operation(&rule.to, ty, &bindings),
            None => self
                .build(&rule.to, result_type, &bindings)
                .map(Operation::copy),
        }
    }

    fn match_operation(
        &self,
        term: &Term,
        op: Op,
        args: &[Operand],
        known: Bindings,
        rest: Rest,
    ) -> Option<Bindings> {
        let (_, [left, right]) = operation_of(term).filter(|&(wanted, _)| wanted == relaxed(op))?;
        let in_order = |a, b| {
            self.match_operand(left, a, known, &|known| {
                self.match_operand(right, b, known, rest)
            })
        };
        in_order(args[0], args[1])
            .or_else(|| is_commutative(op).then(|| in_order(args[1], args[0]))?)
    }

    fn match_operand(
        &self,
        term: &Term,
        operand: Operand,
        mut known: Bindings,
        rest: Rest,
    ) -> Option<Bindings> {
        let matches = match *term {
            Term::Int(value) => operand.as_signed() == Some(value),
            Term::LastBit => {
                operand.as_signed() == Some(i64::from(self.type_of(operand).bits()) - 1)
            }
            Term::Constant(_) if !matches!(operand, Operand::Const(..)) => false,
            Term::Value(hole) | Term::Constant(hole) => {
                *known[hole].get_or_insert(operand) == operand
            }
            Term::Dying(inner) => {
                return self
                    .is_used_once(operand)
                    .then(|| self.match_operand(inner, operand, known, rest))?;
            }
            Term::Binary(..) | Term::Compare(..) => {
                let (op, args) = self.definition(operand)?;
                return self.match_operation(term, op, args, known, rest);
            }
        };
        matches.then(|| rest(known))?
    }

    /// The value of a term that needs no instruction.
    fn constant(&self, term: &Term, ty: Type, bindings: &Bindings) -> Option<Operand> {
        match *term {
            Term::Value(hole) | Term::Constant(hole) => bindings[hole],
            Term::Int(value) => Some(Operand::int(ty, value)),
            Term::LastBit => Some(Operand::int(ty, i64::from(ty.bits()) - 1)),
            _ => {
                let (op, [left, right]) = operation_of(term)?;
                self.evaluator.value(
                    op,
                    ty,
                    &[
                        self.constant(left, ty, bindings)?,
                        self.constant(right, ty, bindings)?,
                    ],
                )
            }
        }
    }

    fn build(&mut self, term: &Term, ty: Type, bindings: &Bindings) -> Option<Operand> {
        self.constant(term, ty, bindings).or_else(|| {
            let operation = self.build_operation(term, ty, bindings)?;
            Some(self.emit(operation, ty))
        })
    }

    fn build_operation(&mut self, term: &Term, ty: Type, bindings: &Bindings) -> Option<Operation> {
        let (op, [left, right]) = operation_of(term)?;
        Some(Operation::new(
            op,
            &[
                self.build(left, ty, bindings)?,
                self.build(right, ty, bindings)?,
            ],
        ))
    }
}
