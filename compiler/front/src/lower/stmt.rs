//! Statements, and the function that they make up.

use super::builder::STACK_ALIGN;
use super::{Address, CheckedUnit, Dispatcher, Lowerer, Repr, Value, flow, sizes, tidy};
use crate::ast::BinaryOp as Operator;
use crate::tree::{
    Case, CleanupScopeId, ExprId, FunctionBody, LabelId, LocalId, Number, OnExit, Stmt, StmtKind,
    Switch, SymbolAttributes,
};
use crate::types::Ty;
use crate::warning::Topic;
use std::sync::Arc;
use vouch_ir::{BinaryOp, Block, Function, Op, Operand, StackOp, Symbol, Type, UnaryOp};

/// A case range with more values than this is tested by comparing.
const MAX_LISTED_RANGE: u128 = 64;

/// A function with provisional symbols, and what was noted as it was made.
pub struct Lowered {
    pub function: Function,
    pub size_notes: sizes::Notes,
    pub warnings: Vec<flow::Warning>,
}

pub fn lower_function<'a>(
    unit: CheckedUnit<'a>,
    body: &'a FunctionBody,
    symbol: Symbol,
    attributes: &'a SymbolAttributes,
    routines: &'a mut Vec<&'static str>,
) -> Lowered {
    let program = unit.program;
    let params = body.params.iter().map(|&param| program.locals[param].ty);
    let convention = program.types.convention(
        body.result,
        params,
        body.variadic.then_some(body.params.len()),
    );
    let mut function = Function::new(symbol, Arc::new(convention.signature));
    function.loc = unit.loc(body.name);
    let mut lowerer = Lowerer {
        unit,
        program,
        types: &program.types,
        body,
        attributes,
        routines,
        current: Some(function.add_block()),
        span: body.name,
        located_span: body.name,
        last_loc: function.loc,
        function,
        signatures: Default::default(),
        locals: Default::default(),
        stack_marks: Default::default(),
        labels: Default::default(),
        bound: Default::default(),
        result: convention.result,
        result_address: None,
        dispatchers: Default::default(),
        label_barriers: body
            .address_labels
            .iter()
            .map(|&label| program.labels[label].barrier)
            .collect(),
        lifetimes: Default::default(),
        size_notes: Default::default(),
        flow: Default::default(),
        scope: body.scope,
        points: Default::default(),
        indirect_locals: Vec::new(),
    };
    lowerer.receive_parameters(&convention.params);
    let (last, others) = body.stmts.split_last().expect("a body ends with a return");
    lowerer.statements(others);
    let is_missing_value =
        matches!(last.kind, StmtKind::Return { value: None, .. }) && !body.result.is_void();
    let last_block = lowerer.current.filter(|_| is_missing_value);
    lowerer.statements(std::slice::from_ref(last));
    lowerer.dispatch_computed_gotos();
    if let Some(block) = last_block.filter(|_| unit.topics.has(Topic::MissingReturn)) {
        lowerer.check_return(block, last.span);
    }
    for (_, scope) in program.scopes_of(body) {
        lowerer.pin_unnamed_locals(&scope.locals);
    }
    lowerer.mark_scopes();
    tidy::tidy(&mut lowerer.function);
    if unit.topics.has(Topic::Uninitialized) {
        lowerer.check_initialisation();
    }
    lowerer.promise_origins();
    if unit.options.describes_variables {
        lowerer.start_bindings();
    }
    Lowered {
        function: lowerer.function,
        size_notes: lowerer.size_notes,
        warnings: lowerer.flow.warnings,
    }
}

impl<'a> Lowerer<'a> {
    pub fn statements(&mut self, stmts: &'a [Stmt]) {
        let outer = self.span;
        let outer_scope = self.scope;
        for stmt in stmts {
            self.span = stmt.span;
            self.scope = stmt.scope.unwrap_or(outer_scope);
            self.statement(&stmt.kind);
        }
        self.span = outer;
        self.scope = outer_scope;
    }

