//! `inline`: replaces calls by the bodies of their callees.
//!
//! The choices are made first, for the whole module, bottom-up in the call graph so that a callee's
//! size includes what it has itself inlined. Then each function is expanded on its own, from a
//! snapshot of the bodies. So the functions can be expanded in parallel, with the same result on
//! any number of threads.
//!
//! The witness lists the calls that were inlined, in order, and the validator steps into each in
//! the old version.

mod choose;
mod cost;
mod splice;

use choose::Choices;
use cost::direct_calls;
use vouch_ir::{Block, Bodies, Context, Function, Symbol, Witness};

/// Makes the choices for a module, and returns the pass that carries them out on one function.
pub fn prepare<'a>(
    bodies: &'a Bodies,
    context: &Context,
) -> Box<dyn Fn(&mut Function) -> Witness + Sync + 'a> {
    let choices = Choices::new(bodies, context);
    Box::new(move |function| expand(function, bodies, &choices))
}

/// Blocks in which calls may still be inlined: the function's own, or a copy of a callee's.
struct Pending {
    /// The function whose body they are, and whose choices apply.
    owner: Symbol,
    blocks: Vec<Block>,
    /// How many more levels of the owner's calls to itself may be inlined.
    unfoldings: u32,
}

fn expand(function: &mut Function, bodies: &Bodies, choices: &Choices) -> Witness {
    let mut witness = Witness::default();
    if choices.is_fully_inlined(function.symbol) {
        return witness;
    }
    let mut pending = vec![Pending {
        owner: function.symbol,
        blocks: function.layout.clone(),
        unfoldings: choices.unfoldings(function.symbol),
    }];
    while let Some(Pending {
        owner,
        blocks,
        unfoldings,
    }) = pending.pop()
    {
        let calls = direct_calls(function, &blocks).zip(choices.inlined_in(owner));
        let chosen: Vec<_> = calls
            .filter(|(call, is_inlined)| **is_inlined && (call.callee != owner || unfoldings > 0))
            .collect();
        // From the back, so that the calls still to come keep their positions.
        for (call, _) in chosen.into_iter().rev() {
            let body = bodies[call.callee]
                .as_ref()
                .expect("only a function with a body is chosen");
            witness.entered.push((call.block, call.index));
            pending.push(Pending {
                owner: call.callee,
                blocks: splice::splice(function, call.block, call.index, body),
                unfoldings: if call.callee == owner {
                    unfoldings - 1
                } else {
                    0
                },
            });
        }
    }
    witness
}
