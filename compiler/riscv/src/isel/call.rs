//! Everything that follows a convention: parameters, calls, returns, helpers, atomics and inline
//! assembly.
//!
//! Each value that crosses a call is made the 64 bits that its place will hold. An extension that
//! the signature promises is provided on the way out, and relied on when it comes in.

use super::{KnownExtension, Selector, class};
use crate::target::symbol::Addressing;
use smallvec::SmallVec;
use vouch_ir::{
    AbiLocation, AbiValue, AsmRef, Constraint, Extension, Helper, Op, Operand, SigRef, Symbol,
    Type, Var,
};

type Operands = SmallVec<[Operand; 8]>;

impl Selector<'_> {
    pub(super) fn params(&mut self) {
        let signature = self.function.signature.clone();
        let params = self.function.params.clone();
        let arrived =
            self.incoming_vars(&params, &signature.params, &signature.param_locations().0);
        self.receive(&params, &arrived, &signature.params);
        self.function.params = arrived.into_vec();
    }

    pub(super) fn call(&mut self, signature: SigRef, results: &[Var], args: &[Operand]) {
        let op = Op::Call(signature);
        let signature = self.function.signatures[signature].clone();
        let mut operands = self.lower_outgoing(
            &args[1..],
            &signature.params,
            &signature.param_locations().0,
        );
        let callee = match self.low(args[0]) {
            symbol @ Operand::Global(callee, 0) if !self.avoids_plt(callee) => self.movable(symbol),
            other => self.variable(other),
        };
        operands.insert(0, callee);
        let arrived =
            self.incoming_vars(results, &signature.results, &signature.result_locations());
        self.push(op, &arrived, &operands);
        self.start_region();
        self.receive(results, &arrived, &signature.results);
    }

    fn avoids_plt(&self, callee: Symbol) -> bool {
        self.globals.symbols[callee].no_plt
            && Addressing::of(self.globals, callee) == Addressing::Got
    }

    pub(super) fn ret(&mut self, args: &[Operand]) {
        let signature = self.function.signature.clone();
        let operands = self.lower_outgoing(args, &signature.results, &signature.result_locations());
        self.push(Op::Return, &[], &operands);
    }

    /// Calls a runtime routine on machine operands.
    pub(super) fn helper(&mut self, helper: Helper, args: &[Operand]) -> SmallVec<[Operand; 2]> {
        let args: Operands = args
            .iter()
            .map(|&arg| {
                if helper == Helper::TlsAddress {
                    arg
                } else {
                    self.movable(arg)
                }
            })
            .collect();
        let mut results = SmallVec::<[Var; 2]>::new();
        for value in helper.signature().results {
            let result = self.temporary(class(value.ty));
            self.known[result] = promised(value);
            results.push(result);
        }
        self.push(Op::Helper(helper), &results, &args);
        self.start_region();
        results.into_iter().map(Operand::Var).collect()
    }

    /// The arguments or results as the calling convention wants them: extended, and in the class of
    /// their registers.
    fn lower_outgoing(
        &mut self,
        args: &[Operand],
        values: &[AbiValue],
        places: &[AbiLocation],
    ) -> Operands {
        let depart = |((&arg, value), place): ((&Operand, &AbiValue), &AbiLocation)| {
            let bits = match (value.extension, place) {
                (_, AbiLocation::Reg(reg)) if value.ty.is_float() && !reg.is_float() => {
                    self.bitcast(value.ty, self.low(arg))
                }
                (Extension::Sign | Extension::Zero, _) if value.ty.is_int() => {
                    self.extended(arg, value.extension == Extension::Sign)
                }
                _ => self.low(arg),
            };
            self.movable(bits)
        };
        args.iter().zip(values).zip(places).map(depart).collect()
    }

    /// The variables that parameters or a call's results arrive in. A value arrives in its own
    /// variable if it needs no conversion, and otherwise in a temporary.
    fn incoming_vars(
        &mut self,
        vars: &[Var],
        values: &[AbiValue],
        places: &[AbiLocation],
    ) -> SmallVec<[Var; 8]> {
        let arrive = |((&var, &value), place): ((&Var, &AbiValue), &AbiLocation)| {
            let as_kept = match (value.ty, place) {
                (Type::F32 | Type::F64, AbiLocation::Reg(reg)) => reg.is_float(),
                (Type::F32, AbiLocation::Stack(_)) => false,
                (Type::I32, _) => value.extension == Extension::Sign,
                _ => true,
            };
            let arrived = if as_kept {
                var
            } else {
                self.temporary(Type::I64)
            };
            self.known[arrived] = promised(value);
            arrived
        };
        vars.iter().zip(values).zip(places).map(arrive).collect()
    }

    /// Converts the values that arrived in temporaries, and binds their variables.
    fn receive(&mut self, vars: &[Var], arrived: &[Var], values: &[AbiValue]) {
        for ((&var, &arrived), value) in vars.iter().zip(arrived).zip(values) {
            let value = match value.ty {
                _ if var == arrived => continue,
                Type::F32 => self.bitcast(Type::I32, arrived.into()),
                Type::F64 => self.bitcast(Type::I64, arrived.into()),
                _ => arrived.into(),
            };
            self.define(var, value);
        }
    }

    pub(super) fn atomic(&mut self, op: Op, ty: Type, results: &[Var], args: &[Operand]) {
        let mut operands = Operands::from_elem(self.variable(self.low(args[0])), 1);
        operands.extend(args[1..].iter().map(|&arg| self.register(self.low(arg))));
        for &result in results {
            self.known[result] = KnownExtension::signed(ty.bits());
        }
        self.push(op, results, &operands);
    }

    pub(super) fn stack(&mut self, op: Op, results: &[Var], args: &[Operand]) {
        let operands: Operands = args
            .iter()
            .map(|&arg| self.variable(self.low(arg)))
            .collect();
        self.push(op, results, &operands);
    }

    pub(super) fn asm(&mut self, asm: AsmRef, results: &[Var], args: &[Operand]) {
        let constraints = self.function.asms[asm].clone();
        let input = |(&arg, &constraint): (&Operand, &Constraint)| {
            let value = if self.source.ty(arg).is_int() {
                self.extended(arg, true)
            } else {
                self.low(arg)
            };
            if constraint == Constraint::Immediate {
                value
            } else {
                self.variable(value)
            }
        };
        let operands: Operands = args.iter().zip(&constraints.inputs).map(input).collect();
        // Nothing is known of an output's upper bits, so an `i32` or an `f32` arrives in a
        // temporary.
        let output = |&result: &Var| match self.source.ty(result.into()) {
            ty @ (Type::I32 | Type::F32) => self.temporary(class(ty)),
            _ => result,
        };
        let outputs: SmallVec<[Var; 4]> = results.iter().map(output).collect();
        self.push(Op::Asm(asm), &outputs, &operands);
        for (&result, &raw) in results
            .iter()
            .zip(&outputs)
            .filter(|(result, raw)| result != raw)
        {
            let mut value = raw.into();
            if self.source.ty(result.into()) == Type::F32 {
                // Arithmetic reads a float that is not NaN-boxed as a NaN.
                let bits = self.bitcast(Type::F32, value);
                value = self.bitcast(Type::I32, bits);
            }
            self.define(result, value);
        }
    }
}

/// The extension that the calling convention guarantees.
fn promised(value: AbiValue) -> KnownExtension {
    match value.extension {
        Extension::Sign | Extension::Zero if value.ty.is_int() => {
            KnownExtension::extended(value.ty.bits(), value.extension == Extension::Sign)
        }
        _ => KnownExtension::default(),
    }
}
