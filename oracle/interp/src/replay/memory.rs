//! The whole address space, sparsely: the bytes that were written, over fills that are functions of the address.

use super::promises::Promises;
use super::{Background, Input, Interval, Read, VisibleObject, Write, generate, layout};
use crate::UndefinedKind::*;
use crate::engine::abi::{self, StackWords};
use crate::engine::{Flow, Value, garbage, undefined};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use vouch_ir::{Chunk, Data, Function, Globals, Loc, Promise, Slot, Symbol, Type};

/// How near null nothing is mapped, and how far below the frame is still the function's own stack.
pub const PAGE: u64 = 4096;

type Drawn = BTreeMap<(Option<usize>, u64), u8>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Noise(u64),
    Plausible(u64),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Byte {
    pub value: u8,
    origin: u32,
}

#[derive(Clone, Debug)]
pub struct Contents {
    pub fill: Fill,
    /// The event that wrote the fill.
    since: Option<usize>,
    pub bytes: BTreeMap<u64, Byte>,
}

impl Contents {
    fn filled(fill: Fill, since: Option<usize>) -> Arc<Contents> {
        Arc::new(Contents {
            fill,
            since,
            bytes: BTreeMap::new(),
        })
    }

    /// With the bytes that the input gives in this range.
    pub fn initial(fill: Fill, input: &Input, address: u64, size: u64) -> Arc<Contents> {
        let given = input.memory.range(address..address.saturating_add(size));
        Arc::new(Contents {
            fill,
            since: None,
            bytes: given
                .map(|(&at, &value)| (at, Byte { value, origin: 0 }))
                .collect(),
        })
    }

    pub fn get(&self, address: u64) -> Byte {
        self.bytes.get(&address).copied().unwrap_or_else(|| {
            let word = match self.fill {
                Fill::Zero => 0,
                Fill::Noise(seed) => garbage(seed, address / 8),
                Fill::Plausible(seed) => generate::memory_word(seed, address / 8),
            };
            Byte {
                value: word.to_le_bytes()[address as usize % 8],
                origin: 0,
            }
        })
    }

    /// As `get`, noting a byte that comes from a seeded background.
    fn draw(&self, address: u64, drawn: &mut Drawn) -> Byte {
        let byte = self.get(address);
        if matches!(self.fill, Fill::Plausible(_)) && !self.bytes.contains_key(&address) {
            drawn.insert((self.since, address), byte.value);
        }
        byte
    }

    /// The aligned words that hold these bytes.
    fn words(&self, addresses: impl Iterator<Item = u64>) -> Vec<u64> {
        let mut starts: Vec<u64> = addresses.map(|address| address & !7).collect();
        starts.dedup();
        let word = |start: u64| {
            u64::from_le_bytes(std::array::from_fn(|index| {
                self.get(start + index as u64).value
            }))
        };
        starts.into_iter().map(word).collect()
    }
}

/// A slot, a dynamic allocation or the variadic arguments.
pub struct Local {
    pub slot: Option<Slot>,
    pub live: bool,
    /// A pointer that does not name it may access it.
    pub escapes: bool,
    pub private: bool,
    pub contents: Arc<Contents>,
}

enum Kind<'m> {
    Local(Local),
    Variable,
    /// Its contents, unless the linker may choose others.
    Constant(Option<&'m Data>),
}

struct Object<'m> {
    address: u64,
    /// For a symbol, 0 if it is not known.
    size: u64,
    kind: Kind<'m>,
}

impl Object<'_> {
    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) < self.size
    }
}

/// Where one byte is kept.
enum Home<'m> {
    Local(usize),
    /// What is left of a framed function's stack.
    Frame,
    Constant(u64, Option<&'m Data>),
    Outside {
        foreign: bool,
    },
}

