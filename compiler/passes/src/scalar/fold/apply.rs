//! Applies the table of rules: finds the first that matches, and builds its replacement.

use super::rules::{RULES, Rule};
use super::{Folder, Operation};
use crate::analysis::non_strict;
use crate::scalar::pattern::{self, Match, Subject, Term};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use vouch_ir::{Op, Operand, Type};

static RULES_BY_ROOT: LazyLock<FxHashMap<Op, Vec<&Rule>>> = LazyLock::new(|| {
    let mut by_root: FxHashMap<Op, Vec<&Rule>> = FxHashMap::default();
    for rule in RULES {
        if let Term::Operation(&[op], _) = rule.from {
            by_root.entry(op).or_default().push(rule);
        }
    }
    by_root
});

impl Subject for Folder<'_> {
    fn operation(&self, operand: Operand) -> Option<(Op, [Operand; 2])> {
        let (op, args) = self.definition(operand)?;
        Some((op, args.try_into().ok()?))
    }

    fn constant(&self, operand: Operand, _: Op) -> Option<Operand> {
        matches!(operand, Operand::Const(..)).then_some(operand)
    }

    fn is_used_once(&self, operand: Operand) -> bool {
        Folder::is_used_once(self, operand)
    }
}

impl Folder<'_> {
    pub(super) fn apply_rules(
        &mut self,
        operation: &Operation,
        result_type: Type,
    ) -> Option<Operation> {
        let args = [operation.args[0], operation.args[1]];
        let ty = self.type_of(args[0]);
        let try_rule = |&rule: &&'static Rule| {
            let is_allowed = |found: &Match| {
                self.evaluate(&rule.condition, ty, found)
                    .is_some_and(|truth| truth != Operand::Const(ty, 0))
            };
            let found = pattern::find(self, &rule.from, operation.op, args, is_allowed)?;
            Some((rule, found))
        };
        let rules = RULES_BY_ROOT.get(&non_strict(operation.op))?;
        let (rule, found) = rules.iter().find_map(try_rule)?;
        self.context.note_rule(rule.name);
        match found.leaf(&rule.to, result_type) {
            Some(value) => Some(Operation::copy(value)),
            None => self.build_operation(&rule.to, ty, &found),
        }
    }

    /// The value of a term that needs no instruction: a leaf, or an operation on constants.
    fn evaluate(&self, term: &Term, ty: Type, found: &Match) -> Option<Operand> {
        let Term::Operation(&[op], [left, right]) = *term else {
            return found.leaf(term, ty);
        };
        let left = self.evaluate(left, ty, found)?;
        let right = self.evaluate(right, ty, found)?;
        self.evaluator.value(op, ty, &[left, right])
    }

    fn build(&mut self, term: &Term, ty: Type, found: &Match) -> Option<Operand> {
        self.evaluate(term, ty, found).or_else(|| {
            let operation = self.build_operation(term, ty, found)?;
            Some(self.emit(operation, ty))
        })
    }

    fn build_operation(&mut self, term: &Term, ty: Type, found: &Match) -> Option<Operation> {
        let Term::Operation(&[op], [left, right]) = *term else {
            return None;
        };
        let left = self.build(left, ty, found)?;
        let right = self.build(right, ty, found)?;
        Some(Operation::new(op, &[left, right]))
    }
}
