//! Both sides of a call: arguments and results as the calling convention splits them.

use super::builder::{STACK_ALIGN, word};
use super::memory::Place;
use super::{Address, Lowerer, Repr, Value};
use crate::sema::never_returns;
use crate::tree::{ExprId, ExprList, Global};
use crate::types::abi::{Convention, Part, Passing};
use crate::types::{BitRange, Ty};
use smallvec::SmallVec;
use std::sync::Arc;
use vouch_ir::{BinaryOp, EntityRef, Op, Operand, SigRef, Signature, Symbol, Type, UnaryOp, Var};

type Operands = SmallVec<[Operand; 8]>;

impl Part {
    fn bits(&self) -> BitRange {
        BitRange {
            bytes: self.bytes as u8,
            shift: 0,
            width: 8 * self.bytes as u8,
        }
    }

    fn is_partial(&self) -> bool {
        self.bytes < self.value.ty.bytes().into()
    }
}

impl Lowerer<'_> {
    /// A result in memory goes to `destination`, if there is one.
    pub fn call(
        &mut self,
        callee: ExprId,
        args: ExprList,
        result: Ty,
        destination: Option<Address>,
    ) -> Value {
        let program = self.program;
        let args = self.program.list(args);
        let direct = program
            .addressed_global(callee)
            .map(|id| &program.globals[id]);
        if let Some(value) = direct.and_then(|global| self.library_operation(global, args, result))
        {
            return value;
        }
        let prototype = self
            .types
            .pointee(self.ty(callee))
            .and_then(|ty| self.types.prototype(ty));
        let fixed = prototype
            .filter(|prototype| prototype.variadic)
            .and_then(|it| Some(it.params.as_ref()?.len()));
        let mut convention =
            self.types
                .convention(result, args.iter().map(|&arg| program.exprs[arg].ty), fixed);
        convention.signature.returns_twice = direct.is_some_and(Global::returns_twice);
        let mut operands = Operands::new();
        operands.push(match direct.and_then(|global| global.called_as) {
            Some(copy) => Operand::Global(copy.provisional_symbol(), 0),
            None => self.value(callee).scalar(),
        });
        let mut pointers = Vec::new();
        let mut values = Vec::new();
        for (position, (&arg, passing)) in args.iter().zip(&convention.params).enumerate() {
            let value = self.value(arg);
            if self.unit.options.records_promises && self.types.is_pointer(self.ty(arg)) {
                pointers.push((position, value.scalar()));
            }
            values.extend(program.queries_sizes.then_some((value, self.ty(arg))));
            self.send(value, self.ty(arg), passing, &mut operands);
        }
        direct.inspect(|callee| self.promise_call(callee, &pointers));
        let allocated = direct
            .filter(|_| !values.is_empty())
            .and_then(|callee| self.allocated_size(callee, &values));
        let value = self.finish_call(convention, operands, result, destination);
        if let (Some(size), Value::Scalar(Operand::Var(pointer))) = (allocated, value) {
            self.size_notes.allocations.insert(pointer, size);
        }
        if result.is_void() && direct.is_none_or(|callee| never_returns(&callee.link_name)) {
            self.flow.possible_ends.extend(self.current);
        }
        direct.inspect(|callee| self.promise_result(&callee.attributes, value));
        if direct.is_some_and(|global| global.attributes.noreturn) {
            self.emit(Op::Unreachable, &[], &[]);
        }
        value
    }

    /// The address of something in the runtime libraries.
    pub fn routine(&mut self, name: &'static str) -> Operand {
        let index = self
            .routines
            .iter()
            .position(|&known| known == name)
            .unwrap_or_else(|| {
                self.routines.push(name);
                self.routines.len() - 1
            });
        Operand::Global(Symbol::new(self.program.globals.len() + index), 0)
    }

    /// Calls a routine of libgcc, libatomic or libc.
    pub fn call_routine(&mut self, name: &'static str, result: Ty, args: &[(Value, Ty)]) -> Value {
        let convention = self
            .types
            .convention(result, args.iter().map(|&(_, ty)| ty), None);
        let mut operands = Operands::new();
        operands.push(self.routine(name));
        for (&(value, ty), passing) in args.iter().zip(&convention.params) {
            self.send(value, ty, passing, &mut operands);
        }
        self.finish_call(convention, operands, result, None)
    }

    fn finish_call(
        &mut self,
        convention: Convention,
        mut operands: Operands,
        ty: Ty,
        to: Option<Address>,
    ) -> Value {
        let results: SmallVec<[Var; 2]> = convention
            .signature
            .results
            .iter()
            .map(|value| self.function.add_var(value.ty))
            .collect();
        let op = Op::Call(self.signature(convention.signature));
        match convention.result {
            Passing::Parts(parts) => {
                self.emit(op, &results, &operands);
                self.receive(&parts, &results, ty, to)
            }
            Passing::Reference => {
                let address = to.unwrap_or_else(|| self.temporary(ty));
                operands.insert(1, self.pointer(address));
                self.emit(op, &[], &operands);
                self.load(address, ty)
            }
        }
    }

    fn signature(&mut self, signature: Signature) -> SigRef {
        if let Some(&known) = self.signatures.get(&signature) {
            return known;
        }
        let signature = Arc::new(signature);
        let id = self.function.signatures.push(signature.clone());
        self.signatures.insert(signature, id);
        id
    }

    /// Whether the parts are just the scalars that a value of this type is held in.
    fn travels_as_held(&self, parts: &[Part], ty: Ty) -> bool {
        match (self.repr(ty), parts) {
            (Repr::Scalar(ty), [only]) => only.value.ty == ty,
            (Repr::Pair(ty), [first, _]) => first.value.ty == ty,
            _ => false,
        }
    }

    fn send(&mut self, value: Value, ty: Ty, passing: &Passing, operands: &mut Operands) {
        let Passing::Parts(parts) = passing else {
            let copy = self.spill(value, ty);
            return operands.push(self.pointer(copy));
        };
        match value {
            Value::Void => {}
            Value::Scalar(scalar) if self.travels_as_held(parts, ty) => operands.push(scalar),
            Value::Pair(first, second) if self.travels_as_held(parts, ty) => {
                operands.extend([first, second])
            }
            Value::Scalar(float) if let [bits] = parts[..] => {
                operands.push(self.unary(UnaryOp::Bitcast, bits.value.ty, float));
            }
            Value::Scalar(_) => {
                let (low, high) = self.reinterpret(value, Repr::Pair(Type::I64)).pair();
                operands.extend([low, high]);
            }
            _ => {
                let address = self.in_memory(value, ty);
                operands.extend(parts.iter().map(|part| match address.plus(part.offset) {
                    _ if part.bytes == 0 => word(0),
                    address if part.is_partial() => {
                        self.read_bits(address, part.bits(), part.value.ty, false)
                    }
                    address => self.load_scalar(address, part.value.ty),
                }));
            }
        }
    }

    fn receive(
        &mut self,
        parts: &[Part],
        vars: &[Var],
        ty: Ty,
        destination: Option<Address>,
    ) -> Value {
        match (self.repr(ty), vars) {
            (Repr::Void, _) => Value::Void,
            // A signature cannot say that a `_Bool` is 0 or 1, and proofs range over all that it
            // allows.
            (_, &[only]) if ty.is(Ty::BOOL) => {
                Value::Scalar(self.wrapping_by(BinaryOp::And, only.into(), 1))
            }
            (_, &[only]) if self.travels_as_held(parts, ty) => Value::Scalar(only.into()),
            (_, &[first, second]) if self.travels_as_held(parts, ty) => {
                Value::Pair(first.into(), second.into())
            }
            (Repr::Scalar(float), &[bits]) => {
                Value::Scalar(self.unary(UnaryOp::Bitcast, float, bits.into()))
            }
            (repr @ Repr::Scalar(_), &[low, high]) => {
                self.reinterpret(Value::Pair(low.into(), high.into()), repr)
            }
            _ => {
                let address = destination.unwrap_or_else(|| self.temporary(ty));
                for (part, &var) in parts.iter().zip(vars) {
                    match address.plus(part.offset) {
                        _ if part.bytes == 0 => {}
                        address if part.is_partial() => {
                            self.write_bits(address, part.bits(), var.into())
                        }
                        address => self.store_scalar(address, var.into()),
                    }
                }
                self.load(address, ty)
            }
        }
    }

    /// Puts the arguments in their locals. One passed by reference stays in the caller's copy.
    pub fn receive_parameters(&mut self, passings: &[Passing]) {
        let signature = self.function.signature.clone();
        let vars: Vec<Var> = signature
            .params
            .iter()
            .map(|value| self.function.add_var(value.ty))
            .collect();
        let mut rest = vars.as_slice();
        let mut take = |count: usize| {
            rest.split_off(..count)
                .expect("the signature has every part")
        };
        if let Passing::Reference = self.result {
            self.result_address = Some(Address::new(
                take(1)[0].into(),
                self.types.align(self.body.result),
            ));
        }
        for (position, (&id, passing)) in self.body.params.iter().zip(passings).enumerate() {
            let local = &self.program.locals[id];
            let own = take(if let Passing::Parts(parts) = passing {
                parts.len()
            } else {
                1
            });
            if let (Some(name), &[var]) = (local.name, own) {
                self.function.vars[var].name =
                    Some(self.function.add_name(self.unit.names.text(name)));
            }
            let Passing::Parts(parts) = passing else {
                self.keep_elsewhere(id, Address::new(own[0].into(), self.types.align(local.ty)));
                continue;
            };
            if self.types.is_pointer(local.ty) {
                self.promise_parameter(position, id, own[0].into());
            }
            let address = self.local(id);
            match self.receive(
                parts,
                own,
                local.ty,
                (self.repr(local.ty) == Repr::Memory).then_some(address),
            ) {
                Value::Memory(_) => {}
                value => self.store(address, local.ty, value),
            }
        }
        self.promise_entry();
        self.function.params = vars;
    }

    /// Evaluates the result, and gives the operands that return it. With no expression it is
    /// indeterminate.
    pub fn prepare_result(&mut self, expr: Option<ExprId>) -> Operands {
        let ty = self.body.result;
        let mut operands = Operands::new();
        match (expr, self.result_address) {
            (Some(expr), Some(address)) => {
                _ = self.evaluate_into(
                    Place {
                        address,
                        ty,
                        bits: None,
                    },
                    expr,
                )
            }
            (Some(expr), None) => {
                let value = self.value(expr);
                self.promise_result(self.attributes, value);
                self.send(value, ty, &self.result.clone(), &mut operands);
            }
            (None, None) if !ty.is_void() => {
                let unwritten = self.slot(
                    self.types.size(ty),
                    self.types.align(ty).min(STACK_ALIGN),
                    Some("return value"),
                );
                let value = self.load(unwritten, ty);
                self.send(value, ty, &self.result.clone(), &mut operands);
            }
            (None, _) => {}
        }
        operands
    }

    pub fn variadic_argument(&mut self, list: ExprId, ty: Ty) -> Value {
        let list = self.place(list);
        let mut next = self.read(list).scalar();
        let passing = self.types.passing(ty, None);
        let words = match &passing {
            Passing::Parts(parts) => parts.len(),
            Passing::Reference => 1,
        };
        if let Passing::Parts(parts) = &passing
            && parts.iter().any(|part| part.value.starts_aligned_pair)
        {
            next = self.round_up(next, 16);
        }
        let after = self.offset_pointer(next, word(8 * words as i64));
        self.write(list, Value::Scalar(after));
        let mut address = Address::new(next, 8);
        if let Passing::Reference = passing {
            address = Address::new(self.load_scalar(address, Type::Ptr), self.types.align(ty));
        }
        self.load(address, ty)
    }
}
