//! `widen`: induction variable widening. It replaces an `i8` or `i16` induction variable by an
//! `i32`, where the loop's test keeps it from wrapping.
//!
//! ```text
//! for (short i = 0; i < 100; i++)    =>    for (int j = 0; j < 100; j++) { short i = j; ...
//! ```
//!
//! The new variable needs no extension after its step, and its step is strict, so `induction` can
//! take it further. The test must come before the step, as it does until `rotate`. The witness
//! claims that the new variable is the extension of the old one.

use super::editor::LoopEditor;
use crate::analysis::claim::{compare, new, old};
use crate::analysis::induction::{EntryFacts, ExitBranch};
use crate::analysis::{Comparison, Sign, SimpleLoop};
use crate::ssa::edit;
use rustc_hash::FxHashMap;
use vouch_ir::{
    BinaryOp, Cond, Context, Expr, Function, Op, Operand, Transfer, Type, UnaryOp, Var, Witness,
};

/// Runs `widen` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let mut phis = function
        .layout
        .iter()
        .flat_map(|&block| function.phis(block));
    if !phis.any(|phi| is_narrow(function.vars[function.results(phi)[0]].ty)) {
        return Witness::default();
    }
    LoopEditor::run(function, context, |editor| {
        let mut widened = FxHashMap::default();
        for shape in editor.loops() {
            let narrow = editor
                .view(shape)
                .exit_branches()
                .find_map(|branch| NarrowVariable::tested_by(editor, shape, branch));
            widened.extend(
                narrow.map(|narrow| (narrow.phi, (narrow.sign, narrow.widen(editor, shape)))),
            );
        }
        replace_extensions(editor.function, &widened);
    })
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn conversion(op: UnaryOp) -> Op {
    Op::Unary { op, strict: false }
}

/// If the operand is an extension, its argument and sign. Otherwise the operand itself.
fn unextended(editor: &LoopEditor, operand: Operand) -> (Operand, Option<Sign>) {
    match editor.definition(operand) {
        Some((
            Op::Unary {
                op: UnaryOp::Sext, ..
            },
            &[narrow],
        )) => (narrow, Some(Sign::Signed)),
        Some((
            Op::Unary {
                op: UnaryOp::Zext, ..
            },
            &[narrow],
        )) => (narrow, Some(Sign::Unsigned)),
        _ => (operand, None),
    }
}

struct NarrowVariable {
    phi: Var,
    start: Operand,
    step: i64,
    sign: Sign,
    branch: ExitBranch,
    limit: Operand,
    is_inclusive: bool,
}

impl NarrowVariable {
    fn tested_by(
        editor: &LoopEditor,
        shape: SimpleLoop,
        branch: ExitBranch,
    ) -> Option<NarrowVariable> {
        let view = editor.view(shape);
        let Comparison { cond, left, right } = branch.condition;
        [(left, right, 1), (right, left, -1)]
            .into_iter()
            .find_map(|(subject, limit, direction)| {
                let (phi, extension) = unextended(editor, subject);
                let ty = Some(editor.type_of(phi)).filter(|&ty| is_narrow(ty))?;
                let [start, next] = view.header_inputs(phi)?;
                let step = step_between(editor, phi, next)?;
                let (compared_as, is_inclusive) = match cond {
                    Cond::Ne if limit.as_signed() == Some(0) && step == -1 => {
                        (Sign::Unsigned, false)
                    }
                    _ if step.signum() != direction => return None,
                    Cond::Slt | Cond::Sle => (Sign::Signed, cond == Cond::Sle),
                    Cond::Ult | Cond::Ule => (Sign::Unsigned, cond == Cond::Ule),
                    _ => return None,
                };
                let sign = extension.unwrap_or(compared_as);
                let limits = EntryFacts::new(view).range(limit);
                let furthest = limits.furthest(compared_as, step)
                    + i128::from(step - if is_inclusive { 0 } else { step.signum() });
                let keeps_order = sign == Sign::Unsigned || compared_as == Sign::Signed;
                let narrow = NarrowVariable {
                    phi: phi.as_var()?,
                    start,
                    step,
                    sign,
                    branch,
                    limit,
                    is_inclusive,
                };
                (keeps_order && sign.fits(ty, furthest)).then_some(narrow)
            })
    }

