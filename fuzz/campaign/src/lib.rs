//! Campaigns: generated programs, each compared with gcc and proved, on every core and for as long
//! as it takes.
//!
//! The campaign's process only deals out seeds and stores outcomes. All that can crash, hang or
//! grow runs in worker processes. A seed's outcome is stored whole in one transaction or not at
//! all, and everything else in the campaign's folder is derived from the store, so a campaign can
//! be killed at any moment.

#![deny(missing_docs)]

mod campaign;
mod clock;
mod compile;
mod csmith;
mod folder;
mod generator;
mod html;
mod merge;
mod opcodes;
mod outcome;
mod seed_test;
mod seeds;
mod store;
mod summary;
mod worker;

pub use campaign::{Campaign, THIS_PROGRAM};
pub use csmith::{CSMITH, csmith_include_dir};
pub use folder::REPORT_FILE;
pub use generator::Generator;
pub use merge::merge;
pub use outcome::CpuSeconds;
pub use seed_test::SeedTest;
pub use seeds::{SEED_COUNT, Shard};
pub use summary::{CampaignSummary, SavedFinding, Throughput};
pub use worker::serve;
