//! The entries of types. One is made only once something refers to it.

use super::text;
use super::unit::Writer;
use gimli::constants::{self as dwarf, DwAt, DwTag};
use gimli::write::{AttributeValue, UnitEntryId};
use vouch_ir::debug::{Bound, Encoding, Member, Qualifier, Type, TypeId};

fn tag(ty: &Type) -> Option<DwTag> {
    Some(match ty {
        Type::Void => return None,
        Type::Base { .. } => dwarf::DW_TAG_base_type,
        Type::Pointer(_) => dwarf::DW_TAG_pointer_type,
        Type::Qualified(Qualifier::Const, _) => dwarf::DW_TAG_const_type,
        Type::Qualified(Qualifier::Volatile, _) => dwarf::DW_TAG_volatile_type,
        Type::Qualified(Qualifier::Restrict, _) => dwarf::DW_TAG_restrict_type,
        Type::Qualified(Qualifier::Atomic, _) => dwarf::DW_TAG_atomic_type,
        Type::Typedef { .. } => dwarf::DW_TAG_typedef,
        Type::Array { .. } => dwarf::DW_TAG_array_type,
        Type::Record {
            is_union: false, ..
        } => dwarf::DW_TAG_structure_type,
        Type::Record { is_union: true, .. } => dwarf::DW_TAG_union_type,
        Type::Enum { .. } => dwarf::DW_TAG_enumeration_type,
        Type::Function { .. } => dwarf::DW_TAG_subroutine_type,
    })
}

fn encoding(encoding: Encoding) -> AttributeValue {
    AttributeValue::Encoding(match encoding {
        Encoding::Boolean => dwarf::DW_ATE_boolean,
        Encoding::SignedChar => dwarf::DW_ATE_signed_char,
        Encoding::UnsignedChar => dwarf::DW_ATE_unsigned_char,
        Encoding::Signed => dwarf::DW_ATE_signed,
        Encoding::Unsigned => dwarf::DW_ATE_unsigned,
        Encoding::Float => dwarf::DW_ATE_float,
        Encoding::ComplexFloat => dwarf::DW_ATE_complex_float,
        // DWARF has none, and this is gcc's.
        Encoding::ComplexInteger => dwarf::DW_ATE_lo_user,
    })
}

impl Writer<'_> {
    /// The entry of a type, which [`Self::finish_types`] fills in. `void` has none.
    pub(super) fn type_entry(&mut self, ty: TypeId) -> Option<UnitEntryId> {
        let tag = tag(&self.info.types[ty])?;
        let root = self.unit.root();
        Some(*self.types.entry(ty).or_insert_with(|| {
            self.unfinished_types.push(ty);
            self.unit.add(root, tag)
        }))
    }

    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: TypeId) {
        if let Some(ty) = self.type_entry(ty) {
            self.set(entry, dwarf::DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    pub(super) fn set_name(&mut self, entry: UnitEntryId, name: Option<&String>) {
        if let Some(name) = name {
            self.set(entry, dwarf::DW_AT_name, AttributeValue::String(text(name)));
        }
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: u64) {
        self.set(entry, attribute, AttributeValue::Udata(number));
    }

    pub(super) fn finish_types(&mut self) {
        while let Some(ty) = self.unfinished_types.pop() {
            self.fill_type(self.types[&ty], &self.info.types[ty]);
        }
    }

    fn fill_type(&mut self, entry: UnitEntryId, ty: &Type) {
        match *ty {
            Type::Void => {}
            Type::Base {
                ref name,
                encoding: how,
                size,
            } => {
                self.set_name(entry, Some(name));
                self.set(entry, dwarf::DW_AT_encoding, encoding(how));
                self.set_number(entry, dwarf::DW_AT_byte_size, size);
            }
            Type::Pointer(target) => {
                self.set_number(entry, dwarf::DW_AT_byte_size, 8);
                self.set_type(entry, target);
            }
            Type::Qualified(_, ty) => self.set_type(entry, ty),
            Type::Typedef { ref name, ty } => {
                self.set_name(entry, Some(name));
                self.set_type(entry, ty);
            }
            Type::Array { element, bound } => {
                self.set_type(entry, element);
                let range = self.unit.add(entry, dwarf::DW_TAG_subrange_type);
                match bound {
                    Bound::Fixed(length) => self.set_number(range, dwarf::DW_AT_count, length),
                    Bound::Variable(length) if let Some(last) = self.last_index(length) => {
                        self.set(
                            range,
                            dwarf::DW_AT_upper_bound,
                            AttributeValue::Exprloc(last),
                        );
                    }
                    Bound::Variable(_) | Bound::Unknown => {}
                }
            }
            Type::Record {
                ref tag,
                size,
                ref members,
                ..
            } => {
                self.set_name(entry, tag.as_ref());
                match size {
                    Some(size) => self.set_number(entry, dwarf::DW_AT_byte_size, size),
                    None => self.set_flag(entry, dwarf::DW_AT_declaration, true),
                }
                members.iter().for_each(|member| self.member(entry, member));
            }
            Type::Enum {
                ref tag,
                ty,
                size,
                ref enumerators,
            } => {
                self.set_name(entry, tag.as_ref());
                self.set_type(entry, ty);
                self.set_number(entry, dwarf::DW_AT_byte_size, size);
                for (name, value) in enumerators {
                    let enumerator = self.unit.add(entry, dwarf::DW_TAG_enumerator);
                    self.set_name(enumerator, Some(name));
                    let value = u64::try_from(*value)
                        .map_or(AttributeValue::Sdata(*value as i64), AttributeValue::Udata);
                    self.set(enumerator, dwarf::DW_AT_const_value, value);
                }
            }
            Type::Function {
                result,
                ref params,
                is_variadic,
            } => {
                self.set_type(entry, result);
                self.set_flag(entry, dwarf::DW_AT_prototyped, params.is_some());
                for &ty in params.iter().flatten() {
                    let param = self.unit.add(entry, dwarf::DW_TAG_formal_parameter);
                    self.set_type(param, ty);
                }
                if is_variadic {
                    self.unit.add(entry, dwarf::DW_TAG_unspecified_parameters);
                }
            }
        }
    }

    fn member(&mut self, record: UnitEntryId, member: &Member) {
        let entry = self.unit.add(record, dwarf::DW_TAG_member);
        self.set_name(entry, member.name.as_ref());
        self.set_type(entry, member.ty);
        match member.bits {
            Some((shift, width)) => {
                self.set_number(entry, dwarf::DW_AT_bit_size, width.into());
                self.set_number(
                    entry,
                    dwarf::DW_AT_data_bit_offset,
                    8 * member.offset + u64::from(shift),
                );
            }
            None => self.set_number(entry, dwarf::DW_AT_data_member_location, member.offset),
        }
    }
}
