//! `align`: raises the declared alignment of an access where its address is known to be better
//! aligned.
//!
//! `isel` makes an access that may be misaligned in pieces, so this lets it use one instruction.
//! The analysis of alignment says why the address is aligned.

use crate::analysis::alias::Aliases;
use crate::analysis::alignment::{Alignments, WORD, declared_alignment, event_regions};
use crate::ssa::edit;
use vouch_ir::cfg::Cfg;
use vouch_ir::{Access, Context, Function, Inst, Op, Operand, Witness};

/// Runs `align` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let is_wanted = edit::is_generic_ssa(function) && !context.target.misaligned_access;
    if !is_wanted
        || !function
            .insts()
            .any(|inst| useful_alignment(function, inst).is_some())
    {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let aliases = Aliases::new(function, &cfg, context.globals);
    let alignments = Alignments::new(function, &cfg, &aliases);
    let raised = |(region, inst): (_, &Inst)| {
        let useful = useful_alignment(function, inst)?;
        let (align, pointers) = declared_alignment(function, inst)?;
        let known = pointers
            .iter()
            .map(|&pointer| alignments.of(function, region, aliases.affine(function, pointer)));
        Some(known.fold(useful, u8::min)).filter(|&known| known > align)
    };
    let mut changes = event_regions(function)
        .map(raised)
        .collect::<Vec<_>>()
        .into_iter();
    edit::retain_insts(function, |_, _, inst| {
        if let Some(known) = changes.next().flatten() {
            raise(&mut inst.op, known);
        }
        true
    });
    Witness::default()
}

/// Sets the alignment that a load, a store, a block copy or a fill declares.
pub(crate) fn raise(op: &mut Op, known: u8) {
    if let Op::Load(Access { align, .. })
    | Op::Store(Access { align, .. })
    | Op::MemCopy { align }
    | Op::MemSet { align } = op
    {
        *align = known;
    }
}

/// The most alignment that would help the instruction, if it has less.
pub(crate) fn useful_alignment(function: &Function, inst: &Inst) -> Option<u8> {
    let bytes = match (inst.op, function.args(inst)) {
        (op, _) if op.is_event() => return None,
        (Op::Load(_), _) => function.vars[function.results(inst)[0]].ty.bytes().into(),
        (Op::Store(_), &[_, value]) => function.type_of(value)?.bytes().into(),
        (Op::MemCopy { .. } | Op::MemSet { .. }, &[_, _, Operand::Const(_, length)]) => length,
        _ => return None,
    };
    let useful = 1 << bytes.min(WORD.into()).checked_ilog2()?;
    (declared_alignment(function, inst)?.0 < useful).then_some(useful)
}
