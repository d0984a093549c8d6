//! Which symbols and slots a function has to do with, and where those go that the input does not place.

use std::collections::{BTreeMap, BTreeSet};
use vouch_ir::{Chunk, Data, Definition, Function, Globals, Op, Operand, Slot, Symbol};

pub fn resolve_alias(globals: &Globals, symbol: Symbol) -> Symbol {
    if let Definition::Alias(target) = globals.symbols[symbol].definition {
        target
    } else {
        symbol
    }
}

pub fn data_of(globals: &Globals, symbol: Symbol) -> Option<&Data> {
    if let Definition::Data(data) = &globals.symbols[symbol].definition {
        Some(data)
    } else {
        None
    }
}

/// 0 if it is not known.
pub fn size_of(globals: &Globals, symbol: Symbol) -> u64 {
    match globals.symbols[symbol].definition {
        Definition::Data(Data { size, .. }) | Definition::ExternalData { size, .. } => size,
        _ => 0,
    }
}

/// The symbols that the function or `given` names, and those that constant data leads to from there, or with
/// `at_start` any data. None is an alias.
pub fn symbols(
    globals: &Globals,
    function: &Function,
    given: &BTreeMap<String, u64>,
    at_start: bool,
) -> BTreeSet<Symbol> {
    let operands = function.insts().flat_map(|inst| function.args(inst));
    let named = operands.filter_map(|&arg| {
        if let Operand::Global(symbol, _) = arg {
            Some(symbol)
        } else {
            None
        }
    });
    let placed = globals
        .symbols
        .iter()
        .filter(|(_, global)| given.contains_key(&global.name));
    let mut pending: Vec<Symbol> = named.chain(placed.map(|(symbol, _)| symbol)).collect();
    let mut found = BTreeSet::new();
    while let Some(symbol) = pending.pop().map(|symbol| resolve_alias(globals, symbol)) {
        if found.insert(symbol)
            && let Some(data) = data_of(globals, symbol).filter(|data| data.constant || at_start)
        {
            for (_, chunk) in &data.chunks {
                pending.extend(if let Chunk::Address(target, _) = *chunk {
                    Some(target)
                } else {
                    None
                });
            }
        }
    }
    found
}

/// Gives an address to each of the symbols that has none.
pub fn place_symbols(
    globals: &Globals,
    symbols: &BTreeSet<Symbol>,
    addresses: &mut BTreeMap<String, u64>,
) {
    let mut space = Space::new(0x1000_0000, 1 << 20);
    for &address in addresses.values() {
        space.take(address, 1);
    }
    for &symbol in symbols {
        if let Some(&address) = addresses.get(&globals.symbols[symbol].name) {
            space.take(address, size_of(globals, symbol));
        }
    }
    for &symbol in symbols {
        addresses
            .entry(globals.symbols[symbol].name.clone())
            .or_insert_with(|| space.find(size_of(globals, symbol)));
    }
}

/// Hands out addresses with gaps between them, around those that are taken.
pub struct Space {
    next: u64,
    gap: u64,
    /// The end of each range, by its start.
    taken: BTreeMap<u64, u64>,
}

impl Space {
    fn new(start: u64, gap: u64) -> Space {
        Space {
            next: start,
            gap,
            taken: BTreeMap::new(),
        }
    }

    /// Far below any dynamic allocation.
    pub fn for_slots(entry_sp: u64) -> Space {
        Space::new(entry_sp.wrapping_sub(1 << 36), 256)
    }

    /// The end of a taken range that overlaps this one.
    pub fn conflict(&self, address: u64, size: u64) -> Option<u64> {
        let last = self.taken.range(..address.saturating_add(size)).next_back();
        last.map(|(_, &end)| end)
            .filter(|&end| end > address && size != 0)
    }

    pub fn take(&mut self, address: u64, size: u64) {
        let end = self.taken.entry(address).or_default();
        *end = address.saturating_add(size).max(*end);
    }

    pub fn find(&mut self, size: u64) -> u64 {
        let after = |address: u64| address.wrapping_add(2 * self.gap - 1) & !(self.gap - 1);
        while let Some(end) = self.conflict(self.next, size.saturating_add(self.gap)) {
            self.next = after(end);
        }
        let address = self.next;
        self.next = after(address.wrapping_add(size));
        address
    }
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub has_markers: bool,
    /// Its address is used for more than an access. In framed code there is no telling, so it is.
    pub escapes: bool,
    /// Its place in the frame.
    pub offset: Option<i64>,
}

/// The slots that are not gone. One that a frame puts in the caller's part of the stack is none of the function's.
pub fn slots(function: &Function) -> BTreeMap<Slot, Usage> {
    let mut slots: BTreeMap<Slot, Usage> = BTreeMap::new();
    for &(slot, offset) in function.frame.iter().flat_map(|frame| &frame.slots) {
        if offset.saturating_add_unsigned(function.slots[slot].size) <= 0 {
            slots.insert(
                slot,
                Usage {
                    has_markers: false,
                    escapes: true,
                    offset: Some(offset),
                },
            );
        }
    }
    for inst in function.insts() {
        let is_marker = matches!(inst.op, Op::LifetimeStart | Op::LifetimeEnd);
        let addresses = match inst.op {
            Op::MemCopy { .. } => 2,
            Op::Load(_)
            | Op::Store(_)
            | Op::MemSet { .. }
            | Op::RvLoad { .. }
            | Op::RvStore { .. } => 1,
            _ => usize::from(is_marker),
        };
        for (index, &arg) in function.args(inst).iter().enumerate() {
            if let Operand::Slot(slot, _) = arg {
                let usage = slots.entry(slot).or_default();
                usage.has_markers |= is_marker;
                usage.escapes |= index >= addresses;
            }
        }
    }
    slots
}
