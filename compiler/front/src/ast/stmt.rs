//! Statements and blocks.

use super::{Attribute, Declaration, Expr, Ident, Pragma, StaticAssert, StringLiteral};
use crate::Span;

/// A compound statement (C17 6.8.2).
#[derive(Clone, Debug)]
pub struct Block {
    /// In source order.
    pub items: Vec<BlockItem>,
    /// That of the opening brace.
    pub span: Span,
    /// That of the closing brace.
    pub end: Span,
}

/// Something between the braces of a block.
#[derive(Clone, Debug)]
pub enum BlockItem {
    /// A declaration, which may come after statements.
    Declaration(Box<Declaration>),
    /// A statement, with any labels.
    Statement(Stmt),
    /// `_Static_assert(...);`
    StaticAssert(StaticAssert),
    /// A pragma between two items.
    Pragma(Pragma),
    /// `__label__ a, b;`
    LocalLabels(Vec<Ident>),
}

/// A statement (C17 6.8).
#[derive(Clone, Debug)]
pub struct Stmt {
    /// Which statement it is, with its parts.
    pub kind: StmtKind,
    /// That of the first token.
    pub span: Span,
}

/// The forms of statement.
#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `;`, perhaps after attributes such as `fallthrough`.
    Empty(Vec<Attribute>),
    /// `expression;`
    Expr(Expr),
    /// `{ ... }`
    Block(Block),
    /// `label: label: body`
    Labeled {
        /// At least one.
        labels: Vec<Label>,
        /// An empty statement, if the labels come before a declaration or a closing brace.
        body: Box<Stmt>,
    },
    /// `if`, then each `else if`, then the last `else`.
    If {
        /// At least one, in the order that they are tested.
        arms: Vec<IfArm>,
        /// The body of the last `else`.
        otherwise: Option<Box<Stmt>>,
    },
    /// `switch (value) body`
    Switch {
        /// The controlling expression.
        value: Expr,
        /// Its `case` labels may lie at any depth.
        body: Box<Stmt>,
    },
    /// `while (condition) body`
    While {
        /// Tested before each iteration.
        condition: Expr,
        /// The loop's body.
        body: Box<Stmt>,
    },
    /// `do body while (condition);`
    DoWhile {
        /// The loop's body.
        body: Box<Stmt>,
        /// Tested after each iteration.
        condition: Expr,
    },
    /// `for (...) body`
    For(Box<For>),
    /// `goto label;`
    Goto(Ident),
    /// `goto *address;`
    ComputedGoto(Expr),
    /// `continue;`
    Continue,
    /// `break;`
    Break,
    /// `return value;` or `return;`
    Return(Option<Expr>),
    /// `asm(...);`
    Asm(Box<AsmStatement>),
}

/// `if (condition) body`, at the start of an `if` statement or after an `else`.
#[derive(Clone, Debug)]
pub struct IfArm {
    /// Tested only if those of the arms before it were false.
    pub condition: Expr,
    /// Runs if the condition is not zero.
    pub body: Stmt,
}

/// `for (init; condition; step) body`
#[derive(Clone, Debug)]
pub struct For {
    /// A declaration, a static assertion or an expression statement.
    pub init: Option<BlockItem>,
    /// Without one, the loop runs until it is left.
    pub condition: Option<Expr>,
    /// Evaluated after each iteration.
    pub step: Option<Expr>,
    /// The loop's body.
    pub body: Stmt,
}

/// A label of a statement (C17 6.8.1).
#[derive(Clone, Debug)]
pub struct Label {
    /// What jumps to it.
    pub kind: LabelKind,
    /// That of its name or keyword.
    pub span: Span,
}

/// The forms of label.
#[derive(Clone, Debug)]
pub enum LabelKind {
    /// `name:`, with its attributes.
    Named(Ident, Vec<Attribute>),
    /// `case value:`
    Case(Expr),
    /// `case first ... last:`
    CaseRange(Expr, Expr),
    /// `default:`
    Default,
}

/// GNU C's `asm(template : outputs : inputs : clobbers)`.
#[derive(Clone, Debug)]
pub struct AsmStatement {
    /// The assembly text.
    pub template: StringLiteral,
    /// Whether `volatile` follows `asm`.
    pub is_volatile: bool,
    /// It has a colon. Without one, `%` in the template is plain text.
    pub is_extended: bool,
    /// The operands after the first colon.
    pub outputs: Vec<AsmOperand>,
    /// The operands after the second colon.
    pub inputs: Vec<AsmOperand>,
    /// Names of registers, `"memory"` or `"cc"`.
    pub clobbers: Vec<StringLiteral>,
}

/// `[name] "constraint" (value)`
#[derive(Clone, Debug)]
pub struct AsmOperand {
    /// What the template may call it, as `%[name]`.
    pub name: Option<Ident>,
    /// gcc's letters, such as `=r`.
    pub constraint: StringLiteral,
    /// For an output, the lvalue that receives it.
    pub value: Expr,
}
