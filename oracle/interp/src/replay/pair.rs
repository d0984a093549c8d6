//! Puts two versions of a function in the same world: the same objects at the same addresses, with the same bytes.

use super::compare::compare_flags;
use super::layout::{self, Space, Usage};
use super::{Difference, Event, EventKind, Input, SlotInput, Trace, compare, run};
use std::collections::{BTreeMap, BTreeSet};
use vouch_ir::text::Labels;
use vouch_ir::{Chunk, Data, Function, Globals, Linkage, Slot, Stage, Symbol};

/// How often slots may be paired anew before the comparison gives up.
const ATTEMPTS: usize = 8;
/// How many other choices of its arbitrary bits the old version is run with, before a difference is believed.
const VARIATIONS: u64 = 8;

#[derive(Clone, Copy)]
pub struct Version<'m> {
    pub globals: &'m Globals,
    pub function: &'m Function,
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub difference: Option<Difference>,
    pub old: Trace,
    pub new: Trace,
    /// What each version was run on, with every address filled in.
    pub old_input: Input,
    pub new_input: Input,
}

/// The new slot that stands for each old one.
type Partners = BTreeMap<Slot, Slot>;

/// Runs both versions on the input and compares them. They may be at different stages, and from different modules.
pub fn check(old: Version, new: Version, input: &Input) -> Comparison {
    let mut old_input = input.clone();
    let mut new_input = Input {
        keeps_to_c: false,
        ..input.clone()
    };
    (old_input.symbols, new_input.symbols) = symbol_addresses(old, new, input);
    if let Some(frame) = new.function.frame.as_ref().or(old.function.frame.as_ref()) {
        old_input.stack.frame_size = frame.size;
        old_input.stack.outgoing = frame.outgoing;
        old_input.stack.frame_pointer = frame.pointer;
        new_input.stack = old_input.stack;
    }
    let mut partners = namesakes(old.function, new.function);
    let mut attempts = 0;
    loop {
        (old_input.slots, new_input.slots) =
            slot_inputs(old.function, new.function, &partners, input);
        let old_trace = run(old.globals, old.function, &old_input);
        let new_trace = run(new.globals, new.function, &new_input);
        let find = |variations: &[Trace]| {
            let environment = old.function.codegen.float_environment;
            let is_generic = [old, new]
                .iter()
                .all(|version| version.function.stage == Stage::Generic);
            let flags = || {
                compare_flags(&old_trace, variations, &new_trace, environment)
                    .filter(|_| is_generic)
            };
            compare(&old_trace, variations, &new_trace).or_else(flags)
        };
        let varied = |variation| {
            run(
                old.globals,
                old.function,
                &Input {
                    variation,
                    ..old_input.clone()
                },
            )
        };
        let mut difference =
            find(&[]).and_then(|_| find(&(1..=VARIATIONS).map(varied).collect::<Vec<_>>()));
        // Nobody can tell which slot an address is of, so two that are given away at the same point must pair.
        let relevant = difference
            .as_ref()
            .map_or(usize::MAX, |difference| difference.event + 1);
        let events = old_trace
            .events
            .iter()
            .zip(&new_trace.events)
            .take(relevant);
        let mut leaks = events.flat_map(|(old, new)| old.leaks.iter().zip(&new.leaks));
        if let Some((&ours, &theirs)) =
            leaks.find(|(ours, theirs)| partners.get(ours) != Some(theirs))
        {
            attempts += 1;
            if attempts < ATTEMPTS {
                marry(&mut partners, ours, theirs);
                continue;
            }
            difference = None;
        }
        // A slot may take the place of one that is dead, so the new version need not have another for it.
        let may_share = |old: &Event, new: &Event| {
            old.leaks.len() > new.leaks.len() && old.objects.iter().any(|it| !it.live)
        };
        if old_trace
            .events
            .iter()
            .zip(&new_trace.events)
            .take(relevant)
            .any(|(old, new)| may_share(old, new))
        {
            difference = None;
        }
        // Framed code chooses its own addresses, and another choice is no difference.
        if old.function.frame.is_some()
            && old.function.frame != new.function.frame
            && shows_addresses(&old_trace)
        {
            difference = None;
        }
        return Comparison {
            difference,
            old: old_trace,
            new: new_trace,
            old_input,
            new_input,
        };
    }
}

fn shows_addresses(trace: &Trace) -> bool {
    trace
        .events
        .iter()
        .any(|event| !event.leaks.is_empty() || matches!(event.kind, EventKind::Stack(_)))
}

/// Pairs the two, and their former partners with each other.
fn marry(partners: &mut Partners, ours: Slot, theirs: Slot) {
    let rival = partners
        .iter()
        .find(|&(_, &partner)| partner == theirs)
        .map(|(&rival, _)| rival);
    let former = partners.insert(ours, theirs);
    if let Some(rival) = rival {
        partners.remove(&rival);
        partners.extend(former.map(|former| (rival, former)));
    }
}

/// By label, which passes keep. What is left, in a function that someone rewrote, pairs by size and order.
fn namesakes(old: &Function, new: &Function) -> Partners {
    let old_labels = Labels::new(old);
    let new_labels = Labels::new(new);
    let mut by_label: BTreeMap<_, _> = layout::slots(new)
        .into_keys()
        .map(|slot| (new_labels.slot(slot), slot))
        .collect();
    let mut partners = Partners::new();
    let mut single = Vec::new();
    for slot in layout::slots(old).into_keys() {
        match by_label.remove(&old_labels.slot(slot)) {
            Some(partner) => drop(partners.insert(slot, partner)),
            None => single.push(slot),
        }
    }
    let mut by_size: BTreeSet<_> = by_label
        .into_values()
        .map(|slot| (new.slots[slot].size, slot))
        .collect();
    for slot in single {
        let size = old.slots[slot].size;
        if let Some(&entry) = by_size
            .range((size, Slot::from_u32(0))..)
            .next()
            .filter(|entry| entry.0 == size)
        {
            by_size.remove(&entry);
            partners.insert(slot, entry.1);
        }
    }
    partners
}

