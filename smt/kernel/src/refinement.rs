//! The statement that is to be proved, and the evidence that it was.

use crate::{Cause, Failure, Solver, Tally};
use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};
use vouch_ir::{EntityRef, Function, Globals, Operand, Slot, SlotData, verify};

/// One for a whole run: threads share it, and its cache of queries.
#[derive(Debug)]
pub struct Options {
    /// Z3's resource limit for one query. It is a count of work and not a time, so verdicts are reproducible.
    pub budget: u32,
    /// Whether Z3 checks the conclusions of the rules.
    pub is_audited: bool,
    /// Answers the queries of every proof, and counts them.
    pub solver: Solver,
}

impl Options {
    /// A second or two of work.
    pub const DEFAULT_BUDGET: u32 = 10_000_000;
}

impl Default for Options {
    fn default() -> Options {
        Options {
            budget: Options::DEFAULT_BUDGET,
            is_audited: false,
            solver: Solver::default(),
        }
    }
}

/// How an attempt at a proof ended. The validator never refutes: that takes a replay in the interpreter.
#[derive(Debug)]
pub enum Outcome {
    /// The new version refines the old one, on every input.
    Proved(Proved),
    /// No proof was found. The new version may still be right.
    Unknown(Failure),
}

impl Outcome {
    /// Whether it is [`Outcome::Proved`].
    pub fn is_proved(&self) -> bool {
        matches!(self, Outcome::Proved(_))
    }
}

/// Evidence that the kernel has checked a proof of one [`Refinement`].
#[derive(Debug)]
pub struct Proved {
    pub(crate) statement: u64,
    pub(crate) audit: Tally,
}

impl Proved {
    /// What became of its lemmas. There are none unless it was audited.
    pub fn audit(&self) -> &Tally {
        &self.audit
    }
}

/// The statement that one well-formed version of a function refines another.
pub struct Refinement<'a> {
    globals: &'a Globals,
    versions: [Cow<'a, Function>; 2],
    options: &'a Options,
    /// No other statement has this number, unless it is the same but for the names of slots.
    statement: u64,
}

/// Has `search` look for a proof that `new` refines `old`. A proof of anything else is not accepted.
///
/// The validator recurses on long expressions, so give it a large stack.
pub fn validate(
    globals: &Globals,
    [old, new]: [&Function; 2],
    options: &Options,
    search: impl FnOnce(&Refinement) -> Result<Proved, Failure>,
) -> Outcome {
    let proof = Refinement::new(globals, [old, new], options).and_then(|refinement| {
        let proved = search(&refinement)?;
        assert_eq!(
            proved.statement, refinement.statement,
            "the search proved something else"
        );
        Ok(proved)
    });
    proof.map_or_else(Outcome::Unknown, Outcome::Proved)
}

/// A number that has not been given before.
pub(crate) fn serial_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl<'a> Refinement<'a> {
    /// Fails unless both versions pass the IR's verifier. An expanded one stands for its contraction.
    pub fn new(
        globals: &'a Globals,
        versions: [&'a Function; 2],
        options: &'a Options,
    ) -> Result<Self, Failure> {
        let meaning = |function: &'a Function, name: &str| {
            verify::contracted(function, globals).map_err(|error| {
                Failure::new(Cause::IllFormed, format!("in the {name} version, {error}"))
            })
        };
        Ok(Refinement {
            globals,
            versions: [meaning(versions[0], "old")?, meaning(versions[1], "new")?],
            options,
            statement: serial_number(),
        })
    }

    /// The symbols that both versions share.
    pub fn globals(&self) -> &'a Globals {
        self.globals
    }

    /// The old and the new version.
    pub fn versions(&self) -> [&Function; 2] {
        self.versions.each_ref().map(|version| &**version)
    }

    /// What its proof may spend.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    pub(crate) fn statement(&self) -> u64 {
        self.statement
    }

    /// The same statement, with each slot of the new version numbered as the old slot that `counterpart` gives for it.
    /// One that has none, or whose counterpart is taken, comes after all of those. So no two slots become one.
    pub fn with_slots_paired(&self, counterpart: impl Fn(Slot) -> Option<Slot>) -> Refinement<'_> {
        let [old, new] = self.versions();
        let mut renumbered = new.clone();
        renumbered.slots = old
            .slots
            .values()
            .map(|&data| SlotData { name: None, ..data })
            .collect();
        let mut is_free = vec![true; old.slots.len()];
        let mut numbers = Vec::with_capacity(new.slots.len());
        for (slot, &data) in new.slots.iter() {
            let taken = counterpart(slot)
                .filter(|other| is_free.get_mut(other.index()).is_some_and(std::mem::take));
            let number = taken.unwrap_or_else(|| renumbered.slots.push(data));
            renumbered.slots[number] = data;
            numbers.push(number);
        }
        for inst in new.insts() {
            for (arg, &original) in renumbered
                .pool
                .args_mut(inst)
                .iter_mut()
                .zip(new.args(inst))
            {
                if let Operand::Slot(slot, offset) = original {
                    *arg = Operand::Slot(numbers[slot.index()], offset);
                }
            }
        }
        for (slot, _) in renumbered
            .frame
            .iter_mut()
            .flat_map(|frame| &mut frame.slots)
        {
            *slot = numbers[slot.index()];
        }
        Refinement {
            versions: [Cow::Borrowed(old), Cow::Owned(renumbered)],
            ..*self
        }
    }
}
