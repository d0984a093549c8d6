//! Expressions.

use super::{Block, Designator, Ident, InitializerList, StringLiteral, TypeName, TypeOrExpr};
use crate::{Name, Span};

/// An expression (C17 6.5).
#[derive(Clone, Debug)]
pub struct Expr {
    /// Which expression it is, with its operands.
    pub kind: ExprKind,
    /// That of the operator, or else of the first token.
    pub span: Span,
}

/// The forms of expression.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// An identifier. `__func__` and the like are these too, as are the builtins that are called
    /// like functions.
    Ident(Name),
    /// The spelling of a preprocessing number, which may be malformed.
    Number(Name),
    /// The spelling of a character constant, with its prefix and quotes.
    Char(Name),
    /// One or more string literals.
    String(StringLiteral),
    /// A prefix or postfix operator.
    Unary(UnaryOp, Box<Expr>),
    /// An infix operator other than an assignment, with its left and right operands.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `=`, or with an operator `+=` and the like.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `condition ? then : otherwise`
    Conditional {
        /// What is tested.
        condition: Box<Expr>,
        /// Absent in `a ?: b`, whose value is `a` if that is not zero.
        then: Option<Box<Expr>>,
        /// The value if the condition is zero.
        otherwise: Box<Expr>,
    },
    /// `callee(arguments)`
    Call(Box<Expr>, Vec<Expr>),
    /// `base[index]`
    Index(Box<Expr>, Box<Expr>),
    /// `base.field` or `base->field`
    Member {
        /// The struct or union, or with `arrow` a pointer to it.
        base: Box<Expr>,
        /// The member's name.
        field: Ident,
        /// Whether the operator is `->`.
        arrow: bool,
    },
    /// `(type)operand`
    Cast(Box<TypeName>, Box<Expr>),
    /// `(type){ ... }`
    CompoundLiteral(Box<TypeName>, Box<InitializerList>),
    /// `sizeof operand`
    Sizeof(Box<TypeOrExpr>),
    /// `_Alignof operand`
    Alignof(Box<TypeOrExpr>),
    /// `_Generic(selector, arms)`
    Generic(Box<Expr>, Vec<GenericArm>),
    /// `({ ... })`
    Statements(Box<Block>),
    /// `&&label`
    LabelAddress(Ident),
    /// `__builtin_va_arg(list, type)`
    VaArg(Box<Expr>, Box<TypeName>),
    /// `__builtin_offsetof(type, path)`. The first designator is a field, and none is a range.
    Offsetof(Box<TypeName>, Vec<Designator>),
    /// `__builtin_types_compatible_p(type, type)`
    TypesCompatible(Box<TypeName>, Box<TypeName>),
    /// `__builtin_choose_expr`
    Choose {
        /// An integer constant expression.
        condition: Box<Expr>,
        /// The result, with its own type, if the condition is not zero.
        then: Box<Expr>,
        /// The result if it is zero.
        otherwise: Box<Expr>,
    },
}

/// One association of a `_Generic`: `type: value`.
#[derive(Clone, Debug)]
pub struct GenericArm {
    /// Absent for `default`.
    pub ty: Option<TypeName>,
    /// The result if this arm is chosen.
    pub value: Expr,
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `+`
    Plus,
    /// `-`
    Minus,
    /// `!`
    Not,
    /// `~`
    Complement,
    /// `&`
    Address,
    /// `*`
    Deref,
    /// `++x`
    PreIncrement,
    /// `--x`
    PreDecrement,
    /// `x++`
    PostIncrement,
    /// `x--`
    PostDecrement,
    /// `__real__`
    Real,
    /// `__imag__`
    Imag,
}

/// An operator with two operands, other than assignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `*`
    Mul,
    /// `/`
    Div,
    /// `%`
    Rem,
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `<<`
    Shl,
    /// `>>`
    Shr,
    /// `<`
    Lt,
    /// `>`
    Gt,
    /// `<=`
    Le,
    /// `>=`
    Ge,
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `&`
    BitAnd,
    /// `^`
    BitXor,
    /// `|`
    BitOr,
    /// `&&`
    LogicalAnd,
    /// `||`
    LogicalOr,
    /// `,`
    Comma,
}

impl BinaryOp {
    /// Whether it is a relational or an equality operator.
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Lt | Gt | Le | Ge | Eq | Ne)
    }
}
