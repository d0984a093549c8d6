//! The types, scopes and variables of a translation unit.

use crate::{Loc, PrimaryMap, Symbol, entity_impl};
use std::collections::BTreeMap;

/// The source, as far as the module has code or data from it.
#[derive(Clone, Debug, Default)]
pub struct SourceInfo {
    /// Every type that the rest refers to.
    pub types: PrimaryMap<TypeId, Type>,
    /// Those to describe even if no variable has them.
    pub mentioned: Vec<TypeId>,
    /// The objects at file scope.
    pub statics: Vec<Static>,
    /// By the scope of each one's body.
    pub functions: BTreeMap<ScopeId, Subprogram>,
    /// Those of the functions, and of their blocks.
    pub scopes: BTreeMap<ScopeId, Scope>,
    /// The parameters and automatic variables.
    pub variables: BTreeMap<VariableId, Variable>,
}

/// An index into [`SourceInfo::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(u32);
entity_impl!(TypeId);

/// A key of [`SourceInfo::scopes`]. A scope's is greater than its parent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeId(u32);
entity_impl!(ScopeId);

/// A key of [`SourceInfo::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(u32);
entity_impl!(VariableId);

/// A C type. Sizes are in bytes.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields are those of DWARF's entries")]
pub enum Type {
    Void,
    Base {
        name: String,
        encoding: Encoding,
        size: u64,
    },
    Pointer(TypeId),
    Qualified(Qualifier, TypeId),
    Typedef {
        name: String,
        ty: TypeId,
    },
    Array {
        element: TypeId,
        bound: Bound,
    },
    /// One that is incomplete has no size.
    Record {
        tag: Option<String>,
        is_union: bool,
        size: Option<u64>,
        members: Vec<Member>,
    },
    Enum {
        tag: Option<String>,
        ty: TypeId,
        size: u64,
        enumerators: Vec<(String, i128)>,
    },
    /// It has no `params` if it has no prototype.
    Function {
        result: TypeId,
        params: Option<Vec<TypeId>>,
        is_variadic: bool,
    },
}

/// How the bits of a base type are read.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are DWARF's")]
pub enum Encoding {
    Boolean,
    SignedChar,
    UnsignedChar,
    Signed,
    Unsigned,
    Float,
    ComplexFloat,
    ComplexInteger,
}

/// A qualifier of a type.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are C's")]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

/// The length of an array.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// The type does not say.
    Unknown,
    /// So many elements.
    Fixed(u64),
    /// As many as this hidden variable says.
    Variable(VariableId),
}

/// A member of a struct or a union.
#[derive(Clone, Debug)]
pub struct Member {
    /// An anonymous one has none.
    pub name: Option<String>,
    /// The declared type, even of a bit-field.
    pub ty: TypeId,
    /// In bytes from the start of the record.
    pub offset: u64,
    /// The lowest bit from there, and the width, of a bit-field.
    pub bits: Option<(u8, u8)>,
}

/// What a declaration says of an object or a function.
#[derive(Clone, Debug)]
pub struct Variable {
    /// As the source spells it.
    pub name: String,
    /// Of a function, the result's.
    pub ty: TypeId,
    /// In bytes.
    pub size: u64,
    /// Where it is declared.
    pub loc: Loc,
}

/// An object of static or thread storage.
#[derive(Clone, Debug)]
pub struct Static {
    /// Its declaration.
    pub variable: Variable,
    /// It may have lost its definition since.
    pub symbol: Symbol,
}

/// A function's definition.
#[derive(Clone, Debug)]
pub struct Subprogram {
    /// Its name and result.
    pub declared: Variable,
    /// Those that have names, in order.
    pub params: Vec<VariableId>,
    /// Whether callers convert their arguments to the parameters' types.
    pub has_prototype: bool,
    /// Whether it takes more than those.
    pub is_variadic: bool,
}

/// What a function's body or a block declares.
#[derive(Clone, Debug)]
pub struct Scope {
    /// A function's body has none.
    pub parent: Option<ScopeId>,
    /// The automatic ones, without the parameters.
    pub variables: Vec<VariableId>,
    /// The rest.
    pub statics: Vec<Static>,
}
