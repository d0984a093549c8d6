//! Tags (C17 6.7.2.3), and the bodies of structs and unions (C17 6.7.2.1).

use super::declarator::{DeclaratorRole, DeclaredType};
use crate::ast::{self, Ident, TypeSpecifier};
use crate::sema::attribute::Attributes;
use crate::sema::scope::Binding;
use crate::sema::{Checked, Checker};
use crate::tree::ExprId;
use crate::types::layout::{self, LayoutRules, MemberSpec};
use crate::types::{Enum, Quals, Record, RecordBody, Ty, TypeKind};
use crate::{Name, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

/// How a specifier uses its tag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagUse {
    /// It refers to the type in scope, and declares one only if there is none.
    Mention,
    /// `struct s;` declares the tag in the innermost scope.
    Alone,
    /// It has a body, which also declares the tag in the innermost scope.
    Definition,
}

impl Checker<'_> {
    /// The type that a tag names, which may be new.
    pub(super) fn tagged_type(
        &mut self,
        kind: TagKind,
        tag: Option<Ident>,
        tag_use: TagUse,
    ) -> Checked<Ty> {
        let find = |tag: Ident| match tag_use {
            TagUse::Mention => self.scopes.find_tag(tag.name),
            TagUse::Alone | TagUse::Definition => self.scopes.find_tag_here(tag.name),
        };
        let Some((tag, ty)) = tag.zip(tag.and_then(find)) else {
            return Ok(self.new_tagged_type(kind, tag));
        };
        let known = self.types().record(ty).map_or(TagKind::Enum, |it| {
            if it.is_union {
                TagKind::Union
            } else {
                TagKind::Struct
            }
        });
        if known != kind {
            return self.fail(
                tag.span,
                format!(
                    "'{}' is the tag of '{}'",
                    self.text(tag.name),
                    self.show(ty)
                ),
            );
        }
        if tag_use == TagUse::Definition
            && (self.types().is_complete(ty) || self.open_tags.contains(&ty))
        {
            return self.fail(tag.span, format!("redefinition of '{}'", self.show(ty)));
        }
        Ok(ty)
    }

    fn new_tagged_type(&mut self, kind: TagKind, name: Option<Ident>) -> Ty {
        let tag = name.map(|name| self.text(name.name).to_owned());
        let types = &mut self.program.types;
        let is_union = kind == TagKind::Union;
        let kind = match kind {
            TagKind::Enum => TypeKind::Enum(types.enums.push(Enum {
                enumerators: Vec::new(),
                tag,
                underlying: None,
            })),
            _ => TypeKind::Record(types.records.push(Record {
                tag,
                is_union,
                transparent: false,
                may_alias: false,
                body: None,
            })),
        };
        let ty = types.intern(kind);
        if let Some(name) = name {
            self.scopes.bind(name.name, Binding::Tag(ty));
        }
        ty
    }

    pub fn record_specifier(
        &mut self,
        specifier: &ast::RecordSpecifier,
        tag_use: TagUse,
    ) -> Checked<Ty> {
        let kind = if specifier.is_union {
            TagKind::Union
        } else {
            TagKind::Struct
        };
        let tag_use = if specifier.members.is_some() {
            TagUse::Definition
        } else {
            tag_use
        };
        let ty = self.tagged_type(kind, specifier.tag, tag_use)?;
        let (Some(written), TypeKind::Record(id)) = (&specifier.members, self.types().kind(ty))
        else {
            return Ok(ty);
        };
        self.open_tags.push(ty);
        let (members, spans): (Vec<_>, Vec<_>) = self.members(written).into_iter().unzip();
        self.open_tags.pop();
        self.check_flexible_member(&members, &spans, specifier.is_union);
        let mut attributes = Attributes::default();
        self.attributes(&specifier.attributes, &mut attributes);
        let packed = attributes.packed;
        let align = attributes.symbol.align;
        let rules = LayoutRules {
            is_union: specifier.is_union,
            packed,
            align,
            max_align: self.pragmas.pack,
        };
        let Some(mut body) = layout::lay_out(self.types(), &members, rules) else {
            return self.fail(specifier.span, format!("'{}' is too large", self.show(ty)));
        };
        self.index_members(&mut body, &spans);
        self.program.types.records[id].body = Some(body);
        self.program.types.records[id].may_alias = attributes.may_alias;
        if attributes.transparent_union {
            self.make_transparent(ty, specifier.span);
        }
        Ok(ty)
    }

    pub fn make_transparent(&mut self, ty: Ty, span: Span) {
        let types = &mut self.program.types;
        let first = types
            .body(ty)
            .and_then(|body| body.fields.first())
            .filter(|field| field.bits.is_none());
        let fills = |first: Ty| {
            types.size(first) == types.size(ty)
                && (types.is_integer(first) || types.is_pointer(first))
        };
        match types.kind(ty) {
            TypeKind::Record(id)
                if types.records[id].is_union && first.is_some_and(|field| fills(field.ty)) =>
            {
                types.records[id].transparent = true;
            }
            _ => self.sink.warning(
                span,
                "only a union that its first integer or pointer fills can be transparent",
            ),
        }
    }

    fn members(&mut self, written: &[ast::Member]) -> Vec<(MemberSpec, Span)> {
        let mut members = Vec::with_capacity(written.len());
        for member in written {
            match member {
                ast::Member::StaticAssert(assertion) => _ = self.static_assert(assertion),
                ast::Member::Pragma(pragma) => self.pragma(pragma),
                ast::Member::Fields {
                    specifiers,
                    declarators,
                } => {
                    let base = self.specifiers(specifiers);
                    match (&base, specifiers.types.as_slice()) {
                        _ if !declarators.is_empty() => {}
                        (Ok(base), [TypeSpecifier::Record(record)]) if record.tag.is_none() => {
                            members.push((
                                MemberSpec {
                                    name: None,
                                    ty: base.ty,
                                    width: None,
                                    packed: false,
                                    align: base.alignas,
                                },
                                specifiers.span,
                            ));
                        }
                        _ => self
                            .sink
                            .warning(specifiers.span, "the declaration declares no member"),
                    }
                    for field in declarators {
                        let name = field.declarator.name.map(|name| name.name);
                        let invalid = MemberSpec {
                            name,
                            ty: Ty::ERROR,
                            width: None,
                            packed: false,
                            align: None,
                        };
                        let member = base
                            .clone()
                            .and_then(|base| self.field_declarator(base, field, name));
                        members.push((member.unwrap_or(invalid), field.declarator.span));
                    }
                }
            }
        }
        members
    }

    fn field_declarator(
        &mut self,
        base: DeclaredType,
        field: &ast::FieldDeclarator,
        name: Option<Name>,
    ) -> Checked<MemberSpec> {
        let span = field.declarator.span;
        let derived = self.derived(base, &field.declarator, DeclaratorRole::Plain)?;
        let width = field
            .width
            .as_ref()
            .map(|width| self.value(width))
            .transpose()?;
        let DeclaredType {
            ty,
            attributes,
            alignas,
            typedef,
        } = self.with_trailing_attributes(derived, &field.attributes, span)?;
        if let (Some(record), Some(name), Some(typedef)) = (self.open_tags.last(), name, typedef) {
            self.program
                .spellings
                .members
                .insert((record.id, name), typedef);
        }
        let ty = self.with_folded_lengths(ty, span)?;
        let types = self.types();
        if !types.is_complete(ty) && !types.is_unsized_array(ty) {
            return self.fail(
                span,
                format!("a member cannot have type '{}'", self.show(ty)),
            );
        }
        if types.is_variable_array(ty)
            || types
                .element(ty)
                .is_some_and(|element| types.is_variable_array(element))
        {
            return self.fail(
                span,
                "a variable-length array in a struct or union is not supported",
            );
        }
        if alignas.is_some() && field.width.is_some() {
            return self.fail(span, "a bit-field cannot have '_Alignas'");
        }
        let width = width
            .map(|width| self.bit_field_width(ty, width, name.is_some()))
            .transpose()?;
        Ok(MemberSpec {
            name,
            ty,
            width,
            packed: attributes.packed,
            align: attributes.symbol.align,
        })
    }

    fn bit_field_width(&mut self, ty: Ty, width: ExprId, named: bool) -> Checked<u8> {
        let span = self.span(width);
        if !self.types().is_integer(ty) || ty.has(Quals::ATOMIC) {
            return self.fail(
                span,
                format!("a bit-field cannot have type '{}'", self.show(ty)),
            );
        }
        let most = if ty.is(Ty::BOOL) {
            1
        } else {
            self.types().shape(ty).bits.into()
        };
        match self.require_integer_constant(width, "the width of a bit-field")? {
            ..0 => self.fail(span, "the width of a bit-field is negative"),
            0 if named => self.fail(span, "a named bit-field cannot have zero width"),
            bits if bits > most => {
                self.fail(span, "the width of a bit-field exceeds that of its type")
            }
            bits => Ok(bits as u8),
        }
    }

    fn check_flexible_member(&mut self, members: &[MemberSpec], spans: &[Span], is_union: bool) {
        let Some(index) = members
            .iter()
            .position(|member| self.types().is_unsized_array(member.ty))
        else {
            return;
        };
        if is_union || index == 0 || index + 1 < members.len() {
            self.sink.error(
                spans[index],
                "a flexible array member must end a struct that has other members",
            );
        }
    }

    fn index_members(&mut self, body: &mut RecordBody, spans: &[Span]) {
        for (index, field) in body.fields.iter().enumerate() {
            let inner = self
                .program
                .types
                .body(field.ty)
                .filter(|_| field.name.is_none());
            for &name in field
                .name
                .iter()
                .chain(inner.into_iter().flat_map(|inner| inner.index.keys()))
            {
                if body.index.insert(name, index).is_some() {
                    self.sink.error(
                        spans[index],
                        format!("duplicate member '{}'", self.names.text(name)),
                    );
                }
            }
        }
    }
}
