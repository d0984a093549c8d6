//! Passes judgement on a compilation: by proof, pass by pass, and by running it against gcc's under qemu.
//!
//! Nothing here can make a proof: only the validator's word, or code that a pass left as it was, counts as one.

mod against;
mod audit;
pub mod batch;
mod blame;
mod diff;
mod finding;
mod history;
mod inject;
mod joint;
mod origin;
pub mod process;
mod proof;
mod record;
mod refute;
mod report;
mod spawn;
pub mod target;
mod verdict;

pub use against::*;
pub use audit::*;
pub use diff::*;
pub use history::*;
pub use inject::*;
pub use proof::*;
pub use record::*;
pub use report::*;
pub use verdict::*;

use origin::Origin;
use refute::Pair;
use vouch_driver::Error;
