//! The memory of a run as the source would speak of it: `count`, `table[3]`, `p->next->key`.
//!
//! An address is named after the object that holds it, or else after the nearest pointer that the
//! run was given.

use super::value::read;
use crate::Pair;
use std::collections::BTreeMap;
use vouch_interp::replay::{Comparison, Event, EventKind};
use vouch_ir::{Declared, Member, Passed, Prototype, Shape, Symbol, Type, TypeRef};

/// How far from a pointer an address is still named after it.
const REACH: u64 = 1 << 15;
const MOST_REGIONS: usize = 512;

/// An object, or the memory near a pointer.
pub struct Region {
    pub start: u64,
    /// An object has a size. Without one, `name` is a pointer and `ty` is what it points to.
    pub size: Option<u64>,
    pub name: String,
    pub ty: Option<TypeRef>,
    pub symbol: Option<Symbol>,
}

/// The innermost thing with a name that holds some bytes.
pub struct NamedObject {
    pub name: String,
    pub ty: Option<TypeRef>,
    /// Where in it the bytes start.
    pub offset: i64,
    pub in_union: bool,
}

/// The names of the memory that one replay touched.
pub struct MemoryNames<'a> {
    pub pair: &'a Pair<'a>,
    pub declared: &'a Declared,
    pub regions: Vec<Region>,
    /// The first access at each address.
    accesses: BTreeMap<u64, Type>,
}

