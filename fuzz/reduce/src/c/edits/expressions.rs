//! Edits that replace an expression by a constant, or by one of its operands.

use super::EditState;
use crate::c::syntax::{expr, integer, number};
use crate::c::walk::{Walk, values};
use vouch_front::ast::{Expr, ExprKind, UnaryOp};

/// Replaces expressions by the one value that they had when the program ran.
pub fn use_traced_values(state: &mut EditState) {
    let EditState {
        unit,
        names,
        trace,
        sites,
    } = state;
    unit.each(|node| {
        for value in values(node) {
            if let Some(spelling) = trace.constants.get(&value.span)
                && sites.take()
            {
                *value = number(names, spelling);
            }
        }
    });
}

pub fn use_constant(state: &mut EditState, spelling: &str) {
    let EditState {
        unit, names, sites, ..
    } = state;
    unit.each(|node| {
        for value in values(node) {
            if integer(value, names).is_none_or(|value| value > 1) && sites.take() {
                *value = number(names, spelling);
            }
        }
    });
}

fn operands(expr: &mut Expr) -> Vec<&mut Expr> {
    use UnaryOp::{Address, Deref};
    match &mut expr.kind {
        ExprKind::Unary(Address | Deref, _) => Vec::new(),
        ExprKind::Unary(_, operand) | ExprKind::Cast(_, operand) => vec![operand],
        ExprKind::Binary(_, left, right) => vec![left, right],
        ExprKind::Assign(_, target, value) => vec![value, target],
        ExprKind::Index(_, index) => vec![index],
        ExprKind::Conditional {
            condition,
            then: Some(then),
            otherwise,
        }
        | ExprKind::Choose {
            condition,
            then,
            otherwise,
        } => {
            vec![otherwise, then, condition]
        }
        ExprKind::Conditional {
            condition,
            then: None,
            otherwise,
        } => vec![otherwise, condition],
        ExprKind::Call(_, arguments) => arguments.iter_mut().collect(),
        ExprKind::Generic(_, arms) => arms.iter_mut().map(|arm| &mut arm.value).collect(),
        _ => Vec::new(),
    }
}

/// Replaces expressions by their operand number `which`. That also removes casts.
pub fn hoist_operands(state: &mut EditState, which: usize) {
    let EditState { unit, sites, .. } = state;
    unit.each_expr(|whole| {
        if let Some(operand) = operands(whole).into_iter().nth(which)
            && sites.take()
        {
            *whole = std::mem::replace(operand, expr(ExprKind::Ident(Default::default())));
        }
    });
}

/// Drops a number's suffix, or keeps only its highest bit, or divides it.
pub fn shrink_numbers(state: &mut EditState) {
    let EditState {
        unit, names, sites, ..
    } = state;
    let ways: [fn(u64) -> u64; 5] = [
        |n| n,
        |n| n.checked_ilog2().map_or(0, |bit| 1 << bit),
        |n| n >> 1,
        |n| n & 0xff,
        |n| n.min(2),
    ];
    for (index, shrink) in ways.into_iter().enumerate() {
        unit.each_expr(|literal| {
            let (Some(value), &ExprKind::Number(old)) = (integer(literal, names), &literal.kind)
            else {
                return;
            };
            let smaller = shrink(value);
            let new = if smaller < 1 << 16 {
                smaller.to_string()
            } else {
                format!("{smaller:#x}")
            };
            if (index == 0 || smaller != value) && new != names.text(old) && sites.take() {
                *literal = number(names, &new);
            }
        });
    }
}
