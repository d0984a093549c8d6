//! `if-convert`: turns a branch that only chooses a value into a select, and two tests of one range
//! into one.
//!
//! ```text
//! if (c) y = x + 1; else y = x;    =>    t = x + 1; y = select c, t, x
//! ```
//!
//! RV64GC has no conditional move, so a select is profitable only where the outcome of the
//! comparison is the value, or is one instruction away from it: `fold` makes `x + c` of the
//! example. With Zbb it is also profitable as a minimum or a maximum. All that is ever speculated is one addition, which loses its `strict` flag and so
//! cannot be undefined.

mod range_check;

use crate::analysis::{Comparison, Extremum, UseDef, non_strict};
use crate::ssa::edit;
use vouch_ir::cfg::Cfg;
use vouch_ir::{BinaryOp, Block, Cond, Context, Function, Inst, Op, Operand, Target, Witness};

/// Finding a phi's input takes a linear search, so a join with more predecessors is left alone.
const MAX_PREDECESSORS: usize = 16;

/// Runs `if-convert` on a function in generic SSA form, and leaves any other alone.
pub fn run(function: &mut Function, context: &Context) -> Witness {
    if !edit::is_generic_ssa(function) || function.layout.len() < 3 {
        return Witness::default();
    }
    let cfg = Cfg::new(function);
    let use_def = UseDef::new(function);
    let heads = || cfg.reverse_postorder().iter().copied();
    let diamonds: Vec<Diamond> = heads()
        .filter_map(|head| Diamond::at(function, &cfg, &use_def, &context.target, head))
        .collect();
    let checks = range_check::find(
        function,
        &cfg,
        &use_def,
        context,
        diamonds.iter().map(|diamond| diamond.head),
    );
    for diamond in &diamonds {
        diamond.convert(function);
    }
    for check in &checks {
        check.merge(function);
    }
    if !(diamonds.is_empty() && checks.is_empty()) {
        edit::prune(function);
    }
    Witness::default()
}

/// A diamond or a triangle, whose two ways differ in one phi.
struct Diamond {
    head: Block,
    /// The predecessors of `join` when the test holds and when it fails. One may be the head.
    arms: [Block; 2],
    join: Block,
    /// The index of that phi in `join`.
    phi: usize,
}

impl Diamond {
    fn at(
        function: &Function,
        cfg: &Cfg,
        use_def: &UseDef,
        target: &Target,
        head: Block,
    ) -> Option<Diamond> {
        let branch = Some(function.terminator(head)).filter(|inst| inst.op == Op::Branch)?;
        let &[yes, no] = cfg.successors(head) else {
            return None;
        };
        let [(yes, join), (no, other_join)] =
            [yes, no].map(
                |next| match (&function.blocks[next].insts[..], cfg.successors(next)) {
                    ([jump] | [_, jump], &[join])
                        if jump.op == Op::Jump && cfg.predecessors(next) == [head] =>
                    {
                        (next, join)
                    }
                    _ => (head, next),
                },
            );
        if join != other_join || cfg.predecessors(join).len() > MAX_PREDECESSORS {
            return None;
        }
        let inputs = |phi: &Inst| [yes, no].map(|arm| function.phi_input(phi, arm));
        let mut differing = function
            .phis(join)
            .iter()
            .map(inputs)
            .enumerate()
            .filter(|(_, [a, b])| a != b);
        let (phi, values) = differing.next().filter(|_| differing.next().is_none())?;
        let computed = [yes, no]
            .into_iter()
            .filter(|&arm| arm != head)
            .map(|arm| function.blocks[arm].insts.len() - 1);
        let test = function.args(&branch)[0];
        let is_extremum = || {
            let test = Comparison::of_condition(function, use_def, test)?;
            Extremum::of(test.cond, [test.left, test.right], values)
        };
        let pays = match (computed.sum(), values.map(Operand::as_signed)) {
            (0, _) if target.extensions.zbb && is_extremum().is_some() => true,
            _ if !function.type_of(values[0])?.is_int() => false,
            (0, [Some(a), Some(b)]) => {
                are_one_step_apart(target, a, b) || are_one_step_apart(target, b, a)
            }
            (1, _) => [(yes, 0), (no, 1)].into_iter().any(|(arm, side)| {
                let is_step = matches!(use_def.operation(function, values[side]),
                    Some((Op::Binary { op: BinaryOp::Add, .. }, &[base, step]))
                        if base == values[1 - side] && matches!(step.as_signed(), Some(1 | -1)));
                is_step
                    && arm != head
                    && use_def.block(values[side]) == Some(arm)
                    && is_cheap(function, use_def, target, test, side == 0)
            }),
            _ => false,
        };
        pays.then_some(Diamond {
            head,
            arms: [yes, no],
            join,
            phi,
        })
    }

    fn convert(&self, function: &mut Function) {
        let Diamond {
            head,
            arms,
            join,
            phi,
        } = *self;
        let branch = function.blocks[head]
            .insts
            .pop()
            .expect("a block has a terminator");
        for arm in arms.into_iter().filter(|&arm| arm != head) {
            if function.blocks[arm].insts.len() == 2 {
                let mut step = function.blocks[arm].insts.remove(0);
                step.op = non_strict(step.op);
                function.blocks[head].insts.push(step);
            }
        }
        let phi = function.blocks[join].insts[phi];
        let [yes, no] = arms.map(|arm| function.phi_input(&phi, arm));
        let chosen = function.add_var(function.vars[function.results(&phi)[0]].ty);
        function.push(
            head,
            Op::Select,
            &[chosen],
            &[function.args(&branch)[0], yes, no],
            branch.loc,
        );
        function.push(head, Op::Jump, &[], &[join.into()], branch.loc);
        if !arms.contains(&head) {
            edit::relabel_phis(
                function,
                join,
                |from| if from == arms[0] { head } else { from },
            );
        }
        for input in function
            .pool
            .args_mut(&phi)
            .chunks_exact_mut(2)
            .filter(|input| input[0] == head.into())
        {
            input[1] = chosen.into();
        }
    }
}

/// Whether `a` and `b` come from 1 and 0 by one addition, shift or negation.
fn are_one_step_apart(target: &Target, a: i64, b: i64) -> bool {
    (a.checked_sub(b) == Some(1) && target.fits_immediate(b))
        || (b == 0 && a > 0 && a.count_ones() == 1)
}

/// Whether computing 1 for this outcome of the test takes no more instructions than branching on
/// it. A branch too needs its constant in a register, or the outcome of a comparison of floats.
fn is_cheap(
    function: &Function,
    use_def: &UseDef,
    target: &Target,
    value: Operand,
    outcome: bool,
) -> bool {
    match use_def.operation(function, value) {
        Some((Op::Compare(cond), _)) if cond.is_float() => outcome != (cond == Cond::FNe),
        Some((
            Op::Binary {
                op: BinaryOp::And, ..
            },
            [_, Operand::Const(_, 1)],
        )) => outcome,
        _ => {
            let test = Comparison::of_condition(function, use_def, value)
                .and_then(|test| if outcome { Some(test) } else { test.opposite() });
            // `x <= bound` is computed as `x < bound + 1`.
            let fits = |bound| {
                bound != 0 && target.fits_immediate(bound) && target.fits_immediate(bound + 1)
            };
            test.filter(|test| !matches!(test.cond, Cond::Eq | Cond::Ne))
                .and_then(|test| test.right.as_signed())
                .is_some_and(fits)
        }
    }
}
