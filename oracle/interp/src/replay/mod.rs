//! Runs one function alone, and says whether another version of it behaves differently.
//!
//! The function's environment is plain data, an [`Input`]. No call is entered: each event is
//! recorded in a [`Trace`], and the input says what it returns and writes. Any address outside the
//! function's own stack and the module's symbols is valid *foreign* memory, except near null.
//! Compare two versions with [`check`], which gives them the same objects at the same addresses.
//!
//! A reported difference refutes a pass, so it must be real, and every doubt is settled by
//! reporting none. In particular:
//!
//! - An event sees and changes a slot only once the run has *leaked* it, by passing its address to
//!   an event or storing it where an event can read it.
//! - Nothing counts that depends on bits which the old version leaves arbitrary, such as those of a
//!   fresh slot or of padding.

mod compare;
mod difference;
mod generate;
mod input;
mod layout;
mod memory;
mod pair;
mod promises;
mod run;
mod trace;

pub use difference::{Difference, DifferenceKind};
pub use generate::Generator;
pub use input::{Background, EventInput, Input, SlotInput, Stack};
pub use pair::{Comparison, Version, check};
pub use run::run;
pub use trace::{Accesses, End, Event, EventKind, Read, Trace, VisibleObject, Write};
