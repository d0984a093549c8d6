//! Clears up after an edit: removes what nothing uses any more, and mends what the edit left
//! dangling. This is what makes most candidates valid C, and lets one deleted call take a thousand
//! lines with it.

use super::Program;
use super::syntax::{count_uses, declared, each_use, functions, has_effects, is_literal, stmt};
use super::walk::{Node, Walk};
use rustc_hash::{FxHashMap, FxHashSet};
use vouch_front::ast::{
    Block, BlockItem, Expr, ExprKind, ExternalItem, FunctionDefinition, Label, LabelKind, Stmt,
    StmtKind, TranslationUnit, TypeSpecifier, UnaryOp,
};
use vouch_front::{Name, Names};

/// What matters even if nothing uses it.
#[derive(Clone, Copy)]
pub enum Roots {
    /// `main`, constructors and destructors.
    Run,
    /// Those, and this function.
    Also(Name),
    /// All that another file could use.
    Exports,
}

pub fn tidy(program: &mut Program) {
    let Program {
        unit,
        names,
        keeps_exports,
    } = program;
    let roots = if *keeps_exports {
        Roots::Exports
    } else {
        Roots::Run
    };
    drop_unreachable(unit, names, roots);
    functions(unit).for_each(drop_dangling_labels);
    while drop_unused_locals(unit, names) {}
    unit.each(|node| match node {
        Node::Expr(expr) => cancel_addresses(expr),
        Node::Stmt(stmt) => trim(stmt),
        Node::Block(block) => flatten(block),
        _ => {}
    });
    drop_unreachable(unit, names, roots);
}

/// The names that an item gives a meaning, and whether it matters even if nothing uses them.
fn definitions(item: &mut ExternalItem, names: &Names, roots: Roots) -> (Vec<Name>, bool) {
    let (mut defined, is_exported) = match item {
        ExternalItem::Function(function) => (
            Vec::from_iter(declared(&function.declarator)),
            function.specifiers.storage.is_none(),
        ),
        ExternalItem::Declaration(declaration) => {
            let is_object = declaration
                .declarators
                .iter()
                .any(|it| it.declarator.parameters().is_none());
            let names = declaration
                .declarators
                .iter()
                .filter_map(|it| declared(&it.declarator));
            (
                names.collect(),
                is_object && declaration.specifiers.storage.is_none(),
            )
        }
        _ => return (Vec::new(), true),
    };
    let mut is_root = match roots {
        Roots::Run => false,
        Roots::Also(name) => defined.contains(&name),
        Roots::Exports => is_exported,
    };
    is_root |= defined.iter().any(|&name| names.text(name) == "main");
    item.each(|node| match node {
        Node::Enumerator(enumerator) => defined.push(enumerator.name.name),
        Node::Attribute(attribute) => {
            is_root |= matches!(
                names.text(attribute.name.name),
                "constructor" | "destructor"
            )
        }
        Node::Specifiers(specifiers) => {
            let tags = specifiers.types.iter().filter_map(|ty| match ty {
                TypeSpecifier::Record(record) => record.tag.filter(|_| record.members.is_some()),
                TypeSpecifier::Enum(list) => list.tag.filter(|_| list.enumerators.is_some()),
                _ => None,
            });
            defined.extend(tags.map(|tag| tag.name));
        }
        _ => {}
    });
    (defined, is_root)
}

/// Keeps what the roots can reach.
pub fn drop_unreachable(unit: &mut TranslationUnit, names: &Names, roots: Roots) {
    let mut definers = FxHashMap::<Name, Vec<usize>>::default();
    let mut pending = Vec::new();
    for (index, item) in unit.items.iter_mut().enumerate() {
        let (defined, is_root) = definitions(item, names, roots);
        for name in defined {
            definers.entry(name).or_default().push(index);
        }
        pending.extend(is_root.then_some(index));
    }
    let mut kept = vec![false; unit.items.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut kept[index], true) {
            each_use(&mut unit.items[index], &mut |name| {
                pending.extend(definers.remove(&name).unwrap_or_default())
            });
        }
    }
    let mut kept = kept.into_iter();
    unit.items.retain(|_| kept.next() == Some(true));
}

