//! The memory of one function's replay: the whole address space, stored sparsely.
//!
//! Each byte belongs to one region. A region's [`Contents`] are the bytes that were written,
//! over a fill that is a function of the address. So any address can be read, an event can
//! overwrite all of memory in constant time, and two versions that read the same byte in different
//! orders see the same value.

mod access;
mod contents;
mod events;
mod promise;

use crate::engine::abi::StackWords;
use crate::engine::{OrStop, Value};
use crate::replay::layout::Follow;
use crate::replay::promises::PromiseChecker;
use crate::replay::{Accesses, Background, Input, layout};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use vouch_ir::{Chunk, Data, Function, Globals, Loc, Slot, Symbol, Type};

use contents::{Byte, Drawn};
pub use contents::{Contents, Fill};

/// How near null nothing is mapped, and how far below the frame is still the function's own stack.
pub const PAGE: u64 = 4096;

/// A slot, a dynamic allocation or the variadic arguments.
pub struct LocalObject {
    pub slot: Option<Slot>,
    pub live: bool,
    /// A pointer that does not name it may access it.
    pub escapes: bool,
    /// Events never see it, even if it leaks.
    pub private: bool,
    pub contents: Arc<Contents>,
}

enum ObjectKind<'m> {
    Local(LocalObject),
    Variable,
    /// Its contents, unless the linker may choose others.
    Constant(Option<&'m Data>),
}

struct Object<'m> {
    address: u64,
    /// For a symbol, 0 if it is not known.
    size: u64,
    kind: ObjectKind<'m>,
}

impl Object<'_> {
    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) < self.size
    }
}

pub struct SparseMemory<'m> {
    input: &'m Input,
    globals: &'m Globals,
    checks_provenance: bool,
    /// A pointer's provenance is an index here, plus one.
    objects: Vec<Object<'m>>,
    by_address: BTreeMap<u64, usize>,
    symbols: FxHashMap<Symbol, Value>,
    /// The input's memory, which a constant keeps whatever events write.
    initial: Arc<Contents>,
    outside: Arc<Contents>,
    frame: Arc<Contents>,
    /// The end of the arguments on the stack.
    ceiling: u64,
    /// Where `sp` would be in framed code, between the prologue and the epilogue.
    pub floor: u64,
    /// Where `sp` is, if the code is framed.
    pub sp: Option<u64>,
    /// The local objects whose addresses an event has been able to see.
    leaked: BTreeSet<usize>,
    /// The slots that have leaked since the last event was recorded.
    pub leaks: Vec<Slot>,
    pub since_last_event: Accesses,
    pub accesses: Vec<(u64, Type)>,
    pub drawn: Drawn,
    pub padding: BTreeSet<u64>,
    /// Present if the run must keep its source's promises.
    pub promises: Option<PromiseChecker>,
    /// The source location of the instruction that is running.
    pub loc: Loc,
}

impl<'m> SparseMemory<'m> {
    pub fn new(globals: &'m Globals, function: &Function, input: &'m Input) -> SparseMemory<'m> {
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
        let mut memory = SparseMemory {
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
            since_last_event: Accesses::default(),
            accesses: Vec::new(),
            drawn: Drawn::new(),
            padding: BTreeSet::new(),
            promises: input.keeps_to_c.then(PromiseChecker::default),
            loc: function.loc,
        };
        memory.add_symbols(function);
        memory
    }

    /// Makes an object of each symbol that the run can reach.
    fn add_symbols(&mut self, function: &Function) {
        let globals = self.globals;
        let input = self.input;
        let symbols = layout::symbols(globals, function, &input.symbols, Follow::of(input));
        let mut addresses = input.symbols.clone();
        layout::place_symbols(globals, &symbols, &mut addresses);
        for &symbol in &symbols {
            let kind = match layout::data_of(globals, symbol) {
                Some(data) if data.constant => {
                    ObjectKind::Constant(globals.is_final(symbol).then_some(data))
                }
                _ => ObjectKind::Variable,
            };
            let address = addresses[&globals.symbols[symbol].name];
            let pointer = self.add(address, layout::size_of(globals, symbol), kind);
            self.symbols.insert(symbol, pointer);
        }
        for symbol in symbols {
            if input.at_start
                && globals.is_final(symbol)
                && let Some(data) = layout::data_of(globals, symbol).filter(|data| !data.constant)
            {
                self.initialise(self.symbol(symbol).bits, data);
            }
        }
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

    fn add(&mut self, address: u64, size: u64, kind: ObjectKind<'m>) -> Value {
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
            provenance: self.objects.len() as u64,
        }
    }

    pub fn add_local(&mut self, address: u64, size: u64, local: LocalObject) -> Value {
        self.add(address, size, ObjectKind::Local(local))
    }

    pub fn symbol(&self, symbol: Symbol) -> Value {
        self.symbols[&layout::resolve_alias(self.globals, symbol)]
    }

    pub fn local(&mut self, pointer: Value) -> &mut LocalObject {
        self.local_mut(pointer.provenance as usize - 1)
    }

    fn local_mut(&mut self, index: usize) -> &mut LocalObject {
        let ObjectKind::Local(local) = &mut self.objects[index].kind else {
            unreachable!("it was added as a local")
        };
        local
    }

    /// Ends a dynamic allocation for good.
    pub fn remove_local(&mut self, pointer: Value) {
        self.local(pointer).live = false;
        self.by_address.remove(&pointer.bits);
        self.leaked.remove(&(pointer.provenance as usize - 1));
    }

    fn object_at(&self, address: u64) -> Option<usize> {
        let (_, &index) = self.by_address.range(..=address).next_back()?;
        self.objects[index].holds(address).then_some(index)
    }

    /// Whether the address is in the function's own stack or objects, and so cannot be foreign.
    pub fn is_own(&self, address: u64) -> bool {
        let lowest = self
            .sp
            .map_or(self.floor, |sp| sp.min(self.floor))
            .saturating_sub(PAGE);
        (lowest..self.ceiling).contains(&address)
            || self
                .object_at(address)
                .is_some_and(|index| matches!(self.objects[index].kind, ObjectKind::Local(_)))
    }

    fn constant_byte(&self, data: &Data, offset: u64) -> Byte {
        let chunk = data.chunks[..data.chunks.partition_point(|chunk| chunk.0 <= offset)].last();
        match chunk.filter(|(start, chunk)| offset - start < chunk.size()) {
            Some((start, Chunk::Bytes(bytes))) => Byte {
                value: bytes[(offset - start) as usize],
                provenance: 0,
            },
            Some(&(start, Chunk::Address(symbol, by))) => {
                Byte::of(self.symbol(symbol).offset(by), offset - start)
            }
            None => Byte::default(),
        }
    }
}

impl StackWords for SparseMemory<'_> {
    fn word(&mut self, address: u64) -> OrStop<u64> {
        Ok(self.load(Value::new(address), Type::I64)?.bits)
    }

    fn set_word(&mut self, address: u64, bits: u64) -> OrStop {
        self.store(Value::new(address), Type::I64, Value::new(bits))
    }
}
