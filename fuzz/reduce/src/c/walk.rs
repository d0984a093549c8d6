//! One walk over the syntax tree, in the order of the source, that lets a visitor change what it
//! meets.

use vouch_front::ast::{
    ArraySize, AsmOperand, AsmStatement, Attribute, Block, BlockItem, Declaration, Declarator,
    Derivation, Designator, EnumSpecifier, Enumerator, Expr, ExprKind, ExternalItem,
    FieldDeclarator, For, FunctionDefinition, GenericArm, IfArm, InitDeclarator, Initializer,
    InitializerItem, InitializerList, Label, LabelKind, Member, Parameter, Parameters,
    RecordSpecifier, Specifiers, StaticAssert, Stmt, StmtKind, TranslationUnit, TypeName,
    TypeOrExpr, TypeSpecifier, UnaryOp,
};

pub enum Node<'a> {
    Function(&'a mut FunctionDefinition),
    Declaration(&'a mut Declaration),
    Specifiers(&'a mut Specifiers),
    Enumerator(&'a mut Enumerator),
    /// Of an object, function, typedef or parameter, or of a type name.
    Declarator(&'a mut Declarator),
    Parameters(&'a mut Parameters),
    Field(&'a mut FieldDeclarator),
    Attribute(&'a mut Attribute),
    Initializer(&'a mut Initializer),
    Designator(&'a mut Designator),
    Block(&'a mut Block),
    Label(&'a mut Label),
    Stmt(&'a mut Stmt),
    Expr(&'a mut Expr),
}

pub trait Visitor {
    fn enter(&mut self, _: Node) {}
    fn leave(&mut self, _: Node) {}
}

impl<F: FnMut(Node)> Visitor for F {
    fn leave(&mut self, node: Node) {
        self(node);
    }
}

pub trait Walk {
    fn walk(&mut self, visitor: &mut dyn Visitor);

    /// Meets each node after its children.
    fn each(&mut self, mut visit: impl FnMut(Node)) {
        self.walk(&mut visit);
    }

    fn each_expr(&mut self, mut visit: impl FnMut(&mut Expr)) {
        self.each(|node| {
            if let Node::Expr(expr) = node {
                visit(expr);
            }
        });
    }

    fn each_block(&mut self, mut visit: impl FnMut(&mut Block)) {
        self.each(|node| {
            if let Node::Block(block) = node {
                visit(block);
            }
        });
    }

    /// Meets each declarator of each declaration, with the specifiers that it shares.
    fn each_declared(&mut self, mut visit: impl FnMut(&mut Specifiers, &mut InitDeclarator)) {
        self.each(|node| {
            if let Node::Declaration(Declaration {
                specifiers,
                declarators,
                ..
            }) = node
            {
                for declared in declarators.iter_mut() {
                    visit(specifiers, declared);
                }
            }
        });
    }
}

impl<T: Walk> Walk for Vec<T> {
    fn walk(&mut self, visitor: &mut dyn Visitor) {
        for item in self.iter_mut() {
            item.walk(visitor);
        }
    }
}

impl<T: Walk> Walk for Option<T> {
    fn walk(&mut self, visitor: &mut dyn Visitor) {
        for item in self.iter_mut() {
            item.walk(visitor);
        }
    }
}

impl<T: Walk> Walk for Box<T> {
    fn walk(&mut self, visitor: &mut dyn Visitor) {
        T::walk(self, visitor);
    }
}

/// For each type: the node that it is, if any, and the children of each of its shapes.
macro_rules! children {
    ($($ty:ident $(as $node:ident)? { $($shape:pat => [$($child:ident),*],)* })*) => {$(
        impl Walk for $ty {
            fn walk(&mut self, visitor: &mut dyn Visitor) {
                $(visitor.enter(Node::$node(self));)?
                match self {
                    $($shape => { $($child.walk(visitor);)* })*
                }
                $(visitor.leave(Node::$node(self));)?
            }
        }
    )*};
}

children! {
    TranslationUnit { TranslationUnit { items } => [items], }
    ExternalItem {
        Self::Declaration(declaration) => [declaration],
        Self::Function(function) => [function],
        Self::StaticAssert(StaticAssert { condition, .. }) => [condition],
        Self::Asm(_) | Self::Pragma(_) => [],
    }
    FunctionDefinition as Function {
        Self { specifiers, declarator, parameter_declarations, body } => [specifiers, declarator, parameter_declarations, body],
    }
    Declaration as Declaration { Self { specifiers, declarators, .. } => [specifiers, declarators], }
    InitDeclarator { Self { declarator, attributes, initializer, .. } => [declarator, attributes, initializer], }
    Attribute as Attribute { Self { arguments, .. } => [arguments], }
    Specifiers as Specifiers {
        Self { types, alignments, attributes, type_attributes, .. } => [types, alignments, attributes, type_attributes],
    }
    TypeSpecifier {
        Self::Record(record) => [record],
        Self::Enum(list) => [list],
        Self::Typeof(operand) => [operand],
        Self::Atomic(ty) => [ty],
        _ => [],
    }
    TypeOrExpr { Self::Type(ty) => [ty], Self::Expr(expr) => [expr], }
    RecordSpecifier { Self { members, attributes, .. } => [members, attributes], }
    Member {
        Self::Fields { specifiers, declarators } => [specifiers, declarators],
        Self::StaticAssert(StaticAssert { condition, .. }) => [condition],
        Self::Pragma(_) => [],
    }
    FieldDeclarator as Field {
        Self { declarator: Declarator { attributes: after_name, derivations, .. }, width, attributes } =>
            [after_name, derivations, width, attributes],
    }
    EnumSpecifier { Self { enumerators, attributes, .. } => [enumerators, attributes], }
    Enumerator as Enumerator { Self { attributes, value, .. } => [attributes, value], }
    Declarator as Declarator { Self { attributes, derivations, .. } => [attributes, derivations], }
    Derivation {
        Self::Pointer { type_attributes, attributes, .. } => [type_attributes, attributes],
        Self::Attributes(attributes) => [attributes],
        Self::Array { size: ArraySize::Given(size), type_attributes, .. } => [size, type_attributes],
        Self::Array { type_attributes, .. } => [type_attributes],
        Self::Function { parameters, type_attributes, .. } => [parameters, type_attributes],
    }
    Parameters as Parameters { Self::Prototype { parameters, .. } => [parameters], Self::Names(_) => [], }
    Parameter { Self { specifiers, declarator, attributes } => [specifiers, declarator, attributes], }
    TypeName { Self { specifiers, declarator, .. } => [specifiers, declarator], }
    Initializer as Initializer { Self::Expr(expr) => [expr], Self::List(list) => [list], }
    InitializerList { Self { items, .. } => [items], }
    InitializerItem { Self { designators, value } => [designators, value], }
    Designator as Designator { Self::Field(_) => [], Self::Index(index) => [index], Self::Range(first, last) => [first, last], }
    Block as Block { Self { items, .. } => [items], }
    BlockItem {
        Self::Declaration(declaration) => [declaration],
        Self::Statement(stmt) => [stmt],
        Self::StaticAssert(StaticAssert { condition, .. }) => [condition],
        Self::Pragma(_) | Self::LocalLabels(_) => [],
    }
    Stmt as Stmt { Self { kind, .. } => [kind], }
    StmtKind {
        Self::Empty(attributes) => [attributes],
        Self::Expr(expr) | Self::ComputedGoto(expr) => [expr],
        Self::Block(block) => [block],
        Self::Labeled { labels, body } => [labels, body],
        Self::If { arms, otherwise } => [arms, otherwise],
        Self::Switch { value: condition, body } | Self::While { condition, body } => [condition, body],
        Self::DoWhile { body, condition } => [body, condition],
        Self::For(each) => [each],
        Self::Return(value) => [value],
        Self::Asm(asm) => [asm],
        Self::Goto(_) | Self::Continue | Self::Break => [],
    }
    IfArm { Self { condition, body } => [condition, body], }
    For { Self { init, condition, step, body } => [init, condition, step, body], }
    Label as Label {
        Self { kind: LabelKind::Case(value), .. } => [value],
        Self { kind: LabelKind::CaseRange(first, last), .. } => [first, last],
        _ => [],
    }
    AsmStatement { Self { outputs, inputs, .. } => [outputs, inputs], }
    AsmOperand { Self { value, .. } => [value], }
    GenericArm { Self { ty, value } => [ty, value], }
    Expr as Expr { Self { kind, .. } => [kind], }
    ExprKind {
        Self::Ident(_) | Self::Number(_) | Self::Char(_) | Self::String(_) | Self::LabelAddress(_) => [],
        Self::Unary(_, operand) | Self::Member { base: operand, .. } => [operand],
        Self::Binary(_, left, right) | Self::Assign(_, left, right) | Self::Index(left, right) => [left, right],
        Self::Conditional { condition, then, otherwise } => [condition, then, otherwise],
        Self::Choose { condition, then, otherwise } => [condition, then, otherwise],
        Self::Call(callee, arguments) => [callee, arguments],
        Self::Cast(ty, operand) => [ty, operand],
        Self::VaArg(list, ty) => [list, ty],
        Self::CompoundLiteral(ty, list) => [ty, list],
        Self::Sizeof(operand) | Self::Alignof(operand) => [operand],
        Self::Generic(subject, arms) => [subject, arms],
        Self::Statements(block) => [block],
        Self::Offsetof(ty, path) => [ty, path],
        Self::TypesCompatible(left, right) => [left, right],
    }
}

/// The expressions directly under a node whose value is read, and which a constant could therefore
/// replace.
pub fn values(node: Node<'_>) -> Vec<&mut Expr> {
    use UnaryOp::*;
    match node {
        Node::Initializer(Initializer::Expr(value)) => vec![value],
        Node::Stmt(stmt) => match &mut stmt.kind {
            StmtKind::If { arms, .. } => arms.iter_mut().map(|arm| &mut arm.condition).collect(),
            StmtKind::Switch { value, .. } | StmtKind::Return(Some(value)) => vec![value],
            StmtKind::While { condition, .. } | StmtKind::DoWhile { condition, .. } => {
                vec![condition]
            }
            StmtKind::For(each) => each.condition.iter_mut().collect(),
            _ => Vec::new(),
        },
        Node::Expr(expr) => match &mut expr.kind {
            ExprKind::Unary(Plus | Minus | Not | Complement, value)
            | ExprKind::Assign(_, _, value)
            | ExprKind::Index(_, value)
            | ExprKind::Cast(_, value) => vec![value],
            ExprKind::Binary(_, left, right) => vec![left, right],
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => [Some(condition), then.as_mut(), Some(otherwise)]
                .into_iter()
                .flatten()
                .map(|value| &mut **value)
                .collect(),
            ExprKind::Call(_, arguments) => arguments.iter_mut().collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