pub struct Memory<'m> {
    input: &'m Input,
    globals: &'m Globals,
    checks_provenance: bool,
    /// A pointer's origin is an index here, plus one.
    objects: Vec<Object<'m>>,
    by_address: BTreeMap<u64, usize>,
    symbols: FxHashMap<Symbol, Value>,
    initial: Arc<Contents>,
    outside: Arc<Contents>,
    frame: Arc<Contents>,
    /// The end of the arguments on the stack.
    ceiling: u64,
    /// Where `sp` would be in framed code, between the prologue and the epilogue.
    pub floor: u64,
    /// Where it is, if the code is framed.
    pub sp: Option<u64>,
    leaked: BTreeSet<usize>,
    pub leaks: Vec<Slot>,
    pub interval: Interval,
    pub accesses: Vec<(u64, Type)>,
    pub drawn: Drawn,
    pub padding: BTreeSet<u64>,
    /// If the run is held to them.
    pub promises: Option<Promises>,
    pub loc: Loc,
}

impl<'m> Memory<'m> {
    pub fn new(globals: &'m Globals, function: &Function, input: &'m Input) -> Memory<'m> {
        let is_zero = input.background == Background::Zero || input.at_start;
        let fill = if is_zero {
            Fill::Zero
        } else {
            Fill::Plausible(input.seed)
        };
        let initial = Contents::initial(fill, input, 0, u64::MAX);
        let frame_size = function
            .frame
            .as_ref()
            .map_or(input.stack.frame_size, |frame| frame.size);
        let mut memory = Memory {
            input,
            globals,
            checks_provenance: function.stage == vouch_ir::Stage::Generic,
            objects: Vec::new(),
            by_address: BTreeMap::new(),
            symbols: FxHashMap::default(),
            outside: initial.clone(),
            initial,
            frame: Contents::filled(Fill::Noise(!input.salt()), None),
            ceiling: input
                .entry_sp()
                .saturating_add(function.signature.param_locations().1.stack_bytes.into()),
            floor: input.entry_sp().wrapping_sub(frame_size),
            sp: function.frame.as_ref().map(|_| input.entry_sp()),
            leaked: BTreeSet::new(),
            leaks: Vec::new(),
            interval: Interval::default(),
            accesses: Vec::new(),
            drawn: Drawn::new(),
            padding: BTreeSet::new(),
            promises: input.keeps_to_c.then(Promises::default),
            loc: function.loc,
        };
        let symbols = layout::symbols(globals, function, &input.symbols, input.at_start);
        let mut addresses = input.symbols.clone();
        layout::place_symbols(globals, &symbols, &mut addresses);
        for &symbol in &symbols {
            let kind = match layout::data_of(globals, symbol) {
                Some(data) if data.constant => {
                    Kind::Constant(globals.is_final(symbol).then_some(data))
                }
                _ => Kind::Variable,
            };
            let pointer = memory.add(
                addresses[&globals.symbols[symbol].name],
                layout::size_of(globals, symbol),
                kind,
            );
            memory.symbols.insert(symbol, pointer);
        }
        for symbol in symbols
            .into_iter()
            .filter(|&symbol| input.at_start && globals.is_final(symbol))
        {
            if let Some(data) = layout::data_of(globals, symbol).filter(|data| !data.constant) {
                memory.initialise(memory.symbol(symbol).bits, data);
            }
        }
        memory
    }

    fn initialise(&mut self, address: u64, data: &Data) {
        let offsets = data
            .chunks
            .iter()
            .flat_map(|(start, chunk)| *start..start + chunk.size());
        let bytes: Vec<_> = offsets
            .map(|at| (address.wrapping_add(at), self.constant_byte(data, at)))
            .collect();
        let outside = &mut Arc::make_mut(&mut self.outside).bytes;
        outside.retain(|at, _| at.wrapping_sub(address) >= data.size);
        outside.extend(bytes);
    }

    fn add(&mut self, address: u64, size: u64, kind: Kind<'m>) -> Value {
        if size != 0 {
            self.by_address.insert(address, self.objects.len());
        }
        self.objects.push(Object {
            address,
            size,
            kind,
        });
        Value {
            bits: address,
            undef: 0,
            origin: self.objects.len() as u64,
        }
    }

    pub fn add_local(&mut self, address: u64, size: u64, local: Local) -> Value {
        self.add(address, size, Kind::Local(local))
    }

    pub fn symbol(&self, symbol: Symbol) -> Value {
        self.symbols[&layout::resolve_alias(self.globals, symbol)]
    }

    pub fn local(&mut self, pointer: Value) -> &mut Local {
        self.local_mut(pointer.origin as usize - 1)
    }

    fn local_mut(&mut self, index: usize) -> &mut Local {
        let Kind::Local(local) = &mut self.objects[index].kind else {
            unreachable!("it was added as a local")
        };
        local
    }

    /// Ends a dynamic allocation for good.
    pub fn remove_local(&mut self, pointer: Value) {
        self.local(pointer).live = false;
        self.by_address.remove(&pointer.bits);
        self.leaked.remove(&(pointer.origin as usize - 1));
    }

    fn object_at(&self, address: u64) -> Option<usize> {
        let (_, &index) = self.by_address.range(..=address).next_back()?;
        self.objects[index].holds(address).then_some(index)
    }

    pub fn is_own(&self, address: u64) -> bool {
        let lowest = self
            .sp
            .map_or(self.floor, |sp| sp.min(self.floor))
            .saturating_sub(PAGE);
        (lowest..self.ceiling).contains(&address)
            || self
                .object_at(address)
                .is_some_and(|index| matches!(self.objects[index].kind, Kind::Local(_)))
    }

    fn home(&self, pointer: Value, writes: bool) -> Flow<Home<'m>> {
        let address = pointer.bits;
        if (address as i64).unsigned_abs() < PAGE {
            return Err(undefined(NullAccess, ""));
        }
        if self.sp.is_some_and(|sp| address < sp) && self.is_own(address) {
            return Err(abi::broken("an access below sp"));
        }
        let named = (pointer.origin as usize).checked_sub(1);
        if let Some(object) = named
            .map(|index| &self.objects[index])
            .filter(|_| self.checks_provenance)
            && !object.holds(address)
            && (object.size != 0 || matches!(object.kind, Kind::Local(_)))
        {
            return Err(undefined(OutOfBounds, ""));
        }
        let index = named
            .filter(|&index| self.objects[index].holds(address))
            .or_else(|| self.object_at(address));
        match index.map(|index| (index, &self.objects[index].kind)) {
            Some((_, Kind::Local(local))) if !local.live => Err(undefined(OutOfLifetime, "")),
            Some((index, Kind::Local(local))) if local.escapes || named == Some(index) => {
                Ok(Home::Local(index))
            }
            Some((_, Kind::Local(_))) => Err(undefined(OutOfBounds, "the slot has not escaped")),
            Some((_, Kind::Constant(_))) if writes => Err(undefined(WriteToConstant, "")),
            Some((index, &Kind::Constant(data))) => {
                Ok(Home::Constant(address - self.objects[index].address, data))
            }
            Some((_, Kind::Variable)) => Ok(Home::Outside { foreign: false }),
            None if !self.is_own(address) => Ok(Home::Outside { foreign: true }),
            None if self.sp.is_some() => Ok(Home::Frame),
            None => Err(undefined(
                OutOfBounds,
                "no object is at that place in the stack",
            )),
        }
    }

    fn constant_byte(&self, data: &Data, offset: u64) -> Byte {
        let chunk = data.chunks[..data.chunks.partition_point(|chunk| chunk.0 <= offset)].last();
        match chunk.filter(|(start, chunk)| offset - start < chunk.size()) {
            Some((start, Chunk::Bytes(bytes))) => Byte {
                value: bytes[(offset - start) as usize],
                origin: 0,
            },
            Some(&(start, Chunk::Address(symbol, by))) => {
                Byte::of(self.symbol(symbol).offset(by), offset - start)
            }
            None => Byte::default(),
        }
    }

    fn read(&mut self, pointer: Value) -> Flow<Byte> {
        let address = pointer.bits;
        self.promises
            .iter_mut()
            .try_for_each(|promises| promises.access(address, pointer.origin, false))?;
        let (byte, foreign) = match self.home(pointer, false)? {
            Home::Local(index) => {
                return Ok(self
                    .local_mut(index)
                    .contents
                    .clone()
                    .draw(address, &mut self.drawn));
            }
            Home::Frame => return Ok(self.frame.get(address)),
            Home::Constant(offset, Some(data)) => (self.constant_byte(data, offset), false),
            Home::Constant(..) => (self.initial.draw(address, &mut self.drawn), false),
            Home::Outside { foreign } => (self.outside.draw(address, &mut self.drawn), foreign),
        };
        self.interval.reads.entry(address).or_insert(Read {
            foreign,
            loc: self.loc,
        });
        Ok(byte)
    }

    fn write(&mut self, pointer: Value, byte: Byte) -> Flow {
        let address = pointer.bits;
        self.promises
            .iter_mut()
            .try_for_each(|promises| promises.access(address, pointer.origin, true))?;
        let contents = match self.home(pointer, true)? {
            Home::Local(index) => &mut self.local_mut(index).contents,
            Home::Frame => &mut self.frame,
            Home::Constant(..) | Home::Outside { .. } => {
                let earlier = self.interval.writes.get(&address);
                let before = earlier.map_or_else(
                    || self.outside.draw(address, &mut self.drawn).value,
                    |write| write.before,
                );
                self.interval.writes.insert(
                    address,
                    Write {
                        before,
                        after: byte.value,
                        loc: self.loc,
                    },
                );
                &mut self.outside
            }
        };
        Arc::make_mut(contents).bytes.insert(address, byte);
        Ok(())
    }

    pub fn load(&mut self, pointer: Value, ty: Type) -> Flow<Value> {
        self.accesses.push((pointer.bits, ty));
        let mut value = Value::default();
        for index in 0..ty.bytes() {
            let byte = self.read(pointer.offset(index.into()))?;
            value.bits |= u64::from(byte.value) << (8 * index);
            if index == 0 && ty == Type::Ptr {
                value.origin = byte.origin.into();
            }
        }
        Ok(value)
    }

    pub fn store(&mut self, pointer: Value, ty: Type, value: Value) -> Flow {
        self.accesses.push((pointer.bits, ty));
        (0..ty.bytes()).try_for_each(|index| {
            self.write(pointer.offset(index.into()), Byte::of(value, index.into()))
        })
    }

    pub fn copy(&mut self, to: Value, from: Value, length: u64) -> Flow {
        if to.bits != from.bits && to.bits.abs_diff(from.bits) < length {
            return Err(undefined(OverlappingCopy, ""));
        }
        (0..length as i64).try_for_each(|at| {
            self.read(from.offset(at))
                .and_then(|byte| self.write(to.offset(at), Byte { origin: 0, ..byte }))
        })
    }

    pub fn fill(&mut self, to: Value, byte: Value, length: u64) -> Flow {
        (0..length as i64)
            .try_for_each(|at| self.write(to.offset(at), Byte::of(Value::new(byte.bits), 0)))
    }
}

