//! The rules for parameters, arguments and results, which change with each stage.

use super::inst::Checker;
use super::{Check, require};
use crate::{
    AbiAssigner, AbiLocation, AbiValue, Function, Helper, Home, Operand, SigRef, Stage, Type, Var,
};

impl Checker<'_> {
    pub fn params(&self) -> Check {
        let Function {
            params, signature, ..
        } = self.function;
        params.iter().try_for_each(|&var| self.var(var))?;
        self.distinct(params.iter(), "the parameters are distinct")?;
        self.carry(
            params,
            &signature.params,
            signature.fixed_params,
            Home::Incoming,
        )
    }

    pub fn returned(&self, args: &[Operand]) -> Check {
        self.carry(args, &self.function.signature.results, None, Home::Outgoing)
    }

    pub fn call(&self, signature: SigRef, results: &[Var], args: &[Operand]) -> Check {
        let signature = self
            .function
            .signatures
            .get(signature)
            .ok_or("the signature does not exist")?;
        let (&callee, args) = args.split_first().ok_or("a call needs a callee")?;
        match (self.function.stage, callee) {
            (Stage::Generic, _) => self.typed(callee, Type::Ptr)?,
            (_, Operand::Global(_, 0)) => {}
            (_, Operand::Var(_)) => self.register(callee, Type::I64)?,
            _ => return Err("after isel, a callee is a symbol or a register".into()),
        }
        self.carry(
            args,
            &signature.params,
            signature.fixed_params,
            Home::Outgoing,
        )?;
        self.carry(results, &signature.results, None, Home::Outgoing)
    }

    pub fn helper(&self, helper: Helper, results: &[Var], args: &[Operand]) -> Check {
        require(
            helper.suits_abi(self.globals.soft_float_abi),
            "the helper is one of another ABI",
        )?;
        require(
            !(helper.replaces_instruction() && self.globals.extensions.float),
            "the helper is for a machine without floats",
        )?;
        let signature = helper.signature();
        if helper == Helper::TlsAddress {
            let is_symbol = match *args {
                [Operand::Global(symbol, 0)] => self.globals.symbols[symbol].thread_local,
                _ => false,
            };
            require(
                is_symbol,
                "the argument is a thread-local symbol, with no offset",
            )?;
        } else {
            self.carry(args, &signature.params, None, Home::Outgoing)?;
        }
        self.carry(results, &signature.results, None, Home::Outgoing)
    }

    /// Checks that `operands` carry `values`, whose words on the stack have the home `on_stack`.
    fn carry<T: Copy + Into<Operand>>(
        &self,
        operands: &[T],
        values: &[AbiValue],
        fixed: Option<usize>,
        on_stack: fn(u32) -> Home,
    ) -> Check {
        const MISPLACED: &str = "an operand is not in the place that the ABI gives it";
        let stage = self.function.stage;
        let mut operands = operands.iter().map(|&operand| operand.into());
        let mut assigner = AbiAssigner::default();
        for (index, &value) in values.iter().enumerate() {
            let location = assigner.assign(value, fixed.is_some_and(|fixed| index >= fixed));
            if stage == Stage::Framed && matches!(location, AbiLocation::Stack(_)) {
                continue;
            }
            let operand: Operand = operands
                .next()
                .ok_or("there are fewer operands than the signature has")?;
            match (stage, location) {
                (Stage::Generic, _) => self.typed(operand, value.ty)?,
                (Stage::Selected, AbiLocation::Reg(reg)) => self.typed(operand, reg.ty())?,
                (Stage::Selected, AbiLocation::Stack(_)) => _ = self.ty(operand)?,
                (_, AbiLocation::Reg(reg)) => require(operand == reg.var().into(), MISPLACED)?,
                (_, AbiLocation::Stack(offset)) => {
                    let home = operand.as_var().map(|var| self.function.vars[var].home);
                    require(home == Some(on_stack(offset)), MISPLACED)?;
                }
            }
        }
        require(
            operands.next().is_none(),
            "there are more operands than the signature has",
        )
    }
}