type SlotInputs = BTreeMap<Slot, SlotInput>;

fn slot_inputs(
    old: &Function,
    new: &Function,
    partners: &Partners,
    input: &Input,
) -> (SlotInputs, SlotInputs) {
    let new_slots = layout::slots(new);
    let mut old_slots: Vec<(Slot, Usage)> = layout::slots(old).into_iter().collect();
    // Where a wrong frame lets slots overlap, one keeps a place of its own. Let that be one whose address is not seen.
    old_slots.sort_by_key(|(_, usage)| !usage.escapes);
    let mut space = Space::for_slots(input.entry_sp());
    let mut ours = SlotInputs::new();
    let mut theirs = SlotInputs::new();
    for (slot, usage) in old_slots {
        let partner = partners
            .get(&slot)
            .map(|&partner| (partner, new_slots[&partner]));
        let data = old.slots[slot];
        let offset = usage.offset.or(partner.and_then(|(_, usage)| usage.offset));
        let framed = offset.map(|offset| input.entry_sp().wrapping_add_signed(offset));
        let size = partner
            .map_or(0, |(partner, _)| new.slots[partner].size)
            .max(data.size);
        let wanted = framed.or(input.slots.get(&slot).and_then(|given| given.address));
        let fits =
            |&at: &u64| at.is_multiple_of(data.align.into()) && space.conflict(at, size).is_none();
        let address = wanted.filter(fits).unwrap_or_else(|| space.find(size));
        space.take(address, size);
        let private = !usage.escapes || partner.is_none_or(|(_, usage)| !usage.escapes);
        let shared = SlotInput {
            address: Some(address),
            private,
            ..SlotInput::default()
        };
        let keeps_bytes = partner.is_some_and(|(_, usage)| !usage.has_markers);
        ours.insert(
            slot,
            SlotInput {
                zeroed: partner.is_none(),
                keeps_bytes,
                ..shared
            },
        );
        theirs.extend(partner.map(|(partner, _)| (partner, shared)));
    }
    for slot in new_slots.into_keys() {
        let alone = || SlotInput {
            address: Some(space.find(new.slots[slot].size)),
            private: true,
            ..Default::default()
        };
        theirs.entry(slot).or_insert_with(alone);
    }
    (ours, theirs)
}

/// The contents of a constant that is known by them rather than by its name, such as a string.
fn literal(globals: &Globals, symbol: Symbol) -> Option<&Data> {
    let is_plain = |data: &&Data| {
        data.constant
            && data
                .chunks
                .iter()
                .all(|chunk| matches!(chunk.1, Chunk::Bytes(_)))
    };
    layout::data_of(globals, symbol)
        .filter(is_plain)
        .filter(|_| globals.symbols[symbol].linkage == Linkage::Internal)
}

/// By name, except that two modules may number their literals differently.
fn symbol_addresses(
    old: Version,
    new: Version,
    input: &Input,
) -> (BTreeMap<String, u64>, BTreeMap<String, u64>) {
    let mut ours = input.symbols.clone();
    let old_symbols = layout::symbols(old.globals, old.function, &ours, input.at_start);
    layout::place_symbols(old.globals, &old_symbols, &mut ours);
    let new_symbols = layout::symbols(new.globals, new.function, &ours, input.at_start);
    layout::place_symbols(new.globals, &new_symbols, &mut ours);

    let literals = |version: Version<'_>, symbols: &BTreeSet<Symbol>| -> BTreeMap<String, Symbol> {
        let literals = symbols
            .iter()
            .filter(|&&symbol| literal(version.globals, symbol).is_some());
        literals
            .map(|&symbol| (version.globals.symbols[symbol].name.clone(), symbol))
            .collect()
    };
    let mut old_literals = literals(old, &old_symbols);
    let mut new_literals = literals(new, &new_symbols);
    let same =
        |ours: Symbol, theirs: Symbol| literal(old.globals, ours) == literal(new.globals, theirs);
    // Those that only the new version names are the same objects as their namesakes, if the old module has them.
    old_literals.extend(literals(
        old,
        &layout::symbols(old.globals, old.function, &ours, input.at_start),
    ));
    new_literals.retain(|name, &mut symbol| {
        let unchanged = old_literals
            .get(name)
            .is_some_and(|&namesake| same(namesake, symbol));
        !unchanged || old_literals.remove(name).is_none()
    });
    let mut theirs = ours.clone();
    theirs.retain(|name, _| !new_literals.contains_key(name));
    for (name, &symbol) in &new_literals {
        let twin = old_literals
            .iter()
            .find(|&(_, &twin)| same(twin, symbol))
            .map(|(twin, _)| twin.clone());
        if let Some(twin) = twin {
            old_literals.remove(&twin);
            theirs.insert(name.clone(), ours[&twin]);
        }
    }
    // One that has no twin takes the place of its namesake if that is free, so that reading it shows any difference.
    let unplaced = new_literals
        .keys()
        .filter(|&name| !theirs.contains_key(name) && old_literals.contains_key(name));
    theirs.extend(
        unplaced
            .map(|name| (name.clone(), ours[name]))
            .collect::<Vec<_>>(),
    );
    layout::place_symbols(new.globals, &new_symbols, &mut theirs);
    (ours, theirs)
}
