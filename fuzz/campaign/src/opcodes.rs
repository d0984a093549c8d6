//! The RV64 instructions that the back end can choose, by their assembly names.

use std::collections::BTreeSet;
use strum::IntoEnumIterator;
use vouch_ir::{Module, Op, Operand, Part, RvCond, RvLoad, RvOp, RvStore};

pub(crate) fn all() -> Vec<String> {
    let forms = |op: RvOp| {
        let plain = (!op.info().needs_immediate).then(|| op.to_string());
        plain.into_iter().chain(immediate_form(op))
    };
    let mut names: Vec<String> = RvOp::iter().flat_map(forms).collect();
    names.extend(RvLoad::iter().map(|op| op.to_string()));
    names.extend(RvStore::iter().map(|op| op.to_string()));
    names.extend(RvCond::iter().map(|op| op.to_string()));
    names
}

pub(crate) fn in_module(module: &Module) -> BTreeSet<String> {
    let is_immediate =
        |args: &[Operand]| matches!(args.get(1), Some(&Operand::Const(_, value)) if value != 0);
    let insts = module
        .functions
        .iter()
        .flat_map(|function| function.insts().map(move |inst| (function, inst)));
    let distinct: std::collections::HashSet<_> = insts
        .map(|(it, inst)| (inst.op, is_immediate(it.args(inst))))
        .collect();
    let name = |(op, is_immediate)| match op {
        Op::Rv(op) if is_immediate => immediate_form(op),
        Op::Rv(op) => Some(op.to_string()),
        Op::RvLoad { op, .. } | Op::Part(Part::LoadLow { op, .. }) => Some(op.to_string()),
        Op::RvStore { op, .. } | Op::Part(Part::StoreLow { op, .. }) => Some(op.to_string()),
        Op::RvBranch(op) => Some(op.to_string()),
        _ => None,
    };
    distinct.into_iter().filter_map(name).collect()
}

fn immediate_form(op: RvOp) -> Option<String> {
    Some(op.info().immediate.as_ref()?.mnemonic.into())
}
