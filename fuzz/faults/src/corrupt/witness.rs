//! Witnesses that lie: pairs of blocks that do not correspond, and claims that do not hold or make no sense.

use super::Vandal;
use strum::IntoEnumIterator;
use vouch_ir::*;

pub fn forge(v: &mut Vandal) -> Option<()> {
    for _ in 0..v.rng.u8(1..4) {
        match (v.rng.u8(..8), v.confused) {
            (0..4, Some((block, old, new))) => vouch_for(v, block, old, new),
            (0 | 4 | 5, _) => {
                let pair = (block(v, Side::Old), block(v, Side::New));
                v.witness.pairs.push(pair);
            }
            (1, _) if v.witness != Witness::default() => v.witness = Witness::default(),
            _ => {
                let claim = Claim {
                    block: block(v, Side::New),
                    condition: condition(v)?,
                };
                v.witness.claims.push(claim);
            }
        }
    }
    Some(())
}

/// Claims just what would make the damage right.
fn vouch_for(v: &mut Vandal, block: Block, old: Operand, new: Operand) {
    let side = if v.rng.bool() { Side::Old } else { Side::New };
    let [old, new] = [Expr::Operand(side, old), Expr::Operand(Side::New, new)].map(Box::new);
    let condition = if v.rng.bool() {
        Expr::Compare(Cond::Eq, old, new)
    } else {
        Expr::Compare(Cond::Eq, new, old)
    };
    let blocks = if v.rng.bool() {
        vec![block]
    } else {
        v.function.layout.clone()
    };
    v.witness
        .claims
        .extend(blocks.into_iter().map(|block| Claim {
            block,
            condition: condition.clone(),
        }));
}

/// Now and then, one that does not exist.
fn block(v: &mut Vandal, side: Side) -> Block {
    let function = if side == Side::Old {
        v.before
    } else {
        &v.function
    };
    match v.rng.u8(..16) {
        0 => Block::new(v.rng.usize(..function.blocks.len() + 3)),
        _ => function.layout[v.rng.usize(..function.layout.len())],
    }
}

fn condition(v: &mut Vandal) -> Option<Expr> {
    match v.rng.u8(..8) {
        0 => Some(Expr::Operand(Side::New, Operand::Const(Type::I32, 0))),
        1 => expr(v, 2),
        kind => {
            let cond = if kind < 5 {
                Cond::Eq
            } else {
                v.pick(Cond::iter())?
            };
            Some(Expr::Compare(cond, expr(v, 0)?.into(), expr(v, 2)?.into()))
        }
    }
}

fn expr(v: &mut Vandal, depth: u32) -> Option<Expr> {
    let side = if v.rng.bool() { Side::Old } else { Side::New };
    let function = if side == Side::Old {
        v.before
    } else {
        &v.function
    };
    let operands: Vec<Operand> = function
        .insts()
        .flat_map(|inst| function.args(inst))
        .copied()
        .collect();
    let any_var = Var::new(v.rng.usize(..function.vars.len() + 3));
    let ty = v.pick(Type::iter())?;
    Some(
        match if depth == 0 {
            v.rng.u8(..8)
        } else {
            v.rng.u8(..13)
        } {
            0 => Expr::Operand(side, any_var.into()),
            1..8 => Expr::Operand(side, v.pick(operands)?),
            8 => Expr::Unary(v.pick(UnaryOp::iter())?, ty, expr(v, depth - 1)?.into()),
            9 => Expr::Load(side, ty, expr(v, depth - 1)?.into()),
            10 => Expr::PtrAdd(expr(v, depth - 1)?.into(), expr(v, depth - 1)?.into()),
            _ => Expr::Binary(
                v.pick(BinaryOp::iter())?,
                expr(v, depth - 1)?.into(),
                expr(v, depth - 1)?.into(),
            ),
        },
    )
}
