//! What an access promises about its object's type (C17 6.5p7), as type-based alias analysis reads
//! it.

use super::{MOST_DETAILED_BYTES, NOWHERE, subject};
use crate::lower::Lowerer;
use crate::lower::builder::STACK_ALIGN;
use crate::lower::memory::Place;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Quals, Ty, TypeKind};
use vouch_ir::Promise;

/// Of a place: the structures that it lies in, and whether it is part of an object that the source
/// names.
struct AccessPath {
    /// Each structure's class, with the place's offset in it. The innermost is first.
    members: Vec<(String, u64)>,
    is_declared: bool,
}

impl Lowerer<'_> {
    /// The place, which is about to be read or written.
    pub fn accessed_place(&mut self, id: ExprId) -> Place {
        let place = self.place(id);
        if !self.unit.options.records_promises {
            return place;
        }
        let pointer = self.pointer(place.address);
        if !self.is_named(id) {
            self.promise_alignment(pointer, place.address.align, STACK_ALIGN);
        }
        if let ExprKind::Global(global) = self.program.exprs[self.whole_of(id)].kind
            && let global = &self.program.globals[global]
            && global.ty.has(Quals::CONST)
            && !global.is_defined()
        {
            self.promise(
                Promise::Opaque,
                NOWHERE,
                subject((&global.link_name, "const"), 0),
            );
        }
        if let Some(path) = self
            .path_to(id)
            .filter(|_| !self.body.options.no_strict_aliasing)
        {
            self.promise_types(place, &path);
        }
        place
    }

    /// C17 6.5p7, as gcc and clang read it: by the scalar's type, and by each structure on the way
    /// to it.
    fn promise_types(&mut self, place: Place, path: &AccessPath) {
        // A whole structure is accessed as its members are, so that a rewrite may take it apart.
        if let Some(record) = self
            .types
            .record(place.ty)
            .filter(|it| !it.is_union && !it.may_alias)
            && !place.ty.may_alias
            && self.types.size(place.ty) <= MOST_DETAILED_BYTES
        {
            for field in record.body.iter().flat_map(|body| &body.fields) {
                let outer = path
                    .members
                    .iter()
                    .map(|(class, offset)| (class.clone(), offset + field.offset));
                let members = [(self.class(place.ty), field.offset)]
                    .into_iter()
                    .chain(outer)
                    .collect();
                let member = Place {
                    address: place.address.plus(field.offset),
                    ty: field.ty,
                    bits: field.bits,
                };
                self.promise_types(member, &AccessPath { members, ..*path });
            }
            return;
        }
        let pointer = self.pointer(place.address);
        let size = if self.types.is_scalar(place.ty) && place.bits.is_none() {
            self.types.size(place.ty)
        } else {
            0
        };
        let [typed, opaque] = if path.is_declared {
            [Promise::Declared; 2]
        } else {
            [Promise::Typed, Promise::Opaque]
        };
        if !self.aliases_all(place.ty) {
            self.promise(typed, pointer, subject(self.class(place.ty), size));
        }
        for member in &path.members {
            self.promise(opaque, pointer, subject(member, 0));
        }
        if let Some(innermost) = path.members.first() {
            self.promise(Promise::Member, pointer, subject(innermost, size));
        }
    }

    /// What the place is a member or an element of, as far as the expression shows.
    fn container_of(&self, place: ExprId) -> Option<ExprId> {
        match self.program.exprs[place].kind {
            ExprKind::Member { base, .. } => Some(base),
            ExprKind::Deref(pointer) => self.program.place_pointed_into(pointer),
            _ => None,
        }
    }

    fn whole_of(&self, place: ExprId) -> ExprId {
        std::iter::successors(Some(place), |&part| self.container_of(part))
            .last()
            .unwrap_or(place)
    }

    pub(super) fn is_named(&self, place: ExprId) -> bool {
        !matches!(
            self.program.exprs[self.whole_of(place)].kind,
            ExprKind::Deref(_)
        )
    }

    /// Nothing, if the access may be to an object of any type: GNU C allows that through a union.
    fn path_to(&self, mut place: ExprId) -> Option<AccessPath> {
        let mut path = AccessPath {
            members: Vec::new(),
            is_declared: self.is_named(place),
        };
        let mut within = 0;
        while let Some(container) = self.container_of(place) {
            let ty = self.ty(container);
            if let (ExprKind::Member { offset, .. }, Some(record)) =
                (self.program.exprs[place].kind, self.types.record(ty))
            {
                if record.is_union || self.aliases_all(ty) {
                    return None;
                }
                within += offset;
                path.members.push((self.class(ty), within));
            }
            place = container;
        }
        Some(path)
    }

    fn aliases_all(&self, ty: Ty) -> bool {
        let is_character =
            self.types.is_integer(ty) && self.types.size(ty) == 1 && !ty.is(Ty::BOOL);
        is_character || ty.may_alias || self.types.record(ty).is_some_and(|record| record.may_alias)
    }

    /// The same text for types that may alias.
    fn class(&self, ty: Ty) -> String {
        match (self.types.int_kind(ty), self.types.kind(ty)) {
            (Some(kind), _) => self.types.show(kind.unsigned().ty()),
            (_, TypeKind::Pointer(target)) => self.class(target) + "*",
            _ => self.types.show(ty.unqualified()),
        }
    }
}
