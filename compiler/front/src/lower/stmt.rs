//! Statements, and the function that they make up.

use super::builder::STACK_ALIGN;
use super::memory::Place;
use super::{Address, Context, Form, Lowerer, Value, tidy};
use crate::ast::BinaryOp as Operator;
use crate::tree::{
    Asm, AsmInput, ExprId, ExtentId, FunctionBody, LabelId, LocalId, Number, OnExit, Stmt,
    StmtKind, Switch, Traits,
};
use crate::types::Ty;
use std::sync::Arc;
use vouch_ir::{
    BinaryOp, Block, Constraint, Function, Op, Operand, StackOp, Symbol, Type, UnaryOp,
};

/// A case range with more values than this is tested by comparing.
const MAX_LISTED_RANGE: u128 = 64;

/// The function, with provisional symbols.
pub fn lower_function<'a>(
    context: Context<'a>,
    body: &'a FunctionBody,
    symbol: Symbol,
    traits: &'a Traits,
    routines: &'a mut Vec<&'static str>,
) -> Function {
    let program = context.program;
    let params = body.params.iter().map(|&param| program.locals[param].ty);
    let convention = program.types.convention(
        body.result,
        params,
        body.variadic.then_some(body.params.len()),
    );
    let mut function = Function::new(symbol, Arc::new(convention.signature));
    function.loc = context.sources.loc(body.name);
    let mut lowerer = Lowerer {
        context,
        program,
        types: &program.types,
        body,
        traits,
        routines,
        current: Some(function.add_block()),
        span: body.name,
        last_loc: (body.name, function.loc),
        function,
        signatures: Default::default(),
        locals: Default::default(),
        stack_marks: Default::default(),
        labels: Default::default(),
        bound: Default::default(),
        result: convention.result,
        result_address: None,
        dispatchers: Default::default(),
        lifetimes: Default::default(),
    };
    lowerer.receive_parameters(&convention.params);
    lowerer.statements(&body.stmts);
    lowerer.dispatch_computed_gotos();
    lowerer.mark_scopes();
    tidy::tidy(&mut lowerer.function);
    lowerer.promise_origins();
    lowerer.function
}

impl<'a> Lowerer<'a> {
    pub fn statements(&mut self, stmts: &'a [Stmt]) {
        let outer = self.span;
        for stmt in stmts {
            self.span = stmt.span;
            self.statement(&stmt.kind);
        }
        self.span = outer;
    }

