//! What the source lets a compiler take for granted, beyond what the IR's own opcodes do.
//!
//! vouch exploits none of it. It is recorded for comparing a file with its rewrite, which other compilers may build.

use super::builder::{STACK_ALIGN, word};
use super::memory::Place;
use super::{Address, Lowerer, Value};
use crate::tree::{ExprId, ExprKind, Global, LocalId, Traits};
use crate::types::{Kind, Quals, Ty};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use vouch_ir::{EntityRef, Function, Inst, Op, Operand, Promise, Type};

/// Nothing is said of the members or the padding of a larger object.
const MOST_DETAILED_BYTES: u64 = 256;

/// What a promise is made of when it concerns no pointer.
const NOWHERE: Operand = Operand::Const(Type::Ptr, 0);

/// A subject that stands for the description, and has `size` as its low byte.
fn subject(description: impl Hash, size: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(description) << 8 | size
}

/// Of a place: the structures that it lies in, and whether it is part of an object that the source names.
struct Path {
    /// Each structure's class, with the place's offset in it. The innermost is first.
    members: Vec<(String, u64)>,
    is_declared: bool,
}

impl Lowerer<'_> {
    fn promise(&mut self, promise: Promise, pointer: Operand, subject: u64) {
        if self.context.options.records_promises {
            self.emit(Op::Promise(promise), &[], &[pointer, word(subject as i64)]);
        }
    }

    pub fn promise_parameter(&mut self, position: usize, local: LocalId, pointer: Operand) {
        let own = self.program.parameter_promises.get(&local);
        if is_nonnull(self.traits, position) || own.is_some_and(|own| own.nonnull != 0) {
            self.promise(Promise::NonNull, pointer, 0);
        }
        for other in own.iter().flat_map(|own| &own.others) {
            self.promise(Promise::Opaque, pointer, subject(other, 0));
        }
        if self.program.locals[local].ty.has(Quals::RESTRICT) {
            self.promise(Promise::Restrict, pointer, position as u64);
        }
    }

    /// What the function says of itself.
    pub fn promise_entry(&mut self) {
        let others = self.traits.promises.others.iter().map(String::as_str);
        for other in others.chain(self.traits.noreturn.then_some("noreturn")) {
            self.promise(Promise::Opaque, NOWHERE, subject(other, 0));
        }
    }

    /// The pointers are the arguments that are pointers, with their positions.
    pub fn promise_call(&mut self, callee: &Global, pointers: &[(usize, Operand)]) {
        for &(_, pointer) in pointers
            .iter()
            .filter(|&&(position, _)| is_nonnull(&callee.traits, position))
        {
            self.promise(Promise::NonNull, pointer, 0);
        }
        for other in &callee.traits.promises.others {
            self.promise(
                Promise::Opaque,
                NOWHERE,
                subject((&callee.link_name, other), 0),
            );
        }
    }

    pub fn promise_result(&mut self, traits: &Traits, result: Value) {
        if let Value::Scalar(pointer) = result
            && traits.promises.returns_nonnull
            && self.type_of(pointer) == Type::Ptr
        {
            self.promise(Promise::NonNull, pointer, 0);
        }
    }

    /// For `memcpy` or `memset`, whose pointers are never null and which clang takes to be as aligned as their types.
    pub fn promise_block(&mut self, args: &[ExprId], operands: [Operand; 3]) {
        for (&arg, pointer) in args.iter().zip(operands) {
            let typed = if let ExprKind::Convert(inner) = self.program.exprs[arg].kind {
                inner
            } else {
                arg
            };
            let Some(target) = self
                .types
                .pointee(self.ty(typed))
                .filter(|_| self.type_of(pointer) == Type::Ptr)
            else {
                continue;
            };
            if self
                .program
                .place_pointed_into(typed)
                .is_some_and(|place| self.is_named(place))
            {
                continue;
            }
            if operands[2].as_signed().is_none_or(|length| length == 0) {
                self.promise(Promise::NonNull, pointer, 0);
            }
            self.promise_alignment(pointer, self.types.align(target), 1);
        }
    }

    fn promise_alignment(&mut self, pointer: Operand, align: u64, taken_for_granted: u64) {
        for power in (taken_for_granted.ilog2()..align.ilog2()).rev() {
            self.promise(Promise::Opaque, pointer, subject(("aligned", power), 0));
        }
    }

    pub fn assume_aligned(&mut self, args: &[ExprId]) -> Value {
        let pointer = self.value(args[0]).scalar();
        let numbers: Vec<Option<i128>> =
            args[1..].iter().map(|&arg| self.program.int(arg)).collect();
        self.promise(
            Promise::Opaque,
            pointer,
            subject(("assume_aligned", numbers), 0),
        );
        Value::Scalar(pointer)
    }

    /// Gives back the value that was read from the place.
    pub fn promise_restrict(&mut self, place: ExprId, value: Value) -> Value {
        let expr = self.program.exprs[place];
        let object = match expr.kind {
            _ if !expr.ty.has(Quals::RESTRICT) || !self.types.is_pointer(expr.ty) => return value,
            ExprKind::Local(local) if self.body.params.contains(&local) => return value,
            ExprKind::Local(local) => subject(("local", local.index()), 0),
            ExprKind::Global(global) => subject(&self.program.globals[global].link_name, 0),
            ExprKind::Member { offset, .. } => subject(offset, 0),
            _ => 0,
        };
        self.promise(Promise::LocalRestrict, value.scalar(), object);
        value
    }

    /// The place, which is about to be read or written.
    pub fn accessed_place(&mut self, id: ExprId) -> Place {
        let place = self.place(id);
        if !self.context.options.records_promises {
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

    /// C17 6.5p7, as gcc and clang read it: by the scalar's type, and by each structure on the way to it.
    fn promise_types(&mut self, place: Place, path: &Path) {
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
                self.promise_types(member, &Path { members, ..*path });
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

    fn is_named(&self, place: ExprId) -> bool {
        !matches!(
            self.program.exprs[self.whole_of(place)].kind,
            ExprKind::Deref(_)
        )
    }

    /// Nothing, if the access may be to an object of any type: GNU C allows that through a union.
    fn path_to(&self, mut place: ExprId) -> Option<Path> {
        let mut path = Path {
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
            (_, Kind::Pointer(target)) => self.class(target) + "*",
            _ => self.types.show(ty.unqualified()),
        }
    }

    /// A `restrict` parameter makes it matter which parameters each accessed pointer may be based on (C17 6.7.3.1p3).
    pub fn promise_origins(&mut self) {
        let function = &mut self.function;
        if !self.context.options.records_promises
            || !function
                .insts()
                .any(|it| it.op == Op::Promise(Promise::Restrict))
        {
            return;
        }
        let origins = origins(function);
        for block in function.layout.clone() {
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                for (pointer, offset) in accessed_parts(function, &inst) {
                    let part = Operand::Var(function.add_var(Type::Ptr));
                    function.push(
                        block,
                        Op::PtrAdd,
                        part.as_var().as_slice(),
                        &[pointer, word(offset as i64)],
                        inst.loc,
                    );
                    let subject = word(subject(("based on", origins.get(&pointer)), 0) as i64);
                    function.push(
                        block,
                        Op::Promise(Promise::Opaque),
                        &[],
                        &[part, subject],
                        inst.loc,
                    );
                }
                function.blocks[block].insts.push(inst);
            }
        }
    }

    /// Storing or initialising a structure leaves its padding unspecified (C17 6.2.6.1p6).
    pub fn license_padding(&mut self, address: Address, ty: Ty) {
        let size = self.types.size(ty);
        if !self.context.options.records_promises
            || !self.types.is_aggregate(ty)
            || size > MOST_DETAILED_BYTES
        {
            return;
        }
        let mut is_padding = vec![true; 8 * size as usize];
        self.clear_values(ty, &mut is_padding);
        for (offset, bits) in (0..).step_by(8).zip(is_padding.chunks(64)) {
            let mask = bits
                .iter()
                .rfold(0, |mask, &bit| mask << 1 | u64::from(bit));
            if mask != 0 {
                let pointer = self.pointer(address.plus(offset));
                self.promise(Promise::Padding, pointer, mask);
            }
        }
    }

    /// Clears the bits that hold the value of an object, which starts where they do.
    fn clear_values(&self, ty: Ty, is_padding: &mut [bool]) {
        let width = 8 * self.types.size(ty) as usize;
        if let Some(element) = self.types.element(ty) {
            let stride = (8 * self.types.size(element) as usize).max(1);
            is_padding[..width]
                .chunks_mut(stride)
                .for_each(|part| self.clear_values(element, part));
        } else if let Some(body) = self.types.body(ty) {
            for field in &body.fields {
                let part = &mut is_padding[8 * field.offset as usize..];
                match field.bits {
                    Some(bits) if field.name.is_some() => {
                        part[bits.shift.into()..][..bits.width.into()].fill(false)
                    }
                    Some(_) => {}
                    None => self.clear_values(field.ty, part),
                }
            }
        } else {
            is_padding[..width].fill(false);
        }
    }
}

fn is_nonnull(traits: &Traits, position: usize) -> bool {
    traits.promises.nonnull >> position.min(63) & 1 == 1
}

/// The variables that the instruction accesses memory through, each with the offsets at which a rewrite may cut a block.
fn accessed_parts(function: &Function, inst: &Inst) -> Vec<(Operand, u64)> {
    let args = function.args(inst);
    let (pointers, align) = match inst.op {
        Op::Load(_) | Op::Store(_) => (&args[..1], 1),
        Op::MemSet { align } => (&args[..1], align),
        Op::MemCopy { align } => (&args[..2], align),
        _ => return Vec::new(),
    };
    let length = args
        .get(2)
        .and_then(|length| length.as_signed())
        .map_or(1, |length| length as u64);
    let offsets = (0..length.min(MOST_DETAILED_BYTES)).step_by(align.into());
    let variables = pointers.iter().filter(|pointer| pointer.as_var().is_some());
    variables
        .flat_map(|&pointer| offsets.clone().map(move |offset| (pointer, offset)))
        .collect()
}

/// For each variable, and each place in a slot, a bit for each parameter that its pointer may come from.
fn origins(function: &Function) -> FxHashMap<Operand, u64> {
    let bits = (0..).map(|position: u32| 1 << position.min(63));
    let params = function
        .params
        .iter()
        .zip(bits)
        .filter(|(param, _)| function.vars[**param].ty == Type::Ptr);
    let mut origins: FxHashMap<Operand, u64> =
        params.map(|(&param, bit)| (param.into(), bit)).collect();
    let flow = |inst: &Inst| match (inst.op, function.results(inst), function.args(inst)) {
        (Op::Copy | Op::PtrAdd, &[to], &[from @ Operand::Var(_), ..]) => Some((to.into(), from)),
        (Op::Load(_), &[to], &[from @ Operand::Slot(..)]) => Some((to.into(), from)),
        (Op::Store(_), _, &[to @ Operand::Slot(..), from @ Operand::Var(_)]) => Some((to, from)),
        _ => None,
    };
    let flows: Vec<(Operand, Operand)> = function.insts().filter_map(flow).collect();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (to, from) in &flows {
            if let Some(&inherited) = origins.get(from) {
                let known = origins.entry(*to).or_default();
                has_grown |= inherited & !*known != 0;
                *known |= inherited;
            }
        }
    }
    origins
}
