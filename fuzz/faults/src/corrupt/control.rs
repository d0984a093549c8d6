//! Damage to the control-flow graph and its phis.

use super::{InstSite, Mutator};
use crate::edit::repair_phis;
use vouch_ir::{Op, Operand};

pub fn retarget(mutator: &mut Mutator) -> Option<()> {
    let (site, position, old) =
        mutator.arg(|op, arg| op.is_terminator() && arg.as_block().is_some())?;
    match mutator.rng.u8(..4) {
        0 => {
            let args = mutator.function.pool.args_mut(&site.inst);
            args.swap(position, args.len() - 1);
        }
        1 => {
            let anywhere = mutator.block()?;
            mutator.set_arg(site, position, anywhere.into());
        }
        _ => {
            let beyond = mutator.pick(
                mutator
                    .function
                    .successors(old.as_block()?)
                    .collect::<Vec<_>>(),
            )?;
            mutator.set_arg(site, position, beyond.into());
        }
    }
    repair_phis(&mut mutator.function);
    Some(())
}

pub fn decide_branch(mutator: &mut Mutator) -> Option<()> {
    let (site, _, target) =
        mutator.arg(|op, arg| op.is_terminator() && op != Op::Jump && arg.as_block().is_some())?;
    mutator.replace(site, Op::Jump, &[], &[target]);
    repair_phis(&mut mutator.function);
    Some(())
}

/// Sends an edge into a block that spins, traps or is undefined.
pub fn add_dead_end(mutator: &mut Mutator) -> Option<()> {
    let (site, position, _) =
        mutator.arg(|op, arg| op.is_terminator() && arg.as_block().is_some())?;
    let end = mutator.function.add_block();
    match mutator.pick([Op::Jump, Op::Jump, Op::Trap, Op::Unreachable])? {
        Op::Jump => mutator.insert(end, 0, Op::Jump, &[], &[end.into()]),
        op => mutator.insert(end, 0, op, &[], &[]),
    }
    mutator.set_arg(site, position, end.into());
    repair_phis(&mut mutator.function);
    Some(())
}

pub fn change_phi_input(mutator: &mut Mutator) -> Option<()> {
    let (site, position, old) = mutator.arg(|op, arg| op == Op::Phi && arg.as_block().is_none())?;
    let args = mutator.function.args(&site.inst).to_vec();
    let new = match mutator.rng.u8(..3) {
        0 => mutator.pick(args.iter().skip(1).step_by(2).copied())?,
        1 => mutator
            .pick(
                mutator
                    .function
                    .phis(site.block)
                    .iter()
                    .map(|phi| mutator.function.results(phi)[0])
                    .collect::<Vec<_>>(),
            )?
            .into(),
        _ => {
            let Operand::Block(block) = args[position - 1] else {
                return None;
            };
            let index = mutator.function.blocks[block].insts.len() - 1;
            mutator.value_near(
                InstSite {
                    block,
                    index,
                    ..site
                },
                mutator.function.type_of(old)?,
            )?
        }
    };
    mutator.confused = Some((site.block, old, new));
    mutator.set_arg(site, position, new);
    Some(())
}
