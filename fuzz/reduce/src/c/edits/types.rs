//! Edits to types: records, typedefs and specifiers.

use super::EditState;
use super::variables::{choose, item, with_declared};
use crate::c::syntax::{declared, ident};
use crate::c::walk::{Node, Walk};
use rustc_hash::FxHashSet;
use vouch_front::Name;
use vouch_front::ast::{
    Declarator, Derivation, ExprKind, ExternalItem, InitDeclarator, Initializer, InitializerList,
    Member, Qualifiers, RecordSpecifier, Specifiers, Storage, TranslationUnit, TypeSpecifier,
};

fn record(specifiers: &Specifiers) -> Option<&RecordSpecifier> {
    if let [TypeSpecifier::Record(record)] = &specifiers.types[..] {
        Some(record)
    } else {
        None
    }
}

fn tag(specifiers: &Specifiers) -> Option<Name> {
    Some(record(specifiers)?.tag?.name)
}

/// The fields that take an item of an initialiser, in order.
fn named_fields(members: &[Member]) -> impl Iterator<Item = (&Specifiers, &Declarator)> {
    let groups = members.iter().filter_map(|member| match member {
        Member::Fields {
            specifiers,
            declarators,
        } => Some((specifiers, declarators)),
        _ => None,
    });
    let fields = groups.flat_map(|(specifiers, fields)| {
        fields
            .iter()
            .map(move |field| (specifiers, &field.declarator))
    });
    fields.filter(|(_, declarator)| declarator.name.is_some())
}

/// A struct or union variable becomes the first of its fields that is used.
pub fn replace_records(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    for name in choose(unit, sites, &|specifiers, it| {
        record(specifiers).is_some() && it.declarator.derivations.is_empty()
    }) {
        let mut used_field = None;
        unit.each_expr(|used| {
            if let ExprKind::Member { base, field, .. } = &used.kind
                && ident(base) == Some(name)
                && *used_field.get_or_insert(field.name) == field.name
            {
                used.kind = ExprKind::Ident(name);
            }
        });
        let mut own = None;
        let mut found = None;
        with_declared(unit, name, |specifiers, _| own = tag(specifiers));
        unit.each(|node| {
            if let Node::Specifiers(specifiers) = node
                && tag(specifiers) == own
                && let Some(members) = record(specifiers).and_then(|record| record.members.as_ref())
                && let Some((index, (ty, field))) =
                    named_fields(members).enumerate().find(|(_, (_, field))| {
                        used_field.is_none_or(|used| declared(field) == Some(used))
                    })
            {
                found = Some((index, ty.types.clone(), field.derivations.clone()));
            }
        });
        let Some((index, types, derivations)) = found else {
            continue;
        };
        with_declared(unit, name, |specifiers, it| {
            specifiers.types = types.clone();
            it.declarator.derivations = derivations.clone();
            it.initializer = it.initializer.take().and_then(|list| item(list, index));
        });
    }
}

/// Removes fields that are never named, and their items in the initialisers of variables of that
/// type.
pub fn remove_fields(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    let mut used = FxHashSet::default();
    let mut removed = Vec::new();
    unit.each_expr(|expr| {
        if let ExprKind::Member { field, .. } = expr.kind {
            used.insert(field.name);
        }
    });
    unit.each(|node| {
        let Node::Specifiers(Specifiers { types, .. }) = node else {
            return;
        };
        let [TypeSpecifier::Record(record)] = &mut types[..] else {
            return;
        };
        let tag = record.tag.map(|tag| tag.name);
        let mut index = 0;
        let Some(members) = &mut record.members else {
            return;
        };
        let mut left = named_fields(members).count();
        members.retain_mut(|member| {
            let Member::Fields { declarators, .. } = member else {
                return !sites.take();
            };
            let is_anonymous = declarators.is_empty();
            declarators.retain(|field| {
                let Some(name) = declared(&field.declarator) else {
                    return !sites.take();
                };
                let goes = !used.contains(&name) && sites.take() && left > 1;
                removed.extend(goes.then_some((tag, index)));
                if goes {
                    left -= 1;
                } else {
                    index += 1;
                }
                !goes
            });
            if is_anonymous {
                !sites.take()
            } else {
                !declarators.is_empty()
            }
        });
    });
    for (owner, index) in removed {
        unit.each_declared(|specifiers, it| {
            let derivations = &it.declarator.derivations;
            if let Some(initializer) = &mut it.initializer
                && record(specifiers).is_some()
                && tag(specifiers) == owner
                && derivations
                    .iter()
                    .all(|derivation| matches!(derivation, Derivation::Array { .. }))
            {
                remove_item(initializer, derivations.len(), index);
            }
        });
    }
}

