//! What the source said of its symbols, so that reports can speak its language. None of it changes meaning.

use crate::{PrimaryMap, Symbol, entity_impl};
use std::collections::BTreeMap;

/// Empty unless the front end was asked for it. The text form leaves it out.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub types: PrimaryMap<TypeRef, SourceType>,
    pub data: BTreeMap<Symbol, TypeRef>,
    pub functions: BTreeMap<Symbol, Prototype>,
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
    Record { is_union: bool, members: Vec<Member> },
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
