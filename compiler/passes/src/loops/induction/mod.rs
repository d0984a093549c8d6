//! `induction`: strength reduction of derived induction variables. A value that is linear in a
//! loop's basic induction variables gets a phi of its own, which one addition steps.
//!
//! ```text
//! for (i = 0; ...; i++) use(a + 4 * i)    =>    for (p = a; ...; p += 4) use(p)
//! ```
//!
//! Likewise `i * n` becomes a running sum, and the extension of a 32-bit variable becomes a 64-bit
//! one. An extension is linear only where the arithmetic under it is strict, or the loop's test
//! keeps it from wrapping. Inner loops go first, so that the start of a new variable can be reduced
//! in its turn.
//!
//! The witness claims what each new variable holds. See Allen, Cocke and Kennedy, "Reduction of
//! Operator Strength" (1981).

mod forms;
mod selection;

use super::editor::LoopEditor;
use crate::analysis::claim::{compare, new};
use crate::analysis::induction::{InductionVariable, Polynomial};
use crate::analysis::{Sign, SimpleLoop};
use rustc_hash::FxHashMap;
use selection::{Family, Selection};
use vouch_ir::{BinaryOp, Block, Cond, Context, Function, Inst, Op, Operand, Type, Var, Witness};

/// Runs `induction` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    LoopEditor::run(function, context, |editor| {
        for shape in editor.loops() {
            reduce(editor, shape);
        }
    })
}

fn reduce(editor: &mut LoopEditor, shape: SimpleLoop) {
    let ivs = InductionVariable::find(editor.view(shape));
    if ivs.iter().all(|iv| iv.ty == Type::Ptr) {
        return;
    }
    let selection = Selection::new(editor, shape, &ivs);
    let reduced = || {
        selection
            .values
            .iter()
            .filter(|value| selection.chosen_family(value).is_some())
    };
    if reduced().next().is_none() {
        return;
    }
    let variables: Vec<Option<Var>> = (selection.families.iter())
        .map(|family| {
            family
                .is_chosen
                .then(|| add_variable(editor, shape, &ivs, family))
        })
        .collect();
    for iv in &ivs {
        if reduced().any(|value| {
            value.form.needs_bounds && value.form.sum.factors().any(|var| var == iv.phi)
        }) {
            editor.claim(shape, iv.sign().and_then(|sign| iv.start_claim(sign)));
            editor.claim(shape, iv.limit_claim());
        }
    }
    let replacements = selection.values.iter().map(|value| {
        let offset = |family: &Family| {
            value
                .form
                .sum
                .constant_part()
                .wrapping_sub(family.sum.constant_part())
        };
        (
            value.result,
            value
                .family
                .and_then(|index| Some((variables[index]?, offset(&selection.families[index])))),
        )
    });
    rewrite(editor, shape, &replacements.collect());
}

fn addition(ty: Type) -> Op {
    if ty == Type::Ptr {
        Op::PtrAdd
    } else {
        Op::Binary {
            op: BinaryOp::Add,
            strict: false,
        }
    }
}

fn offset_type(ty: Type) -> Type {
    if ty == Type::Ptr { Type::I64 } else { ty }
}

fn add_variable(
    editor: &mut LoopEditor,
    shape: SimpleLoop,
    ivs: &[InductionVariable],
    family: &Family,
) -> Var {
    let Family {
        ty,
        base,
        sum,
        step,
        ..
    } = family;
    let first = sum.substitute(|var| {
        let iv = ivs.iter().find(|iv| iv.phi == var)?;
        Some(Polynomial::of(
            iv.start,
            iv.ty,
            iv.sign().unwrap_or(Sign::Signed),
        ))
    });
    let start = editor.compute(shape.entry, &first.added_to(*base, *ty));
    let step = editor.compute(shape.entry, &step.expr(offset_type(*ty)));
    let [phi, next] = [(); 2].map(|()| editor.function.add_var(*ty));
    editor.append_to(
        stepping_block(editor, shape),
        addition(*ty),
        next,
        &[phi.into(), step],
    );
    editor.add_phi(shape, phi, start, next.into());
    editor.claim(shape, compare(Cond::Eq, new(phi), sum.added_to(*base, *ty)));
    phi
}

/// Where to step a new variable. That is as late as can be, so that its old and new values can
/// share a register; but an empty latch is kept empty, so that it can be bypassed.
fn stepping_block(editor: &LoopEditor, shape: SimpleLoop) -> Block {
    match *editor.graph.cfg.predecessors(shape.latch) {
        [only]
            if editor.graph.forest.innermost(only) == Some(shape.id)
                && matches!(
                    editor.function.blocks[shape.latch].insts[..],
                    [Inst { op: Op::Jump, .. }]
                ) =>
        {
            only
        }
        _ => shape.latch,
    }
}

/// Replaces the derived variables that have a new variable and an offset. Those that fall out of
/// use are removed at once, so that their reads do not count when the enclosing loop is reduced.
fn rewrite(
    editor: &mut LoopEditor,
    shape: SimpleLoop,
    linear: &FxHashMap<Var, Option<(Var, i64)>>,
) {
    for &block in editor.graph.forest.own_blocks(shape.id).iter().rev() {
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut editor.function.blocks[block].insts)
            .into_iter()
            .rev()
        {
            let result = editor.function.results(&inst).first().copied();
            match result.and_then(|result| Some((result, *linear.get(&result)?))) {
                Some((result, _)) if editor.reads[result] == 0 => editor.release(&inst),
                Some((result, Some((variable, offset)))) => {
                    let ty = editor.type_of(result.into());
                    let args = [variable.into(), Operand::int(offset_type(ty), offset)];
                    let (op, args) = if offset == 0 {
                        (Op::Copy, &args[..1])
                    } else {
                        (addition(ty), &args[..])
                    };
                    editor.release(&inst);
                    kept.push(editor.inst(block, op, &[result], args, inst.loc));
                }
                _ => kept.push(inst),
            }
        }
        kept.reverse();
        editor.function.blocks[block].insts = kept;
    }
}
