//! Campaigns: generated programs, each compared with gcc and proved, on every core and night after night.
//!
//! The campaign's process only deals out jobs and stores what comes of them. All that can crash, hang
//! or grow runs in worker processes. A job tests a seed, or examines or reduces a failing program, or
//! replays a known bug. Its result is stored whole in one transaction or not at all, and everything
//! else in the campaign's folder is derived from the store, so a campaign can be killed at any moment.
//!
//! Each start of the command is a *run*. A verdict on a program stands only for the build that
//! gave it, so the runs of earlier builds count only towards the trend. Bugs outlive builds.

#![deny(missing_docs)]

mod bug;
mod build;
mod campaign;
mod clock;
mod compile;
mod csmith;
mod dealer;
mod folder;
mod generator;
mod html;
mod job;
mod ledger;
mod menu;
mod merge;
mod opcodes;
mod outcome;
mod plan;
mod seed_test;
mod seeds;
mod steering;
mod store;
mod summary;
mod totals;
mod worker;

pub use bug::{Bug, BugState, mark};
pub use build::THIS_PROGRAM;
pub use campaign::Campaign;
pub use csmith::{CSMITH, csmith_include_dir};
pub use folder::REPORT_FILE;
pub use generator::Generator;
pub use merge::merge;
pub use outcome::CpuSeconds;
pub use plan::Plan;
pub use seeds::{SEED_COUNT, Shard};
pub use summary::{BugReport, CampaignSummary, FailingProgram, Night};
pub use totals::{Throughput, Totals};
pub use worker::serve;
