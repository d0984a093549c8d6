//! The syntax tree of C17, older C and GNU C. It records what was written and judges none of it.
//!
//! The parser knows only which names are typedefs, so every constraint on types, specifiers and constants is left to
//! the type checker. Literals keep their spelling. Lists stay flat (labels, `else if`, declarators), and the tree is
//! never taller than [`crate::limits::TREE_HEIGHT`] plus [`crate::limits::NESTING`]. `__extension__` leaves no trace.

use crate::{Name, Span};

#[derive(Clone, Debug, Default)]
pub struct TranslationUnit {
    pub items: Vec<ExternalItem>,
}

#[derive(Clone, Debug)]
pub enum ExternalItem {
    Declaration(Declaration),
    Function(Box<FunctionDefinition>),
    StaticAssert(StaticAssert),
    Asm(StringLiteral),
    Pragma(Pragma),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// Adjacent string literals, each spelt with its prefix and quotes. See [`crate::literal::decode_string`].
#[derive(Clone, Debug)]
pub struct StringLiteral {
    pub pieces: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct FunctionDefinition {
    pub specifiers: Specifiers,
    /// It has a name, and its first derivation other than attributes is a function.
    pub declarator: Declarator,
    /// The declarations between `)` and `{` of a K&R definition.
    pub parameter_declarations: Vec<Declaration>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: Vec<InitDeclarator>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct InitDeclarator {
    pub declarator: Declarator,
    pub asm_label: Option<StringLiteral>,
    /// Those after the declarator and then, for any but the first, those before it. gcc applies them in that order.
    pub attributes: Vec<Attribute>,
    pub initializer: Option<Initializer>,
}

#[derive(Clone, Debug)]
pub struct StaticAssert {
    pub condition: Expr,
    pub message: Option<StringLiteral>,
    pub span: Span,
}

/// One attribute of an `__attribute__((...))` or `[[...]]` list.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// `__packed__` arrives as `packed`.
    pub name: Ident,
    /// A bare word, such as `printf` or `__QI__`, is an [`ExprKind::Ident`].
    pub arguments: Vec<Expr>,
}

/// A pragma that changes meaning. The parser drops those that do not, and rejects those that it cannot honour.
#[derive(Clone, Debug)]
pub struct Pragma {
    pub kind: PragmaKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PragmaKind {
    /// `pack(N)`, or `pack()`. Here and below N is 1, 2, 4, 8 or 16, or 0 for no limit.
    Pack(Option<u32>),
    /// `pack(push [, label] [, N])`
    PackPush {
        label: Option<Name>,
        align: Option<u32>,
    },
    /// `pack(pop [, label])`
    PackPop {
        label: Option<Name>,
    },
    /// `weak name [= target]`
    Weak {
        name: Ident,
        target: Option<Ident>,
    },
    /// `GCC optimize("word", ...)`
    Optimize(Vec<String>),
    /// `GCC push_options`
    PushOptions,
    /// `GCC pop_options`
    PopOptions,
    /// `GCC reset_options`
    ResetOptions,
    /// `STDC FENV_ACCESS`, and whether it is `ON`.
    FenvAccess(bool),
    /// `GCC visibility push(name)`
    VisibilityPush(Ident),
    VisibilityPop,
    RedefineExtname {
        old: Ident,
        new: Ident,
    },
}

/// Declaration specifiers. With no type among them, the type is an implicit `int`.
#[derive(Clone, Debug, Default)]
pub struct Specifiers {
    pub storage: Option<Storage>,
    pub thread_local: bool,
    pub inline: bool,
    pub noreturn: bool,
    pub qualifiers: Qualifiers,
    /// In the order written. The combination is unchecked.
    pub types: Vec<TypeSpecifier>,
    pub alignments: Vec<TypeOrExpr>,
    /// How many of the alignments come before the type, which then sees the names that they declare.
    pub leading_alignments: usize,
    /// Those of each thing declared, as gcc applies them: of two runs with a specifier between them, the later first.
    pub attributes: Vec<Attribute>,
    /// The `[[...]]` that ends the specifiers, which is said of their type.
    pub type_attributes: Vec<Attribute>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub is_atomic: bool,
}

/// `_Float32` and its kin are not keywords: glibc declares them as typedefs for the GNU C version that we claim.
#[derive(Clone, Debug)]
pub enum TypeSpecifier {
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Int128,
    Float,
    Double,
    Signed,
    Unsigned,
    Complex,
    /// `__builtin_va_list`, which is `void *`.
    VaList,
    /// `__auto_type`
    Auto,
    /// Declared by the program, or one of [`BUILTIN_TYPEDEFS`].
    Typedef(Ident),
    Record(Box<RecordSpecifier>),
    Enum(Box<EnumSpecifier>),
    Typeof(Box<TypeOrExpr>),
    /// `_Atomic(T)`
    Atomic(Box<TypeName>),
}

/// Typedef names that are in scope before the file starts. The file may declare them again.
pub const BUILTIN_TYPEDEFS: [&str; 7] = [
    "__int128_t",
    "__uint128_t",
    "_Float32",
    "_Float64",
    "_Float128",
    "_Float32x",
    "_Float64x",
];

#[derive(Clone, Debug)]
pub enum TypeOrExpr {
    Type(TypeName),
    Expr(Expr),
}

#[derive(Clone, Debug)]
pub struct RecordSpecifier {
    pub is_union: bool,
    pub tag: Option<Ident>,
    pub members: Option<Vec<Member>>,
    /// Those after the keyword and those after the closing brace.
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Member {
    /// With no declarators it may be an anonymous struct or union.
    Fields {
        specifiers: Specifiers,
        declarators: Vec<FieldDeclarator>,
    },
    StaticAssert(StaticAssert),
    Pragma(Pragma),
}

#[derive(Clone, Debug)]
pub struct FieldDeclarator {
    /// Only that of a bit-field may lack a name.
    pub declarator: Declarator,
    pub width: Option<Expr>,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug)]
pub struct EnumSpecifier {
    pub tag: Option<Ident>,
    pub enumerators: Option<Vec<Enumerator>>,
    /// Those after the keyword and those after the closing brace.
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Enumerator {
    pub name: Ident,
    pub attributes: Vec<Attribute>,
    pub value: Option<Expr>,
}

#[derive(Clone, Debug, Default)]
pub struct Declarator {
    pub name: Option<Ident>,
    /// The `[[...]]` after the name, which is said of the thing declared.
    pub attributes: Vec<Attribute>,
    /// As read aloud from the name: `*a[3]` is array, then pointer. Apply them in reverse to build the type.
    pub derivations: Vec<Derivation>,
    /// Of the name, or of where it would be.
    pub span: Span,
}

/// `type_attributes` are the `[[...]]` after `*`, `]` or `)`, which is said of the type derived there.
#[derive(Clone, Debug)]
pub enum Derivation {
    Pointer {
        qualifiers: Qualifiers,
        type_attributes: Vec<Attribute>,
        attributes: Vec<Attribute>,
        span: Span,
    },
    Array {
        size: ArraySize,
        qualifiers: Qualifiers,
        is_static: bool,
        type_attributes: Vec<Attribute>,
        span: Span,
    },
    Function {
        parameters: Parameters,
        type_attributes: Vec<Attribute>,
        span: Span,
    },
    /// Those that open a parenthesised declarator: `(__attribute__((x)) *p)`.
    Attributes(Vec<Attribute>),
}

#[derive(Clone, Debug)]
pub enum ArraySize {
    Omitted,
    /// `[*]`
    Star,
    Given(Box<Expr>),
}

#[derive(Clone, Debug)]
pub enum Parameters {
    /// `(void)` is one unnamed parameter.
    Prototype {
        parameters: Vec<Parameter>,
        variadic: bool,
    },
    /// `()`, or the names of a K&R definition.
    Names(Vec<Ident>),
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug)]
pub struct TypeName {
    pub specifiers: Specifiers,
    /// It has no name.
    pub declarator: Declarator,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Initializer {
    Expr(Expr),
    List(InitializerList),
}

#[derive(Clone, Debug)]
pub struct InitializerList {
    pub items: Vec<InitializerItem>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct InitializerItem {
    pub designators: Vec<Designator>,
    pub value: Initializer,
}

#[derive(Clone, Debug)]
pub enum Designator {
    /// `.name`, or the old `name:`.
    Field(Ident),
    Index(Expr),
    /// `[first ... last]`
    Range(Expr, Expr),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub items: Vec<BlockItem>,
    pub span: Span,
    /// Of the closing brace.
    pub end: Span,
}

#[derive(Clone, Debug)]
pub enum BlockItem {
    Declaration(Box<Declaration>),
    Statement(Stmt),
    StaticAssert(StaticAssert),
    Pragma(Pragma),
    /// `__label__ a, b;`
    LocalLabels(Vec<Ident>),
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `;`, perhaps after attributes such as `fallthrough`.
    Empty(Vec<Attribute>),
    Expr(Expr),
    Block(Block),
    /// A label before a declaration or a closing brace has an empty statement as its body.
    Labeled {
        labels: Vec<Label>,
        body: Box<Stmt>,
    },
    /// `if`, then each `else if`, then the last `else`.
    If {
        arms: Vec<IfArm>,
        otherwise: Option<Box<Stmt>>,
    },
    Switch {
        value: Expr,
        body: Box<Stmt>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    For(Box<For>),
    Goto(Ident),
    /// `goto *address;`
    ComputedGoto(Expr),
    Continue,
    Break,
    Return(Option<Expr>),
    Asm(Box<AsmStatement>),
}

#[derive(Clone, Debug)]
pub struct IfArm {
    pub condition: Expr,
    pub body: Stmt,
}

#[derive(Clone, Debug)]
pub struct For {
    /// A declaration, a static assertion or an expression statement.
    pub init: Option<BlockItem>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub kind: LabelKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum LabelKind {
    Named(Ident, Vec<Attribute>),
    Case(Expr),
    /// `case first ... last:`
    CaseRange(Expr, Expr),
    Default,
}

#[derive(Clone, Debug)]
pub struct AsmStatement {
    pub template: StringLiteral,
    pub is_volatile: bool,
    /// It has a colon. Without one, `%` in the template is plain text.
    pub is_extended: bool,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<StringLiteral>,
}

#[derive(Clone, Debug)]
pub struct AsmOperand {
    pub name: Option<Ident>,
    pub constraint: StringLiteral,
    pub value: Expr,
}

/// The span is that of the operator, or else of the first token. Parentheses leave no trace.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Also `__func__` and its kin, and builtins that are called like functions.
    Ident(Name),
    /// The spelling of a preprocessing number, which may be malformed.
    Number(Name),
    /// The spelling, with prefix and quotes. See [`crate::literal::decode_char`].
    Char(Name),
    String(StringLiteral),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `=`, or with an operator `+=` and the like.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `then` is absent in `a ?: b`.
    Conditional {
        condition: Box<Expr>,
        then: Option<Box<Expr>>,
        otherwise: Box<Expr>,
    },
    Call(Box<Expr>, Vec<Expr>),
    Index(Box<Expr>, Box<Expr>),
    Member {
        base: Box<Expr>,
        field: Ident,
        arrow: bool,
    },
    Cast(Box<TypeName>, Box<Expr>),
    CompoundLiteral(Box<TypeName>, Box<InitializerList>),
    Sizeof(Box<TypeOrExpr>),
    Alignof(Box<TypeOrExpr>),
    Generic(Box<Expr>, Vec<GenericArm>),
    /// `({ ... })`
    Statements(Box<Block>),
    /// `&&label`
    LabelAddress(Ident),
    VaArg(Box<Expr>, Box<TypeName>),
    /// The first designator is a field, and none is a range.
    Offsetof(Box<TypeName>, Vec<Designator>),
    TypesCompatible(Box<TypeName>, Box<TypeName>),
    /// `__builtin_choose_expr`
    Choose {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
}

#[derive(Clone, Debug)]
pub struct GenericArm {
    /// Absent for `default`.
    pub ty: Option<TypeName>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    /// `!`
    Not,
    /// `~`
    Complement,
    Address,
    Deref,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
    Real,
    Imag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    BitAnd,
    BitXor,
    BitOr,
    LogicalAnd,
    LogicalOr,
    Comma,
}

impl Specifiers {
    /// The alignments before the type, and those after it.
    pub fn alignments_around_type(&self) -> (&[TypeOrExpr], &[TypeOrExpr]) {
        self.alignments
            .split_at(self.leading_alignments.min(self.alignments.len()))
    }

    /// Whether the type is `__auto_type`, which is that of the initialiser.
    pub fn infers_type(&self) -> bool {
        matches!(self.types[..], [TypeSpecifier::Auto])
    }
}

impl Declarator {
    /// The index of the derivation that says what kind of thing is declared.
    pub fn outermost(&self) -> Option<usize> {
        self.derivations
            .iter()
            .position(|derivation| !matches!(derivation, Derivation::Attributes(_)))
    }

    /// The parameters, if this declares a function.
    pub fn parameters(&self) -> Option<&Parameters> {
        match &self.derivations[self.outermost()?] {
            Derivation::Function { parameters, .. } => Some(parameters),
            _ => None,
        }
    }
}
