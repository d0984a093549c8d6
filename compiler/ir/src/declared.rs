//! The C declarations behind a module's symbols, so that a counterexample can be shown with the
//! source's names and types. None of it changes what the IR means.

use crate::{PrimaryMap, Symbol, entity_impl};
use std::collections::BTreeMap;

/// The source's declarations. Only `forbidden` is filled in unless the front end is asked for the
/// rest. The text form leaves all of it out.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Every type that the other fields refer to.
    pub types: PrimaryMap<TypeRef, SourceType>,
    /// The type of each data object.
    pub data: BTreeMap<Symbol, TypeRef>,
    /// The prototype of each function.
    pub functions: BTreeMap<Symbol, Prototype>,
    /// What the source says that a call of each function does.
    pub effects: BTreeMap<Symbol, CallEffect>,
    /// The functions to which no call may be left once the passes have run.
    pub forbidden: BTreeMap<Symbol, Forbidden>,
}

/// What C, or an attribute, tells a programmer about the effect of a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallEffect {
    /// Nothing is known.
    #[default]
    Opaque,
    /// It writes to a stream, as another function could.
    Output,
    /// It allocates or frees, which a program may do without.
    Allocation,
    /// Its result and its writes follow from its arguments and from memory.
    Known,
}

/// The diagnostic for a call of a function that has the attribute `error` or `warning`.
#[derive(Clone, Debug)]
pub struct Forbidden {
    /// Whether the call stops the compilation.
    pub is_error: bool,
    /// The attribute's argument.
    pub message: String,
}

/// An index into [`Declared::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeRef(u32);
entity_impl!(TypeRef);

/// A C type.
#[derive(Clone, Debug)]
pub struct SourceType {
    /// The type as C writes it, such as `const char *`.
    pub spelling: String,
    /// In bytes, or 0 if it is not known.
    pub size: u64,
    /// How to read its bytes.
    pub shape: Shape,
}

/// What a C type is made of.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A type whose values are not shown, such as `void` or a function.
    Opaque,
    /// `_Bool`.
    Bool,
    /// A two's complement integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// An IEEE 754 binary number.
    Float,
    /// A pointer to this type.
    Pointer(TypeRef),
    /// As many elements of this type as fit in the size.
    Array(TypeRef),
    /// A structure or a union.
    Record {
        /// Whether the members overlap.
        is_union: bool,
        /// In the order of their declarations.
        members: Vec<Member>,
    },
}

/// A member of a structure or a union.
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty if it has none.
    pub name: String,
    /// The declared type, even of a bit-field.
    pub ty: TypeRef,
    /// In bytes from the start of the record.
    pub offset: u64,
    /// The lowest bit and the width of a bit-field.
    pub bits: Option<(u8, u8)>,
}

/// A function's C parameters and result, and how they map to its [`Signature`](crate::Signature).
#[derive(Clone, Debug)]
pub struct Prototype {
    /// The fixed parameters, in order.
    pub params: Vec<Passed>,
    /// It has no parts if the function returns `void`.
    pub result: Passed,
}

/// A parameter or a result, and the scalars of the signature that carry it.
#[derive(Clone, Debug)]
pub struct Passed {
    /// Empty if it has none.
    pub name: String,
    /// Its C type.
    pub ty: TypeRef,
    /// The offset and size of the part that each scalar holds. `None` means that a pointer to the
    /// value is passed instead; for a result, that pointer is the first argument.
    pub parts: Option<Vec<(u64, u64)>>,
}
