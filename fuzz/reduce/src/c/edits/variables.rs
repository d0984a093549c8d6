//! Edits to a variable and its uses together, and to initialisers.

use super::EditState;
use crate::c::syntax::{declared, expr, ident, integer, number};
use crate::c::walk::{Node, Walk};
use crate::search::Sites;
use vouch_front::Name;
use vouch_front::ast::{
    BlockItem, Derivation, Expr, ExprKind, ExternalItem, InitDeclarator, Initializer,
    InitializerItem, InitializerList, Specifiers, Stmt, StmtKind, Storage, TranslationUnit,
    UnaryOp,
};

/// The chosen ones among the variables to which an edit applies.
pub fn choose(
    unit: &mut TranslationUnit,
    sites: &mut Sites,
    applies: &dyn Fn(&Specifiers, &InitDeclarator) -> bool,
) -> Vec<Name> {
    let mut chosen = Vec::new();
    unit.each_declared(|specifiers, it| {
        if !matches!(specifiers.storage, Some(Storage::Typedef | Storage::Extern))
            && applies(specifiers, it)
            && sites.take()
        {
            chosen.extend(declared(&it.declarator));
        }
    });
    chosen
}

/// Meets the declaration of one variable.
pub fn with_declared(
    unit: &mut TranslationUnit,
    name: Name,
    mut visit: impl FnMut(&mut Specifiers, &mut InitDeclarator),
) {
    unit.each_declared(|specifiers, it| {
        if declared(&it.declarator) == Some(name) {
            visit(specifiers, it);
        }
    });
}

/// What is left is zero: an object at file scope loses its initialiser, and a local list becomes
/// `{0}`.
pub fn drop_initializers(state: &mut EditState) {
    let EditState {
        unit, names, sites, ..
    } = state;
    let zero = InitializerItem {
        designators: Vec::new(),
        value: Initializer::Expr(number(names, "0")),
    };
    for item in &mut unit.items {
        let is_global = matches!(item, ExternalItem::Declaration(_));
        item.each_declared(|_, it| match &mut it.initializer {
            Some(_) if is_global && sites.take() => it.initializer = None,
            Some(Initializer::List(list)) if !is_global && list.items.len() > 1 && sites.take() => {
                list.items = vec![zero.clone()];
            }
            _ => {}
        });
    }
}

pub fn shorten_lists(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    unit.each(|node| {
        if let Node::Initializer(Initializer::List(list)) = node
            && list.items.len() > 1
        {
            let first = list.items[0].clone();
            list.items.retain(|_| !sites.take());
            list.items.extend(list.items.is_empty().then_some(first));
        }
    });
}

fn substitute(tree: &mut impl Walk, name: Name, value: &Expr) {
    tree.each_expr(|used| {
        if ident(used) == Some(name) {
            *used = value.clone();
        }
    });
}

/// Replaces a variable by its initialiser.
pub fn propagate(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    for name in choose(unit, sites, &|_, it| {
        matches!(it.initializer, Some(Initializer::Expr(_)))
    }) {
        let mut initializer = None;
        with_declared(unit, name, |_, it| initializer = it.initializer.take());
        if let Some(Initializer::Expr(value)) = initializer {
            substitute(&mut **unit, name, &value);
        }
    }
}

/// Deletes `x = value;`, and replaces `x` by the value in the rest of the block.
pub fn forward_assignments(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    unit.each_block(|block| {
        for index in (0..block.items.len()).rev() {
            if let BlockItem::Statement(Stmt {
                kind: StmtKind::Expr(assignment),
                ..
            }) = &block.items[index]
                && let ExprKind::Assign(_, target, value) = &assignment.kind
                && let Some(name) = ident(target)
                && sites.take()
            {
                let value = (**value).clone();
                block.items.remove(index);
                for item in block.items[index..].iter_mut() {
                    substitute(item, name, &value);
                }
            }
        }
    });
}

/// Item number `index` of a list.
pub fn item(initializer: Initializer, index: usize) -> Option<Initializer> {
    let Initializer::List(InitializerList { mut items, .. }) = initializer else {
        return None;
    };
    (!items.is_empty()).then(|| items.swap_remove(index.min(items.len() - 1)).value)
}

/// An array becomes one element: the one that a constant index names, or else the first.
pub fn remove_dimensions(state: &mut EditState) {
    let EditState {
        unit, names, sites, ..
    } = state;
    for name in choose(unit, sites, &|_, it| {
        matches!(
            it.declarator.derivations[..],
            [Derivation::Array { .. }, ..]
        )
    }) {
        let mut element = None;
        let mut arrays = Vec::new();
        // Inner nodes come first, so `a[i][j]` would lose both indices if they were not listed
        // beforehand.
        unit.each_expr(|used| {
            arrays
                .push(matches!(&used.kind, ExprKind::Index(base, _) if ident(base) == Some(name)));
        });
        let mut arrays = arrays.into_iter();
        unit.each_expr(|used| {
            if let (Some(true), ExprKind::Index(_, index)) = (arrays.next(), &used.kind) {
                element = element.or(integer(index, names));
                used.kind = ExprKind::Ident(name);
            }
        });
        with_declared(unit, name, |_, it| {
            it.declarator
                .derivations
                .drain(..it.declarator.derivations.len().min(1));
            it.initializer = it
                .initializer
                .take()
                .and_then(|list| item(list, element.unwrap_or(0) as usize));
        });
    }
}

/// A pointer becomes a copy of what it points to.
pub fn remove_pointers(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    let strip = |address: &mut Expr| {
        if let ExprKind::Unary(UnaryOp::Address, object) = &address.kind {
            *address = (**object).clone();
        }
    };
    for name in choose(unit, sites, &|_, it| {
        matches!(
            it.declarator.derivations[..],
            [Derivation::Pointer { .. }, ..]
        )
    }) {
        // Each use becomes `&name`, and `*&name` then cancels.
        let variable = Box::new(expr(ExprKind::Ident(name)));
        let address = expr(ExprKind::Unary(UnaryOp::Address, variable));
        substitute(&mut **unit, name, &address);
        let is_address = |it: &Expr| match &it.kind {
            ExprKind::Unary(UnaryOp::Address, object) => ident(object) == Some(name),
            _ => false,
        };
        unit.each_expr(|used| match &mut used.kind {
            ExprKind::Assign(None, target, value) if is_address(target) => {
                strip(target);
                strip(value);
            }
            ExprKind::Member {
                base,
                arrow: arrow @ true,
                ..
            } if is_address(base) => {
                strip(base);
                *arrow = false;
            }
            _ => {}
        });
        with_declared(unit, name, |_, it| {
            it.declarator
                .derivations
                .drain(..it.declarator.derivations.len().min(1));
            if let Some(Initializer::Expr(value)) = &mut it.initializer {
                strip(value);
            }
        });
    }
}
