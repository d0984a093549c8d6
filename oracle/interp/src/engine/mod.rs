//! What running a whole program and replaying one function share.
//!
//! A function is first lowered to [`Bytecode`]: a flat list of steps whose operands are numbered
//! [`Cell`]s. The steps that touch only cells run here, in [`Cells::execute`], and [`abi`] passes
//! values across calls. Steps that touch memory or the outside world are left to the caller, since
//! whole programs and replay model those differently.

pub mod abi;
mod bytecode;
mod cells;
mod lower;
mod shadow;
mod value;

pub use bytecode::{
    Address, Bytecode, CallSite, Callee, Cell, Convention, Effect, Label, Pure, RareInst, SlotUse,
    Step, SwitchTable,
};
pub use cells::Cells;
pub use lower::{PathRecording, lower};
pub use value::{MISSING_RETURN, Value, garbage, uninitialised};

use crate::{Outcome, Undefined, UndefinedKind};

/// Why execution cannot go on. It is boxed to keep the results of the hot paths small.
pub type Stop = Box<Outcome>;
/// A result, unless execution stops here.
pub type OrStop<T = ()> = Result<T, Stop>;

/// What an access to memory does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
}

/// Stops for undefined behaviour. The loop that catches it fills in the function and the line.
#[cold]
pub fn undefined(kind: UndefinedKind, detail: impl Into<String>) -> Stop {
    Box::new(Outcome::Undefined(Undefined {
        kind,
        detail: detail.into(),
        function: String::new(),
        file: String::new(),
        line: 0,
    }))
}

#[cold]
pub fn not_modelled(what: impl Into<String>) -> Stop {
    Box::new(Outcome::NotModelled {
        what: what.into(),
        line: 0,
    })
}

/// Takes `steps` from the budget, or stops if there are not that many left.
#[inline(always)]
pub fn spend(steps_left: &mut u64, steps: u64) -> OrStop {
    let enough = *steps_left >= steps;
    *steps_left = steps_left.saturating_sub(steps);
    if enough {
        Ok(())
    } else {
        Err(Box::new(Outcome::OutOfSteps))
    }
}
