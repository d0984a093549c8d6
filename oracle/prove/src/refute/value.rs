//! Values as the source would write them.

use super::memory_names::{MemoryNames, displaced};
use rustc_apfloat::{Float, ieee::Quad};
use std::collections::BTreeMap;
use vouch_ir::{Chunk, Definition, Operand, Passed, Shape, Symbol, Type, TypeRef};

/// How many members or elements are shown, and how deep.
const WIDTH: usize = 8;
const DEPTH: u32 = 3;
const STRING_BYTES: usize = 40;

pub type Bytes = BTreeMap<u64, u8>;

fn read_wide(bytes: &Bytes, address: u64, size: u64) -> u128 {
    let byte = |at: u64| {
        u128::from(bytes.get(&address.wrapping_add(at)).copied().unwrap_or(0)) << (8 * at)
    };
    (0..size.min(16)).map(byte).sum()
}

/// Missing bytes are zero.
pub fn read(bytes: &Bytes, address: u64, ty: Type) -> u64 {
    read_wide(bytes, address, ty.bytes().into()) as u64
}

pub fn write(bytes: &mut Bytes, address: u64, ty: Type, bits: u64) {
    bytes.extend(
        (0..ty.bytes())
            .map(|at| address.wrapping_add(at.into()))
            .zip(bits.to_le_bytes()),
    );
}

fn float(size: u64, bits: u128) -> String {
    let text = match size {
        4 => format!("{:?}", f32::from_bits(bits as u32)),
        8 => format!("{:?}", f64::from_bits(bits as u64)),
        _ => Quad::from_bits(bits).to_string(),
    };
    if text == "NaN" {
        format!("NaN ({bits:#x})")
    } else {
        text
    }
}

fn braces(mut items: impl Iterator<Item = String>) -> String {
    let mut shown: Vec<String> = items.by_ref().take(WIDTH).collect();
    shown.extend(items.next().map(|_| "...".into()));
    format!("{{{}}}", shown.join(", "))
}

impl MemoryNames<'_> {
    /// A pointer that is called `own` is not shown as itself.
    pub fn pointer(&self, address: u64, own: &str) -> String {
        let is_related =
            |region: &&super::memory_names::Region| own.is_empty() || region.start <= address;
        let Some(region) = self.region(address, own).filter(is_related) else {
            return if address == 0 {
                "NULL".into()
            } else {
                format!("{address:#x}")
            };
        };
        if let Some(text) = region
            .symbol
            .filter(|_| region.start == address)
            .and_then(|symbol| self.literal(symbol))
        {
            return text;
        }
        let place = self.place(region, address, 0);
        displaced(&place.name, place.offset)
    }

    /// A function's name, or the text of a string.
    fn literal(&self, symbol: Symbol) -> Option<String> {
        let global = &self.pair.globals.symbols[symbol];
        match &global.definition {
            Definition::Function | Definition::ExternalFunction => Some(global.name.clone()),
            Definition::Data(data) if data.constant && global.name.starts_with(".str") => {
                let text = match &data.chunks[..] {
                    [] => &[][..],
                    [(0, Chunk::Bytes(text))] => text.strip_suffix(&[0]).unwrap_or(text),
                    _ => return None,
                };
                let more = if text.len() > STRING_BYTES { "..." } else { "" };
                Some(format!(
                    "\"{}\"{more}",
                    text[..text.len().min(STRING_BYTES)].escape_ascii()
                ))
            }
            _ => None,
        }
    }

    /// The IR does not say whether an integer is signed, so a negative one is shown with its bits
    /// too.
    pub fn scalar(&self, ty: Type, bits: u64, own: &str) -> String {
        match (ty, Operand::Const(ty, bits).as_signed().unwrap_or_default()) {
            (Type::F32 | Type::F64, _) => float(ty.bytes().into(), bits.into()),
            (Type::Ptr, _) => self.pointer(bits, own),
            (_, signed @ ..0) => format!("{signed} ({bits:#x})"),
            (_, signed) => signed.to_string(),
        }
    }

    fn typed(&self, ty: TypeRef, bytes: &Bytes, address: u64, own: &str, depth: u32) -> String {
        let types = &self.declared.types;
        let size = self.declared.types[ty].size;
        let bits = read_wide(bytes, address, size);
        let at = |offset| address.wrapping_add(offset);
        let integer = |ty: TypeRef, bits: u128, width: u32| match (
            &types[ty].shape,
            128 - width.clamp(1, 128),
        ) {
            (Shape::Signed, unused) => (((bits << unused) as i128) >> unused).to_string(),
            (_, unused) => (bits << unused >> unused).to_string(),
        };
        match &types[ty].shape {
            Shape::Bool | Shape::Signed | Shape::Unsigned => integer(ty, bits, 8 * size as u32),
            Shape::Float => float(size, bits),
            Shape::Pointer(_) => self.pointer(bits as u64, own),
            &Shape::Array(element) if depth < DEPTH => {
                let stride = types[element].size.max(1);
                braces((0..size / stride).map(|index| {
                    self.typed(
                        element,
                        bytes,
                        at(index * stride),
                        &format!("{own}[{index}]"),
                        depth + 1,
                    )
                }))
            }
            Shape::Record { members, .. } if depth < DEPTH => braces(
                members
                    .iter()
                    .filter(|member| member.bits.is_none() || !member.name.is_empty())
                    .map(|member| {
                        let start = at(member.offset);
                        let name = &member.name;
                        let value = match member.bits {
                            Some((shift, width)) => integer(
                                member.ty,
                                read_wide(bytes, start, 16) >> shift,
                                width.into(),
                            ),
                            None => self.typed(
                                member.ty,
                                bytes,
                                start,
                                &format!("{own}.{name}"),
                                depth + 1,
                            ),
                        };
                        if name.is_empty() {
                            value
                        } else {
                            format!(".{name} = {value}")
                        }
                    }),
            ),
            _ => "{...}".into(),
        }
    }

    /// `name = value`, for one cell of memory.
    pub fn assignment(&self, (address, ty): (u64, Type), bytes: &Bytes) -> String {
        let (name, source_type) = self.variable(address, ty.bytes().into());
        let own = if name.starts_with('*') {
            format!("({name})")
        } else {
            name.clone()
        };
        let value = match source_type {
            Some(source_type) => self.typed(source_type, bytes, address, &own, 0),
            None => self.scalar(ty, read(bytes, address, ty), &own),
        };
        format!("{name} = {value}")
    }

    /// The value that the first of these scalars carry. What is passed by reference is read from
    /// `memory`, if known.
    pub fn passed(
        &self,
        passed: &Passed,
        scalars: &[u64],
        memory: Option<&Bytes>,
        own: &str,
    ) -> String {
        let first = scalars.first().copied().unwrap_or(0);
        match (&passed.parts, memory) {
            (None, Some(memory)) => self.typed(passed.ty, memory, first, own, 0),
            (None, None) => format!("*{}", self.pointer(first, "")),
            (Some(parts), _) => {
                let part = |(&(offset, size), bits): (&(u64, u64), &u64)| {
                    (offset..offset + size).zip(bits.to_le_bytes())
                };
                self.typed(
                    passed.ty,
                    &parts.iter().zip(scalars).flat_map(part).collect(),
                    0,
                    own,
                    0,
                )
            }
        }
    }

    /// `int *p`, or for a type that C spells around its name, `int (*)[3] p`.
    pub fn declaration(&self, passed: &Passed) -> String {
        let spelling = &self.declared.types[passed.ty].spelling;
        format!(
            "{spelling}{}{}",
            if spelling.ends_with('*') { "" } else { " " },
            passed.name
        )
    }
}
