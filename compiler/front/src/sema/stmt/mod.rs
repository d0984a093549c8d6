//! Statements (C17 6.8), which become a flat list of labels and jumps.

pub mod asm;
pub mod block;
pub mod label;
pub mod switch;

use super::attribute::Attributes;
use super::expr::convert::ConversionSite;
use super::scope::Binding;
use super::{Checked, Checker};
use crate::ast::{self, BlockItem, LabelKind, StmtKind as Syntax, Storage};
use crate::tree::{
    ExprId, ExprKind, LEAST_SHARED_BYTES, LabelId, LocalId, Stmt, StmtKind, ValueBlock,
};
use crate::types::Ty;
use crate::warning::Topic;
use crate::{Span, Standard};
use switch::OpenSwitch;

pub const JUMP_PAST_BARRIER: &str =
    "a jump cannot enter a statement expression or the scope of a variably modified type";

/// Where `break`, `continue` and `case` lead.
#[derive(Default)]
pub struct JumpTargets {
    pub on_break: Option<LabelId>,
    on_continue: Option<LabelId>,
    pub switch: Option<OpenSwitch>,
}

impl Checker<'_> {
    pub fn block_items(&mut self, items: &[BlockItem]) {
        for item in items {
            match item {
                BlockItem::Declaration(declaration) => self.declaration(declaration),
                BlockItem::Statement(stmt) => self.statement(stmt),
                BlockItem::StaticAssert(assertion) => _ = self.static_assert(assertion),
                BlockItem::Pragma(pragma) => self.pragma(pragma),
                BlockItem::LocalLabels(names) => names
                    .iter()
                    .for_each(|&name| self.declare_local_label(name)),
            }
        }
    }

    fn block(&mut self, end: Span, check: impl FnOnce(&mut Self)) {
        let first_stmt = self.function.stmts.len();
        let first_local = self.function.scoped_locals.len();
        let ((), from) = self.in_block(check);
        if from != self.function.cleanup_scope {
            self.emit(
                StmtKind::Leave {
                    from,
                    to: self.function.cleanup_scope,
                },
                end,
            );
        }
        let program = &self.program;
        let is_large =
            |&local: &LocalId| program.types.size(program.locals[local].ty) >= LEAST_SHARED_BYTES;
        let locals: Vec<LocalId> = self
            .function
            .scoped_locals
            .drain(first_local..)
            .filter(is_large)
            .collect();
        if !locals.is_empty() {
            let stmts = self.function.stmts.split_off(first_stmt);
            self.emit(StmtKind::Scope { locals, stmts }, end);
        }
    }

    fn statement(&mut self, stmt: &ast::Stmt) {
        let span = stmt.span;
        match &stmt.kind {
            Syntax::Empty(attributes) => self.attributes(attributes, &mut Attributes::default()),
            Syntax::Expr(expr) => self.expression_statement(expr),
            Syntax::Block(block) => self.block(block.end, |this| this.block_items(&block.items)),
            Syntax::Labeled { labels, body } => {
                self.labels(labels);
                self.statement(body);
            }
            Syntax::If { arms, otherwise } => self.controlled(span, |this| {
                this.if_statement(arms, otherwise.as_deref(), span)
            }),
            Syntax::Switch { value, body } => {
                self.controlled(span, |this| this.switch(value, body, span))
            }
            Syntax::While { condition, body } => self.controlled(span, |this| {
                this.pretest_loop(Some(condition), body, None, span)
            }),
            Syntax::DoWhile { body, condition } => {
                self.controlled(span, |this| this.do_while(body, condition, span))
            }
            Syntax::For(parts) if matches!(parts.init, Some(BlockItem::Declaration(_))) => {
                self.block(span, |this| this.for_statement(parts, span))
            }
            Syntax::For(parts) => self.controlled(span, |this| this.for_statement(parts, span)),
            Syntax::Goto(label) => self.goto_named(*label, span),
            Syntax::ComputedGoto(address) => _ = self.computed_goto(address, span),
            Syntax::Break => self.break_or_continue(
                self.function.targets.on_break,
                "'break' is not in a loop or switch",
                span,
            ),
            Syntax::Continue => self.break_or_continue(
                self.function.targets.on_continue,
                "'continue' is not in a loop",
                span,
            ),
            Syntax::Return(value) => _ = self.return_statement(value.as_ref(), span),
            Syntax::Asm(asm) => _ = self.asm_statement(asm, span),
        }
    }

    /// Since C99, a selection or iteration statement is a block.
    fn controlled(&mut self, span: Span, check: impl FnOnce(&mut Self)) {
        if self.options.standard == Standard::C89 {
            check(self)
        } else {
            self.block(span, check)
        }
    }

    /// Since C99, each statement that a selection or a loop controls is a block too (C17 6.8.4p3,
    /// 6.8.5p5).
    fn substatement(&mut self, stmt: &ast::Stmt) {
        match stmt.kind {
            Syntax::Block(_) => self.statement(stmt),
            _ => self.controlled(stmt.span, |this| this.statement(stmt)),
        }
    }

    /// The evaluation of an expression whose value is not used, unless it is wrong.
    fn evaluation(&mut self, expr: &ast::Expr) -> Option<Stmt> {
        let value = self.value(expr).ok()?;
        self.check_discarded(value);
        Some(Stmt {
            kind: StmtKind::Eval(value),
            span: expr.span,
            scope: self.function.scope,
        })
    }

    fn expression_statement(&mut self, expr: &ast::Expr) {
        let evaluation = self.evaluation(expr);
        self.function.stmts.extend(evaluation);
    }

    fn break_or_continue(&mut self, target: Option<LabelId>, problem: &str, span: Span) {
        match target {
            Some(label) => self.goto(label, span),
            None => self.sink.error(span, problem),
        }
    }

    fn test(&mut self, condition: &ast::Expr, yes: LabelId, no: LabelId) {
        if let Ok(checked) = self.condition(condition) {
            self.emit(
                StmtKind::Branch {
                    condition: checked,
                    yes,
                    no,
                },
                condition.span,
            );
        }
    }

    fn if_statement(&mut self, arms: &[ast::IfArm], otherwise: Option<&ast::Stmt>, span: Span) {
        let done = self.new_label();
        let depth = self.scopes.depth();
        for (index, arm) in arms.iter().enumerate() {
            // Each `else if` is a statement within the one before it, and so may declare the same
            // names again.
            if index > 0
                && self.options.standard > Standard::C89
                && self.scopes.innermost().next().is_some()
            {
                self.scopes.push();
            }
            let yes = self.new_label();
            let no = self.new_label();
            self.test(&arm.condition, yes, no);
            self.emit(StmtKind::Label(yes), arm.body.span);
            self.substatement(&arm.body);
            self.goto(done, end_of(&arm.body));
            self.emit(StmtKind::Label(no), span);
        }
        otherwise.inspect(|otherwise| self.substatement(otherwise));
        while self.scopes.depth() > depth {
            self.scopes.pop();
        }
        self.emit(StmtKind::Label(done), otherwise.map_or(span, end_of));
    }

    fn loop_body(&mut self, body: &ast::Stmt, next: LabelId, done: LabelId) {
        let targets = &mut self.function.targets;
        let outer_continue = targets.on_continue.replace(next);
        let outer_break = targets.on_break.replace(done);
        self.substatement(body);
        self.function.targets.on_continue = outer_continue;
        self.function.targets.on_break = outer_break;
        self.emit(StmtKind::Label(next), end_of(body));
    }

    fn for_statement(&mut self, parts: &ast::For, span: Span) {
        self.block_items(parts.init.as_slice());
        if let Some(BlockItem::Declaration(declaration)) = &parts.init
            && !self.declares_only_variables(declaration)
        {
            self.sink.error(
                declaration.span,
                "a 'for' loop can declare only automatic variables",
            );
        }
        self.pretest_loop(
            parts.condition.as_ref(),
            &parts.body,
            parts.step.as_ref(),
            span,
        );
    }

    /// Of the declaration that opens the current scope, with all that its expressions declare (C17
    /// 6.8.5p3).
    fn declares_only_variables(&self, declaration: &ast::Declaration) -> bool {
        matches!(
            declaration.specifiers.storage,
            None | Some(Storage::Auto | Storage::Register)
        ) && declaration
            .declarators
            .iter()
            .all(|item| item.declarator.parameters().is_none())
            && !self
                .scopes
                .innermost()
                .any(|(_, binding)| matches!(binding, Binding::Tag(_) | Binding::Constant(..)))
    }

    fn pretest_loop(
        &mut self,
        condition: Option<&ast::Expr>,
        body: &ast::Stmt,
        step: Option<&ast::Expr>,
        span: Span,
    ) {
        let [head, start, next, done] = [(); 4].map(|()| self.new_label());
        self.emit(StmtKind::Label(head), span);
        if let Some(condition) = condition {
            self.test(condition, start, done);
            self.emit(StmtKind::Label(start), span);
        }
        // The step runs after the body, but the body sees the names that it declares.
        let step = step.and_then(|step| self.evaluation(step));
        self.loop_body(body, next, done);
        self.function.stmts.extend(step);
        self.goto(head, span);
        self.emit(StmtKind::Label(done), span);
    }

    fn do_while(&mut self, body: &ast::Stmt, condition: &ast::Expr, span: Span) {
        let [start, next, done] = [(); 3].map(|()| self.new_label());
        self.emit(StmtKind::Label(start), span);
        self.loop_body(body, next, done);
        self.test(condition, start, done);
        self.emit(StmtKind::Label(done), condition.span);
    }

    fn labels(&mut self, labels: &[ast::Label]) {
        for label in labels {
            _ = match &label.kind {
                LabelKind::Named(name, _) => self.define_label(*name),
                LabelKind::Case(value) => self.case_label(Some((value, None)), label.span),
                LabelKind::CaseRange(low, high) => {
                    self.case_label(Some((low, Some(high))), label.span)
                }
                LabelKind::Default => self.case_label(None, label.span),
            };
        }
    }

    fn computed_goto(&mut self, address: &ast::Expr, span: Span) -> Checked<()> {
        let address = self.value(address)?;
        if !self.types().is_pointer(self.ty(address)) {
            return self.fail_on(address, "a computed goto needs a pointer, not");
        }
        self.emit(
            StmtKind::ComputedGoto {
                from: self.function.cleanup_scope,
                address,
                barrier: self.function.barrier,
            },
            span,
        );
        Ok(())
    }

    fn return_statement(&mut self, value: Option<&ast::Expr>, span: Span) -> Checked<()> {
        let result = self.function.result;
        let value = value.map(|value| self.value(value)).transpose()?;
        let value = match value {
            Some(value) if result.is_void() && !self.ty(value).is_void() => {
                self.sink.warning_on(
                    Topic::ReturnType,
                    span,
                    "'return' has a value in a function that returns 'void'",
                );
                Some(self.convert(value, Ty::VOID))
            }
            Some(value) if !result.is_void() => Some(self.convert_implicitly(
                value,
                result,
                ConversionSite::Return,
                self.span(value),
            )?),
            None if !result.is_void() && self.options.standard > Standard::C89 => {
                self.sink.warning_on(
                    Topic::ReturnType,
                    span,
                    "'return' has no value in a function that returns one",
                );
                None
            }
            value => value,
        };
        self.emit(
            StmtKind::Return {
                from: self.function.cleanup_scope,
                value,
            },
            span,
        );
        Ok(())
    }

    pub fn statement_expression(&mut self, block: &ast::Block, span: Span) -> Checked {
        if self.function.name.is_none() {
            return self.fail(
                span,
                "a statement expression is allowed only inside a function",
            );
        }
        let outer_stmts = std::mem::take(&mut self.function.stmts);
        let ((value, scope), inner) = self.in_block(|this| {
            this.open_barrier();
            (this.block_value(&block.items), this.function.scope)
        });
        let stmts = std::mem::replace(&mut self.function.stmts, outer_stmts);
        let value = value?;
        let ty = value.map_or(Ty::VOID, |value| self.ty(value));
        let block = self.program.blocks.push(ValueBlock {
            stmts,
            value,
            inner,
            outer: self.function.cleanup_scope,
            scope,
        });
        Ok(self.node(ExprKind::Statements(block), ty, span))
    }

    /// Checks the items, and gives the last if it is an expression.
    fn block_value(&mut self, items: &[BlockItem]) -> Checked<Option<ExprId>> {
        let Some((BlockItem::Statement(last), before)) = items.split_last() else {
            self.block_items(items);
            return Ok(None);
        };
        self.block_items(before);
        let mut last = last;
        if let Syntax::Labeled { labels, body } = &last.kind {
            self.labels(labels);
            last = body;
        }
        if let Syntax::Expr(expr) = &last.kind {
            return self.value(expr).map(Some);
        }
        self.statement(last);
        Ok(None)
    }
}

pub fn end_of(stmt: &ast::Stmt) -> Span {
    if let Syntax::Block(block) = &stmt.kind {
        block.end
    } else {
        stmt.span
    }
}
