//! What a pass is told besides its function: the module's symbols, the goal and the machine.

use crate::{Globals, IMMEDIATE_RANGE, IsaExtensions, Reg, RegSet};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// The read-only surroundings of one run of a pass.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// The module's symbols and data.
    pub globals: &'a Globals,
    /// What to favour where there is a choice.
    pub goal: Goal,
    /// The machine that the code is for.
    pub target: Target,
    /// Where a pass notes the rules that it applies, if anyone wants to know.
    pub rule_log: Option<&'a RuleLog>,
}

/// The names of the rules of `fold` and `peephole` that have been applied.
#[derive(Debug, Default)]
pub struct RuleLog(Mutex<BTreeSet<&'static str>>);

impl RuleLog {
    /// Those since the last call.
    pub fn take(&self) -> BTreeSet<&'static str> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Context<'_> {
    /// The context for a function of the module that has these globals.
    pub fn new(globals: &Globals, goal: Goal) -> Context<'_> {
        Context {
            globals,
            goal,
            target: Target::of(globals),
            rule_log: None,
        }
    }

    /// Notes that the rule of this name is applied.
    pub fn note_rule(&self, name: &'static str) {
        if let Some(RuleLog(names)) = self.rule_log {
            names
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(name);
        }
    }

    /// The context that `-O2` gives.
    pub fn for_speed(globals: &Globals) -> Context<'_> {
        Context::new(globals, Goal::Speed)
    }
}

/// What to favour where there is a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A quick build that is easy to debug: `-O0` and `-O1`.
    Plainness,
    /// Few bytes of code: `-Os`.
    Size,
    /// Few instructions run: `-O2`.
    Speed,
}

/// What the passes may know of the machine.
///
/// It only steers their choices. The verifier checks against the module itself that the machine has
/// what they chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The optional instructions that it has.
    pub extensions: IsaExtensions,
    /// A load or a store may be made whole at any alignment.
    pub misaligned_access: bool,
    /// The ABI is LP64.
    pub soft_float_abi: bool,
    /// It is never allocated, so it can carry a word while `t6` holds an address.
    pub spare: Reg,
    /// The registers that `regalloc` may give to variables.
    pub allocatable: RegSet,
    /// The least constant that an arithmetic instruction, or the offset of an access, can hold.
    pub min_immediate: i64,
    /// The greatest such constant.
    pub max_immediate: i64,
}

impl Target {
    /// The machine that a module with these globals is compiled for.
    pub fn of(globals: &Globals) -> Target {
        let spare = if globals.extensions.float {
            Reg::FLOAT_SCRATCH
        } else {
            Reg::SECOND_SCRATCH
        };
        let kept_back = globals
            .unusable_registers()
            .with(Reg::SP)
            .with(Reg::SCRATCH)
            .with(spare);
        Target {
            extensions: globals.extensions,
            misaligned_access: globals.misaligned_access,
            soft_float_abi: globals.soft_float_abi,
            spare,
            allocatable: RegSet::ALL.minus(kept_back),
            min_immediate: *IMMEDIATE_RANGE.start(),
            max_immediate: *IMMEDIATE_RANGE.end(),
        }
    }

    /// Whether an instruction can hold the constant, so that it needs no register.
    #[inline]
    pub fn fits_immediate(&self, value: i64) -> bool {
        (self.min_immediate..=self.max_immediate).contains(&value)
    }

    /// The size of the shortest instruction, to which all code must be aligned.
    pub fn code_alignment(&self) -> u32 {
        if self.extensions.compressed { 2 } else { 4 }
    }
}
