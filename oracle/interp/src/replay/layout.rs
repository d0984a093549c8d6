//! Finds the symbols and slots that a function uses, and gives addresses to those that the input
//! does not place.

use super::Input;
use std::collections::{BTreeMap, BTreeSet};
use vouch_ir::{Data, Definition, Function, Globals, Op, Operand, Slot, Symbol};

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

/// Which initialisers lead on to further symbols.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Constants,
    AllData,
}

impl Follow {
    /// Those whose contents a run on this input can read.
    pub fn of(input: &Input) -> Follow {
        if input.at_start {
            Follow::AllData
        } else {
            Follow::Constants
        }
    }
}

/// The symbols that the function or `given` names, and those that initialisers lead to from there.
/// None is an alias.
pub fn symbols(
    globals: &Globals,
    function: &Function,
    given: &BTreeMap<String, u64>,
    follow: Follow,
) -> BTreeSet<Symbol> {
    let placed = globals
        .symbols
        .iter()
        .filter(|(_, global)| given.contains_key(&global.name));
    let mut pending: Vec<Symbol> = function.named_symbols().collect();
    pending.extend(placed.map(|(symbol, _)| symbol));
    let is_followed = |data: &Data| data.constant || follow == Follow::AllData;
    let mut found = BTreeSet::new();
    while let Some(symbol) = pending.pop().map(|symbol| resolve_alias(globals, symbol)) {
        if found.insert(symbol) && data_of(globals, symbol).is_some_and(is_followed) {
            pending.extend(globals.symbols[symbol].named_symbols());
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
    let mut space = AddressAllocator::new(0x1000_0000, 1 << 20);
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
pub struct AddressAllocator {
    next: u64,
    gap: u64,
    /// The end of each range, by its start.
    taken: BTreeMap<u64, u64>,
}

impl AddressAllocator {
    fn new(start: u64, gap: u64) -> AddressAllocator {
        AddressAllocator {
            next: start,
            gap,
            taken: BTreeMap::new(),
        }
    }

    /// Far below any dynamic allocation.
    pub fn for_slots(entry_sp: u64) -> AddressAllocator {
        AddressAllocator::new(entry_sp.wrapping_sub(1 << 36), 256)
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
pub struct SlotUsage {
    pub has_markers: bool,
    /// Its address is used for more than an access. Framed code does not show that, so there it is
    /// assumed.
    pub escapes: bool,
    /// Where the frame puts it, from `sp` at entry.
    pub offset: Option<i64>,
}

/// The slots that the function uses. One that a wrong frame puts in the caller's part of the stack
/// is left out.
pub fn slots(function: &Function) -> BTreeMap<Slot, SlotUsage> {
    let mut slots: BTreeMap<Slot, SlotUsage> = BTreeMap::new();
    for &(slot, offset) in function.frame.iter().flat_map(|frame| &frame.slots) {
        if offset.saturating_add_unsigned(function.slots[slot].size) <= 0 {
            slots.insert(
                slot,
                SlotUsage {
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