    fn statement(&mut self, stmt: &'a StmtKind) {
        let outer_temporaries = self.lifetimes.temporaries.len();
        match *stmt {
            StmtKind::Eval(expr) => self.discard(expr),
            StmtKind::Declare(local) => self.mark(Op::LifetimeStart, local),
            StmtKind::Allocate(local, size) => self.allocate(local, size),
            StmtKind::Initialize(local, initializer) => _ = self.initialize(local, initializer),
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
                self.leave(from, self.program.labels[label].extent);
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
            .map(|name| self.function.add_name(self.context.names.text(name)));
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
        let size = self.step_by(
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
        self.locals.insert(local, Address::new(start, align));
    }

    /// Ends the extents that hold `from` but not `to`, innermost first.
    pub fn leave(&mut self, mut from: ExtentId, mut to: ExtentId) {
        while from != to && self.current.is_some() {
            if to > from {
                to = self.program.extents[to].parent;
                continue;
            }
            let extent = self.program.extents[from];
            match extent.on_exit {
                OnExit::Nothing => {}
                OnExit::EndLifetime(local) => self.mark(Op::LifetimeEnd, local),
                OnExit::Deallocate(local) => self.emit(
                    Op::Stack(StackOp::Restore),
                    &[],
                    &[self.stack_marks[&local]],
                ),
                OnExit::Cleanup(call) => self.discard(call),
            }
            from = extent.parent;
        }
    }

    /// A return ends every lifetime by itself, and has only to call the cleanup functions.
    fn clean_up(&mut self, mut from: ExtentId) {
        while from != ExtentId::ROOT {
            let extent = self.program.extents[from];
            if let OnExit::Cleanup(call) = extent.on_exit {
                self.discard(call);
            }
            from = extent.parent;
        }
    }

    fn switch(&mut self, switch: &Switch) {
        let outer_temporaries = self.lifetimes.temporaries.len();
        let value = self.value(switch.value);
        let ty = self.ty(switch.value);
        self.end_temporaries(outer_temporaries);
        if let Some(known) = self.program.int(switch.value) {
            let holds = |&&(low, high, _): &&(i128, i128, LabelId)| {
                known.wrapping_sub(low) as u128 <= high.wrapping_sub(low) as u128
            };
            let target = self.label(
                switch
                    .cases
                    .iter()
                    .find(holds)
                    .map_or(switch.default, |case| case.2),
            );
            return self.jump(target);
        }
        let default = self.label(switch.default);
        let mut listed = Vec::with_capacity(2 * switch.cases.len());
        for &(low, high, label) in &switch.cases {
            let target = self.label(label);
            match self.form(ty) {
                Form::Scalar(scalar) if high.abs_diff(low) < MAX_LISTED_RANGE => {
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
        for (op, end, pass, next) in [
            (Operator::Ge, low, not_below, not_below),
            (Operator::Le, high, target, outside),
        ] {
            let end = self.number(Number::Int(end), ty);
            let within = self.comparison(op, value, end, ty, Type::I32);
            self.branch_on(within, pass, outside);
            self.enter(next);
        }
    }

    fn computed_goto(&mut self, mut from: ExtentId, address: ExprId, barrier: ExtentId) {
        let address = self.value(address).scalar();
        // A marked local's block has no labels, so the jump leaves it.
        while from != ExtentId::ROOT {
            if let OnExit::EndLifetime(local) = self.program.extents[from].on_exit {
                self.mark(Op::LifetimeEnd, local);
            }
            from = self.program.extents[from].parent;
        }
        let known = self.dispatchers.get(&barrier).copied();
        let (block, target) =
            known.unwrap_or_else(|| (self.new_block(), self.function.add_var(Type::I64)));
        self.dispatchers.insert(barrier, (block, target));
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
        for (barrier, (block, target)) in std::mem::take(&mut self.dispatchers) {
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

    fn asm(&mut self, asm: &Asm) {
        let outputs = asm.outputs.iter().zip(&asm.code.outputs);
        let places: Vec<_> = outputs
            .map(|(&output, &constraint)| self.asm_place(output, constraint))
            .collect();
        let input = |input: &AsmInput| {
            let (value, ty) = match *input {
                AsmInput::Value(expr) => (self.value(expr).scalar(), self.ty(expr)),
                AsmInput::Output(index) => (self.read(places[index]).scalar(), places[index].ty),
            };
            // A register holds a byte or a half as a call would pass it.
            if self.types.size(ty) < 4 {
                self.resize(value, Type::I32, self.types.is_signed(ty))
            } else {
                value
            }
        };
        let mut args: Vec<_> = asm.inputs.iter().map(input).collect();
        for (arg, &constraint) in args.iter_mut().zip(&asm.code.inputs) {
            let constraint = if let Constraint::Tied(output) = constraint {
                asm.code.outputs[output]
            } else {
                constraint
            };
            if let Some(bits) = Type::int_of_bytes(self.type_of(*arg).bytes().into())
                && constraint == Constraint::IntReg
                && self.type_of(*arg).is_float()
            {
                *arg = self.unary(UnaryOp::Bitcast, bits, *arg);
            }
        }
        let results: Vec<_> = places
            .iter()
            .filter_map(|place| self.variable(place.ty).scalar().as_var())
            .collect();
        let code = self.function.asms.push(Arc::new(asm.code.clone()));
        self.emit(Op::Asm(code), &results, &args);
        for (place, result) in places.into_iter().zip(results) {
            self.write(place, Value::Scalar(result.into()));
        }
    }

    /// A float that is to be in an integer register is accessed as its bits.
    fn asm_place(&mut self, output: ExprId, constraint: Constraint) -> Place {
        let place = self.place(output);
        match self
            .types
            .float_kind(place.ty)
            .filter(|_| constraint == Constraint::IntReg)
        {
            Some(kind) => Place {
                ty: if kind.bytes() == 4 {
                    Ty::UINT
                } else {
                    Ty::ULONG
                },
                ..place
            },
            None => place,
        }
    }
}
