//! `frame`: slots and stack variables become memory at `sp`, and the function comes to keep the ABI's rules.
//!
//! [`plan`] decides where everything lies, [`wrap`] finds the part of the function that needs the frame at all, and
//! [`lower`] writes the accesses, the prologue and the epilogues as ordinary instructions.

mod lower;
mod plan;
mod wrap;

use vouch_ir::{Context, Function, Stage, Witness};

pub fn run(function: &mut Function, context: &Context) -> Witness {
    let plan = plan::FramePlan::new(function, context.goal);
    let mut witness = Witness::default();
    let mut framed = wrap::enclose(function, &plan, context.goal, &mut witness);
    wrap::share_epilogue(function, &plan, &mut framed);
    lower::run(function, &plan, &framed);
    function.frame = Some(plan.frame);
    function.stage = Stage::Framed;
    witness
}