    /// Returns the new induction variable. The old one becomes its low bits.
    fn widen(&self, editor: &mut LoopEditor, shape: SimpleLoop) -> Var {
        let extension = self.sign.extension();
        let start = editor.append(shape.entry, conversion(extension), Type::I32, &[self.start]);
        let wide = editor.function.add_var(Type::I32);
        let add = Op::Binary {
            op: BinaryOp::Add,
            strict: true,
        };
        let next = editor.append(
            shape.latch,
            add,
            Type::I32,
            &[wide.into(), Operand::int(Type::I32, self.step)],
        );
        editor.add_phi(shape, wide, start, next);
        editor.claim(
            shape,
            compare(
                Cond::Eq,
                new(wide),
                Expr::Unary(extension, Type::I32, old(self.phi).into()),
            ),
        );

        let function = &mut *editor.function;
        function.pool.record(Transfer::Replaced {
            var: self.phi,
            by: wide.into(),
        });
        let phis = function.phis(shape.header);
        let count = phis.len();
        let place = phis
            .iter()
            .position(|phi| function.results(phi) == [self.phi]);
        let insts = &mut function.blocks[shape.header].insts;
        let loc = insts
            .remove(place.expect("a counter is a phi of its header"))
            .loc;
        insts.insert(
            count - 1,
            function
                .pool
                .inst(conversion(UnaryOp::Trunc), &[self.phi], &[wide.into()], loc),
        );

        if is_narrow(editor.type_of(self.limit))
            && [self.branch.condition.left, self.branch.condition.right].contains(&self.phi.into())
        {
            let limit = editor.append(
                self.branch.block,
                conversion(extension),
                Type::I32,
                &[self.limit],
            );
            let args = if self.step > 0 {
                [wide.into(), limit]
            } else {
                [limit, wide.into()]
            };
            editor.replace_test(self.branch, Sign::Signed.order(self.is_inclusive), args);
        }
        wide
    }
}

/// The constant that is added, in the narrow type or in a wider one.
fn step_between(editor: &LoopEditor, phi: Operand, next: Operand) -> Option<i64> {
    let sum = match editor.definition(next)? {
        (
            Op::Unary {
                op: UnaryOp::Trunc, ..
            },
            &[wide],
        ) => wide,
        _ => next,
    };
    let (
        Op::Binary {
            op: BinaryOp::Add, ..
        },
        &[earlier, amount],
    ) = editor.definition(sum)?
    else {
        return None;
    };
    let step = amount
        .as_signed()
        .filter(|step| (1..128).contains(&step.unsigned_abs()))?;
    (unextended(editor, earlier).0 == phi).then_some(step)
}

/// Reads the wide variable in place of each extension of the narrow one. Its value fits 17 bits, so
/// it can be sign-extended further whichever extension it replaces.
fn replace_extensions(function: &mut Function, widened: &FxHashMap<Var, (Sign, Var)>) {
    let vars = function.vars.clone();
    edit::retain_insts(function, |pool, _, inst| {
        if let (Op::Unary { op, .. }, &[Operand::Var(var)]) = (inst.op, pool.args(inst))
            && let Some(&(sign, wide)) = widened.get(&var)
            && op == sign.extension()
        {
            inst.op = match vars[pool.results(inst)[0]].ty {
                Type::I64 => conversion(UnaryOp::Sext),
                Type::I32 => Op::Copy,
                _ => conversion(UnaryOp::Trunc),
            };
            pool.args_mut(inst)[0] = wide.into();
        }
        true
    });
}
