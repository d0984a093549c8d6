//! The syntax tree of C17, older C and GNU C. It records what was written, whether or not that is
//! valid.
//!
//! The parser knows only which names are typedefs, so every constraint on types, specifiers and
//! constants is left to the type checker. Literals keep their spelling, and `__extension__` and
//! parentheses leave no trace.
//!
//! Runs of labels, of `else if` and of derivations are flat lists. The tree is never taller than
//! [`crate::limits::TREE_HEIGHT`] plus [`crate::limits::NESTING`], so a walk over it may recurse.

mod declarator;
mod expr;
mod packed;
mod specifier;
mod stmt;

pub use declarator::{ArraySize, Declarator, Derivation, Parameter, Parameters, TypeName};
pub use expr::{BinaryOp, Expr, ExprKind, GenericArm, UnaryOp};
pub(crate) use packed::PackedItems;
pub use specifier::{
    BUILTIN_TYPEDEFS, EnumSpecifier, Enumerator, FieldDeclarator, Member, Qualifiers,
    RecordSpecifier, Specifiers, Storage, TypeOrExpr, TypeSpecifier,
};
pub use stmt::{
    AsmOperand, AsmStatement, Block, BlockItem, For, IfArm, Label, LabelKind, Stmt, StmtKind,
};

use crate::{Name, Span};
use std::borrow::Cow;

/// A source file after preprocessing (C17 6.9).
#[derive(Clone, Debug, Default)]
pub struct TranslationUnit {
    /// In source order, with those of its headers.
    pub items: Vec<ExternalItem>,
}

/// Something at file scope.
#[derive(Clone, Debug)]
pub enum ExternalItem {
    /// A declaration, which may define objects.
    Declaration(Declaration),
    /// A function with a body.
    Function(Box<FunctionDefinition>),
    /// `_Static_assert(...);`
    StaticAssert(StaticAssert),
    /// `asm("...");`
    Asm(StringLiteral),
    /// A pragma between two items.
    Pragma(Pragma),
}

/// One occurrence of an identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ident {
    /// Its spelling.
    pub name: Name,
    /// Where it is.
    pub span: Span,
}

/// Adjacent string literals, not yet joined or decoded.
#[derive(Clone, Debug)]
pub struct StringLiteral {
    /// At least one, each spelt with its prefix and quotes.
    pub pieces: Vec<Name>,
    /// That of the first piece.
    pub span: Span,
}

/// A function with a body (C17 6.9.1).
#[derive(Clone, Debug)]
pub struct FunctionDefinition {
    /// The storage class and the base of the result's type.
    pub specifiers: Specifiers,
    /// It has a name, and its first derivation other than attributes is a function.
    pub declarator: Declarator,
    /// The declarations between `)` and `{` of a K&R definition.
    pub parameter_declarations: Vec<Declaration>,
    /// Its outermost block.
    pub body: Block,
}

/// `specifiers declarator, declarator, ...;` (C17 6.7).
#[derive(Clone, Debug)]
pub struct Declaration {
    /// What all the declarators share.
    pub specifiers: Specifiers,
    /// Empty if it declares only a tag or enumerators.
    pub declarators: Vec<InitDeclarator>,
    /// That of its specifiers.
    pub span: Span,
}

/// One name that a declaration declares, with all that follows it.
#[derive(Clone, Debug)]
pub struct InitDeclarator {
    /// It has a name.
    pub declarator: Declarator,
    /// `asm("name")`: the symbol's name for the linker, or a variable's register.
    pub asm_label: Option<StringLiteral>,
    /// Those after the declarator and then, for any but the first, those before it. gcc applies
    /// them in that order.
    pub attributes: Vec<Attribute>,
    /// What follows `=`.
    pub initializer: Option<Initializer>,
}

/// `_Static_assert(condition, message);`
#[derive(Clone, Debug)]
pub struct StaticAssert {
    /// It must be an integer constant other than zero.
    pub condition: Expr,
    /// It may be left out, as in C2x.
    pub message: Option<StringLiteral>,
    /// That of the keyword.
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

/// A pragma that changes meaning. The parser drops those that do not, and rejects those that it
/// cannot honour.
#[derive(Clone, Debug)]
pub struct Pragma {
    /// What it asks for.
    pub kind: PragmaKind,
    /// That of the directive, or of `_Pragma`.
    pub span: Span,
}

/// The pragmas that reach the type checker.
#[derive(Clone, Debug)]
pub enum PragmaKind {
    /// `pack(N)`, or `pack()`. Here and below N is 1, 2, 4, 8 or 16, or 0 for no limit.
    Pack(Option<u32>),
    /// `pack(push [, label] [, N])`
    PackPush {
        /// A name for the saved state.
        label: Option<Name>,
        /// The new limit on the alignment of members. Without one, the limit stays.
        align: Option<u32>,
    },
    /// `pack(pop [, label])`
    PackPop {
        /// The saved state to go back to, if not the last.
        label: Option<Name>,
    },
    /// `weak name [= target]`
    Weak {
        /// The symbol that becomes weak.
        name: Ident,
        /// What it becomes an alias of.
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
    /// `GCC visibility pop`
    VisibilityPop,
    /// `redefine_extname old new`
    RedefineExtname {
        /// The name in C.
        old: Ident,
        /// The name that the linker is to see.
        new: Ident,
    },
}

/// The initial value of an object, or of a part of one (C17 6.7.9).
#[derive(Clone, Debug)]
pub enum Initializer {
    /// A single expression.
    Expr(Expr),
    /// A list in braces.
    List(InitializerList),
}

/// `{ item, item, ... }`
#[derive(Clone, Debug)]
pub struct InitializerList {
    /// It may be empty.
    pub items: Vec<InitializerItem>,
    /// More items, each run with the number of `items` before it. [`crate::parse()`] makes none.
    pub(crate) packed: Vec<(usize, PackedItems)>,
    /// That of the opening brace.
    pub span: Span,
}

impl InitializerList {
    /// All its items in order, in batches. One that is owned has just been unpacked.
    pub(crate) fn batches(&self) -> impl Iterator<Item = Cow<'_, [InitializerItem]>> {
        let mut done = 0;
        let through_last_run = self.packed.iter().flat_map(move |(position, run)| {
            let before = &self.items[done..*position];
            done = *position;
            [Cow::Borrowed(before), Cow::Owned(run.unpack())]
        });
        let after_runs = self.packed.last().map_or(0, |(position, _)| *position);
        through_last_run
            .chain([Cow::Borrowed(&self.items[after_runs..])])
            .filter(|batch| !batch.is_empty())
    }
}

/// `designators = value`, or just a value.
#[derive(Clone, Debug)]
pub struct InitializerItem {
    /// The path to a subobject. With none, the value is for the next subobject.
    pub designators: Vec<Designator>,
    /// What the subobject starts with.
    pub value: Initializer,
}

/// One step of a path into an aggregate.
#[derive(Clone, Debug)]
pub enum Designator {
    /// `.name`, or the old `name:`.
    Field(Ident),
    /// `[index]`
    Index(Expr),
    /// `[first ... last]`
    Range(Expr, Expr),
}
