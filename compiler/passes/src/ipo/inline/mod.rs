//! Replaces calls by the bodies of their callees.
//!
//! The choices are made for the whole module first, callees before callers. Then each function is expanded alone, from
//! bodies that no thread is changing.

mod choose;
mod measure;
mod splice;

use choose::Choices;
use measure::direct_calls;
use vouch_ir::{Block, Bodies, Context, Function, Symbol, Witness};

/// Makes the choices, and gives the pass that carries them out.
pub fn prepare<'a>(
    bodies: &'a Bodies,
    context: &Context,
) -> Box<dyn Fn(&mut Function) -> Witness + Sync + 'a> {
    let choices = Choices::new(bodies, context);
    Box::new(move |function| expand(function, bodies, &choices))
}

fn expand(function: &mut Function, bodies: &Bodies, choices: &Choices) -> Witness {
    let mut witness = Witness::default();
    // Copies of bodies that are still to be expanded, each with the depth to which it may enter itself.
    let mut pending: Vec<(Symbol, Vec<Block>, u32)> = Vec::new();
    if !choices.is_dissolved(function.symbol) {
        pending.push((
            function.symbol,
            function.layout.clone(),
            choices.unfoldings(function.symbol),
        ));
    }
    while let Some((owner, blocks, unfoldings)) = pending.pop() {
        let calls = direct_calls(function, &blocks).zip(choices.inlined_in(owner));
        let chosen: Vec<_> = calls
            .filter(|(call, is_inlined)| **is_inlined && (call.callee != owner || unfoldings > 0))
            .collect();
        // From the back, so that the calls still to come keep their places.
        for (call, _) in chosen.into_iter().rev() {
            let body = bodies[call.callee]
                .as_ref()
                .expect("only a function with a body is chosen");
            let copies = splice::splice(function, call.block, call.index, body);
            witness.entered.push((call.block, call.index));
            pending.push((
                call.callee,
                copies,
                if call.callee == owner {
                    unfoldings - 1
                } else {
                    0
                },
            ));
        }
    }
    witness
}
