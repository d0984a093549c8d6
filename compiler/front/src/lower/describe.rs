//! Records the C types of a module's symbols, for reports.

use super::CheckedUnit;
use crate::Name;
use crate::sema::call_effect;
use crate::tree::{Definition, Global};
use crate::types::abi::Passing;
use crate::types::{IntKind, Ty, TypeKind};
use rustc_hash::FxHashMap;
use vouch_ir::{
    CallEffect, Declared, Globals, Member, Passed, Prototype, Shape, SourceType, TypeRef,
};

pub fn describe(unit: CheckedUnit, globals: &Globals) -> Declared {
    let mut in_source: Vec<&Global> = unit.program.globals.values().collect();
    in_source.sort_by_key(|global| global.is_defined());
    let by_name: FxHashMap<&str, &Global> = in_source
        .into_iter()
        .map(|global| (&*global.link_name, global))
        .collect();
    let mut describer = Describer {
        unit,
        declared: Declared::default(),
        known: FxHashMap::default(),
        pending: Vec::new(),
    };
    for (symbol, global) in globals
        .symbols
        .iter()
        .filter_map(|(symbol, it)| Some((symbol, by_name.get(&*it.name)?)))
    {
        if !unit.program.types.is_function(global.ty) {
            let ty = describer.reference(global.ty);
            describer.declared.data.insert(symbol, ty);
            continue;
        }
        let effect = if global.attributes.promises.is_pure {
            CallEffect::Known
        } else {
            call_effect(&global.link_name)
        };
        describer.declared.effects.insert(symbol, effect);
        if let Some(prototype) = describer.prototype(global) {
            describer.declared.functions.insert(symbol, prototype);
        }
    }
    while let Some((reference, ty)) = describer.pending.pop() {
        describer.declared.types[reference].shape = describer.shape(ty);
    }
    describer.declared
}

struct Describer<'a> {
    unit: CheckedUnit<'a>,
    declared: Declared,
    known: FxHashMap<Ty, TypeRef>,
    /// Types whose shapes are yet to be filled in.
    pending: Vec<(TypeRef, Ty)>,
}

impl Describer<'_> {
    fn name(&self, name: Option<Name>) -> String {
        name.map_or("", |name| self.unit.names.text(name)).into()
    }

    fn reference(&mut self, ty: Ty) -> TypeRef {
        let types = &self.unit.program.types;
        let ty = ty.unqualified();
        *self.known.entry(ty).or_insert_with(|| {
            let is_sized =
                types.is_complete(ty) && !types.is_function(ty) && !types.is_variably_modified(ty);
            let size = if is_sized { types.size(ty) } else { 0 };
            let reference = self.declared.types.push(SourceType {
                spelling: types.show(ty),
                size,
                shape: Shape::Opaque,
            });
            self.pending.push((reference, ty));
            reference
        })
    }

    fn shape(&mut self, ty: Ty) -> Shape {
        let types = &self.unit.program.types;
        match types.kind(ty) {
            TypeKind::Int(IntKind::Bool) => Shape::Bool,
            TypeKind::Int(_) | TypeKind::BitPrecise { .. } | TypeKind::Enum(_)
                if types.is_complete(ty) =>
            {
                if types.is_signed(ty) {
                    Shape::Signed
                } else {
                    Shape::Unsigned
                }
            }
            TypeKind::Float(_) => Shape::Float,
            TypeKind::Pointer(target) => Shape::Pointer(self.reference(target)),
            TypeKind::Array(element, _) | TypeKind::Complex(element) => {
                Shape::Array(self.reference(element))
            }
            TypeKind::Record(id) => {
                let members = types
                    .body(ty)
                    .into_iter()
                    .flat_map(|body| &body.fields)
                    .map(|field| Member {
                        name: self.name(field.name),
                        ty: self.reference(field.ty),
                        offset: field.offset,
                        bits: field.bits.map(|bits| (bits.shift, bits.width)),
                    });
                Shape::Record {
                    is_union: types.records[id].is_union,
                    members: members.collect(),
                }
            }
            _ => Shape::Opaque,
        }
    }

    fn prototype(&mut self, global: &Global) -> Option<Prototype> {
        let program = self.unit.program;
        let types = &self.unit.program.types;
        let prototype = types.prototype(global.ty)?;
        let params: Vec<(Option<Name>, Ty)> = match global.definition {
            Definition::Function(position) => {
                let locals = program.functions[position]
                    .params
                    .iter()
                    .map(|&id| &program.locals[id]);
                locals.map(|local| (local.name, local.ty)).collect()
            }
            _ => prototype
                .params
                .iter()
                .flat_map(|params| params.iter())
                .map(|&ty| (None, ty))
                .collect(),
        };
        let tys = params.iter().map(|&(_, ty)| ty);
        tys.clone()
            .chain([prototype.result])
            .all(|ty| ty.is_void() || types.is_complete(ty))
            .then_some(())?;
        let convention = types.convention(prototype.result, tys, None);
        let params = params
            .iter()
            .zip(&convention.params)
            .map(|(&(name, ty), passing)| self.passed(name, ty, passing));
        Some(Prototype {
            params: params.collect(),
            result: self.passed(None, prototype.result, &convention.result),
        })
    }

    fn passed(&mut self, name: Option<Name>, ty: Ty, passing: &Passing) -> Passed {
        let parts = match passing {
            Passing::Parts(parts) => {
                Some(parts.iter().map(|part| (part.offset, part.bytes)).collect())
            }
            Passing::Reference => None,
        };
        Passed {
            name: self.name(name),
            ty: self.reference(ty),
            parts,
        }
    }
}
