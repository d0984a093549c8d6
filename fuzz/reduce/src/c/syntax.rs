//! Small questions about the syntax tree, and small pieces of it.

use super::walk::{Node, Walk};
use vouch_front::ast::{
    Block, BlockItem, Declaration, Declarator, Derivation, Expr, ExprKind, ExternalItem,
    FunctionDefinition, InitDeclarator, Initializer, Parameter, Parameters, Specifiers, Stmt,
    StmtKind, TranslationUnit, TypeSpecifier, UnaryOp,
};
use vouch_front::{Name, Names, Span};

pub fn expr(kind: ExprKind) -> Expr {
    Expr {
        kind,
        span: Span::default(),
    }
}

pub fn stmt(kind: StmtKind) -> Stmt {
    Stmt {
        kind,
        span: Span::default(),
    }
}

pub fn block(items: Vec<BlockItem>) -> StmtKind {
    StmtKind::Block(Block {
        items,
        span: Span::default(),
        end: Span::default(),
    })
}

pub fn evaluate(value: Expr) -> BlockItem {
    BlockItem::Statement(stmt(StmtKind::Expr(value)))
}

pub fn number(names: &mut Names, spelling: &str) -> Expr {
    match spelling.strip_prefix('-') {
        Some(magnitude) => expr(ExprKind::Unary(
            UnaryOp::Minus,
            Box::new(number(names, magnitude)),
        )),
        None => expr(ExprKind::Number(names.intern(spelling.as_bytes()))),
    }
}

/// A local variable that stands for a parameter.
pub fn local(parameter: Parameter, value: Expr) -> BlockItem {
    let Parameter {
        specifiers,
        mut declarator,
        attributes,
    } = parameter;
    if let Some(
        first @ &mut Derivation::Array {
            qualifiers, span, ..
        },
    ) = declarator.derivations.first_mut()
    {
        *first = Derivation::Pointer {
            qualifiers,
            type_attributes: Vec::new(),
            attributes: Vec::new(),
            span,
        };
    }
    let declared = InitDeclarator {
        declarator,
        asm_label: None,
        attributes,
        initializer: Some(Initializer::Expr(value)),
    };
    BlockItem::Declaration(Box::new(Declaration {
        specifiers,
        declarators: vec![declared],
        span: Span::default(),
    }))
}

pub fn ident(expr: &Expr) -> Option<Name> {
    if let ExprKind::Ident(name) = expr.kind {
        Some(name)
    } else {
        None
    }
}

pub fn declared(declarator: &Declarator) -> Option<Name> {
    declarator.name.map(|ident| ident.name)
}

/// The value of an integer literal.
pub fn integer(expr: &Expr, names: &Names) -> Option<u64> {
    let ExprKind::Number(spelling) = expr.kind else {
        return None;
    };
    let digits = names.text(spelling).trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

pub fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Minus, operand) => is_literal(operand),
        kind => matches!(
            kind,
            ExprKind::Number(_) | ExprKind::Char(_) | ExprKind::String(_)
        ),
    }
}

pub fn is_void(specifiers: &Specifiers) -> bool {
    matches!(specifiers.types[..], [TypeSpecifier::Void])
}

pub fn is_return(item: &BlockItem) -> bool {
    matches!(
        item,
        BlockItem::Statement(Stmt {
            kind: StmtKind::Return(_),
            ..
        })
    )
}

pub fn has_effects(tree: &mut impl Walk) -> bool {
    use {ExprKind::*, UnaryOp::*};
    let mut found = false;
    tree.each_expr(|expr| {
        found |= matches!(expr.kind, Assign(..) | Call(..) | VaArg(..) | Statements(_))
            | matches!(
                expr.kind,
                Unary(
                    PreIncrement | PreDecrement | PostIncrement | PostDecrement,
                    _
                )
            );
    });
    found
}

pub fn functions(unit: &mut TranslationUnit) -> impl Iterator<Item = &mut FunctionDefinition> {
    unit.items.iter_mut().filter_map(|item| {
        if let ExternalItem::Function(it) = item {
            Some(&mut **it)
        } else {
            None
        }
    })
}

/// The parameters of a prototype, of which `(void)` has none.
pub fn parameters(declarator: &Declarator) -> &[Parameter] {
    match declarator.parameters() {
        Some(Parameters::Prototype { parameters, .. }) => match &parameters[..] {
            [only] if is_void(&only.specifiers) && only.declarator.derivations.is_empty() => &[],
            all => all,
        },
        _ => &[],
    }
}

/// Meets the names that the tree refers to: in expressions, as typedefs and as tags.
pub fn each_use(tree: &mut impl Walk, visit: &mut dyn FnMut(Name)) {
    tree.each(|node| match node {
        Node::Expr(expr) => ident(expr).into_iter().for_each(&mut *visit),
        Node::Specifiers(specifiers) => {
            let named = specifiers.types.iter().filter_map(|ty| match ty {
                TypeSpecifier::Typedef(name) => Some(*name),
                TypeSpecifier::Record(record) => record.tag,
                TypeSpecifier::Enum(list) => list.tag,
                _ => None,
            });
            named.for_each(|ident| visit(ident.name));
        }
        _ => {}
    });
}

/// How often each name is referred to, by its index.
pub fn count_uses(unit: &mut TranslationUnit, names: &Names) -> Vec<u32> {
    let mut counts = vec![0; names.count()];
    each_use(unit, &mut |name| counts[name.index()] += 1);
    counts
}
