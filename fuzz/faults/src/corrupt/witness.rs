//! Witnesses that lie: pairs of blocks that do not correspond, and claims that do not hold or make
//! no sense.

use super::Mutator;
use strum::IntoEnumIterator;
use vouch_ir::{
    BinaryOp, Block, Claim, Cond, EntityRef, Expr, Operand, Side, Type, UnaryOp, Var, Witness,
};

pub fn forge(mutator: &mut Mutator) -> Option<()> {
    for _ in 0..mutator.rng.u8(1..4) {
        match (mutator.rng.u8(..8), mutator.confused) {
            (0..4, Some((block, old, new))) => claim_equal(mutator, block, old, new),
            (0 | 4 | 5, _) => {
                let pair = (block(mutator, Side::Old), block(mutator, Side::New));
                mutator.witness.pairs.push(pair);
            }
            (1, _) if mutator.witness != Witness::default() => mutator.witness = Witness::default(),
            _ => {
                let claim = Claim {
                    block: block(mutator, Side::New),
                    condition: condition(mutator)?,
                };
                mutator.witness.claims.push(claim);
            }
        }
    }
    Some(())
}

/// Claims just what would make the damage right.
fn claim_equal(mutator: &mut Mutator, block: Block, old: Operand, new: Operand) {
    let side = if mutator.rng.bool() {
        Side::Old
    } else {
        Side::New
    };
    let [old, new] = [Expr::Operand(side, old), Expr::Operand(Side::New, new)].map(Box::new);
    let condition = if mutator.rng.bool() {
        Expr::Compare(Cond::Eq, old, new)
    } else {
        Expr::Compare(Cond::Eq, new, old)
    };
    let blocks = if mutator.rng.bool() {
        vec![block]
    } else {
        mutator.function.layout.clone()
    };
    mutator
        .witness
        .claims
        .extend(blocks.into_iter().map(|block| Claim {
            block,
            condition: condition.clone(),
        }));
}

/// Now and then, one that does not exist.
fn block(mutator: &mut Mutator, side: Side) -> Block {
    let function = if side == Side::Old {
        mutator.before
    } else {
        &mutator.function
    };
    match mutator.rng.u8(..16) {
        0 => Block::new(mutator.rng.usize(..function.blocks.len() + 3)),
        _ => function.layout[mutator.rng.usize(..function.layout.len())],
    }
}

fn condition(mutator: &mut Mutator) -> Option<Expr> {
    match mutator.rng.u8(..8) {
        0 => Some(Expr::Operand(Side::New, Operand::Const(Type::I32, 0))),
        1 => expr(mutator, 2),
        kind => {
            let cond = if kind < 5 {
                Cond::Eq
            } else {
                mutator.pick(Cond::iter())?
            };
            Some(Expr::Compare(
                cond,
                expr(mutator, 0)?.into(),
                expr(mutator, 2)?.into(),
            ))
        }
    }
}

fn expr(mutator: &mut Mutator, depth: u32) -> Option<Expr> {
    let side = if mutator.rng.bool() {
        Side::Old
    } else {
        Side::New
    };
    let function = if side == Side::Old {
        mutator.before
    } else {
        &mutator.function
    };
    let operands: Vec<Operand> = function
        .insts()
        .flat_map(|inst| function.args(inst))
        .copied()
        .collect();
    let any_var = Var::new(mutator.rng.usize(..function.vars.len() + 3));
    let ty = mutator.pick(Type::iter())?;
    let forms = if depth == 0 { 8 } else { 13 };
    Some(match mutator.rng.u8(..forms) {
        0 => Expr::Operand(side, any_var.into()),
        1..8 => Expr::Operand(side, mutator.pick(operands)?),
        8 => Expr::Unary(
            mutator.pick(UnaryOp::iter())?,
            ty,
            expr(mutator, depth - 1)?.into(),
        ),
        9 => Expr::Load(side, ty, expr(mutator, depth - 1)?.into()),
        10 => Expr::PtrAdd(
            expr(mutator, depth - 1)?.into(),
            expr(mutator, depth - 1)?.into(),
        ),
        _ => Expr::Binary(
            mutator.pick(BinaryOp::iter())?,
            expr(mutator, depth - 1)?.into(),
            expr(mutator, depth - 1)?.into(),
        ),
    })
}
