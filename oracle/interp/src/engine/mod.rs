//! What running a whole program and replaying one function share: values, a dense form of the code, the steps that
//! touch only variables, and the calling convention. Each of the two brings its own memory and its own events.

pub mod abi;
mod cells;
mod code;
mod lower;
mod shadow;
mod value;

pub use cells::Cells;
pub use code::*;
pub use lower::lower;
pub use value::*;

use crate::{Outcome, Undefined, UndefinedKind};

/// Why execution cannot go on. It is boxed to keep the results of the hot paths small.
pub type Stop = Box<Outcome>;
pub type Flow<T = ()> = Result<T, Stop>;

/// Whoever catches it fills in the place.
#[cold]
pub fn undefined(kind: UndefinedKind, detail: impl Into<String>) -> Stop {
    let (function, file) = Default::default();
    Box::new(Outcome::Undefined(Undefined {
        kind,
        detail: detail.into(),
        function,
        file,
        line: 0,
    }))
}

#[cold]
pub fn not_modelled(what: impl Into<String>) -> Stop {
    Box::new(Outcome::NotModelled(what.into()))
}

#[inline(always)]
pub fn spend(steps_left: &mut u64, steps: u64) -> Flow {
    let enough = *steps_left >= steps;
    *steps_left = steps_left.saturating_sub(steps);
    if enough {
        Ok(())
    } else {
        Err(Box::new(Outcome::OutOfSteps))
    }
}
