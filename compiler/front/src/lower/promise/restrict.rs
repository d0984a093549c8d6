//! What `restrict` promises (C17 6.7.3.1).

use super::{MOST_DETAILED_BYTES, subject};
use crate::lower::builder::word;
use crate::lower::{Lowerer, Value};
use crate::tree::{ExprId, ExprKind};
use crate::types::Quals;
use rustc_hash::FxHashMap;
use vouch_ir::{EntityRef, Function, Inst, Op, Operand, Promise, Type};

impl Lowerer<'_> {
    /// Gives back the value that was read from the place.
    pub fn promise_restrict(&mut self, place: ExprId, value: Value) -> Value {
        let expr = self.program.exprs[place];
        let object = match expr.kind {
            _ if !expr.ty.has(Quals::RESTRICT) || !self.types.is_pointer(expr.ty) => return value,
            ExprKind::Local(local) if self.body.params.contains(&local) => return value,
            ExprKind::Local(local) => subject(("local", local.index()), 0),
            ExprKind::Global(global) => subject(&self.program.globals[global].link_name, 0),
            ExprKind::Member { offset, .. } => subject(offset, 0),
            _ => 0,
        };
        self.promise(Promise::LocalRestrict, value.scalar(), object);
        value
    }

    /// A `restrict` parameter makes it matter which parameters each accessed pointer may be based
    /// on (C17 6.7.3.1p3).
    pub fn promise_origins(&mut self) {
        let function = &mut self.function;
        if !self.unit.options.records_promises
            || !function
                .insts()
                .any(|it| it.op == Op::Promise(Promise::Restrict))
        {
            return;
        }
        let origins = origins(function);
        for block in function.layout.clone() {
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                for (pointer, offset) in accessed_parts(function, &inst) {
                    let part = Operand::Var(function.add_var(Type::Ptr));
                    function.push(
                        block,
                        Op::PtrAdd,
                        part.as_var().as_slice(),
                        &[pointer, word(offset as i64)],
                        inst.loc,
                    );
                    let subject = word(subject(("based on", origins.get(&pointer)), 0) as i64);
                    function.push(
                        block,
                        Op::Promise(Promise::Opaque),
                        &[],
                        &[part, subject],
                        inst.loc,
                    );
                }
                function.blocks[block].insts.push(inst);
            }
        }
    }
}

/// The variables that the instruction accesses memory through, each with the offsets at which a
/// rewrite may cut a block.
fn accessed_parts(function: &Function, inst: &Inst) -> Vec<(Operand, u64)> {
    let args = function.args(inst);
    let (pointers, align) = match inst.op {
        Op::Load(_) | Op::Store(_) => (&args[..1], 1),
        Op::MemSet { align } => (&args[..1], align),
        Op::MemCopy { align } => (&args[..2], align),
        _ => return Vec::new(),
    };
    let length = args
        .get(2)
        .and_then(|length| length.as_signed())
        .map_or(1, |length| length as u64);
    let offsets = (0..length.min(MOST_DETAILED_BYTES)).step_by(align.into());
    let variables = pointers.iter().filter(|pointer| pointer.as_var().is_some());
    variables
        .flat_map(|&pointer| offsets.clone().map(move |offset| (pointer, offset)))
        .collect()
}

/// For each variable, and each place in a slot, a bit for each parameter that its pointer may come
/// from.
fn origins(function: &Function) -> FxHashMap<Operand, u64> {
    let bits = (0..).map(|position: u32| 1 << position.min(63));
    let params = function
        .params
        .iter()
        .zip(bits)
        .filter(|(param, _)| function.vars[**param].ty == Type::Ptr);
    let mut origins: FxHashMap<Operand, u64> =
        params.map(|(&param, bit)| (param.into(), bit)).collect();
    let flow = |inst: &Inst| match (inst.op, function.results(inst), function.args(inst)) {
        (Op::Copy | Op::PtrAdd, &[to], &[from @ Operand::Var(_), ..]) => Some((to.into(), from)),
        (Op::Load(_), &[to], &[from @ Operand::Slot(..)]) => Some((to.into(), from)),
        (Op::Store(_), _, &[to @ Operand::Slot(..), from @ Operand::Var(_)]) => Some((to, from)),
        _ => None,
    };
    let flows: Vec<(Operand, Operand)> = function.insts().filter_map(flow).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (to, from) in &flows {
            if let Some(&inherited) = origins.get(from) {
                let known = origins.entry(*to).or_default();
                has_grown |= inherited & !*known != 0;
                *known |= inherited;
            }
        }
    }
    origins
}
