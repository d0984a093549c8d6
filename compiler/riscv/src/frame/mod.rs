//! `frame`: lays out the stack. Slots and stack variables become memory at `sp`, and the function
//! comes to keep all the ABI's rules.
//!
//! `plan` decides where everything lies, `wrap` finds the part of the function that needs the frame
//! at all, and `lower` writes the accesses, the prologue and the epilogues as ordinary
//! instructions. The layout is recorded in the function, and the validator checks the code against
//! it.

mod lower;
mod plan;
mod wrap;

use vouch_ir::{Context, Function, Stage, Witness};

/// Runs `frame` on a function at [`Stage::Allocated`] with no phis or parallel copies, and leaves
/// it at [`Stage::Framed`].
pub fn run(function: &mut Function, context: &Context) -> Witness {
    let plan = plan::FramePlan::new(function, context.goal);
    let mut witness = Witness::default();
    let mut framed = wrap::enclose(function, &plan, context.goal, &mut witness);
    wrap::share_epilogue(function, &plan, &mut framed);
    lower::run(function, &plan, &framed, context.target.spare);
    function.frame = Some(plan.frame);
    function.stage = Stage::Framed;
    witness
}
