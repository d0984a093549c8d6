//! Declaration specifiers, with the bodies of structs, unions and enums.

use super::{Attribute, Declarator, Expr, Ident, Pragma, StaticAssert, TypeName};
use crate::Span;

/// Declaration specifiers. With no type among them, the type is an implicit `int`.
#[derive(Clone, Debug, Default)]
pub struct Specifiers {
    /// The storage class, if one is written.
    pub storage: Option<Storage>,
    /// `_Thread_local` or `__thread`.
    pub thread_local: bool,
    /// `inline`, in any of its spellings.
    pub inline: bool,
    /// `_Noreturn`
    pub noreturn: bool,
    /// Those of the base type.
    pub qualifiers: Qualifiers,
    /// In the order written. The combination is unchecked.
    pub types: Vec<TypeSpecifier>,
    /// The operand of each `_Alignas`.
    pub alignments: Vec<TypeOrExpr>,
    /// How many of the alignments come before the type, which then sees the names that they
    /// declare.
    pub leading_alignments: usize,
    /// They apply to each thing declared, and are in the order that gcc applies them: of two runs
    /// with a specifier between them, the later comes first.
    pub attributes: Vec<Attribute>,
    /// The `[[...]]` that ends the specifiers, which applies to their type.
    pub type_attributes: Vec<Attribute>,
    /// That of the first token.
    pub span: Span,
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

/// A storage-class specifier (C17 6.7.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// `typedef`
    Typedef,
    /// `extern`
    Extern,
    /// `static`
    Static,
    /// `auto`
    Auto,
    /// `register`
    Register,
}

/// The type qualifiers that are written in one place (C17 6.7.3).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    /// `const`
    pub is_const: bool,
    /// `volatile`
    pub is_volatile: bool,
    /// `restrict`
    pub is_restrict: bool,
    /// `_Atomic`, with no parentheses after it.
    pub is_atomic: bool,
}

/// One type specifier (C17 6.7.2). `_Float32` and the like are not keywords here, but
/// [`BUILTIN_TYPEDEFS`].
#[derive(Clone, Debug)]
pub enum TypeSpecifier {
    /// `void`
    Void,
    /// `_Bool`
    Bool,
    /// `char`
    Char,
    /// `short`
    Short,
    /// `int`
    Int,
    /// `long`. `long long` is two of these.
    Long,
    /// `__int128`
    Int128,
    /// `float`
    Float,
    /// `double`
    Double,
    /// `signed`
    Signed,
    /// `unsigned`
    Unsigned,
    /// `_Complex`
    Complex,
    /// `__builtin_va_list`, which is `void *`.
    VaList,
    /// `__auto_type`
    Auto,
    /// Declared by the program, or one of [`BUILTIN_TYPEDEFS`].
    Typedef(Ident),
    /// `struct ...` or `union ...`
    Record(Box<RecordSpecifier>),
    /// `enum ...`
    Enum(Box<EnumSpecifier>),
    /// `typeof(...)`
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

/// The operand of `sizeof`, `_Alignof`, `_Alignas` or `typeof`.
#[derive(Clone, Debug)]
pub enum TypeOrExpr {
    /// A type name, in parentheses.
    Type(TypeName),
    /// An expression.
    Expr(Expr),
}

/// `struct tag { members }`, or the same with `union` (C17 6.7.2.1).
#[derive(Clone, Debug)]
pub struct RecordSpecifier {
    /// Which of the two keywords it has.
    pub is_union: bool,
    /// It may be absent only if there are braces.
    pub tag: Option<Ident>,
    /// Absent if there are no braces.
    pub members: Option<Vec<Member>>,
    /// Those after the keyword and those after the closing brace.
    pub attributes: Vec<Attribute>,
    /// That of the keyword.
    pub span: Span,
}

/// An item between the braces of a struct or union.
#[derive(Clone, Debug)]
pub enum Member {
    /// With no declarators it may be an anonymous struct or union.
    Fields {
        /// What all the declarators share.
        specifiers: Specifiers,
        /// One for each member.
        declarators: Vec<FieldDeclarator>,
    },
    /// `_Static_assert(...);`
    StaticAssert(StaticAssert),
    /// A pragma between two members.
    Pragma(Pragma),
}

/// One member of a struct or union.
#[derive(Clone, Debug)]
pub struct FieldDeclarator {
    /// Only that of a bit-field may lack a name.
    pub declarator: Declarator,
    /// What follows the `:` of a bit-field.
    pub width: Option<Expr>,
    /// Those before it and after it.
    pub attributes: Vec<Attribute>,
}

/// `enum tag { enumerators }` (C17 6.7.2.2).
#[derive(Clone, Debug)]
pub struct EnumSpecifier {
    /// It may be absent only if there are braces.
    pub tag: Option<Ident>,
    /// Absent if there are no braces, and otherwise not empty.
    pub enumerators: Option<Vec<Enumerator>>,
    /// Those after the keyword and those after the closing brace.
    pub attributes: Vec<Attribute>,
    /// That of the keyword.
    pub span: Span,
}

/// `name = value`
#[derive(Clone, Debug)]
pub struct Enumerator {
    /// The constant that it declares.
    pub name: Ident,
    /// Those after the name.
    pub attributes: Vec<Attribute>,
    /// Without one, it is one more than the enumerator before, or 0 for the first.
    pub value: Option<Expr>,
}