fn remove_item(initializer: &mut Initializer, dimensions: usize, index: usize) {
    let Initializer::List(InitializerList { items, .. }) = initializer else {
        return;
    };
    if dimensions > 0 {
        for item in items.iter_mut() {
            remove_item(&mut item.value, dimensions - 1, index);
        }
    } else if index < items.len() && items.len() > 1 {
        items.remove(index);
    }
}

/// Writes out the typedefs that only rename a type.
pub fn resolve_typedefs(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    let mut chosen = Vec::new();
    unit.each_declared(|specifiers, it| {
        if specifiers.storage == Some(Storage::Typedef)
            && it.declarator.derivations.is_empty()
            && sites.take()
        {
            chosen.extend(declared(&it.declarator));
        }
    });
    for name in chosen {
        let mut meaning = Vec::new();
        with_declared(unit, name, |specifiers, _| {
            meaning = specifiers.types.clone()
        });
        if let [TypeSpecifier::Record(record)] = &mut meaning[..]
            && record.tag.is_some()
        {
            record.members = None;
        }
        unit.each(|node| {
            if let Node::Specifiers(Specifiers { types, .. }) = node
                && matches!(types[..], [TypeSpecifier::Typedef(used)] if used.name == name)
            {
                *types = meaning.clone();
            }
        });
    }
}

/// Meets the items that are the program's own: not the declarations of what a library defines.
fn each_own(unit: &mut TranslationUnit, visit: &mut dyn FnMut(Node)) {
    for item in &mut unit.items {
        let is_foreign = match item {
            ExternalItem::Declaration(declaration) => {
                let is_function = |it: &InitDeclarator| it.declarator.parameters().is_some();
                declaration.specifiers.storage == Some(Storage::Extern)
                    || declaration.declarators.iter().any(is_function)
            }
            _ => false,
        };
        if !is_foreign {
            item.each(&mut *visit);
        }
    }
}

/// Removes qualifiers, storage classes and attributes.
pub fn remove_qualifiers(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    let mut clear = |is_present: bool| is_present && sites.take();
    each_own(unit, &mut |node| match node {
        Node::Specifiers(specifiers) => {
            if clear(specifiers.qualifiers != Qualifiers::default()) {
                specifiers.qualifiers = Qualifiers::default();
            }
            if clear(matches!(
                specifiers.storage,
                Some(Storage::Static | Storage::Register | Storage::Auto)
            )) {
                specifiers.storage = None;
                specifiers.inline = false;
            }
            specifiers.alignments.retain(|_| !clear(true));
            specifiers.attributes.retain(|_| !clear(true));
        }
        Node::Declarator(declarator) => {
            for derivation in &mut declarator.derivations {
                if let Derivation::Pointer { qualifiers, .. } = derivation
                    && clear(*qualifiers != Qualifiers::default())
                {
                    *qualifiers = Qualifiers::default();
                }
            }
        }
        Node::Field(field) => {
            _ = field
                .width
                .take_if(|_| clear(field.declarator.name.is_some()))
        }
        _ => {}
    });
    unit.each(|node| {
        if let Node::Declarator(declarator) = node
            && let Some(Derivation::Pointer { qualifiers, .. }) = declarator.derivations.first_mut()
            && clear(qualifiers.is_restrict)
        {
            qualifiers.is_restrict = false;
        }
    });
    unit.each_declared(|specifiers, it| {
        if it.declarator.parameters().is_some()
            && clear(!it.attributes.is_empty() || specifiers.storage == Some(Storage::Extern))
        {
            it.attributes.clear();
            specifiers
                .storage
                .take_if(|storage| *storage == Storage::Extern);
        }
    });
}

/// Makes types `int`, or else drops the `int` of `unsigned long int`.
pub fn use_int(state: &mut EditState) {
    let EditState { unit, sites, .. } = state;
    each_own(unit, &mut |node| {
        let Node::Specifiers(Specifiers { types, .. }) = node else {
            return;
        };
        if types.len() > 1
            && types.iter().any(|ty| matches!(ty, TypeSpecifier::Int))
            && sites.take()
        {
            types.retain(|ty| !matches!(ty, TypeSpecifier::Int));
        }
        if !matches!(types[..], [TypeSpecifier::Int | TypeSpecifier::Void]) && sites.take() {
            *types = vec![TypeSpecifier::Int];
        }
    });
}