    fn statement(&mut self, stmt: &'a StmtKind) {
        let outer_temporaries = self.lifetimes.temporaries.len();
        match *stmt {
            StmtKind::Eval(expr) => self.discard(expr),
            StmtKind::Declare(local) => self.mark(Op::LifetimeStart, local),
            StmtKind::Allocate(local, size) => self.allocate(local, size),
            StmtKind::Initialize(local, initializer) => _ = self.initialize(local, initializer),
            StmtKind::Fill(local, byte, size) => self.fill(local, byte, size),
            StmtKind::Scope {
                ref locals,
                ref stmts,
            } => self.scope(locals, stmts),
            StmtKind::Leave { from, to } => self.leave(from, to),
            StmtKind::Label(label) => {
                let block = self.label(label);
                self.enter(block);
            }
            StmtKind::Goto { from, label } => {
                self.leave(from, self.program.labels[label].cleanup_scope);
                let block = self.label(label);
                self.jump(block);
            }
            StmtKind::ComputedGoto {
                from,
                address,
                barrier,
            } => self.computed_goto(from, address, barrier),
            StmtKind::Branch { condition, yes, no } => {
                let yes = self.label(yes);
                let no = self.label(no);
                self.branch(condition, yes, no);
                self.end_temporaries_in(outer_temporaries, [yes, no]);
            }
            StmtKind::Switch(ref switch) => self.switch(switch),
            StmtKind::Return { value: None, .. } if self.current.is_none() => {}
            StmtKind::Return { from, value } => {
                let results = self.prepare_result(value);
                self.clean_up(from);
                self.emit(Op::Return, &[], &results);
            }
            StmtKind::Asm(ref asm) => self.asm(asm),
        }
        self.end_temporaries(outer_temporaries);
    }

    fn label(&mut self, label: LabelId) -> Block {
        if let Some(&block) = self.labels.get(&label) {
            return block;
        }
        let block = self.new_block();
        let name = self.program.labels[label]
            .name
            .map(|name| self.function.add_name(self.unit.names.text(name)));
        self.function.blocks[block].name = name;
        self.labels.insert(label, block);
        block
    }

    fn mark(&mut self, marker: Op, local: LocalId) {
        if self.program.locals[local].marked {
            let slot = self.local_slot(local).base;
            self.emit(marker, &[], &[slot]);
        }
    }

    fn allocate(&mut self, local: LocalId, size: ExprId) {
        let size = self.value(size).scalar();
        let align = self.program.locals[local].align;
        let mark = self.compute(Op::Stack(StackOp::Save), Type::Ptr, &[]);
        let size = self.wrapping_by(
            BinaryOp::Add,
            size,
            align.saturating_sub(STACK_ALIGN) as i64,
        );
        let start = self.compute(Op::Stack(StackOp::Allocate), Type::Ptr, &[size]);
        let start = if align > STACK_ALIGN {
            self.round_up(start, align)
        } else {
            start
        };
        self.stack_marks.insert(local, mark);
        self.keep_elsewhere(local, Address::new(start, align));
    }

    /// Ends the cleanup scopes that hold `from` but not `to`, innermost first.
    pub fn leave(&mut self, mut from: CleanupScopeId, mut to: CleanupScopeId) {
        while from != to && self.current.is_some() {
            if to > from {
                to = self.program.cleanup_scopes[to].parent;
                continue;
            }
            let cleanup_scope = self.program.cleanup_scopes[from];
            match cleanup_scope.on_exit {
                OnExit::Nothing => {}
                OnExit::EndLifetime(local) => self.mark(Op::LifetimeEnd, local),
                OnExit::Deallocate(local) => self.emit(
                    Op::Stack(StackOp::Restore),
                    &[],
                    &[self.stack_marks[&local]],
                ),
                OnExit::Cleanup(call) => self.discard(call),
            }
            from = cleanup_scope.parent;
        }
    }

    /// A return ends every lifetime by itself, and has only to call the cleanup functions.
    fn clean_up(&mut self, mut from: CleanupScopeId) {
        while from != CleanupScopeId::ROOT {
            let cleanup_scope = self.program.cleanup_scopes[from];
            if let OnExit::Cleanup(call) = cleanup_scope.on_exit {
                self.discard(call);
            }
            from = cleanup_scope.parent;
        }
    }

