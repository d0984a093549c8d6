//! What the source said of its symbols, so that reports can speak its language. None of it changes meaning.

use crate::{PrimaryMap, Symbol, entity_impl};
use std::collections::BTreeMap;

/// Empty, but for what is forbidden, unless the front end was asked for it. The text form leaves it out.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub types: PrimaryMap<TypeRef, SourceType>,
    pub data: BTreeMap<Symbol, TypeRef>,
    pub functions: BTreeMap<Symbol, Prototype>,
    pub effects: BTreeMap<Symbol, CallEffect>,
    /// The functions to which no call may be left once the passes have run.
    pub forbidden: BTreeMap<Symbol, Forbidden>,
}

/// What C, or an attribute, tells a programmer of a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallEffect {
    #[default]
    Opaque,
    /// It writes to a stream, as another function could.
    Output,
    /// It allocates or frees, which a program may do without.
    Allocation,
    /// Its result and its writes follow from its arguments and from memory.
    Known,
}

/// From the attribute `error` or `warning`.
#[derive(Clone, Debug)]
pub struct Forbidden {
    pub is_error: bool,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeRef(u32);
entity_impl!(TypeRef);

#[derive(Clone, Debug)]
pub struct SourceType {
    pub spelling: String,
    /// 0 if it is not known.
    pub size: u64,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Opaque,
    Bool,
    Signed,
    Unsigned,
    Float,
    Pointer(TypeRef),
    Array(TypeRef),
    Record {
        is_union: bool,
        members: Vec<Member>,
    },
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty if it has none.
    pub name: String,
    pub ty: TypeRef,
    pub offset: u64,
    /// The lowest bit and the width of a bit-field.
    pub bits: Option<(u8, u8)>,
}

#[derive(Clone, Debug)]
pub struct Prototype {
    pub params: Vec<Passed>,
    pub result: Passed,
}

/// A parameter or a result, and the scalars of the signature that carry it.
#[derive(Clone, Debug)]
pub struct Passed {
    /// Empty if it has none.
    pub name: String,
    pub ty: TypeRef,
    /// The offset and size of what each scalar holds. With `None`, a pointer to it is passed: a result's comes first.
    pub parts: Option<Vec<(u64, u64)>>,
}