impl<'a> MemoryNames<'a> {
    pub fn new(pair: &'a Pair<'a>, comparison: &Comparison) -> MemoryNames<'a> {
        let declared = pair.source_names.declared;
        let input = &comparison.old_input;
        let mut names = MemoryNames {
            pair,
            declared,
            regions: Vec::new(),
            accesses: BTreeMap::new(),
        };
        names.add_objects(comparison);
        names.add_parameters(&input.args);
        for event in comparison.old.events.iter().take(MOST_REGIONS) {
            if let EventKind::Call(signature) = &event.kind
                && signature
                    .results
                    .first()
                    .is_some_and(|result| result.ty == Type::Ptr)
            {
                let ty = names.callee(event).map(|prototype| prototype.result.ty);
                names.add_pointer(
                    event.results[0],
                    format!("{}()", names.pointer(event.operands[0], "")),
                    ty,
                );
            }
        }
        let given = || {
            [&input.memory]
                .into_iter()
                .chain(input.events.values().map(|event| &event.writes))
        };
        for &(address, ty) in comparison
            .old
            .accesses
            .iter()
            .chain(&comparison.new.accesses)
        {
            if names.accesses.contains_key(&address) {
                continue;
            }
            names.accesses.insert(address, ty);
            for bytes in given().filter(|bytes| ty.bytes() == 8 && bytes.contains_key(&address)) {
                let (name, source_type) = names.variable(address, 8);
                if source_type.map_or(ty == Type::Ptr, |it| names.pointee(it).is_some()) {
                    names.add_pointer(read(bytes, address, ty), name, source_type);
                }
            }
        }
        names
    }

    fn add_objects(&mut self, comparison: &Comparison) {
        use vouch_ir::Definition::{Data, ExternalData};
        let Pair { globals, old, .. } = *self.pair;
        for (symbol, global) in globals.symbols.iter() {
            let size = match global.definition {
                Data(vouch_ir::Data { size, .. })
                | ExternalData {
                    size: size @ 1.., ..
                } => size,
                _ => REACH,
            };
            let old = &comparison.old_input.symbols;
            let new = &comparison.new_input.symbols;
            for &start in old
                .get(&global.name)
                .into_iter()
                .chain(new.get(&global.name))
            {
                // The front end numbers static locals.
                let name = global
                    .name
                    .split('.')
                    .next()
                    .filter(|stem| !stem.is_empty())
                    .unwrap_or(&global.name)
                    .into();
                let ty = self.declared.data.get(&symbol).copied();
                self.regions.push(Region {
                    start,
                    size: Some(size),
                    name,
                    ty,
                    symbol: Some(symbol),
                });
            }
        }
        for (&slot, start) in comparison
            .old_input
            .slots
            .iter()
            .filter_map(|(slot, it)| Some((slot, it.address?)))
        {
            let data = old.slots[slot];
            let name = data.name.map_or_else(
                || vouch_ir::text::slot_label(old, slot),
                |it| old.names[it].text.to_string(),
            );
            self.regions.push(Region {
                start,
                size: Some(data.size),
                name,
                ty: None,
                symbol: None,
            });
        }
    }

    fn add_parameters(&mut self, args: &[u64]) {
        let arg = |index: usize| args.get(index).copied().unwrap_or(0);
        let Some(prototype) = self.prototype() else {
            for (index, _) in self
                .pair
                .old
                .signature
                .params
                .iter()
                .enumerate()
                .filter(|(_, it)| it.ty == Type::Ptr)
            {
                self.add_pointer(arg(index), self.pair.source_names.param(index), None);
            }
            return;
        };
        let result = prototype
            .result
            .parts
            .is_none()
            .then_some((0, &prototype.result));
        for (first, passed) in result.into_iter().chain(parameter_positions(prototype)) {
            let name = if std::ptr::eq(passed, &prototype.result) {
                "result".into()
            } else {
                passed.name.clone()
            };
            let Some(parts) = &passed.parts else {
                let size = Some(self.declared.types[passed.ty].size);
                let ty = Some(passed.ty);
                self.regions.push(Region {
                    start: arg(first),
                    size,
                    name,
                    ty,
                    symbol: None,
                });
                continue;
            };
            for (index, &(offset, size)) in (first..).zip(parts) {
                let place = self.descend(name.clone(), passed.ty, offset, size);
                if place.ty.is_some_and(|ty| self.pointee(ty).is_some()) {
                    self.add_pointer(arg(index), place.name, place.ty);
                }
            }
        }
    }

    fn add_pointer(&mut self, start: u64, name: String, ty: Option<TypeRef>) {
        if start != 0 && self.regions.len() < MOST_REGIONS {
            let name = if name.starts_with('*') {
                format!("({name})")
            } else {
                name
            };
            self.regions.push(Region {
                start,
                size: None,
                name,
                ty: ty.and_then(|ty| self.pointee(ty)),
                symbol: None,
            });
        }
    }

    fn pointee(&self, ty: TypeRef) -> Option<TypeRef> {
        if let Shape::Pointer(target) = self.declared.types[ty].shape {
            Some(target)
        } else {
            None
        }
    }

    pub fn prototype(&self) -> Option<&'a Prototype> {
        self.declared.functions.get(&self.pair.old.symbol)
    }

    pub fn callee(&self, call: &Event) -> Option<&'a Prototype> {
        self.declared.functions.get(
            &self
                .regions
                .iter()
                .find(|region| region.start == call.operands[0])?
                .symbol?,
        )
    }

    /// The region that the address is named after. Only pointers that come before the one named
    /// `own` count, so that no pointer is described by itself.
    pub fn region(&self, address: u64, own: &str) -> Option<&Region> {
        let distance = |region: &&Region| match (region.size, address.wrapping_sub(region.start)) {
            (Some(size), ahead) => (ahead < size.max(1)).then_some(0),
            (None, ahead @ ..REACH) => Some(1 + ahead),
            (None, ahead) => (ahead.wrapping_neg() < REACH).then(|| REACH + ahead.wrapping_neg()),
        };
        let earlier = self
            .regions
            .iter()
            .take_while(|region| region.size.is_some() || region.name != own);
        earlier
            .filter(|region| distance(region).is_some())
            .min_by_key(distance)
    }

    /// With a size of 0, the outermost thing that starts at the address.
    pub fn place(&self, region: &Region, address: u64, size: u64) -> NamedObject {
        let name = &region.name;
        let offset = address.wrapping_sub(region.start) as i64;
        let Some((ty, stride)) = region
            .ty
            .map(|ty| (ty, self.declared.types[ty].size as i64))
        else {
            let name = if region.size.is_some() {
                name.clone()
            } else {
                format!("*{name}")
            };
            return NamedObject {
                name,
                ty: None,
                offset,
                in_union: false,
            };
        };
        match region.size {
            Some(_) => self.descend(name.clone(), ty, offset as u64, size),
            None if stride == 0 => NamedObject {
                name: format!("*{name}"),
                ty: None,
                offset,
                in_union: false,
            },
            None => {
                let index = offset.div_euclid(stride);
                let place = self.descend(String::new(), ty, offset.rem_euclid(stride) as u64, size);
                let name = match (index, place.name.strip_prefix('.')) {
                    (0, Some(member)) => format!("{name}->{member}"),
                    (0, None) if place.name.is_empty() => format!("*{name}"),
                    _ => format!("{name}[{index}]{}", place.name),
                };
                NamedObject { name, ..place }
            }
        }
    }

    /// Goes down through the members and elements of an object to the innermost that holds `size`
    /// bytes at `offset`.
    fn descend(
        &self,
        mut name: String,
        mut ty: TypeRef,
        mut offset: u64,
        size: u64,
    ) -> NamedObject {
        let types = &self.declared.types;
        let mut in_union = false;
        while size != 0 || offset != 0 {
            let holds = |it: &&Member| {
                let is_flexible =
                    types[it.ty].size == 0 && matches!(types[it.ty].shape, Shape::Array(_));
                it.bits.is_none()
                    && it.offset <= offset
                    && (is_flexible || offset + size.max(1) <= it.offset + types[it.ty].size)
            };
            match &types[ty].shape {
                &Shape::Array(element)
                    if offset
                        .checked_rem(types[element].size)
                        .is_some_and(|at| at + size <= types[element].size) =>
                {
                    name += &format!("[{}]", offset / types[element].size);
                    ty = element;
                    offset %= types[element].size;
                }
                Shape::Record { is_union, members } => {
                    let Some(member) = members
                        .iter()
                        .filter(holds)
                        .min_by_key(|it| types[it.ty].size != size)
                    else {
                        break;
                    };
                    name.extend((!member.name.is_empty()).then(|| format!(".{}", member.name)));
                    ty = member.ty;
                    offset -= member.offset;
                    in_union = in_union || *is_union;
                }
                _ => break,
            }
        }
        NamedObject {
            name,
            ty: Some(ty),
            offset: offset as i64,
            in_union,
        }
    }

    /// The name of these bytes, and their type if they are the whole of something.
    pub fn variable(&self, address: u64, size: u64) -> (String, Option<TypeRef>) {
        let cast = Type::int_of_bytes(size).unwrap_or(Type::I8);
        let Some(region) = self.region(address, "") else {
            return (format!("*({cast} *){address:#x}"), None);
        };
        let NamedObject {
            name, ty, offset, ..
        } = self.place(region, address, size);
        if offset == 0 && ty.map(|ty| self.declared.types[ty].size).or(region.size) == Some(size) {
            return (name, ty);
        }
        (format!("*({cast} *){}", displaced(&name, offset)), None)
    }

    pub fn is_bool(&self, address: u64) -> bool {
        self.region(address, "")
            .is_some_and(|region| self.is_bool_place(&self.place(region, address, 1)))
    }

    fn is_bool_place(&self, place: &NamedObject) -> bool {
        !place.in_union
            && place
                .ty
                .is_some_and(|ty| matches!(self.declared.types[ty].shape, Shape::Bool))
    }

    /// The argument and the lowest bit of each.
    pub fn bools_in_arguments(&self) -> Vec<(usize, u64)> {
        let mut bools = Vec::new();
        for (first, passed) in self.prototype().into_iter().flat_map(parameter_positions) {
            for (index, &(offset, size)) in (first..).zip(passed.parts.iter().flatten()) {
                let is_bool = |at: &u64| {
                    self.is_bool_place(&self.descend(String::new(), passed.ty, offset + at, 1))
                };
                bools.extend((0..size).filter(is_bool).map(|at| (index, 8 * at)));
            }
        }
        bools
    }

    /// The access that holds this byte, or else the scalar, or else the byte.
    pub fn cell(&self, address: u64) -> (u64, Type) {
        let near = self.accesses.range(address.saturating_sub(7)..=address);
        let holding = near
            .map(|(&start, &ty)| (start, ty))
            .find(|&(start, ty)| address - start < ty.bytes().min(8).into());
        let scalar = || {
            let place = self.place(self.region(address, "")?, address, 1);
            let ty = &self.declared.types[place.ty?];
            let is_scalar = !matches!(ty.shape, Shape::Record { .. } | Shape::Array(_));
            Some((
                address.wrapping_sub(place.offset as u64),
                Type::int_of_bytes(ty.size).filter(|_| is_scalar)?,
            ))
        };
        holding
            .or_else(scalar)
            .map_or((address, Type::I8), |(start, ty)| {
                (start, if ty == Type::F128 { Type::I64 } else { ty })
            })
    }

    pub fn cells(&self, bytes: &BTreeMap<u64, u8>) -> Vec<(u64, Type)> {
        let mut cells: Vec<(u64, Type)> = bytes.keys().map(|&address| self.cell(address)).collect();
        cells.dedup();
        cells
    }
}

/// Each parameter, with the first scalar of the signature that carries it.
pub fn parameter_positions(prototype: &Prototype) -> impl Iterator<Item = (usize, &Passed)> {
    prototype.params.iter().scan(
        usize::from(prototype.result.parts.is_none()),
        |next, passed| {
            let first = *next;
            *next += passed.parts.as_ref().map_or(1, Vec::len);
            Some((first, passed))
        },
    )
}

/// The address of a place, plus some bytes.
pub fn displaced(name: &str, offset: i64) -> String {
    let address = name
        .strip_prefix('*')
        .map_or_else(|| format!("&{name}"), String::from);
    match offset {
        0 => address,
        _ => format!(
            "((char *){address} {} {})",
            if offset < 0 { '-' } else { '+' },
            offset.unsigned_abs()
        ),
    }
}
