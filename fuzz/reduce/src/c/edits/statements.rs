//! Edits that delete statements and declarations, or replace a statement by a part of it.

use super::EditState;
use crate::c::syntax::{block, evaluate, functions, is_return};
use crate::c::walk::{Node, Walk};
use vouch_front::ast::{BlockItem, For, LabelKind, Stmt, StmtKind};

/// A function keeps its last `return`, without which its callers would be undefined.
fn delete_where(state: &mut EditState, applies: &dyn Fn(&Stmt) -> bool) {
    let EditState { unit, sites, .. } = state;
    for function in functions(unit) {
        let last = function.body.items.pop_if(|item| is_return(item));
        function.body.each_block(|block| {
            block.items.retain(
                |item| !matches!(item, BlockItem::Statement(stmt) if applies(stmt) && sites.take()),
            );
        });
        function.body.items.extend(last);
    }
}

pub fn delete_never_run(state: &mut EditState) {
    let trace = state.trace;
    delete_where(state, &|stmt| trace.never_run.contains(&stmt.span));
}

pub fn delete(state: &mut EditState) {
    delete_where(state, &|_| true);
}

/// Whatever tidying leaves: pragmas, prototypes, assertions, and what only another file could use.
pub fn delete_declarations(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    unit.items.retain(|_| !sites.take());
    unit.each_block(|block| {
        block
            .items
            .retain(|item| matches!(item, BlockItem::Statement(_)) || !sites.take())
    });
}

/// Replaces each statement that controls others by its part number `which`: its body, its other arm
/// or start, or its test.
pub fn unwrap(state: &mut EditState, which: usize) {
    let EditState { unit, sites, .. } = state;
    unit.each(|node| {
        let Node::Stmt(stmt) = node else { return };
        let has_part = match &stmt.kind {
            StmtKind::If { arms, otherwise } => which != 1 || arms.len() > 1 || otherwise.is_some(),
            StmtKind::For(_) => true,
            StmtKind::While { .. } | StmtKind::DoWhile { .. } | StmtKind::Switch { .. } => {
                which != 1
            }
            StmtKind::Labeled { .. } => which == 0,
            _ => false,
        };
        if has_part && sites.take() {
            stmt.kind = part(std::mem::replace(&mut stmt.kind, StmtKind::Break), which);
        }
    });
}

fn part(kind: StmtKind, which: usize) -> StmtKind {
    match (kind, which) {
        (StmtKind::If { mut arms, .. }, 0) => arms.remove(0).body.kind,
        (
            StmtKind::If {
                arms,
                otherwise: Some(otherwise),
            },
            1,
        ) if arms.len() == 1 => otherwise.kind,
        (
            StmtKind::If {
                mut arms,
                otherwise,
            },
            1,
        ) => StmtKind::If {
            arms: arms.split_off(1),
            otherwise,
        },
        (StmtKind::If { mut arms, .. }, _) => StmtKind::Expr(arms.remove(0).condition),
        (StmtKind::For(each), _) => {
            let For {
                init, step, body, ..
            } = *each;
            let body = (which != 1).then(|| BlockItem::Statement(once(body)));
            block(
                [init, step.filter(|_| which == 2).map(evaluate), body]
                    .into_iter()
                    .flatten()
                    .collect(),
            )
        }
        (
            StmtKind::While { body, .. }
            | StmtKind::DoWhile { body, .. }
            | StmtKind::Switch { body, .. },
            0,
        ) => once(*body).kind,
        (
            StmtKind::While { condition, .. }
            | StmtKind::DoWhile { condition, .. }
            | StmtKind::Switch {
                value: condition, ..
            },
            _,
        ) => StmtKind::Expr(condition),
        (StmtKind::Labeled { body, .. }, _) => body.kind,
        (kind, _) => kind,
    }
}

/// The body of a loop or switch, without what is allowed only there.
fn once(mut body: Stmt) -> Stmt {
    body.each(|node| {
        let Node::Stmt(stmt) = node else { return };
        match &stmt.kind {
            StmtKind::Break | StmtKind::Continue => stmt.kind = StmtKind::Empty(Vec::new()),
            StmtKind::Labeled { labels, body }
                if !labels
                    .iter()
                    .any(|it| matches!(it.kind, LabelKind::Named(..))) =>
            {
                *stmt = (**body).clone();
            }
            _ => {}
        }
    });
    body
}

pub fn splice_blocks(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    unit.each_block(|block| {
        for item in std::mem::take(&mut block.items) {
            match item {
                BlockItem::Statement(Stmt {
                    kind: StmtKind::Block(inner),
                    ..
                }) if sites.take() => {
                    block.items.extend(inner.items);
                }
                item => block.items.push(item),
            }
        }
    });
}
