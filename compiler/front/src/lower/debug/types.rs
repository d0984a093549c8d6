//! C's types as a debugger is told them, with the typedef names that they were written with.

use super::variable_id;
use crate::Name;
use crate::lower::CheckedUnit;
use crate::tree::Typedef;
use crate::types::{IntKind, Length, Quals, Ty, TypeKind};
use rustc_hash::FxHashMap;
use vouch_ir::PrimaryMap;
use vouch_ir::debug::{Bound, Encoding, Member, Qualifier, Type, TypeId};

const QUALIFIERS: [(Quals, Qualifier); 4] = [
    (Quals::CONST, Qualifier::Const),
    (Quals::VOLATILE, Qualifier::Volatile),
    (Quals::RESTRICT, Qualifier::Restrict),
    (Quals::ATOMIC, Qualifier::Atomic),
];

/// A type, and the typedef that its declaration began with.
type Spelt = (Ty, Option<Typedef>);

pub struct TypeTable<'a> {
    unit: CheckedUnit<'a>,
    types: PrimaryMap<TypeId, Type>,
    known: FxHashMap<Spelt, TypeId>,
    /// Those that have a number and are yet to be described. Records may lead to one another.
    pending: Vec<(TypeId, Spelt)>,
}

impl<'a> TypeTable<'a> {
    pub fn new(unit: CheckedUnit<'a>) -> TypeTable<'a> {
        TypeTable {
            unit,
            types: PrimaryMap::new(),
            known: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    pub fn of(&mut self, ty: Ty, typedef: Option<Typedef>) -> TypeId {
        let types = &self.unit.program.types;
        let is_derived = matches!(
            types.kind(ty),
            TypeKind::Pointer(_) | TypeKind::Array(..) | TypeKind::Function(_)
        );
        let typedef = typedef.filter(|typedef| is_derived || typedef.1.is(ty));
        // Its alignment and aliasing make no other type for a debugger.
        let mut plain = ty.unqualified();
        plain.quals = ty.quals;
        *self.known.entry((plain, typedef)).or_insert_with(|| {
            let id = self.types.push(Type::Void);
            self.pending.push((id, (plain, typedef)));
            id
        })
    }

    pub fn finish(mut self) -> PrimaryMap<TypeId, Type> {
        while let Some((id, (ty, typedef))) = self.pending.pop() {
            self.types[id] = self.describe(ty, typedef);
        }
        self.types
    }

    fn text(&self, name: Name) -> String {
        self.unit.names.text(name).into()
    }

    fn describe(&mut self, mut ty: Ty, typedef: Option<Typedef>) -> Type {
        let program = self.unit.program;
        let types = &program.types;
        let own = typedef.filter(|typedef| typedef.1.is(ty) && ty.has(typedef.1.quals));
        // An array has the qualifiers of its elements.
        let added = if types.is_array(ty) {
            Quals::NONE
        } else {
            ty.quals.without(own.map_or(Quals::NONE, |own| own.1.quals))
        };
        if let Some((quals, qualifier)) = QUALIFIERS.into_iter().find(|it| added.contains(it.0)) {
            ty.quals = ty.quals.without(quals);
            return Type::Qualified(qualifier, self.of(ty, typedef));
        }
        if let Some(own @ (name, ty)) = own {
            let ty = self.of(ty, program.spellings.typedefs.get(&own).copied());
            return Type::Typedef {
                name: self.text(name),
                ty,
            };
        }
        let base = |encoding| Type::Base {
            name: types.show(ty),
            encoding,
            size: types.size(ty),
        };
        match types.kind(ty) {
            TypeKind::Error | TypeKind::Void => Type::Void,
            TypeKind::Int(IntKind::Bool) => base(Encoding::Boolean),
            TypeKind::Int(_) | TypeKind::BitPrecise { .. } => {
                base(match (types.size(ty), types.is_signed(ty)) {
                    (1, true) => Encoding::SignedChar,
                    (1, false) => Encoding::UnsignedChar,
                    (_, true) => Encoding::Signed,
                    (_, false) => Encoding::Unsigned,
                })
            }
            TypeKind::Float(_) => base(Encoding::Float),
            TypeKind::Complex(part) if types.is_integer(part) => base(Encoding::ComplexInteger),
            TypeKind::Complex(_) => base(Encoding::ComplexFloat),
            TypeKind::Pointer(target) => Type::Pointer(self.of(target, typedef)),
            TypeKind::Array(element, length) => Type::Array {
                element: self.of(element, typedef),
                bound: match length {
                    Length::Fixed(length) => Bound::Fixed(length),
                    Length::Unknown => Bound::Unknown,
                    Length::Variable(local) => Bound::Variable(variable_id(local)),
                },
            },
            TypeKind::Enum(id) => {
                let enumeration = &types.enums[id];
                let underlying = enumeration.underlying.unwrap_or(IntKind::UInt);
                Type::Enum {
                    tag: enumeration.tag.clone(),
                    ty: self.of(underlying.ty(), None),
                    size: underlying.bytes(),
                    enumerators: enumeration
                        .enumerators
                        .iter()
                        .map(|&(name, value)| (self.text(name), value))
                        .collect(),
                }
            }
            TypeKind::Record(id) => Type::Record {
                tag: types.records[id].tag.clone(),
                is_union: types.records[id].is_union,
                size: types.body(ty).map(|body| body.size),
                members: self.members(ty),
            },
            TypeKind::Function(_) => {
                let prototype = types.prototype(ty).expect("a function has one");
                Type::Function {
                    result: self.of(prototype.result, typedef),
                    params: prototype
                        .params
                        .as_ref()
                        .map(|params| params.iter().map(|&param| self.of(param, None)).collect()),
                    is_variadic: prototype.variadic,
                }
            }
        }
    }

    fn members(&mut self, record: Ty) -> Vec<Member> {
        let program = self.unit.program;
        let fields = program
            .types
            .body(record)
            .into_iter()
            .flat_map(|body| &body.fields);
        let without_padding = fields.filter(|field| field.name.is_some() || field.bits.is_none());
        let members = without_padding.map(|field| {
            let typedef = field
                .name
                .and_then(|name| program.spellings.members.get(&(record.id, name)));
            Member {
                name: field.name.map(|name| self.text(name)),
                ty: self.of(field.ty, typedef.copied()),
                offset: field.offset,
                bits: field.bits.map(|bits| (bits.shift, bits.width)),
            }
        });
        members.collect()
    }
}