/// Removes the jumps that have no label, and the labels that have no jump.
fn drop_dangling_labels(function: &mut FunctionDefinition) {
    let mut defined = FxHashSet::default();
    let mut used = FxHashSet::default();
    function.each(|node| match node {
        Node::Label(Label {
            kind: LabelKind::Named(label, _),
            ..
        }) => _ = defined.insert(label.name),
        Node::Stmt(Stmt {
            kind: StmtKind::Goto(label),
            ..
        })
        | Node::Expr(Expr {
            kind: ExprKind::LabelAddress(label),
            ..
        }) => {
            used.insert(label.name);
        }
        _ => {}
    });
    if defined == used {
        return;
    }
    function.each(|node| {
        let Node::Stmt(stmt) = node else { return };
        match &mut stmt.kind {
            StmtKind::Goto(label) if !defined.contains(&label.name) => {
                stmt.kind = StmtKind::Empty(Vec::new())
            }
            StmtKind::Labeled { labels, body } => {
                labels.retain(|label| match label.kind {
                    LabelKind::Named(label, _) => used.contains(&label.name),
                    _ => true,
                });
                if labels.is_empty() {
                    *stmt = take(body);
                }
            }
            _ => {}
        }
    });
}

fn take(from: &mut Stmt) -> Stmt {
    std::mem::replace(from, stmt(StmtKind::Empty(Vec::new())))
}

fn drop_unused_locals(unit: &mut TranslationUnit, names: &Names) -> bool {
    let uses = count_uses(unit, names);
    let mut changed = false;
    unit.each_block(|block| {
        block.items.retain_mut(|item| {
            let BlockItem::Declaration(declaration) = item else {
                return true;
            };
            let before = declaration.declarators.len();
            declaration.declarators.retain_mut(|it| {
                declared(&it.declarator).is_some_and(|name| uses[name.index()] > 0)
                    || has_effects(it)
            });
            changed |= declaration.declarators.len() < before;
            let defines_type = |ty: &TypeSpecifier| match ty {
                TypeSpecifier::Record(record) => record.members.is_some(),
                TypeSpecifier::Enum(list) => list.enumerators.is_some(),
                _ => false,
            };
            !declaration.declarators.is_empty()
                || declaration.specifiers.types.iter().any(defines_type)
        });
    });
    changed
}

/// `*&x` is `x`.
fn cancel_addresses(expr: &mut Expr) {
    if let ExprKind::Unary(UnaryOp::Deref, address) = &expr.kind
        && let ExprKind::Unary(UnaryOp::Address, object) = &address.kind
    {
        *expr = (**object).clone();
    }
}

fn is_empty(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Block(block) => block.items.is_empty(),
        kind => matches!(kind, StmtKind::Empty(_)),
    }
}

/// Drops needless braces, and the parts of a statement that are empty or a bare constant.
fn trim(stmt: &mut Stmt) {
    match &mut stmt.kind {
        StmtKind::Expr(value) if is_literal(value) => stmt.kind = StmtKind::Empty(Vec::new()),
        StmtKind::For(each) => {
            each.init
                .take_if(|init| matches!(init, BlockItem::Statement(init) if is_empty(init)));
            each.step.take_if(|step| is_literal(step));
        }
        StmtKind::Block(block) => {
            if let [BlockItem::Statement(only)] = &mut block.items[..] {
                *stmt = take(only);
            }
        }
        StmtKind::If { otherwise, .. } => _ = otherwise.take_if(|otherwise| is_empty(otherwise)),
        _ => {}
    }
}

/// Splices in the inner blocks that declare nothing.
fn flatten(block: &mut Block) {
    let declares = |block: &Block| {
        block
            .items
            .iter()
            .any(|item| !matches!(item, BlockItem::Statement(_)))
    };
    for item in std::mem::take(&mut block.items) {
        match item {
            BlockItem::Statement(stmt) if is_empty(&stmt) => {}
            BlockItem::Statement(Stmt {
                kind: StmtKind::Block(inner),
                ..
            }) if !declares(&inner) => {
                block.items.extend(inner.items);
            }
            item => block.items.push(item),
        }
    }
}
