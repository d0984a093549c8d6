//! `switch` statements and their labels (C17 6.8.4.2).

use super::{JUMP_PAST_BARRIER, end_of};
use crate::sema::{Checked, Checker};
use crate::tree::{Case, CleanupScopeId, LabelId, StmtKind, Switch};
use crate::types::{IntKind, Ty};
use crate::{Span, ast};

/// A `switch` whose body is being checked.
pub struct OpenSwitch {
    ty: Ty,
    depth: u32,
    barrier: CleanupScopeId,
    cases: Vec<(Case, Span)>,
    default: Option<LabelId>,
}

impl Checker<'_> {
    pub(super) fn switch(&mut self, value: &ast::Expr, body: &ast::Stmt, span: Span) {
        let value =
            self.value(value)
                .and_then(|value| match self.types().is_integer(self.ty(value)) {
                    true => Ok(self.promote(value)),
                    false => self.fail_on(value, "a switch needs an integer, not"),
                });
        let ty = value.map_or(Ty::LONG, |value| self.exact_type(value));
        let done = self.new_label();
        let position = self.function.stmts.len();
        // The switch takes this jump's place once its cases are known.
        self.goto(done, span);
        let open = OpenSwitch {
            ty,
            depth: self.scopes.depth(),
            barrier: self.function.barrier,
            cases: Vec::new(),
            default: None,
        };
        let targets = &mut self.function.targets;
        let outer_switch = targets.switch.replace(open);
        let outer_break = targets.on_break.replace(done);
        self.substatement(body);
        self.function.targets.on_break = outer_break;
        let closed = std::mem::replace(&mut self.function.targets.switch, outer_switch);
        self.emit(StmtKind::Label(done), end_of(body));
        let (Ok(value), Some(mut closed)) = (value, closed) else {
            return;
        };
        self.reject_overlaps(&mut closed);
        let cases = closed.cases.into_iter().map(|(case, _)| case).collect();
        let switch = Switch {
            value,
            cases,
            default: closed.default.unwrap_or(done),
        };
        self.function.stmts[position].kind = StmtKind::Switch(Box::new(switch));
    }

    fn reject_overlaps(&mut self, switch: &mut OpenSwitch) {
        let ty = switch.ty;
        switch.cases.sort_by_key(|(case, _)| rank(case.low, ty));
        for [(lower, lower_span), (higher, higher_span)] in switch.cases.array_windows() {
            if rank(higher.low, ty) <= rank(lower.high, ty) {
                self.sink.error(*higher_span, "duplicate case value");
                self.sink.note(*lower_span, "the other is here");
            }
        }
    }

    /// With no range, it is the default.
    pub(super) fn case_label(
        &mut self,
        range: Option<(&ast::Expr, Option<&ast::Expr>)>,
        span: Span,
    ) -> Checked<()> {
        let mut end = |expr| self.integer_constant(expr, "a case label");
        let range = range
            .map(|(low, high)| Ok((end(low)?, high.map(end).transpose()?)))
            .transpose()?;
        let label = self.new_label();
        self.emit(StmtKind::Label(label), span);
        let Some(switch) = &mut self.function.targets.switch else {
            return self.fail(span, "this label is not in a switch");
        };
        if switch.barrier != self.function.barrier {
            return self.fail(span, JUMP_PAST_BARRIER);
        }
        self.function.entered_from = self.function.entered_from.min(switch.depth);
        let shape = self.program.types.shape(switch.ty);
        match range.map(|(low, high)| (shape.wrap(low), shape.wrap(high.unwrap_or(low)))) {
            Some((low, high)) if rank(low, switch.ty) <= rank(high, switch.ty) => {
                switch.cases.push((Case { low, high, label }, span))
            }
            Some(_) => self.sink.warning(span, "the case range is empty"),
            None if switch.default.replace(label).is_some() => {
                return self.fail(span, "a switch has only one default label");
            }
            None => {}
        }
        Ok(())
    }
}

/// A key that orders the values of an integer type.
fn rank(value: i128, ty: Ty) -> i128 {
    if ty.is(IntKind::UInt128.ty()) {
        value ^ i128::MIN
    } else {
        value
    }
}
