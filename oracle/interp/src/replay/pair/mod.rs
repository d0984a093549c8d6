//! Runs two versions of a function in the same environment: the same objects at the same addresses,
//! with the same bytes.
//!
//! Addresses are the compiler's choice, so they must not cause a difference. [`symbols`] and
//! [`slots`] decide which objects of the two versions correspond, and give each pair one address.
//! The pairing of slots is a guess. If the runs then leak unpaired slots at the same event, those
//! are paired and both versions run again.

mod slots;
mod symbols;

use crate::replay::compare::{compare, compare_flags};
use crate::replay::{Difference, Event, EventKind, Input, Trace, run};
use slots::{pair_anew, pair_by_label, slot_inputs};
use symbols::symbol_addresses;
use vouch_ir::{Function, Globals, Stage};

/// How often slots may be paired anew before the comparison gives up.
const ATTEMPTS: usize = 8;
/// How many other choices of its arbitrary bits the old version is run with, before a difference is
/// believed.
const VARIATIONS: u64 = 8;

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct Version<'m> {
    /// The symbols of its module.
    pub globals: &'m Globals,
    /// It must pass the verifier.
    pub function: &'m Function,
}

/// The runs of two versions on one input.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// `None` does not show that the versions agree, only that no difference is certain.
    pub difference: Option<Difference>,
    /// The old version's run.
    pub old: Trace,
    /// The new version's run.
    pub new: Trace,
    /// What the old version was run on, with every address filled in.
    pub old_input: Input,
    /// What the new version was run on, with every address filled in.
    pub new_input: Input,
}

/// Runs both versions on the input and compares them. They may be at different stages, and from
/// different modules.
pub fn check(old: Version, new: Version, input: &Input) -> Comparison {
    let functions = [old, new].map(|it| crate::expanded::function(it.function, it.globals));
    let [old, new] =
        [(old, &*functions[0]), (new, &*functions[1])].map(|(version, function)| Version {
            function,
            ..version
        });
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
    let mut partners = pair_by_label(old.function, new.function);
    let mut attempts = 0;
    loop {
        (old_input.slots, new_input.slots) =
            slot_inputs(old.function, new.function, &partners, input);
        let old_trace = run(old.globals, old.function, &old_input);
        let new_trace = run(new.globals, new.function, &new_input);
        let difference = find_difference(old, new, &old_input, &old_trace, &new_trace);
        let relevant = difference
            .as_ref()
            .map_or(usize::MAX, |difference| difference.event + 1);
        let events = || {
            old_trace
                .events
                .iter()
                .zip(&new_trace.events)
                .take(relevant)
        };

        // An event cannot tell which slot an address is of, so two that leak together must pair.
        let mispaired = events()
            .flat_map(|(old, new)| old.leaks.iter().zip(&new.leaks))
            .find(|(ours, theirs)| partners.get(ours) != Some(theirs));
        attempts += 1;
        if let Some((&ours, &theirs)) = mispaired
            && attempts < ATTEMPTS
        {
            pair_anew(&mut partners, ours, theirs);
            continue;
        }
        // Framed code chooses its own addresses, and another choice is no difference.
        let has_moved_frame =
            old.function.frame.is_some() && old.function.frame != new.function.frame;
        let is_doubtful = mispaired.is_some()
            || events().any(|(old, new)| may_share_slot(old, new))
            || has_moved_frame && shows_addresses(&old_trace);
        return Comparison {
            difference: difference.filter(|_| !is_doubtful),
            old: old_trace,
            new: new_trace,
            old_input,
            new_input,
        };
    }
}

/// A difference between the traces that no other choice of the old version's arbitrary bits
/// explains.
fn find_difference(
    old: Version,
    new: Version,
    old_input: &Input,
    old_trace: &Trace,
    new_trace: &Trace,
) -> Option<Difference> {
    let environment = old.function.codegen.float_environment;
    let is_generic = old.function.stage == Stage::Generic && new.function.stage == Stage::Generic;
    let find = |variations: &[Trace]| {
        let flags =
            || compare_flags(old_trace, variations, new_trace, environment).filter(|_| is_generic);
        compare(old_trace, variations, new_trace).or_else(flags)
    };
    // Most runs agree, and so need no variations.
    find(&[])?;
    let run_variation = |variation| {
        let input = Input {
            variation,
            ..old_input.clone()
        };
        run(old.globals, old.function, &input)
    };
    let variations: Vec<Trace> = (1..=VARIATIONS).map(run_variation).collect();
    find(&variations)
}

/// Whether the new version may have leaked fewer slots because one reuses the space of a dead one.
fn may_share_slot(old: &Event, new: &Event) -> bool {
    old.leaks.len() > new.leaks.len() && old.objects.iter().any(|object| !object.live)
}

fn shows_addresses(trace: &Trace) -> bool {
    trace
        .events
        .iter()
        .any(|event| !event.leaks.is_empty() || matches!(event.kind, EventKind::Stack(_)))
}
