//! What is kept of a function's way through the passes, to be shown. No verdict rests on it.

use crate::refute::Paths;
use crate::{Pair, Validator, Verdict};
use serde::Serialize;
use vouch_driver::guarded;
use vouch_ir::text::Labels;
use vouch_ir::{Block, Function};

#[derive(Clone, Debug)]
pub struct History {
    /// Before the first pass.
    pub start: Function,
    pub turns: Vec<Turn>,
}

/// One run of a pass.
#[derive(Clone, Debug)]
pub struct Turn {
    pub pass: &'static str,
    pub verdict: Verdict,
    pub evidence: Evidence,
    /// What the pass made, unless it left the function as it was.
    pub after: Option<Function>,
    pub removes: bool,
}

/// What a verdict rests on. Blocks are given by their labels, the old version's first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Evidence {
    /// For a proof.
    pub loops: Vec<Loop>,
    /// For a refutation: the blocks that each version ran, up to the difference.
    pub paths: Option<[Vec<String>; 2]>,
}

/// See [`vouch_smt::LoopInvariant`].
#[derive(Clone, Debug, Serialize)]
pub struct Loop {
    pub heads: [String; 2],
    pub unchanged: Vec<String>,
    pub statements: Vec<String>,
}

impl Evidence {
    /// `paths` are those of the refutation, if there was one. A proof is made again, to read its invariants.
    pub(crate) fn new(
        validator: &Validator,
        pair: &Pair,
        verdict: &Verdict,
        paths: Option<Paths>,
    ) -> Evidence {
        let [old, new] = [pair.old, pair.new].map(Labels::new);
        let witness = pair.witness.filter(|_| *verdict == Verdict::Proved);
        let find = |witness| {
            vouch_smt::loop_invariants(pair.globals, pair.old, pair.new, witness, &validator.0)
        };
        let invariants = guarded("the validator", pair.name(), || witness.map(find))
            .ok()
            .flatten();
        let loops = invariants.into_iter().flatten().map(|it| Loop {
            heads: [old.block(it.blocks.0), new.block(it.blocks.1)],
            unchanged: it.unchanged,
            statements: it.statements,
        });
        let spell = |labels: &Labels, path: Vec<Block>| {
            path.into_iter().map(|block| labels.block(block)).collect()
        };
        Evidence {
            loops: loops.collect(),
            paths: paths.map(|[before, after]| [spell(&old, before), spell(&new, after)]),
        }
    }
}
