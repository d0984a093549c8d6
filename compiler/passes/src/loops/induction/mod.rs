//! `induction`: gives a value that is linear in a loop's counters a variable of its own, which one addition steps.
//!
//! So `&a[i]` becomes a pointer, `i * n` a running sum, and the extension of a narrow counter a wide one. An extension
//! is linear where the arithmetic under it is strict, or the loop's test keeps it from wrapping. Inner loops go first,
//! so that the start of a new variable can be reduced in its turn. The witness claims what each variable holds.

mod choice;
mod forms;

use super::counter::{Counter, counters};
use super::sum::{Sign, Sum, new};
use super::survey::{Circuit, Survey};
use choice::{Choice, Family};
use rustc_hash::FxHashMap;
use vouch_ir::*;

pub fn run(function: &mut Function, context: &Context) -> Witness {
    Survey::run(function, context, |survey| {
        survey
            .shape
            .circuits()
            .for_each(|circuit| reduce(survey, circuit))
    })
}

fn reduce(survey: &mut Survey, circuit: Circuit) {
    let counters = counters(survey, circuit);
    if counters.iter().all(|counter| counter.ty == Type::Ptr) {
        return;
    }
    let choice = Choice::new(survey, circuit, &counters);
    let reduced = || {
        choice
            .values
            .iter()
            .filter(|value| choice.chosen_family(value).is_some())
    };
    if reduced().next().is_none() {
        return;
    }
    let variables: Vec<Option<Var>> = (choice.families.iter())
        .map(|family| {
            family
                .is_chosen
                .then(|| add_variable(survey, circuit, &counters, family))
        })
        .collect();
    for counter in &counters {
        if reduced().any(|value| {
            value.form.needs_intervals && value.form.sum.factors().any(|var| var == counter.phi)
        }) {
            counter
                .sign()
                .into_iter()
                .for_each(|sign| counter.claim_start(survey, circuit, sign));
            counter.claim_limit(survey, circuit);
        }
    }
    let replacements = choice.values.iter().map(|value| {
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
                .and_then(|index| Some((variables[index]?, offset(&choice.families[index])))),
        )
    });
    rewrite(survey, circuit, &replacements.collect());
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
    survey: &mut Survey,
    circuit: Circuit,
    counters: &[Counter],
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
        let counter = counters.iter().find(|counter| counter.phi == var)?;
        Some(Sum::of(
            counter.start,
            counter.ty,
            counter.sign().unwrap_or(Sign::Signed),
        ))
    });
    let start = survey.compute(circuit.preheader, &first.added_to(*base, *ty));
    let step = survey.compute(circuit.preheader, &step.expr(offset_type(*ty)));
    let [phi, next] = [(); 2].map(|()| survey.function.add_var(*ty));
    survey.append_to(
        stepping_block(survey, circuit),
        addition(*ty),
        next,
        &[phi.into(), step],
    );
    survey.add_phi(circuit, phi, start, next.into());
    survey.claim(circuit, Cond::Eq, new(phi), sum.added_to(*base, *ty));
    phi
}

/// As late as can be, so that the two values share a register; but an empty latch had better stay empty.
fn stepping_block(survey: &Survey, circuit: Circuit) -> Block {
    match *survey.shape.cfg.predecessors(circuit.latch) {
        [only]
            if survey.shape.forest.innermost(only) == Some(circuit.id)
                && matches!(
                    survey.function.blocks[circuit.latch].insts[..],
                    [Inst { op: Op::Jump, .. }]
                ) =>
        {
            only
        }
        _ => circuit.latch,
    }
}

/// Takes the linear values, some with a variable and an offset. Those that fall out of use go at once, so that the
/// loop around does not count their reads.
fn rewrite(survey: &mut Survey, circuit: Circuit, linear: &FxHashMap<Var, Option<(Var, i64)>>) {
    for &block in survey.shape.forest.own_blocks(circuit.id).iter().rev() {
        let mut kept = Vec::new();
        for inst in std::mem::take(&mut survey.function.blocks[block].insts)
            .into_iter()
            .rev()
        {
            let result = survey.function.results(&inst).first().copied();
            match result.and_then(|result| Some((result, *linear.get(&result)?))) {
                Some((result, _)) if survey.reads[result] == 0 => survey.release(&inst),
                Some((result, Some((variable, offset)))) => {
                    let ty = survey.type_of(result.into());
                    let args = [variable.into(), Operand::int(offset_type(ty), offset)];
                    let (op, args) = if offset == 0 {
                        (Op::Copy, &args[..1])
                    } else {
                        (addition(ty), &args[..])
                    };
                    survey.release(&inst);
                    kept.push(survey.inst(block, op, &[result], args, inst.loc));
                }
                _ => kept.push(inst),
            }
        }
        kept.reverse();
        survey.function.blocks[block].insts = kept;
    }
}