    fn switch(&mut self, switch: &Switch) {
        let outer_temporaries = self.lifetimes.temporaries.len();
        let value = self.value(switch.value);
        let ty = self.ty(switch.value);
        self.end_temporaries(outer_temporaries);
        if let Some(known) = self.program.int(switch.value) {
            let holds = |case: &&Case| {
                known.wrapping_sub(case.low) as u128 <= case.high.wrapping_sub(case.low) as u128
            };
            let case = switch.cases.iter().find(holds);
            let target = self.label(case.map_or(switch.default, |case| case.label));
            return self.jump(target);
        }
        let default = self.label(switch.default);
        let mut listed = Vec::with_capacity(2 * switch.cases.len());
        for &Case { low, high, label } in &switch.cases {
            let target = self.label(label);
            match self.repr(ty) {
                Repr::Scalar(scalar) if high.abs_diff(low) < MAX_LISTED_RANGE => {
                    listed.extend(
                        (low..=high)
                            .flat_map(|case| [Operand::int(scalar, case as i64), target.into()]),
                    );
                }
                _ => self.test_range(value, ty, low, high, target),
            }
        }
        if listed.is_empty() {
            return self.jump(default);
        }
        self.emit(
            Op::Switch,
            &[],
            &[&[value.scalar(), default.into()], listed.as_slice()].concat(),
        );
    }

    fn test_range(&mut self, value: Value, ty: Ty, low: i128, high: i128, target: Block) {
        let [not_below, outside] = [(); 2].map(|()| self.new_block());
        let low = self.number(Number::Int(low), ty);
        let reaches_low = self.comparison(Operator::Ge, value, low, ty, Type::I32);
        self.branch_on(reaches_low, not_below, outside);
        self.enter(not_below);
        let high = self.number(Number::Int(high), ty);
        let is_within = self.comparison(Operator::Le, value, high, ty, Type::I32);
        self.branch_on(is_within, target, outside);
        self.enter(outside);
    }

    fn computed_goto(
        &mut self,
        mut from: CleanupScopeId,
        address: ExprId,
        barrier: CleanupScopeId,
    ) {
        let address = self.value(address).scalar();
        // A marked local's block has no labels, so the jump leaves it.
        while from != CleanupScopeId::ROOT {
            if let OnExit::EndLifetime(local) = self.program.cleanup_scopes[from].on_exit {
                self.mark(Op::LifetimeEnd, local);
            }
            from = self.program.cleanup_scopes[from].parent;
        }
        // Jumps that can reach the same labels share a switch, or the edges would be quadratic.
        let mut barrier = barrier;
        while barrier != CleanupScopeId::ROOT && !self.label_barriers.contains(&barrier) {
            barrier = self.program.cleanup_scopes[barrier].parent;
        }
        let known = self.dispatchers.get(&barrier).copied();
        let dispatcher = known.unwrap_or_else(|| Dispatcher {
            block: self.new_block(),
            target: self.function.add_var(Type::I64),
        });
        self.dispatchers.insert(barrier, dispatcher);
        let Dispatcher { block, target } = dispatcher;
        self.emit(
            Op::Unary {
                op: UnaryOp::PtrToInt,
                strict: false,
            },
            &[target],
            &[address],
        );
        self.jump(block);
    }

    fn dispatch_computed_gotos(&mut self) {
        for (barrier, Dispatcher { block, target }) in std::mem::take(&mut self.dispatchers) {
            let nowhere = self.new_block();
            let mut args = vec![target.into(), nowhere.into()];
            for (address, &label) in (1..).zip(&self.body.address_labels) {
                if self
                    .program
                    .encloses(self.program.labels[label].barrier, barrier)
                {
                    args.extend([Operand::int(Type::I64, address), self.label(label).into()]);
                }
            }
            self.enter(block);
            self.emit(Op::Switch, &[], &args);
            self.enter(nowhere);
            self.emit(Op::Unreachable, &[], &[]);
        }
    }
}