/// What the source says of a pointer.
impl Memory<'_> {
    /// Gives the pointer as it is to be used from now on.
    pub fn promise(&mut self, promise: Promise, pointer: Value, subject: u64) -> Flow<Value> {
        if promise == Promise::Padding {
            self.pad(pointer, subject);
        }
        let fresh_origin = self.objects.len() as u64 + 1;
        let Some(promises) = &mut self.promises else {
            return Ok(pointer);
        };
        match promise {
            Promise::NonNull if pointer.bits == 0 => {
                return Err(undefined(BrokenPromise, "nonnull"));
            }
            Promise::Typed | Promise::Member => {
                promises.typed_access(promise, pointer.bits, subject)?
            }
            Promise::Declared => promises.typed_access(Promise::Typed, pointer.bits, subject)?,
            Promise::Restrict | Promise::LocalRestrict if pointer.origin == 0 => {
                let origin = *promises
                    .restricted
                    .entry((promise, subject))
                    .or_insert(fresh_origin);
                if origin == fresh_origin {
                    self.add(0, 0, Kind::Variable);
                }
                return Ok(Value { origin, ..pointer });
            }
            _ => {}
        }
        Ok(pointer)
    }

    /// Makes these bits of the word at the pointer arbitrary. That is no access.
    fn pad(&mut self, pointer: Value, mask: u64) {
        for (offset, bits) in (0..).zip(mask.to_le_bytes()).filter(|&(_, bits)| bits != 0) {
            let byte = pointer.offset(offset);
            self.padding.insert(byte.bits);
            // The first choice is to leave them alone, and the others include all zeros and all ones.
            let noise =
                (self.input.variation != 0).then_some(if self.input.variation.is_multiple_of(2) {
                    0
                } else {
                    u8::MAX
                });
            let (contents, noise) = match (self.home(byte, true), noise) {
                (Ok(Home::Local(index)), Some(noise)) => {
                    (&mut self.local_mut(index).contents, noise)
                }
                (Ok(Home::Outside { .. }), Some(noise)) => (&mut self.outside, noise),
                _ => continue,
            };
            let value = contents.get(byte.bits).value & !bits | noise & bits;
            Arc::make_mut(contents)
                .bytes
                .insert(byte.bits, Byte { value, origin: 0 });
        }
    }
}

