//! Damage to the control-flow graph and its phis.

use super::{Site, Vandal};
use crate::mend_phis;
use vouch_ir::{Op, Operand};

pub fn retarget(v: &mut Vandal) -> Option<()> {
    let (site, position, old) = v.arg(|op, arg| op.is_terminator() && arg.as_block().is_some())?;
    match v.rng.u8(..4) {
        0 => {
            let args = v.function.pool.args_mut(&site.inst);
            args.swap(position, args.len() - 1);
        }
        1 => {
            let anywhere = v.block()?;
            v.set_arg(site, position, anywhere.into());
        }
        _ => {
            let beyond = v.pick(v.function.successors(old.as_block()?).collect::<Vec<_>>())?;
            v.set_arg(site, position, beyond.into());
        }
    }
    mend_phis(&mut v.function);
    Some(())
}

pub fn decide_branch(v: &mut Vandal) -> Option<()> {
    let (site, _, target) =
        v.arg(|op, arg| op.is_terminator() && op != Op::Jump && arg.as_block().is_some())?;
    v.replace(site, Op::Jump, &[], &[target]);
    mend_phis(&mut v.function);
    Some(())
}

/// Sends an edge into a block that spins, traps or is undefined.
pub fn add_dead_end(v: &mut Vandal) -> Option<()> {
    let (site, position, _) = v.arg(|op, arg| op.is_terminator() && arg.as_block().is_some())?;
    let end = v.function.add_block();
    match v.pick([Op::Jump, Op::Jump, Op::Trap, Op::Unreachable])? {
        Op::Jump => v.insert(end, 0, Op::Jump, &[], &[end.into()]),
        op => v.insert(end, 0, op, &[], &[]),
    }
    v.set_arg(site, position, end.into());
    mend_phis(&mut v.function);
    Some(())
}

pub fn change_phi_input(v: &mut Vandal) -> Option<()> {
    let (site, position, old) = v.arg(|op, arg| op == Op::Phi && arg.as_block().is_none())?;
    let args = v.function.args(&site.inst).to_vec();
    let new = match v.rng.u8(..3) {
        0 => v.pick(args.iter().skip(1).step_by(2).copied())?,
        1 => v
            .pick(
                v.function
                    .phis(site.block)
                    .iter()
                    .map(|phi| v.function.results(phi)[0])
                    .collect::<Vec<_>>(),
            )?
            .into(),
        _ => {
            let Operand::Block(block) = args[position - 1] else {
                return None;
            };
            let index = v.function.blocks[block].insts.len() - 1;
            v.value_near(
                Site {
                    block,
                    index,
                    ..site
                },
                v.function.type_of(old)?,
            )?
        }
    };
    v.confused = Some((site.block, old, new));
    v.set_arg(site, position, new);
    Some(())
}
