//! Passes on values and branches.

pub mod gvn;
pub mod if_convert;
pub mod pre;
pub mod strength;
pub mod thread;
pub mod vrp;

mod dissolve;
mod expand;
mod expression;
mod path;
mod range_check;
mod reciprocal;

use expression::{Expression, claimed_value};
