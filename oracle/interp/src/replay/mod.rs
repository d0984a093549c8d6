//! Runs one function alone in a world made of plain data, and says whether another version of it behaves otherwise.
//!
//! Every event is opaque: it is recorded, and its results and what it writes come from the [`Input`]. Addresses outside
//! the function's own stack and the module's symbols are valid foreign memory, except near null. [`check`] is the way
//! to compare two versions, since their inputs must be fitted to each other.
//!
//! A difference that is reported is real, so each doubt is settled by reporting none. In particular, an event sees and
//! changes a slot only once the run has really given its address away. A call is never entered. Nothing counts that
//! depends on what the old version may choose, such as the bytes of a fresh slot.

mod compare;
mod generate;
mod input;
mod layout;
mod memory;
mod pair;
mod promises;
mod run;
mod trace;

pub use compare::{Difference, DifferenceKind, compare};
pub use generate::Generator;
pub use input::*;
pub use pair::{Comparison, Version, check};
pub use run::run;
pub use trace::*;
