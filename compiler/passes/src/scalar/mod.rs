//! Passes on values and branches.

pub mod bit_idioms;
pub mod constprop;
pub mod copyprop;
pub mod dce;
pub mod fold;
pub mod gvn;
pub mod if_convert;
pub mod pattern;
pub mod pre;
pub mod simplify_cfg;
pub mod strength;
pub mod thread;
pub mod vrp;

mod expression;