/// Events.
impl Memory<'_> {
    /// Shows an event with these operands what it can see. Gives the bytes that it looked through, too.
    pub fn show(&mut self, operands: &[u64]) -> (Interval, Vec<VisibleObject>, u64) {
        let interval = std::mem::take(&mut self.interval);
        let changed = interval
            .writes
            .iter()
            .filter(|(_, write)| write.before != write.after);
        let mut words = [
            operands,
            &self.outside.words(changed.map(|(&address, _)| address)),
        ]
        .concat();
        let mut unscanned: Vec<usize> = self.leaked.iter().copied().collect();
        let mut work = 0;
        loop {
            unscanned.extend(words.iter().filter_map(|&word| self.leak(word)));
            let Some(index) = unscanned.pop() else { break };
            let contents = &self.local_mut(index).contents;
            words = contents.words(contents.bytes.keys().copied());
            work += 8 + contents.bytes.len() as u64;
        }
        let mut visible = Vec::new();
        for object in self.leaked.iter().map(|&index| &self.objects[index]) {
            if let Kind::Local(Local {
                live,
                private: false,
                ref contents,
                ..
            }) = object.kind
            {
                visible.push(VisibleObject {
                    address: object.address,
                    size: object.size,
                    live,
                    contents: contents.clone(),
                });
            }
        }
        visible.sort_by_key(|object| object.address);
        (interval, visible, work)
    }

    /// Gives away the local that the word points into, unless that has been done.
    fn leak(&mut self, word: u64) -> Option<usize> {
        let index = self.object_at(word)?;
        let Kind::Local(local) = &self.objects[index].kind else {
            return None;
        };
        self.leaked
            .insert(index)
            .then(|| self.leaks.extend(local.slot))
            .map(|()| index)
    }

    /// Makes the writes of the event at this position.
    pub fn suffer(&mut self, position: usize) {
        let mut rng = generate::rng(self.input.seed, !(position as u64));
        let is_visible =
            |object: &Object| matches!(object.kind, Kind::Local(Local { private: false, .. }));
        let visible: Vec<usize> = self
            .leaked
            .iter()
            .copied()
            .filter(|&at| is_visible(&self.objects[at]))
            .collect();
        if self.input.background == Background::Seeded && rng.bool() {
            self.outside = Contents::filled(Fill::Plausible(rng.u64(..)), Some(position));
            for &index in &visible {
                self.local_mut(index).contents = self.outside.clone();
            }
        }
        for (&address, &value) in self
            .input
            .events
            .get(&position)
            .iter()
            .flat_map(|event| &event.writes)
        {
            let contents = match self.object_at(address) {
                Some(index) if visible.contains(&index) => &mut self.local_mut(index).contents,
                _ if self.is_own(address) => continue,
                _ => &mut self.outside,
            };
            Arc::make_mut(contents)
                .bytes
                .insert(address, Byte { value, origin: 0 });
        }
    }

    /// Forgets what a framed function left below `sp`.
    pub fn trash_below_sp(&mut self) {
        if let Some(sp) = self.sp {
            let frame = Arc::make_mut(&mut self.frame);
            frame.bytes = frame.bytes.split_off(&sp);
        }
    }
}

impl Byte {
    fn of(value: Value, index: u64) -> Byte {
        Byte {
            value: (value.bits >> (8 * index)) as u8,
            origin: value.origin as u32,
        }
    }
}

impl StackWords for Memory<'_> {
    fn word(&mut self, address: u64) -> Flow<u64> {
        Ok(self.load(Value::new(address), Type::I64)?.bits)
    }

    fn set_word(&mut self, address: u64, bits: u64) -> Flow {
        self.store(Value::new(address), Type::I64, Value::new(bits))
    }
}
