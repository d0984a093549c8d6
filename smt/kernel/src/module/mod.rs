//! Changes that span functions or slots. Each is checked by itself, and most give a new old version to prove from.

mod inline;
mod overlay;
mod protector;
mod removal;

pub use inline::{with_callees, with_entered_calls};
pub use overlay::with_overlays;
pub(crate) use protector::keeps_protection;
pub use protector::with_canary;
pub use removal::{Missed, missed_after_removal};
